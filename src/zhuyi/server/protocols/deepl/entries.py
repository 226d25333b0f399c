"""A glossary's entries, from the tables that clients send and back."""

import csv
import io
from collections.abc import Iterable, Iterator

from zhuyi.errors import ZhuyiError
from zhuyi.server.options import MAX_GLOSSARY_TERMS, MAX_TERM_CHARACTERS
from zhuyi.server.protocols.deepl import schemas
from zhuyi.server.service.kept_glossaries import Dictionary
from zhuyi.server.service.served_models import ServedModels
from zhuyi.text.normalise import normalise


def codes_of(models: ServedModels, asked: schemas.DictionaryLanguages) -> tuple[str, str]:
    return models.language(asked.source_lang).code, models.language(asked.target_lang).code


def dictionary_of(models: ServedModels, asked: schemas.DictionaryEntries) -> Dictionary:
    codes = codes_of(models, asked)
    terms: dict[str, str] = {}
    for line, cells in _rows(asked.entries.removeprefix("\ufeff"), asked.entries_format):
        while cells and not cells[-1]:
            cells.pop()
        # DeepL's CSV may name each row's languages, and a row for others is left out.
        names_languages = asked.entries_format == "csv" and len(cells) == 4
        if not cells or (
            names_languages and tuple(cell.lower().split("-")[0] for cell in cells[2:]) != codes
        ):
            continue
        if (len(cells) != 2 and not names_languages) or not all(map(normalise, cells)):
            between = "a comma" if asked.entries_format == "csv" else "a tab"
            raise ZhuyiError(f"Line {line} of the entries needs a term, {between} and a translation.")
        term, translation = cells[:2]
        if max(len(term), len(translation)) > MAX_TERM_CHARACTERS:
            raise ZhuyiError(f"Line {line} has a side of over {MAX_TERM_CHARACTERS} characters. Shorten it.")
        if terms.setdefault(term, translation) != translation:
            raise ZhuyiError(f"Line {line} gives an earlier term another translation. Keep one of them.")
    if not terms:
        raise ZhuyiError(f"There are no entries from {codes[0]} to {codes[1]}. Give at least one.")
    return Dictionary(*codes, terms)


def _rows(entries: str, entries_format: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(entries, newline="")
    rows = (
        csv.reader(lines)
        if entries_format == "csv"
        else csv.reader(lines, "excel-tab", quoting=csv.QUOTE_NONE)
    )
    try:
        for row in rows:
            yield rows.line_num, [" ".join(cell.split()) for cell in row]
    except csv.Error as error:
        raise ZhuyiError(f"Line {rows.line_num} of the entries can't be read ({error}). Mend it.") from None


def merged(dictionaries: Iterable[Dictionary]) -> tuple[Dictionary, ...]:
    """One for each direction, with the later entries winning."""
    terms: dict[tuple[str, str], dict[str, str]] = {}
    for each in dictionaries:
        terms.setdefault((each.source, each.target), {}).update(each.terms)
    if any(len(found) > MAX_GLOSSARY_TERMS for found in terms.values()):
        raise ZhuyiError(
            f"A glossary may have {MAX_GLOSSARY_TERMS:,} terms for one pair of languages. "
            "Give a larger one to the server with --glossary."
        )
    return tuple(Dictionary(*codes, found) for codes, found in terms.items())


def as_tsv(dictionary: Dictionary) -> str:
    return "\n".join(f"{term}\t{translation}" for term, translation in dictionary.terms.items())
