"""Translating a spreadsheet's cells so that its formulas give the results that they gave before.

A cell that nothing compares is free. One that is compared with other cells is a key: equal keys get one
translation, and different keys different ones. A cell stays as it is if a formula spells out its text, or
reads it letter by letter.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from zhuyi.documents.formats.office.labels import Label, quoted
from zhuyi.documents.formats.office.tables.columns import column_letters
from zhuyi.documents.formats.office.tables.formulas import (
    Area,
    Formula,
    Name,
    Operand,
    Reference,
    fragment_of,
    parse,
)
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.support import limits
from zhuyi.text.spans import has_prose

_USUAL_SHEET_NAME = re.compile(r"(?:Sheet|Chart|Tabelle|Feuil|Hoja|工作表)\s?\d*", re.IGNORECASE)
_PATTERN_SIGN = re.compile(r"^[<>=]|[*~]")  # in a criterion; a ? at least matches itself


@dataclass(eq=False, slots=True)
class Cell:
    sheet: str
    row: int
    column: int
    text: str  # of a formula, its last result
    formula: Formula | None = None
    offset: tuple[int, int] = (0, 0)  # from the cell that the formula was written for
    is_wanted: bool = True  # it is to be translated
    is_key: bool = False
    translation: Label | None = None

    @property
    def address(self) -> str:
        return f"{self.sheet}!{column_letters(self.column)}{self.row}"


class _Grid:
    """Cells by their sheet and column, each column from the top down."""

    def __init__(self) -> None:
        self._sheets: defaultdict[str, dict[int, tuple[list[int], list[Cell]]]] = defaultdict(dict)

    def add(self, cell: Cell, row: int, column: int) -> None:
        rows, cells = self._sheets[cell.sheet.casefold()].setdefault(column, ([], []))
        index = bisect_right(rows, row)
        rows.insert(index, row)
        cells.insert(index, cell)

    def within(self, area: Area, *, taking: bool = False) -> list[Cell]:
        """Taking them out means that no cell is visited twice, however many formulas read it."""
        columns, found = self._sheets[area.sheet], []
        span = range(area.left, area.right + 1)
        limits.spend(limits.BYTES, 10 * min(len(span), len(columns)))  # stands for time
        for column in span if len(span) < len(columns) else columns:
            if column in span and column in columns:
                rows, cells = columns[column]
                start, end = bisect_left(rows, area.top), bisect_right(rows, area.bottom)
                found += cells[start:end]
                if taking:
                    del rows[start:end], cells[start:end]
        return found


class Sheets:
    """Add the cells and all that reads them, `settle`, and then give each wanted cell its `translation`."""

    def __init__(self, draft: Draft, within: str = "") -> None:
        self._draft, self._within = draft, within
        self.names: list[str] = []  # of the sheets
        self.definitions: defaultdict[str, list[Formula]] = defaultdict(list)
        self.tables: dict[str, tuple[Area, list[str]]] = {}  # with their columns' names; all in small letters
        self.compared: list[Area] = []
        self.spelled: list[Area] = []
        self._cells: list[Cell] = []
        self._rules: list[tuple[Formula, tuple[int, int], str]] = []
        self._grid, self._uncompared, self._unspelled = _Grid(), _Grid(), _Grid()
        self._strings: set[str] = set()  # that formulas spell out
        self._criteria: set[str] = set()  # the texts that SUMIF and its like take from cells

    def place(self, name: str) -> str:
        return f"{self._within}, {name}" if self._within else name

    def add(self, cell: Cell, rows: int = 1, columns: int = 1) -> None:
        """It may be repeated over several rows and columns."""
        limits.spend(limits.ROWS, rows * columns)
        self._cells.append(cell)
        for row in range(cell.row, cell.row + rows):
            for column in range(cell.column, cell.column + columns):
                for grid in (self._grid, self._uncompared, self._unspelled):
                    grid.add(cell, row, column)

    def add_rule(self, formula: Formula, sheet: str, areas: Iterable[Area] = ()) -> None:
        """A formula outside the cells. That of a validation or a conditional format judges `areas`."""
        areas = list(areas)
        formula.compares |= bool(areas)
        self.compared += areas
        rows = max((area.bottom for area in areas), default=0) - min((area.top for area in areas), default=0)
        width = max((area.right for area in areas), default=0) - min((area.left for area in areas), default=0)
        self._rules.append((formula, (rows, width), sheet))

    def define(self, name: str, formula: Formula) -> None:
        self.definitions[name.casefold()].append(formula)
        self.add_rule(formula, "")

    def areas(self, operands: Iterable[Operand], offset: tuple[int, int] = (0, 0)) -> Iterator[Area]:
        waiting, seen = list(operands), set()
        while waiting:
            operand = waiting.pop()
            limits.spend(limits.BYTES, 10)  # stands for time
            if isinstance(operand, Reference):
                yield operand.copied(*offset)
            elif operand not in seen:
                seen.add(operand)
                waiting += (each for one in self.definitions.get(operand.name, ()) for each in one.operands)
                yield from self._table_areas(operand)

    def _table_areas(self, operand: Name) -> Iterator[Area]:
        for name in [operand.name] if operand.name else self.tables:
            if name in self.tables:
                area, headings = self.tables[name]
                places = [area.left + headings.index(each) for each in operand.columns if each in headings]
                if places or operand.name:
                    yield area._replace(left=min(places), right=max(places)) if places else area

    def settle(self) -> None:
        uses = [(cell.formula, (cell.offset,), cell.sheet) for cell in self._cells if cell.formula]
        every = [*uses, *((formula, ((0, 0), last), sheet) for formula, last, sheet in self._rules)]
        for formula, offsets, _ in every:
            self._note(formula, offsets)
        formulas = {id(formula): (formula, sheet) for formula, _, sheet in every}.values()
        fragments = {each.casefold() for formula, _ in formulas for each in formula.fragments}
        fragments |= {fragment_of(text) for text in self._criteria if re.match(r"<>|=|.*\*", text)}
        for formula, _ in formulas:
            for string in map(str.casefold, formula.strings):
                self._strings |= {string, string.lstrip("<>=")}
        for cell in self._reached(self.compared, self._uncompared):
            cell.is_key = True
            if cell.formula and cell.formula.joins:  # what it makes may be compared with a typed text
                self.spelled += self.areas(cell.formula.operands, cell.offset)
        if any(formula.roams for formula, _ in formulas):
            self._note_roaming([each for formula, _ in formulas for each in formula.keywords])
        self._keep(self._reached(self.spelled, self._unspelled), "a formula depends on the spelling")
        keys = [cell for cell in self._cells if cell.is_key and not cell.formula]
        sought = re.compile("|".join(map(re.escape, filter(has_letters, fragments))) or "(?!)")
        named = (key for key in keys if (text := key.text.casefold()) in self._strings or sought.search(text))
        self._keep(named, "a formula, a rule or a list names the text")
        staying = {key.text.casefold() for key in keys if not key.is_wanted}
        self._keep((key for key in keys if key.text.casefold() in staying), "it must match a cell that stays")
        if not self._draft.layout.columns:
            self._warn_of_the_rest(formulas)

    def _note(self, formula: Formula, offsets: tuple[tuple[int, int], ...]) -> None:
        """The formula holds for every cell from the first of `offsets` to the last."""

        def swept(operands: Iterable[Operand]) -> Iterator[Area]:
            for first, last in zip(*(self.areas(operands, offsets[at]) for at in (0, -1)), strict=True):
                yield first._replace(bottom=last.bottom, right=last.right)

        if formula.compares:
            self.compared += swept(formula.operands)
        self.spelled += swept(formula.spelled)
        for area in self.areas(formula.criteria, offsets[0]):
            self._criteria.update(cell.text.casefold() for cell in self._grid.within(area))
        for operand, function in formula.ordered:
            for area in swept([operand]):
                is_wide = area.right - area.left > area.bottom - area.top
                by_row = function == "HLOOKUP" or (function != "VLOOKUP" and is_wide)
                self.spelled.append(
                    area._replace(bottom=area.top) if by_row else area._replace(right=area.left)
                )

    def _note_roaming(self, keywords: list[str]) -> None:
        """Any cell may then be read, and a cell's text may be taken for a name."""
        for cell in self._cells:
            cell.is_key = True
        names = {*map(str.casefold, self.names), *self.definitions, *self.tables}
        self._strings |= names | {name.replace("_", " ") for name in names}
        for keyword in keywords:
            operands = parse(keyword, "").operands
            self._strings |= {name for each in operands if isinstance(each, Name) for name in each.columns}

    def _reached(self, areas: list[Area], grid: _Grid) -> Iterator[Cell]:
        """The cells in `areas`, and those that the formulas among them read."""
        waiting = list(dict.fromkeys(areas))
        while waiting:
            for cell in grid.within(waiting.pop(), taking=True):
                yield cell
                if cell.formula:
                    waiting += self.areas(cell.formula.operands, cell.offset)

    def _keep(self, cells: Iterable[Cell], reason: str) -> None:
        by_column: defaultdict[tuple[str, int], list[Cell]] = defaultdict(list)
        for cell in cells:
            if cell.is_wanted and not cell.formula and has_prose(cell.text):
                by_column[cell.sheet, cell.column].append(cell)
            cell.is_wanted = False
        for kept in by_column.values():
            kept.sort(key=lambda cell: cell.row)
            count = f" in {len(kept):,} cells of this column" if len(kept) > 1 else ""
            message = f"{quoted([cell.text for cell in kept])} left untranslated{count}, because {reason}"
            self._draft.warn("untranslated", message, part=self.place(kept[0].address))

    def _warn_of_the_rest(self, formulas: Iterable[tuple[Formula, str]]) -> None:
        by_sheet: defaultdict[str, dict[str, None]] = defaultdict(dict)
        spellings = {name.casefold(): name for name in self.names}
        for formula, sheet in formulas:
            by_sheet[spellings.get(sheet, sheet)] |= dict.fromkeys(
                each for each in formula.strings if each not in formula.keywords
            )
        for sheet, strings in by_sheet.items():
            if shown := list(filter(has_prose, strings)):
                message = f"text inside formulas, rules and lists is left untranslated: {quoted(shown)}"
                self._draft.warn("untranslated", message, part=self.place(sheet))
        names = [name for name in self.names if has_letters(name) and not _USUAL_SHEET_NAME.fullmatch(name)]
        if names and not self._within:
            message = f"sheets keep their names, which formulas and other files refer to: {quoted(names)}"
            self._draft.warn("untranslated", message)

    def cells_at(self, reference: str) -> dict[str, Label]:
        areas = self.areas(parse(reference, "").operands)
        cells = [cell for area in areas for cell in self._grid.within(area)]
        limits.spend(limits.CELLS, len(cells))
        return {cell.text: partial(self.text_of, cell) for cell in cells}

    # What follows is for the time when the draft has been translated.

    @cached_property
    def _keys(self) -> dict[str, str | None]:
        """The translation of each key, or None for one that stays."""
        first: dict[str, Cell] = {}
        for cell in self._cells:
            if cell.is_key and not cell.formula:
                first.setdefault(cell.text.casefold(), cell)
        texts = {key: cell.translation() if cell.translation else cell.text for key, cell in first.items()}
        for key in self._criteria & first.keys():
            if _PATTERN_SIGN.search(texts[key]) and not _PATTERN_SIGN.search(key):
                texts[key] = first[key].text
                message = "left untranslated, because a formula would take the translation for a pattern"
                self._draft.warn("untranslated", message, part=self.place(first[key].address))
        keys: dict[str, str | None] = {key: None for key, cell in first.items() if texts[key] == cell.text}
        taken = self._strings | keys.keys()
        for key, cell in first.items():
            if key in keys:
                continue
            if (text := texts[key]).casefold() in taken:
                while text.casefold() in taken:
                    text = f"{text} ({cell.text})"
                message = f"written as {text!r}, to keep it apart from another text with the same translation"
                self._draft.warn("same-translation", message, part=self.place(cell.address))
            taken.add(text.casefold())
            keys[key] = text
        return keys

    @cached_property
    def _by_text(self) -> dict[str, Cell]:
        return {cell.text: cell for cell in self._cells if cell.translation}

    def key(self, text: str) -> str:
        """For a copy of a key that is kept outside the cells, as a table's column names are."""
        return self._keys.get(text.casefold()) or text

    def copy(self, text: str) -> str:
        """For a copy of some cell's text."""
        if text.casefold() in self._keys or text not in self._by_text:
            return self.key(text)
        return self.text_of(self._by_text[text])

    def text_of(self, cell: Cell) -> str:
        if cell.formula:
            return self._result(cell, cell.formula)
        if cell.translation is None:
            return cell.text
        return self.key(cell.text) if cell.is_key else cell.translation()

    def _result(self, cell: Cell, formula: Formula) -> str:
        """Viewers, and LibreOffice too, show a formula's stored result without working it out again."""
        if cell.text.casefold() in self._strings or not has_letters(cell.text):
            return cell.text
        if formula.compares and cell.text.casefold() in self._keys:
            return self.key(cell.text)
        single = (each for each in self.areas(formula.operands, cell.offset) if each.is_one_cell)
        parts = {
            source.text: self.copy(source.text) if source.formula else self.text_of(source)
            for area in single
            for source in self._grid.within(area)
            if source.text and source.text in cell.text
        }
        if not parts:
            return self.copy(cell.text)
        pattern = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
        return re.sub(pattern, lambda found: parts[found[0]], cell.text)
