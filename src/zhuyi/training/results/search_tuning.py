"""Choosing a trained model's search settings on the validation pairs."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Hypothesis, request_for
from zhuyi.evaluation.scores import bleu_scorer
from zhuyi.translation.batching import Candidate
from zhuyi.translation.one_way import OneWayModel, own_part

LENGTH_PENALTIES = (0.6, 1.0, 1.4, 1.8, 2.2, 2.6)
FEWEST_PAIRS = 100  # the best on fewer is mostly luck
_LEAST_GAIN = 0.1  # BLEU; less is no reason to change


class Tuning(NamedTuple):
    decoding: Decoding
    bleu: float
    bleu_before: float
    translations: list[list[Candidate]]  # of each direction's pairs, under `decoding`


def best_under(hypotheses: Sequence[Hypothesis], searched_with: float, alpha: float) -> Hypothesis:
    """log P / length^alpha = score * length^(searched_with - alpha)"""
    return max(hypotheses, key=lambda h: h.score * (len(h.tokens) + h.finished) ** (searched_with - alpha))


def _by_penalty(
    model: OneWayModel, texts: Sequence[tuple[str, str]], usual: Decoding, penalties: Sequence[float]
) -> dict[float, tuple[float, list[Candidate]]]:
    """The BLEU and the translations. The penalty only ranks the hypotheses that a beam ends with, so one
    search nearly serves for all."""
    sources, references = zip(*texts, strict=True)
    requests = [request_for(ids, model.direction, shortlisted=True) for ids in map(model.source_ids, sources)]
    beams = model.engine.decode(requests, usual.updated({"n_best": usual.beam}))
    bleu, results = bleu_scorer(references, model.target), {}
    for alpha in {usual.length_penalty, *penalties}:
        chosen = (best_under(beam, usual.length_penalty, alpha) for beam in beams)
        found = [
            model.candidate(source, own_part(each, model.settings.forced_length, usual.length_penalty))
            for source, each in zip(sources, chosen, strict=True)
        ]
        results[alpha] = bleu([candidate.text for candidate in found]), found
    return results


def tune_search(
    ways: Sequence[tuple[OneWayModel, Sequence[tuple[str, str]]]],
    usual: Decoding,
    penalties: Sequence[float] = LENGTH_PENALTIES,
) -> Tuning:
    """The length penalty with the best BLEU on these pairs, as a mean over the model's directions."""
    each = [_by_penalty(model, texts, usual, penalties) for model, texts in ways]
    scores = {alpha: statistics.fmean(way[alpha][0] for way in each) for alpha in each[0]}
    # Of those that are about as good as the best, the one that changes least.
    good = [alpha for alpha, score in scores.items() if score >= max(scores.values()) - _LEAST_GAIN]
    alpha = min(good, key=lambda alpha: abs(alpha - usual.length_penalty))
    if scores[alpha] < scores[usual.length_penalty] + _LEAST_GAIN:
        alpha = usual.length_penalty
    decoding, before = usual.updated({"length_penalty": alpha}), scores[usual.length_penalty]
    return Tuning(decoding, scores[alpha], before, [way[alpha][1] for way in each])
