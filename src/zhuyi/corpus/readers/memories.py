"""Pairs from translators' files: TMX, XLIFF and gettext catalogues."""

import re
from collections.abc import Iterator
from functools import lru_cache

from zhuyi.corpus.pairs import Pair, Request, counted
from zhuyi.corpus.readers.columns import are_swapped
from zhuyi.corpus.readers.labels import closeness, closest_two, language_of_code
from zhuyi.corpus.readers.locating import Input
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.bilingual import BilingualFile
from zhuyi.parsers.xml import XML_LANG, Element, iter_elements, line_of, local_name
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language

# What these hold is the original format's own code, not prose.
_TMX_CODES = {"bpt", "ept", "it", "ph", "ut"}
_LAYOUT = re.compile(r"(?<![ \t])[ \t]*+\n[ \t\n]*| {2,}")
_LINE_BREAK_CODE = re.compile(r"\s*(?:<br\b|\\par\b|\\line\b|\\tab\b)", re.IGNORECASE)


def read_tmx(file: Input, request: Request) -> list[Pair]:
    """In file order, except that the translations of one text are put oldest first."""
    pairs: list[Pair] = []
    dates: list[str] = []
    tags: set[str] = set()
    lacking = 0
    for unit in iter_elements(file.stream, "tu", name=file.name, encoding=request.options.encoding):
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


def pairs_from_units(found: BilingualFile, request: Request, name: str) -> Iterator[Pair]:
    """The units of a PO, MO or XLIFF file, turned round if the file runs the other way."""
    tags = (found.source_language, found.target_language)
    declared = [_language(tag or "") for tag in tags]

    def fits(*wanted: Language) -> int:
        scores = [closeness(one, other) for one, other in zip(declared, wanted, strict=True) if one]
        return sum(scores) + 1 if all(scores) else 0

    forward, backward = fits(request.source, request.target), fits(request.target, request.source)
    if not forward and not backward:
        raise _other_languages(name, " and ".join(filter(None, tags)), request)
    swapped = backward > forward
    if not any(declared):
        sample = found.units[:200]
        swapped = are_swapped([unit.source for unit in sample], [unit.target for unit in sample], request)
    if swapped:
        notify(f"{name} translates into {request.source.name}; read it the other way round.")
    if found.skipped:
        listed = ", ".join(f"{count:,} {reason}" for reason, count in found.skipped.items())
        notify(f"{name}: skipped {listed}.")
    for source, target, line in found.units:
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


def _oldest_first(pairs: list[Pair], dates: list[str]) -> list[Pair]:
    places: dict[str, list[int]] = {}
    for place, pair in enumerate(pairs):
        places.setdefault(pair.source, []).append(place)
    ordered = list(pairs)
    for group in places.values():
        for place, by_date in zip(group, sorted(group, key=dates.__getitem__), strict=True):
            ordered[place] = pairs[by_date]
    return ordered
