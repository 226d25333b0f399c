"""A glossary: terms and their required translations, and finding them in text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.chinese import to_script
from zhuyi.text.edits import clear_of
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.translation.alignment.attention import words

# English plurals, as (ending, the singular's ending); other languages' most common ones as bare suffixes.
_PLURALS = {"en": (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))}
_OTHER_PLURALS = (("s", ""), ("es", ""), ("e", ""), ("n", ""), ("en", ""))
_NO_PLURAL = lazy_pattern(r".*ss|his|its|[hw]as|does|news|goods|means|this|thus|yes|bus|gas|lens|besides")
_SIBILANT = ("s", "x", "z", "ch", "sh", "o")
_POSSESSIVE = lazy_pattern(r"(?<=\w)['’]s$")
_SENTENCE_OPENING = lazy_pattern(r"[\p{P}\s]*")


class Term(NamedTuple):
    start: int  # in the source
    end: int
    translation: str


class Forbidden(NamedTuple):
    """An entry that keeps a translation out: where `source` occurs or, if that is empty, everywhere."""

    source: str
    translation: str


def _key(word: str) -> str:
    return to_script(normalise(word), "Hans").casefold().replace("’", "'")


class Glossary:
    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        # By the words of the term without case; then by its exact spelling, the last entry winning.
        self._entries: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        self.entries = list(pairs)
        forbidden = [entry for entry in self.entries if isinstance(entry, Forbidden)]
        required = (entry for entry in self.entries if not isinstance(entry, Forbidden))
        self.pairs = [(normalise(source), normalise(target)) for source, target in required]
        self._forbidden: dict[str, list[str]] = defaultdict(list)
        for source, target in forbidden:
            self._forbidden[normalise(source).lower()].append(normalise(target))
        # Each such term translates as its own name, so that finding it tells which it is.
        names = [(source, f"={source}") for source in self._forbidden if source]
        self._watched = Glossary(names) if names else None
        for source, target in self.pairs:
            self._entries[tuple(_key(source[start:end]) for start, end in words(source))][source] = target
        self._lengths = sorted({len(key) for key in self._entries}, reverse=True)

    def find(self, text: str, language: Language) -> list[Term]:
        """The terms in `text`, in order. Where two overlap, the longer wins."""
        if not self.pairs:
            return []
        ranges = words(text)
        keys = [_key(text[start:end]) for start, end in ranges]
        found = []
        for first in range(len(ranges)):
            for last in (first + length - 1 for length in self._lengths if first + length <= len(ranges)):
                start, end = ranges[first][0], ranges[last][1]
                if term := self._match(text, start, end, keys[first : last + 1], language):
                    found.append(term)
        chosen, taken = [], bytearray(len(text))
        for term in sorted(found, key=lambda term: term.start - term.end):
            if not any(taken[term.start : term.end]):
                taken[term.start : term.end] = b"\1" * (term.end - term.start)
                chosen.append(term)
        return sorted(chosen)

    def forbidden(self, text: str, language: Language) -> list[str]:
        """What a translation of `text` must not hold."""
        if not self._forbidden:
            return []
        found = self._watched.find(text, language) if self._watched else []
        names = ["", *(term.translation[1:].lower() for term in found)]
        return [word for name in dict.fromkeys(names) for word in self._forbidden.get(name, ())]

    def leaving_forbidden(self, text: str, language: Language) -> "Glossary | None":
        """For `text`: it keeps as they are the terms that have only forbidden translations."""
        terms = self.find(text, language)
        found = self._watched.find(text, language) if self._watched else []
        bare = [text[a:b] for a, b, _ in clear_of(found, terms)]
        required = [(text[term.start : term.end], term.translation) for term in terms]
        return Glossary([*required, *zip(bare, bare, strict=True)]) if bare else None

    def _match(self, text: str, start: int, end: int, keys: list[str], language: Language) -> Term | None:
        for last, trimmed in _base_forms(keys[-1], language):
            spellings = self._entries.get((*keys[:-1], last))
            if not spellings:
                continue
            written = text[start : end - trimmed]
            source = next((source for source in spellings if written.startswith(source)), None)
            # A term in capitals is an abbreviation: US is not us.
            source = source or next((source for source in reversed(spellings) if not source.isupper()), None)
            if source is None:
                continue
            translation = written if spellings[source] == source else spellings[source]
            opens_sentence = written[0].isupper() and _SENTENCE_OPENING.fullmatch(text, 0, start)
            if opens_sentence and translation.islower() and source[0].islower():
                translation = translation[0].upper() + translation[1:]
            return Term(start, end - trimmed, translation)
        return None


def _base_forms(word: str, language: Language) -> Iterator[tuple[str, int]]:
    """The word and the singulars that it may come from, with how many characters to leave out of the term."""
    yield word, 0
    if possessive := _POSSESSIVE.search(word):
        yield word[: possessive.start()], 2
    if language.code == "en" and _NO_PLURAL.fullmatch(word):
        return
    for plural, singular in _PLURALS.get(language.code, _OTHER_PLURALS):
        stem = word.removesuffix(plural)
        is_english_es = (language.code, plural) == ("en", "es")
        if stem != word and len(stem) >= 2 and (stem.endswith(_SIBILANT) or not is_english_es):
            yield stem + singular, 0
