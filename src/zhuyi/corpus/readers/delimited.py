"""The rows of TSV, CSV and their relatives.

The csv module would let a quotation mark that never closes swallow the lines after it, and cannot tell a
spreadsheet's quoting from a sentence that is a quotation. Corpora are full of both.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import chain, islice
from typing import NamedTuple

from zhuyi.corpus.pairs import Row
from zhuyi.errors import ZhuyiError

_SAMPLE_LINES = 1000
_MOST_TITLE_LINES = 5
_MOST_LINES_IN_A_CELL = 200

# Where two fit equally well the earlier is taken, being the rarer in prose.
_SEPARATORS = ("\t", "|||", ";", "|", ",", "=>", "->", "→", "=", "，")
_TYPED_SEPARATORS = (": ", "：", " - ", " – ", " — ")  # as in a list of terms, but common in prose
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_QUOTED = re.compile(r' *"((?:[^"]|"")*+)"')
_OPENING_QUOTE = re.compile(r' *"')
_CLOSING_QUOTE = re.compile(r'(?:[^"]|"")*+"')
_MARKDOWN_RULE = re.compile(r"\|?(?: *+(?::-+:?|-+:|-{3,}) *+(?:\||$))++\s*")


class _Quoting(Enum):
    NONE = auto()  # quotation marks are text
    FULL = auto()
    UNSURE = auto()  # they are text, except where they double another or enclose a line break


def read_rows(lines: Iterator[str], *, name: str, suffix: str, separator: str | None) -> Iterator[Row]:
    """Split lines, which still have their ends, into cells. A blank line is a row of no cells."""
    head = list(islice(lines, _SAMPLE_LINES))
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        separator, head[0] = separator or hint[1], ""
    if separator:
        separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    else:
        separator = _find_separator(head, name, suffix)
    if separator == "|":
        head = ["" if _MARKDOWN_RULE.fullmatch(line) else line for line in head]
    quoting = _Quoting.FULL if separator in ",;" else _find_quoting(head, separator)
    rows = _split(chain(head, lines), separator, quoting)
    if separator == "\t" and _is_lined_up_by_hand(head):
        return (Row(cells[:1] + list(filter(None, cells[1:])), line) for cells, line in rows)
    if separator not in ",;，":
        return rows
    return _refuse_split_sentences(rows, _usual_width(_split(head, separator, quoting))[0], separator, name)


def _is_lined_up_by_hand(head: list[str]) -> bool:
    """Whether each line has two cells, with as many tabs between them as make the second ones line up."""
    rows = [line.rstrip("\r\n").split("\t") for line in head if "\t" in line]
    return len(set(map(len, rows))) > 1 and all(row[0] and row[-1] and not any(row[1:-1]) for row in rows)


class _Fit(NamedTuple):
    """How well a separator explains a file. Compared field by field; more is better."""

    regular_share: float  # of the rows
    sound_quoting: int  # minus the cells left with an unpaired quotation mark
    unlike_prose: bool


def _find_separator(head: list[str], name: str, suffix: str) -> str:
    lines = [line.strip() for line in head if line.strip()]
    if not lines or (suffix in (".tsv", ".tab") and any("\t" in line for line in lines)):
        return "\t"
    text = "".join(head)
    fits = {mark: fit for mark in _SEPARATORS if mark in text and (fit := _fit(head, mark))}
    if not fits:
        entries = [line for line in lines if not line.startswith("#")]
        for mark in _TYPED_SEPARATORS:
            if entries and all(line.count(mark) == 1 for line in entries):
                return mark
        raise ZhuyiError(
            f"{name} does not have two columns. Put a tab between each text and its translation, or name "
            "the separator with --separator. If this is one of two aligned files, both must be named "
            "after their languages, like train.en and train.de."
        )
    best = max(fits, key=fits.__getitem__)
    # Prose hardly ever has tabs, so they need not explain the file best.
    tabs_will_do = "\t" in fits and fits["\t"].regular_share > fits[best].regular_share / 2
    return "\t" if tabs_will_do and suffix != ".csv" else best


def _fit(head: list[str], separator: str) -> _Fit | None:
    rows = [row for row in _split(head, separator, _Quoting.FULL, keep_quotes=True) if row.cells]
    split = [row for row in rows if len(row.cells) > 1]
    if not split:
        return None
    # Punctuation in prose has a space after it, and comes a different number of times in each line.
    spaced = sum(row.cells[1].startswith(" ") for row in split) > len(split) / 2
    like_prose = separator == "，" or (separator in ",;" and spaced)
    regular = _usual_width(split)[1] if separator in ",;，" else len(split)
    titles = min(_MOST_TITLE_LINES, rows.index(split[0]))
    if regular < (len(rows) - titles) * (0.9 if like_prose else 0.5):
        return None
    unpaired = sum(cell.count('"') % 2 for row in rows for cell in row.cells)
    return _Fit(regular / len(rows), -unpaired, not like_prose)


def _usual_width(rows: Iterable[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.most_common(1)[0] if widths else (2, 0)


def _find_quoting(head: list[str], separator: str) -> _Quoting:
    """A program that quotes cells does so for a reason, and leaves no bare quotation mark elsewhere."""
    rows = list(_split(head, separator, _Quoting.FULL, keep_quotes=True))
    cells = [cell.strip(" ") for row in rows if len(row.cells) > 1 for cell in row.cells]
    quoted = [cell[1:-1] for cell in cells if _QUOTED.fullmatch(cell)]
    bare = [cell for cell in cells if not _QUOTED.fullmatch(cell)]
    if any('"' in cell for cell in bare):
        return _Quoting.NONE
    if not quoted:
        return _Quoting.UNSURE
    all_text_quoted = len(quoted) > 2 and not any(map(str.isalpha, "".join(bare)))
    commas_quoted = all("," in cell or ";" in cell for cell in quoted) and "," not in "".join(bare)
    escapes = any(mark in cell for cell in quoted for mark in ('"', "\n", separator))
    return _Quoting.FULL if all_text_quoted or commas_quoted or escapes else _Quoting.UNSURE


def _split(
    lines: Iterable[str], separator: str, quoting: _Quoting, keep_quotes: bool = False
) -> Iterator[Row]:
    source = iter(lines)
    ahead: deque[str] = deque()
    number = 1
    width = 2
    while (line := ahead.popleft() if ahead else next(source, None)) is not None:
        text, used = line.rstrip("\r\n"), 0
        if not text.strip(" \u3000\x1a") and separator != " ":
            cells = []
        elif quoting is _Quoting.NONE or '"' not in text:
            cells = text.split(separator)
        else:
            ahead.extend(islice(source, _MOST_LINES_IN_A_CELL - len(ahead)))
            # Where tabs separate, a line with all its cells is a row, whatever it leaves open.
            whole = separator == "\t" and text.count("\t") + 1 >= width and ahead and "\t" in ahead[0]
            cells, used = _split_quoted(text, () if whole else ahead, separator, quoting, keep_quotes)
        yield Row(cells, number)
        width = len(cells) if len(cells) > 1 else width
        number += 1 + used
        for _ in range(used):
            ahead.popleft()


def _split_quoted(
    text: str, ahead: Iterable[str], separator: str, quoting: _Quoting, keep_quotes: bool
) -> tuple[list[str], int]:
    """The cells of the row that starts with `text`, and how many of the lines `ahead` it takes up."""
    cells: list[str] = []
    position = used = 0
    while position <= len(text):
        match, taken = _match_quoted(text, position, islice(ahead, used, None))
        if match:
            end = _cell_end(match.string, match.end(), separator)
            fills_cell = not match.string[match.end() : end].strip(" ")
            meant = quoting is _Quoting.FULL or '"' in match[1] or taken
            # A quotation that runs over a tab and a line end, or over a whole row, is just a quotation.
            is_whole_row = not cells and end == len(match.string)
            runs_over = separator == "\t" and "\t" in match[1] and (taken or is_whole_row)
            if fills_cell and meant and not runs_over:
                cells.append(match[0] if keep_quotes else match[1].replace('""', '"'))
                text, position, used = match.string, end + len(separator), used + taken
                continue
        end = _cell_end(text, position, separator)
        cells.append(text[position:end])
        position = end + len(separator)
    return cells, used


def _match_quoted(text: str, position: int, ahead: Iterable[str]) -> tuple[re.Match[str] | None, int]:
    """The quotation that opens at `position`, and how many more lines it needs in order to close."""
    if (match := _QUOTED.match(text, position)) or not _OPENING_QUOTE.match(text, position):
        return match, 0
    lines = [text]
    for line in ahead:
        lines.append(line.rstrip("\r\n"))
        if _CLOSING_QUOTE.match(line):
            return _QUOTED.match("\n".join(lines), position), len(lines) - 1
    return None, 0


def _cell_end(text: str, position: int, separator: str) -> int:
    end = text.find(separator, position)
    return len(text) if end < 0 else end


def _refuse_split_sentences(rows: Iterator[Row], width: int, separator: str, name: str) -> Iterator[Row]:
    """A row with too many cells, one of which starts with a space, is a sentence cut at its own comma."""
    started = False
    for row in rows:
        too_wide = started and any(row.cells[width:])
        if too_wide and any(cell.startswith(" ") or separator == "，" for cell in row.cells[1:]):
            raise ZhuyiError(
                f"{name}, line {row.line}: {len(row.cells)} cells where other rows have {width}. Put "
                f'"quotation marks" round text that contains {separator!r}, or separate the columns by tabs.'
            )
        started = started or len(row.cells) == width
        yield row
