"""CSV and TSV: the cells of some columns, each replaced where it stands.

The csv module does not say where a cell was, and writing the rows again would change the quoting of them all.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from zhuyi.documents.formats.office.labels import Label, label
from zhuyi.documents.formats.office.tables.columns import Table, named_columns, warn_of_headings
from zhuyi.documents.segments.draft import Draft, NoDocument, Writer
from zhuyi.documents.segments.pieces import Edit, splice
from zhuyi.documents.segments.spacing import count_lines
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.notices import notify
from zhuyi.text.encoding import decode

_SEPARATORS = "\t;,|"  # where two fit equally well the earlier is taken, being the rarer in prose
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?(?:\r\n|\r|\n)', re.IGNORECASE)
_SAMPLE_CHARACTERS = 100_000
_SAMPLE_ROWS = 100


class _Field(NamedTuple):
    text: str
    start: int
    end: int
    is_quoted: bool


def read(data: bytes, draft: Draft) -> Writer:
    if draft.layout.in_folder and not draft.layout.columns:
        raise NoDocument(f"{draft.name} is a table of data. To translate some of it, give --columns.")
    source = decode(data, name=draft.name, encoding=draft.encoding)
    hint = _EXCEL_HINT.match(source.text)
    separator = hint[1] if hint else _find_separator(source.text, draft.name)
    rows = dict(_rows(source.text, separator, hint.end() if hint else 0))
    _check_quoting(rows, separator, draft)
    filled = {
        line: cells
        for line, fields in rows.items()
        if (cells := {column: field.text for column, field in enumerate(fields, 1) if field.text.strip()})
    }
    table = Table(filled, draft.layout.columns)
    columns = _choose(table, draft)
    warn_of_headings(table, columns, draft)
    edits: list[Edit] = []
    for line, cells in filled.items():
        if line < table.heading_row and any(map(has_letters, cells.values())):
            draft.warn("untranslated", "left untranslated, as it is above the headings", line)
        elif table.heading_row and max(cells) > len(rows[table.heading_row]):
            message = f"more cells than headings; if a text holds {separator!r}, put it in quotation marks"
            draft.warn("columns", message, line)
        for column in sorted(columns & cells.keys()) if line > table.heading_row else ():
            field = rows[line][column - 1]
            if has_letters(field.text) and not field.text.startswith("="):
                translation, raw = label(draft, field.text, line), source.text[field.start : field.end]
                edits.append(
                    (field.start, field.end, partial(_spell, field, raw, translation, separator, draft, line))
                )
        limits.check_units(len(edits))
    return draft.writer(source, splice(source.text, edits))


def _choose(table: Table, draft: Draft) -> set[int]:
    if draft.layout.columns:
        return named_columns([table], draft)[0]
    columns = table.with_prose(draft)
    if columns:
        headings = f", below the headings on line {table.heading_row}" if table.heading_row else ""
        notify(
            f"{draft.name}: translating the column{'s' * (len(columns) > 1)} {table.describe(columns)}"
            f"{headings}. To choose others, give --columns."
        )
    elif table.width:
        draft.warn("untranslated", "no column seems to hold prose; name those to translate with --columns")
    return columns


def _rows(text: str, separator: str, position: int = 0) -> Iterator[tuple[int, list[_Field]]]:
    """Each row, with the line that it starts on."""
    mark = re.escape(separator)
    # Many a TSV file knows no quoting, so there a quotation mark can't join both cells and lines.
    inside = r'(?:[^"\t]++|"")*+"|(?:[^"\r\n]++|"")*+"' if separator == "\t" else '(?:[^"]++|"")*+"'
    pattern = re.compile(
        rf'(?: *+(?P<quoted>"(?:{inside})) *+|(?P<bare>[^{mark}\r\n]*+))(?P<end>{mark}|\r{{0,2}}\n|\r|\Z)'
    )
    line = start = 1 + bool(position)
    fields: list[_Field] = []
    for found in pattern.finditer(text, position):
        limits.spend(limits.CELLS, 4)
        if quoted := found["quoted"]:
            fields.append(_Field(quoted[1:-1].replace('""', '"'), *found.span("quoted"), True))
            line += count_lines(quoted)
        else:
            fields.append(_Field(found["bare"], *found.span("bare"), False))
        if found["end"] != separator:
            yield start, fields
            line = start = line + 1
            fields = []


def _find_separator(text: str, name: str) -> str:
    """Excel writes semicolons wherever a comma is the decimal sign, and tabs for "Unicode text"."""

    def share_of_like_rows(separator: str) -> float:
        sample = islice(_rows(text[:_SAMPLE_CHARACTERS], separator), _SAMPLE_ROWS)
        rows = [fields for _, fields in sample if any(field.text.strip() for field in fields)]
        widths = Counter(len(row) for row in rows if len(row) > 1 and not any(map(_is_broken, row)))
        return max(widths.values(), default=0) / max(len(rows), 1)

    is_tsv = name.lower().endswith(".tsv")
    if is_tsv and "\t" in text:
        return "\t"
    best = max(_SEPARATORS, key=share_of_like_rows)
    if is_tsv:  # one column of sentences, unless it is a CSV file by another name
        return best if share_of_like_rows(best) == 1 else "\t"
    return best if share_of_like_rows(best) > 0.5 else ","


def _is_broken(field: _Field) -> bool:
    return not field.is_quoted and field.text.startswith('"')


def _check_quoting(rows: dict[int, list[_Field]], separator: str, draft: Draft) -> None:
    for line, fields in rows.items() if separator != "\t" else ():
        if any(_is_broken(field) and field.text.count('"') % 2 for field in fields):
            raise ZhuyiError(
                f"{draft.name}, line {line}: a cell opens with a quotation mark, and does not end with one. "
                'Close it, and write any inside the cell twice, as "".'
            )


def _spell(field: _Field, raw: str, translation: Label, separator: str, draft: Draft, line: int) -> str:
    text = translation()
    if text == field.text:
        return raw
    if _would_be_formula(text, field.text):
        text = "'" + text
        draft.warn(
            "formula", "the translation starts with ', or a spreadsheet would take it for a formula", line
        )
    if separator == "\t":
        needs_quotes = text.lstrip(" ").startswith('"') and not _is_broken(field)
    else:  # a spreadsheet may split at any of these, whichever the file uses
        needs_quotes = any(sign in text for sign in (separator, *'",;\t'))
    return '"' + text.replace('"', '""') + '"' if field.is_quoted or needs_quotes else text


def _would_be_formula(text: str, source: str) -> bool:
    """A dash or an @name that the source began with stays, unless what follows could call something."""
    sign = text.lstrip().lstrip('"')[:1]
    is_harmless = sign != "=" and source.lstrip().startswith(sign) and not re.search(r"\w\(|\|", text)
    return sign in ("=", "+", "-", "@") and not is_harmless
