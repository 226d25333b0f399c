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


class PlaceholderLessons:
    EXAMPLES_NEEDED = 15_000  # to find enough words that translate each other

    def __init__(
        self, tokenizer: Tokenizer, placeholders: Sequence[str], examples: Sequence[Example]
    ) -> None:
        self._placeholders = tokenizer.piece_ids(placeholders)
        self._space = tokenizer.piece_ids([WORD_START])
        self._starts_word = [piece.startswith(WORD_START) for piece in tokenizer.pieces]
        # A piece that is only the middle or the end of a word: the letters of a script with spaces.
        self._continues_word = [piece[0].isalpha() and not HAN.match(piece) for piece in tokenizer.pieces]
        is_word = [piece.lstrip(WORD_START).isalpha() for piece in tokenizer.pieces]
        lexicon = likely_translations(examples, len(tokenizer))
        self._lexicon = {
            token: entry for token, entry in lexicon.items() if is_word[token] and is_word[entry[0]]
        }

    def apply(self, example: Example, dice: random.Random) -> Example:
        """`example`, whose source has no tag or end token yet, with placeholders if any fit."""
        source, target = list(example.source), list(example.target)
        placeholders = dice.sample(self._placeholders, dice.choice([1, 1, 1, 2, 2, 3, 4]))
        # Rare words first: they are the names and nouns that placeholders will stand for.
        words = [token for token in source if token in self._lexicon]
        words.sort(key=lambda token: self._lexicon[token][1] * dice.random() ** 2)
        unused = list(placeholders)
        for word in words:
            translation = self._lexicon[word][0]
            if unused and self._stands_alone(word, source) and self._stands_alone(translation, target):
                placeholder = unused.pop()
                self._replace(source, word, placeholder)
                self._replace(target, translation, placeholder)
        if unused == placeholders and dice.random() < 0.25:  # trailing both sides, as a link or an emoji does
            source += [*self._space, unused[0]]
            target += [*self._space, unused[0]]
        return Example(source, target)

    def _stands_alone(self, token: int, ids: list[int]) -> bool:
        if ids.count(token) != 1 or self._continues_word[token]:
            return False
        following = ids.index(token) + 1
        return following == len(ids) or not self._continues_word[ids[following]]

    def _replace(self, ids: list[int], token: int, placeholder: int) -> None:
        at = ids.index(token)
        ids[at : at + 1] = [*self._space, placeholder] if self._starts_word[token] else [placeholder]
