"""Rolling captions, where each cue shows the last lines of the one before it again, above a new line."""

from collections.abc import Sequence
from itertools import count, pairwise
from typing import NamedTuple

FLASH_SECONDS = 0.1  # a cue that is shorter can't be read; video sites put one between two lines
LONGEST_PAUSE_SECONDS = 2.0
MOST_LINES = 4


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def spoken_lines(cues: Sequence[Cue]) -> list[int]:
    """For each line on screen, the number of the spoken line that it shows. Empty unless the cues roll."""
    new = count()
    numbers: list[int] = []
    rolls = 0.0
    for before, cue in pairwise([Cue(0, 0, []), *cues]):
        repeated = _repeated_lines(before, cue)
        numbers += numbers[len(numbers) - repeated :] + [next(new) for _ in cue.lines[repeated:]]
        # People do say the same thing twice, so a mere copy proves nothing, and a longer one little.
        if repeated and (cue.lines != before.lines or cue.end - cue.start < FLASH_SECONDS):
            rolls += 1 if cue.lines[repeated - 1] == before.lines[-1] else 0.5
    return numbers if 3 * rolls >= len(cues) else []


def _repeated_lines(before: Cue, cue: Cue) -> int:
    if not before.start <= cue.start <= before.end + LONGEST_PAUSE_SECONDS:
        return 0
    for size in range(min(len(before.lines), len(cue.lines), MOST_LINES), 0, -1):
        *old, last = before.lines[-size:]
        if cue.lines[: size - 1] == old and cue.lines[size - 1].startswith(last):  # live captions grow
            return size
    return 0
