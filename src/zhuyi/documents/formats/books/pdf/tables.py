"""Tables, known by the white space that runs down between their cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from zhuyi.documents.formats.books.pdf.model import LABEL, LEADER, Cell, Line, joined, rows_of
from zhuyi.support import limits

Row = list[Line]
Gap = tuple[float, float]

_MOST_COLUMNS = 60
_SECTION_OR_NOTE = re.compile(r"[A-Z]?[\d.]{1,10}|[*†‡§o]")


def lines_and_tables(column: list[Line]) -> Iterator[Line | list[list[Cell]]]:
    rows = rows_of(column)
    ends = Counter(round(row[0].right) for row in rows if len(row) == 1)
    margins = [end for end, count in ends.most_common(2) if count > 1]
    rows = [[joined(row)] if _is_justified(row, margins) else _closed_up(row) for row in rows]
    done = index = 0
    while index < len(rows):
        end = _end_of_table(rows, index)
        if sum(len(row) > 1 for row in rows[index:end]) > 1:
            # A tall cell may start above its neighbours, though it is drawn after them.
            while index > done and 0 < rows[index - 1][0].order - rows[index][0].order < 300:
                index -= 1
            yield from _plain_lines(rows[done:index])
            yield _cells(rows[index:end])
            done = end
        index = end
    yield from _plain_lines(rows[done:])


def _is_justified(row: Row, margins: list[int]) -> bool:
    """Whether its gaps are only spaces, all stretched alike to bring the line to the margin."""
    gaps = [(piece.left - before.right) / piece.size for before, piece in pairwise(row)]
    if not gaps or not any(abs(row[-1].right - margin) < 2 for margin in margins):
        return False
    texts = [LABEL.sub("", row[0].text, count=1).strip(), *(piece.text for piece in row[1:])]
    are_words = (
        not any(" " in text for text in texts) and sum(text[:1].isalpha() for text in texts) > len(row) / 2
    )
    return max(gaps) < 1.15 or (are_words and max(gaps) - min(gaps) < 0.25 and max(gaps) < 12)


def _closed_up(row: Row) -> Row:
    """Join what only seems apart: a label and its text, or a title and its page number."""
    whole = joined(row)
    if LEADER.search(whole.text) or whole.is_verbatim or len(row) > _MOST_COLUMNS:
        return [whole]
    groups = [[row[0]]]
    for before, piece in pairwise(row):
        gap = (piece.left - before.right) / max(before.size, piece.size)
        is_label = LABEL.fullmatch(before.text) or (
            len(row) == 2 and _SECTION_OR_NOTE.fullmatch(before.text) and gap < 2
        )
        if gap < 0.7 or (is_label and len(groups[-1]) == 1 and gap < 3.5 and before is row[0]):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [joined(group) for group in groups]


def _plain_lines(rows: list[Row]) -> Iterator[Line]:
    """A justified line has wide gaps too, but none like that between an address and a date."""
    for row in rows:
        gaps = [(piece.left - before.right) / piece.size for before, piece in pairwise(row)]
        is_apart = gaps and max(gaps) > 4 and len(row) < 4 and not row[-1].text.isdigit()
        yield from row if is_apart else [joined(row)]


def _end_of_table(rows: list[Row], start: int) -> int:
    """The row after the last that leaves open one of the gaps in the row `start`."""
    gaps: list[Gap] = [(before.right, piece.left) for before, piece in pairwise(rows[start])]
    end = start + 1
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1][0]
        step = (row[0].baseline - above.baseline) / above.size
        for piece in row:
            parts = (
                part
                for left, right in gaps
                for part in ((left, min(right, piece.left)), (max(left, piece.right), right))
            )
            gaps = [(left, right) for left, right in parts if right - left > 0.7 * above.size]
        if not gaps or step > 3.5 or row[0].size > 1.15 * rows[start][0].size or LEADER.search(row[0].text):
            break
        if len(row) > 1 or (step < 1.4 and end == index):
            end = index + 1
        elif index - end > 8 or (step > 2.2 and row[0].right < gaps[0][1]):
            break
    return end


def _cells(rows: list[Row]) -> list[list[Cell]]:
    columns = _columns(rows)

    def column_of(line: Line) -> int:
        overlaps = [min(right, line.right) - max(left, line.left) for left, right in columns]
        return next((index for index, each in enumerate(overlaps) if each > 0), overlaps.index(max(overlaps)))

    limits.spend(limits.CELLS, 2 * len(rows) * len(columns))
    # A page draws each cell whole, so the order of drawing tells a cell's second line from a new row.
    drawn = sorted((line for row in rows for line in row), key=lambda line: line.order)
    table = _filled(drawn, column_of, len(columns))
    tops = [min(line.baseline for cell in row for line in cell) for row in table]
    if len(table) < 2 or any(upper >= lower for upper, lower in pairwise(tops)):
        return _filled([line for row in rows for line in row], column_of, len(columns))
    return table


def _filled(lines: list[Line], column_of: Callable[[Line], int], width: int) -> list[list[Cell]]:
    table: list[list[Cell]] = []
    last_column, last = width, lines[0]
    for line in lines:
        column = column_of(line)
        if column < last_column or (column == last_column and line.baseline - last.baseline > 2 * line.size):
            table.append([[] for _ in range(width)])
        table[-1][column].append(line)
        last_column, last = column, line
    return table


def _columns(rows: list[Row]) -> list[Gap]:
    """From the rows with the most cells, for a cell in any other may span two columns."""
    counts = Counter(map(len, rows))
    most = max((count for count in counts if counts[count] > 1 and count > 1), default=max(counts))
    columns: list[Gap] = []
    for left, right in sorted((line.left, line.right) for row in rows if len(row) >= most for line in row):
        if columns and left < columns[-1][1]:
            columns[-1] = (columns[-1][0], max(right, columns[-1][1]))
        else:
            columns.append((left, right))
    return columns if len(columns) > 1 else [(line.left, line.right) for line in max(rows, key=len)]
