"""What Zhuyi tells a reviewer in an XLIFF file: its warnings as notes, and the near matches that it used."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from html import unescape

from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml, prefix_of
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.outcomes import Outcome
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.parsers import xliff
from zhuyi.parsers.xliff import Unit
from zhuyi.parsers.xml import Element, line_of

AUTHOR = "zhuyi"
WRITTEN = "zhuyi:written"
MATCHES = "urn:oasis:names:tc:xliff:matches:2.0"
_SIZES = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"


def fingerprint_of(content: Piece, outcome: Outcome) -> str:
    """By which a later run can tell that the target has been edited. Empty for a person's."""
    is_machines = outcome.confidence is not None and not outcome.is_finished
    return xliff.fingerprint(spell(content)) if is_machines else ""


def notes(outcome: Outcome, prefix: str, attribute: str) -> list[str]:
    return [f'<{prefix}note {attribute}="{AUTHOR}">{escape_xml(x)}</{prefix}note>' for x in outcome.remarks]


def _sides(outcome: Outcome, prefix: str) -> str:
    assert outcome.match
    sides = ("source", outcome.match.source), ("target", outcome.match.text)
    return "".join(f"<{prefix}{name}>{escape_xml(text)}</{prefix}{name}>" for name, text in sides)


def after_target(outcome: Outcome, prefix: str) -> list[str]:
    """Version 1's elements."""
    found = notes(outcome, prefix, "from")
    if match := outcome.near_match:
        tag = f'<{prefix}alt-trans match-quality="{match.percent}%" origin="{AUTHOR}">'
        found.append(f"{tag}{_sides(outcome, prefix)}</{prefix}alt-trans>")
    return found


def match_element(outcome: Outcome, prefix: str, segment_id: str) -> str:
    """Version 2's."""
    if not (match := outcome.near_match):
        return ""
    tag = f'<mtc:match xmlns:mtc="{MATCHES}" type="tm" similarity="{match.percent}" origin="{AUTHOR}">'
    return f"{with_attribute(tag, 'ref', f'#{segment_id}')}{_sides(outcome, prefix)}</mtc:match>"


def most_characters(unit: Unit) -> int | None:
    """A width in pixels is no fewer characters, so it serves as a limit too."""
    for element in (unit.element, *unit.element.iterancestors("{*}unit", "{*}group")):
        limit = element.get("maxwidth") or element.get(f"{_SIZES}sizeRestriction", "").rpartition(",")[2]
        if limit.isdecimal() and xliff.inherited(element, "size-unit") in (
            "",
            "char",
            "glyph",
            "col",
            "pixel",
        ):
            return int(limit)
    return None


def with_width_checked(outcome: Outcome, unit: Unit, content: Piece, draft: Draft) -> Outcome:
    if (limit := most_characters(unit)) is None:
        return outcome
    words = unescape(re.sub(r"<(ph|bpt|ept|it)\b[^<>]*(?<!/)>.*?</\1>|<[^<>]*>", "", spell(content)))
    return draft.with_width_checked(outcome, words, limit, line_of(unit.source))


@dataclass
class _Head:
    notes: list[Piece] = field(default_factory=list)
    matches: list[Piece] = field(default_factory=list)
    fingerprints: list[Piece] = field(default_factory=list)


class UnitHeads:
    """Version 2 keeps all this on the unit, ahead of its segments, so it is gathered from them."""

    def __init__(self, file: XmlSource) -> None:
        self._file = file
        self._heads: defaultdict[Element, _Head] = defaultdict(_Head)

    def of(self, segment: Element) -> _Head:
        unit = segment.getparent()
        assert unit is not None
        return self._heads[unit]

    def edits(self) -> Iterator[Edit]:
        for unit, head in self._heads.items():
            span = self._file.spans[unit]
            yield span.start, span.content_start, partial(self._start_tag, unit, head)
            for tag, name, pieces in (
                (f"{{{MATCHES}}}matches", "mtc:matches", head.matches),
                ("{*}notes", f"{prefix_of(unit)}notes", head.notes),
            ):
                yield self._gathered(unit, unit.find(tag), name, pieces)

    def _start_tag(self, unit: Element, head: _Head) -> str:
        tag, own = self._file.start_tag(unit), unit.get(f"{{{xliff.NAMESPACE}}}written", "")
        written = " ".join(dict.fromkeys(" ".join([own, *map(spell, head.fingerprints)]).split()))
        return with_attribute(tag, WRITTEN, written) if written else tag

    def _gathered(self, unit: Element, old: Element | None, name: str, pieces: list[Piece]) -> Edit:
        def content() -> str:
            return "".join(map(spell, pieces))

        spans = self._file.spans
        if old is not None and self._file.end_tag(old):
            return spans[old].content_end, spans[old].content_end, content
        later = ["{*}notes"] * (name == "mtc:matches") + ["{*}originalData", "{*}segment", "{*}ignorable"]
        at = spans[next(unit.iterchildren(*later))].start
        declaration = f' xmlns:mtc="{MATCHES}"' * (name == "mtc:matches")
        return at, at, lambda: content() and f"<{name}{declaration}>{content()}</{name}>"
