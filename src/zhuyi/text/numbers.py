"""Whether the numbers of a sentence are still there in its translation, however they are written there."""

import math
import unicodedata
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text import numerals
from zhuyi.text.languages import Language

# What each sign may become in the languages whose numerals we know.
_SIGNS = {
    "%": r"[%％]|per ?cent|prozent|百分|[折成]",
    "$": r"\$|dollar|buck|USD|[元块塊]|美金",
    "€": r"€|eur|[欧歐]",
    "£": r"£|pound|pfund|GBP|[镑鎊]",
    "°": r"[°℃]|degree|grad|度",
}
_DIGIT = lazy_pattern(r"\d")  # most sentences have none, and are spared the full pattern
_NUMBER = lazy_pattern(
    r"(?P<minus>(?<![^\s(（\p{Han}])(?<!\d\s?[年月日点]?)[-−])?(?P<sign>[$€£])?"
    r"(?P<digits>(?:\d{1,3}(?:[ \u00a0\u202f]\d{3}(?!\d))++|\d++)(?:[.,]\d++)*+)"
    r"(?:[ -]?(?P<scale>[十百千万萬亿億]{1,3}+(?![米克瓦卡分])"  # 千米 is a unit
    r"|(?i:thousand|tausend|(?:[mb]|tr)illi[oa]\w*|mio\b|mrd\b))"
    r"|(?P<short_scale>(?i:k|m|bn))\b)?(?: ?(?P<sign>[%€$£]|°[CF]?))?"
)
_SCALES = {"thou": 3, "taus": 3, "millio": 6, "mio": 6, "millia": 9, "mrd": 9, "billi": 12, "trilli": 18}
_ENGLISH_SCALES = {"billi": 9, "trilli": 12, "k": 3, "bn": 9}
_GROUPED = r"(?!0)\d{1,3}(?P<separator>\D)(?:\d{2,3}(?P=separator))*\d{3}"
_WHOLE_AND_FRACTION = lazy_pattern(rf"(?P<whole>\d+|{_GROUPED})(?!(?P=separator))[.,](?P<fraction>\d+)")
_IN_PARTS = lazy_pattern(r"\d{1,2}\.\d\d|\d+(?:([.,])\d+)(?:\1\d+)+|\d+ \d+")  # a time, a date or a list
_MINUS = lazy_pattern(r"[-−–]\s?\p{Sc}?\d|minus|moins|menos|below|unter|negativ|零下|[负負]", regex.I)
_AFTERNOON = lazy_pattern(r"(?<![a-z])p\.?m\b|下午|晚上", regex.I)
_OFTEN_SPELLED_OUT = frozenset([*range(21), *range(30, 101, 10), 1000])


class Number(NamedTuple):
    start: int
    end: int
    digits: str = ""  # for one that is written as words


def _readings(digits: str) -> set[Decimal]:
    """1,250 may be either a thousand and more or one and a quarter, for models copy the source's marks."""
    digits = "".join(str(unicodedata.digit(c)) if c.isdecimal() else c for c in digits)
    readings = set()
    if digits.isdecimal() or regex.fullmatch(_GROUPED, digits):
        readings.add(Decimal(regex.sub(r"\D", "", digits)))
    if found := _WHOLE_AND_FRACTION.fullmatch(digits):
        readings.add(Decimal(regex.sub(r"\D", "", found["whole"]) + "." + found["fraction"]))
    return readings


def _scale(number: regex.Match[str], language: Language) -> int:
    word = (number["scale"] or number["short_scale"] or "").lower()
    if word and word[0] in numerals.CHINESE_UNITS:
        return math.prod(map(numerals.CHINESE_UNITS.__getitem__, word))
    is_english = language.code == "en" or number["short_scale"]
    scales = _SCALES | _ENGLISH_SCALES if is_english else _SCALES
    return int(
        10 ** next((zeros for stem, zeros in scales.items() if word.startswith(stem)), 6 * (word == "m"))
    )


