"""The rows of a spreadsheet."""

import datetime
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from zhuyi.corpus.pairs import Request, Row
from zhuyi.corpus.readers.tables import find_header
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import ZipArchive, is_zip
from zhuyi.support import limits
from zhuyi.support.notices import notify

_CELL_ADDRESS = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{0,7})(\d{1,10})["']""")


def read_sheet_rows(data: bytes, request: Request, name: str) -> list[Row]:
    """The rows of the one sheet that holds pairs, or of the sheet that the user named."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if is_zip(data):
        _check_size(ZipArchive(data, name=name))
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        titles = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
        if request.options.sheet:
            titles = [_named_sheet(workbook.sheet_names, request.options.sheet, name)]
        sheets = {title: list(_rows(workbook.get_sheet_by_name(title))) for title in titles}
    except CalamineError as error:
        raise ZhuyiError(
            f"{name} is not a spreadsheet that can be read ({error}). Save it as .xlsx or .csv, "
            "with no password."
        ) from error
    tables = [title for title, rows in sheets.items() if any(sum(map(bool, row.cells)) > 1 for row in rows)]
    if not tables:
        raise ZhuyiError(f"{name} has no sheet with two columns. Put each translation beside its text.")
    chosen = [title for title in tables if find_header(sheets[title], request)] or tables
    if len(chosen) > 1:
        raise ZhuyiError(f"{name} has several sheets of text: {', '.join(chosen)}. Name one with --sheet.")
    if sum(map(bool, sheets.values())) > 1:
        notify(f"{name}: read only the sheet {chosen[0]!r}. --sheet chooses another.")
    return sheets[chosen[0]]


def _named_sheet(titles: list[str], wanted: str, name: str) -> str:
    by_spelling = {str(number): title for number, title in enumerate(titles, 1)}
    by_spelling |= {title.casefold(): title for title in titles}
    if wanted.casefold() not in by_spelling:
        raise ZhuyiError(f"{name} has no sheet {wanted!r}. Give --sheet one of: {', '.join(titles)}.")
    return by_spelling[wanted.casefold()]


def _rows(sheet: Any) -> Iterator[Row]:
    top, left = sheet.start or (0, 0)
    for number, values in enumerate(sheet.to_python(), top + 1):
        yield Row([""] * left + [_text(value) for value in values], number)


def _text(value: object) -> str:
    """A cell as it was typed, as far as a spreadsheet remembers: 42 is stored as 42.0."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat(" ") if isinstance(value, datetime.datetime) else str(value)


def _check_size(archive: ZipArchive) -> None:
    """A sheet is loaded as a full rectangle, so two cells far apart could take all the memory."""
    limits.check_file_size(archive.unpacked_size, archive.name)
    for member in archive.names:
        addresses = _CELL_ADDRESS.findall(archive.read(member)) if member.endswith(".xml") else []
        letters = max({column.upper() for column, _ in addresses}, key=lambda c: (len(c), c), default=b"")
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        if max(width, 1) * max((int(row) for _, row in addresses), default=0) > limits.MAX_SHEET_CELLS:
            raise ZhuyiError(
                f"{archive.name} has a sheet that spans more than {limits.MAX_SHEET_CELLS:,} cells, the "
                "limit. Copy the two columns into a new workbook, or save them as CSV."
            )
