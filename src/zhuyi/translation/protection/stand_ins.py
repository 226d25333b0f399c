"""Getting a given string into a translation: the model is shown a stand-in that it will copy, and the
string then takes the stand-in's place."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit, Edited, clear_of
from zhuyi.text.sentences import ENDS_IN_CJK, STARTS_IN_CJK
from zhuyi.translation.alignment.attention import words
from zhuyi.translation.batching import Candidate, Translate, Translating
from zhuyi.translation.one_way import OneWayModel

# For models that were taught no placeholders: things that look like product codes, and like numbers.
_STOCK_STAND_INS: tuple[Callable[[int], str], ...] = (
    lambda n: f"Z{n + 1}",
    lambda n: str(7301 + 111 * n),
    lambda n: f"K{chr(ord('A') + n % 26)}{n // 26 + 4}",
)
_FINAL_PUNCTUATION = lazy_pattern(r"(?r)[\s.!?。！？]*\Z")


class Slot(NamedTuple):
    start: int  # in the source
    end: int
    shown: str  # what the model reads there, and should write
    output: str  # what the translation must hold
    needs_spaces: bool = False


def stand_in_sets(model: OneWayModel, text: str, needed: int) -> Iterator[list[str]]:
    """Sets of `needed` stand-ins that do not occur in `text`, the likeliest to be copied first."""
    taught = [placeholder for placeholder in model.settings.placeholders if placeholder not in text]
    if len(taught) >= needed:
        yield from (taught[:needed], taught[::-1][:needed])
        return
    for make in _STOCK_STAND_INS:
        yield list(islice((name for name in map(make, count()) if name not in text), needed))


def _is_spaced_word(character: str) -> bool:
    return character.isalnum() and not STARTS_IN_CJK.match(character)


def _occurrences(shown: str, text: str) -> list[tuple[int, int]]:
    """Z1 is not in Z12, nor 4400 in 44001."""
    found, start = [], text.find(shown)
    while start >= 0:
        end = start + len(shown)
        runs_on = (_is_spaced_word(shown[0]) and _is_spaced_word(text[start - 1 : start])) or (
            _is_spaced_word(shown[-1]) and _is_spaced_word(text[end : end + 1])
        )
        if not runs_on:
            found.append((start, end))
        start = text.find(shown, start + 1 if runs_on else end)
    return found


class Masked:
    """A source with its slots filled by what the model is shown."""

    def __init__(self, source: str, slots: Sequence[Slot]) -> None:
        self._source = source
        self._slots = slots
        self._due = Counter(slot.shown for slot in slots)
        self._change = Edited(source, map(self._showing, slots))
        self.text = self._change.text

    def _showing(self, slot: Slot) -> Edit:
        start, end, shown, source = slot.start, slot.end, slot.shown, self._source
        if _is_spaced_word(shown[0]):  # it must not merge with its neighbours, as in {count}th
            before, after = source[start - 1 : start], source[end : end + 1]
            return Edit(start, end, " " * _is_spaced_word(before) + shown + " " * _is_spaced_word(after))
        # Writers of Chinese often put spaces round foreign words; the training text seldom has them.
        start -= source[start - 1 : start] == " " and bool(ENDS_IN_CJK.match(source, 0, start - 1))
        end += source[end : end + 1] == " " and bool(STARTS_IN_CJK.match(source, end + 1))
        return Edit(start, end, shown)

    def shown_in(self, text: str) -> str:
        """Another text, such as a translation, with the same stand-ins for the same strings."""
        edits: list[Edit] = []
        for slot in sorted(self._slots, key=lambda slot: -len(slot.output)):
            free = clear_of(_occurrences(slot.output, text), edits)
            edits += [Edit(*place, slot.shown) for place in free[:1]]
        return Edited(text, edits).text

    def unmasked(self, candidate: Candidate) -> Candidate:
        """For the translation of such a text, which need not have every stand-in."""
        edits = {
            at: Edit(*at, slot.output)
            for slot in self._slots
            for at in _occurrences(slot.shown, candidate.text)
        }
        return candidate.edited(Edited(candidate.text, edits.values()))

    def faults(self, candidate: Candidate) -> int:
        """How many stand-ins are missing or doubled."""
        return sum(abs(len(_occurrences(shown, candidate.text)) - due) for shown, due in self._due.items())

    def restored(self, candidate: Candidate) -> Candidate:
        """Each slot's output exactly once, whatever the model made of the stand-ins."""
        candidate = candidate.for_source(self._change)
        text = candidate.text
        places = {shown: _occurrences(shown, text) for shown in self._due}
        # One that was copied as it stands may lie inside another, as 12345 does in 12345-6.
        taken: list[tuple[int, int]] = []
        for shown in sorted(places, key=len, reverse=True):
            places[shown] = clear_of(places[shown], taken)
            taken += places[shown]
        edits = []
        for slot in self._slots:
            if places[slot.shown]:
                start, end = places[slot.shown].pop(0)
            else:
                start = end = _likeliest_position(candidate, slot.start, slot.end, self._source)
                start = end = next((b for a, b in taken if a < start < b), start)
                shortened = slot.output if len(slot.output) <= 40 else f"{slot.output[:40]}…"
                what = "a piece of markup" if regex.match(r"\p{Co}", shortened) else f"“{shortened}”"
                candidate = candidate.warned(
                    "placement", f"The model left out {what}; check where it was put."
                )
            edits.append(Edit(start, end, self._spaced(slot, text, start, end)))
        for start, end in (place for surplus in places.values() for place in surplus):
            edits.append(Edit(start, end, ""))
        return candidate.edited(Edited(text, edits))

    def _spaced(self, slot: Slot, text: str, start: int, end: int) -> str:
        """The output, with a space on each side where it would run into a word that it did not touch."""

        def gap(neighbour: str, source_neighbour: str, edge: str, is_after: bool) -> str:
            if is_after and neighbour in self._due:  # two stand-ins side by side, which the source had apart
                return " "
            if slot.needs_spaces:
                return " " * neighbour.isalnum()
            if start == end and not is_after and regex.match(r"[,;:.!?\p{Co}]", neighbour):
                return " "
            runs_in = _is_spaced_word(neighbour) and not _is_spaced_word(source_neighbour)
            return " " * (runs_in and not STARTS_IN_CJK.match(edge))

        source, output = self._source, slot.output
        before = gap(text[start - 1 : start], source[slot.start - 1 : slot.start], output[0], is_after=False)
        after = gap(text[end : end + 1], source[slot.end : slot.end + 1], output[-1], is_after=True)
        # Two outputs put in at one place must not fuse into a third thing.
        return before + output + (after or " " * (start == end < len(text) and text[end].isalnum()))


