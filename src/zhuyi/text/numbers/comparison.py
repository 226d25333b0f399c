"""Whether two sentences have the same numbers: in value, sign, unit and currency, and as times and dates."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.languages import Language
from zhuyi.text.numbers import names
from zhuyi.text.numbers.finding import find_quantities, folded, may_have_numbers
from zhuyi.text.numbers.quantity import DAY, MONTH, WEEKDAY, Certainty, Quantity, Reading, readings
from zhuyi.text.spans import blanked, find_spans, known_spans

_ROUNDING = Decimal("0.03")  # of a value that was converted, as 5 miles are to 8 km
_OFTEN_SPELLED_OUT = frozenset([*range(21), *range(30, 101, 10), 1000])
_LETTER = lazy_pattern("[A-Za-z]")
_NEXT_WORDS = lazy_pattern(r"(?:[ -]?(\p{Han}|\p{L}++)){0,4}")


class Differences(NamedTuple):
    lost: list[Quantity]  # in the source
    invented: list[Quantity]  # in the translation


def compare_numbers(source: str, translation: str, languages: tuple[Language, Language]) -> Differences:
    """The quantities of each side that the other lacks."""
    codes = [language.code for language in languages]
    if not any(map(may_have_numbers, (source, translation), codes)):
        return Differences([], [])
    source, translation = _without_syntax(source, translation)
    ours, theirs = _Side(source, codes[0]), _Side(translation, codes[1], is_translation=True)
    lost, invented = ours.lacking_in(theirs), theirs.lacking_in(ours)
    return Differences(_missed(lost, invented, theirs.code), _missed(invented, lost, ours.code))


def _without_syntax(*texts: str) -> Iterator[str]:
    """The digits of an address or a placeholder are no numbers, nor are those of a code that was copied."""
    codes = [Counter(text[span.start : span.end] for span in find_spans(text)) for text in texts]
    copied = {code for code, count in codes[0].items() if codes[1][code] == count and _LETTER.search(code)}
    for text in texts:
        syntax = [span for span in known_spans(text) if span.kind in ("address", "code", "placeholder")]
        copies = [span for span in find_spans(text) if text[span.start : span.end] in copied]
        yield blanked(blanked(text, syntax, "\0"), copies, "\0")


def _missed(unmatched: list[Quantity], rivals: list[Quantity], other_code: str) -> list[Quantity]:
    if rivals:
        return unmatched
    sure = [each for each in unmatched if each.certainty == Certainty.SURE]
    if other_code in names.WELL_KNOWN:
        return sure
    # Where we cannot read the words, a round number is taken to be among them.
    return [each for each in sure if _OFTEN_SPELLED_OUT.isdisjoint(value for value, _ in each.readings)]


class _Side:
    def __init__(self, text: str, code: str, *, is_translation: bool = False) -> None:
        self.code = code
        self._text = folded(text)
        self._quantities = find_quantities(self._text, code)
        if is_translation:
            self._quantities = list(map(_as_usually_read, self._quantities))

    def lacking_in(self, other: "_Side") -> list[Quantity]:
        """Leaving out those that are only possible."""
        lacking, seen = [], Counter[Reading]()
        identical = Counter(each.readings for each in other._quantities)
        for quantity in self._quantities:
            if not quantity.certainty:
                continue
            seen[min(quantity.readings)] += 1
            due = seen[min(quantity.readings)] if self._is_counted(quantity) else 1
            if identical[quantity.readings] < due and self._count_in(other, quantity) < due:
                lacking.append(quantity)
        return lacking

    def _is_counted(self, quantity: Quantity) -> bool:
        """Writers say a year, a month or "two" once for twice. Other numbers should come as often."""
        value, unit = min(quantity.readings)
        if unit in (MONTH, DAY) or 1900 <= value <= 2100 or quantity.certainty < Certainty.SURE:
            return False
        in_digits = quantity.figure and self._text[quantity.figure.start].isdecimal()
        return bool(in_digits) or value > 10 or unit == WEEKDAY

    def _count_in(self, other: "_Side", quantity: Quantity) -> int:
        ours = self._loose(quantity)
        count = sum(times for theirs, times in other._all_loose.items() if _agree(ours, theirs))
        if count or names.WELL_KNOWN.issuperset((self.code, other.code)):
            return count
        # A number with no unit may have one that we cannot read.
        return sum(
            any(a.value == b.value and not (a.unit and b.unit) for a in ours for b in each.readings)
            for each in other._quantities
        )

    @cached_property
    def _all_loose(self) -> Counter[frozenset[Reading]]:
        return Counter(map(self._loose, self._quantities))

    def _loose(self, quantity: Quantity) -> frozenset[Reading]:
        """With the unit of the next word, as in "a mile", or a length of time further off: 5 long days."""
        bare = [value for value, unit in quantity.readings if not unit]
        words = _NEXT_WORDS.match(self._text, quantity.end)
        if not (bare and words and words[0]):
            return quantity.readings
        first, *others = words.starts(1)
        if self.code == "de":  # Verhandlungstage
            others = list(range(first, words.end() - 3))
        further = {unit for start in others for unit in names.unit_at(self._text, start, self.code)[0]}
        units = names.unit_at(self._text, first, self.code)[0] | (further & names.DURATIONS)
        return quantity.readings | readings(bare, units)


def _as_usually_read(quantity: Quantity) -> Quantity:
    """A source's dollars may be any. But "dollars" for 港元 is a loss, and so is "degrees" for 华氏度."""
    units = {unit for _, unit in quantity.readings}
    unusual = set(names.DOLLARS.split()) - {"USD"} if "USD" in units else set()
    unusual |= {"fahrenheit"} if "celsius" in units else set()
    return quantity._replace(readings=frozenset(r for r in quantity.readings if r.unit not in unusual))


def _agree(ours: frozenset[Reading], theirs: frozenset[Reading]) -> bool:
    return not ours.isdisjoint(theirs) or any(_is_converted(a, b) for a in ours for b in theirs)


def _is_converted(a: Reading, b: Reading) -> bool:
    if a.unit == b.unit or a.unit not in names.SIZES or b.unit not in names.SIZES:
        return False
    (kind, size), (other_kind, other_size) = names.SIZES[a.unit], names.SIZES[b.unit]
    if kind != other_kind:
        return False
    if kind == "temperature":
        celsius, fahrenheit = (a, b) if a.unit == "celsius" else (b, a)
        return abs((fahrenheit.value - 32) * 5 / 9 - celsius.value) < 1
    slack = 0 if names.ROUNDED.isdisjoint((a.unit, b.unit)) else _ROUNDING
    return abs(a.value * size - b.value * other_size) <= slack * abs(a.value * size)
