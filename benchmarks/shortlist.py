"""How often the shortlist, a sentence's neighbours and int8 each change a translation, and what that costs.

    python benchmarks/shortlist.py

The built-in model translates the news validation pairs, and t5-small the WMT sample.
"""

import argparse
import statistics

from harness.corpora import WMT_SAMPLE, news_pairs
from sacrebleu.metrics import BLEU

import zhuyi


def report(model: str, source: str, target: str, pairs: list[tuple[str, str]]) -> None:
    texts, references = map(list, zip(*pairs, strict=True))
    languages = {"source": source, "target": target, "device": "cpu"}
    whole = zhuyi.load(model, prune=False, **languages)
    usual = whole.translate_detailed(texts)
    print(f"\n{model}, {source} to {target}, {len(texts)} sentences\n")
    print("| Translated | Changed | BLEU | Mean confidence |\n|---|---|---|---|")
    for name, found in {
        "Together, with --no-prune": usual,
        "With the shortlist": zhuyi.load(model, **languages).translate_detailed(texts),
        "One at a time": list(map(whole.translate_detailed, texts)),
        "In float32": zhuyi.load(model, prune=False, precision="float32", **languages).translate_detailed(
            texts
        ),
    }.items():
        changed = statistics.fmean(one.text != other.text for one, other in zip(found, usual, strict=True))
        bleu = BLEU(trg_lang=target).corpus_score([each.text for each in found], [references]).score
        confidence = statistics.fmean(each.confidence for each in found)
        print(f"| {name} | {changed:.0%} | {bleu:.2f} | {confidence:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-m", "--model", default="builtin")
    model = parser.parse_args().model
    for source, target in (("en", "zh"), ("zh", "en")):
        report(model, source, target, news_pairs(source, target, validation=True))
    sides = (WMT_SAMPLE.with_suffix(f".{code}").read_text("utf-8").splitlines() for code in ("en", "de"))
    report("google-t5/t5-small", "en", "de", list(zip(*sides, strict=True)))


if __name__ == "__main__":
    main()
