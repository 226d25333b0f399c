"""Choosing a trained model's search settings on the validation pairs."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Hypothesis, request_for
from zhuyi.evaluation.scores import bleu_scorer
from zhuyi.translation.one_way import OneWayModel

LENGTH_PENALTIES = (0.6, 1.0, 1.4, 1.8, 2.2, 2.6)
FEWEST_PAIRS = 100  # the best on fewer is mostly luck
_LEAST_GAIN = 0.1  # BLEU; less is no reason to change


class Tuning(NamedTuple):
    decoding: Decoding
    bleu: float
    bleu_before: float


def best_under(hypotheses: Sequence[Hypothesis], searched_with: float, alpha: float) -> Hypothesis:
    """log P / length^alpha = score * length^(searched_with - alpha)"""
    return max(hypotheses, key=lambda h: h.score * (len(h.tokens) + h.finished) ** (searched_with - alpha))


def _bleu_by_penalty(
    model: OneWayModel, texts: Sequence[tuple[str, str]], usual: Decoding
) -> dict[float, float]:
    """The penalty only ranks the hypotheses that a beam ends with, so one search nearly serves for all."""
    sources, references = zip(*texts, strict=True)
    requests = [request_for(ids, model.direction) for ids in map(model.source_ids, sources)]
    beams = model.engine.decode(requests, usual.updated({"n_best": usual.beam}))
    bleu, scores = bleu_scorer(references, model.target), {}
    for alpha in {usual.length_penalty, *LENGTH_PENALTIES}:
        chosen = [best_under(beam, usual.length_penalty, alpha) for beam in beams]
        scores[alpha] = bleu([model.candidate(*pair).text for pair in zip(sources, chosen, strict=True)])
    return scores


def tune_search(ways: Sequence[tuple[OneWayModel, Sequence[tuple[str, str]]]], usual: Decoding) -> Tuning:
    """The length penalty with the best BLEU on these pairs, as a mean over the model's directions."""
    each = [_bleu_by_penalty(model, texts, usual) for model, texts in ways]
    scores = {alpha: statistics.fmean(way[alpha] for way in each) for alpha in each[0]}
    # Of those that are about as good as the best, the one that changes least.
    good = [alpha for alpha, score in scores.items() if score >= max(scores.values()) - _LEAST_GAIN]
    alpha = min(good, key=lambda alpha: abs(alpha - usual.length_penalty))
    if scores[alpha] < scores[usual.length_penalty] + _LEAST_GAIN:
        alpha = usual.length_penalty
    return Tuning(usual.updated({"length_penalty": alpha}), scores[alpha], scores[usual.length_penalty])
