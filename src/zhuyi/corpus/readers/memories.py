"""Pairs from translators' files: TMX, XLIFF and gettext catalogues."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from zhuyi.corpus.pairs import Pair, Request, counted
from zhuyi.corpus.readers.columns import are_swapped
from zhuyi.corpus.readers.labels import closeness, closest_two, language_of_code
from zhuyi.corpus.readers.locating import Input
from zhuyi.errors import ZhuyiError
from zhuyi.parsers import po, xliff
from zhuyi.parsers.xml import XML_LANG, Element, iter_elements, line_of, local_name, parse_xml
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language

# What these hold is the original format's own code, not prose.
_TMX_CODES = {"bpt", "ept", "it", "ph", "ut"}
_LAYOUT = re.compile(r"(?<![ \t])[ \t]*+\n[ \t\n]*| {2,}")
_LINE_BREAK_CODE = re.compile(r"\s*(?:<br\b|\\par\b|\\line\b|\\tab\b)", re.IGNORECASE)
_UNFINISHED_STATES = {"initial", "new", "needs-translation", "needs-l10n", "needs-adaptation"}

_Unit = Pair | str  # or why it was skipped


def read_tmx(file: Input, request: Request) -> Iterator[Pair]:
    """In file order, except that the translations of one text are put oldest first."""
    pairs: list[Pair] = []
    dates: list[str] = []
    tags: set[str] = set()
    lacking = 0
    for unit in iter_elements(file.stream, "tu", name=file.name, encoding=file.encoding):
        variants = unit.findall("{*}tuv")
        unit_tags = tuple(variant.get(XML_LANG) or variant.get("lang") or "" for variant in variants)
        tags.update(unit_tags)
        places = _places(unit_tags, request.source, request.target)
        if places is None:
            lacking += 1
            continue
        source, target = (variants[place] for place in places)
        pairs.append(Pair(_segment(source), _segment(target), line_of(unit)))
        dates.append(max(_date(unit), _date(source), _date(target)))
    if lacking and not pairs:
        raise _other_languages(file.name, ", ".join(sorted(tags)), request)
    if lacking:
        notify(f"{file.name}: skipped {counted(lacking, 'unit')} without both languages.")
    return _oldest_first(pairs, dates)


def read_gettext(file: Input, request: Request) -> Iterator[Pair]:
    """The finished translations of a PO or MO file. A message with a plural gives two pairs."""
    data = file.read()
    if data[:4] in po.MO_BYTE_ORDERS or file.suffix == ".mo":
        catalogue = po.read_mo(data, name=file.name, encoding=file.encoding)
    else:
        _, catalogue = po.read_po(data, name=file.name, encoding=file.encoding)
    plurals = po.parse_plural_forms(catalogue.header_field("Plural-Forms"))
    one, many = map(plurals.form_of, (1, 5)) if plurals else (0, 1)
    units: list[_Unit] = []
    for entry in catalogue.entries:
        if entry.is_header:
            continue
        if entry.obsolete:
            units.append("obsolete")
        elif not all(entry.msgstrs):
            units.append("untranslated")
        elif "fuzzy" in entry.flags:
            units.append("fuzzy")
        else:
            sources = {0: entry.msgid} if entry.plural is None else {one: entry.msgid, many: entry.plural}
            forms = (form for form in sources if form < len(entry.msgstrs))
            units += (Pair(sources[form], entry.msgstrs[form], entry.line) for form in forms)
    tags = catalogue.header_field("X-Source-Language"), catalogue.header_field("Language")
    return _directed(units, tags, request, file.name)


def read_xliff(file: Input, request: Request) -> Iterator[Pair]:
    """The finished translations of an XLIFF file."""
    name = file.name
    units = list(xliff.iter_units(parse_xml(file.read(), name=name, encoding=file.encoding), name))
    languages = {xliff.declared_languages(unit.element) for unit in units if unit.has_translation}
    if len({str(pair).lower() for pair in languages if all(pair)}) > 1:
        listed = ", ".join(sorted(f"{source} to {target}" for source, target in languages))
        raise ZhuyiError(f"{name} holds several language pairs ({listed}). Export each to a file of its own.")
    tags = max(languages, key=all, default=("", ""))
    return _directed([sentence for unit in units for sentence in _sentences(unit)], tags, request, name)


def _sentences(unit: xliff.Unit) -> Iterator[_Unit]:
    """A version 1 unit may be a paragraph whose sentences are marked on both sides."""
    if not unit.translatable:
        yield "not to be translated"
    elif unit.target is None or not unit.has_translation:
        yield "untranslated"
    elif unit.state in _UNFINISHED_STATES or xliff.is_unreviewed_machine_output(unit):
        yield "fuzzy"
    else:
        path = "//{*}mrk[@mtype='seg']"
        sources = {mark.get("mid"): mark for mark in unit.element.findall("{*}seg-source" + path)}
        targets = {mark.get("mid"): mark for mark in unit.target.findall("." + path)}
        if not sources or sources.keys() != targets.keys():
            sources, targets = {"": unit.source}, {"": unit.target}
        states = xliff.trados_states(unit)
        for mid, element in sources.items():
            if mid in states and xliff.is_trados_draft(states[mid]):
                yield "fuzzy"
                continue
            source, target = xliff.text_of(element), xliff.text_of(targets[mid])
            if not unit.keeps_space:
                source, target = (re.sub(r"[ \t\r\n]+", " ", text).strip() for text in (source, target))
            yield Pair(source, target, line_of(element)) if target.strip() else "untranslated"


def _directed(units: list[_Unit], tags: tuple[str, str], request: Request, name: str) -> Iterator[Pair]:
    """The pairs, turned round if the file runs the other way. `tags` are the languages that it names."""
    pairs = [unit for unit in units if isinstance(unit, Pair)]
    declared = list(map(_language, tags))

    def fits(*wanted: Language) -> int:
        scores = [closeness(one, other) for one, other in zip(declared, wanted, strict=True) if one]
        return sum(scores) + 1 if all(scores) else 0

    forward, backward = fits(request.source, request.target), fits(request.target, request.source)
    if not forward and not backward:
        raise _other_languages(name, " and ".join(filter(None, tags)), request)
    swapped = backward > forward
    if not any(declared):
        sample = pairs[:200]
        swapped = are_swapped([pair.source for pair in sample], [pair.target for pair in sample], request)
    if swapped:
        notify(f"{name} translates into {request.source.name}; read it the other way round.")
    if skipped := Counter(unit for unit in units if isinstance(unit, str)):
        listed = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
        notify(f"{name}: skipped {listed}.")
    for source, target, line in pairs:
        yield Pair(target, source, line) if swapped else Pair(source, target, line)


def _other_languages(name: str, held: str, request: Request) -> ZhuyiError:
    return ZhuyiError(
        f"{name} has no {request.source.name}-{request.target.name} pairs: it is marked as {held}. "
        "Check --from and --to."
    )


def _language(tag: str) -> Language | None:
    """Drops the variants and character sets that files add: sr@latin, de-DE-1996, pt_BR.UTF-8."""
    parts = re.split(r"[-_@.]", tag)[:3]
    return next(filter(None, (language_of_code("-".join(parts[:end])) for end in (3, 2, 1))), None)


@lru_cache(maxsize=1000)
def _places(tags: tuple[str, ...], source: Language, target: Language) -> tuple[int, int] | None:
    return next(iter(closest_two([_language(tag) for tag in tags], source, target)), None)


def _segment(variant: Element) -> str:
    segment = variant.find("{*}seg")
    return "" if segment is None else _LAYOUT.sub(" ", _prose(segment)).strip(" \t")


def _prose(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if local_name(child) not in _TMX_CODES | {""}:
            parts.append(_prose(child))
        elif child.get("type") == "lb" or (local_name(child) and _LINE_BREAK_CODE.match(child.text or "")):
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def _date(element: Element) -> str:
    """Digits that sort by time, whether written 20240302T051308Z or 2024-03-02T05:13:08Z."""
    return re.sub(r"\D", "", element.get("changedate") or element.get("creationdate") or "")


def _oldest_first(pairs: list[Pair], dates: list[str]) -> Iterator[Pair]:
    by_source: dict[str, list[Pair]] = {}
    for _, pair in sorted(zip(dates, pairs, strict=True), key=lambda dated: dated[0])[::-1]:
        by_source.setdefault(pair.source, []).append(pair)
    return (by_source[pair.source].pop() for pair in pairs)
