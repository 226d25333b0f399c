"""How well confidence ranks translations, how many spoiled ones are noticed, and what checking costs.

    python benchmarks/confidence.py

It reads the news test sets. While you change anything, give --validation instead.
"""

import argparse
import random
import statistics
import time
from types import SimpleNamespace
from unittest import mock

from harness.corpora import news_pairs
from sacrebleu.metrics.chrf import CHRF

import zhuyi
from zhuyi.evaluation.damage import without_a_clause
from zhuyi.translation.attempt import Attempt
from zhuyi.translation.sentence import SentenceTranslator

TIMED_SENTENCES = 300
Pairs = list[tuple[str, str]]


def ranking(values: list[float], chrfs: list[float]) -> str:
    ordered = [chrf for _, chrf in sorted(zip(values, chrfs, strict=True), key=lambda pair: pair[0])]
    fifth = len(ordered) // 5
    worst, best = statistics.fmean(ordered[:fifth]), statistics.fmean(ordered[-fifth:])
    return (
        f"correlation {statistics.correlation(values, chrfs):.3f}, best fifth {best:.1f}, worst {worst:.1f}"
    )


def flagged(translator: zhuyi.Translator, cases: list[tuple[str, str, float]]) -> str:
    """Of sources, translations and scores."""
    (model,) = translator.route("")
    share = statistics.fmean(bool(model.judge.verdict(*case).warnings) for case in cases)
    return f"{share:.1%} of {len(cases):,}"


def noticed(translator: zhuyi.Translator, translations: list[zhuyi.Translation]) -> str:
    """A spoiled one keeps its score, for a model is as sure of its mistakes."""
    dice, good = random.Random(0), [(each.source, each.text, each.score) for each in translations]
    cut = [(source, rest, score) for source, text, score in good if (rest := without_a_clause(text, dice))]
    swapped = [(source, *good[at - len(good) // 2][1:]) for at, (source, _, _) in enumerate(good)]
    kinds = {"intact": good, "a clause cut": cut, "swapped": swapped}
    return ", ".join(f"{name} {flagged(translator, cases)}" for name, cases in kinds.items())


def share_of_checking(translator: zhuyi.Translator, sources: list[str]) -> float:
    """Of the processor's time, retries included."""

    def seconds(texts: list[str]) -> float:
        started = time.process_time()
        translator.translate(texts)
        return time.process_time() - started

    checked = unchecked = 0.0
    for first in range(3):
        texts = sources[first::3]
        checked += seconds(texts)
        with (
            mock.patch.multiple(
                Attempt,
                checked=lambda self, candidate: candidate,
                verdict=lambda self, candidate: SimpleNamespace(omits=False),
            ),
            mock.patch.object(SentenceTranslator, "_judged", lambda self, text, candidate: candidate),
        ):
            unchecked += seconds(texts)
    return 1 - unchecked / checked


def report(translator: zhuyi.Translator, pairs: Pairs) -> None:
    sources, chrf = [source for source, _ in pairs], CHRF()
    translator.translate(sources[-50:])
    print(f"  Checking takes {share_of_checking(translator, sources[:TIMED_SENTENCES]):.0%} of the time.")
    found = translator.translate_detailed(sources)
    chrfs = [chrf.sentence_score(each.text, [pair[1]]).score for each, pair in zip(found, pairs, strict=True)]
    print("  Confidence:", ranking([each.confidence for each in found], chrfs))
    print("  Plain score:", ranking([each.score for each in found], chrfs))
    middle = statistics.median(chrfs)
    good = [each for each, score in zip(found, chrfs, strict=True) if score >= middle]
    print("  Flagged, of the better half of its translations:", noticed(translator, good), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-m", "--model", default="builtin")
    parser.add_argument("--validation", action="store_true")
    arguments = parser.parse_args()
    for source, target in (("en", "zh"), ("zh", "en")):
        pairs = news_pairs(source, target, arguments.validation)
        print(f"{source} to {target}, {len(pairs):,} sentences")
        report(zhuyi.load(arguments.model, source=source, target=target, split_sentences=False), pairs)


if __name__ == "__main__":
    main()
