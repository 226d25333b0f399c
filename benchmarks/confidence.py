"""How well confidence ranks translations, how many spoiled ones are noticed, and what checking costs.

    python benchmarks/confidence.py

It reads the news test sets. While you change anything, give --validation instead.
"""

import argparse
import random
import statistics
import time
from contextlib import ExitStack
from itertools import pairwise
from unittest import mock

from harness.caches import forget_texts
from harness.corpora import news_pairs
from sacrebleu.metrics.chrf import CHRF

import zhuyi
from zhuyi.evaluation.damage import without_a_clause
from zhuyi.translation.attempt import Attempt
from zhuyi.translation.batching import Candidate, Translating
from zhuyi.translation.retries import Retries
from zhuyi.translation.sentence import SentenceTranslator

TIMED_SENTENCES, TIMED_AT_ONCE = 1000, 250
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


def shares_of_time(translator: zhuyi.Translator, sources: list[str]) -> str:
    """Of the processor's. The same sentences are translated with one thing after another taken away."""

    def as_found(self: Retries, found: list[Candidate]) -> Translating:
        yield from ()
        return found

    removals = {
        "mending omissions": [(Retries, "with_every_clause", as_found)],
        "other retries": [(Retries, "without_faults", as_found)],
        "checks and confidence": [
            (Attempt, "checked", lambda self, candidate: candidate),
            (SentenceTranslator, "_judged", lambda self, text, candidate: candidate),
        ],
    }
    seconds = [0.0] * (1 + len(removals))
    for first in range(0, len(sources), TIMED_AT_ONCE):
        with ExitStack() as removed:
            for stage, patches in enumerate([[], *removals.values()]):
                for patch in patches:
                    removed.enter_context(mock.patch.object(*patch))
                forget_texts()
                started = time.process_time()
                translator.translate(sources[first : first + TIMED_AT_ONCE])
                seconds[stage] += time.process_time() - started
    savings = ((before - after) / seconds[0] for before, after in pairwise(seconds))
    return ", ".join(f"{name} {saving:.0%}" for name, saving in zip(removals, savings, strict=True))


def report(translator: zhuyi.Translator, pairs: Pairs) -> None:
    sources, chrf = [source for source, _ in pairs], CHRF()
    translator.translate(sources[-50:])
    print("  Of the time:", shares_of_time(translator, sources[:TIMED_SENTENCES]))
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
