"""Apple's .stringsdict files: property lists of plurals, and of variants by device or width."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from zhuyi.documents.formats.messages.entries import Key, Message, in_element
from zhuyi.documents.formats.messages.grammar.dialects import APPLE, Syntax, with_printf
from zhuyi.documents.formats.messages.grammar.plurals import CATEGORIES, Form, plural_edits
from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, splice
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.xml import Element, line_of

_TYPE_KEYS = {"NSStringFormatSpecTypeKey", "NSStringFormatValueTypeKey"}
# In a variable's forms a bare %d is that variable, so it must not be given a number.
_IN_VARIABLE = replace(APPLE, printf=True, positional=False)


def is_property_list(data: bytes) -> bool:
    return bool(re.match(rb"bplist|[\s\x80-\xff]*<", data[:1000].replace(b"\0", b"")))


def read(data: bytes, draft: Draft) -> Writer:
    if data.startswith(b"bplist"):
        raise ZhuyiError(
            f"{draft.name} was compiled for an app. Translate the project's own file, or convert this one "
            "with `plutil -convert xml1`."
        )
    file = XmlSource(data, name=draft.name, encoding=draft.encoding)
    top = file.root.find("dict")
    if file.root.tag != "plist" or top is None:
        raise ZhuyiError(f"{draft.name} is not a property list of messages. Save it again from Xcode.")
    texts = [element.text or "" for element in top.iter("string")]
    draft.settle_direction([text for text in texts if not text.startswith("NSString")])
    return file.writer(draft, _dictionary((), top, file, draft))


def _dictionary(key: Key, element: Element, file: XmlSource, draft: Draft) -> Iterator[Edit]:
    children = element.findall("*")
    names, values = children[::2], children[1::2]
    if len(names) != len(values) or any(name.tag != "key" for name in names):
        raise ZhuyiError(
            f"{draft.name}, line {line_of(element)}: a <key> in this <dict> lacks its value, or a value its "
            "key. Mend it, and try again."
        )
    is_variable = any(name.text in _TYPE_KEYS for name in names)
    is_plural = any(value.text == "NSStringPluralRuleType" for value in values)

    def string(label: str, value: Element, syntax: Syntax) -> Edit:
        text = str(value.xpath("string()"))
        message = Message((*key, label), text, line_of(value), with_printf(text, syntax))
        return in_element(message, draft, file, value)

    def form(name: Element, value: Element, label: str) -> Piece:
        span = file.spans[name]
        edits = [(span.content_start, span.content_end, label), string(label, value, _IN_VARIABLE)]
        return splice(file.text, edits, span.start, file.spans[value].end)

    forms = []
    for name, value in zip(names, values, strict=True):
        label = name.text or ""
        if value.tag == "dict":
            yield from _dictionary((*key, label), value, file, draft)
        elif value.tag == "string" and is_plural and label in CATEGORIES:
            start, end = file.spans[name].start, file.spans[value].end
            forms.append(Form(label, value.text or "", start, end, partial(form, name, value)))
        elif value.tag == "string" and label not in _TYPE_KEYS:
            yield string(label, value, _IN_VARIABLE if is_variable else APPLE)
    yield from plural_edits(file.text, forms, draft, keep=["zero"])
