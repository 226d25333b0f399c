"""All in a workbook that refers to its cells or repeats their text: rules, tables and pivot tables."""

import re
from collections.abc import Iterator
from functools import partial

from zhuyi.documents.formats.office.labels import attribute_edit, text_edit
from zhuyi.documents.formats.office.tables.formulas import (
    Area,
    Formula,
    Name,
    areas_in,
    fragment_of,
    parse,
    with_columns_renamed,
)
from zhuyi.documents.formats.office.tables.sheets import Sheets
from zhuyi.documents.formats.office.tables.xlsx_text import escape, unescape
from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.pieces import Edit
from zhuyi.parsers.xml import Element, local_name

_FORMULAS = (
    "f",
    "formula",
    "formula1",
    "formula2",
    "calculatedColumnFormula",
    "totalsRowFormula",
    "definedName",
)
_COPIES = {  # the attributes that repeat a cell's text
    "tableColumn": ("name", "totalsRowLabel"),
    "filter": ("val",),
    "cacheField": ("name", "caption"),
    "s": ("v",),
    "pivotTableDefinition": ("dataCaption", "grandTotalCaption", "rowHeaderCaption", "colHeaderCaption"),
    "pivotField": ("name",),
    "dataField": ("name",),
    "item": ("n",),
    "slicerCacheDefinition": ("sourceName",),
    "timelineCacheDefinition": ("sourceName",),
    "slicer": ("caption",),
}


def _each(root: Element, *names: str) -> Iterator[Element]:
    return root.iter(*(f"{{*}}{name}" for name in names))


def note_rules(root: Element, sheet: str, sheets: Sheets) -> None:
    """The validations, conditional formats and filters of a sheet or a table."""
    for holder in _each(root, "dataValidation", "conditionalFormatting"):
        areas = areas_in(holder.get("sqref") or holder.findtext("{*}sqref") or "", sheet)
        for rule in holder.findall("{*}cfRule") or [holder]:
            if text := rule.get("text"):  # contains it, or begins or ends with it
                sheets.add_rule(Formula(fragments=[fragment_of(text)]), sheet, areas)
                continue
            if rule.get("type") in ("duplicateValues", "uniqueValues"):
                sheets.compared += areas
            for element in _each(rule, *_FORMULAS):
                formula = parse(element.text or "", sheet)
                if rule.get("type") == "list" and not formula.operands:
                    formula.strings = [each.strip() for text in formula.strings for each in text.split(",")]
                if rule.get("type") == "list" or formula.operands or formula.strings:
                    sheets.add_rule(formula, sheet, areas)
    for holder in _each(root, "autoFilter"):
        for area in areas_in(holder.get("ref", ""), sheet):
            for column in holder.iterfind("{*}filterColumn"):
                left = area.left + number_in(column.get("colId"), 0)
                patterns = [fragment_of(each.get("val", "")) for each in _each(column, "customFilter")]
                sheets.add_rule(Formula(fragments=patterns), sheet, [area._replace(left=left, right=left)])


def note_table(table: Element, sheet: str, sheets: Sheets) -> None:
    """Excel calls a file damaged if a table's headings differ from its cells, or if two are the same."""
    headings = [unescape(column.get("name", "")).casefold() for column in _each(table, "tableColumn")]
    for area in areas_in(table.get("ref", ""), sheet):
        sheets.tables[table.get("displayName", "").casefold()] = area, headings
        sheets.compared.append(area._replace(bottom=area.top))
        if number_in(table.get("totalsRowCount"), 0):
            sheets.compared.append(area._replace(top=area.bottom))
    for formula in _each(table, "calculatedColumnFormula"):
        sheets.add_rule(parse(formula.text or "", sheet), sheet)
    note_rules(table, sheet, sheets)


def note_pivot(root: Element, sheets: Sheets, shown_on: str = "") -> None:
    """A pivot table groups equal texts, so the cells that it reads and those that it fills are keys."""
    areas: list[Area] = []
    for origin in _each(root, "worksheetSource", "rangeSet"):
        areas += areas_in(origin.get("ref", ""), origin.get("sheet", ""))
        areas += sheets.areas([Name(origin.get("name", "").casefold())])
    for location in root.iterfind("{*}location") if shown_on else ():
        for area in areas_in(location.get("ref", ""), shown_on):
            # Its filters stand above it, after a blank row.
            pages = len(root.findall("{*}pageFields/{*}pageField"))
            areas.append(area._replace(top=area.top - pages - bool(pages)))
    sheets.compared += areas
    formula = Formula()
    for element in _each(root, "cacheField", "calculatedItem", "filter"):
        names = re.findall(r"'((?:[^']|'')++)'|(\w+)", element.get("formula", ""))
        formula.strings += (quoted.replace("''", "'") or bare for quoted, bare in names)
        formula.fragments.append(fragment_of(element.get("stringValue1", "")))
    formula.keywords = formula.strings
    sheets.add_rule(formula, shown_on)


def following_edits(source: XmlSource, sheets: Sheets) -> Iterator[Edit]:
    """Keep what repeats a cell's text, or names a table's column, in step with that cell."""

    def copied(text: str) -> str:
        old = unescape(text)
        return text if (new := sheets.key(old)) == old else escape(new, in_attribute=True)

    def renamed(formula: str) -> str:
        old = unescape(formula)
        new = with_columns_renamed(old, lambda name: not name or name in sheets.tables, sheets.key)
        return formula if new == old else escape(new, in_attribute=True)

    for element in _each(source.root, *_COPIES, *_FORMULAS):
        for name in _COPIES.get(local_name(element), ()):
            if text := element.get(name):
                yield attribute_edit(source, element, name, partial(copied, text))
        if local_name(element) in _FORMULAS and element.text and "[" in element.text:
            yield text_edit(source, element, partial(renamed, element.text))


def number_in(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,9}\s*", text) else default
