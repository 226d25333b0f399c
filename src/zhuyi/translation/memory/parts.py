"""The lines, columns and sentences of a unit, where its two sides plainly have the same ones.

A paragraph is often reused with one sentence changed, and a help text is translated a column at a time.
"""

import re
from collections.abc import Iterator

from zhuyi.corpus.readers.units import Unit
from zhuyi.translation.memory.marks import CLOSES, Codes, balanced, marks_of

_CLOSERS = rf"[\"'”’)）{CLOSES}]*+"
_LINES = re.compile(r"(\S)(?:\s*[\n\t]\s*|(?<![.!?]) {2,}| {3,})(?=\S)")
_COLUMNS = re.compile(r"(\S)(?: *\t[ \t]*|(?<![.!?]) {2,}+|\n\n\s*|\n\s*(?=-))(?=\S)")
_SENTENCES = re.compile(rf"((?<=\w\w\w|..\W)[.!?]{_CLOSERS}(?=\s+[^\sa-z])|[。！？]{_CLOSERS}(?=\s*\S))\s*")
_MOST_GROWTH = 2.5  # of a part's share of the whole, from one side to the other


def parts_of(unit: Unit) -> Iterator[Unit]:
    codes = Codes(marks_of(unit.source))
    whole = codes.encode(unit.source), codes.encode(unit.target)
    blocks = _cut(*whole, _LINES) or _cut(*whole, _COLUMNS)
    sentences = [pair for block in blocks or [whole] for pair in _cut(*block, _SENTENCES)]
    for source, target in blocks + sentences:
        yield unit._replace(
            source=balanced(codes.decode(source)), target=balanced(codes.decode(target)), is_part=True
        )


def _cut(source: str, target: str, boundary: re.Pattern[str]) -> list[tuple[str, str]]:
    if not boundary.search(source):
        return []
    sides = [boundary.sub("\\1\0", text.strip()).split("\0") for text in (source, target)]
    shared = set(sides[0]) & set(sides[1])  # such as an option's name
    read, written = ([part for part in side if part not in shared] for side in sides)
    if not read or len(read) != len(written):
        return []
    pairs, ratio = list(zip(read, written, strict=True)), len("".join(written)) / len("".join(read))
    growths = ((len(after) + 8) / (ratio * len(before) + 8) for before, after in pairs)
    return pairs if all(1 / _MOST_GROWTH < growth < _MOST_GROWTH for growth in growths) else []
