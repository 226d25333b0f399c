"""Where each element of an XML file lies in its text, so that one can be replaced and the rest kept."""

import re
from collections.abc import Iterable
from functools import partial
from html import escape
from typing import NamedTuple

from lxml import etree

from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import Edit, splice
from zhuyi.parsers.xml import DECLARATION, Element, decode_xml, parse_xml

_MARKUP = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!(?:[^>\["']|"[^"]*"|'[^']*')*+[>\[]"""
    r"""|(?P<tag><(?:[^>"']++|"[^"]*+"|'[^']*+')*+>)""",
    re.DOTALL,
)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Span(NamedTuple):
    start: int
    content_start: int
    content_end: int
    end: int


class XmlSource:
    def __init__(self, data: bytes, *, name: str, encoding: str | None = None) -> None:
        self._decoded = decode_xml(data, name=name, encoding=encoding)
        self.text = self._decoded.text
        self.root = parse_xml(self.text, name=name)
        self.spans: dict[Element, Span] = {}
        # The text is now known to be well formed, so its start tags are the elements, in order.
        elements = self.root.iter(etree.Element)
        unclosed: list[tuple[Element, int, int]] = []
        for found in _MARKUP.finditer(self.text):
            if not found["tag"]:
                continue
            if found[0].startswith("</"):
                element, start, content_start = unclosed.pop()
                self.spans[element] = Span(start, content_start, *found.span())
            elif found[0].endswith("/>"):
                self.spans[next(elements)] = Span(found.start(), *[found.end()] * 3)
            else:
                unclosed.append((next(elements), *found.span()))

    def whole(self, element: Element) -> str:
        span = self.spans[element]
        return self.text[span.start : span.end]

    def start_tag(self, element: Element) -> str:
        span = self.spans[element]
        return self.text[span.start : span.content_start]

    def content(self, element: Element) -> str:
        span = self.spans[element]
        return self.text[span.content_start : span.content_end]

    def end_tag(self, element: Element) -> str:
        span = self.spans[element]
        return self.text[span.content_end : span.end]

    def indent(self, element: Element) -> str:
        """The white space before `element`, if it starts a line."""
        start = self.spans[element].start
        found = re.search(r"\r?\n[ \t]*\Z", self.text[max(start - 200, 0) : start])
        return found[0] if found else ""

    def writer(self, draft: Draft, edits: Iterable[Edit]) -> Writer:
        edits = list(edits)
        if declared := re.match(DECLARATION, self.text):
            edits.append((*declared.span(1), partial(draft.charset_label, declared[1])))
        return draft.writer(self._decoded, splice(self.text, edits), declared[1] if declared else "utf-8")


def prefix_of(element: Element) -> str:
    return f"{element.prefix}:" if element.prefix else ""


def escape_xml(text: str) -> str:
    return escape(_FORBIDDEN.sub(" ", text), quote=False).replace("\r", "&#13;")
