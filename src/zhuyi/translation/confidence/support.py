"""How well each word of a text is borne out by another text, which claims to mean the same."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, Protocol

from zhuyi.models.lexicon_file import LexiconFile
from zhuyi.text.chinese import to_script
from zhuyi.text.sentences import Range
from zhuyi.text.stems import MOST_STEMS, STEM
from zhuyi.translation.alignment.likeness import Likeness

_FAMILIAR_AFTER = 30  # occurrences, at which a word is half familiar
_COSINES = 0.1, 0.25  # what unrelated words reach, and what leaves no doubt
_SUPPORT_BY_LIKENESS = 0.8, 0.3  # usual, and by chance
_LONGEST_FUNCTION_WORD = 3  # letters; their embeddings say little

_Stem = tuple[Range, str]


class Word(NamedTuple):
    """The three kinds of support go from 0, for no counterpart, to 1."""

    span: Range
    found: float  # what this very text gives it
    usual: float = 0  # what a true translation would, on average
    chance: float = 0  # what any text would
    rarity: float = 0  # 1 for a word that training never saw
    copied: float = 0  # 1 for a word that both texts have, though translators never leave it as it is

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
    present = partners.keys() & others
    return math.sqrt(min(1, math.fsum(map(partners.__getitem__, present)))) if present else 0


def _located_stems(text: str) -> list[_Stem]:
    return [(found.span(), found[1].lower()) for found in STEM.finditer(text)][:MOST_STEMS]


class LexiconWitness:
    """By the counts that training made."""

    def __init__(self, lexicon: LexiconFile, source: str, target: str) -> None:
        self._lexicon, self._directions = lexicon, (f"{source}-{target}", f"{target}-{source}")

    def __call__(self, source: str, translation: str, /) -> tuple[list[Word], list[Word]]:
        sides = [_located_stems(simplified(text)) for text in (source, translation)]
        forwards, backwards = self._directions
        return self._words(forwards, sides[0], sides[1]), self._words(backwards, sides[1], sides[0])

    def _words(self, direction: str, own: list[_Stem], other: list[_Stem]) -> list[Word]:
        others = {stem for _, stem in other}
        words = []
        for span, stem in own:
            if (entry := self._lexicon.entry(direction, stem)) is None:
                is_word, found = not stem.isdigit(), float(stem in others)
                words.append(Word(span, found, rarity=is_word, copied=found * is_word))
            else:
                rarity = _FAMILIAR_AFTER / (_FAMILIAR_AFTER + entry.occurrences)
                found = support_of(stem, entry.partners, others)
                is_copy = stem in others and not stem.isdigit()
                copied = 1 - math.sqrt(min(1, entry.partners.get(stem, 0))) if is_copy else 0
                words.append(Word(span, found, entry.usual, entry.chance, rarity, copied))
        return words


def simplified(text: str) -> str:
    """A lexicon holds one Chinese script. Every character keeps its place."""
    # GB 2312 is the Simplified repertoire, so what fits it needs no converter.
    if text.isascii() or text.encode("gb2312", "replace").count(b"?") == text.count("?"):
        return text
    converted = to_script(text, "Hans")
    return converted if len(converted) == len(text) else text


class EmbeddingWitness:
    """For a model that came with no lexicon, but whose languages share a table of embeddings."""

    def __init__(self, likeness: Likeness, pieces: Callable[[str], list[int]]) -> None:
        self._likeness, self._pieces = likeness, pieces

    def __call__(self, source: str, translation: str, /) -> tuple[list[Word], list[Word]]:
        read, written = _located_stems(source), _located_stems(translation)
        if not (read and written):
            return [], []
        cosines = self._likeness.cosines(
            source, [span for span, _ in read], translation, [span for span, _ in written]
        )
        words = self._words(read, cosines.max(0).tolist(), written)
        rarities = (self._rarity(source[slice(*word.span)]) for word in words)
        words = [word._replace(rarity=rarity) for word, rarity in zip(words, rarities, strict=True)]
        return words, self._words(written, cosines.max(1).tolist(), read)

    def _words(self, own: list[_Stem], cosines: list[float], other: list[_Stem]) -> list[Word]:
        others, (least, sure), words = {stem for _, stem in other}, _COSINES, []
        for (span, stem), cosine in zip(own, cosines, strict=True):
            found = 1 if stem in others else math.sqrt(min(1, max(0, cosine - least) / (sure - least)))
            tells = len(stem) > _LONGEST_FUNCTION_WORD or not stem.isascii()
            words.append(Word(span, found, *_SUPPORT_BY_LIKENESS) if tells else Word(span, found))
        return words

    def _rarity(self, word: str) -> float:
        """A vocabulary spells what is common in one or two pieces."""
        return float(len(word) > 1 and not word.isdigit() and len(self._pieces(word)) > 2)
