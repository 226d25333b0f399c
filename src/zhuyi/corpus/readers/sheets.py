"""The rows of a spreadsheet."""

import datetime
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from zhuyi.corpus.pairs import Request, Row
from zhuyi.corpus.readers.tables import find_header
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import ZipArchive, is_zip
from zhuyi.parsers.sheet_costs import spend_on_workbook
from zhuyi.support import limits
from zhuyi.support.notices import notify

_REMEDY = "Copy the two columns into a new workbook, or save them as CSV."


def read_sheet_rows(data: bytes, request: Request, name: str) -> list[Row]:
    """The rows of the one sheet that holds pairs, or of the sheet that the user named."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if is_zip(data):
        with limits.counting(name, _REMEDY):
            spend_on_workbook(ZipArchive(data, name=name))
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        titles = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
        if request.options.sheet:
            titles = [_named_sheet(workbook.sheet_names, request.options.sheet, name)]
        with limits.counting(name, _REMEDY):  # again as they come, for the binary formats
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
    limits.spend(limits.CELLS, sheet.height * (left + sheet.width))
    limits.spend(limits.ROWS, sheet.height)
    for number, values in enumerate(sheet.to_python(), top + 1):
        cells = [""] * left + [_text(value) for value in values]
        limits.spend(limits.BYTES, sum(map(len, cells)))
        yield Row(cells, number)


def _text(value: object) -> str:
    """A cell as it was typed, as far as a spreadsheet remembers: 42 is stored as 42.0."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat(" ") if isinstance(value, datetime.datetime) else str(value)
