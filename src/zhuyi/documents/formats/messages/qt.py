"""Qt Linguist's .ts files. Existing translations are kept, and new ones are marked unfinished."""

import re
from collections.abc import Iterator

from zhuyi.documents.formats.messages.entries import Key, Message, region_tag, translation, xml_escape_for
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.grammar.plurals import numbers_by_category, omits_count, once_changed
from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.draft import Draft, NoDocument, Writer, names_language
from zhuyi.documents.segments.passages import outcome_of
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words
from zhuyi.parsers.xml import Element, line_of
from zhuyi.text.languages import Language

_SYNTAX = Syntax(
    accelerators=True,
    placeholders=r"%L?(?:\d{1,2}|n)",
    cuts=r"<!DOCTYPE[^<>]*>|<style\b[^<>]*>[^<>]*</style>",  # the head of Qt Designer's rich text
)
# Qt has plural rules of its own. These are the languages for which it counts the forms otherwise than CLDR.
_FORM_COUNTS = {
    code: count
    for count, codes in {
        1: "fa gn hu om tr tt vi",
        2: "aa ab ba br co he km kw la lo oc qu rm rn rw tg to wo",
        3: "dv ga gv mi mk sa",
        4: "mt",
        5: "cy",
    }.items()
    for code in codes.split()
}
_STARTS_WITH_ZERO = ("ar", "cy")


def read(data: bytes, draft: Draft) -> Writer:
    opening = rb"(?s)[\s\x80-\xff]*+(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>]*>\s*)*+<TS[\s>/]"
    if not re.match(opening, data[:100_000].replace(b"\0", b"")):
        raise NoDocument(
            f"{draft.name} is no Qt translation file, and TypeScript or video can't be translated. "
            "Export its messages as .json, .yaml, .po or .xlf."
        )
    file = XmlSource(data, name=draft.name, encoding=draft.encoding)
    live = "not(translation/@type='vanished' or translation/@type='obsolete')"
    messages = [each for each in file.root.iter("message") if each.xpath(f"boolean(source) and {live}")]
    draft.settle_direction([each.findtext("source", "") for each in messages])
    language = file.root.get("language", "")
    is_other = draft.is_other_language(language)
    # In the source language's own file, such as app_en.ts, the translations are the text to translate.
    holds_source = is_other and names_language(language, draft.translator.source)
    contexts = {each: each.findtext("name", "") for each in file.root.iter("context")}
    edits: list[Edit] = []
    for each in messages:
        context = next((contexts[parent] for parent in each.iterancestors("context")), "")
        edits += _message(each, context, file, draft, holds_source)
    if is_other and draft.kept:
        draft.warn("language", f"the translations already here are in {language}, and were kept")

    def start_tag() -> str:
        tag = region_tag(draft.language_tag(language, "_"), "_")
        return (
            with_attribute(file.start_tag(file.root), "language", tag) if tag else file.start_tag(file.root)
        )

    edits.append((file.spans[file.root].start, file.spans[file.root].content_start, start_tag))
    return file.writer(draft, (once_changed(edit, file.text, draft) for edit in edits))


def form_count(language: Language | None) -> int:
    counted = sum(map(bool, numbers_by_category(language).values()))
    return _FORM_COUNTS.get(language.code if language else "", counted or 2)


def _message(
    message: Element, context: str, file: XmlSource, draft: Draft, holds_source: bool
) -> Iterator[Edit]:
    source, old = message.findall("source")[0], message.find("translation")
    is_plural = message.get("numerus") == "yes"
    slots = [] if old is None else old.findall("numerusform") or [old]
    written = [slot for slot in slots if str(slot.xpath("string()")).strip()]
    target = draft.translator.target
    count = form_count(target) if is_plural else 1
    if written and not holds_source:
        draft.kept += 1
        if old is not None and not old.get("type"):
            draft.check(
                source.text or "",
                written[-1].findtext("lengthvariant") or written[-1].text or "",
                line_of(source),
            )
        if len(written) == len(slots):
            return
        count = len(slots)
    elif not written and not file.content(source).strip():
        return
    elif len(slots) > 1 and names_language(file.root.get("language"), target):
        count = len(slots)  # as lupdate made them
    singular, plural = (written[0], written[-1]) if written and holds_source else (source, source)
    if count == 1 or omits_count(file.content(singular), file.content(plural)):
        singular = plural
    key = (
        (message.get("id", ""),)
        if message.get("id")
        else (context, source.text or "", message.findtext("comment", ""))
    )
    first = int(bool(target and target.code in _STARTS_WITH_ZERO))
    forms: list[Piece] = []
    since = len(draft.passages)
    for index in range(count):
        if index < len(slots) and slots[index] in written and not holds_source:
            forms.append(file.whole(slots[index]))
            continue
        text = _text(
            (*key, str(index)) if is_plural else key, singular if index == first else plural, file, draft
        )
        forms.append(concatenate(["<numerusform>", text, "</numerusform>"]) if is_plural else text)
    indent = file.indent(source)
    if is_plural:
        forms = [*(each for form in forms for each in (indent and indent + "    ", form)), indent]
    passages = draft.passages[since:]

    def start_tag() -> str:
        is_finished = outcome_of(passages).is_finished and (holds_source or not written)
        return "<translation>" if is_finished else '<translation type="unfinished">'

    piece = concatenate([start_tag, *forms, "</translation>"])
    if old is None:
        end = file.spans[message.findall("*")[-1]].end
        yield end, end, concatenate([indent, piece])
    else:
        yield file.spans[old].start, file.spans[old].end, piece


def _text(key: Key, element: Element, file: XmlSource, draft: Draft) -> Piece:
    element = next(element.iterchildren("lengthvariant"), element)  # the first is the longest
    tokens: list[Token] = [Words(element.text or "")]
    for child in element:  # <byte> stands for a character that XML can't hold
        tokens += [Mark(Role.SPOT, file.whole(child) if child.tag == "byte" else ""), Words(child.tail or "")]
    content = tokens if len(element) else element.text or ""
    return translation(Message(key, content, line_of(element), _SYNTAX), draft, xml_escape_for(file))
