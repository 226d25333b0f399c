"""XLIFF 1.x and 2.x: finding the units, and reading them as plain text."""

from collections.abc import Iterator
from typing import NamedTuple

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.xml import Element, local_name

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

# Inline elements that enclose prose. What the others hold is the original format's own code.
PAIRED_TAGS = frozenset({"g", "mrk", "pc"})
TRADOS_DELETION = "x-sdl-deleted"  # the type of a mark round words that a tracked change took out
MEMOQ_MACHINE = "MachineTranslated"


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
    for element in root.iter("{*}segment" if is_version_2(root) else "{*}trans-unit"):
        source = element.find("{*}source")
        if source is not None:
            yield Unit(element, source, element.find("{*}target"))


def declared_languages(element: Element) -> tuple[str, str]:
    """The source and target languages that hold at `element`. In version 1 each `file` has its own."""
    return (
        inherited(element, "source-language") or inherited(element, "srcLang"),
        inherited(element, "target-language") or inherited(element, "trgLang"),
    )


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


def is_unreviewed_machine_output(unit: Unit) -> bool:
    if status := _memoq(unit.element, "status"):
        return status == MEMOQ_MACHINE
    if begun := [state for state in trados_states(unit).values() if state.get("conf")]:
        return all(map(is_trados_draft, begun))
    if unit.target is not None and unit.target.get("state-qualifier") == "mt-suggestion":
        return unit.target.get("state", "").startswith("needs-review")
    return unit.element.get("state") == "translated" and unit.element.get("subState", "").endswith(":mt")
