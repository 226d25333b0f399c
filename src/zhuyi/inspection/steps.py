"""What the decoder weighed at each step."""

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


def step_of(logits: NDArray[np.float32], taken: int, position: int, given: bool, model: ModelFolder) -> Step:
    """From the `logits` [V] at one position of the translation, and the token that was written there."""
    log_probabilities = logits - np.logaddexp.reduce(logits, dtype=np.float64)
    allowed = np.ones(len(logits), bool)
    allowed[model.settings.suppressed_ids] = False
    allowed[model.settings.target.end_id] = position > model.settings.forced_length

    def described(index: int) -> NextToken:
        piece, probability = model.target_tokenizer.pieces[index], np.exp(log_probabilities[index])
        return NextToken(index, piece, float(logits[index]), float(probability), bool(allowed[index]))

    candidates = tuple(map(described, np.argsort(-logits, kind="stable")[:_CANDIDATES].tolist()))
    rank = 1 + int((logits[allowed] > logits[taken]).sum())
    return Step(described(taken), rank, given, float(log_probabilities[taken]), candidates)
