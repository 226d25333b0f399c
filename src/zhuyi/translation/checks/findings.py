"""A check is a function from a source and its translation to warnings, and is listed in CHECKS.

It needs no model. docs/translating.md lists the kinds of warning.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.detection import words_in_script
from zhuyi.text.languages import Language
from zhuyi.text.prose import prose_size
from zhuyi.text.sentences import Range
from zhuyi.text.spans import blanked, find_spans
from zhuyi.translation.checks.fragments import half_translated
from zhuyi.translation.checks.numbers import NumberCheck
from zhuyi.translation.checks.symbols import lost_symbols, new_symbols, placeholder_changes, quoted
from zhuyi.translation.results import TranslationWarning
from zhuyi.translation.terms.enforcing import intruders, missing
from zhuyi.translation.terms.glossary import Term

# A word or phrase three times running; in Chinese, one character four times or a phrase three times.
_LOOP = lazy_pattern(
    r"(?<!\w)(\p{L}.{0,60}?)(?:[\s,]+\1(?!\w)){2}|(\p{L})\2{5}|(\p{Han})\3{3}|(\p{Han}.{1,20}?)\4{2}", regex.I
)
_REPEAT = lazy_pattern(r"(?<!\w)(\w+)\W+\1(?!\w)|(\p{L})\2{2}|(\p{Han}{2,})\W?\3", regex.I)
_LETTERS = lazy_pattern(r"\p{L}+")

Findings = Iterator[TranslationWarning]


@dataclass(frozen=True)
class Side:
    """A source, or its translation."""

    text: str
    language: Language
    terms: Sequence[Term] = ()  # of the glossary, in a source
    finished: bool = True  # False for a translation that the search had to stop
    forbidden: Sequence[str] = ()  # in a source: what the glossary keeps out of its translation

    @cached_property
    def prose(self) -> str:
        """The text at its own length, with spaces for whatever is protected."""
        return blanked(self.text, find_spans(self.text), " ")


def length_limit(source: Side, translation: Side) -> Findings:
    if not translation.finished:
        yield TranslationWarning(
            "length_limit", "The translation ran into the length limit, and stops short."
        )


def loop(source: Side, translation: Side) -> Findings:
    if _LOOP.search(translation.text) and not _REPEAT.search(source.text):
        yield TranslationWarning("loop", "The translation repeats itself.")


def numbers(source: Side, translation: Side) -> Findings:
    if faults := number_check(source, translation).faults():
        yield TranslationWarning("number", f"A number differs: the translation {faults}.")


def symbols(source: Side, translation: Side) -> Findings:
    rest = blanked(source.text, source.terms, " ")  # a glossary may well translate a code
    if lost := lost_symbols(rest, translation.text):
        yield TranslationWarning("symbol", f"The translation lacks {quoted(lost)}.")
    allowed = source.text + "".join(term.translation for term in source.terms)
    if new := new_symbols(allowed, translation.text):
        yield TranslationWarning("symbol", f"The translation has a stray {quoted(new)}.")


def prose(source: Side, translation: Side) -> Findings:
    """Outside the protected spans, a translation says about as much as its source, in other words."""
    source_size, size = prose_size(source.prose), prose_size(translation.prose)
    if size < 0.45 * source_size - 4 or size == 0:
        yield TranslationWarning(
            "short", "The translation is far shorter than its source; something may be missing."
        )
    elif size > 2.5 * source_size + 16:
        yield TranslationWarning("long", "The translation is far longer than its source.")
    elif source.language.code != translation.language.code and _is_copy(source, translation):
        yield TranslationWarning("untranslated", "The sentence was left untranslated.")
    elif words := [source.text[start:end] for start, end in fragments(source, translation)]:
        yield TranslationWarning("fragment", f"The translation garbles {quoted(words)}.")


def forbidden_terms(source: Side, translation: Side) -> Findings:
    if found := intruders(source.forbidden, source.terms, translation.text):
        yield TranslationWarning("term", f"The translation has {quoted(found)}, which the glossary forbids.")


def required_terms(source: Side, translation: Side) -> Findings:
    if lost := [term.translation for term in missing(source.terms, translation.text)]:
        yield TranslationWarning("term", f"The translation lacks the glossary's {quoted(lost)}.")


def placeholders(source: Side, translation: Side) -> Findings:
    lost, new = placeholder_changes(source.text, translation.text)
    if lost:
        yield TranslationWarning("placeholder", f"The translation lacks {quoted(lost)}.")
    if new:
        yield TranslationWarning("placeholder", f"The translation has {quoted(new)}, which its source lacks.")


CHECKS = [length_limit, loop, numbers, symbols, prose, forbidden_terms]
# A person may be as free with brackets and length as they like.
CHECKS_OF_PEOPLE = [placeholders, numbers, required_terms, forbidden_terms]


def check(source: Side, translation: Side) -> tuple[TranslationWarning, ...]:
    return tuple(warning for each in CHECKS for warning in each(source, translation))


def number_check(source: Side, translation: Side) -> NumberCheck:
    return NumberCheck(source.text, translation.text, (source.language, translation.language), source.terms)


def fragments(source: Side, translation: Side) -> list[Range]:
    """Where the source has words that were translated only in part."""
    rest = translation.prose
    for term in source.terms:
        rest = rest.replace(term.translation, " ")
    return half_translated(source.prose, rest, (source.language, translation.language))


def _is_copy(source: Side, translation: Side) -> bool:
    words = _LETTERS.findall(source.prose)
    if [word.lower() for word in words] != _LETTERS.findall(translation.prose.lower()):
        return False
    # Names stay as they are, so a few capitalised words prove nothing.
    common_words = sum(not word[0].isupper() for word in words)
    return common_words >= 2 or words_in_script(source.prose, source.language) > 4
