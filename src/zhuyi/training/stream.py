"""An endless, repeatable stream of batches."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example, token_batches
from zhuyi.corpus.pairs import Pair
from zhuyi.models.settings import Direction, ModelSettings
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.training.placeholders import PlaceholderLessons
from zhuyi.training.variation import vary_typing

# Examples are varied, encoded and sorted this many at a time.
_POOL_SIZE = 30_000

Position = tuple[int, int]  # the pool, and the batch in it


class Encoder:
    """Turns pairs into examples. The first direction reads a pair forwards; a second, backwards."""

    def __init__(
        self,
        settings: ModelSettings,
        directions: Sequence[Direction],
        tokenizers: tuple[Tokenizer, Tokenizer],
        threads: int,
    ) -> None:
        self.settings = settings
        self.directions = directions
        self.tokenizers = tokenizers
        self._threads = threads

    def bare(self, texts: Sequence[tuple[str, str]]) -> list[Example]:
        """Ids of the text alone."""
        sources = self.tokenizers[0].encode_many([source for source, _ in texts], self._threads)
        targets = self.tokenizers[1].encode_many([target for _, target in texts], self._threads)
        return list(map(Example, sources, targets))

    def within(self, pairs: Sequence[Pair], max_length: int) -> list[Pair]:
        """The pairs that have at most `max_length` tokens on each side."""
        # A token spells at least one byte, so only long texts need encoding to tell.
        suspects = [
            pair for pair in pairs if max(len(pair.source.encode()), len(pair.target.encode())) >= max_length
        ]
        examples = self.bare([oriented(pair, 0) for pair in suspects])
        overlong = {
            pair for pair, ids in zip(suspects, examples, strict=True) if max(map(len, ids)) > max_length
        }
        return [pair for pair in pairs if pair not in overlong]

    def framed(self, example: Example, way: int) -> Example:
        """With the direction's tag before the source and the end token after it."""
        source = [*self.directions[way].prefix_ids, *example.source, self.settings.source.end_id]
        return Example(source, example.target)


def oriented(pair: Pair, way: int) -> tuple[str, str]:
    return (pair.target, pair.source) if way else (pair.source, pair.target)


class BatchStream:
    """Everything random in a pool comes from the seed and the pool's number, so a run resumes exactly."""

    def __init__(self, pairs: Sequence[Pair], encoder: Encoder, recipe: Recipe, seed: int) -> None:
        self._pairs, self._encoder, self._recipe, self._seed = pairs, encoder, recipe, seed
        self._ways = len(encoder.directions)
        self.pools_per_epoch = -(-len(pairs) * self._ways // _POOL_SIZE)
        self._lessons: list[PlaceholderLessons] = []
        if recipe.placeholder_rate and encoder.settings.placeholders:
            sample = random.Random(seed).sample(pairs, min(len(pairs), PlaceholderLessons.EXAMPLES_NEEDED))
            for way in range(self._ways):
                examples = encoder.bare([oriented(pair, way) for pair in sample])
                self._lessons.append(
                    PlaceholderLessons(encoder.tokenizers[0], encoder.settings.placeholders, examples)
                )

    def batches(self, start: Position) -> Iterator[tuple[list[Example], Position]]:
        """Each batch from `start` on, with the position that follows it."""
        pool, first = start
        while True:
            batches = self._pool(pool)
            for index in range(first, len(batches)):
                yield batches[index], (pool, index + 1)
            pool, first = pool + 1, 0

    def _pool(self, number: int) -> list[list[Example]]:
        epoch, part = divmod(number, self.pools_per_epoch)
        order = np.random.default_rng([self._seed, 0, epoch]).permutation(len(self._pairs) * self._ways)
        chosen = [divmod(index, self._ways) for index in order[part :: self.pools_per_epoch].tolist()]
        dice = random.Random(f"{self._seed} {number}")
        texts = [oriented(self._pairs[index], way) for index, way in chosen]
        texts = [
            (vary_typing(source, self._recipe.typing_variation, dice), target) for source, target in texts
        ]
        examples = []
        for example, (_, way) in zip(self._encoder.bare(texts), chosen, strict=True):
            if self._lessons and dice.random() < self._recipe.placeholder_rate:
                example = self._lessons[way].apply(example, dice)
            examples.append(self._encoder.framed(example, way))
        return token_batches(
            examples, self._recipe.batch_tokens, np.random.default_rng([self._seed, 1, number])
        )
