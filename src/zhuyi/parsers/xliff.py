"""XLIFF 1.x and 2.x: finding the units, and reading them as plain text."""

import re
import zlib
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from lxml import etree

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.xml import Element, local_name

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

# Inline elements that enclose prose. What the others hold is the original format's own code.
PAIRED_TAGS = frozenset({"g", "mrk", "pc"})
TRADOS_DELETION = "x-sdl-deleted"  # the type of a mark round words that a tracked change took out
MEMOQ_MACHINE = "MachineTranslated"
# A unit's attribute `written`, in this namespace, has the fingerprint of each target that a machine wrote.
NAMESPACE = "urn:zhuyi:xliff:1"
_TAG = re.compile(r"""<(/?)(?:[^<>"']|"[^"]*"|'[^']*')*>""")


class Unit(NamedTuple):
    """A `trans-unit` of version 1, or a `segment` of version 2."""

    element: Element
    source: Element
    target: Element | None

    @property
    def translatable(self) -> bool:
        is_locked = _memoq(self.element, "locked") in ("locked", "true")
        return inherited(self.element, "translate") != "no" and not is_locked

    @property
    def state(self) -> str:
        if _memoq(self.element, "status") == "NotStarted":
            return "new"
        return self.element.get("state") or ("" if self.target is None else self.target.get("state", ""))

    @property
    def keeps_space(self) -> bool:
        return inherited(self.source, _XML_SPACE) == "preserve"

    @property
    def has_translation(self) -> bool:
        """False too where the target is only the copy of the source that many tools start from."""
        if self.target is None:
            return False
        text = text_of(self.target).strip()
        if not text:
            return len(self.target) > 0 and not text_of(self.source).strip()  # codes alone, on both sides
        is_copy = text.split() == text_of(self.source).split()
        return not (is_copy and self.state in {"new", "needs-translation", "initial"})


def inherited(element: Element, attribute: str) -> str:
    """The nearest value of `attribute`, on `element` or above it."""
    values = (node.get(attribute) for node in (element, *element.iterancestors()))
    return next((value for value in values if value is not None), "")


def _memoq(element: Element, attribute: str) -> str:
    namespace = element.nsmap.get("mq")
    return element.get(f"{{{namespace}}}{attribute}", "") if namespace else ""


def trados_states(unit: Unit) -> dict[str, Element]:
    """What Trados records of each segment, by the segment's `mid`."""
    states = unit.element.iterfind("{*}seg-defs/{*}seg")
    return {state.get("id", "").replace(" ", "_x0020_"): state for state in states}


def is_trados_draft(state: Element) -> bool:
    """Whether a machine wrote this segment, and nobody has confirmed it."""
    return state.get("conf") == "Draft" and state.get("origin") in ("mt", "nmt")


def is_version_2(root: Element) -> bool:
    return root.get("version", "").startswith("2") or ":document:2" in root.tag


def iter_units(root: Element, name: str) -> Iterator[Unit]:
    if local_name(root) != "xliff":
        raise ZhuyiError(f"{name} is not XLIFF: it starts with <{local_name(root)}>. Export it again.")
    yield from units_in(root, "segment" if is_version_2(root) else "trans-unit")


def units_in(parent: Element, tag: str) -> Iterator[Unit]:
    for element in parent.iter("{*}" + tag):
        source = element.find("{*}source")
        if source is not None:
            yield Unit(element, source, element.find("{*}target"))


def declared_languages(element: Element) -> tuple[str, str]:
    """The source and target languages that hold at `element`. In version 1 each `file` has its own."""
    return (
        inherited(element, "source-language") or inherited(element, "srcLang"),
        inherited(element, "target-language") or inherited(element, "trgLang"),
    )


def names_of(unit: Unit) -> tuple[str, ...]:
    """What names a unit in its file, from the outside in."""
    path = (*reversed(list(unit.element.iterancestors("{*}unit", "{*}file"))), unit.element)
    return tuple(each.get("resname") or each.get("id") or each.get("original") or "" for each in path)


def text_of(element: Element) -> str:
    """The prose of a source or target, without its inline codes."""
    parts = [element.text or ""]
    for child in element:
        if local_name(child) in PAIRED_TAGS and child.get("mtype") != TRADOS_DELETION:
            parts.append(text_of(child))
        elif child.get("ctype") == "lb":
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def fingerprint(content: str) -> str:
    """Of a target's content, as XML: its words and where its codes are, however they are laid out."""

    def code(tag: re.Match[str]) -> str:
        name = re.search(r"""\sid\s*=\s*["']([^"']*)""", tag[0])
        return "</>" if tag[1] else f"<{name[1] if name else ''}>" + "</>" * tag[0].endswith("/>")

    words = re.sub(r"(?s)<!\[CDATA\[(.*?)\]\]>", lambda data: data[1].replace("<", "&lt;"), content)
    return f"{zlib.crc32(''.join(unescape(_TAG.sub(code, words)).split()).encode()):08x}"


def fingerprints(unit: Unit) -> list[str]:
    return inherited(unit.element, f"{{{NAMESPACE}}}written").split()


def is_untouched(unit: Unit) -> bool:
    """Whether a machine wrote the target, and nobody has confirmed it, or edited it and left its state."""
    is_ours = fingerprints(unit) and unit.state.startswith("needs-review")  # perhaps a doubtful match
    if not (is_ours or is_unreviewed_machine_output(unit)) or unit.element.get("approved") == "yes":
        return False
    if unit.target is None or not (written := fingerprints(unit)):
        return True
    whole = etree.tostring(unit.target, encoding="unicode", with_tail=False)
    return fingerprint(_TAG.sub("", whole, count=1).rpartition("</")[0]) in written


def is_unreviewed_machine_output(unit: Unit) -> bool:
    if status := _memoq(unit.element, "status"):
        return status == MEMOQ_MACHINE
    if begun := [state for state in trados_states(unit).values() if state.get("conf")]:
        return all(map(is_trados_draft, begun))
    if unit.target is not None and unit.target.get("state-qualifier") == "mt-suggestion":
        return unit.target.get("state", "").startswith("needs-review")
    return unit.element.get("state") == "translated" and unit.element.get("subState", "").endswith(":mt")
