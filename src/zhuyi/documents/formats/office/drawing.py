"""The text of slides, shapes, charts and SmartArt, which all of Office writes as DrawingML."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from zhuyi.documents.formats.office.fonts import language_tag, retouch_drawing, retouch_theme
from zhuyi.documents.formats.office.labels import (
    Label,
    label,
    text_edit,
    translated_attributes,
    translated_text,
)
from zhuyi.documents.formats.office.package import OpenXmlPackage
from zhuyi.documents.formats.office.runs import Item, Paragraph, Text, items_of
from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml, prefix_of
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit
from zhuyi.documents.segments.tokens import Mark, Role
from zhuyi.parsers.xml import Element, local_name

CHARTS = ("drawingml.chart", "chartex")
SHAPES = ("drawingml.diagramData", "drawingml.diagramDrawing", "drawingml.chartshapes", "drawing")

# Given the reference of a chart's series, the texts of its cells and what becomes of each.
Cells = Callable[[str], dict[str, Label]]

_INVISIBLE_PROPERTIES = {"lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId"}
_DESCRIPTIONS = {"cNvPr": ("descr", "title"), "section": ("name",)}
_CACHES = {"strRef", "multiLvlStrRef", "strLit", "strDim", "txData", "datalabelsRange"}
_SHOWN_PLACEHOLDERS = {"ftr", "hdr"}


def read_part(
    package: OpenXmlPackage, member: str, place: str, cells: Cells | None = None, *, is_master: bool = False
) -> None:
    source = package.source(member)
    reader = DrawingReader(source, package.draft, place, cells, is_master=is_master)
    package.edit(member, source, reader.edits(source.root))
    package.retouches[member] = retouch_drawing


def retouch_themes(package: OpenXmlPackage) -> None:
    package.retouches |= dict.fromkeys(package.of_type("theme", "themeOverride"), retouch_theme)


def warn_of_objects(package: OpenXmlPackage) -> None:
    for member in package.members:
        if "/embeddings/" in member and member not in package.writers:
            package.draft.warn("untranslated", f"the embedded file {member} was left as it is")


def cache_edits(
    source: XmlSource, parent: Element, cells: Cells | None, other: Callable[[str], Label] | None = None
) -> Iterator[Edit]:
    """A chart's copy of some cells must say what they do. `other` translates a text that is in none."""
    for cache in parent.iter(*(f"{{*}}{name}" for name in _CACHES)):
        reference = cache.findtext("{*}f")
        known = cells(reference) if reference and cells else {}
        for value in cache.iter("{*}v", "{*}pt"):
            text = "" if len(value) else value.text or ""
            if text and (translation := known.get(text) or (other(text) if other else None)):
                yield text_edit(source, value, translation)


class DrawingReader:
    def __init__(
        self, source: XmlSource, draft: Draft, place: str, cells: Cells | None, *, is_master: bool = False
    ) -> None:
        self._source, self._draft, self._place = source, draft, place
        self._cells, self._is_master = cells, is_master
        self._label = partial(label, draft, line=0, part=place)
        self._count = 0

    def edits(self, parent: Element) -> Iterator[Edit]:
        for element in parent.findall("*"):
            name = local_name(element)
            if name == "p" and element.find("{*}r") is not None:
                yield self._paragraph(element)
            elif name in _CACHES:
                yield from cache_edits(self._source, element, self._cells, self._label)
            elif (local_name(parent), name) in (("cm", "text"), ("tx", "v"), ("trendline", "name")):
                yield from translated_text(self._draft, self._source, element, self._place)
            elif not self._is_prompt(element):
                names = _DESCRIPTIONS.get(name, ())
                yield from translated_attributes(self._draft, self._source, element, self._place, *names)
                yield from self.edits(element)

    def _is_prompt(self, shape: Element) -> bool:
        """Such as "Click to edit Master title style", which no slide shows."""
        placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph") if self._is_master else None
        return placeholder is not None and placeholder.get("type") not in _SHOWN_PLACEHOLDERS

    def _paragraph(self, element: Element) -> Edit:
        self._count += 1
        prefix, span, since = prefix_of(element), self._source.spans[element], len(self._draft.passages)
        paragraph = Paragraph(self._draft, self._items(element, prefix), self._count, self._place)
        piece = partial(paragraph.write, partial(_translated_run, self._draft, prefix))
        original = self._source.content(element)
        return (
            span.content_start,
            span.content_end,
            self._draft.unless_untouched(original, piece, since=since),
        )

    def _items(self, paragraph: Element, prefix: str) -> Iterator[Item]:
        source = self._source
        for child in paragraph.findall("*"):
            name = local_name(child)
            if name == "r":
                found = child.find("{*}rPr")
                look, properties = ("", "") if found is None else (self._look(found), source.whole(found))
                yield from items_of(
                    Text(child.findtext("{*}t") or "", look, properties), partial(_run, prefix)
                )
            elif name == "br":
                yield Mark(Role.BREAK, source.whole(child))
            elif name.endswith("Pr"):
                yield Mark(Role.CUT, source.whole(child))
            else:  # a field or an equation
                shown = "".join(text.text or "" for text in child.iter("{*}t"))
                yield Mark(Role.WORD, source.whole(child), text=shown.strip() or "#")

    def _look(self, properties: Element) -> str:
        shown = (
            f'{name!s}="{value!s}"' for name, value in properties.items() if name not in _INVISIBLE_PROPERTIES
        )
        return " ".join(sorted(shown)) + self._source.content(properties).strip()


def _run(prefix: str, text: str, properties: str) -> str:
    return f"<{prefix}r>{properties}<{prefix}t>{escape_xml(text)}</{prefix}t></{prefix}r>"


def _translated_run(draft: Draft, prefix: str, text: str, properties: str) -> str:
    if language := language_tag(draft):
        tag, end, rest = (properties or f"<{prefix}rPr/>").partition(">")
        properties = with_attribute(re.sub(r'\serr="\w+"', "", tag) + end, "lang", language) + rest
    return _run(prefix, text, properties)
