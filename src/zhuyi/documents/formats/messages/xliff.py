"""XLIFF 1.2 and 2.0. Each unit without a target gets one, marked as machine translation."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from zhuyi.documents.formats.messages.syntax import has_parts, message, message_with_codes
from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml, prefix_of
from zhuyi.documents.segments.draft import Draft, MergeError, Writer, names_language
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.documents.segments.spacing import unwrap
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, text_of
from zhuyi.errors import ZhuyiError
from zhuyi.parsers import xliff
from zhuyi.parsers.xliff import Unit
from zhuyi.parsers.xml import XML_LANG, Element, line_of, local_name

_STARTS = {"bpt", "bx", "sc", "sm"}
_ENDS = {"ept", "ex", "ec", "em"}
_SILENT_CODES = {"lb", "pb", "image", "x-br", "xlf:lb", "xlf:pb"}
_DEVELOPERS_NOTES = {"developer", "description", "meaning", "location"}
_LINE_WRAP = re.compile(r"(?<![ \t])[ \t]*+\n\s+")
_UNIT_STATE_ATTRIBUTES = ("approved", "state", "subState")

_Key = tuple[str, ...]


def read(data: bytes, draft: Draft) -> Writer:
    file = XmlSource(data, name=draft.name, encoding=draft.encoding)
    units = dict(_keyed_units(file, draft.name))
    draft.settle_direction([xliff.text_of(unit.source) for unit in units.values()])
    earlier = _Earlier(draft)
    _check_languages(list(units.values()), draft)
    edits: list[Edit] = []
    for key, unit in units.items():
        old = earlier.take(key, unit, file)
        if not unit.translatable:
            continue
        if old and not (unit.has_translation and xliff.is_unreviewed_machine_output(old)):
            edits += earlier.carry_over(old, unit, file)
            draft.kept += 1
        elif unit.has_translation:
            draft.kept += 1
        elif file.content(unit.source).strip():
            edits += _new_target(unit, file, draft)
    earlier.warn_of_the_rest()
    if edits:
        draft.changed = True
        edits += _declarations(file, earlier.namespaces, draft)
    return file.writer(draft, edits)


def _keyed_units(file: XmlSource, name: str) -> Iterator[tuple[_Key, Unit]]:
    """Ids need be unique only within their file or group, and a segment need have none."""
    seen: Counter[_Key] = Counter()
    for unit in xliff.iter_units(file.root, name):
        path = (unit.element, *unit.element.iterancestors("{*}unit", "{*}file"))
        key = tuple(element.get("id") or element.get("original") or "" for element in path)
        seen[key] += 1
        yield (*key, str(seen[key])), unit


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
        yield _start_tag_edit(file, element, tag)


def _start_tag_edit(file: XmlSource, element: Element, tag: str) -> Edit:
    return file.spans[element].start, file.spans[element].content_start, tag


def _segmented_source(unit: Unit) -> Element:
    segmented = unit.element.find("{*}seg-source")
    return unit.source if segmented is None else segmented


def _target_edit(unit: Unit, file: XmlSource, target: Piece) -> Edit:
    if unit.target is not None:
        return file.spans[unit.target].start, file.spans[unit.target].end, target
    source = _segmented_source(unit)
    return file.spans[source].end, file.spans[source].end, lambda: file.indent(source) + spell(target)


def _new_target(unit: Unit, file: XmlSource, draft: Draft) -> Iterator[Edit]:
    source, name = _segmented_source(unit), prefix_of(unit.source) + "target"
    tag = f"<{name}>" if unit.target is None else re.sub(r"\s*/>\Z", ">", file.start_tag(unit.target))
    if "xml:space" in file.start_tag(unit.source) and unit.keeps_space:
        tag = with_attribute(tag, "xml:space", "preserve")
    if unit.target is not None and (old := unit.target.get(XML_LANG)):
        target = draft.translator.target
        tag = with_attribute(tag, "xml:lang", old if names_language(old, target) else str(target))
    unit_tag = file.start_tag(unit.element)
    if local_name(unit.element) == "segment":
        unit_tag = with_attribute(with_attribute(unit_tag, "state", "translated"), "subState", "zhuyi:mt")
    else:
        tag = with_attribute(tag, "state", "needs-review-translation")
        tag = with_attribute(tag, "state-qualifier", "mt-suggestion")
        if unit.element.get("approved") == "yes":
            unit_tag = with_attribute(unit_tag, "approved", "no")
    since, line = len(draft.passages), line_of(source)
    if len(source):
        content = _with_codes(source, file, unit.keeps_space, draft)
    else:
        # With no inline codes, the exporter has left any placeholders and HTML in the text itself.
        text = source.text or ""
        text = text if unit.keeps_space else _LINE_WRAP.sub(lambda gap: _rewrapped(gap, text), text)
        content = partial(_escaped, message(text, draft, line))
    content = draft.unless_untouched(file.content(source), content, since=since)
    yield _start_tag_edit(file, unit.element, unit_tag)
    yield _target_edit(unit, file, lambda: f"{tag}{spell(content)}</{name}>")


def _with_codes(source: Element, file: XmlSource, keeps_space: bool, draft: Draft) -> Piece:
    tokens = list(_tokens(source, file, keeps_space))
    if not has_parts(text_of(token for token in tokens if isinstance(token, Words))):
        return draft.prose(tokens, line_of(source)).piece(escape_xml)
    tokens = [Words("\n") if token.raw == "\n" else token for token in tokens]
    return message_with_codes(tokens, draft, line_of(source), escape_xml)


def _rewrapped(gap: re.Match[str], text: str) -> str:
    """A line end with an indent is the file's layout. A blank line, or one at either end, is kept."""
    if gap[0].count("\n") > 1 or not gap.start() or gap.end() == len(text):
        return gap[0]
    return unwrap(text[gap.start() - 1 : gap.end() + 1])[1:-1]


