"""A shortlist for a model that came with none, from its own translations of words drawn at random.

Even for nonsense, a model's next-token probabilities show which of its tokens belong to the target language.
More nonsense then shows how many of those it needs. It may need nearly all, and then gets no shortlist.
"""

import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from zhuyi.engines.protocol import Request
from zhuyi.models.folder import ModelFolder
from zhuyi.models.settings import Direction
from zhuyi.models.shortlist import FEWEST_PIECES, Shortlist
from zhuyi.text.tokenizer import WORD_START

# For each request, the logits [steps, target vocabulary] of its greedy search.
Logits = Callable[[Sequence[Request]], Iterator[NDArray[np.float32]]]

_SENTENCES, _WORDS, _STEPS = 256, 6, 12
_TEMPERATURE = 3  # so that what the model only considers counts too
# Of the tokens for random words. Real text has fewer rare words, and misses about half as many.
_MISSED = 0.01


def probed_shortlist(model: ModelFolder, direction: Direction, logits: Logits) -> Shortlist:
    dice, size = random.Random(0), len(model.target_tokenizer)
    pieces = enumerate(model.source_tokenizer.pieces)
    words = [index for index, piece in pieces if _is_word(piece, direction)] or [0]

    def steps(draw: Callable[[], int]) -> Iterator[NDArray[np.float32]]:
        """Those at which the model translated. Where it only copied, it may be in another language."""
        sentences = [[words[draw()] for _ in range(_WORDS)] for _ in range(_SENTENCES)]
        end, forced = model.settings.source.end_id, direction.target_prefix_ids
        requests = [Request([*direction.prefix_ids, *each, end], _STEPS, forced) for each in sentences]
        for sentence, rows in zip(sentences, logits(requests), strict=True):
            read = {model.source_tokenizer.pieces[index] for index in sentence}
            yield from (row for row in rows if model.target_tokenizer.pieces[row.argmax()] not in read)

    # A vocabulary begins with its commonest words, which make the more natural sentences.
    liking, chances, count = np.zeros(size), np.zeros(size), 0
    for row in steps(lambda: int(len(words) ** dice.uniform(0.4, 1)) - 1):
        liking += _softmax(row / _TEMPERATURE)
        chances += _softmax(row)
        count += 1
    ranking = np.argsort(-liking, kind="stable")
    ranks = ranking.argsort()[[row.argmax() for row in steps(lambda: dice.randrange(len(words)))]]
    needed = int(np.quantile(ranks, 1 - _MISSED)) + 1 if len(ranks) else size
    # The median token is never a real choice, so what it gets is its part of the spread.
    scored = chances[chances > 0]
    spread = min(0.5, float(np.median(scored)) * len(scored) / count) if count else 0
    none = np.zeros(0, np.int64)
    return Shortlist(
        ranking[: max(needed, FEWEST_PIECES)], none, np.zeros(len(model.source_tokenizer), np.int64), spread
    )


def _is_word(piece: str, direction: Direction) -> bool:
    is_whole = piece.startswith(WORD_START) or not direction.source_languages[0].spaced
    return is_whole and piece.lstrip(WORD_START).isalpha()


def _softmax(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    powers = np.exp(logits - logits.max())
    return np.asarray(powers / powers.sum())
