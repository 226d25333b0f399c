"""What is found on a page. Lengths are in points, x grows to the right, and y grows downwards."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import regex

from zhuyi.documents.segments.spacing import UNSPACED

Style = Literal["", "code", "formula", "sup", "sub", "note"]
Kind = Literal["paragraph", "heading", "item", "code", "table", "note"]

BULLET = r"(?:[•◦▪▫‣●○■□◆◇►▶▸➢➤✓✔∙]|[-–*·∗](?=\s|\Z))"
NUMBER = r"\d{1,3}(?:[.)](?=\s|\Z)|[.．、）](?=[^\x00-\x7f]))"
# Whatever may open an item, a numbered heading or a note.
LABEL = re.compile(
    rf"{BULLET}|{NUMBER}|(?:\(?(?:[a-z]|[ivx]+|\d{{1,3}})\)|(?:[a-z]|[ivx]+)\.|\[\d{{1,3}}\])(?=\s|\Z)"
    r"|[(（][\d一二三四五六七八九十]{1,3}[)）]|[一二三四五六七八九十]{1,3}、|[①-⑳]|第[\d一二三四五六七八九十百]+条\s"
)
LEADER = re.compile(r"(?:\s?[.·…]){5}[\s.·…]{0,400}+(?:\d{1,4}|[ivxlc]{1,6})\Z")  # in a table of contents
_UNSPACED = regex.compile(f"[{UNSPACED}]")


def is_unspaced(character: str) -> bool:
    return character > "\u2e7f" and bool(_UNSPACED.match(character))


class Run(NamedTuple):
    text: str
    style: Style = ""


class Span(NamedTuple):
    """Letters in one font, on one baseline."""

    text: str
    style: Style
    size: float
    baseline: float
    bold: bool


@dataclass
class Line:
    """A line of text, or the part of one that lies between two wide gaps."""

    spans: list[Span]
    left: float
    right: float
    order: int  # in which the page draws them

    def __post_init__(self) -> None:
        self.text = "".join(span.text for span in self.spans)
        # Code, indices and powers are set smaller than their line, and may be the longest thing on it.
        largest = max(span.size for span in self.spans)
        prose = [span for span in self.spans if not span.style and len(span.text.strip()) > 2]
        main = max(prose or self.spans, key=lambda span: len(span.text.strip()) * (span.size / largest) ** 4)
        self.size, self.baseline = main.size, main.baseline

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def bold(self) -> bool:
        words = [span for span in self.spans if not span.style and any(map(str.isalpha, span.text))]
        return bool(words) and all(span.bold for span in words)

    @cached_property
    def is_verbatim(self) -> bool:
        """Whether it is a line of a program or a formula. Such a line may have a few Chinese words."""
        others = "".join(span.text for span in self.spans if not span.style)
        if any(span.style == "formula" for span in self.spans):
            return not re.search(r"[^\W\d]{4}|[\u4e00-\u9fff]", others) and not LABEL.match(self.text)
        code = sum(len(span.text) for span in self.spans if span.style == "code")
        return code > 2 * len(others) and not re.search(r"[!-~•–。，]", others)

    @property
    def runs(self) -> list[Run]:
        return [Run(span.text, self._style_of(span)) for span in self.spans]

    def _style_of(self, span: Span) -> Style:
        rise = (self.baseline - span.baseline) / self.size
        if span.size > 0.9 * self.size or span.text.strip() in ("st", "nd", "rd", "th"):
            return span.style
        return "sup" if rise > 0.15 else "sub" if rise < -0.08 else span.style


def joined(pieces: Sequence[Line]) -> Line:
    """One line from its pieces, which go from left to right."""
    spans = list(pieces[0].spans)
    for before, piece in pairwise(pieces):
        gap = (piece.left - before.right) / piece.size
        if gap > 0.15:
            last = spans[-1]
            spans[-1] = last._replace(
                text=last.text + " " * (round(gap / 0.6) if last.style == "code" else 1)
            )
        spans += piece.spans
    return Line(spans, pieces[0].left, max(piece.right for piece in pieces), pieces[0].order)


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Those that share a baseline, from the top down and from left to right."""
    rows: list[list[Line]] = []
    anchor = None
    for line in sorted(lines, key=lambda line: line.baseline):
        if anchor is None or line.baseline - anchor.baseline > 0.45 * max(line.size, anchor.size):
            rows.append([])
            anchor = line
        anchor = line if line.size > anchor.size else anchor
        rows[-1].append(line)
    return [sorted(row, key=lambda line: line.left) for row in rows]


def body_size(lines: Iterable[Line]) -> float:
    """The size of type that most of the prose is set in."""
    letters: Counter[float] = Counter()
    for line in lines:
        letters[line.size] += 1 if line.is_verbatim else len(line.text)
    return max(letters, key=letters.__getitem__, default=10.0)


@dataclass
class Page:
    number: int
    top: float = 0
    bottom: float = 0
    lines: list[Line] = field(default_factory=list)
    pictures: float = 0  # the share of the page that its large pictures cover
    is_blank: bool = False
    is_garbled: bool = False
    has_turned_text: bool = False
    has_formulas: bool = False

    @property
    def is_scanned(self) -> bool:
        """A scanner may stamp a few words on its picture."""
        letters = sum(len(line.text) for line in self.lines)
        return not (self.is_blank or self.is_garbled) and letters < (40 if self.pictures > 0.8 else 1)


Cell = list[Line]


@dataclass(eq=False)
class Block:
    kind: Kind
    page: int
    lines: list[Line] = field(default_factory=list)
    cells: list[list[Cell]] = field(default_factory=list)  # of a table, row by row
    level: int = 0  # of a heading, from 1; of an item, from 0
    number: int | None = None  # of an item or a note
    texts: list[list[list[Run]]] = field(default_factory=list)  # row by row; only a table has more than one
    indent: float = 0  # of the first line, from the edge of its column
    room: float = 0  # between the last line and the end of its column, as a multiple of the type's size

    @property
    def is_full(self) -> bool:
        return self.room < (1.5 if is_unspaced(self.lines[-1].text[-1]) else 6)

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)
