"""Asking the memory: for a text's exact match in its context, or for the entry that is nearest to it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from zhuyi.corpus.readers.units import Unit
from zhuyi.text.chinese import script_of, to_script
from zhuyi.text.languages import Language
from zhuyi.text.markup import Atom, Segment, plain_text
from zhuyi.translation.batching import Candidate
from zhuyi.translation.memory.exact import Fit, fit, unwrapped
from zhuyi.translation.memory.index import Index, keys_of
from zhuyi.translation.memory.marks import (
    CLOSES,
    Codes,
    has_marks,
    has_written_marks,
    marks_of,
    with_written_marks,
    words_of,
)
from zhuyi.translation.memory.mending import Example, mended
from zhuyi.translation.memory.wording import features, similarity
from zhuyi.translation.results import Match, TranslationWarning

LEAST_PERCENT = 70
_COMPARED_CLOSELY = 5
_LONGEST_NEAR_MATCH = 3000  # characters
_SHORTCUT = re.compile(r" ?[(（]([&_])(\w)[)）]")


class Exact(NamedTuple):
    fit: Fit
    match: Match
    warnings: tuple[TranslationWarning, ...]
    is_correction: bool


class Memory:
    """Made for one batch of texts, since it remembers its answers."""

    def __init__(self, corrections: Sequence[Index], others: Sequence[Index], target: Language) -> None:
        self._corrections, self._others, self.indexes = corrections, others, [*corrections, *others]
        self._script = target.usual_script if target.code == "zh" else ""
        self._exact = cache(self._find)
        self.nearest = cache(self._nearest)
        self.recall = cache(self._recall)

    def exact(self, segment: Segment, context: tuple[str, ...] = ()) -> Exact | None:
        return self._exact(segment, context)

    def has_exactly(self, text: str) -> bool:
        return self.exact((text,)) is not None

    def _recall(self, text: str) -> Candidate | None:
        """Its translation, if that is in the memory or can be had from it by rule."""
        if exact := self.exact((text,)):
            return Candidate(
                plain_text(exact.fit.content).strip(), 0, warnings=exact.warnings, match=exact.match
            )
        if example := self.nearest(text):
            example, is_whole = mended(text, example)
            if is_whole:
                return Candidate(
                    example.target, 0, confidence=example.match.percent / 100, match=example.match
                )
        return None

    def _find(self, segment: Segment, context: tuple[str, ...]) -> Exact | None:
        keys, text = keys_of(segment), plain_text(segment)
        names = set(context) - {"", text}
        for index in self.indexes:
            ranked = []
            for order, (unit, found) in enumerate(self._fits(segment, index.with_key(keys))):
                own = set(unit.context) - {"", plain_text(unit.source)}
                shared = len(own & (names | {".".join(context)}))
                is_identical = plain_text(unit.source) == text or has_marks(segment)
                aptness = not found.other_codes, is_identical, -found.flaws, shared, own == names
                ranked.append((aptness, unit.date, order, unit, found))
            if ranked:
                aptness, _, _, unit, best = max(ranked)
                is_correction = index in self._corrections  # where a later one replaces an earlier one
                rivals = [plain_text(each[4].content) for each in ranked if each[0] == aptness]
                warnings = () if is_correction else _ambiguity(plain_text(best.content), rivals)
                return Exact(best, _match(unit, 100 - best.other_codes), warnings, is_correction)
        return None

    def _fits(self, segment: Segment, units: list[Unit]) -> Iterator[tuple[Unit, Fit]]:
        keys = keys_of(segment)
        for unit in map(self.in_script, units):
            for reading in filter(None, (with_written_marks(unit) if has_marks(segment) else None, unit)):
                if keys & keys_of(reading.source) and (found := fit(segment, reading)):
                    yield unit, found
                    break

    def in_script(self, unit: Unit) -> Unit:
        """A file that declares the target's script is believed, for it may quote the other on purpose."""
        script = self._script
        if not script or unit.script == script or script_of(words_of(unit.target)) in ("", script):
            return unit
        return unit._replace(
            target=tuple(to_script(p, script) if isinstance(p, str) else p for p in unit.target)
        )

    def _nearest(self, text: str) -> Example | None:
        """Private-use characters in `text` stand for marks."""
        if len(text) > _LONGEST_NEAR_MATCH or not (words := features(text)):
            return None

        def overlap(unit: Unit) -> float:
            return Indel.normalized_similarity(words, features(words_of(unit.source)))

        for indexes in (self._corrections, self._others):
            units = sorted(
                (unit for index in indexes for unit in index.like(words)), key=overlap, reverse=True
            )
            examples = [_example(text, self.in_script(unit)) for unit in units[:_COMPARED_CLOSELY]]
            best = max(examples, key=lambda example: example.match.percent, default=None)
            if best and best.match.percent >= LEAST_PERCENT:
                return best
        return None


def _match(unit: Unit, percent: int) -> Match:
    return Match(percent, plain_text(unit.source), plain_text(unit.target))


def _ambiguity(chosen: str, rivals: list[str]) -> tuple[TranslationWarning, ...]:
    others = [text for text in dict.fromkeys(map(str.strip, rivals)) if text != chosen.strip()]
    listed = ", ".join(f"“{' '.join(text.split())[:80]}”" for text in others[:3])
    message = f"The memory also translates this as {listed}, and no context says which is meant."
    return (TranslationWarning("ambiguous", message),) if others else ()


def _example(text: str, stored: Unit) -> Example:
    """The unit with the kinds of mark that `text` has, and without those that it lacks."""
    unit = (None if has_written_marks(text) else with_written_marks(stored)) or stored
    marks = marks_of(unit.source)
    if not re.search(f"[{CLOSES}]", text):
        marks = [mark for mark in marks if isinstance(mark, Atom)]
    if len(regex.findall(r"\p{Co}", text)) < len(marks):
        marks = [mark for mark in marks if not isinstance(mark, Atom) or mark.text.strip()]
    source, target = map(Codes(marks).encode, unit[:2])
    if "\n" not in text.strip():
        source, target = unwrapped(source), unwrapped(target)
    shortcut = _SHORTCUT.search(target)
    if shortcut and shortcut[1] not in text and source.count(shortcut[1]) == 1:
        source, target = source.replace(shortcut[1], ""), target.replace(shortcut[0], "")
    elif "&" not in text and all(
        len(re.findall(r"&[^\W\d]\w*+(?!;)", side)) == 1 for side in (source, target)
    ):
        source, target = source.replace("&", ""), target.replace("&", "")
    return Example(source, target, _match(stored, min(99, round(100 * similarity(text, source)))))
