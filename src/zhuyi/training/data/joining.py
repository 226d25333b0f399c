"""Several pairs as one. A corpus has few long sentences, and a model that has seen none skips clauses."""

import random
from collections.abc import Iterator, Sequence

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.text.sentences import joiner
from zhuyi.text.tokenizer import Tokenizer

LONGEST_JOINED = 110  # tokens
_USUAL_JOINED = 30
_HALF_A_SENTENCE = 15  # the last pair that fits falls about this short of the limit
_RUN_ONS = 0.7  # of the Chinese full stops inside a source


def joined(
    examples: Sequence[Example], tokenizers: tuple[Tokenizer, Tokenizer], recipe: Recipe, dice: random.Random
) -> Iterator[Example]:
    """The examples, of which now and then one takes in those that follow it."""
    waiting = list(reversed(examples))
    while waiting:
        example = waiting.pop()
        if dice.random() < recipe.joining_rate:
            length = dice.triangular(_USUAL_JOINED, LONGEST_JOINED, mode=_USUAL_JOINED)
            limit = min(recipe.max_length, length + _HALF_A_SENTENCE)
            while waiting and max(map(len, both := _as_one(example, waiting[-1], tokenizers, dice))) <= limit:
                example = both
                waiting.pop()
        yield example


def _as_one(
    first: Example, second: Example, tokenizers: tuple[Tokenizer, Tokenizer], dice: random.Random
) -> Example:
    """Their texts are cut into tokens anew, so that no seam shows."""
    reader, writer = tokenizers
    source = reader.decode(first.source)
    if source.endswith("。") and dice.random() < _RUN_ONS:  # Chinese goes on where English would stop
        source = source[:-1] + "，"
    return Example(
        reader.encode(_followed_by(source, reader.decode(second.source))),
        writer.encode(_followed_by(writer.decode(first.target), writer.decode(second.target))),
    )


def _followed_by(text: str, more: str) -> str:
    return text + joiner(text, " ", more) + more
