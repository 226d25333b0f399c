"""The order in which a page is read: its columns, and whatever spans them."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from zhuyi.documents.formats.books.pdf.model import Line, rows_of

_WIDE = 8  # times the size of the type. A column of prose has lines as wide as this, and few cells do.
_MOST_CUTS = 6


def find_columns(lines: list[Line], depth: int = 0) -> Iterator[list[Line]]:
    """Cut along the longest gutter, and do the same above it, on each side of it and below it."""
    rows = rows_of(lines)
    cuts = [cut for x in _edges(lines) for cut in _cuts(rows, x)] if depth < _MOST_CUTS else []
    if not cuts:
        yield from filter(None, [lines])
        return
    _, x, first, last = max(cuts, key=lambda cut: (cut[0], -cut[1]))
    above, beside, below = (
        [line for row in part for line in row] for part in (rows[:first], rows[first:last], rows[last:])
    )
    for part in (above, *_sides(beside, x), below):
        yield from find_columns(part, depth + 1)


def _edges(lines: list[Line]) -> list[float]:
    """A little to the left of where many lines start."""
    starts = Counter(round(line.left) for line in lines if line.width > _WIDE * line.size / 2)
    return [left - 3 for left, _ in starts.most_common(8)]


def _sides(lines: list[Line], x: float) -> tuple[list[Line], list[Line]]:
    return [line for line in lines if line.right < x + 2], [line for line in lines if line.right >= x + 2]


def _cuts(rows: list[list[Line]], x: float) -> Iterator[tuple[int, float, int, int]]:
    """Each stretch of rows that has columns on both sides of `x`, after the number of its lines."""

    def is_crossed(index: int) -> bool:
        return any(line.left < x - 1.5 * line.size and line.right >= x + 2 for line in rows[index])

    for crossed, group in groupby(range(len(rows)), is_crossed):
        indices = list(group)
        if crossed:
            continue
        first, last = _trimmed(rows, indices[0], indices[-1] + 1, x)
        left, right = _sides([line for row in rows[first:last] for line in row], x)
        if last - first > 1 and left and right and _are_columns(left, right):
            yield len(left) + len(right), x, first, last


def _trimmed(rows: list[list[Line]], first: int, last: int, x: float) -> tuple[int, int]:
    """Leave out a date at the right above the columns, and the heading of what follows them."""

    def gap_above(index: int) -> float:
        return (rows[index][0].baseline - rows[index - 1][0].baseline) / rows[index - 1][0].size

    if (
        last - first > 1
        and rows[first][0].right > x
        and gap_above(first + 1) > 2
        and rows[first + 1][0].right < x
    ):
        first += rows[first][0].left > x + 4 * rows[first][0].size
    if first + 1 < last < len(rows) and rows[last - 1][-1].right < x and gap_above(last - 1) > 1.7:
        last -= gap_above(last) < gap_above(last - 1) * 1.2
    return first, last


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    """A table has gutters too, but it is drawn row by row, and its lines are short or of any length."""
    if min(line.baseline for line in right) > max(line.baseline for line in left) + right[0].size:
        return False
    if min(line.baseline for line in left) > max(line.baseline for line in right) + left[0].size:
        return False
    drawn = sorted([(line.order, 0) for line in left] + [(line.order, 1) for line in right])
    crossings = sum(one[1] != other[1] for one, other in pairwise(drawn))
    if crossings <= 1 + min(len(left), len(right)) // 5:
        return len(left) + len(right) > 2 and max(_wide_share(left), _wide_share(right)) > 0.5
    return _is_prose(left) and _is_prose(right)


def _wide_share(lines: list[Line]) -> float:
    return sum(line.width for line in lines if line.width > _WIDE * line.size) / (
        sum(line.width for line in lines) or 1
    )


def _is_prose(lines: list[Line]) -> bool:
    """Most lines fill the column, and their sentences run on."""
    widest = max(line.width for line in lines)
    full = [line for line in lines if line.width > max(0.75 * widest, _WIDE * line.size)]
    running_on = sum(not line.text[0].isupper() and not line.is_verbatim for line in lines)
    has_stops = any(stop in line.text + " " for line in lines for stop in (". ", ", ", "。", "，"))
    return len(full) >= max(3, 0.6 * len(lines)) and running_on > len(lines) / 3 and has_stops
