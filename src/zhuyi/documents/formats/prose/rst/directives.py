"""The prose in the directives of Docutils, Sphinx and their usual extensions."""

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Protocol

from zhuyi.documents.formats.prose.rst.inline import Inline
from zhuyi.documents.formats.prose.rst.lines import (
    FIELD,
    Line,
    end_of_indented,
    first_blank,
    hanging,
    joined,
    least_indent,
)
from zhuyi.documents.formats.prose.rst.names import Names, normal
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.documents.segments.spacing import newline_of, unwrap
from zhuyi.documents.segments.tokens import Words


class Kind(Enum):
    BODY = auto()  # prose, which may start on the directive's own line
    TITLED = auto()  # a title, and prose under it
    NAMED = auto()  # a name, a path or a condition, and prose under it
    VERSIONED = auto()  # a version, and prose after it
    GLOSSARY = auto()
    TOCTREE = auto()
    CSV = auto()
    CODE = auto()  # no prose, and no links either
    UNKNOWN = auto()


_NAMES = {
    Kind.BODY: "attention|caution|danger|error|hint|important|note|tip|warning|seealso|todo"
    "|epigraph|highlights|pull-quote|compound|header|footer|hlist|acks",
    Kind.TITLED: "admonition|topic|sidebar|rubric|centered|contents|(list-|flat-)?table"
    "|dropdown|collapse|details|(group-)?tab|tab-item|(grid-item-)?card",
    Kind.NAMED: r"container|only|ifconfig|figure|(rst-|css)?class|tabs|tab-set|grid(-item)?|div|toggle"
    r"|(py|c|cpp|js|rst|std|http):.+|auto(?!summary)\w+|(class|static|abstract)?method|function"
    "|decorator|data|attribute|property|exception|type|module|(cmd)?option|envvar|confval|describe|object",
    Kind.VERSIONED: "version-?(added|changed|removed|deprecated)|deprecated",
    Kind.GLOSSARY: "glossary",
    Kind.TOCTREE: "toctree",
    Kind.CSV: "csv-table",
    Kind.CODE: r"(source)?code(-block|-tab)?|(literal)?include|math|raw|image|highlight|index|meta"
    r"|autosummary|doctest|test\w+|(di)?graph(viz)?|mermaid|uml|plot|ipython|(default-)?(role|domain)|program"
    r"|currentmodule|\w+author|productionlist|tabularcolumns|sectnum|target-notes|unicode|date|title",
}
_PATTERNS = {kind: re.compile(names, re.IGNORECASE) for kind, names in _NAMES.items()}

_WORDS = re.compile(r"[^\W\d_]{2,},? [^\W\d_]+,? [^\W\d_]{2}|[\u4e00-\u9fff]{4}")
_ENTRY_WITH_A_TITLE = re.compile(r"(.*?\S)\s*<[^<>]*>")
_CSV_CELL = re.compile(r'"((?:""|[^"])*+)"|[^\s,"][^,\r\n]*')
# Fields that hold a name, a type or a setting.
DATA_FIELD = re.compile(
    r"authors?|organization|address|contact|version|revision|status|date|copyright|license|orphan|tocdepth"
    r"|no-?(search|comments)|slug|tags|category|template|lang|url|(last-)?modified|(r|var)?type\b.*|meta .*"
    r"|og:.*|html_\S+",
    re.IGNORECASE,
)


def _kind_of(name: str) -> Kind:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(name)), Kind.UNKNOWN)


class _Blocks(Protocol):
    """The reader of the blocks round a directive."""

    text: str
    draft: Draft
    names: Names
    edits: list[Edit]

    def body(self, lines: list[Line], /) -> None: ...
    def inline(self, lines: list[Line], /) -> Inline | None: ...
    def cell(self, text: str, line: int, /) -> Piece: ...


