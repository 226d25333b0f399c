"""The rows of TSV, CSV and their relatives.

The csv module reads the quoting, a row at a time. Given a whole file it would let a quotation mark that never
closes swallow the lines after it, and would strip a sentence that is a quotation. Corpora are full of both.
"""

import csv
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
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_DELIMITER = "\uffff"  # stands in for the separator, which csv wants to be one character, and ||| is not
_SPACE_AFTER_QUOTE = re.compile(f'(?<!")" +(?={_DELIMITER}|$)')
_MARKDOWN_RULE = re.compile(r"\|?(?: *+(?::-+:?|-+:|-{3,}) *+(?:\||$))++\s*")


class _Quoting(Enum):
    NONE = auto()  # quotation marks are text
    FULL = auto()
    UNSURE = auto()  # they are text, except in a row where they are doubled or enclose a line break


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
    source = (line.rstrip("\r\n") for line in lines)
    ahead: deque[str] = deque()
    number = 1
    width = 2
    while (line := ahead.popleft() if ahead else next(source, None)) is not None:
        cells = line.split(separator) if line.strip(" \u3000\x1a") or separator == " " else []
        taken = 1
        if quoting is not _Quoting.NONE and '"' in line:
            ahead.extend(islice(source, _MOST_LINES_IN_A_CELL - len(ahead)))
            # Where tabs separate, a line with all its cells is a row, whatever it leaves open.
            is_whole = separator == "\t" and len(cells) >= width and ahead and "\t" in ahead[0]
            unquoted = _unquote(line, () if is_whole else ahead, separator)
            if unquoted and (quoting is _Quoting.FULL or any('"' in c or "\n" in c for c in unquoted)):
                taken += sum(cell.count("\n") for cell in unquoted)
                written = "\n".join([line, *islice(ahead, taken - 1)])
                cells = [_as_written(cell, written) for cell in unquoted] if keep_quotes else unquoted
        yield Row(cells, number)
        width = len(cells) if len(cells) > 1 else width
        number += taken
        for _ in range(taken - 1):
            ahead.popleft()


def _unquote(line: str, ahead: Iterable[str], separator: str) -> list[str] | None:
    """The cells of the row that starts with `line`; None if its quotation marks are not those of CSV."""
    lines = (text.replace(separator, _DELIMITER) for text in chain([line], ahead))
    # People type spaces round a quoted cell. Any other space after a comma is a sign of prose, and must stay.
    tidied = (_SPACE_AFTER_QUOTE.sub('"', text) + "\n" for text in lines)
    is_padded = f'{separator} "' in separator + line
    try:
        row = next(csv.reader(tidied, delimiter=_DELIMITER, skipinitialspace=is_padded, strict=True))
    except csv.Error:
        return None
    cells = [cell.replace(_DELIMITER, separator) for cell in row]
    # A quotation that runs over a tab and a line end, or over a whole row, is just a quotation.
    runs_over = separator == "\t" and any("\t" in c and ("\n" in c or len(cells) == 1) for c in cells)
    return None if runs_over else cells


def _as_written(cell: str, row: str) -> str:
    quoted = '"' + cell.replace('"', '""') + '"'
    return quoted if quoted in row else cell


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
