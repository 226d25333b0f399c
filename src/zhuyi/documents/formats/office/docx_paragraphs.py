"""The paragraphs of a Word document, as tokens and back.

Word splits text into runs wherever it was once edited or spell-checked, even inside a word. Here runs
that look alike are one; the commonest look is the paragraph's own, and every other is a pair of marks.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from zhuyi.documents.formats.xml_source import XmlSource, escape_xml, prefix_of
from zhuyi.documents.segments.draft import Draft, Prose
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, spell, splice
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role, text_of
from zhuyi.parsers.xml import Element, local_name

_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt"}
_LEFT_BY_EDITING = {"proofErr", "lastRenderedPageBreak", "softHyphen"}
_INVISIBLE_PROPERTIES = {"lang", "noProof"}
_BREAKS = {"br": Role.BREAK, "cr": Role.BREAK, "tab": Role.CUT, "ptab": Role.CUT}
_WORDS = {"fldSimple", "oMath", "oMathPara", "sym"}
_CODE_STYLE = re.compile(r'rStyle [^>]*"(?:Verbatim ?Char|HTMLCode|SourceText|Code(?:Char)?|InlineCode)"')
_ICON_FONT = re.compile(r'rFonts [^>]*ascii="(?:Material (?:Icons|Symbols)|Font ?Awesome|Wingdings|Webdings)')
# Word also writes ruby as a field: EQ \* jc2 \o\ad(\s\up 9(reading),base)
_RUBY_FIELD = re.compile(
    r"\s*EQ\b.*\\o\s*(?:\\a\w\s*)?\(\\s\s*\\(?:up|do)\s*\d+\s*\([^()]*\)[,;]([^()]+)\)\s*"
)
_SCRIPTS = {  # LibreOffice may give a position where Word names the script
    "sup": re.compile(r'"superscript"|position \w+:val="[1-9]'),
    "sub": re.compile(r'"subscript"|position \w+:val="-[1-9]'),
}
_LOOK = "look "  # starts the name of a pair that stands for run properties


@dataclass(frozen=True)
class _Text:
    text: str
    look: str  # the properties that show
    properties: str  # the run's own rPr element


@dataclass(frozen=True)
class _FieldPart:
    """A complex field is a row of runs: begin, its instruction, separate, the text shown, end."""

    kind: str
    raw: str
    instruction: _Text | None = None


_Item = _Text | _FieldPart | Mark


class PartReader:
    def __init__(self, part: XmlSource, draft: Draft, name: str) -> None:
        self._part, self._draft, self._name = part, draft, name
        self._namespace = part.root.tag.partition("}")[0] + "}"
        self._w = prefix_of(part.root)
        self._count = 0
        self._warned_of_changes = False

    def edits(self, element: Element) -> Iterator[Edit]:
        """One for each paragraph under `element`. A paragraph sees to those in its own text boxes."""
        for child in element.findall("*"):
            if child.tag == self._namespace + "p":
                span = self._part.spans[child]
                yield span.content_start, span.content_end, self._paragraph(child)
            else:
                yield from self.edits(child)

    def _paragraph(self, paragraph: Element) -> Piece:
        self._count += 1
        number, since = self._count, len(self._draft.passages)
        items = _with_whole_words(self._with_fields_resolved(list(self._items(paragraph))))
        texts = [item for item in items if isinstance(item, _Text)]
        properties = {text.look: text.properties for text in reversed(texts)}
        own_look = _own_look(items)
        prose = self._draft.prose(_tokens(items, own_look), number, self._name)
        piece = partial(self._write, prose, properties, own_look)
        return self._draft.unless_untouched(self._part.content(paragraph), piece, since=since)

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
                yield Mark(Role.OPEN, part.text[outer.start : start], name, standalone=name == "hyperlink")
                yield from self._items(content)
                yield Mark(Role.CLOSE, part.text[end : outer.end], name)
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

    def _run_items(self, run: Element) -> Iterator[_Item]:
        element = run.find("{*}rPr")
        properties = "" if element is None else self._part.whole(element)
        look = "" if element is None else self._look(element)
        for child in run.findall("*"):
            name = local_name(child)
            if name == "rPr" or name in _LEFT_BY_EDITING:
                continue
            if name in ("t", "noBreakHyphen"):
                text = _Text(child.text or "" if name == "t" else "\u2011", look, properties)
                yield self._text_or_mark(text)
                continue
            if name == "ruby":  # the readings are the source's, and go when its words do
                yield from (item for base in child.findall("{*}rubyBase") for item in self._items(base))
                continue
            raw = concatenate([f"<{self._w}r>{properties}", self._with_text_boxes(child), f"</{self._w}r>"])
            if name == "fldChar":
                yield _FieldPart(child.get(self._namespace + "fldCharType", ""), spell(raw))
            elif name == "instrText":
                yield _FieldPart("instruction", spell(raw), _Text(child.text or "", look, properties))
            else:
                yield self._mark(child, raw)

    def _text_or_mark(self, text: _Text) -> _Text | Mark:
        if _ICON_FONT.search(text.look) and text.text.isascii():  # other scripts take another of its fonts
            return Mark(Role.SPOT, self._run(text.text, text.properties))
        if _CODE_STYLE.search(text.look):
            return Mark(Role.WORD, self._run(text.text, text.properties), text=text.text)
        return text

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
            return Mark(Role.CUT if is_page_break else _BREAKS[name], raw)
        if name in _WORDS or name == "sdt":
            shown = "".join(text.text or "" for text in element.iter("{*}t"))
            return Mark(Role.WORD, raw, text=shown.strip() or "#")
        return Mark(Role.SPOT, raw, pinned=name.endswith(("Start", "End", "Reference")))

    def _with_text_boxes(self, element: Element) -> Piece:
        span = self._part.spans[element]
        return splice(self._part.text, self.edits(element), span.start, span.end)

    def _with_fields_resolved(self, items: list[_Item]) -> list[_Text | Mark]:
        """A link's text is prose. Any other field is one word, for Word will compute it again."""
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
            self._run(item.text, item.properties) if isinstance(item, _Text) else item.raw for item in items
        ]
        if instruction.strip().upper().startswith("HYPERLINK") and "separate" in kinds:
            shown = kinds.index("separate") + 1
            opening = Mark(Role.OPEN, concatenate(pieces[:shown]), "field", standalone=True)
            return [opening, *items[shown:-1], Mark(Role.CLOSE, pieces[-1], "field")]
        text = "".join(item.text for item in items if not isinstance(item, _FieldPart)).strip()
        return [Mark(Role.WORD if text else Role.SPOT, concatenate(pieces), text=text)]

    def _run(self, text: str, properties: str) -> str:
        w = self._w
        content = escape_xml(text).replace("\u2011", f'</{w}t><{w}noBreakHyphen/><{w}t xml:space="preserve">')
        return f'<{w}r>{properties}<{w}t xml:space="preserve">{content}</{w}t></{w}r>' if text else ""

    def _write(self, prose: Prose, properties: dict[str, str], own_look: str) -> str:
        parts: list[str] = []
        looks = [own_look]
        for is_words, tokens in groupby(prose.tokens, lambda token: isinstance(token, Words)):
            if is_words:
                parts.append(self._run(text_of(tokens), properties.get(looks[-1], "")))
                continue
            for mark in tokens:
                if isinstance(mark, Mark) and mark.name.startswith(_LOOK):
                    looks = [*looks, mark.name.removeprefix(_LOOK)] if mark.role is Role.OPEN else looks[:-1]
                parts.append(spell(mark.raw or ""))
        return "".join(parts)


