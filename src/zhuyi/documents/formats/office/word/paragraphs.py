"""The paragraphs of a Word document: their runs, links and fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from zhuyi.documents.formats.office.labels import attribute_of, quoted, translated_attributes
from zhuyi.documents.formats.office.references import Bookmarks
from zhuyi.documents.formats.office.runs import Item, Paragraph, Text, items_of
from zhuyi.documents.formats.office.word.bilingual import Doubler
from zhuyi.documents.formats.office.word.runs import run, translated_run
from zhuyi.documents.formats.xml_source import XmlSource, prefix_of
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, spell, splice
from zhuyi.documents.segments.tokens import Mark, Role, has_letters
from zhuyi.parsers.xml import Element, local_name

_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt"}
_LEFT_BY_EDITING = {"proofErr", "lastRenderedPageBreak", "softHyphen"}
_INVISIBLE_PROPERTIES = {"lang", "noProof"}
_BREAKS = {"br": Role.BREAK, "cr": Role.BREAK, "tab": Role.CUT, "ptab": Role.CUT}
_WORDS = {"fldSimple", "oMath", "oMathPara", "sym"}
_DESCRIPTIONS = {"docPr": ("descr", "title"), "textpath": ("string",)}  # the second is a watermark
# These fields repeat text from elsewhere in the document, unless a switch asks for its number.
_CITING_FIELD = re.compile(r"(?is)(?!.*\\[rnw]\b)\s*(?:REF\s+(\S+)|STYLEREF\b)")
_PAGE_FIELD = re.compile(r"(?i)\s*(?:PAGE|PAGEREF|NUMPAGES|SECTIONPAGES)\b")
# Word also writes ruby as a field: EQ \* jc2 \o\ad(\s\up 9(reading),base)
_RUBY_FIELD = re.compile(
    r"\s*EQ\b.*\\o\s*(?:\\a\w\s*)?\(\\s\s*\\(?:up|do)\s*\d+\s*\([^()]*\)[,;]([^()]+)\)\s*"
)


@dataclass(frozen=True)
class _FieldPart:
    """A complex field is a row of runs: begin, its instruction, separate, the text shown, end."""

    kind: str
    raw: str
    instruction: Text | None = None


_Item = Item | _FieldPart


class PartReader:
    def __init__(
        self, part: XmlSource, draft: Draft, name: str, bookmarks: Bookmarks, doubler: Doubler | None
    ) -> None:
        self._part, self._draft, self._name = part, draft, name
        self._bookmarks, self._doubler = bookmarks, doubler
        self._namespace = part.root.tag.partition("}")[0] + "}"
        self._run = partial(run, prefix_of(part.root))
        self._translated_run = partial(translated_run, draft, prefix_of(part.root))
        self._count = 0
        self._warned_of_changes = False
        self._cited: dict[str, str] = {}  # the names of bookmarks, by their ids
        self._inner: list[Edit] = []  # in the text boxes of the paragraph being read
        self._echoes: dict[Mark, Piece] = {}  # all that a translation repeats, when it follows its source

    def edits(self, element: Element) -> Iterator[Edit]:
        """One for each paragraph under `element`. A paragraph sees to those in its own text boxes."""
        for child in element.findall("*"):
            name = local_name(child)
            if child.tag == self._namespace + "p":
                span = self._part.spans[child]
                yield span.start, span.end, self._paragraph(child)
                continue
            if name == "altChunk":
                self._warn(
                    "text inserted from another file was left as it is; save the document in Word first"
                )
            elif name == "sdt":
                self._warn_if_bound(child)
            elif name in _DESCRIPTIONS and not self._doubler:
                yield from translated_attributes(
                    self._draft, self._part, child, self._name, *_DESCRIPTIONS[name]
                )
            yield from self.edits(child)

    def _warn(self, message: str) -> None:
        self._draft.warn("untranslated", message, self._count, self._name)

    def _warn_if_bound(self, control: Element) -> None:
        shown = "".join(text.text or "" for text in control.iter("{*}t"))
        if control.find("{*}sdtPr/{*}dataBinding") is not None and has_letters(shown):
            self._warn(f"Word fills in {quoted([shown])} from the document's properties; translate it there")

    def _paragraph(self, element: Element) -> Piece:
        self._count += 1
        part, number, since = self._part, self._count, len(self._draft.passages)
        outer, self._inner = self._inner, []
        items = self._with_fields_resolved(list(self._items(element)))
        inner, self._inner = self._inner, outer
        paragraph = Paragraph(self._draft, items, number, self._name)
        self._bookmarks.note(paragraph.prose)
        if not self._doubler:
            content = partial(paragraph.write, self._translated_run)
            piece = concatenate([part.start_tag(element), content, part.end_tag(element)])
            return self._draft.unless_untouched(part.whole(element), piece, since=since)
        echo = partial(paragraph.write, self._translated_run, lambda mark: spell(self._echoes.get(mark, "")))
        doubled = self._doubler.doubled(part, element, inner, echo)
        single = splice(part.text, inner, part.spans[element].start, part.spans[element].end)
        return lambda: spell(doubled if paragraph.prose.changed else single)

    def _echoed(self, mark: Mark, echo: Piece | None = None) -> Mark:
        if self._doubler:
            self._echoes[mark] = mark.raw if echo is None else echo
        return mark

    def _items(self, parent: Element) -> Iterator[_Item]:
        part = self._part
        for child in parent.findall("*"):
            name = local_name(child)
            content = child.find("{*}sdtContent") if name == "sdt" else child
            if name == "r":
                yield from self._run_items(child)
            elif name in _CONTAINERS and content is not None and self._holds_prose(child):
                inner = [each for each in content.findall("*") if not local_name(each).endswith("Pr")]
                start, end = part.spans[inner[0]].start, part.spans[inner[-1]].end
                outer = part.spans[child]
                is_link = name == "hyperlink"
                opening = Mark(Role.OPEN, part.text[outer.start : start], name, standalone=is_link)
                closing = Mark(Role.CLOSE, part.text[end : outer.end], name)
                yield self._echoed(opening, None if is_link else "")
                yield from self._items(content)
                yield self._echoed(closing, None if is_link else "")
            elif name == "fldSimple" and child.find("{*}r") is not None:
                instruction = Text(attribute_of(child, "instr"), "", "")
                yield _FieldPart("begin", part.start_tag(child), instruction)
                yield _FieldPart("separate", "")
                yield from self._items(child)
                yield _FieldPart("end", part.end_tag(child))
            elif name == "bookmarkStart" and self._bookmarks.is_cited(cited := attribute_of(child, "name")):
                self._cited[attribute_of(child, "id")] = cited
                yield self._bookmarks.mark(Role.OPEN, part.whole(child), cited)
            elif name == "bookmarkEnd" and (cited := self._cited.pop(attribute_of(child, "id"), "")):
                yield self._bookmarks.mark(Role.CLOSE, part.whole(child), cited)
            elif name == "pPr":
                yield Mark(Role.CUT, part.whole(child))
            elif name not in _LEFT_BY_EDITING and not name.endswith("Pr"):
                yield self._mark(child, self._with_text_boxes(child))

    def _holds_prose(self, container: Element) -> bool:
        # Word refills a bound control from its data, and a citation from its sources.
        is_generated = any(
            container.find(f"{{*}}sdtPr/{{*}}{name}") is not None
            for name in ("dataBinding", "citation", "date")
        )
        return not is_generated and next(container.iter("{*}r"), None) is not None

    def _run_items(self, parent: Element) -> Iterator[_Item]:
        w, element = prefix_of(parent), parent.find("{*}rPr")
        properties = "" if element is None else self._part.whole(element)
        look = "" if element is None else self._look(element)
        for child in parent.findall("*"):
            name = local_name(child)
            if name == "rPr" or name in _LEFT_BY_EDITING:
                continue
            if name in ("t", "noBreakHyphen"):
                text = Text(child.text or "" if name == "t" else "\u2011", look, properties)
                for item in items_of(text, self._run):
                    yield self._echoed(item) if isinstance(item, Mark) else item
                continue
            if name == "ruby":  # the readings are the source's, and go when its words do
                yield from (item for base in child.findall("{*}rubyBase") for item in self._items(base))
                continue
            raw = concatenate([f"<{w}r>{properties}", self._with_text_boxes(child), f"</{w}r>"])
            if name == "fldChar":
                yield _FieldPart(child.get(self._namespace + "fldCharType", ""), spell(raw))
            elif name == "instrText":
                yield _FieldPart("instruction", spell(raw), Text(child.text or "", look, properties))
            else:
                yield self._mark(child, raw)

    def _look(self, properties: Element) -> str:
        shown = (each for each in properties.findall("*") if local_name(each) not in _INVISIBLE_PROPERTIES)
        # A font hint only says which of the run's fonts an ambiguous character takes.
        tags = (re.sub(r'\s+\w+:hint="\w+"', "", self._part.whole(each)) for each in shown)
        return "".join(tag for tag in tags if not re.fullmatch(r"<\w+:rFonts\s*/>", tag))

    def _mark(self, element: Element, raw: Piece) -> Mark:
        name = local_name(element)
        if name in ("del", "moveFrom") and not self._warned_of_changes:
            self._warned_of_changes = True
            message = "tracked deletions stay in the source language; accept or reject the changes first"
            self._draft.warn("tracked-changes", message, self._count, self._name)
        if name in _BREAKS:
            is_page_break = element.get(self._namespace + "type") in ("page", "column")
            return Mark(Role.CUT, raw) if is_page_break else self._echoed(Mark(_BREAKS[name], raw))
        if name in _WORDS or name == "sdt":
            self._warn_if_bound(element)
            shown = "".join(text.text or "" for text in element.iter("{*}t"))
            echo = self._run(shown, "") if name in ("sdt", "fldSimple") else None
            return self._echoed(Mark(Role.WORD, raw, text=shown.strip() or "#"), echo)
        return Mark(Role.SPOT, raw, pinned=name.endswith(("Start", "End", "Reference")))

    def _with_text_boxes(self, element: Element) -> Piece:
        span, edits = self._part.spans[element], list(self.edits(element))
        self._inner += edits
        return splice(self._part.text, edits, span.start, span.end)

    def _with_fields_resolved(self, items: list[_Item]) -> list[Item]:
        """The text of a link or of the contents is prose. Any other field is one word."""
        starts: list[int] = []
        resolved: list[_Item] = []
        for item in items:
            resolved.append(item)
            if isinstance(item, _FieldPart) and item.kind == "begin":
                starts.append(len(resolved) - 1)
            elif isinstance(item, _FieldPart) and item.kind == "end" and starts:
                start = starts.pop()
                resolved[start:] = self._field(resolved[start:])
        # What is left belongs to a field of many paragraphs, such as a table of contents.
        return [Mark(Role.CUT, item.raw) if isinstance(item, _FieldPart) else item for item in resolved]

    def _field(self, items: list[_Item]) -> list[_Item]:
        kinds = [item.kind if isinstance(item, _FieldPart) else "" for item in items]
        runs = [item.instruction for item in items if isinstance(item, _FieldPart) and item.instruction]
        instruction = "".join(run.text for run in runs)
        if ruby := _RUBY_FIELD.fullmatch(instruction):
            return [replace(runs[-1], text=ruby[1])]
        pieces = [
            self._run(item.text, item.properties) if isinstance(item, Text) else item.raw for item in items
        ]
        start = kinds.index("separate") + 1 if "separate" in kinds else len(items) - 1
        shown, keyword = items[start:-1], instruction.strip().upper()
        before, after = concatenate(pieces[:start]), pieces[-1]
        if shown and keyword.startswith("HYPERLINK"):
            opening = self._echoed(Mark(Role.OPEN, before, "field", standalone=True))
            return [opening, *shown, self._echoed(Mark(Role.CLOSE, after, "field"))]
        if shown and keyword.startswith("TOC"):
            return [Mark(Role.CUT, before), *shown, Mark(Role.CUT, after)]
        text = "".join(item.text for item in shown if not isinstance(item, _FieldPart))
        properties = next((item.properties for item in shown if isinstance(item, Text)), "")
        raw = concatenate(pieces)
        echo = raw if _PAGE_FIELD.match(instruction) else self._run(text, properties)
        if (citing := _CITING_FIELD.match(instruction)) and has_letters(text):
            citation = self._bookmarks.citation(citing[1] or "", text, self._count, self._name)
            echo = partial(lambda: self._translated_run(citation(), properties))
            original, translated = raw, concatenate([before, echo, after])
            if not self._doubler:
                raw = partial(lambda: spell(original if citation() == text else translated))
        role = Role.WORD if text.strip() else Role.SPOT
        return [self._echoed(Mark(role, raw, text=text.strip()), echo)]
