"""gettext catalogues: PO and POT text, and compiled MO.

The parser keeps each entry's own lines, so that a catalogue can be written back with only the changed
entries touched; the PO libraries rewrap the whole file.
"""

import gettext
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.bilingual import BilingualFile, TranslatedUnit
from zhuyi.text.encoding import Decoded, decode

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_STRING = r'"((?:[^"\\]|\\.)*+)"'
_FIELD = re.compile(
    rf"(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*(?P<form>\d{{1,3}})\s*\])?)?"
    rf"(?P<strings>(?:\s*{_STRING})*+)\s*(?:#.*)?"
)
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")
_LETTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_QUOTING = str.maketrans({character: "\\" + letter for letter, character in _LETTERS.items()})
_CHARSET = re.compile(rb"Content-Type:[^\n]*?charset=([\w.:-]+)", re.IGNORECASE)
_MO_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}


@dataclass
class Entry:
    """One message. `comments + original + translation` are its lines as written, with their ends."""

    line: int = 0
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
        lines = (line.strip() for line in self.comments)
        return [
            flag for line in lines if line.startswith("#,") for flag in re.findall(r"[^,\s][^,]*", line[2:])
        ]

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

    def __str__(self) -> str:
        return "".join(map(str, self.entries)) + self.tail


def quote(text: str) -> str:
    return f'"{text.translate(_QUOTING)}"'


def declared_charset(data: bytes) -> str:
    found = _CHARSET.search(data)
    return found[1].decode() if found else ""


def _unescape(text: str, encoding: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if not match[1]:
            return _LETTERS.get(match[2], match[0])
        codes = match[1].split("\\")[1:]
        data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256 for code in codes)
        try:
            return data.decode(encoding)
        except UnicodeError:
            return data.decode("latin-1")

    return _ESCAPE.sub(replace, text)


def read_po(data: bytes, *, name: str, encoding: str | None = None) -> tuple[Decoded, Catalogue]:
    decoded = decode(data, name=name, encoding=encoding, declared=declared_charset(data))
    return decoded, _parse_po(decoded.text, name, decoded.encoding)


def _parse_po(text: str, name: str, encoding: str) -> Catalogue:
    """`encoding` is that of the bytes written as octal or hexadecimal escapes."""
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

    current = ""
    for number, line in enumerate(_LINE.findall(text), 1):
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
        fields[current] += (_unescape(part, encoding) for part in re.findall(_STRING, match["strings"]))
        lines = entries[-1].translation if current.startswith("msgstr") else entries[-1].original
        lines += [*between, line]
        between = []
    if fields:
        close_entry()
    return Catalogue(entries, "".join(between))


def _mo_messages(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    order = _MO_BYTE_ORDERS[data[:4]]
    count, *tables = struct.unpack_from(f"{order}3I", data, 8)
    unread = len(data)  # strings that overlap could otherwise expand without bound
    for index in range(count):
        strings = []
        for table in tables:
            length, start = struct.unpack_from(f"{order}2I", data, table + 8 * index)
            unread -= length
            if start + length > len(data) or unread < 0:
                raise struct.error
            strings.append(data[start : start + length])
        yield strings[0], strings[1]


def parse_mo(data: bytes, *, name: str, encoding: str | None = None) -> Catalogue:
    try:
        messages = list(_mo_messages(data))
        strings = b"\n".join(map(b"\n".join, messages)).translate(None, b"\0\x04")
        encoding = decode(strings, name=name, encoding=encoding, declared=declared_charset(strings)).encoding
        texts = [(key.decode(encoding), value.decode(encoding)) for key, value in messages]
    except (KeyError, struct.error, UnicodeError) as error:
        raise ZhuyiError(f"{name} is not a sound MO file. Give the PO file that it was made from.") from error
    entries = []
    for number, (key, value) in enumerate(texts, 1):
        context, has_context, key = key.rpartition("\x04")
        msgid, has_plural, plural = key.partition("\0")
        entries.append(
            Entry(
                number,
                context if has_context else None,
                msgid,
                plural if has_plural else None,
                value.split("\0"),
            )
        )
    return Catalogue(entries)


def parse_plural_forms(header: str) -> tuple[int, Callable[[int], int]] | None:
    """The number of forms and the function from a count to its form; None for a template's blanks."""
    found = re.search(r"nplurals\s*=\s*([1-9]\d?)\s*;\s*plural\s*=([^;]+)", header)
    if found is None:
        return None
    try:
        rule = gettext.c2py(found[2].strip())
        sound = all(0 <= rule(count) < int(found[1]) for count in range(200))
    except (ValueError, ArithmeticError):
        return None
    return (int(found[1]), rule) if sound else None


def read_po_units(data: bytes, *, name: str, encoding: str | None = None) -> BilingualFile:
    """The finished translations of a PO or MO file. A message with a plural gives two units."""
    if data[:4] in _MO_BYTE_ORDERS or name.lower().endswith(".mo"):
        catalogue = parse_mo(data, name=name, encoding=encoding)
    else:
        _, catalogue = read_po(data, name=name, encoding=encoding)
    found = BilingualFile(
        catalogue.header_field("X-Source-Language") or None, catalogue.header_field("Language") or None
    )
    _, form_of = parse_plural_forms(catalogue.header_field("Plural-Forms")) or (2, lambda count: count != 1)
    for entry in catalogue.entries:
        if entry.is_header:
            continue
        if entry.obsolete:
            found.skipped["obsolete"] += 1
        elif not all(entry.msgstrs):
            found.skipped["untranslated"] += 1
        elif "fuzzy" in entry.flags:
            found.skipped["fuzzy"] += 1
        else:
            sources = {0: entry.msgid}
            if entry.plural is not None:
                sources = {form_of(1): entry.msgid} | {form_of(5): entry.plural}
            found.units += (
                TranslatedUnit(source, entry.msgstrs[form], entry.line)
                for form, source in sources.items()
                if form < len(entry.msgstrs)
            )
    return found
