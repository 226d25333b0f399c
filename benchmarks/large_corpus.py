"""Time and memory from a large corpus to the first step: python benchmarks/large_corpus.py

A generated pair is a real one with a random word put before each side, so nearly all of them differ.
"""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

from harness.corpora import MULTI30K
from harness.processes import ZHUYI, measure

# The least that prepares pairs in memory: no cleaning and no holding out, and the vocabulary is given.
_BARE = """
import sys, sentencepiece
prefix, model = sys.argv[1:]
sides = (open(f"{prefix}.{code}", encoding="utf-8").read().splitlines() for code in ("en", "de"))
pairs = list(dict.fromkeys(zip(*sides)))
ids = [sentencepiece.SentencePieceProcessor(model).encode(list(side)) for side in zip(*pairs)]
"""


def generate(real: Path, count: int, prefix: Path) -> None:
    for code in ("en", "de"):
        lines = real.with_suffix(f".{code}").read_text("utf-8").splitlines()
        words = [line.split()[-1].strip(".").capitalize() for line in lines if line.strip()]
        dice = random.Random(0)  # the same on both sides
        with prefix.with_suffix(f".{code}").open("w", encoding="utf-8") as file:
            for _ in range(count):
                print(f"{words[int(dice.random() * len(words))]}:", dice.choice(lines), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "real",
        type=Path,
        nargs="?",
        default=MULTI30K / "train",
        help="the prefix of aligned .en and .de files",
    )
    parser.add_argument("--pairs", type=int, default=5_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["ZHUYI_HOME"] = str(scratch / "home")
        corpus, model = scratch / "corpus", scratch / "model"
        train = [*ZHUYI, "train", str(corpus), "--from", "en", "--to", "de", "-o", str(model), "--overwrite"]
        train += ["--steps", "1", "--set", "vocab_size=8000"]
        bare = [sys.executable, "-c", _BARE, str(corpus), str(model / "tokenizer.spm")]
        print("| Pairs | Run | Seconds | Peak MB |\n|---|---|---|---|")
        for count, runs in (
            (options.pairs // 10, {"Zhuyi": train, "in memory, bare": bare}),
            (options.pairs, {"Zhuyi": train, "Zhuyi, from the cache": train}),
        ):
            generate(options.real, count, corpus)
            for label, command in runs.items():
                seconds, megabytes = measure(command)
                print(f"| {count:,} | {label} | {seconds:.0f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
