"""Stretches of a source and of its target that translate each other."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from zhuyi.corpus.batches import Example
from zhuyi.corpus.lexicon import Lexicon
from zhuyi.text.chinese import HAN
from zhuyi.text.tokenizer import WORD_START, Tokenizer

# Of p(t | s) and p(s | t): two tokens are linked if either reaches the first, and surely if both the second.
_LINKED, _SURE = 0.1, 0.15
_LEAST_COUNT = 2

Link = tuple[int, int]  # places in the source and in the target


class Phrase(NamedTuple):
    source: range
    target: range

    def overlaps(self, other: "Phrase") -> bool:
        return any(a.start < b.stop and b.start < a.stop for a, b in zip(self, other, strict=True))


class PhraseFinder:
    def __init__(self, tokenizers: tuple[Tokenizer, Tokenizer], examples: Sequence[Example]) -> None:
        """Learns from `examples` which tokens translate each other."""
        is_word = [[piece.lstrip(WORD_START).isalpha() for piece in side.pieces] for side in tokenizers]
        # A piece that is only the middle or the end of a word: the letters of a script with spaces.
        self._continues_word = [
            [piece[0].isalpha() and not HAN.match(piece) for piece in side.pieces] for side in tokenizers
        ]
        lexicon = Lexicon(examples, max(map(len, tokenizers)))
        sources, targets, counts = lexicon.entries()
        there, back = counts / lexicon.totals[0][sources], counts / lexicon.totals[1][targets]
        self._frequency = lexicon.totals[0].tolist()
        self._is_sure: dict[int, dict[int, bool]] = defaultdict(dict)  # by source token and target token
        for at in ((counts >= _LEAST_COUNT) & ((there >= _LINKED) | (back >= _LINKED))).nonzero()[0]:
            if is_word[0][source := int(sources[at])] and is_word[1][target := int(targets[at])]:
                self._is_sure[source][target] = min(there[at], back[at]) >= _SURE

    def words(self, example: Example, dice: random.Random) -> list[Phrase]:
        """Phrases of a word or so, with no token that lacks a link. Rare words tend to come first."""
        links, sure = self._links(example)
        sure.sort(key=lambda link: self._frequency[example.source[link[0]]] * dice.random() ** 2)
        linked = [{link[side] for link in links} for side in (0, 1)]
        phrases = (self._around([link], links, example) for link in sure)
        return [
            phrase
            for phrase in dict.fromkeys(phrases)
            if all(len(span) <= 4 and linked[side].issuperset(span) for side, span in enumerate(phrase))
        ]

    def stretches(self, example: Example, dice: random.Random) -> list[Phrase]:
        """Phrases of up to a few words, in random order."""
        links, sure = self._links(example)
        phrases = [
            self._around(sure[at : at + dice.choice([1, 1, 2, 3])], links, example) for at in range(len(sure))
        ]
        dice.shuffle(phrases)
        return [
            phrase for phrase in phrases if max(map(len, phrase)) <= min(10, 2 + 2 * min(map(len, phrase)))
        ]

    def anywhere(self, example: Example, dice: random.Random) -> Phrase:
        """For a pair with no sure link: a word of each side, which need not translate the other."""
        return Phrase(
            *(self._whole_words([dice.randrange(len(example[side]))], example, side) for side in (0, 1))
        )

    def _links(self, example: Example) -> tuple[list[Link], list[Link]]:
        """All, and the sure ones. A token that occurs twice could go with either, and so has none."""
        sources, targets = (
            {token: at for at, token in enumerate(ids) if counts[token] == 1}
            for ids in example
            for counts in [Counter(ids)]
        )
        links = {
            (at, targets[target]): is_sure
            for source, at in sources.items()
            for target, is_sure in self._is_sure.get(source, {}).items()
            if target in targets
        }
        return list(links), [link for link, is_sure in links.items() if is_sure]

    def _around(self, seeds: list[Link], links: list[Link], example: Example) -> Phrase:
        """The least phrase with these links that cuts no word, and that no link leaves."""
        while True:
            phrase = Phrase(
                *(self._whole_words((link[side] for link in seeds), example, side) for side in (0, 1))
            )
            touching = [link for link in links if link[0] in phrase.source or link[1] in phrase.target]
            if len(touching) == len(seeds):
                return phrase
            seeds = touching

    def _whole_words(self, places: Iterable[int], example: Example, side: int) -> range:
        ids, continues, ordered = example[side], self._continues_word[side], sorted(places)
        start, stop = ordered[0], ordered[-1] + 1
        while start and continues[ids[start]]:
            start -= 1
        while stop < len(ids) and continues[ids[stop]]:
            stop += 1
        return range(start, stop)
