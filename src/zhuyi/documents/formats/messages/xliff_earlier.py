"""Carrying people's work over from the XLIFF file that an earlier run wrote."""

import re
from collections import Counter
from collections.abc import Iterator

from zhuyi.documents.formats.start_tags import iter_attributes, with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, prefix_of
from zhuyi.documents.segments.draft import Draft, MergeError
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.documents.segments.spacing import unwrap
from zhuyi.errors import ZhuyiError
from zhuyi.parsers import xliff
from zhuyi.parsers.xliff import Unit
from zhuyi.parsers.xml import Element, local_name

_DEVELOPERS_NOTES = {"developer", "description", "meaning", "location"}
_UNIT_STATE_ATTRIBUTES = ("approved", "state", "subState", "mq:status")

_Key = tuple[str, ...]


def keyed_units(file: XmlSource, name: str) -> Iterator[tuple[_Key, Unit]]:
    """Ids need be unique only within their file or group, and a segment need have none."""
    seen: Counter[_Key] = Counter()
    for unit in xliff.iter_units(file.root, name):
        path = (unit.element, *unit.element.iterancestors("{*}unit", "{*}file"))
        key = tuple(element.get("id") or element.get("original") or "" for element in path)
        seen[key] += 1
        yield (*key, str(seen[key])), unit


def start_tag_edit(file: XmlSource, element: Element, tag: str) -> Edit:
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

    def carry_over(self, old: Unit, unit: Unit, file: XmlSource) -> Iterator[Edit]:
        assert old.target is not None
        self.namespaces |= {prefix: uri for prefix, uri in old.target.nsmap.items() if prefix}
        tag = file.start_tag(unit.element)
        states = {each.name: each.value for each in iter_attributes(self.file.start_tag(old.element))}
        for name in _UNIT_STATE_ATTRIBUTES:
            if (value := states.get(name)) is not None:
                tag = with_attribute(tag, name, value)
            else:
                tag = re.sub(rf"""\s+{name}\s*=\s*("[^"]*"|'[^']*')""", "", tag)
        yield start_tag_edit(file, unit.element, tag)
        target = self.file.whole(old.target)
        segmented = old.element.find("{*}seg-source")
        if segmented is not None and unit.element.find("{*}seg-source") is None:
            target = self.file.whole(segmented) + self.file.indent(old.target) + target
        if local_name(unit.element) == "trans-unit":
            target += self._added_notes(old.element, unit.element)
        yield target_edit(unit, file, target)
        yield from self._unit_notes(old.element, unit.element, file)

    def _added_notes(self, old: Element, new: Element | None) -> str:
        """The notes that people wrote in the output. The developers' come afresh from the input."""
        known = set() if new is None else {note.text for note in new.iterchildren("{*}note")}
        return "".join(
            self.file.indent(note) + self.file.whole(note)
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
