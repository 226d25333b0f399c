"""Teaching the model to carry placeholders from the source to the right place in the target.

Words that nearly always translate each other (Tom and 汤姆, dog and Hund) are swapped, on both sides, for
one placeholder. The model thus sees placeholders wherever words can stand.
"""

import random
from collections.abc import Sequence

import numpy as np

from zhuyi.corpus.batches import Example
from zhuyi.text.chinese import HAN
from zhuyi.text.tokenizer import WORD_START, Tokenizer

_LEAST_DICE = 0.4


def likely_translations(examples: Sequence[Example], vocab_size: int) -> dict[int, tuple[int, float]]:
    """Source token -> the target token that it goes with, and the share of sentences that they occur in.

    Dice(s, t) = 2 * count(s and t) / (count(s) + count(t)); each must be the other's best.
    """
    sources = [np.array(list(set(example.source)), np.int64) for example in examples]
    targets = [np.array(list(set(example.target)), np.int64) for example in examples]
    source_counts = np.bincount(np.concatenate(sources), minlength=vocab_size)
    target_counts = np.bincount(np.concatenate(targets), minlength=vocab_size)
    codes = [np.add.outer(s * vocab_size, t).ravel() for s, t in zip(sources, targets, strict=True)]
    pairs, together = np.unique(np.concatenate(codes), return_counts=True)
    source_ids, target_ids = np.divmod(pairs, vocab_size)
    dice = 2 * together / (source_counts[source_ids] + target_counts[target_ids])
    strong = np.flatnonzero((dice >= _LEAST_DICE) & (together >= 3))
    lexicon: dict[int, tuple[int, float]] = {}
    taken: set[int] = set()
    for index in strong[np.argsort(-dice[strong], kind="stable")]:
        source, target = int(source_ids[index]), int(target_ids[index])
        if source not in lexicon and target not in taken:
            lexicon[source] = target, together[index] / len(examples)
            taken.add(target)
    return lexicon


class _Side:
    """What one side's pieces are, and how a placeholder takes the place of one."""

    def __init__(self, tokenizer: Tokenizer, placeholders: Sequence[str]) -> None:
        pieces = tokenizer.pieces
        self.placeholders = tokenizer.piece_ids(placeholders)
        self.space = tokenizer.piece_ids([WORD_START])
        self.is_word = [piece.lstrip(WORD_START).isalpha() for piece in pieces]
        self._starts_word = [piece.startswith(WORD_START) for piece in pieces]
        # A piece that is only the middle or the end of a word: the letters of a script with spaces.
        self._continues_word = [piece[0].isalpha() and not HAN.match(piece) for piece in pieces]

    def stands_alone(self, token: int, ids: list[int]) -> bool:
        if ids.count(token) != 1 or self._continues_word[token]:
            return False
        following = ids.index(token) + 1
        return following == len(ids) or not self._continues_word[ids[following]]

    def replace(self, ids: list[int], token: int, number: int) -> None:
        at = ids.index(token)
        ids[at : at + 1] = [*self.space * self._starts_word[token], self.placeholders[number]]


class PlaceholderLessons:
    EXAMPLES_NEEDED = 15_000  # to find enough words that translate each other

    def __init__(
        self,
        tokenizers: tuple[Tokenizer, Tokenizer],
        placeholders: Sequence[str],
        examples: Sequence[Example],
    ) -> None:
        self._source, self._target = (_Side(tokenizer, placeholders) for tokenizer in tokenizers)
        self._lexicon = {
            token: entry
            for token, entry in likely_translations(examples, max(map(len, tokenizers))).items()
            if self._source.is_word[token] and self._target.is_word[entry[0]]
        }

    def apply(self, example: Example, dice: random.Random) -> Example:
        """`example`, whose source has no tag or end token yet, with placeholders if any fit."""
        source, target = list(example.source), list(example.target)
        numbers = dice.sample(range(len(self._source.placeholders)), dice.choice([1, 1, 1, 2, 2, 3, 4]))
        # Rare words first: they are the names and nouns that placeholders will stand for.
        words = [token for token in source if token in self._lexicon]
        words.sort(key=lambda token: self._lexicon[token][1] * dice.random() ** 2)
        unused = list(numbers)
        for word in words:
            translation = self._lexicon[word][0]
            if (
                unused
                and self._source.stands_alone(word, source)
                and self._target.stands_alone(translation, target)
            ):
                number = unused.pop()
                self._source.replace(source, word, number)
                self._target.replace(target, translation, number)
        if unused == numbers and dice.random() < 0.25:  # trailing both sides, as a link or an emoji does
            source += [*self._source.space, self._source.placeholders[unused[0]]]
            target += [*self._target.space, self._target.placeholders[unused[0]]]
        return Example(source, target)
