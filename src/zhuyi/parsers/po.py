"""gettext catalogues: PO and POT text, and compiled MO.

The parser keeps each entry's own lines, so that a catalogue can be written back with only the changed
entries touched; the PO libraries rewrap the whole file.
"""

import gettext
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from typing import NamedTuple

from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import Decoded, decode

_STRING = r'"((?:[^"\\]|\\.)*+)"'
_FIELD = re.compile(
    rf"(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*(?P<form>\d{{1,3}})\s*\])?)?"
    rf"(?P<strings>(?:\s*{_STRING})*+)\s*(?:#.*)?"
)
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")
_LETTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_QUOTING = str.maketrans({character: "\\" + letter for letter, character in _LETTERS.items()})
_CHARSET = re.compile(rb"Content-Type:[^\n]*?charset=([\w.:-]+)", re.IGNORECASE)
MO_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}


@dataclass
class Entry:
    """One message. `comments + original + translation` are its lines as written, with their ends."""

    line: int
    context: str | None = None
    msgid: str = ""
    plural: str | None = None
    msgstrs: list[str] = field(default_factory=list)
    obsolete: bool = False
    comments: list[str] = field(default_factory=list)  # with the blank lines above the entry
    original: list[str] = field(default_factory=list)  # msgctxt, msgid and msgid_plural
    translation: list[str] = field(default_factory=list)

    @property
    def flags(self) -> list[str]:
        listed = (line.strip()[2:] for line in self.comments if line.lstrip().startswith("#,"))
        return re.findall(r"[^,\s][^,]*", ",".join(listed))

    @property
    def is_header(self) -> bool:
        return not self.msgid and self.context is None and not self.obsolete

    def __str__(self) -> str:
        return "".join(self.comments + self.original + self.translation)


@dataclass
class Catalogue:
    entries: list[Entry]
    tail: str = ""  # whatever follows the last entry

    @property
    def header(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.is_header), None)

    def header_field(self, name: str) -> str:
        """The value of a header field such as `Language`; empty if there is none."""
        text = self.header.msgstrs[0] if self.header else ""
        found = re.search(rf"^{re.escape(name)}:(.*)", text, re.IGNORECASE | re.MULTILINE)
        return found[1].strip() if found else ""


def quote(text: str) -> str:
    return f'"{text.translate(_QUOTING)}"'


def declared_charset(data: bytes) -> str:
    found = _CHARSET.search(data)
    return found[1].decode() if found else ""


def _unescape(strings: str, encoding: str) -> list[str]:
    """`encoding` is that of the bytes written as octal or hexadecimal escapes."""

    def replace(match: re.Match[str]) -> str:
        if not match[1]:
            return _LETTERS.get(match[2], match[0])
        codes = match[1].split("\\")[1:]
        data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256 for code in codes)
        try:
            return data.decode(encoding)
        except UnicodeError:
            return data.decode("latin-1")

    limits.spend(limits.SIGNS, strings.count('"') // 2)
    return [_ESCAPE.sub(replace, text) for text in re.findall(_STRING, strings)]


def read_po(data: bytes, *, name: str, encoding: str | None = None) -> tuple[Decoded, Catalogue]:
    source = decode(data, name=name, encoding=encoding, declared=declared_charset(data))
    entries: list[Entry] = []
    fields: dict[str, list[str]] = {}  # the current entry's strings, by keyword
    between: list[str] = []

    def refuse(line: int, problem: str) -> ZhuyiError:
        return ZhuyiError(f"{name}, line {line}: {problem}. Mend it; `msgfmt -c` lists such faults.")

    def close_entry() -> None:
        entry, values = entries[-1], {keyword: "".join(parts) for keyword, parts in fields.items()}
        entry.msgstrs = [value for keyword, value in values.items() if keyword.startswith("msgstr")]
        if "msgid" not in values or not entry.msgstrs:
            raise refuse(entry.line, "this entry needs both a msgid and a msgstr")
        entry.context, entry.plural = values.get("msgctxt"), values.get("msgid_plural")
        entry.msgid = values["msgid"]
        fields.clear()
        limits.spend(limits.TOKENS)

    current = ""
    for number, line in enumerate(StringIO(source.text, newline=""), 1):
        content = line.strip()
        obsolete = content.startswith("#~") and not content.startswith("#~|")
        content = content[2:].lstrip() if obsolete else content
        match = _FIELD.fullmatch(content)
        if not content or content.startswith("#") or (obsolete and not match):
            between.append(line)
            continue
        if not match or not (match["keyword"] or current):
            raise refuse(number, f"{content[:40]!r} is not gettext syntax")
        if match["keyword"]:
            if current.startswith("msgstr") and not match["keyword"].startswith("msgstr"):
                close_entry()
            if not fields:
                entries.append(Entry(line=number, obsolete=obsolete, comments=between))
                between = []
            current = f"msgstr[{int(match['form'])}]" if match["form"] else match["keyword"]
            if current in fields:
                raise refuse(number, f"a second {current} in one entry")
            fields[current] = []
        fields[current] += _unescape(match["strings"], source.encoding)
        lines = entries[-1].translation if current.startswith("msgstr") else entries[-1].original
        lines += [*between, line]
        between = []
    if fields:
        close_entry()
    return source, Catalogue(entries, "".join(between))


def _mo_strings(data: bytes) -> Iterator[bytes]:
    """Each message's key, and then its translation."""
    order = MO_BYTE_ORDERS[data[:4]]
    count, *tables = struct.unpack_from(f"{order}3I", data, 8)
    limits.spend(limits.PASSAGES, min(count, len(data) // 16))  # a larger count is damage, found below
    unread = len(data)  # strings that overlap could otherwise expand without bound
    for place in (table + 8 * index for index in range(count) for table in tables):
        length, start = struct.unpack_from(f"{order}2I", data, place)
        unread -= length
        if start + length > len(data) or unread < 0:
            raise struct.error
        yield data[start : start + length]


def read_mo(data: bytes, *, name: str, encoding: str | None = None) -> Catalogue:
    """A compiled catalogue has no lines, so each entry's `line` is its number."""
    try:
        strings = list(_mo_strings(data))
        prose = b"\n".join(strings).translate(None, b"\0\x04")
        encoding = decode(prose, name=name, encoding=encoding, declared=declared_charset(prose)).encoding
        texts = [string.decode(encoding).split("\0") for string in strings]
    except (KeyError, struct.error, UnicodeError) as error:
        raise ZhuyiError(f"{name} is not a sound MO file. Give the PO file that it was made from.") from error
    entries = []
    for number, ((key, *others), msgstrs) in enumerate(zip(texts[::2], texts[1::2], strict=True), 1):
        context, has_context, msgid = key.rpartition("\x04")
        plural = others[0] if others else None
        entries.append(Entry(number, context if has_context else None, msgid, plural, msgstrs))
    return Catalogue(entries)


class Plurals(NamedTuple):
    header: str
    forms: int
    form_of: Callable[[int], int]  # from a count


def parse_plural_forms(header: str) -> Plurals | None:
    """None for a template's blanks."""
    found = re.search(r"nplurals\s*=\s*([1-9]\d?)\s*;\s*plural\s*=([^;]+)", header)
    with suppress(ValueError, ArithmeticError):
        if found:
            forms, rule = int(found[1]), gettext.c2py(found[2].strip())
            if all(0 <= rule(count) < forms for count in range(200)):
                return Plurals(header, forms, rule)
    return None
