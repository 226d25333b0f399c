"""An endless, repeatable stream of batches."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from zhuyi.corpus.batches import Example, token_batches
from zhuyi.corpus.store.rows import Indices
from zhuyi.training.data.examples import EncodedPairs, ExampleEncoder
from zhuyi.training.data.joining import joined
from zhuyi.training.data.lessons import Lessons
from zhuyi.training.data.variation import vary_case, vary_typing
from zhuyi.training.state import Plan

# Examples are read, varied and sorted this many at a time.
_POOL_SIZE = 30_000
_COUNTED_PAIRS = 15_000, 150_000  # at least, and at most

Position = tuple[int, int]  # the pool, and the batch in it


class _Deck:
    """Rows, each once for every direction, dealt in turn and shuffled anew when they run out."""

    def __init__(self, rows: Indices, ways: int, seed: Sequence[int]) -> None:
        self._rows, self._ways, self._seed = rows, ways, seed
        self._epoch, self._order = -1, rows

    def deal(self, start: int, stop: int) -> Indices:
        """The cards between two counts since the run began, each card being row * ways + way."""
        size, parts = len(self._rows) * self._ways, []
        for epoch in range(start // size, (stop - 1) // size + 1):
            if epoch != self._epoch:
                self._epoch = epoch
                self._order = np.random.default_rng([*self._seed, epoch]).permutation(size)
            parts.append(self._order[max(0, start - epoch * size) : stop - epoch * size])
        places, ways = np.divmod(np.concatenate(parts), self._ways)
        return self._rows[places] * self._ways + ways


def _hands(weights: Sequence[float]) -> Indices:
    """How many cards each corpus gives to a pool."""
    return np.array([max(1, round(_POOL_SIZE * weight / sum(weights))) for weight in weights])


class BatchStream:
    """Everything random in a pool comes from the seed and the pool's number, so a run resumes exactly.

    With weights, each corpus has that share of every pool, whatever its size.
    """

    def __init__(self, encoded: EncodedPairs, encoder: ExampleEncoder, plan: Plan) -> None:
        recipe, seed, weights = plan.recipe, plan.seed, plan.choices.weights
        self._encoded, self._encoder, self._recipe, self._seed = encoded, encoder, recipe, seed
        self._ways = ways = len(encoder.directions)
        pairs = encoded.pairs
        epoch = len(pairs) * ways
        pool_size = math.ceil(epoch / math.ceil(epoch / _POOL_SIZE))  # so that its parts are equal
        self._decks, self._hands = [_Deck(pairs.rows, ways, [seed, 0])], np.array([pool_size])
        if weights:
            self._decks = [
                _Deck(rows, ways, [seed, 2 + number]) for number, rows in enumerate(pairs.by_store())
            ]
            self._hands = _hands(weights)
        self._earlier_mixes = plan.earlier_mixes
        self._weights, self._lessons, settings = weights, [], encoder.settings
        if (recipe.placeholder_rate and settings.placeholders) or (recipe.marker_rate and settings.markers):
            self._lessons = [
                Lessons(settings, encoder.tokenizers, recipe, self._sample(way)) for way in range(ways)
            ]

    def _sample(self, way: int) -> list[Example]:
        """Enough to count which tokens are common, and which translate each other."""
        count = np.clip(len(self._encoded.pairs) // 15, *_COUNTED_PAIRS)
        return self._encoded.bare(self._encoded.pairs.sample(count, self._seed, self._weights), way)

    def target_counts(self) -> Indices:
        """How often each token is written, in a sample of the corpus."""
        targets = (target for way in range(self._ways) for _, target in self._sample(way))
        return np.bincount(
            np.fromiter(chain.from_iterable(targets), np.int64), minlength=len(self._encoder.tokenizers[1])
        )

    def batches(self, start: Position) -> Iterator[tuple[list[Example], Position]]:
        """Each batch from `start` on, with the position that follows it."""
        pool, first = start
        while True:
            batches = self._pool(pool)
            for index in range(first, len(batches)):
                yield batches[index], (pool, index + 1)
            pool, first = pool + 1, 0

    def _dealt_before(self, pool: int) -> Indices:
        """How many cards each deck gave to earlier pools. New weights go on from there, and repeat none."""
        dealt: Indices = np.zeros_like(self._hands)
        counted = 0
        for mix in self._earlier_mixes:
            until = min(pool, mix.until_pool)
            dealt, counted = dealt + (until - counted) * _hands(mix.weights), until
        dealt += (pool - counted) * self._hands
        return dealt

    def _pool(self, number: int) -> list[list[Example]]:
        cards = map(_Deck.deal, self._decks, self._dealt_before(number), self._dealt_before(number + 1))
        rows, ways = np.divmod(np.concatenate(list(cards)), self._ways)
        dice = random.Random(f"{self._seed} {number}")
        examples = []
        for way in range(self._ways):
            varied = self._varied(rows[ways == way], way, dice)
            for example in joined(varied, self._encoder.tokenizers, self._recipe, dice):
                if self._lessons:
                    example = self._lessons[way].apply(example, dice.choice(varied), dice)
                examples.append(self._encoder.framed(example, way))
        generator = np.random.default_rng([self._seed, 1, number])
        # A step of several batches has a mix of lengths as it is, so each can do with little padding.
        noise = 0.15 if self._recipe.accumulate == 1 else 0.02
        return token_batches(examples, self._recipe.batch_tokens, generator, noise)

    def _varied(self, rows: Indices, way: int, dice: random.Random) -> list[Example]:
        """The stored ids, but for the sources that are typed another way this time."""
        examples = self._encoded.bare(rows, way)
        recipe, retyped = self._recipe, {}
        for place, text in enumerate(self._encoded.pairs.sides[way].texts(rows)):
            typed = vary_typing(vary_case(text, recipe.headline_rate, dice), recipe.typing_variation, dice)
            if typed != text:
                retyped[place] = typed
        encoded = self._encoder.tokenizers[0].encode_many(list(retyped.values()), self._encoder.threads)
        for place, source in zip(retyped, encoded, strict=True):
            examples[place] = Example(source, examples[place].target)
        return examples
