"""Teaching a model what no corpus shows: placeholders, inline tags, a term that it is given, a near match.

Each lesson is made from an ordinary pair, at phrases that translate each other. For "The dog barks.":

    a placeholder    The ① barks.                          ①在叫。
    a tag            The <dog> barks.                      <狗>在叫。
    a term           The [dog=狗] barks.                   狗在叫。     (Dinu et al., 2019)
    a near match     The dog barks. ‖ 猫在叫。             狗在叫。     (Bulté and Tezcan, 2019)
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.models.settings import ModelSettings
from zhuyi.text.tokenizer import WORD_START, Tokenizer
from zhuyi.training.data.phrases import Phrase, PhraseFinder

Edit = tuple[range, list[int]]  # some places, and the tokens that take them

_HOW_MANY = [1, 1, 1, 2, 2, 3, 4]
_UNRELATED_MATCHES = 0.1  # so that the model learns to read the source first


def _edited(ids: list[int], edits: Iterable[Edit]) -> list[int]:
    ids = list(ids)
    for span, tokens in sorted(edits, key=lambda edit: -edit[0].start):
        ids[span.start : span.stop] = tokens
    return ids


def _part(ids: list[int], span: range) -> list[int]:
    return ids[span.start : span.stop]


def _apart(phrases: Iterable[Phrase], taken: list[Phrase]) -> Iterator[Phrase]:
    """Those that overlap none of `taken`, which they then join."""
    for phrase in phrases:
        if not any(map(phrase.overlaps, taken)):
            taken.append(phrase)
            yield phrase


class Lessons:
    def __init__(
        self,
        settings: ModelSettings,
        tokenizers: tuple[Tokenizer, Tokenizer],
        recipe: Recipe,
        examples: Sequence[Example],  # to learn which tokens translate each other
    ) -> None:
        self._tokenizers, self._finder = tokenizers, PhraseFinder(tokenizers, examples)
        self._placeholders, self._markers = settings.placeholders, settings.markers
        self._placeholder_rate = recipe.placeholder_rate * bool(self._placeholders)
        self._marker_rate = recipe.marker_rate * bool(self._markers)

    def apply(self, example: Example, other: Example, dice: random.Random) -> Example:
        """`example`, whose source has no language tag or end token yet, with the lessons that the dice give.

        `other` is any other example, from which a near match takes its wrong words.
        """
        taken: list[Phrase] = []
        edits: list[tuple[Edit, Edit]] = []
        has_placeholders = dice.random() < self._placeholder_rate
        if has_placeholders:
            edits += self._with_placeholders(example, taken, dice)
        if dice.random() < self._marker_rate:
            edits += self._with_tags(example, taken, dice)
        if dice.random() < self._marker_rate:
            edits += self._with_terms(example, taken, dice)
        source, target = (_edited(example[side], (edit[side] for edit in edits)) for side in (0, 1))
        if has_placeholders and not edits and dice.random() < 0.25:  # trailing, as a link or an emoji does
            trailing = [WORD_START, dice.choice(self._placeholders)]
            source, target = source + self._ids(0, trailing), target + self._ids(1, trailing)
        if dice.random() < self._marker_rate:
            source += self._near_match(Example(source, target), other, dice)
        return Example(source, target)

    def _ids(self, side: int, pieces: Iterable[str]) -> list[int]:
        return self._tokenizers[side].piece_ids(pieces)

    def _with_placeholders(
        self, example: Example, taken: list[Phrase], dice: random.Random
    ) -> Iterator[tuple[Edit, Edit]]:
        def edit(side: int, span: range, placeholder: str) -> Edit:
            has_space = self._tokenizers[side].pieces[example[side][span.start]].startswith(WORD_START)
            return span, self._ids(side, [*[WORD_START] * has_space, placeholder])

        placeholders = dice.sample(self._placeholders, dice.choice(_HOW_MANY))
        for placeholder, phrase in zip(
            placeholders, _apart(self._finder.words(example, dice), taken), strict=False
        ):
            yield edit(0, phrase.source, placeholder), edit(1, phrase.target, placeholder)

    def _with_tags(
        self, example: Example, taken: list[Phrase], dice: random.Random
    ) -> Iterator[tuple[Edit, Edit]]:
        def edit(side: int, span: range, tag: tuple[str, str]) -> Edit:
            opening, closing = self._ids(side, tag)
            return span, [opening, *_part(example[side], span), closing]

        assert self._markers
        tags = dice.sample(self._markers.tags, dice.choice(_HOW_MANY))
        for tag, phrase in zip(tags, _apart(self._finder.stretches(example, dice), taken), strict=False):
            yield edit(0, phrase.source, tag), edit(1, phrase.target, tag)

    def _with_terms(
        self, example: Example, taken: list[Phrase], dice: random.Random
    ) -> Iterator[tuple[Edit, Edit]]:
        """The term is cut into tokens as it would be on its own, for that is how a glossary has it."""
        assert self._markers
        opening, middle, closing = self._ids(0, self._markers.term)
        phrases = self._finder.words(example, dice) + self._finder.stretches(example, dice)
        for source, target in islice(
            _apart(phrases[dice.randrange(1 + len(phrases) // 2) :], taken), dice.choice([1, 1, 2])
        ):
            written = _part(example.target, target)
            term = self._tokenizers[0].encode(self._tokenizers[1].decode(written))
            yield (
                (source, [opening, *_part(example.source, source), middle, *term, closing]),
                (target, written),
            )

    def _near_match(self, example: Example, other: Example, dice: random.Random) -> list[int]:
        """The translation of a sentence that differs: some phrases are others, or missing, or added."""
        assert self._markers
        phrases = self._finder.stretches(example, dice) or [self._finder.anywhere(example, dice)]
        edits = []
        for _, span in islice(_apart(phrases, []), dice.choice([1, 1, 2, 3])):
            wrong = dice.choice(self._finder.stretches(other, dice) or [self._finder.anywhere(other, dice)])
            filler, own = _part(other.target, wrong.target), _part(example.target, span)
            edits.append((span, dice.choice([filler, filler, filler, [], own + filler])))
        match = other.target if dice.random() < _UNRELATED_MATCHES else _edited(example.target, edits)
        return self._ids(0, [self._markers.match]) + self._tokenizers[0].encode(
            self._tokenizers[1].decode(match)
        )