def translate_masked(maskings: Iterable[Masked], translate: Translate, aligning: Translate) -> Translating:
    """Try each way of masking a sentence until the model copies all its stand-ins; else mend the best.

    Mending needs the attention, which `aligning` gives at a cost.
    """
    attempts = []
    for masked in maskings:
        candidates = yield from translate(masked.text)
        if faithful := [candidate for candidate in candidates if not masked.faults(candidate)]:
            return list(map(masked.restored, faithful))
        attempts += [(masked, candidate) for candidate in candidates]
    masked, best = min(attempts, key=lambda attempt: attempt[0].faults(attempt[1]))
    if best.alignment is None:
        best = min((yield from aligning(masked.text)), key=masked.faults)
    return [masked.restored(best)]


def _likeliest_position(candidate: Candidate, start: int, end: int, source: str) -> int:
    """Where in the translation this part of the source belongs: before the word that attended to it most."""
    text = candidate.text
    closing = _FINAL_PUNCTUATION.match(text)
    last = closing.start() if closing else len(text)
    if not source[:start].strip():
        return 0
    if not source[end:].strip():
        return len(text)
    if _FINAL_PUNCTUATION.fullmatch(source, end) or candidate.alignment is None or not text:
        return last
    position = candidate.alignment.target[int(candidate.alignment.drawn_from(start, end).argmax())][0]
    return min(last, max((first for first, _ in words(text) if first <= position), default=0))
