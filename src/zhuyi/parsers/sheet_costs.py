"""What a workbook would take in memory, judged before it is loaded.

A sheet is loaded as a full rectangle, with its own copy of a text in each cell that shows it. So two cells
far apart, or one long text that many cells share, could take all the memory. Patterns do the counting, as
an XML parser would refuse faults that the loader forgives.
"""

import re
from array import array

from zhuyi.parsers.archives import ZipArchive
from zhuyi.support import limits

_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]|\Z")
_XLSX_TAG = re.compile(rb"<(?:\w+:)?(row|c)\b([^<>]*+)>(?:\s*+<(?:\w+:)?v>(\d{1,9})<)?")
_ADDRESS = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{0,7})(\d{1,10})""")
_IS_SHARED = re.compile(rb"""\bt\s*=\s*["']s["']""")
_ODS_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)(\s[^<>]*+|/)?>")
_ODS_CONTENT = re.compile(rb"(?:[^<]++|<(?!/?table:))*+")
_REPEATS = re.compile(rb"""-repeated\s*=\s*["'](\d{1,10})""")
_SPACES = re.compile(rb"""text:c\s*=\s*["'](\d{1,10})""")


def spend_on_workbook(archive: ZipArchive) -> None:
    limits.check_file_size(archive.unpacked_size, archive.name)
    if "content.xml" in archive.names:
        _spend_on_ods(archive.read("content.xml"))
        return
    starts = array("q")  # of each shared string, and then the end of the last
    for member in archive.names:
        if member.lower().endswith("sharedstrings.xml"):
            starts = array("q", (found.start() for found in _SHARED_STRING.finditer(archive.read(member))))
    for member in archive.names:
        if member.endswith(".xml") and "sheet" in member.lower():
            _spend_on_xlsx_sheet(archive.read(member), starts)


class _Rectangle:
    """From the first cell of a sheet to the last that holds something."""

    height = width = 0

    def reach(self, row: int, column: int) -> None:
        if row > self.height or column > self.width:
            height, width = max(row, self.height), max(column, self.width)
            limits.spend(limits.CELLS, height * width - self.height * self.width)
            limits.spend(limits.ROWS, height - self.height)
            self.height, self.width = height, width


def _spend_on_xlsx_sheet(xml: bytes, starts: "array[int]") -> None:
    rectangle, row, column = _Rectangle(), 0, 0
    for found in _XLSX_TAG.finditer(xml):
        kind, attributes, value = found.groups()
        address = _ADDRESS.search(attributes)  # without one, it follows the last
        if kind == b"row":
            row, column = int(address[2]) if address else row + 1, 0
            continue
        column = _column_number(address[1]) if address else column + 1
        if not attributes.endswith(b"/"):
            rectangle.reach(int(address[2]) if address else row, column)
        if value and (index := int(value)) + 1 < len(starts) and _IS_SHARED.search(attributes):
            limits.spend(limits.BYTES, starts[index + 1] - starts[index])


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def _spend_on_ods(xml: bytes) -> None:
    rectangle, row, rows, column = _Rectangle(), 0, 1, 0
    for found in _ODS_TAG.finditer(xml):
        kind, attributes = found.groups(b"")
        repeats = int(number[1]) if (number := _REPEATS.search(attributes)) else 1
        if kind == b"table":
            rectangle, row = _Rectangle(), 0
        elif kind == b"table-row":
            row, rows, column = row + repeats, repeats, 0
        else:
            column += repeats
            if b"value" in attributes and (content := _ODS_CONTENT.match(xml, found.end())):
                rectangle.reach(row, column)
                size = len(attributes) + len(content[0])
                spaces = sum(map(int, _SPACES.findall(content[0])))
                limits.spend(limits.BYTES, (size + spaces) * rows * repeats - size)  # one was counted as read