class DirectiveReader:
    def __init__(self, blocks: _Blocks) -> None:
        self._blocks = blocks

    def read(self, lines: list[Line], marker: re.Match[str]) -> None:
        blocks, name, top = self._blocks, marker[1], lines[0]
        kind, lines = _kind_of(name), hanging(lines, marker.end())
        blank = first_blank(lines, 1)
        start = next((index for index in range(blank) if FIELD.match(lines[index].text)), blank)
        arguments, options, content = lines[:start], _options(lines[start:blank]), lines[blank:]
        if kind is Kind.CSV and options.keys() & {"delim", "quote", "escape", "file", "url"}:
            kind = Kind.UNKNOWN
        if kind in (Kind.TITLED, Kind.CSV):
            title = blocks.inline(arguments)
            if title and name == "contents":  # it is named by its title, as a section is
                gap = newline_of(blocks.text) + " " * top.indent
                blocks.edits.append((top.offset, top.offset, lambda: title.old_name(gap)))
        for option, value in options.items():
            if option == "subtitle" or (option == "caption" and kind is not Kind.TOCTREE):
                blocks.inline(value)
            elif option in ("alt", "caption", "synopsis"):
                self._plain(value, str)
            elif option == "target":
                blocks.names.note_links_in(joined(value))
            elif option == "name":
                blocks.names.explicit.add(normal(joined(value)))
            elif option == "header" and kind is Kind.CSV:
                self._csv(value)
        if kind is Kind.BODY:
            blocks.body(arguments + content)
        elif kind is Kind.VERSIONED and (version := re.match(r"\S*\s*", lines[0].text)):
            blocks.body(hanging(lines, version.end()))
        elif kind in (Kind.TITLED, Kind.NAMED):
            blocks.body(content)
        elif kind is Kind.GLOSSARY:
            self._glossary(content)
        elif kind is Kind.CSV:
            self._csv(content)
        elif kind is Kind.TOCTREE:
            for line in content:
                if entry := _ENTRY_WITH_A_TITLE.fullmatch(line.text):
                    self._plain([line._replace(text=entry[1])], lambda text: text.replace("<", "‹"))
        elif kind is Kind.UNKNOWN:
            self.leave(lines, f"{name} directive")

    def leave(self, lines: list[Line], what: str) -> None:
        self._blocks.names.note_links_in(text := joined(lines))
        if _WORDS.search(text):
            message = f"the text of this {what} was left as it is"
            self._blocks.draft.warn("untranslated", message, lines[0].number)

    def _plain(self, lines: list[Line], escape: Callable[[str], str]) -> None:
        """A text in which markup is not read."""
        if lines := [line for line in lines if line.text]:
            draft, since = self._blocks.draft, len(self._blocks.draft.passages)
            prose = draft.prose([Words(unwrap(joined(lines)))], lines[0].number)
            self._edit(lines[0].offset, lines[-1].end, prose.piece(escape), since)

    def _edit(self, start: int, end: int, piece: Piece, since: int) -> None:
        source = self._blocks.text[start:end]
        self._blocks.edits.append(
            (start, end, self._blocks.draft.unless_untouched(source, piece, since=since))
        )

    def _glossary(self, lines: list[Line]) -> None:
        indent, index = least_indent(lines), 0
        while index < len(lines):
            end = end_of_indented(lines, index, indent)
            self._blocks.body(lines[index:end])
            index = end + 1
        if joined(lines):
            message = "the terms of this glossary were left as they are, since :term: finds them by name"
            self._blocks.draft.warn("untranslated", message, lines[0].number)

    def _csv(self, lines: list[Line]) -> None:
        if not (lines := [line for line in lines if line.text]):
            return
        text, indent = self._blocks.text, least_indent(lines)
        margin = newline_of(text) + " " * indent
        line, position = lines[0].number, lines[0].offset
        for found in _CSV_CELL.finditer(text, position, lines[-1].end):
            line, position = line + text.count("\n", position, found.start()), found.start()
            value = found[0] if found[1] is None else found[1].replace('""', '"')
            value = re.sub(rf"(?:\r\n?|\n) {{0,{indent}}}", "\n", value).strip()
            since = len(self._blocks.draft.passages)
            self._edit(*found.span(), partial(_quoted, self._blocks.cell(value, line), margin), since)


def _options(lines: list[Line]) -> dict[str, list[Line]]:
    options: dict[str, list[Line]] = {}
    value: list[Line] = []
    for line in lines:
        if line.indent <= lines[0].indent and (marker := FIELD.match(line.text)):
            options[marker[1]] = value = [line.after(marker.end())]
        else:
            value.append(line)
    return options


def _quoted(cell: Piece, margin: str) -> str:
    return '"' + spell(cell).replace('"', '""').replace("\n", margin) + '"'
