"""How well confidence ranks translations, how many spoiled ones are noticed, and what checking costs.

    python benchmarks/confidence.py

It reads the news test sets. While you change anything, give --validation instead.
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from contextlib import AbstractContextManager
from functools import partial
from unittest import mock

from harness.corpora import news_pairs
from sacrebleu.metrics.chrf import CHRF

import zhuyi
from zhuyi.evaluation.damage import without_a_clause
from zhuyi.translation.attempt import Attempt
from zhuyi.translation.one_way import OneWayModel

TIMED_SENTENCES = 1000
TIMED_AT_ONCE = 128  # as many as share their retries on two cores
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
    """Of the processor's. On one thread, nothing else runs while a part is timed."""
    seconds: dict[str, list[float]] = defaultdict(list)

    def timed(owner: type, name: str) -> AbstractContextManager:
        method = getattr(owner, name)

        def call(*arguments: object, **options: object) -> object:
            started = time.process_time()
            result = method(*arguments, **options)
            seconds[name].append(time.process_time() - started)
            return result

        return mock.patch.object(owner, name, call)

    retries = 0.0
    with (
        timed(zhuyi.Translator, "translate"),
        timed(OneWayModel, "answer"),
        timed(Attempt, "checked"),
        timed(Attempt, "verdict"),
    ):
        for first in range(0, len(sources), TIMED_AT_ONCE):
            translator.translate(sources[first : first + TIMED_AT_ONCE])
            retries += sum(seconds.pop("answer")[1:])
    checks, confidence, whole = (sum(seconds[name]) for name in ("checked", "verdict", "translate"))
    return f"checks {checks / whole:.1%}, confidence {confidence / whole:.1%}, retries {retries / whole:.1%}"


def report(translator: zhuyi.Translator, pairs: Pairs) -> None:
    sources, chrf = [source for source, _ in pairs], CHRF()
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
        load = partial(zhuyi.load, arguments.model, source=source, target=target)
        alone, sources = load(threads=1), [text for text, _ in pairs]
        alone.translate(sources[-50:])
        print("  Of the time:", shares_of_time(alone, sources[:-50][:TIMED_SENTENCES]))
        report(load(split_sentences=False), pairs)


if __name__ == "__main__":
    main()
