"""Java's .properties files."""

import re

from zhuyi.documents.formats.messages import escapes
from zhuyi.documents.formats.messages.entries import Message, in_place, line_finder
from zhuyi.documents.formats.messages.grammar.dialects import Syntax, with_printf
from zhuyi.documents.formats.messages.settings import choose_messages
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import splice
from zhuyi.text.encoding import decode

_WRAP = r"\\(?:\r\n?|\n)[ \t\f]*+"
_BLANK = rf"(?:[ \t\f]|{_WRAP})*+"
_ENTRY = re.compile(
    rf"(?P<note>(?:[ \t\f\r\n]|[#!][^\r\n]*+)*+){_BLANK}"
    rf"(?P<key>(?:{_WRAP}|\\.|[^\\=: \t\f\r\n])*+){_BLANK}[=:]?{_BLANK}"
    rf"(?P<value>(?:{_WRAP}|\\.?|[^\\\r\n])*+)"
)
_ARGUMENT = re.compile(r"(?<![${])\{\d+\s*[,}]")
_MESSAGE_FORMAT = Syntax(icu=True, doubled_apostrophes=True, accelerators=True)
_PLAIN = Syntax(positional=True, accelerators=True)


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    text, line_at = source.text, line_finder(source.text)
    entries = [found for found in _ENTRY.finditer(text) if found["value"]]
    values = [
        ((_unescape(found["key"]),), _unescape(found["value"]), line_at(found.start("key")))
        for found in entries
    ]
    # Every Java reads \uXXXX. Only a file that is UTF-8 already shows that its reader takes that too.
    is_unicode = source.encoding.startswith("utf") and not data.isascii()
    numbered = rf"\A |{escapes.UNSEEN}" + ("" if is_unicode else r"|[^ -~]")

    def quote(value: str) -> str:
        return re.sub(r"\A[=:]", r"\\\g<0>", escapes.escape(value, numbered=numbered))

    edits = []
    for found, (key, value, line), is_chosen in zip(
        entries, values, choose_messages(values, draft), strict=True
    ):
        if is_chosen:
            syntax = _MESSAGE_FORMAT if _ARGUMENT.search(value) else with_printf(value, _PLAIN)
            note = re.split(r"\n\s*\n", "\n".join(found["note"].splitlines()) + "\n")[-1]
            edits.append(
                in_place(Message(key, value, line, syntax, note), draft, text, found.span("value"), quote)
            )
    return draft.writer(source, splice(text, edits))


def _unescape(spelling: str) -> str:
    return escapes.unescape(re.sub(rf"{_WRAP}|(\\.)", r"\1", spelling))
