"""A glossary's entries, from TBX or from any file of pairs. An entry may forbid a translation."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from zhuyi.corpus.pairs import ReadOptions, Request, Row
from zhuyi.corpus.readers.labels import closeness, read_heading
from zhuyi.corpus.readers.locating import Input, open_inputs
from zhuyi.corpus.readers.reading import TABLES, format_of, read_inputs, rows_of
from zhuyi.corpus.readers.tables import pairs_from_rows
from zhuyi.corpus.readers.units import from_each_file
from zhuyi.errors import ZhuyiError
from zhuyi.text.languages import Language

_FORBIDDEN = re.compile(
    r"(?i)\s*(?:forbidden|prohibited|banned|deprecated|superseded|obsolete|not ?recommended|do not use"
    r"|禁用|禁止|弃用|棄用)(?: ?term)?(?:-admn-sts)?\s*"
)
_STATUS = re.compile(r"(?i)status|normativeAuthorization|usage|flags")


class Entry(NamedTuple):
    source: str  # may be empty in an entry that forbids, which then holds for every sentence
    target: str
    forbids: bool = False


def read_terms(data: Path, source: Language, target: Language) -> Iterator[Entry]:
    """Of a file or a folder. Of two entries for one term, the later should win."""
    return from_each_file(data, Request(source, target, ReadOptions()), _entries_of)


def _entries_of(file: Path, request: Request) -> Iterator[Entry]:
    with ExitStack() as stack:
        inputs = open_inputs(file, request, stack)
        kind = format_of(inputs)
        if kind == "tbx":
            yield from _tbx_entries(inputs[0], request)
        elif kind in TABLES:
            rows = list(rows_of(inputs[0], kind, request))
            _require_translations(rows, request, inputs[0].name)
            cells = {row.line: row.cells for row in rows}
            for source, target, line in pairs_from_rows(iter(rows), request, inputs[0].name):
                others = (
                    cell for cell in cells[line] if cell.strip() not in (source.strip(), target.strip())
                )
                yield Entry(source, target, any(map(_FORBIDDEN.fullmatch, others)))
        else:
            yield from (Entry(*pair[:2]) for pair in read_inputs(inputs, kind, request))


def _require_translations(rows: list[Row], request: Request, name: str) -> None:
    """With only a term and its status, every term would be translated as "approved" or "forbidden"."""
    source, target = request.source, request.target
    headings = [cell.strip() for row in rows[:1] for cell in row.cells if cell.strip()]
    if len(headings) == 2 and _STATUS.fullmatch(headings[1]) and read_heading(headings[0], source, target):
        raise ZhuyiError(
            f"{name} has terms and their status, but no translations. Head its columns {source}, {target} "
            f"and status. To forbid a word everywhere, leave its {source} cell empty."
        )


def _tbx_entries(file: Input, request: Request) -> list[Entry]:
    """TBX 2 has termEntry, langSet and tig or ntig. TBX 3 has conceptEntry, langSec and termSec."""
    from zhuyi.corpus.readers.memories import language_of_tag
    from zhuyi.parsers.xml import XML_LANG, Element, local_name, parse_xml

    def terms_in(concept: Element, language: Language) -> Iterator[tuple[str, list[str]]]:
        """Each with what is said of its status."""
        sets = list(concept.iterchildren("{*}langSet", "{*}langSec"))
        fits = [closeness(language_of_tag(each.get(XML_LANG, "")), language) for each in sets]
        for group in (each for each, fit in zip(sets, fits, strict=True) if fit and fit == max(fits)):
            for section in group.iter("{*}tig", "{*}ntig", "{*}termSec"):
                notes = (
                    note for note in section.iter() if _STATUS.search(note.get("type") or local_name(note))
                )
                statuses = [word for note in notes for word in (note.text or "").split(",")]
                for term in section.iter("{*}term"):
                    yield str(term.xpath("normalize-space()")), statuses

    entries = []
    root = parse_xml(file.read(), name=file.name, encoding=file.encoding)
    for concept in root.iter("{*}termEntry", "{*}conceptEntry"):
        sources = [term for term, _ in terms_in(concept, request.source)]
        # The preferred term goes last, and so wins; without one, the first does.
        targets = list(terms_in(concept, request.target))[::-1]
        for target, statuses in sorted(targets, key=lambda each: "preferred" in "".join(each[1]).lower()):
            forbids = any(map(_FORBIDDEN.fullmatch, statuses))
            entries += [Entry(source, target, forbids) for source in sources or [""] * forbids]
    if not entries:
        languages = f"{request.source.name} and {request.target.name}"
        raise ZhuyiError(f"{file.name} has no term in both {languages}. Check --from and --to.")
    return entries
