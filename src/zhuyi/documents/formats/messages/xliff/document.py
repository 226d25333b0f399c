"""XLIFF 1.2 and 2.0, and Trados's and memoQ's. A unit without a target gets one, marked with its origin."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from html import unescape

from zhuyi.documents.formats.messages.entries import Key, Message, translation
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.grammar.syntax import has_parts
from zhuyi.documents.formats.messages.xliff import remarks
from zhuyi.documents.formats.messages.xliff.earlier import (
    Earlier,
    keyed_units,
    segmented_source,
    start_tag_edit,
    target_edit,
)
from zhuyi.documents.formats.messages.xliff.trados import segment_edits
from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml, prefix_of
from zhuyi.documents.segments.draft import Draft, Writer, names_language
from zhuyi.documents.segments.outcomes import Outcome
from zhuyi.documents.segments.passages import Passage, outcome_of
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.documents.segments.spacing import unwrap
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, text_of
from zhuyi.parsers import xliff
from zhuyi.parsers.xliff import Unit
from zhuyi.parsers.xml import XML_LANG, Element, line_of, local_name

_STARTS = {"bpt", "bx", "sc", "sm"}
_ENDS = {"ept", "ex", "ec", "em"}
_SILENT_CODES = {"lb", "pb", "image", "x-br", "xlf:lb", "xlf:pb"}
_MEMOQ_TAG = re.compile(r'<mq:\w+ [^<>]*?\bval="([^"]*)"')
_LINE_WRAP = re.compile(r"(?<![ \t])[ \t]*+\n\s+")


def read(data: bytes, draft: Draft) -> Writer:
    file = XmlSource(data, name=draft.name, encoding=draft.encoding)
    units = dict(keyed_units(file, draft.name))
    draft.settle_direction([xliff.text_of(unit.source) for unit in units.values()])
    earlier = Earlier(draft)
    _check_languages(list(units.values()), draft)
    edits: list[Edit] = []
    heads = remarks.UnitHeads(file)
    for key, unit in units.items():
        old = earlier.take(key, unit, file)
        if not unit.translatable:
            continue
        since, source = len(draft.passages), segmented_source(unit)
        hand_over = partial(_content, xliff.names_of(unit), source, file, unit.keeps_space, draft)
        is_open = old and draft.has_memory and not unit.has_translation and earlier.is_bare_draft(old, unit)
        if xliff.trados_states(unit) and source is not unit.source:
            segment = partial(_segment, unit, file, draft)
            edits += segment_edits(unit, file, (old, earlier.file) if old else None, draft, segment)
            _check(old or unit, unit, draft)
        elif is_open and (reviewed := draft.if_reviewed(hand_over)):
            edits += _new_target(unit, file, reviewed, draft.passages[since:], draft, heads)
        elif old and not (unit.has_translation and xliff.is_untouched(old)):
            edits += earlier.carry_over(old, unit, file, heads)
            draft.kept += 1
            _check(old, unit, draft)
        elif unit.has_translation:
            draft.kept += 1
            _check(unit, unit, draft)
        elif file.content(unit.source).strip():
            edits += _new_target(unit, file, hand_over(), draft.passages[since:], draft, heads)
    edits += heads.edits()
    earlier.warn_of_the_rest()
    if edits:
        draft.changed = True
        edits += _declarations(file, earlier.namespaces, draft)
    return file.writer(draft, edits)


def _check(translated: Unit, unit: Unit, draft: Draft) -> None:
    """A person's translation of `unit`."""
    if translated.target is None or not translated.has_translation or xliff.is_untouched(translated):
        return
    line, target = line_of(unit.source), translated.target
    if xliff.trados_states(translated) and not all(
        s.get("conf") for s in xliff.trados_states(translated).values()
    ):
        return  # only some of its sentences are translated
    draft.check(xliff.text_of(unit.source), xliff.text_of(target), line, remarks.most_characters(unit))
    own, written = ({code.get("id") for code in side.iter("{*}x", "{*}ph")} for side in (unit.source, target))
    if lost := sorted(filter(None, own - written)):
        draft.warn(
            "placeholder", f"The translation lacks the inline code with the id {', '.join(lost)}.", line
        )


def _check_languages(units: list[Unit], draft: Draft) -> None:
    source = draft.translator.source
    for unit in units:
        declared_source, declared_target = xliff.declared_languages(unit.element)
        if source and declared_source and declared_source[:2].lower() != source.code[:2]:
            draft.warn("language", f"the file says that its source is {declared_source}, not {source}")
        if unit.has_translation and draft.is_other_language(declared_target):
            draft.warn("language", f"the translations already here are in {declared_target}, and were kept")


