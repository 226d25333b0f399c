"""Tables that are drawn in characters, and must be drawn again round the translated cells."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from textwrap import dedent
from typing import NamedTuple

from zhuyi.documents.segments.pieces import Piece, spell
from zhuyi.support import limits

GRID_BORDER = re.compile(r"\+-[-+]+-\+")
SIMPLE_BORDER = re.compile(r"=+(?: +=+)+")

ReadCell = Callable[[str, int], Piece]  # takes a cell's text, and the table's line that it starts on


class _Cell(NamedTuple):
    """Bounded by the table's lines and columns, or by their numbers."""

    top: int
    left: int
    bottom: int
    right: int


def width(text: str) -> int:
    return len(_columns(text))


def _columns(text: str) -> list[str]:
    """What each column shows. A Chinese character takes two, and an accent none."""
    columns: list[str] = []
    for character in text:
        if unicodedata.combining(character) and columns:
            columns[-1] += character
        else:
            columns += [character, ""] if unicodedata.east_asian_width(character) in "WF" else [character]
    return columns


def _text(rows: Sequence[list[str]], left: int, right: int | None) -> str:
    return dedent("\n".join("".join(row[left:right]).rstrip() for row in rows)).rstrip()


def _widen(sizes: list[int], needs: list[tuple[int, int, int]]) -> list[int]:
    """The place of each border, once each span of `sizes` has what it needs."""
    sizes = list(sizes)
    for first, last, need in sorted(needs, key=lambda span: span[1] - span[0]):
        sizes[last - 1] += max(need - sum(sizes[first:last]), 0)
    return [0, *accumulate(sizes)]


def grid_table(lines: list[str], read_cell: ReadCell) -> Piece | None:
    """None if the borders don't meet."""
    limits.spend(limits.CELLS, sum(map(len, lines)) // 8)
    grid = list(map(_columns, lines))
    cells = _grid_cells(grid) if len(set(map(len, grid))) == 1 else []
    if not cells:
        return None
    ys = sorted({y for cell in cells for y in (cell.top, cell.bottom)})
    xs = sorted({x for cell in cells for x in (cell.left, cell.right)})
    row_at, column_at = ({place: index for index, place in enumerate(each)} for each in (ys, xs))
    contents = {
        _Cell(row_at[top], column_at[left], row_at[bottom], column_at[right]): read_cell(
            _text(grid[top + 1 : bottom], left + 1, right), top + 1
        )
        for top, left, bottom, right in cells
    }
    rules = ["=" if re.fullmatch(r"\+=[=+]+=\+", lines[y]) else "-" for y in ys]

    def draw() -> str:
        texts = {cell: spell(piece).split("\n") for cell, piece in contents.items()}
        x = _widen(
            [right - left for left, right in pairwise(xs)],
            [(cell.left, cell.right, max(map(width, text)) + 3) for cell, text in texts.items()],
        )
        y = _widen(
            [2] * (len(ys) - 1),
            [(cell.top, cell.bottom, _height(cell, text)) for cell, text in texts.items()],
        )
        canvas = [[" "] * (x[-1] + 1) for _ in range(y[-1] + 1)]
        for (top, left, bottom, right), text in texts.items():
            for row in canvas[y[top] : y[bottom]]:
                row[x[left]] = row[x[right]] = "|"
            for border in (top, bottom):
                canvas[y[border]][x[left] : x[right]] = rules[border] * (x[right] - x[left])
            for row, line in zip(canvas[y[top] + 1 : y[bottom]], text, strict=False):
                row[x[left] + 2 : x[left] + 2 + width(line)] = _columns(line)
        for cell in texts:
            for border in (cell.top, cell.bottom):
                canvas[y[border]][x[cell.left]] = canvas[y[border]][x[cell.right]] = "+"
        return "\n".join(map("".join, canvas))

    return draw


def _height(cell: _Cell, text: list[str]) -> int:
    """A `|` in the text would pass for a border if it joined two corners, so it gets a blank line."""
    return len(text) + 1 + (cell.right - cell.left > 1 and all("|" in line for line in text))


def _grid_cells(grid: list[list[str]]) -> list[_Cell]:
    cells: list[_Cell] = []
    reached = [0] * (len(grid[0]) - 1)  # how far down each column the cells have come
    corners = [(0, 0)]
    while corners:
        top, left = heappop(corners)
        if left < len(reached) and reached[left] == top and (cell := _cell_from(grid, top, left)):
            cells.append(cell)
            reached[left : cell.right] = [cell.bottom] * (cell.right - left)
            heappush(corners, (top, cell.right))
            heappush(corners, (cell.bottom, left))
    return cells if set(reached) == {len(grid) - 1} else []


def _cell_from(grid: list[list[str]], top: int, left: int) -> _Cell | None:
    for right in range(left + 1, len(grid[top])):
        if grid[top][right] not in ("-", "=", "+"):
            break
        for bottom in range(top + 1, len(grid)) if grid[top][right] == "+" else ():
            if not {grid[bottom][left], grid[bottom][right]} <= {"|", "+"}:
                break
            if re.fullmatch(r"\+[-=+]*\+", "".join(grid[bottom][left : right + 1])):
                return _Cell(top, left, bottom, right)
    return None


def simple_table(lines: list[str], read_cell: ReadCell) -> Piece | None:
    """None if the text doesn't keep to the columns."""
    starts, ends = zip(*(found.span() for found in re.finditer("=+", lines[0])), strict=True)
    every_column = [(index, index + 1) for index in range(len(starts))]
    rows: list[tuple[int, list[list[str]], list[tuple[int, int]], str]] = []  # line, text, spans, or a rule
    for number, line in enumerate(lines):
        row = _columns(line)
        if re.fullmatch("-[ -]*|=[ =]*", line):
            runs = [found.span() for found in re.finditer(r"\S+", line)]
            if not all(start in starts for start, _ in runs):
                return None
            firsts = [starts.index(start) for start, _ in runs]
            spans = list(pairwise([*firsts, len(starts)]))
            if rows and not rows[-1][3]:  # a rule joins the columns of the row above it
                rows[-1] = (*rows[-1][:2], spans, "")
            rows.append((number, [], spans, line[0]))
        elif "".join(row[: ends[0]]).strip() or rows[-1][3]:
            rows.append((number, [row], every_column, ""))
        else:
            rows[-1][1].append(row)
    for _, text, spans, _ in rows:
        if any(_text(text, ends[last - 1], starts[last]) for _, last in spans[:-1]):
            return None
    edges = [*starts, None]
    contents = [
        [read_cell(_text(text, starts[first], edges[last]), number) if text else "" for first, last in spans]
        for number, text, spans, _ in rows
    ]

    def draw() -> str:
        texts = [[spell(piece).split("\n") for piece in row] for row in contents]
        needs = [
            (*span, max(map(width, text)) + 2)
            for (_, _, spans, _), row in zip(rows, texts, strict=True)
            for span, text in zip(spans, row, strict=True)
        ]
        x = _widen([end - start + 2 for start, end in zip(starts, ends, strict=True)], needs)
        drawn: list[str] = []
        for (_, source, spans, rule), row in zip(rows, texts, strict=True):
            sizes = [x[last] - x[first] - 2 for first, last in spans]
            for index in range(max(map(len, row))):
                parts = [text[index] if index < len(text) else "" for text in row]
                padded = (
                    part + (rule or " ") * (size - width(part))
                    for part, size in zip(parts, sizes, strict=True)
                )
                drawn.append("  ".join(padded).rstrip())
            drawn += [""] * (len(source) > 1 and not source[-1])
        return "\n".join(drawn)

    return draw
