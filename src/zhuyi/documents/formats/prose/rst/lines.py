"""The lines of a reStructuredText file, whose indents say what belongs to what."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from zhuyi.documents.formats.prose.rst.names import NAME
from zhuyi.documents.segments.spacing import LINE

BULLET = re.compile(r"[-+*•‣⁃](?:\s+|\Z)")
ENUMERATOR = re.compile(r"(\()?(?:\d+|[A-Za-z]|[ivxlcdm]+|[IVXLCDM]+|#)(?(1)\)|[.)])(?:\s+|\Z)")
FIELD = re.compile(r":(?![: ])((?:[^:\\]|\\.|:(?![ `]|\Z))*)(?<! ):(?:\s+|\Z)")
_VALUE = r"(?:[A-Za-z][A-Za-z\d_-]*+|<[^<>]+>)"
_OPTION = rf"(?:[-+][A-Za-z\d](?: ?{_VALUE})?|(?:--|/)[A-Za-z\d][A-Za-z\d_-]*+(?:[ =]{_VALUE})?)"
OPTIONS = re.compile(rf"{_OPTION}(?:, {_OPTION})*(?:\s\s+|\t|\Z)")
VERSE = re.compile(r"\|(?:\s+|\Z)")
ATTRIBUTION = re.compile(r"(?:---?(?!-)|—) *(?=\S)")
EXPLICIT = re.compile(r"(?:\.\.|__)(?:\s+|\Z)")
FOOTNOTE = re.compile(rf"\.\.\s+\[(#?{NAME}|[#*])\](?:\s+|\Z)")
TARGET = re.compile(r"(?:__|\.\.\s+_(?:_|`(?P<phrase>[^`]+)`|(?P<name>(?:\\.|[^\\])+?)) ?:)(?:\s+|\Z)")
DIRECTIVE = re.compile(rf"\.\.\s+(?:\|[^|]+\|\s+)?({NAME}) ?::(?:\s+|\Z)")
RULE = re.compile(r"([!-/:-@\[-`{-~])\1*")


class Line(NamedTuple):
    number: int
    offset: int  # of the text, in the file
    indent: int
    text: str
    hangs: bool = False  # it follows a marker, and the lines below it set the indent of the whole

    @property
    def end(self) -> int:
        return self.offset + len(self.text)

    def after(self, length: int) -> "Line":
        indent = len((" " * self.indent + self.text[:length]).expandtabs())
        return Line(self.number, self.offset + length, indent, self.text[length:])


def lines_of(text: str, first: int) -> Iterator[Line]:
    offset = 0
    for number, line in enumerate(LINE.findall(text), first):
        whole = Line(number, offset, 0, line.rstrip())
        yield whole.after(len(whole.text) - len(whole.text.lstrip()))
        offset += len(line)


def least_indent(lines: Sequence[Line]) -> int:
    return min((line.indent for line in lines if line.text), default=0)


def end_of_indented(lines: Sequence[Line], start: int, indent: int) -> int:
    """Where the lines from `start` on stop being indented by more than `indent`."""
    return next(
        (index for index in range(start, len(lines)) if lines[index].text and lines[index].indent <= indent),
        len(lines),
    )


def first_blank(lines: Sequence[Line], start: int = 0) -> int:
    return next((index for index in range(start, len(lines)) if not lines[index].text), len(lines))


def hanging(lines: Sequence[Line], marker: int) -> list[Line]:
    """What follows the first `marker` characters of `lines`."""
    return [lines[0].after(marker)._replace(indent=least_indent(lines[1:]), hangs=True), *lines[1:]]


def joined(lines: Sequence[Line]) -> str:
    return "\n".join(line.text for line in lines).strip()
