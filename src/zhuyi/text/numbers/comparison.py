"""Whether two sentences have the same numbers: in value, sign, unit and currency, and as times and dates."""

from decimal import Decimal
from typing import NamedTuple

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.languages import Language
from zhuyi.text.numbers import names
from zhuyi.text.numbers.finding import find_quantities, folded, may_have_numbers
from zhuyi.text.numbers.quantity import Certainty, Quantity, Reading, readings
from zhuyi.text.spans import blanked, find_spans

_ROUNDING = Decimal("0.03")  # of a value that was converted, as 5 miles are to 8 km
_OFTEN_SPELLED_OUT = frozenset([*range(21), *range(30, 101, 10), 1000])
_NEXT_WORDS = lazy_pattern(r"(?:[ -]?(?:(\p{Han}|\p{Sc})|([^\W\d]++))){0,4}")


class Differences(NamedTuple):
    lost: list[Quantity]  # in the source
    invented: list[Quantity]  # in the translation


def compare_numbers(source: str, translation: str, languages: tuple[Language, Language]) -> Differences:
    """The quantities of each side that the other lacks."""
    codes = [language.code for language in languages]
    if not any(map(may_have_numbers, (source, translation), codes)):
        return Differences([], [])
    ours, theirs = map(_Side, (source, translation), codes)
    lost, invented = ours.lacking_in(theirs), theirs.lacking_in(ours)
    return Differences(_missed(lost, invented, theirs.code), _missed(invented, lost, ours.code))


def _missed(unmatched: list[Quantity], rivals: list[Quantity], other_code: str) -> list[Quantity]:
    if rivals:
        return unmatched
    sure = [each for each in unmatched if each.certainty == Certainty.SURE]
    if other_code in names.WELL_KNOWN:
        return sure
    # Where we cannot read the words, a round number is taken to be among them.
    return [each for each in sure if _OFTEN_SPELLED_OUT.isdisjoint(value for value, _ in each.readings)]


class _Side:
    def __init__(self, text: str, code: str) -> None:
        self.code = code
        syntax = [span[:3] for span in find_spans(text) if span.kind in ("address", "code", "placeholder")]
        self._text = folded(blanked(text, syntax, "\0"))
        self._quantities = find_quantities(self._text, code)

    def lacking_in(self, other: "_Side") -> list[Quantity]:
        """Leaving out those that are only possible."""
        lacking, seen = [], []
        for quantity in self._quantities:
            if not quantity.certainty:
                continue
            # Writers say a year or "two" once for twice, but other figures should come as often.
            due = 1
            if self._is_counted(quantity):
                seen.append(quantity.readings)
                due = seen.count(quantity.readings)
            if other._count(quantity.readings) < due and not self._is_loosely_in(other, quantity, due):
                lacking.append(quantity)
        return lacking

    def _is_counted(self, quantity: Quantity) -> bool:
        is_date = any(1900 <= value <= 2100 or " of the " in unit for value, unit in quantity.readings)
        return not is_date and quantity.figure is not None and self._text[quantity.figure.start].isdecimal()

    def _count(self, meanings: frozenset[Reading]) -> int:
        return sum(_agree(meanings, each.readings) for each in self._quantities)

    def _is_loosely_in(self, other: "_Side", quantity: Quantity, due: int) -> bool:
        """With a unit that stands a little further off, or that is in a language whose units we may miss."""
        knows_units = names.WELL_KNOWN.issuperset((self.code, other.code))
        ours = self._loose(quantity)

        def fits(each: Quantity) -> bool:
            if _agree(ours, other._loose(each)):
                return True
            same = [(a.unit, b.unit) for a in ours for b in each.readings if a.value == b.value]
            return not knows_units and any("" in units for units in same)

        return sum(map(fits, other._quantities)) >= due

    def _loose(self, quantity: Quantity) -> frozenset[Reading]:
        """The 5 of "5 long days" is days too."""
        bare = [value for value, unit in quantity.readings if not unit]
        words = _NEXT_WORDS.match(self._text, quantity.end)
        starts = [*words.starts(1), *words.starts(2)] if words and bare else []
        if starts and words and self.code == "de":  # Verhandlungstage
            starts += range(words.start(), words.end() - 3)
        units = frozenset().union(*(names.unit_at(self._text, start, self.code)[0] for start in starts))
        return quantity.readings | readings(bare, units)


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
