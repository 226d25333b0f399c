"""Text with no formatting: a plain cell, a picture's description, a name on a chart."""

import re
from collections.abc import Callable, Iterator

from zhuyi.documents.formats.start_tags import iter_attributes
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, write
from zhuyi.parsers.xml import Element

Label = Callable[[], str]  # gives the text once the draft has been translated

LAYOUT = re.compile(r"(\r\n|[\r\n\t\v])")
_EXAMPLES = 3


def layout_mark(character: str, raw: str) -> Mark:
    return Mark(Role.CUT if character == "\t" else Role.BREAK, raw)


def plain_tokens(text: str) -> Iterator[Token]:
    for index, piece in enumerate(LAYOUT.split(text)):
        if piece:
            yield layout_mark(piece, piece) if index % 2 else Words(piece)


def label(draft: Draft, text: str, line: int, part: str = "") -> Label:
    prose = draft.prose(plain_tokens(text), line, part)
    return lambda: write(prose.tokens, str)


def attribute_of(element: Element, name: str) -> str:
    """Whatever its namespace."""
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), "")


def attribute_edit(source: XmlSource, element: Element, name: str, value: Label) -> Edit:
    """For an attribute that `element` has."""
    attributes = iter_attributes(source.start_tag(element))
    attribute = next(each for each in attributes if each.name.rpartition(":")[2] == name)
    old, start = attribute_of(element, name), source.spans[element].start

    def spelled() -> str:
        if (new := value()) == old:
            return attribute.spelling
        return '"' + re.sub('["\n\t]', lambda found: f"&#{ord(found[0])};", escape_xml(new)) + '"'

    return start + attribute.start, start + attribute.end, spelled


def text_edit(source: XmlSource, element: Element, value: Label) -> Edit:
    """For an element that holds only text, and some of that."""
    span, old, raw = source.spans[element], element.text, source.content(element)
    return span.content_start, span.content_end, lambda: raw if (new := value()) == old else escape_xml(new)


def translated_attributes(
    draft: Draft, source: XmlSource, element: Element, part: str, *names: str
) -> Iterator[Edit]:
    for name in names:
        if text := attribute_of(element, name):
            yield attribute_edit(source, element, name, label(draft, text, 0, part))


def translated_text(draft: Draft, source: XmlSource, element: Element, part: str) -> Iterator[Edit]:
    if element.text and not len(element):
        yield text_edit(source, element, label(draft, element.text, 0, part))


def quoted(texts: list[str]) -> str:
    """The first few, for a warning."""
    texts = list(dict.fromkeys(texts))
    shown = ", ".join(repr(text if len(text) <= 40 else text[:39] + "…") for text in texts[:_EXAMPLES])
    return shown + (f" and {len(texts) - _EXAMPLES:,} more" if len(texts) > _EXAMPLES else "")
