"""Excel workbooks: cells, comments, the headers of pages, and what is drawn on the sheets."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from zhuyi.documents.formats.office.drawing import (
    CHARTS,
    SHAPES,
    cache_edits,
    read_part,
    retouch_themes,
    warn_of_objects,
)
from zhuyi.documents.formats.office.labels import Label, attribute_edit, label, quoted, text_edit
from zhuyi.documents.formats.office.package import OpenXmlPackage, relationship_of
from zhuyi.documents.formats.office.tables.columns import (
    Table,
    column_number,
    named_columns,
    warn_of_headings,
)
from zhuyi.documents.formats.office.tables.formulas import Formula, parse
from zhuyi.documents.formats.office.tables.sheets import Cell, Sheets
from zhuyi.documents.formats.office.tables.xlsx_references import (
    following_edits,
    note_pivot,
    note_rules,
    note_table,
    number_in,
)
from zhuyi.documents.formats.office.tables.xlsx_text import (
    String,
    escape,
    plain,
    read_header,
    read_string,
    text_in,
    unescape,
)
from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, prefix_of
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import Edit, concatenate
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.xml import Element, local_name

_ADDRESS = re.compile("[A-Za-z]{1,3}(?=[0-9])")
# Excel calls a file damaged if a text is longer than it allows.
_LONGEST_CELL, _LONGEST_HEADER = 32_767, 255
_MESSAGES = {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255, "tooltip": 255}
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def read(data: bytes, draft: Draft) -> Writer:
    package = OpenXmlPackage(data, draft)
    workbook = Workbook(package)
    retouch_themes(package)
    if draft.layout.columns:
        for member in package.of_type(*CHARTS):
            source = package.source(member)
            package.edit(member, source, cache_edits(source, source.root, workbook.cells_at))
    else:
        for member in package.of_type(*CHARTS, *SHAPES):
            read_part(package, member, PurePosixPath(member).stem, workbook.cells_at)
        warn_of_objects(package)
        _warn_of_controls_and_formats(package)
    return package.write


@dataclass
class _Sheet:
    name: str
    member: str
    source: XmlSource
    cells: list[tuple[Cell, Element]] = field(default_factory=list)  # those with text or a formula
    rows: dict[int, dict[int, str]] = field(default_factory=dict)  # all that are filled, for --columns


class Workbook:
    """Reads the cells, and all that refers to them. `within` is the chart whose data the workbook holds."""

    def __init__(self, package: OpenXmlPackage, within: str = "") -> None:
        self._package, self._draft = package, package.draft
        self._sheets = Sheets(self._draft, within)
        self._is_whole = bool(within) or not self._draft.layout.columns
        self.cells_at = self._sheets.cells_at
        main = package.main("spreadsheetml.sheet", "Excel workbook")
        book, members = package.source(main), package.related(main)
        shared = next(iter(package.related(main, "sharedStrings").values()), "")
        self._shared = package.source(shared) if shared else None
        self._strings = self._shared.root.findall("{*}si") if self._shared else []
        self._texts = list(map(text_in, self._strings))
        self._translated: dict[Element, String] = {}
        self._uses: defaultdict[int, dict[tuple[bool, bool], tuple[int, Label | None]]] = defaultdict(dict)
        self._added: list[Label] = []
        sheets = [
            self._read_sheet(entry.get("name", ""), members[relationship_of(entry)])
            for entry in book.root.iterfind("{*}sheets/{*}sheet")
            if relationship_of(entry) in members
        ]
        for name in book.root.iter("{*}definedName"):
            self._sheets.define(name.get("name", ""), parse(name.text or "", ""))
        followers = self._read_tables_and_pivots(sheets)
        if not self._is_whole:
            self._choose_columns(sheets)
        self._sheets.settle()
        for sheet in sheets:
            package.edit(sheet.member, sheet.source, self._sheet_edits(sheet))
            if self._is_whole:
                self._read_comments(sheet)
        for member, source in followers.items():
            package.edit(member, source, following_edits(source, self._sheets))
        if self._shared:
            package.edit(shared, self._shared, self._shared_edits(self._shared))
        has_formulas = any(cell.formula for sheet in sheets for cell, _ in sheet.cells)
        recalculation = _recalculation(book) if has_formulas else ()
        package.edit(main, book, [*following_edits(book, self._sheets), *recalculation])

    def _read_sheet(self, name: str, member: str) -> _Sheet:
        sheet = _Sheet(name, member, self._package.source(member))
        self._sheets.names.append(name)
        originals: dict[str | None, Cell] = {}  # of the formulas that several cells share
        row = 0
        for line in sheet.source.root.iterfind("{*}sheetData/{*}row"):
            row, column = number_in(line.get("r"), row + 1), 0
            for element in line.iterfind("{*}c"):
                letters = _ADDRESS.match(element.get("r", ""))
                column = column_number(letters[0]) if letters else column + 1
                cell = Cell(name, row, column, self._text_of(element))
                if (formula := element.find("{*}f")) is not None:
                    cell.formula = parse(unescape(formula.text), name) if formula.text else Formula()
                    original = originals.setdefault(formula.get("si"), cell)
                    if formula.get("t") == "shared" and not formula.text:
                        cell.formula = original.formula
                        cell.offset = row - original.row, column - original.column
                if cell.text or cell.formula:
                    self._sheets.add(cell)
                    sheet.cells.append((cell, element))
                if not self._is_whole and (shown := cell.text.strip() or element.findtext("{*}v")):
                    sheet.rows.setdefault(row, {})[column] = shown
        note_rules(sheet.source.root, name, self._sheets)
        return sheet

    def _text_of(self, cell: Element) -> str:
        kind = cell.get("t")
        if kind == "inlineStr" and (string := cell.find("{*}is")) is not None:
            return text_in(string)
        value = cell.findtext("{*}v") if kind in ("s", "str") else ""
        if kind == "str" or not value:
            return unescape(value or "")
        if (index := number_in(value, len(self._texts))) >= len(self._texts):
            raise ZhuyiError(
                f"{self._package.name} is damaged: the text of cell {cell.get('r')} is missing. "
                "Open it in Excel or LibreOffice and save it again."
            )
        return self._texts[index]

    def _read_tables_and_pivots(self, sheets: list[_Sheet]) -> dict[str, XmlSource]:
        package = self._package
        kinds = ("table", "pivotTable", "pivotCacheDefinition", "pivotCacheRecords", "slicerCache", "slicer")
        sources = {member: package.source(member) for member in package.of_type(*kinds, "timelineCache")}
        for sheet in sheets:
            for member in sources.keys() & package.related(sheet.member).values():
                if local_name(root := sources[member].root) == "table":
                    note_table(root, sheet.name, self._sheets)
                else:
                    note_pivot(root, self._sheets, sheet.name if self._is_whole else "")
        for member in package.of_type("pivotCacheDefinition"):
            note_pivot(sources[member].root, self._sheets)
        return sources

    def _choose_columns(self, sheets: list[_Sheet]) -> None:
        tables = [Table(sheet.rows, self._draft.layout.columns) for sheet in sheets]
        for sheet, table, columns in zip(sheets, tables, named_columns(tables, self._draft), strict=True):
            warn_of_headings(table, columns, self._draft, sheet.name)
            for cell, _ in sheet.cells:
                cell.is_wanted = cell.column in columns and cell.row > table.heading_row

    def _sheet_edits(self, sheet: _Sheet) -> Iterator[Edit]:
        source = sheet.source
        for cell, element in sheet.cells:
            value, inline = element.find("{*}v"), element.find("{*}is")
            is_wanted = cell.is_wanted and not cell.formula and has_letters(cell.text)
            place = self._sheets.place(cell.address)
            if element.get("t") == "s" and value is not None and value.text and self._shared:
                index = self._use(int(value.text), self._shared, cell, is_wanted=is_wanted)
                if index != int(value.text):
                    yield text_edit(source, value, partial(str, index))
            elif inline is not None and is_wanted:
                span = source.spans[inline]
                yield span.content_start, span.content_end, self._content(source, inline, cell)
            elif value is not None and element.get("t") == "str" and has_letters(cell.text):
                if is_wanted:
                    cell.translation = label(self._draft, cell.text, 0, place)
                yield text_edit(source, value, partial(_escaped, partial(self._sheets.text_of, cell)))
        yield from following_edits(source, self._sheets)
        if self._is_whole:
            yield from self._messages(source, self._sheets.place(sheet.name))

    def _content(self, source: XmlSource, element: Element, cell: Cell) -> Label:
        """Of the string that `cell` shows. A key must read as its like do, formatted or not."""
        place = self._sheets.place(cell.address)
        if element not in self._translated:
            string = read_string(self._draft, source, element, place)
            self._translated[element] = string
        string, prefix = self._translated[element], prefix_of(element)
        cell.translation = partial(self._fitted, string.text, cell.text, _LONGEST_CELL, place)
        return lambda: (
            string.content() if (text := self._sheets.text_of(cell)) == string.text() else plain(prefix, text)
        )

    def _use(self, index: int, shared: XmlSource, cell: Cell, *, is_wanted: bool) -> int:
        """Cells share a string, but one may have to stay while another is translated. That takes a copy."""
        content = self._content(shared, self._strings[index], cell) if is_wanted else None
        uses, kind = self._uses[index], (is_wanted, is_wanted and cell.is_key)
        if kind not in uses:
            if uses:
                self._added.append(content or partial(shared.content, self._strings[index]))
            uses[kind] = len(self._strings) + len(self._added) - 1 if uses else index, content
        return uses[kind][0]

    def _shared_edits(self, shared: XmlSource) -> Iterator[Edit]:
        for index, uses in self._uses.items():
            if content := next(iter(uses.values()))[1]:
                span = shared.spans[self._strings[index]]
                yield span.content_start, span.content_end, content
        if self._added:
            prefix, end = prefix_of(self._strings[-1]), shared.spans[self._strings[-1]].end
            for content in self._added:
                yield end, end, concatenate([f"<{prefix}si>", content, f"</{prefix}si>"])
            if shared.root.get("uniqueCount"):
                count = partial(str, len(self._strings) + len(self._added))
                yield attribute_edit(shared, shared.root, "uniqueCount", count)

    def _messages(self, source: XmlSource, place: str) -> Iterator[Edit]:
        for element in source.root.iter("{*}dataValidation", "{*}hyperlink"):
            for name, longest in _MESSAGES.items():
                if text := unescape(element.get(name, "")):
                    fitted = partial(self._fitted, label(self._draft, text, 0, place), text, longest, place)
                    yield attribute_edit(source, element, name, partial(_escaped, fitted, in_attribute=True))
        for element in source.root.iterfind("{*}headerFooter/*"):
            if element.text:
                header = read_header(self._draft, element.text, f"{place}, header or footer")
                yield text_edit(
                    source, element, partial(self._fitted, header, element.text, _LONGEST_HEADER, place)
                )

    def _fitted(self, translation: Label, old: str, longest: int, place: str) -> str:
        if len(text := translation()) <= max(longest, len(old)):
            return text
        message = f"{quoted([old])} left untranslated, because Excel allows only {longest:,} characters there"
        self._draft.warn("untranslated", message, part=place)
        return old

    def _read_comments(self, sheet: _Sheet) -> None:
        for kind in ("comments", "threadedComment"):
            for member in self._package.related(sheet.member, kind).values():
                source = self._package.source(member)
                self._package.edit(member, source, self._comment_edits(source, sheet.name))

    def _comment_edits(self, source: XmlSource, sheet: str) -> Iterator[Edit]:
        authors = {str(index): author.text for index, author in enumerate(source.root.iter("{*}author"))}
        for comment in source.root.iter("{*}comment", "{*}threadedComment"):
            place = self._sheets.place(f"{sheet}!{comment.get('ref')}, comment")
            for text in comment.iterfind("{*}text"):
                if len(text):
                    author, span = authors.get(comment.get("authorId", "")) or "", source.spans[text]
                    string = read_string(self._draft, source, text, place, author)
                    yield span.content_start, span.content_end, string.content
                elif comment.find("{*}mentions/*") is not None:
                    message = "left untranslated, because it marks where in its text it mentions someone"
                    self._draft.warn("untranslated", message, part=place)
                elif text.text:
                    yield text_edit(source, text, label(self._draft, text.text, 0, place))


def _escaped(text: Label, *, in_attribute: bool = False) -> str:
    return escape(text(), in_attribute=in_attribute)


def _recalculation(book: XmlSource) -> Iterator[Edit]:
    """Have Excel work out the formulas again when it opens the file."""
    if (settings := book.root.find("{*}calcPr")) is not None:
        span = book.spans[settings]
        yield span.start, span.content_start, with_attribute(book.start_tag(settings), "fullCalcOnLoad", "1")
    else:
        end = max(book.spans[each].end for each in book.root if local_name(each) in _BEFORE_CALCULATION)
        yield end, end, f'<{prefix_of(book.root)}calcPr fullCalcOnLoad="1"/>'


def _warn_of_controls_and_formats(package: OpenXmlPackage) -> None:
    if package.of_type("controlproperties"):
        package.draft.warn("untranslated", "the labels of buttons and check boxes were left as they are")
    for member in package.of_type("spreadsheetml.styles"):
        codes = " ".join(each.get("formatCode", "") for each in package.root(member).iter("{*}numFmt"))
        if words := [text for text in re.findall('"([^"]*)"', codes) if re.search(r"[^\W\dA-Z_]{2}", text)]:
            package.draft.warn(
                "untranslated", f"text inside number formats is left untranslated: {quoted(words)}"
            )
