"""Writing people's text into a spreadsheet, where none of it may pass for a formula, a number or a link."""

from collections.abc import Sequence
from typing import Any

from zhuyi.errors import ZhuyiError

_MOST_ROWS = 1_048_576
_MOST_CELL_CHARACTERS = 32_767


def add_text_sheet(
    workbook: Any, name: str | None, rows: Sequence[Sequence[str]], widths: Sequence[int], remedy: str
) -> Any:
    """To XlsxWriter's `workbook`. The first row has the headings. `remedy` is for rows that don't fit."""
    if len(rows) > _MOST_ROWS or any(len(cell) > _MOST_CELL_CHARACTERS for row in rows for cell in row):
        raise ZhuyiError(
            f"A spreadsheet holds at most {_MOST_ROWS - 1:,} rows under its headings, and "
            f"{_MOST_CELL_CHARACTERS:,} characters in a cell. {remedy}"
        )
    sheet = workbook.add_worksheet(name)
    # The format @ keeps a cell text after it has been edited, too.
    text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width, text)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for its own XML
                sheet.write_rich_string(number, column, cell[0], cell[1], cell[2:])
            elif cell:
                sheet.write_string(number, column, cell)
    return sheet
