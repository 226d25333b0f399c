"""The paragraphs of an OpenDocument file. Each stretch of text is a run, with all the spans round it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from zhuyi.documents.formats.office.labels import (
    attribute_of,
    text_edit,
    translated_attributes,
    translated_text,
)
from zhuyi.documents.formats.office.references import Bookmarks
from zhuyi.documents.formats.office.runs import Item, Paragraph, Text, items_of
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, spell, splice
from zhuyi.documents.segments.spacing import unwrap
from zhuyi.documents.segments.tokens import Mark, Role, has_letters
from zhuyi.parsers.xml import Element, local_name
from zhuyi.support import limits

TEXT = "urn:oasis:names:tc:opendocument:xmlns:text:1.0"
PARAGRAPHS = (f"{{{TEXT}}}p", f"{{{TEXT}}}h")

_PLAIN_TEXTS = {"title", "desc", "index-title-template", "header-decl", "footer-decl"}
_LABELS = {  # in attributes
    **dict.fromkeys(("help-message", "error-message"), ("title",)),
    **dict.fromkeys(("button", "checkbox", "radio", "fixed-text"), ("label",)),
}
_BREAKS = {"line-break": Role.BREAK, "tab": Role.CUT}
_CITATIONS = {"bookmark-ref", "reference-ref", "sequence-ref", "chapter"}
_PLAIN_LINK = "plain link"
_ENDS = {"start": Role.OPEN, "end": Role.CLOSE}
_INVISIBLE_PROPERTY = re.compile("rsid|language|country|rfc-|script-type")
_LEADING_SPACE = re.compile(r"\A((?:<[\w.-]+:(?:span|a)\b[^>]*>)*) ")


def number_of(element: Element, name: str) -> int:
    """How many times something is repeated."""
    return int(text) if re.fullmatch("[0-9]{1,9}", text := attribute_of(element, name)) else 1


class PartReader:
    def __init__(self, source: XmlSource, draft: Draft, place: str, bookmarks: Bookmarks) -> None:
        self.source, self.draft, self.place, self._bookmarks = source, draft, place, bookmarks
        # The edits of an element that needs other treatment than a text's, or None.
        self.special: Callable[[Element], Iterable[Edit] | None] = lambda _: None
        self._prefix = next((f"{name}:" for name, uri in source.root.nsmap.items() if uri == TEXT), "text:")
        self._count = self._slides = 0
        self._looks = {
            attribute_of(style, "name"): _look(style)
            for style in source.root.iterfind("{*}automatic-styles/{*}style")
        }

    def edits(self, parent: Element) -> Iterator[Edit]:
        for element in parent.findall("*"):
            name = local_name(element)
            if (special := self.special(element)) is not None:
                yield from special
            elif element.tag in PARAGRAPHS:
                self._count += 1
                span = self.source.spans[element]
                yield (
                    span.content_start,
                    span.content_end,
                    self.paragraph(element, self._count, self.place)[1],
                )
            elif name in _PLAIN_TEXTS and not len(element):
                yield from translated_text(self.draft, self.source, element, self.place)
            elif name == "deletion":
                message = "tracked deletions stay in the source language; accept or reject the changes first"
                self.draft.warn("tracked-changes", message, part=self.place)
            elif name == "object-ole":
                self.draft.warn("untranslated", "an embedded file was left as it is", self._count, self.place)
            elif name != "change-info" and attribute_of(element, "placeholder") != "true":
                if name == "page" and local_name(parent) == "presentation":
                    self._slides += 1
                    self.place, self._count = f"slide {self._slides}", 0
                labels = _LABELS.get(name, ())
                yield from translated_attributes(self.draft, self.source, element, self.place, *labels)
                yield from self.edits(element)

    def paragraph(self, element: Element, line: int, place: str) -> tuple[Paragraph, Piece]:
        """With the piece that spells its content."""
        since = len(self.draft.passages)
        paragraph = Paragraph(self.draft, list(self._items(element, Text("", "", ""))), line, place)
        self._bookmarks.note(paragraph.prose)
        piece = partial(self._write, paragraph)
        return paragraph, self.draft.unless_untouched(self.source.content(element), piece, since=since)

    def _write(self, paragraph: Paragraph) -> str:
        """Slides and cells lose the text of a link that has a span inside it."""
        is_in_link = False

        def spelling(mark: Mark) -> str:
            nonlocal is_in_link
            if mark.name == _PLAIN_LINK:
                is_in_link = mark.role is Role.OPEN
            return spell(mark.raw)

        content = paragraph.write(lambda text, spans: self._run(text, "" if is_in_link else spans), spelling)
        return self._with_first_space(content)

    def plain(self, text: str) -> str:
        """As the content of a paragraph."""
        return self._with_first_space(self._run(text, "")).replace("\t", f"<{self._prefix}tab/>")

    def _with_first_space(self, content: str) -> str:
        return _LEADING_SPACE.sub(rf"\1<{self._prefix}s/>", content)

    def _run(self, text: str, spans: str) -> str:
        spaces = f' <{self._prefix}s {self._prefix}c="{{}}"/>'
        content = re.sub("  +", lambda found: spaces.format(len(found[0]) - 1), escape_xml(text))
        return spans + content + self._closing(spans)

    def _closing(self, spans: str) -> str:
        return f"</{self._prefix}span>" * spans.count("<")

    def _items(self, parent: Element, style: Text) -> Iterator[Item]:
        """`style` has the look and the start tags of the spans round `parent`."""

        def words(text: str) -> Iterator[Item]:
            return items_of(Text(text, style.look, style.properties), self._run) if text else iter(())

        yield from words(unwrap(parent.text or ""))
        for child in parent:
            if local_name(child) == "s":
                limits.spend(limits.BYTES, 4 * number_of(child, "c"))
                yield from words(" " * number_of(child, "c"))
            elif local_name(child) not in ("", "soft-page-break"):
                yield from self._element_items(child, style)
            yield from words(unwrap(child.tail or ""))

    def _element_items(self, element: Element, style: Text) -> Iterator[Item]:
        source, name = self.source, local_name(element)
        is_text, has_content = element.tag.startswith(f"{{{TEXT}}}"), bool(source.content(element))
        if name == "span" and has_content:
            own = attribute_of(element, "style-name")
            look = self._looks.get(own, f'style-name="{own}"')
            yield from self._items(
                element, Text("", style.look + look, style.properties + source.start_tag(element))
            )
        elif name == "ruby":  # the readings are the source's, and go when its words do
            yield from (
                item for base in element.iterfind("{*}ruby-base") for item in self._items(base, style)
            )
        elif is_text and has_content and name == "a" and element.find("{*}span") is None:
            yield Mark(Role.OPEN, style.properties + source.start_tag(element), _PLAIN_LINK, standalone=True)
            yield from self._items(element, style)
            yield Mark(Role.CLOSE, source.end_tag(element) + self._closing(style.properties), _PLAIN_LINK)
        elif is_text and has_content and name in ("a", "meta"):
            yield Mark(Role.OPEN, source.start_tag(element), name, standalone=name == "a")
            yield from self._items(element, style)
            yield Mark(Role.CLOSE, source.end_tag(element), name)
        elif (
            end := re.fullmatch("(?:bookmark|reference-mark)-(start|end)", name)
        ) and self._bookmarks.is_cited(cited := attribute_of(element, "name")):
            yield self._bookmarks.mark(_ENDS[end[1]], source.whole(element), cited)
        else:
            yield self._mark(element, style.properties, is_field=is_text and not len(element))

    def _mark(self, element: Element, spans: str, *, is_field: bool) -> Mark:
        name, span, shown = local_name(element), self.source.spans[element], element.text or ""
        edits = list(self.edits(element))
        if name in _CITATIONS and is_field and has_letters(shown):
            citation = self._bookmarks.citation(
                attribute_of(element, "ref-name"), shown, self._count, self.place
            )
            edits.append(text_edit(self.source, element, citation))
        raw = concatenate(
            [spans, splice(self.source.text, edits, span.start, span.end), self._closing(spans)]
        )
        if name in _BREAKS:
            return Mark(_BREAKS[name], raw)
        if is_field and shown.strip():
            return Mark(Role.WORD, raw, text=shown.strip())
        return Mark(
            Role.SPOT, raw, pinned=name.endswith(("-start", "-end")) or name in ("note", "annotation")
        )


def _look(style: Element) -> str:
    """LibreOffice makes a style for each sitting in which text was typed. Most of them look the same."""
    properties = (
        (str(name).rpartition("}")[2], str(value))
        for holder in style.iterfind("{*}text-properties")
        for name, value in holder.items()
    )
    shown = sorted(f'{name}="{value}"' for name, value in properties if not _INVISIBLE_PROPERTY.search(name))
    parent = attribute_of(style, "parent-style-name")
    return "".join(shown) + (f'style-name="{parent}"' if parent else "")
