"""Pairs from translators' files: TMX, XLIFF and gettext catalogues."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from zhuyi.corpus.pairs import Pair, Request, counted
from zhuyi.corpus.readers.columns import are_swapped
from zhuyi.corpus.readers.inline_codes import LINE_BREAK_CODE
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
_UNFINISHED_STATES = {"initial", "new", "needs-translation", "needs-l10n", "needs-adaptation"}

_Unit = Pair | str  # or why it was skipped


def read_tmx(file: Input, request: Request) -> Iterator[Pair]:
    """In file order, except that the translations of one text are put oldest first."""
    pairs: list[Pair] = []
    dates: list[str] = []
    for unit, source, target in tmx_variants(file, request):
        pairs.append(Pair(_segment(source), _segment(target), line_of(unit)))
        dates.append(max(map(date_of, (unit, source, target))))
    return _oldest_first(pairs, dates)


def tmx_variants(file: Input, request: Request) -> Iterator[tuple[Element, Element, Element]]:
    """Each unit that has both languages, with its variants in those."""
    tags: set[str] = set()
    lacking = whole = 0
    for unit in iter_elements(file.stream, "tu", name=file.name, encoding=file.encoding):
        variants = unit.findall("{*}tuv")
        unit_tags = tuple(variant.get(XML_LANG) or variant.get("lang") or "" for variant in variants)
        tags.update(unit_tags)
        places = _places(unit_tags, request.source, request.target)
        if places is None:
            lacking += 1
            continue
        whole += 1
        yield unit, variants[places[0]], variants[places[1]]
    if lacking and not whole:
        raise _other_languages(file.name, ", ".join(sorted(tags)), request)
    if lacking:
        notify(f"{file.name}: skipped {counted(lacking, 'unit')} without both languages.")


def read_gettext(file: Input, request: Request) -> Iterator[Pair]:
    """The finished translations of a PO or MO file. A message with a plural gives two pairs."""
    catalogue = read_catalogue(file)
    one, many = usual_forms(catalogue)
    units: list[_Unit] = []
    for entry in catalogue.entries:
        if entry.is_header:
            continue
        if reason := why_unfinished(entry):
            units.append(reason)
        else:
            sources = {0: entry.msgid} if entry.plural is None else {one: entry.msgid, many: entry.plural}
            forms = (form for form in sources if form < len(entry.msgstrs))
            units += (Pair(sources[form], entry.msgstrs[form], entry.line) for form in forms)
    return _directed(units, catalogue_languages(catalogue), request, file.name)


def read_catalogue(file: Input) -> po.Catalogue:
    data = file.read()
    if data[:4] in po.MO_BYTE_ORDERS or file.suffix == ".mo":
        return po.read_mo(data, name=file.name, encoding=file.encoding)
    return po.read_po(data, name=file.name, encoding=file.encoding)[1]


def usual_forms(catalogue: po.Catalogue) -> tuple[int, int]:
    """The plural forms for one thing, and for many."""
    plurals = po.parse_plural_forms(catalogue.header_field("Plural-Forms"))
    return (plurals.form_of(1), plurals.form_of(5)) if plurals else (0, 1)


def catalogue_languages(catalogue: po.Catalogue) -> tuple[str, str]:
    return catalogue.header_field("X-Source-Language"), catalogue.header_field("Language")


def why_unfinished(entry: po.Entry) -> str:
    if entry.obsolete:
        return "obsolete"
    return "untranslated" if not all(entry.msgstrs) else "fuzzy" * ("fuzzy" in entry.flags)


def read_xliff(file: Input, request: Request) -> Iterator[Pair]:
    """The finished translations of an XLIFF file."""
    units, tags = xliff_contents(file)
    return _directed([pair for unit in units for pair in _pairs_in(unit)], tags, request, file.name)


def xliff_contents(file: Input) -> tuple[list[xliff.Unit], tuple[str, str]]:
    """Its units, and the languages that it names."""
    name = file.name
    units = list(xliff.iter_units(parse_xml(file.read(), name=name, encoding=file.encoding), name))
    languages = {xliff.declared_languages(unit.element) for unit in units if unit.has_translation}
    if len({str(pair).lower() for pair in languages if all(pair)}) > 1:
        listed = ", ".join(sorted(f"{source} to {target}" for source, target in languages))
        raise ZhuyiError(f"{name} holds several language pairs ({listed}). Export each to a file of its own.")
    return units, max(languages, key=all, default=("", ""))


def _pairs_in(unit: xliff.Unit) -> Iterator[_Unit]:
    for sentence in finished_sentences(unit):
        if isinstance(sentence, str):
            yield sentence
            continue
        source, target = map(xliff.text_of, sentence[1:])
        if not unit.keeps_space:
            source, target = (re.sub(r"[ \t\r\n]+", " ", text).strip() for text in (source, target))
        yield Pair(source, target, line_of(sentence[1]))


def finished_sentences(unit: xliff.Unit) -> Iterator[tuple[str, Element, Element] | str]:
    """A version 1 unit may be a paragraph whose sentences are marked on both sides."""
    if not unit.translatable:
        yield "not to be translated"
    elif unit.target is None or not unit.has_translation:
        yield "untranslated"
    elif unit.state in _UNFINISHED_STATES or xliff.is_untouched(unit):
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
            elif xliff.text_of(targets[mid]).strip():
                yield mid or "", element, targets[mid]
            else:
                yield "untranslated"


def _directed(units: list[_Unit], tags: tuple[str, str], request: Request, name: str) -> Iterator[Pair]:
    """The pairs, turned round if the file runs the other way."""
    swapped = runs_backwards(units, tags, request, name)
    for source, target, line in (unit for unit in units if isinstance(unit, Pair)):
        yield Pair(target, source, line) if swapped else Pair(source, target, line)


def runs_backwards(units: list[_Unit], tags: tuple[str, str], request: Request, name: str) -> bool:
    """`tags` are the languages that the file names. Also tells what was skipped."""
    pairs = [unit for unit in units if isinstance(unit, Pair)]
    declared = list(map(language_of_tag, tags))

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
    return swapped


def _other_languages(name: str, held: str, request: Request) -> ZhuyiError:
    return ZhuyiError(
        f"{name} has no {request.source.name}-{request.target.name} pairs: it is marked as {held}. "
        "Check --from and --to."
    )


@lru_cache(maxsize=1000)
def language_of_tag(tag: str) -> Language | None:
    """Drops the variants and character sets that files add: sr@latin, de-DE-1996, pt_BR.UTF-8."""
    parts = re.split(r"[-_@.]", tag)[:3]
    return next(filter(None, (language_of_code("-".join(parts[:end])) for end in (3, 2, 1))), None)


@lru_cache(maxsize=1000)
def _places(tags: tuple[str, ...], source: Language, target: Language) -> tuple[int, int] | None:
    return next(iter(closest_two([language_of_tag(tag) for tag in tags], source, target)), None)


def _segment(variant: Element) -> str:
    segment = variant.find("{*}seg")
    return "" if segment is None else _LAYOUT.sub(" ", _prose(segment)).strip(" \t")


def _prose(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if local_name(child) not in _TMX_CODES | {""}:
            parts.append(_prose(child))
        elif child.get("type") == "lb" or (local_name(child) and LINE_BREAK_CODE.match(child.text or "")):
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def date_of(element: Element) -> str:
    """Digits that sort by time, whether written 20240302T051308Z or 2024-03-02T05:13:08Z."""
    return re.sub(r"\D", "", element.get("changedate") or element.get("creationdate") or "")


def _oldest_first(pairs: list[Pair], dates: list[str]) -> Iterator[Pair]:
    by_source: dict[str, list[Pair]] = {}
    for _, pair in sorted(zip(dates, pairs, strict=True), key=lambda dated: dated[0])[::-1]:
        by_source.setdefault(pair.source, []).append(pair)
    return (by_source[pair.source].pop() for pair in pairs)
