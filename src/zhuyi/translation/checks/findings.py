"""Signs that a translation went wrong."""

from collections.abc import Sequence

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.detection import words_in_script
from zhuyi.text.numbers import Number
from zhuyi.text.spans import blanked, find_spans
from zhuyi.translation.batching import Candidate
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.results import TranslationWarning

# A word or phrase three times running; in Chinese, one character four times or a phrase three times.
_LOOP = lazy_pattern(
    r"(?<!\w)(\p{L}.{0,60}?)(?:[\s,]+\1(?!\w)){2}|(\p{L})\2{5}|(\p{Han})\3{3}|(\p{Han}.{1,20}?)\4{2}", regex.I
)
_REPEAT = lazy_pattern(r"(?<!\w)(\w+)\W+\1(?!\w)|(\p{L})\2{2}|(\p{Han}{2,})\W?\3", regex.I)
_LETTERS = lazy_pattern(r"\p{L}+")
_WIDE = lazy_pattern(r"[\p{Han}\p{Hira}\p{Kana}\p{Hang}]")


def _size(text: str) -> float:
    """About how much a text says, in Latin letters; a Chinese character says as much as three."""
    return sum(map(str.isalpha, text)) + (0 if text.isascii() else 2 * len(_WIDE.findall(text)))


def check(
    leg: OneWayModel, source: str, candidate: Candidate, lost_numbers: Sequence[Number]
) -> list[TranslationWarning]:
    found = {}
    text = candidate.text
    if not candidate.finished:
        found["length_limit"] = "The translation ran into the length limit, and stops short."
    if _LOOP.search(text) and not _REPEAT.search(source):
        found["loop"] = "The translation repeats itself."
    if lost_numbers:
        listed = ", ".join(source[number.start : number.end] for number in lost_numbers)
        found["number"] = f"A number differs: the translation lacks {listed}."
    source, text = (blanked(side, find_spans(side), " ") for side in (source, text))
    source_size, size = _size(source), _size(text)
    if size < 0.45 * source_size - 4 or size == 0:
        found["short"] = "The translation is far shorter than its source; something may be missing."
    elif size > 2.5 * source_size + 16:
        found["long"] = "The translation is far longer than its source."
    elif _is_untranslated(leg, source, text):
        found["untranslated"] = "The sentence was left untranslated."
    return [TranslationWarning(kind, message) for kind, message in found.items()]


def _is_untranslated(leg: OneWayModel, source: str, text: str) -> bool:
    if leg.source.code == leg.target.code:
        return False
    source_words = _LETTERS.findall(source)
    if [word.lower() for word in source_words] != _LETTERS.findall(text.lower()):
        return False
    # Names stay as they are, so a few capitalised words prove nothing.
    return sum(not word[0].isupper() for word in source_words) >= 2 or words_in_script(source, leg.source) > 4