def _declarations(file: XmlSource, namespaces: dict[str, str], draft: Draft) -> Iterator[Edit]:
    is_version_2 = xliff.is_version_2(file.root)
    for element in (file.root, *file.root.iterchildren("{*}file")):
        tag = file.start_tag(element)
        if element is file.root:
            for prefix in sorted(namespaces.keys() - element.nsmap.keys()):
                tag = with_attribute(tag, f"xmlns:{prefix}", namespaces[prefix])
        name = "trgLang" if is_version_2 else "target-language"
        if (element is file.root) == is_version_2 and (language := draft.language_tag(element.get(name, ""))):
            tag = with_attribute(tag, name, language)
        yield start_tag_edit(
            file, element, partial(_with_namespace, tag, draft) if element is file.root else tag
        )


def _with_namespace(tag: str, draft: Draft) -> str:
    is_used = any(each.outcome.confidence is not None for each in draft.passages)
    return with_attribute(tag, "xmlns:zhuyi", xliff.NAMESPACE) if is_used else tag


def _new_target(
    unit: Unit,
    file: XmlSource,
    content: Piece,
    passages: list[Passage],
    draft: Draft,
    heads: remarks.UnitHeads,
) -> Iterator[Edit]:
    source, name = segmented_source(unit), prefix_of(unit.source) + "target"
    tag = f"<{name}>" if unit.target is None else re.sub(r"\s*/>\Z", ">", file.start_tag(unit.target))
    if "xml:space" in file.start_tag(unit.source) and unit.keeps_space:
        tag = with_attribute(tag, "xml:space", "preserve")
    if unit.target is not None and (old := unit.target.get(XML_LANG)):
        target = draft.translator.target
        tag = with_attribute(tag, "xml:lang", old if names_language(old, target) else str(target))
    prefix, kind = prefix_of(unit.source), local_name(unit.element)
    segment_id = unit.element.get("id") or f"zhuyi-{len(list(unit.element.itersiblings(preceding=True)))}"

    @cache
    def outcome() -> Outcome:
        return remarks.with_width_checked(outcome_of(passages), unit, content, draft)

    def unit_tag() -> str:
        values = _unit_state(unit, outcome())
        if kind == "segment" and outcome().near_match:
            values["id"] = segment_id
        elif kind != "segment" and (written := remarks.fingerprint_of(content, outcome())):
            values[remarks.WRITTEN] = written
        return _with_attributes(file.start_tag(unit.element), values)

    def element() -> str:
        after = [] if kind == "segment" else remarks.after_target(outcome(), prefix)
        parts = [f"{_with_attributes(tag, _target_state(unit, outcome()))}{spell(content)}</{name}>", *after]
        return file.indent(source).join(parts)

    if kind == "segment":
        head = heads.of(unit.element)
        head.notes.append(lambda: "".join(remarks.notes(outcome(), prefix, "category")))
        head.matches.append(lambda: remarks.match_element(outcome(), prefix, segment_id))
        head.fingerprints.append(lambda: remarks.fingerprint_of(content, outcome()))
    yield start_tag_edit(file, unit.element, unit_tag)
    yield target_edit(unit, file, element)


def _unit_state(unit: Unit, outcome: Outcome) -> dict[str, str]:
    if local_name(unit.element) == "segment":
        return {"state": "translated", "subState": "zhuyi:tm" if outcome.is_finished else "zhuyi:mt"}
    if "mq" in unit.element.nsmap:
        return {"mq:status": "PreTranslated" if outcome.is_finished else xliff.MEMOQ_MACHINE}
    return {"approved": "no"} if unit.element.get("approved") == "yes" else {}


def _target_state(unit: Unit, outcome: Outcome) -> dict[str, str]:
    if local_name(unit.element) == "segment" or "mq" in unit.element.nsmap:
        return {}
    qualifier = "leveraged-tm" if outcome.is_from_memory else "mt-suggestion"
    return {
        "state": "translated" if outcome.is_finished else "needs-review-translation",
        "state-qualifier": qualifier,
    }


def _with_attributes(tag: str, values: dict[str, str]) -> str:
    for name, value in values.items():
        tag = with_attribute(tag, name, value)
    return tag


