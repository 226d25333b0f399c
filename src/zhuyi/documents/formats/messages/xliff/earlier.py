"""Carrying people's work over from the XLIFF file that an earlier run wrote."""

import re
from collections import Counter
from collections.abc import Iterator

from zhuyi.documents.formats.messages.xliff.remarks import AUTHOR, MATCHES, WRITTEN, UnitHeads
from zhuyi.documents.formats.start_tags import iter_attributes, with_attribute
from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.draft import Draft, MergeError
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.documents.segments.spacing import unwrap
from zhuyi.errors import ZhuyiError
from zhuyi.parsers import xliff
from zhuyi.parsers.xliff import Unit
from zhuyi.parsers.xml import Element, local_name

_DEVELOPERS_NOTES = {"developer", "description", "meaning", "location"}
_UNIT_STATE_ATTRIBUTES = ("approved", "state", "subState", "mq:status", WRITTEN)

_Key = tuple[str, ...]


def keyed_units(file: XmlSource, name: str) -> Iterator[tuple[_Key, Unit]]:
    """Ids need be unique only within their file or group, and a segment need have none."""
    seen: Counter[_Key] = Counter()
    for unit in xliff.iter_units(file.root, name):
        path = (unit.element, *unit.element.iterancestors("{*}unit", "{*}file"))
        key = tuple(element.get("id") or element.get("original") or "" for element in path)
        seen[key] += 1
        yield (*key, str(seen[key])), unit


def start_tag_edit(file: XmlSource, element: Element, tag: Piece) -> Edit:
    return file.spans[element].start, file.spans[element].content_start, tag


def segmented_source(unit: Unit) -> Element:
    segmented = unit.element.find("{*}seg-source")
    return unit.source if segmented is None else segmented


def target_edit(unit: Unit, file: XmlSource, target: Piece) -> Edit:
    if unit.target is not None:
        return file.spans[unit.target].start, file.spans[unit.target].end, target
    source = segmented_source(unit)
    return file.spans[source].end, file.spans[source].end, lambda: file.indent(source) + spell(target)


class Earlier:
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
            self.file = XmlSource(draft.previous, name=draft.previous_name)
            units = dict(keyed_units(self.file, draft.previous_name))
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
        if self._units and xliff.is_version_2(self.file.root) != xliff.is_version_2(file.root):
            raise MergeError(f"{self._draft.previous_name} is in another version of XLIFF.")
        alike = self._by_source.get(_signature(unit), [])
        old = self._units.get(key)
        if old is None or _signature(old) != _signature(unit):
            old = alike[0] if len(alike) == 1 and not unit.has_translation else None
        if old:
            self._used.add(old)
        return old

    def is_bare_draft(self, old: Unit, unit: Unit) -> bool:
        """Whether a machine wrote the earlier target, and nobody has added so much as a note."""
        olds, news = (_holder_of_notes(each) for each in (old, unit))
        return xliff.is_untouched(old) and (olds is None or not self._added_notes(olds, news, is_draft=False))

    def carry_over(self, old: Unit, unit: Unit, file: XmlSource, heads: UnitHeads) -> Iterator[Edit]:
        assert old.target is not None
        self.namespaces |= {prefix: uri for prefix, uri in old.target.nsmap.items() if prefix}
        tag = file.start_tag(unit.element)
        states = {each.name: each.value for each in iter_attributes(self.file.start_tag(old.element))}
        for name in _UNIT_STATE_ATTRIBUTES:
            if (value := states.get(name)) is not None:
                tag = with_attribute(tag, name, value)
            else:
                tag = re.sub(rf"""\s+{name}\s*=\s*("[^"]*"|'[^']*')""", "", tag)
        target = self.file.whole(old.target)
        segmented = old.element.find("{*}seg-source")
        if segmented is not None and unit.element.find("{*}seg-source") is None:
            target = self.file.whole(segmented) + self.file.indent(old.target) + target
        if local_name(unit.element) == "trans-unit":
            target += self._added_notes(old.element, unit.element, xliff.is_untouched(old))
            if xliff.is_untouched(old) and unit.element.find("{*}alt-trans") is None:
                matches = old.element.iterfind(f"{{*}}alt-trans[@origin='{AUTHOR}']")
                target += "".join(self.file.indent(each) + self.file.whole(each) for each in matches)
        else:
            tag = self._carry_head(old, unit, heads, tag)
        yield start_tag_edit(file, unit.element, tag)
        yield target_edit(unit, file, target)

    def _added_notes(self, old: Element, new: Element | None, is_draft: bool) -> str:
        """The notes that people wrote in the output, and Zhuyi's on a draft. Developers' come afresh."""
        known = set() if new is None else {note.text for note in new.iterchildren("{*}note")}
        left_out = _DEVELOPERS_NOTES if is_draft else _DEVELOPERS_NOTES | {AUTHOR}
        return "".join(
            self.file.indent(note) + self.file.whole(note)
            for note in old.iterchildren("{*}note")
            if note.text not in known and (note.get("from") or note.get("category")) not in left_out
        )

    def _carry_head(self, old: Unit, new: Unit, heads: UnitHeads, tag: str) -> str:
        """Returns the segment's start tag, which needs its old id if a match refers to that."""
        unit, old_unit, head = new.element.getparent(), old.element.getparent(), heads.of(new.element)
        assert unit is not None
        assert old_unit is not None
        head.fingerprints += xliff.fingerprints(old)
        name = old.element.get("id", "")
        if (
            xliff.is_untouched(old)
            and new.element.get("id", name) == name
            and unit.find("{*}matches") is None
        ):
            for match in old_unit.iterfind(f"{{{MATCHES}}}matches/*[@origin='{AUTHOR}']"):
                if match.get("ref") == f"#{name}":
                    head.matches.append(self.file.whole(match))
                    tag = with_attribute(tag, "id", name)
        if unit not in self._annotated and (notes := old_unit.find("{*}notes")) is not None:
            self._annotated.add(unit)
            is_draft = any(map(xliff.is_untouched, xliff.units_in(old_unit, "segment")))
            head.notes.append(self._added_notes(notes, unit.find("{*}notes"), is_draft))
        return tag

    def warn_of_the_rest(self) -> None:
        """XLIFF has no place for an obsolete translation, so a person's work is quoted as it is dropped."""
        for unit in self._units.values():
            if unit.target is not None and unit not in self._used and not xliff.is_untouched(unit):
                source, target = (unwrap(xliff.text_of(side)) for side in (unit.source, unit.target))
                self._draft.warn("dropped", f"{source!r} has changed or gone; its translation was {target!r}")


def _holder_of_notes(unit: Unit) -> Element | None:
    return unit.element if local_name(unit.element) == "trans-unit" else unit.element.find("../{*}notes")


def _signature(unit: Unit) -> str:
    """The source's words and codes, however an editor has since laid them out."""
    parts = [unit.source.text or ""]
    for node in unit.source.iterdescendants():
        code = f"<{local_name(node)} {node.get('id')}>{node.text or ''}" if local_name(node) else ""
        parts += [code, node.tail or ""]
    return unwrap("".join(parts)).strip()