def _values(numbers: list[regex.Match[str]], language: Language) -> list[set[Decimal]]:
    """What each could be worth. In "5 to 6 million" the 5 may be millions too, and 5m may be metres."""
    scales = {_scale(number, language) for number in numbers}
    return [
        {
            reading * scale
            for reading in _readings(number["digits"])
            for scale in ([_scale(number, language)] if number["scale"] else {1, *scales})
        }
        for number in numbers
    ]


def _parts(number: regex.Match[str]) -> list[Decimal]:
    digits = number["digits"]
    return list(map(Decimal, regex.findall(r"\d+", digits))) if _IN_PARTS.fullmatch(digits) else []


class _Written:
    """The numbers of a translation. One in digits can answer for only one of the source's."""

    def __init__(self, text: str, language: Language, has_afternoon: bool) -> None:
        numbers = list(_NUMBER.finditer(text))
        self._counts = Counter(value for values in _values(numbers, language) for value in values)
        self._counts.update(part for number in numbers for part in _parts(number))
        self._spelled = numerals.possible_values(text, language.code)
        self._shifts = (0, -12, 12) if has_afternoon else (0,)
        self.unclaimed = len(numbers)

    def claim(self, values: set[Decimal]) -> bool:
        options = [value + shift for shift in self._shifts for value in values if not shift or value <= 24]
        for value in options:
            if self._counts[value] > 0:
                self._counts[value] -= 1
                self.unclaimed -= 1
                return True
        return any(value in self._spelled for value in options)


def missing_numbers(source: str, translation: str, languages: tuple[Language, Language]) -> list[Number]:
    """The numbers of `source` whose value, sign or unit `translation` lacks."""
    source_language, target = languages
    knows_words = target.code in numerals.LANGUAGES
    numbers = list(_NUMBER.finditer(source)) if _DIGIT.search(source) else []
    spelled = numerals.certain_numerals(source, source_language.code) if knows_words else []
    if not (numbers or spelled):
        return []
    written = _Written(translation, target, bool(_AFTERNOON.search(source + translation)))

    def keeps_value(number: regex.Match[str], values: set[Decimal]) -> bool:
        if number["digits"] == "00":  # 3:00 is three o'clock
            return True
        if not knows_words:  # its word for a million is unknown, and it may count in ten thousands
            values = values | {
                value / 10**zeros for value in values for zeros in (3, 4, 6, 8, 9) if number["scale"]
            }
        if written.claim(values):
            return True
        if parts := _parts(number):
            return all(written.claim({part}) for part in parts if part)
        return not values and number["digits"] in translation

    def keeps_signs(number: regex.Match[str]) -> bool:
        signs = [_MINUS.pattern] * bool(number["minus"])
        signs += [_SIGNS[sign[0]] for sign in number.captures("sign") if knows_words]
        return all(regex.search(sign, translation, regex.I) for sign in signs)

    verdicts = [
        (number, values, keeps_value(number, values))
        for number, values in zip(numbers, _values(numbers, source_language), strict=True)
    ]
    # Where we cannot read the words, a round number is taken to be among them, unless a stray one is there.
    may_be_spelled = not knows_words and written.unclaimed <= 0
    missing = [
        Number(*_extent(number))
        for number, values, is_kept in verdicts
        if not ((is_kept or (may_be_spelled and values & _OFTEN_SPELLED_OUT)) and keeps_signs(number))
    ]
    missing += [
        Number(start, end, str(value))
        for start, end, value in spelled
        if not any(number.start() < end and start < number.end() for number in numbers)
        and not written.claim({Decimal(value)})
    ]
    return sorted(missing)


def _extent(number: regex.Match[str]) -> tuple[int, int]:
    """With its signs, but without a word such as million, which needs translating."""
    return number.start(), number.end("digits") if number["scale"] else number.end()
