"""From pairs to the ids that a network reads and writes."""

from collections.abc import Sequence

import numpy as np

from zhuyi.corpus.batches import Example
from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.store.prepared import PairSet, id_type
from zhuyi.corpus.store.rows import Indices, Rows
from zhuyi.errors import ZhuyiError
from zhuyi.models.settings import Direction, ModelSettings
from zhuyi.support.notices import notify
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.training.data.loading import Data
from zhuyi.training.state import Plan


def oriented(pair: Pair, way: int) -> tuple[str, str]:
    return (pair.target, pair.source) if way else (pair.source, pair.target)


class ExampleEncoder:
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
        self.threads = threads

    def bare(self, texts: Sequence[tuple[str, str]]) -> list[Example]:
        """Ids of the text alone."""
        sources = self.tokenizers[0].encode_many([source for source, _ in texts], self.threads)
        targets = self.tokenizers[1].encode_many([target for _, target in texts], self.threads)
        return list(map(Example, sources, targets))

    def within(self, pairs: Sequence[Pair], max_length: int) -> list[Pair]:
        """The pairs that have at most `max_length` tokens on each side."""
        examples = self.bare([oriented(pair, 0) for pair in pairs])
        return [pair for pair, ids in zip(pairs, examples, strict=True) if max(map(len, ids)) <= max_length]

    def framed(self, example: Example, way: int) -> Example:
        """With the direction's tags before the source and the target, and the end token after the source."""
        direction = self.directions[way]
        source = [*direction.prefix_ids, *example.source, self.settings.source.end_id]
        return Example(source, [*direction.target_prefix_ids, *example.target])


class EncodedPairs:
    """The training pairs of at most `max_length` tokens, with their ids memory-mapped from the cache."""

    def __init__(self, pairs: PairSet, encoder: ExampleEncoder, max_length: int) -> None:
        def ids(side: int, tokenizer: Tokenizer) -> Rows:
            paths = [store.token_ids(side, tokenizer, encoder.threads) for store in pairs.stores]
            return Rows(paths, id_type(tokenizer))

        reader, writer = encoder.tokenizers
        self._ids = [(ids(way, reader), ids(1 - way, writer)) for way in range(len(encoder.directions))]
        longest = np.maximum(*(side.lengths() for side in self._ids[0]))
        self.pairs = PairSet(pairs.stores, pairs.rows[longest[pairs.rows] <= max_length])

    def bare(self, rows: Indices, way: int) -> list[Example]:
        sources, targets = ([ids.tolist() for ids in side.take(rows)] for side in self._ids[way])
        return list(map(Example, sources, targets))


def usable_pairs(data: Data, encoder: ExampleEncoder, plan: Plan) -> tuple[EncodedPairs, list[Pair]]:
    """The training pairs and the validation pairs that the run will use."""
    longest = plan.recipe.max_length
    training = EncodedPairs(data.training, encoder, longest)
    if overlong := len(data.training) - len(training.pairs):
        notify(f"Left out {overlong:,} pairs of over {longest} tokens; --set max_length=N keeps them.")
    validation = encoder.within(data.validation_sample(plan.validation_pairs), longest)
    if not (len(training.pairs) and validation):
        raise ZhuyiError(
            f"The {'validation' if len(training.pairs) else 'training'} pairs all have over "
            f"{longest} tokens. Split them into sentences, or --set max_length higher."
        )
    if data.weights and not all(map(len, training.pairs.by_store())):
        raise ZhuyiError("One of the corpora has no pairs of its own left. Leave it and its weight out.")
    if len(validation) < len(data.validation):
        notify(f"Progress is checked on {len(validation):,} of the validation pairs, to save time.")
    return training, validation
