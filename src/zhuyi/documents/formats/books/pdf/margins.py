"""Running heads, running feet and page numbers, which would otherwise land in the middle of a sentence."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from zhuyi.documents.formats.books.pdf.model import Line, Page, joined, rows_of

_PAGE_NUMBER = re.compile(
    r"[-–—\[(· ]*(?:(?:[Pp]age|PAGE|p\.|第) ?)?(?:\d{1,4}|(?=[ivx])x{0,3}(?:i[xv]|v?i{0,3}))(?: ?页)?"
    r"(?:[ ,，]*(?:/ ?共?|of|共) ?\d{1,4}(?: ?页)?)?[-–—\])· ]*"
)
_MARGIN = 0.2  # of the page's height, at the top and at the bottom
_MOST_ROWS = 3


class _Row(NamedTuple):
    page: Page
    pieces: list[Line]
    text: str
    place: int  # how far it is from the top of the page, or negative from the bottom
    is_outermost: bool

    @property
    def signs(self) -> set[tuple[int, str | int]]:
        """What it shares with its like on other pages: its words, or a number that counts with the pages."""
        ends = (re.findall(r"\A\d{1,4}\b|\b\d{1,4}\Z", piece.text) for piece in self.pieces)
        offsets = [int(number) - self.page.number for numbers in ends for number in numbers]
        texts = [self.text, *(piece.text for piece in self.pieces[:1] if len(piece.text) > 12)]
        marks: list[str | int] = [*(re.sub(r"\d+", "0", text) for text in texts), *offsets]
        return {(self.place, mark) for mark in marks}


def remove_running_heads(pages: list[Page], body_size: float) -> None:
    rows = [row for page in pages for row in _outer_rows(page, body_size)]
    seen = Counter(
        sign
        for row in rows
        for sign in {(place + shift, mark) for place, mark in row.signs for shift in (-1, 0, 1)}
    )
    needed = 2 if len(pages) <= 6 else 3
    by_place: defaultdict[int, list[tuple[_Row, bool]]] = defaultdict(list)
    for row in rows:
        is_number = row.is_outermost and bool(_PAGE_NUMBER.fullmatch(row.text))
        by_place[row.place].append((row, is_number or any(seen[sign] >= needed for sign in row.signs)))
    for judged in by_place.values():
        # Where most pages have a running head, a chapter too short to repeat its own has one too.
        count = sum(repeats for _, repeats in judged)
        is_margin = count > 0.6 * len(judged) and count > len(pages) / 3
        for row, repeats in judged:
            if repeats or is_margin:
                gone = set(map(id, row.pieces))
                row.page.lines = [line for line in row.page.lines if id(line) not in gone]


def _outer_rows(page: Page, body_size: float) -> Iterator[_Row]:
    """Those near an edge, with white space between them and the text."""
    rows = rows_of(page.lines)
    for edge, inwards in ((page.top, rows), (page.bottom, rows[::-1])):
        lines = [joined(row) for row in inwards[: _MOST_ROWS + 2]]
        gaps = [*(abs(one.baseline - other.baseline) for one, other in pairwise(lines)), math.inf, 0]
        count = 0
        for index, line in enumerate(lines[:_MOST_ROWS]):
            if abs(line.baseline - edge) > _MARGIN * (page.bottom - page.top) or _is_content(line, body_size):
                break
            # The rows of a table are far apart too, and alike from page to page, but evenly spaced.
            if gaps[index] > 1.7 * line.size and abs(gaps[index] - gaps[index + 1]) > 1:
                count = index + 1
                if not _PAGE_NUMBER.fullmatch(line.text):
                    break
            elif index == 0 and _PAGE_NUMBER.fullmatch(line.text) and abs(gaps[0] - gaps[1]) > 1:
                count = 1
        for index, line in enumerate(lines[:count]):
            yield _Row(page, inwards[index], line.text, round((line.baseline - edge) / 2), index == 0)


def _is_content(line: Line, body_size: float) -> bool:
    """A heading, a footnote or a sentence of the text, which may well be alike on several pages."""
    if _PAGE_NUMBER.fullmatch(line.text):
        return line.size > 1.5 * body_size
    is_sentence = line.text.endswith((".", "。")) and not re.search(
        r"(?i)©|copyright|reserved|et al\.", line.text
    )
    if line.size < 0.97 * body_size:
        return line.runs[0].style == "sup" or (is_sentence and line.text[0].isdigit())
    return is_sentence or line.size > (1.05 if line.bold else 1.25) * body_size
