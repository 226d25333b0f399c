"""What a spreadsheet's formula does with text: which cells it compares, and which it takes apart."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from zhuyi.documents.formats.office.tables.columns import column_number
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.support import limits

LAST_ROW, LAST_COLUMN = 1 << 24, 1 << 14

STRING = r'"(?:[^"]|"")*+"'
QUOTED_NAME = r"'(?:[^']|'')*+'"
_COLUMN_NAME = r"(?:'.|[^\[\]'])"
_CELL = r"\$?[A-Z]{1,3}\$?[0-9]{1,8}"
_TOKEN = re.compile(
    rf"""(?P<string>{STRING})
    | (?:(?P<sheet>{QUOTED_NAME}|[\w.]++)!)?
      (?P<area>{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?[0-9]{{1,8}}:\$?[0-9]{{1,8}})(?![\w(.\[])
    | (?P<table>[\w.\\]*+)(?P<columns>\[(?:{_COLUMN_NAME}|\[{_COLUMN_NAME}*+\])*+\])
    | (?P<function>[\w.]*+)[({{]
    | (?P<name>[\w.\\]++)
    | {QUOTED_NAME} | (?P<sign>[)}},;&=<>])""",
    re.VERBOSE | re.IGNORECASE,
)
_CORNER = re.compile(r"(\$?(?=[A-Z]))?([A-Z]*)(\$?)([0-9]*)", re.IGNORECASE)
_COLUMN = re.compile(rf"\[(@?)((?![#@]){_COLUMN_NAME}++)\]")

_MATCHES = re.compile(
    r"(?:COUNT|SUM|AVERAGE|MAX|MIN)IFS?|[VHX]?LOOKUP|X?MATCH|SWITCH|FILTER|UNIQUE|SORT(?:BY)?|GETPIVOTDATA"
    r"|(?:GROUP|PIVOT)BY|D(?:SUM|COUNTA?|AVERAGE|GET|MAX|MIN|PRODUCT|STDEVP?|VARP?)"
)
_SEARCHES = re.compile(r"(?:FIND|SEARCH)B?")
_TAKES_APART = re.compile(
    r"(?:LEFT|RIGHT|MID|REPLACE)B?|SUBSTITUTE|TEXT(?:BEFORE|AFTER|SPLIT)|REGEX\w*|(?:UNI)?CODE|EXACT"
    r"|(?:DATE|TIME|NUMBER)?VALUE|INDIRECT|ADDRESS|CONVERT|DATEDIF|ARABIC|DECIMAL|HEX2\w+|WEBSERVICE"
)
_READS_ARGUMENT = {"TEXT": 1, "HYPERLINK": 0, "CELL": 0, "IMAGE": 0}  # as a format, an address or a keyword
# These want their second argument sorted, unless the argument at this place is false.
_WANTS_ORDER = {"VLOOKUP": 3, "HLOOKUP": 3, "MATCH": 2, "LOOKUP": 9}


class Area(NamedTuple):
    """Rows and columns count from 1."""

    sheet: str
    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN

    @property
    def is_one_cell(self) -> bool:
        return (self.top, self.left) == (self.bottom, self.right)


class Reference(NamedTuple):
    area: Area
    moves: tuple[bool, ...]  # for each edge, whether it follows a formula that is copied

    def copied(self, rows: int, columns: int) -> Area:
        steps = zip(self.area[1:], (rows, columns, rows, columns), self.moves, strict=True)
        return Area(self.area.sheet, *(int(edge) + step * moves for edge, step, moves in steps))


class Name(NamedTuple):
    """A defined name, or a table with some of its columns."""

    name: str
    columns: tuple[str, ...] = ()


Operand = Reference | Name


@dataclass
class Formula:
    operands: list[Operand] = field(default_factory=list)
    spelled: list[Operand] = field(default_factory=list)  # those whose very letters matter
    ordered: list[tuple[Operand, str]] = field(default_factory=list)  # with the function that wants them so
    criteria: list[Reference] = field(default_factory=list)  # single cells, whose text may be a pattern
    strings: list[str] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)  # looked for inside a cell's text
    keywords: list[str] = field(default_factory=list)  # strings that are never shown
    compares: bool = False
    joins: bool = False
    roams: bool = False  # it works out which cells to read


@dataclass
class _Call:
    name: str
    arguments: list[list[Operand | str]] = field(default_factory=lambda: [[]])
    joins: bool = False


def parse(text: str, sheet: str) -> Formula:
    """`text` is in Excel's notation. What is not understood is passed over."""
    formula, calls, before = Formula(), [_Call("")], ""
    limits.spend(limits.TOKENS, 2)
    for token in _TOKEN.finditer(text):
        limits.spend(limits.SIGNS, 2)
        if token["string"]:
            formula.strings.append(token[0][1:-1].replace('""', '"'))
            calls[-1].arguments[-1].append(formula.strings[-1])
        elif token["function"] is not None:
            calls.append(_Call(token["function"].upper().rpartition(".")[2]))
        elif operand := _operand(token, sheet):
            formula.operands.append(operand)
            calls[-1].arguments[-1].append(operand)
        elif token[0] in ",;":
            calls[-1].arguments.append([])
        elif token[0] in ")}" and len(calls) > 1:
            call = calls.pop()
            limits.spend(limits.BYTES, 10 * sum(map(len, call.arguments)))  # stands for time
            _note(call, formula)
            calls[-1].arguments[-1] += _flat(call.arguments) or [Name(call.name.casefold())]
        elif token[0] == "&" and not re.fullmatch('"[<>=]+"', before):
            calls[-1].joins = formula.joins = True
        elif token[0] in "=<>":
            formula.compares = True
        before = token[0]
    return formula


def _flat(arguments: list[list[Operand | str]]) -> list[Operand | str]:
    return [each for argument in arguments for each in argument]


def _operand(token: re.Match[str], sheet: str) -> Operand | None:
    if token["columns"]:
        names = (re.sub("'(.)", r"\1", found[2]).casefold() for found in _COLUMN.finditer(token["columns"]))
        return Name(token["table"].casefold(), tuple(names))
    if not token["area"]:
        return Name(token["name"].casefold()) if token["name"] else None
    name = token["sheet"] or ""
    name = name[1:-1].replace("''", "'") if name.startswith("'") else name or sheet
    first, _, last = token["area"].partition(":")
    edges, moves = [], []
    for corner, ends in ((first, (1, 1)), (last or first, (LAST_ROW, LAST_COLUMN))):
        fixed_column, column, fixed_row, row = _CORNER.findall(corner)[0]
        edges += [int(row) if row else ends[0], column_number(column) or ends[1]]
        moves += [bool(row and not fixed_row), bool(column and not fixed_column)]
    return Reference(Area(name.casefold(), *edges), tuple(moves))


def _note(call: _Call, formula: Formula) -> None:
    name, arguments = call.name, call.arguments
    strings = [each for each in _flat(arguments) if isinstance(each, str)]
    spelled: list[Operand | str] = []
    formula.roams |= name in ("INDIRECT", "OFFSET")
    if _SEARCHES.fullmatch(name):
        formula.compares = True
        if all(isinstance(each, str) and has_letters(each) for each in arguments[0]):
            formula.fragments += map(fragment_of, strings)
        else:
            spelled = _flat(arguments)
    elif _TAKES_APART.fullmatch(name):
        spelled = _flat(arguments)
    elif name in _READS_ARGUMENT:
        spelled = _flat(arguments[_READS_ARGUMENT[name] :][:1])
    elif _MATCHES.fullmatch(name):
        formula.compares = True
        references = (each for each in _flat(arguments) if isinstance(each, Reference))
        formula.criteria += (each for each in references if each.area.is_one_cell)
        words = list(filter(has_letters, strings))
        formula.fragments += (fragment_of(each) for each in words if re.search("[*?]", each))
        if call.joins or any(re.match("(?!<>)[<>]", each) for each in words):
            spelled = _flat(arguments)
        exact: tuple[list[Name], ...] = ([], [Name("0")], [Name("false")])
        if name in _WANTS_ORDER and not any(each in exact for each in arguments[_WANTS_ORDER[name] :][:1]):
            formula.ordered += ((each, name) for each in _flat(arguments[1:2]) if not isinstance(each, str))
    formula.spelled += (each for each in spelled if not isinstance(each, str))
    formula.keywords += (each for each in spelled if isinstance(each, str))


def fragment_of(pattern: str) -> str:
    """What any text must contain that matches a pattern with wildcards."""
    return max(re.split(r"\.?[*?~]|^[<>=^]+|\$$", pattern), key=len)


def areas_in(text: str, sheet: str) -> list[Area]:
    return [each.area for each in parse(text, sheet).operands if isinstance(each, Reference)]


def with_columns_renamed(text: str, is_table: Callable[[str], bool], rename: Callable[[str], str]) -> str:
    """`Sales[Price]` follows its column's heading, as it does when someone types a new one."""

    def column(found: re.Match[str]) -> str:
        old = re.sub("'(.)", r"\1", found[2])
        if (new := rename(old)) == old:
            return found[0]
        new = re.sub(r"[\[\]#'@]", r"'\g<0>", new)
        return f"[@[{new}]]" if found[1] else f"[{new}]"

    def reference(token: re.Match[str]) -> str:
        if not token["columns"] or not is_table(token["table"].casefold()):
            return token[0]
        return token["table"] + _COLUMN.sub(column, token["columns"])

    return _TOKEN.sub(reference, text)