def _segment(unit: Unit, file: XmlSource, draft: Draft, mid: str, source: Element) -> Piece:
    return _content((*xliff.names_of(unit), mid), source, file, True, draft)


def _content(key: Key, source: Element, file: XmlSource, keeps_space: bool, draft: Draft) -> Piece:
    since, line = len(draft.passages), line_of(source)
    if len(source):
        tokens = list(inline_tokens(source, file, keeps_space))
        if has_parts(text_of(token for token in tokens if isinstance(token, Words))):
            message = Message(key, [Words("\n") if token.raw == "\n" else token for token in tokens], line)
        else:
            message = Message(key, tokens, line, Syntax(running_text=True))
    else:
        # With no inline codes, the exporter has left any placeholders and HTML in the text itself.
        text = source.text or ""
        message = Message(
            key, text if keeps_space else _LINE_WRAP.sub(lambda gap: _rewrapped(gap, text), text), line
        )
    piece = translation(message, draft, escape_xml)
    if len(source) and xliff.is_version_2(file.root):
        piece = partial(_with_unique_ids, piece)
    return draft.unless_untouched(file.content(source), piece, since=since)


def _with_unique_ids(content: Piece) -> str:
    """A plural form that was added has copies of another's codes, and version 2 allows no id twice."""
    seen: Counter[str] = Counter()

    def renamed(found: re.Match[str]) -> str:
        seen[found[0]] += 1
        return found[0] if seen[found[0]] == 1 else f"{found[0]}_{seen[found[0]]}"

    names = r"""(?<=\s)(?:id|startRef)=["'][^"']*"""
    return re.sub("<[^<>]*>", lambda tag: re.sub(names, renamed, tag[0]), spell(content))


def _rewrapped(gap: re.Match[str], text: str) -> str:
    """A line end with an indent is the file's layout. A blank line, or one at either end, is kept."""
    if gap[0].count("\n") > 1 or not gap.start() or gap.end() == len(text):
        return gap[0]
    return unwrap(text[gap.start() - 1 : gap.end() + 1])[1:-1]


def inline_tokens(element: Element, file: XmlSource, keeps_space: bool) -> Iterator[Token]:
    def text_tokens(text: str | None) -> Iterator[Token]:
        for index, part in enumerate(re.split("(\n)", text or "") if keeps_space else [unwrap(text or "")]):
            yield Mark(Role.BREAK, part) if index % 2 else Words(part)

    yield from text_tokens(element.text)
    for child in element:
        name = local_name(child)
        is_protected = child.get("mtype") == "protected" or child.get("translate") == "no" if name else False
        if name and child.get("mtype") == xliff.TRADOS_DELETION:
            yield Mark(Role.SPOT, file.whole(child))
        elif name in xliff.PAIRED_TAGS and file.end_tag(child) and not is_protected:
            is_sentence = child.get("mtype") == "seg"
            yield Mark(Role.CUT if is_sentence else Role.OPEN, file.start_tag(child), name)
            yield from inline_tokens(child, file, keeps_space)
            yield Mark(Role.CUT if is_sentence else Role.CLOSE, file.end_tag(child), name)
        elif name:
            yield _code(child, file.whole(child))
        yield from text_tokens(child.tail)


def _code(element: Element, raw: str) -> Mark:
    name = local_name(element)
    kind = element.get("ctype") or element.get("subType") or element.get("type") or ""
    # Angular writes both ends of a tag as <x>, and tells them apart by their ids.
    angular = re.fullmatch(r"(START|CLOSE)_(.+?)(?:_\d+)?", element.get("id", "")) if name == "x" else None
    if angular:
        return Mark(Role.OPEN if angular[1] == "START" else Role.CLOSE, raw, angular[2])
    if name in _STARTS | _ENDS:
        pair = element.get("rid") or element.get("startRef") or element.get("id") or ""
        return Mark(Role.OPEN if name in _STARTS else Role.CLOSE, raw, f"code {pair}")
    if name in ("it", "cp") or kind in _SILENT_CODES or not (name in ("x", "ph") or xliff.text_of(element)):
        return Mark(Role.SPOT, raw, pinned=name == "it")
    shown = element.get("equiv-text") or element.get("equiv") or element.get("disp") or xliff.text_of(element)
    if wrapped := _MEMOQ_TAG.match(shown):
        shown = unescape(wrapped[1])
        if not shown.strip():  # a tab or a line end
            return Mark(Role.BREAK, raw)
    return Mark(Role.WORD, raw, text=shown.strip() or f"{{{element.get('id', '')}}}")
