"""The units of TMX, XLIFF and gettext files. memories.py decides what in them is finished work."""

from collections.abc import Iterator

from zhuyi.corpus.pairs import Pair, Request
from zhuyi.corpus.readers import memories
from zhuyi.corpus.readers.inline_codes import segments_of
from zhuyi.corpus.readers.locating import Input
from zhuyi.corpus.readers.units import Unit
from zhuyi.parsers import xliff
from zhuyi.parsers.xml import XML_LANG
from zhuyi.text.markup import plain_text

_CONTEXT_PROPERTIES = {"id", "file", "path", "key", "context", "x-id", "x-key", "x-context", "x-msgctxt"}


def tmx_units(file: Input, request: Request) -> Iterator[Unit]:
    for unit, source, target in memories.tmx_variants(file, request):
        read, written = source.find("{*}seg"), target.find("{*}seg")
        if read is None or written is None:
            continue
        properties = unit.iterchildren("{*}prop")
        names = [each.text for each in properties if each.get("type", "").lower() in _CONTEXT_PROPERTIES]
        yield Unit(
            *segments_of(read, written, keeps_space=False),
            context=tuple(filter(None, [unit.get("tuid"), *names])),
            date=max(map(memories.date_of, (unit, source, target))),
            script=_script(target.get(XML_LANG) or target.get("lang") or ""),
        )


def gettext_units(file: Input, request: Request) -> list[Unit]:
    catalogue = memories.read_catalogue(file)
    one, many = memories.usual_forms(catalogue)
    units: list[Unit | str] = []
    for entry in catalogue.entries:
        if entry.is_header:
            continue
        if reason := memories.why_unfinished(entry):
            units.append(reason)
        elif entry.plural is None:
            units.append(Unit((entry.msgid,), (entry.msgstrs[0],), (entry.context or "",)))
        else:
            # Where no form is asked for, the last one wins.
            forms = sorted(range(len(entry.msgstrs)), key=lambda form: form == many)
            for text, form in [(entry.msgid, min(one, max(forms))), *((entry.plural, f) for f in forms)]:
                context = entry.context or "", entry.msgid, str(form)
                units.append(Unit((text,), (entry.msgstrs[form],), context))
    return _directed(units, memories.catalogue_languages(catalogue), request, file.name)


def xliff_units(file: Input, request: Request) -> list[Unit]:
    found, tags = memories.xliff_contents(file)
    units: list[Unit | str] = []
    for unit in found:
        notes = [each.text or "" for each in unit.element.iterfind("{*}context-group/{*}context")]
        for sentence in memories.finished_sentences(unit):
            if isinstance(sentence, str):
                units.append(sentence)
                continue
            mid, source, target = sentence
            context = (*xliff.names_of(unit), unit.element.get("id", ""), mid, *notes)
            units.append(Unit(*segments_of(source, target, keeps_space=unit.keeps_space), context))
    return _directed(units, tags, request, file.name)


def _directed(found: list[Unit | str], tags: tuple[str, str], request: Request, name: str) -> list[Unit]:
    pairs = [
        each if isinstance(each, str) else Pair(plain_text(each.source), plain_text(each.target), 0)
        for each in found
    ]
    units = [each for each in found if isinstance(each, Unit)]
    if memories.runs_backwards(pairs, tags, request, name):
        return [Unit(unit.target, unit.source, unit.context, script=_script(tags[0])) for unit in units]
    return [unit._replace(script=_script(tags[1])) for unit in units]


def _script(tag: str) -> str:
    language = memories.language_of_tag(tag)
    return language.script if language else ""