def _escaped(piece: Piece) -> str:
    return escape_xml(spell(piece))


def _tokens(element: Element, file: XmlSource, keeps_space: bool) -> Iterator[Token]:
    def text_tokens(text: str | None) -> Iterator[Token]:
        for index, part in enumerate(re.split("(\n)", text or "") if keeps_space else [unwrap(text or "")]):
            yield Mark(Role.BREAK, part) if index % 2 else Words(part)

    yield from text_tokens(element.text)
    for child in element:
        name = local_name(child)
        is_protected = child.get("mtype") == "protected" or child.get("translate") == "no" if name else False
        if name in xliff.PAIRED_TAGS and file.end_tag(child) and not is_protected:
            is_sentence = child.get("mtype") == "seg"
            yield Mark(Role.CUT if is_sentence else Role.OPEN, file.start_tag(child), name)
            yield from _tokens(child, file, keeps_space)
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
    return Mark(Role.WORD, raw, text=shown.strip() or f"{{{element.get('id', '')}}}")


class _Earlier:
    """The translations in the output of an earlier run, which people may since have edited."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._units: dict[_Key, Unit] = {}
        self._by_source: dict[str, list[Unit]] = {}
        self._used: set[Unit] = set()
        self._annotated: set[Element] = set()
        self.namespaces: dict[str, str] = {}
        if not draft.previous.strip():
            return
        try:
            self._file = XmlSource(draft.previous, name=draft.previous_name)
            units = dict(_keyed_units(self._file, draft.previous_name))
        except ZhuyiError as error:
            raise MergeError(f"The existing output can't be merged into. {error}") from error
        self._units = {key: unit for key, unit in units.items() if unit.has_translation}
        for unit in self._units.values():
            if draft.is_other_language(language := xliff.declared_languages(unit.element)[1]):
                target = draft.translator.target
                raise MergeError(f"{draft.previous_name} is a translation into {language}, not {target}.")
            self._by_source.setdefault(_signature(unit), []).append(unit)

    def take(self, key: _Key, unit: Unit, file: XmlSource) -> Unit | None:
        """The unit with this id and source; or, as exporters renumber, the only one with this source."""
        if self._units and xliff.is_version_2(self._file.root) != xliff.is_version_2(file.root):
            raise MergeError(f"{self._draft.previous_name} is in another version of XLIFF.")
        alike = self._by_source.get(_signature(unit), [])
        old = self._units.get(key)
        if old is None or _signature(old) != _signature(unit):
            old = alike[0] if len(alike) == 1 and not unit.has_translation else None
        if old:
            self._used.add(old)
        return old

    def carry_over(self, old: Unit, unit: Unit, file: XmlSource) -> Iterator[Edit]:
        assert old.target is not None
        self.namespaces |= {prefix: uri for prefix, uri in old.target.nsmap.items() if prefix}
        tag = file.start_tag(unit.element)
        for name in _UNIT_STATE_ATTRIBUTES:
            if (value := old.element.get(name)) is not None:
                tag = with_attribute(tag, name, value)
            else:
                tag = re.sub(rf"""\s+{name}\s*=\s*("[^"]*"|'[^']*')""", "", tag)
        yield _start_tag_edit(file, unit.element, tag)
        target = self._file.whole(old.target)
        segmented = old.element.find("{*}seg-source")
        if segmented is not None and unit.element.find("{*}seg-source") is None:
            target = self._file.whole(segmented) + self._file.indent(old.target) + target
        if local_name(unit.element) == "trans-unit":
            target += self._added_notes(old.element, unit.element)
        yield _target_edit(unit, file, target)
        yield from self._unit_notes(old.element, unit.element, file)

    def _added_notes(self, old: Element, new: Element | None) -> str:
        """The notes that people wrote in the output. The developers' come afresh from the input."""
        known = set() if new is None else {note.text for note in new.iterchildren("{*}note")}
        return "".join(
            self._file.indent(note) + self._file.whole(note)
            for note in old.iterchildren("{*}note")
            if note.text not in known and (note.get("from") or note.get("category")) not in _DEVELOPERS_NOTES
        )

    def _unit_notes(self, old: Element, segment: Element, file: XmlSource) -> Iterator[Edit]:
        """Version 2 keeps notes on the unit, ahead of its segments."""
        unit, old_unit = segment.getparent(), old.getparent()
        if local_name(segment) != "segment" or unit is None or old_unit is None or unit in self._annotated:
            return
        self._annotated.add(unit)
        notes, old_notes = unit.find("{*}notes"), old_unit.find("{*}notes")
        if old_notes is None or not (added := self._added_notes(old_notes, notes)):
            return
        if notes is not None and file.end_tag(notes):
            yield file.spans[notes].content_end, file.spans[notes].content_end, added
        elif notes is None:
            start = file.spans[next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))].start
            yield start, start, f"<{prefix_of(unit)}notes>{added}</{prefix_of(unit)}notes>"

    def warn_of_the_rest(self) -> None:
        """XLIFF has no place for an obsolete translation, so a person's work is quoted as it is dropped."""
        for unit in self._units.values():
            if (
                unit.target is not None
                and unit not in self._used
                and not xliff.is_unreviewed_machine_output(unit)
            ):
                source, target = (unwrap(xliff.text_of(side)) for side in (unit.source, unit.target))
                self._draft.warn("dropped", f"{source!r} has changed or gone; its translation was {target!r}")


def _signature(unit: Unit) -> str:
    """The source's words and codes, however an editor has since laid them out."""
    parts = [unit.source.text or ""]
    for node in unit.source.iterdescendants():
        code = f"<{local_name(node)} {node.get('id')}>{node.text or ''}" if local_name(node) else ""
        parts += [code, node.tail or ""]
    return unwrap("".join(parts)).strip()
