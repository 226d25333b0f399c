"""What the decoder weighed at each step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zhuyi.models.folder import ModelFolder

_CANDIDATES = 10


@dataclass(frozen=True)
class NextToken:
    id: int
    token: str
    logit: float
    probability: float  # the softmax over the whole vocabulary
    allowed: bool  # False for what a search never writes: padding, a language tag, the end as first token


@dataclass(frozen=True)
class Step:
    taken: NextToken
    rank: int  # of the taken token among the allowed ones; 1 is the likeliest
    given: bool  # True where the caller fixed the token, and False where the search chose it
    log_probability: float
    candidates: tuple[NextToken, ...]  # the likeliest, best first


def steps_of(
    logits: NDArray[np.float32], target_ids: Sequence[int], given: int, model: ModelFolder
) -> tuple[Step, ...]:
    """From `logits` [T, V] and the T tokens that were written, of which the first `given` were fixed."""
    return tuple(
        _step(row.astype(np.float64), taken, position, position < given, model)
        for position, (row, taken) in enumerate(zip(logits, target_ids, strict=True))
    )


def _step(logits: NDArray[np.float64], taken: int, position: int, given: bool, model: ModelFolder) -> Step:
    shifted = logits - logits.max()
    log_probabilities = shifted - np.log(np.exp(shifted).sum())
    allowed = np.ones(len(logits), bool)
    allowed[model.settings.suppressed_ids] = False
    allowed[model.settings.target.end_id] = position > 0

    def described(index: int) -> NextToken:
        piece, probability = model.target_tokenizer.pieces[index], np.exp(log_probabilities[index])
        return NextToken(index, piece, float(logits[index]), float(probability), bool(allowed[index]))

    count = min(_CANDIDATES, len(logits))
    likeliest = sorted(np.argpartition(-logits, count - 1)[:count].tolist(), key=lambda i: (-logits[i], i))
    rank = 1 + int((logits[allowed] > logits[taken]).sum())
    return Step(
        described(taken), rank, given, float(log_probabilities[taken]), tuple(map(described, likeliest))
    )
