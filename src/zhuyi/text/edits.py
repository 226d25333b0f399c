"""Changing a text while keeping track of where its parts go."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar


class Edit(NamedTuple):
    start: int
    end: int
    text: str


# A start and an end in a text, and perhaps more: an edit, a span or a term.
Stretch = tuple[int, int] | tuple[int, int, str]
_Stretch = TypeVar("_Stretch", bound=Stretch)


def clear_of(stretches: Iterable[_Stretch], others: Sequence[Stretch]) -> list[_Stretch]:
    """Those that overlap none of `others`."""
    return [each for each in stretches if not any(each[0] < one[1] and one[0] < each[1] for one in others)]


class Edited:
    """`original` with `edits`, which must not overlap, applied."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self._before: list[tuple[int, int]] = []
        self._after: list[tuple[int, int]] = []
        parts: list[str] = []
        done = shift = 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            parts += original[done:start], text
            self._before.append((start, end))
            self._after.append((start + shift, start + shift + len(text)))
            done, shift = end, shift + len(text) - (end - start)
        self.text = "".join(parts) + original[done:]

    @classmethod
    def between(cls, original: str, changed: str) -> "Edited":
        """For a light change, such as normalising, whose edits were not recorded."""
        if len(original) == len(changed):
            edited = cls(original, [])
            edited.text = changed
            return edited
        steps = SequenceMatcher(None, original, changed, autojunk=False).get_opcodes()
        return cls(original, [Edit(a, b, changed[c:d]) for step, a, b, c, d in steps if step != "equal"])

    def forward(self, start: int, end: int) -> tuple[int, int]:
        """Where a range of the original lies now. One that touches replaced text grows to hold all of it."""
        return _moved(start, end, self._before, self._after)

    def backward(self, start: int, end: int) -> tuple[int, int]:
        return _moved(start, end, self._after, self._before)


def _moved(start: int, end: int, old: list[tuple[int, int]], new: list[tuple[int, int]]) -> tuple[int, int]:
    if (index := bisect_right(old, start, key=lambda edit: edit[0]) - 1) >= 0:
        start = new[index][0] if start < old[index][1] else start - old[index][1] + new[index][1]
    if (index := bisect_left(old, end, key=lambda edit: edit[0]) - 1) >= 0:
        end = new[index][1] + max(0, end - old[index][1])
    return start, max(start, end)
