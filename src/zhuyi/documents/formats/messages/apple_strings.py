"""Apple's .strings files: `"key" = "value";`"""

import re
from collections.abc import Iterator
from functools import partial

from zhuyi.documents.formats.messages import escapes, stringsdict
from zhuyi.documents.formats.messages.entries import Message, in_place, line_finder
from zhuyi.documents.formats.messages.grammar.dialects import APPLE, with_printf
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import splice
from zhuyi.errors import ZhuyiError
from zhuyi.text.encoding import decode

_GAP = r"(?:\s|//[^\r\n]*+|/\*.*?\*/)*+"
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[\w$/:.-]++"""
_ENTRY = re.compile(rf"(?s)(?P<key>{_STRING}){_GAP}(?:={_GAP}(?P<value>{_STRING}){_GAP})?;")
_BETWEEN = re.compile(rf"(?s){_GAP}(?:[{{}};]{_GAP})*+")  # the whole may be in braces
_OCTAL = re.compile(r"(\\\\)|\\([0-7]{1,3})")


def read(data: bytes, draft: Draft) -> Writer:
    if stringsdict.is_property_list(data):
        return stringsdict.read(data, draft)
    source = decode(data, name=draft.name, encoding=draft.encoding)
    entries = list(_entries(source.text, draft.name))
    draft.settle_direction([str(message.content) for message, _ in entries])
    edits = [
        # A key with no value stands for itself.
        in_place(message, draft, source.text, found.span("value"), _quote)
        if found["value"]
        else in_place(message, draft, source.text, (found.end("key"),) * 2, partial(_quote, before=" = "))
        for message, found in entries
    ]
    return draft.writer(source, splice(source.text, edits), "utf-8")


def _entries(text: str, name: str) -> Iterator[tuple[Message, re.Match[str]]]:
    line_at, position = line_finder(text), 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        line = line_at(gap.end())
        if not (found := _ENTRY.match(text, gap.end())):
            raise ZhuyiError(
                f'{name}, line {line}: not a "key" = "value"; pair. '
                "Look for a missing semicolon, or a quotation mark that lacks its backslash."
            )
        value = _unquote(found["value"] or found["key"])
        # A comment on the line of the last entry is that entry's.
        note = "\n".join(gap[0].splitlines()[bool(position) :])
        yield Message((_unquote(found["key"]),), value, line, with_printf(value, APPLE), note), found
        position = found.end()


def _unquote(spelling: str) -> str:
    text = spelling[1:-1] if spelling[0] in "\"'" else spelling
    text = _OCTAL.sub(lambda found: found[1] or f"\\u{int(found[2], 8):04x}", text)
    return escapes.unescape(text)


def _quote(text: str, before: str = "") -> str:
    return before + '"' + escapes.escape(text, quoted='"', letter="U") + '"'