def _with_whole_words(items: list[_Text | Mark]) -> list[_Text | Mark]:
    """Move a bookmark that Word left inside a word to the end of it, and join runs that look alike."""
    joined: list[_Text | Mark] = []
    end = 0  # of what has been joined, without the spots after it
    for item in items:
        before = joined[end - 1] if end else None
        if isinstance(item, _Text) and isinstance(before, _Text) and before.look == item.look:
            rest = re.match(r"[a-z\u00df-\u024f\u0430-\u045f]*", item.text)
            if end == len(joined):
                taken = item.text
            else:
                taken = rest[0] if rest and before.text[-1:].isalpha() else ""
            joined[end - 1] = replace(before, text=before.text + taken)
            item = replace(item, text=item.text.removeprefix(taken))
        if isinstance(item, Mark) or item.text:
            joined.append(item)
            end = end if has_role(item, Role.SPOT) else len(joined)
    return joined


def _own_look(items: list[_Text | Mark]) -> str:
    """The commonest look, preferring text outside links, since new words may land anywhere outside them."""
    lengths: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    depth = 0
    for item in items:
        depth += has_role(item, Role.OPEN) - has_role(item, Role.CLOSE)
        if isinstance(item, _Text):
            lengths[depth == 0][item.look] += len(item.text)
    commonest = (lengths[True] or lengths[False]).most_common(1)
    return commonest[0][0] if commonest else ""


def _tokens(items: list[_Text | Mark], own_look: str) -> Iterator[Token]:
    for item in items:
        if isinstance(item, Mark):
            yield item
        elif item.look == own_look:
            yield Words(item.text)
        else:
            script = next((name for name, sign in _SCRIPTS.items() if sign.search(item.look)), "")
            yield from (
                Mark(Role.OPEN, "", _LOOK + item.look, script=script),
                Words(item.text),
                Mark(Role.CLOSE, "", _LOOK + item.look),
            )
