"""Fitting a trained model's confidence and warnings to its translations of the validation pairs."""

import random
from collections.abc import Mapping, Sequence

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from zhuyi.evaluation.damage import without_a_clause
from zhuyi.models.calibration import Calibration
from zhuyi.translation.batching import Candidate
from zhuyi.translation.confidence.judge import USUAL
from zhuyi.translation.confidence.signs import Signs
from zhuyi.translation.one_way import OneWayModel

# What a good translation gets against another person's. chrF is harsher where a character is a word.
_GOOD_CHRF = {True: 75, False: 55}  # by whether the language has spaces
_LEAST_CHRF_OF_GOOD = 0.3  # the quantile below which a translation may well have real omissions
_FALSE_OMISSIONS, _DOUBTED = 0.06, 0.03  # of good translations; for the first, of those with several clauses
_MISSED_OMISSIONS = 0.15
_PAIRS_PER_SWAP = 10
_FEWEST_CUT = 30
_PRIOR_WEIGHT = 0.2


def calibrated(
    model: OneWayModel, texts: Sequence[tuple[str, str]], translations: Sequence[Candidate]
) -> Calibration:
    judge, chrf, dice = model.judge, CHRF(), random.Random(0)
    signs, merits, cut = [], [], []
    for (source, reference), found in zip(texts, translations, strict=True):
        signs.append(judge.verdict(source, found.text, found.score).signs)
        merits.append(chrf.sentence_score(found.text, [reference]).score / _GOOD_CHRF[model.target.spaced])
        shorter = without_a_clause(found.text, dice)
        cut.append(shorter and judge.verdict(source, shorter, found.score).signs)
    # A model seldom writes a fluent sentence about something else, and so these are made up.
    swapped = [
        judge.verdict(source, other.text, other.score).signs
        for (source, _), other in list(zip(texts, reversed(translations), strict=True))[::_PAIRS_PER_SWAP]
    ]
    confidence = fitted(
        USUAL.confidence, signs + swapped, np.clip(merits + [0] * len(swapped), 0, 1).tolist()
    )
    least = np.quantile(merits, _LEAST_CHRF_OF_GOOD)
    good = [each.weighed(confidence) for each, merit in zip(signs, merits, strict=True) if merit >= least]
    # However well a model does on the whole, a sentence that it probably got right is not doubtful.
    least_confidence = min(
        USUAL.least_confidence, round(float(1 / (1 + np.exp(-np.quantile(good, _DOUBTED)))), 3)
    )

    pairs = [(a, b) for a, b, merit in zip(signs, cut, merits, strict=True) if b and merit >= least]
    omission = USUAL.omission
    if len(pairs) >= _FEWEST_CUT:
        intact, damaged = zip(*pairs, strict=True)
        omission = fitted(omission, intact + damaged, [0.0] * len(pairs) + [1.0] * len(pairs))
        highest = np.quantile([each.weighed(omission) for each in intact], 1 - _FALSE_OMISSIONS)
        lowest = np.quantile([each.weighed(omission) for each in damaged], _MISSED_OMISSIONS)
        # Where the two kinds lie well apart, the middle gives fewer false alarms and misses little more.
        threshold = max(highest, (highest + lowest) / 2)
        omission["constant"] = round(omission["constant"] - float(threshold), 3)
    return Calibration(confidence=confidence, least_confidence=least_confidence, omission=omission)


def fitted(prior: Mapping[str, float], signs: Sequence[Signs], targets: Sequence[float]) -> dict[str, float]:
    """Logistic regression by Newton's method, on the signs that `prior` names. With few examples the weights
    stay near it, for the loss is: cross-entropy(sigmoid(X w), targets) + lambda / 2 * |w - prior|^2"""
    x = np.array([[getattr(each, name) for name in prior] for each in signs])  # [examples, signs]
    usual = np.array(list(prior.values()))
    weights = np.zeros_like(usual)
    for _ in range(25):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        gradient = x.T @ (p - targets) + _PRIOR_WEIGHT * (weights - usual)
        weights -= np.linalg.solve((x.T * p * (1 - p)) @ x + _PRIOR_WEIGHT * np.eye(len(usual)), gradient)
    return dict(zip(prior, weights.round(3).tolist(), strict=True))
