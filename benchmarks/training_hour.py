"""BLEU after an hour, scored as papers on Multi30k do: lowercased, and normalised and tokenised by Moses.

    python benchmarks/training_hour.py

The peer is a published figure: 41.02, for Transformer-Tiny on GPUs (Wu et al., 2021).
"""

import subprocess
from functools import partial
from pathlib import Path

import sacrebleu
from harness.multi30k import kept, lines, parser, zhuyi_after

import zhuyi

_MOSES = """
import sys, sacremoses
normaliser, tokeniser = sacremoses.MosesPunctNormalizer("de"), sacremoses.MosesTokenizer("de")
for line in sys.stdin:
    print(tokeniser.tokenize(normaliser.normalize(line.lower()), return_str=True))
"""


def as_in_papers(texts: list[str], python: Path) -> list[str]:
    command, text = [python, "-X", "utf8", "-c", _MOSES], "".join(f"{text}\n" for text in texts)
    return subprocess.run(
        command, input=text, capture_output=True, encoding="utf-8", check=True
    ).stdout.splitlines()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=int, default=3600)
    options = arguments.parse_args()
    data, seconds = options.data, options.seconds
    references = lines(data / "test2016.lc.norm.tok.de")
    remade = as_in_papers(lines(data / "test2016.de"), options.peers)
    alike = sum(ours == theirs for ours, theirs in zip(remade, references, strict=True))
    print(f"This tokenising remakes {alike} of the {len(references)} published reference lines.", flush=True)
    result = kept(options.work, f"Zhuyi, --time {seconds}s", partial(zhuyi_after, seconds, options))
    translator = zhuyi.load(options.work / f"zhuyi-{seconds}s", threads=options.threads)
    outputs = as_in_papers(translator.translate(lines(data / "test2016.en")), options.peers)
    bleu = sacrebleu.corpus_bleu(outputs, [references], tokenize="none", force=True).score
    print(
        f"After {result['seconds']:.0f} s at {result['tokens_per_second']:,.0f} target tokens a second: "
        f"{bleu:.2f} lowercased and tokenised, {result['test2016']:.1f} cased."
    )


if __name__ == "__main__":
    main()
