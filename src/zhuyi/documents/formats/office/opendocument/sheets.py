"""The cells of an OpenDocument spreadsheet, and all that refers to them."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from zhuyi.documents.formats.office.labels import Label, attribute_edit, attribute_of, text_edit
from zhuyi.documents.formats.office.opendocument.paragraphs import PARAGRAPHS, PartReader, number_of
from zhuyi.documents.formats.office.runs import Paragraph
from zhuyi.documents.formats.office.tables.formulas import (
    QUOTED_NAME,
    STRING,
    Area,
    Formula,
    areas_in,
    fragment_of,
    parse,
)
from zhuyi.documents.formats.office.tables.sheets import Cell, Sheets
from zhuyi.documents.segments.pieces import Edit, Piece, spell, splice
from zhuyi.documents.segments.tokens import Mark, Role, has_letters
from zhuyi.parsers.xml import Element, local_name
from zhuyi.support import limits

_SHEET = rf"\$?({QUOTED_NAME}|[^\s.:'\[\]]*+)\."
_RANGE = rf"{_SHEET}([$A-Z0-9]++)(?::{_SHEET}([$A-Z0-9]++))?"
_CELLS = ("table-cell", "covered-table-cell")
_COPIES = {  # the attributes that repeat a cell's text
    "data-pilot-field": ("source-field-name", "selected-page", "display-name"),
    "data-pilot-member": ("name", "display-name"),
    "data-pilot-groups": ("source-field-name",),
    "data-pilot-group-member": ("name",),
    "data-pilot-field-reference": ("field-name", "member-name"),
    "data-pilot-sort-info": ("data-field",),
    "data-pilot-display-info": ("data-field",),
    "filter-condition": ("value",),
    "filter-set-item": ("value",),
}
_IN_TEXT = re.compile("contains|begins|ends|match")


def _in_excel_notation(found: re.Match[str]) -> str:
    if not found[2]:
        return found[0]
    sheet = found[1] if found[1].startswith("'") else found[1] and f"'{found[1]}'"
    return (sheet and f"{sheet}!") + found[2] + (f":{found[4]}" if found[4] else "")


def _formula(text: str, sheet: str) -> Formula:
    """Such as `of:=SUM([$Costs.A1:.A9])`."""
    body = re.sub(r"\A\w+:=?", "", text)
    return parse(re.sub(rf"{STRING}|\[{_RANGE}\]", _in_excel_notation, body), sheet)


def _ranges(text: str) -> str:
    """From a list such as `Costs.A1:Costs.A9 Costs.C1`."""
    return ",".join(map(_in_excel_notation, re.finditer(rf"(?<!\S){_RANGE}", text)))


def _text_in(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        spaces = number_of(child, "c") if local_name(child) == "s" else 0
        limits.spend(limits.BYTES, 4 * spaces)
        layout = {"s": " " * spaces, "tab": "\t", "line-break": "\n"}
        parts += layout.get(local_name(child)) or _text_in(child), child.tail or ""
    return "".join(parts)


def _paragraphs(cell: Element) -> list[Element]:
    return [child for child in cell if child.tag in PARAGRAPHS]


def _shown(paragraph: Paragraph) -> str:
    def of_mark(mark: Mark) -> str:
        return {Role.BREAK: "\n", Role.CUT: "\t"}.get(mark.role, mark.text)

    return paragraph.write(lambda text, _: text, of_mark)


class SheetsReader:
    def __init__(self, reader: PartReader, body: Element, within: str) -> None:
        self._reader, self._body = reader, body
        self._sheets = Sheets(reader.draft, within)
        self._cells: dict[Element, Cell] = {}
        self._validated: dict[str, list[Area]] = {}
        for table in body.iterfind("{*}table"):
            self._read_table(table)
        self._read_rules()
        self._sheets.settle()

    def _read_table(self, table: Element) -> None:
        sheet, row = attribute_of(table, "name"), 1
        self._sheets.names.append(sheet)
        for line in table.iter("{*}table-row"):
            rows, column = number_of(line, "number-rows-repeated"), 1
            for element in (child for child in line if local_name(child) in _CELLS):
                columns = number_of(element, "number-columns-repeated")
                if validation := attribute_of(element, "content-validation-name"):
                    area = Area(sheet.casefold(), row, column, row + rows - 1, column + columns - 1)
                    self._validated.setdefault(validation, []).append(area)
                is_text = attribute_of(element, "value-type") in ("string", "")
                shown = "\n".join(map(_text_in, _paragraphs(element))) if is_text else ""
                cell = Cell(sheet, row, column, shown or attribute_of(element, "string-value"))
                if formula := attribute_of(element, "formula"):
                    cell.formula = _formula(formula, sheet)
                if cell.text or cell.formula:
                    self._sheets.add(cell, rows, columns)
                    self._cells[element] = cell
                column += columns
            row += rows

    def _read_rules(self) -> None:
        sheets = self._sheets

        def areas(element: Element, name: str = "target-range-address") -> list[Area]:
            return areas_in(_ranges(attribute_of(element, name)), "")

        for name in self._body.iter("{*}named-range", "{*}named-expression"):
            text = _ranges(attribute_of(name, "cell-range-address"))
            formula = parse(text, "") if text else _formula(attribute_of(name, "expression"), "")
            sheets.define(attribute_of(name, "name"), formula)
        for rule in self._body.iter("{*}content-validation"):
            judged = self._validated.get(attribute_of(rule, "name"), [])
            sheet = judged[0].sheet if judged else ""
            sheets.add_rule(_formula(attribute_of(rule, "condition"), sheet), sheet, judged)
        for holder in self._body.iter("{*}conditional-format"):
            for rule in holder.iterfind("{*}condition") if (judged := areas(holder)) else ():
                formula = _formula(condition := attribute_of(rule, "value"), judged[0].sheet)
                if _IN_TEXT.search(condition.partition("(")[0]):
                    formula.fragments += map(fragment_of, formula.strings)
                sheets.add_rule(formula, judged[0].sheet, judged)
        for table in self._body.iter("{*}database-range", "{*}data-pilot-table"):
            read = [
                area
                for each in table.iter("{*}source-cell-range")
                for area in areas(each, "cell-range-address")
            ]
            sheets.define(
                attribute_of(table, "name"), parse(_ranges(attribute_of(table, "target-range-address")), "")
            )
            conditions = list(table.iter("{*}filter-condition"))
            fragments = [
                fragment_of(attribute_of(each, "value"))
                for each in conditions
                if _IN_TEXT.search(attribute_of(each, "operator"))
            ]
            if read or conditions:
                sheets.add_rule(Formula(fragments=fragments), "", [*read, *areas(table)])

    def edits(self) -> Iterator[Edit]:
        self._reader.special = self._special
        yield from self._reader.edits(self._body)
        for element in self._body.iter(*(f"{{*}}{name}" for name in _COPIES)):
            for name in _COPIES[local_name(element)]:
                if text := attribute_of(element, name):
                    yield attribute_edit(self._reader.source, element, name, partial(self._sheets.key, text))

    def _special(self, element: Element) -> list[Edit] | None:
        """A cell's own paragraphs may only show a number. Its comment and its shapes are like any text."""
        parent = element.getparent()
        if element.tag in PARAGRAPHS and parent is not None and local_name(parent) in _CELLS:
            return []
        if local_name(element) == "table" and parent is self._body:
            self._reader.place = self._sheets.place(attribute_of(element, "name"))
        if (
            (cell := self._cells.get(element))
            and cell.is_wanted | bool(cell.formula)
            and has_letters(cell.text)
        ):
            return [*self._reader.edits(element), *self._cell_edits(element, cell)]
        return None

    def _cell_edits(self, element: Element, cell: Cell) -> Iterator[Edit]:
        source, final = self._reader.source, partial(self._sheets.text_of, cell)
        if attribute_of(element, "string-value") == cell.text:
            yield attribute_edit(source, element, "string-value", final)
        if not (paragraphs := _paragraphs(element)):
            return
        start, end = source.spans[paragraphs[0]].start, source.spans[paragraphs[-1]].end
        own: Label = partial(str, cell.text)
        edits: list[Edit] = []
        if not cell.formula:
            read = [self._reader.paragraph(each, 0, self._sheets.place(cell.address)) for each in paragraphs]
            for each, (_, piece) in zip(paragraphs, read, strict=True):
                edits.append((source.spans[each].content_start, source.spans[each].content_end, piece))
            changed = [paragraph.prose for paragraph, _ in read]
            own = cell.translation = lambda: (
                "\n".join(_shown(each) for each, _ in read)
                if any(each.changed for each in changed)
                else cell.text
            )
        yield (
            start,
            end,
            partial(self._spell, splice(source.text, edits, start, end), own, final, paragraphs[0]),
        )

    def _spell(self, piece: Piece, own: Label, final: Label, paragraph: Element) -> str:
        """A key must read as its like do, even at the cost of its formatting."""
        if (text := final()) == own():
            return spell(piece)
        name = f"{paragraph.prefix}:p" if paragraph.prefix else "p"
        return "".join(f"<{name}>{self._reader.plain(line)}</{name}>" for line in text.split("\n"))

    def chart_edits(self, reader: PartReader) -> Callable[[Element], list[Edit] | None]:
        """A chart keeps a table of its own, which is a copy of the cells that it shows."""
        known: dict[str, Label] = {}
        for element in reader.source.root.iter("{*}series", "{*}categories", "{*}domain"):
            for name in ("label-cell-address", "cell-range-address"):
                known |= self._sheets.cells_at(_ranges(attribute_of(element, name)))

        def special(element: Element) -> list[Edit] | None:
            if local_name(element) != "table" or not known:
                return None
            texts = (each for each in element.iter(*PARAGRAPHS) if not len(each))
            return [text_edit(reader.source, each, known[each.text]) for each in texts if each.text in known]

        return special
