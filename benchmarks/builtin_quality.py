"""The built-in model's scores each way, on tidy sources and on sources without their final punctuation.

python benchmarks/builtin_quality.py
"""

import argparse
import tempfile
from pathlib import Path

import regex
from harness.corpora import TATOEBA

import zhuyi


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "pairs", type=Path, nargs="?", default=TATOEBA / "test.tsv", help="a TSV file of English and Chinese"
    )
    pairs = [line.split("\t")[:2] for line in parser.parse_args().pairs.read_text("utf-8").splitlines()]
    print("| Direction | BLEU | chrF | BLEU without final punctuation |\n|---|---|---|---|")
    for source, target, rows in (("en", "zh", pairs), ("zh", "en", [pair[::-1] for pair in pairs])):
        scores = []
        for ending in ("", r"[.!?。！？]+$"):
            with tempfile.TemporaryDirectory() as scratch:
                file = Path(scratch, "pairs.tsv")
                lines = [f"{regex.sub(ending, '', text)}\t{reference}" for text, reference in rows]
                file.write_text("\n".join(lines), "utf-8")
                scores += zhuyi.evaluate(file, source=source, target=target, models="builtin")
        tidy, bare = scores
        print(
            f"| {source} to {target} | {tidy.bleu:.1f} ± {tidy.bleu_interval:.1f} | {tidy.chrf:.1f} "
            f"| {bare.bleu:.1f} |"
        )


if __name__ == "__main__":
    main()
