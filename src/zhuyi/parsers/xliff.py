"""XLIFF 1.x and 2.x: finding the units, and reading them as plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.bilingual import BilingualFile, TranslatedUnit
from zhuyi.parsers.xml import Element, line_of, local_name, parse_xml

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

# Inline elements that enclose prose. What the others hold is the original format's own code.
PAIRED_TAGS = frozenset({"g", "mrk", "pc"})

_UNFINISHED_STATES = {"initial", "new", "needs-translation", "needs-l10n", "needs-adaptation"}


@dataclass(frozen=True)
class Unit:
    """A `trans-unit` of version 1, or a `segment` of version 2."""

    element: Element
    source: Element
    target: Element | None

    @property
    def translatable(self) -> bool:
        return inherited(self.element, "translate") != "no"

    @property
    def state(self) -> str:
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


def inherited(element: Element, attribute: str) -> str | None:
    """The nearest value of `attribute`, on `element` or above it."""
    values = (node.get(attribute) for node in (element, *element.iterancestors()))
    return next((value for value in values if value is not None), None)


def check_root(root: Element, name: str) -> None:
    if local_name(root) != "xliff":
        raise ZhuyiError(f"{name} is not XLIFF: it starts with <{local_name(root)}>. Export it again.")


def is_version_2(root: Element) -> bool:
    return root.get("version", "").startswith("2") or ":document:2" in root.tag


def iter_units(root: Element) -> Iterator[Unit]:
    for element in root.iter("{*}segment" if is_version_2(root) else "{*}trans-unit"):
        source = element.find("{*}source")
        if source is not None:
            yield Unit(element, source, element.find("{*}target"))


def declared_languages(element: Element) -> tuple[str | None, str | None]:
    """The source and target languages that hold at `element`. In version 1 each `file` has its own."""
    return (
        inherited(element, "source-language") or inherited(element, "srcLang") or None,
        inherited(element, "target-language") or inherited(element, "trgLang") or None,
    )


def text_of(element: Element) -> str:
    """The prose of a source or target, without its inline codes."""
    parts = [element.text or ""]
    for child in element:
        if local_name(child) in PAIRED_TAGS:
            parts.append(text_of(child))
        elif child.get("ctype") == "lb":
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def _sentences(unit: Unit, target: Element) -> list[tuple[Element, Element]]:
    """A version 1 unit may be a paragraph whose sentences are marked on both sides."""
    path = "//{*}mrk[@mtype='seg']"
    sources = {mark.get("mid"): mark for mark in unit.element.findall("{*}seg-source" + path)}
    targets = {mark.get("mid"): mark for mark in target.findall("." + path)}
    if sources and sources.keys() == targets.keys():
        return [(source, targets[mid]) for mid, source in sources.items()]
    return [(unit.source, target)]


def read_xliff_units(data: bytes, *, name: str, encoding: str | None = None) -> BilingualFile:
    """The finished translations of an XLIFF file."""
    root = parse_xml(data, name=name, encoding=encoding)
    check_root(root, name)
    units = list(iter_units(root))
    languages = {declared_languages(unit.element) for unit in units if unit.has_translation}
    if len({str(pair).lower() for pair in languages if all(pair)}) > 1:
        listed = ", ".join(sorted(f"{source} to {target}" for source, target in languages))
        raise ZhuyiError(f"{name} holds several language pairs ({listed}). Export each to a file of its own.")
    found = BilingualFile(*max(languages, key=all, default=(None, None)))
    for unit in units:
        if not unit.translatable:
            found.skipped["not to be translated"] += 1
        elif unit.target is None or not unit.has_translation:
            found.skipped["untranslated"] += 1
        elif unit.state in _UNFINISHED_STATES or is_unreviewed_machine_output(unit):
            found.skipped["fuzzy"] += 1
        else:
            for sentence in _sentences(unit, unit.target):
                source, target = map(text_of, sentence)
                if not unit.keeps_space:
                    source, target = (re.sub(r"[ \t\r\n]+", " ", text).strip() for text in (source, target))
                if target.strip():
                    found.units.append(TranslatedUnit(source, target, line_of(sentence[0])))
                else:
                    found.skipped["untranslated"] += 1
    return found


def is_unreviewed_machine_output(unit: Unit) -> bool:
    if unit.target is not None and unit.target.get("state-qualifier") == "mt-suggestion":
        return unit.target.get("state", "").startswith("needs-review")
    return unit.element.get("state") == "translated" and unit.element.get("subState", "").endswith(":mt")
