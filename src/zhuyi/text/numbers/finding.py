"""The quantities of a sentence. Its numerals become digits, and each reader in turn takes what it knows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit
from zhuyi.text.numbers import amounts, dates, idioms, names
from zhuyi.text.numbers.numerals import in_digits
from zhuyi.text.numbers.quantity import CLOCK, DECADE, Quantity, Reading, readings

_READERS = (
    dates.dates_in_digits,
    dates.times,
    dates.dates_by_name,
    dates.years,
    amounts.fractions,
    amounts.amounts,
)
_FOLDED = names.SIMPLIFIED | str.maketrans("％＄￥￡．／－−～\u00a0\u202f\u2009’", "%$¥£./--~   '")
_RUNS_ON = lazy_pattern(r"[二三四五六七八九][0-9]")
_OTHER_DIGIT = lazy_pattern(r"[^\D0-9]|(?<=\d)：(?=\d)")
# For speed alone: a sentence with none of these has no number that must be kept.
_SIGNS = {
    "en": lazy_pattern(
        r"(?i)\d|\b(?:zero|one|tw[oe]|th(?:ree|ir|ous)|four|fort[yi]|fi[frv]|s(?:ix|even|econd)|eigh|nin|ten|eleven"
        r"|hundred|half|quarter|dozen|noon|midnight|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)|illion|[nsri]day"
    ),
    "zh": lazy_pattern(
        r"[\d〇零二两兩三四五六七八九十廿百千万萬亿億半]|一(?![个個起些样樣直定下般切])|[周週期拜][日天一]"
    ),
}


def may_have_numbers(text: str, code: str) -> bool:
    return code not in _SIGNS or bool(_SIGNS[code].search(text))


def folded(text: str) -> str:
    """At the same length, with ASCII digits and signs, and with the names of units in Simplified Chinese."""
    text = text.translate(_FOLDED)
    return _OTHER_DIGIT.sub(lambda found: str(int(found[0])) if found[0].isdecimal() else ":", text)


@lru_cache(1000)  # a source is compared with each of its translations
def find_quantities(text: str, code: str) -> Sequence[Quantity]:
    """In order, in a text that was `folded`. Those that are only possible may overlap the others."""
    digits = in_digits(idioms.without_false_numerals(text) if code == "zh" else text, code)
    rest, found = digits.text, []
    for read in _READERS:
        for quantity in list(read(rest, code)):
            found.append(quantity)
            rest = rest[: quantity.start] + "\0" * (quantity.end - quantity.start) + rest[quantity.end :]
    found.sort(key=lambda quantity: quantity.start)
    for _ in range(2):  # "5, 6 or 7 May" shares its last unit, and "May 5 to 7" its first
        found = list(_sharing_units(found[::-1], digits.text))

    def in_text(quantity: Quantity) -> Quantity:
        start, end = digits.backward(quantity.start, quantity.end)
        figure = quantity.figure and Edit(*digits.backward(*quantity.figure[:2]), quantity.figure.text)
        return quantity._replace(start=start, end=end, figure=figure)

    found = list(map(in_text, found))
    taken = {place for each in found if each.certainty for place in range(each.start, each.end)}
    found += [each for each in idioms.find_idioms(text, code) if taken.isdisjoint((each.start, each.end - 1))]
    # A stray numeral that runs into digits, as in 六30, answers for nothing.
    found = [q for q in found if q.certainty or q.start == q.end or not _RUNS_ON.match(text, q.end - 1)]
    return sorted(found, key=lambda quantity: quantity.start)


def _sharing_units(quantities: list[Quantity], text: str) -> Iterator[Quantity]:
    giver = None
    for each in quantities:
        if giver and amounts.RANGE.fullmatch(text, min(each.end, giver.end), max(each.start, giver.start)):
            bare = [value for value, unit in each.readings if not unit]
            shared = readings(bare, {unit for _, unit in giver.readings})
            if any(value > 12 and unit == CLOCK for value, unit in giver.readings):  # 下午3点到5点
                shared |= {Reading(v + 12, CLOCK) for v, unit in each.readings if unit == CLOCK and v < 12}
            shared |= {Reading(1900 + value, unit) for value, unit in shared if unit == DECADE}
            each = each._replace(readings=each.readings | shared)
        yield (giver := each)
