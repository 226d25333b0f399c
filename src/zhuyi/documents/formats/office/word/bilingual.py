"""A Word paragraph followed by its translation, which takes no number, page or section of its own."""

import re
from collections.abc import Iterator

from zhuyi.documents.formats.office.labels import Label, attribute_of
from zhuyi.documents.formats.office.package import OpenXmlPackage
from zhuyi.documents.formats.xml_source import XmlSource, prefix_of
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, splice
from zhuyi.parsers.xml import Element, local_name
from zhuyi.support import limits

# Word calls a file damaged if a paragraph's properties are in any other order.
_ORDER = (
    *("pStyle", "keepNext", "keepLines", "pageBreakBefore", "framePr", "widowControl", "numPr"),
    *("suppressLineNumbers", "pBdr", "shd", "tabs", "suppressAutoHyphens", "kinsoku", "wordWrap"),
    *("overflowPunct", "topLinePunct", "autoSpaceDE", "autoSpaceDN", "bidi", "adjustRightInd", "snapToGrid"),
    *("spacing", "ind", "contextualSpacing", "mirrorIndents", "suppressOverlap", "jc", "textDirection"),
    *("textAlignment", "textboxTightWrap", "outlineLvl", "divId", "cnfStyle", "sectPr"),
)


def _value(parent: Element, path: str, name: str = "val") -> str:
    found = parent.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return "" if found is None else attribute_of(found, name)


class Doubler:
    def __init__(self, package: OpenXmlPackage) -> None:
        members = package.of_type("wordprocessingml.styles", "wordprocessingml.numbering")
        roots = list(map(package.root, members))
        self._styles, self._lists, self._designs = (
            {attribute_of(each, key): each for root in roots for each in root.iterfind(f"{{*}}{name}")}
            for name, key in (("style", "styleId"), ("num", "numId"), ("abstractNum", "abstractNumId"))
        )

    def doubled(self, part: XmlSource, paragraph: Element, inner: list[Edit], translation: Label) -> Piece:
        """`inner` are the edits of the paragraph's text boxes."""
        w, span = prefix_of(paragraph), part.spans[paragraph]
        # What ends a section or a page must now come after the translation.
        page_break = _closing_page_break(paragraph)
        moved = [*paragraph.iterfind("{*}pPr/{*}sectPr"), *page_break]
        cuts: list[Edit] = [(part.spans[each].start, part.spans[each].end, "") for each in moved]
        source = splice(part.text, [*inner, *cuts], span.content_start, span.end)
        ending = "".join(f"<{w}r>{part.whole(each)}</{w}r>" for each in page_break)
        first = part.start_tag(paragraph)
        second = re.sub(r'\s\w+:(?:paraId|textId)="\w*"', "", first)
        if local_name(part.root) == "comments":  # replies know a comment by the id of its last paragraph
            first, second = second, first
        properties = self._properties(part, paragraph)
        return concatenate([first, source, second, properties, translation, ending, part.end_tag(paragraph)])

    def _properties(self, part: XmlSource, paragraph: Element) -> str:
        w, holders = prefix_of(paragraph), list(self._with_styles(paragraph))

        def inherited(path: str) -> str:
            return next(filter(None, (_value(holder, f"pPr/{path}") for holder in holders)), "")

        own = {local_name(each): part.whole(each) for each in paragraph.iterfind("{*}pPr/*")}
        if any(holder.find("{*}pPr/{*}pageBreakBefore") is not None for holder in holders):
            own["pageBreakBefore"] = f'<{w}pageBreakBefore {w}val="0"/>'
        if (number := inherited("numPr/numId")) not in ("", "0"):
            own["numPr"] = f'<{w}numPr><{w}numId {w}val="0"/></{w}numPr>'
            levels = self._levels(number, inherited("numPr/ilvl") or "0")
            indents = (
                _value(holder, "pPr/ind", side)
                for holder in (paragraph, *levels, *holders[1:])
                for side in ("left", "start")
            )
            left = next(filter(re.compile("-?[0-9]+").fullmatch, indents), "0")
            own["ind"] = f'<{w}ind {w}left="{left}" {w}firstLine="0"/>'  # under the source's words
        return f"<{w}pPr>{''.join(own.get(name, '') for name in _ORDER)}</{w}pPr>"

    def _with_styles(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        name = _value(paragraph, "pPr/pStyle")
        for _ in range(limits.MAX_DEPTH):
            if name not in self._styles:
                return
            yield self._styles[name]
            name = _value(self._styles[name], "basedOn")

    def _levels(self, number: str, depth: str) -> list[Element]:
        if (entry := self._lists.get(number)) is None:
            return []
        design = self._designs.get(_value(entry, "abstractNumId"), entry)
        levels = (*entry.iter("{*}lvl"), *design.iter("{*}lvl"))
        return [level for level in levels if attribute_of(level, "ilvl") == depth]


def _closing_page_break(paragraph: Element) -> list[Element]:
    shown = [each for each in paragraph.iterfind("{*}r/*") if local_name(each) != "rPr"]
    return [each for each in shown[-1:] if attribute_of(each, "type") in ("page", "column")]
