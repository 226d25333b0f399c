"""How well each word of a text is borne out by another text, which claims to mean the same."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from zhuyi.models.lexicon_file import LexiconFile
from zhuyi.support.lazy import np
from zhuyi.text.chinese import to_script
from zhuyi.text.sentences import Range
from zhuyi.text.stems import MOST_STEMS, STEM
from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.alignment.likeness import Likeness

_FAMILIAR_AFTER = 30  # occurrences, at which a word is half familiar
_SURE_LIKENESS = 0.15
_USUAL_BY_LIKENESS, _CHANCE_BY_LIKENESS = 0.75, 0.2
_LONGEST_FUNCTION_WORD = 3  # letters; their embeddings say little


class Word(NamedTuple):
    """The three kinds of support go from 0, for no counterpart, to 1."""

    span: Range
    found: float  # what this very text gives it
    usual: float = 0  # what a true translation would, on average
    chance: float = 0  # what any text would
    rarity: float = 0  # 1 for a word that training never saw

    @property
    def weight(self) -> float:
        """How much its presence or absence tells: little for "the", and nothing for an unknown word."""
        return max(0, self.usual - self.chance)


class Witness(Protocol):
    def __call__(self, source: str, translation: str, /) -> tuple[list[Word], list[Word]]:
        """The words of each, with their support from the other."""


def support_of(word: str, partners: Mapping[str, float], others: Collection[str]) -> float:
    """A word also translates itself. The root lets a rarer translation count for much."""
    if word in others:
        return 1
    return math.sqrt(min(1, sum(strength for partner, strength in partners.items() if partner in others)))


def _located_stems(text: str) -> list[tuple[Range, str]]:
    return [(found.span(), found[1].lower()) for found in STEM.finditer(text)][:MOST_STEMS]


class LexiconWitness:
    """By the counts that training made."""

    def __init__(self, lexicon: LexiconFile, source: str, target: str) -> None:
        self._lexicon, self._directions = lexicon, (f"{source}-{target}", f"{target}-{source}")

    def __call__(self, source: str, translation: str, /) -> tuple[list[Word], list[Word]]:
        sides = [_located_stems(simplified(text)) for text in (source, translation)]
        forwards, backwards = self._directions
        return self._words(forwards, sides[0], sides[1]), self._words(backwards, sides[1], sides[0])

    def _words(
        self, direction: str, own: list[tuple[Range, str]], other: list[tuple[Range, str]]
    ) -> list[Word]:
        others = {stem for _, stem in other}
        words = []
        for span, stem in own:
            if (entry := self._lexicon.entry(direction, stem)) is None:
                words.append(Word(span, float(stem in others), rarity=float(not stem.isdigit())))
            else:
                rarity = _FAMILIAR_AFTER / (_FAMILIAR_AFTER + entry.occurrences)
                found = support_of(stem, entry.partners, others)
                words.append(Word(span, found, entry.usual, entry.chance, rarity))
        return words


def simplified(text: str) -> str:
    """A lexicon holds one Chinese script. Every character keeps its place."""
    if text.isascii() or text.encode("gb2312", "replace").count(b"?") == text.count(
        "?"
    ):  # Simplified already
        return text
    converted = to_script(text, "Hans")
    return converted if len(converted) == len(text) else text


class EmbeddingWitness:
    """For a model that came with no lexicon, but whose languages share a table of embeddings."""

    def __init__(self, likeness: Likeness) -> None:
        self._likeness = likeness

    def __call__(self, source: str, translation: str, /) -> tuple[list[Word], list[Word]]:
        sides = [_located_stems(text) for text in (source, translation)]
        if not all(sides):
            return [], []
        spans = [[span for span, _ in side] for side in sides]
        alike = self._likeness.between(
            source, translation, Alignment(spans[0], spans[1], np.zeros(0, np.float32))
        )

        def words(side: int, text: str) -> list[Word]:
            others = {stem for _, stem in sides[1 - side]}
            found = np.sqrt((alike.max(side) / _SURE_LIKENESS).clip(max=1)).tolist()
            return [
                Word(span, 1 if stem in others else support, _USUAL_BY_LIKENESS, _CHANCE_BY_LIKENESS)
                if len(stem.encode()) > _LONGEST_FUNCTION_WORD or not stem.isascii()
                else Word(span, support)
                for (span, stem), support in zip(sides[side], found, strict=True)
            ]

        return words(0, source), words(1, translation)
