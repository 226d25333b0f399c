"""Fractions, and amounts with their signs and units, in a text whose numerals are all digits."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit
from zhuyi.text.numbers import names
from zhuyi.text.numbers.dates import AFTER_NOON
from zhuyi.text.numbers.quantity import CLOCK, DAY, DECADE, MONTH, Certainty, Quantity, Reading, readings

RANGE_MARK = r" ?(?:[-–—~/、,至到和或及与]|,? ?(?:to|and|or|through|bis|und|oder))[ -]?(?:the )?\p{Sc}?"
RANGE = lazy_pattern(RANGE_MARK)

_FRACTION = lazy_pattern(
    r"(?P<below>\d{1,9}|[百千万])分之 ?(?P<above>\d{1,9}(?:\.\d+)?|百)"
    r"(?:[至到~](?P<above>\d{1,9}+(?:\.\d+)?+)(?!分))?"
    r"|(?<![\d/.])(?P<above>[1-9])[/⁄](?P<below>[2-9]|10)(?![\d/])"
    r"|(?P<above>(?<!\d)[１-９]|\b[Aa]\b)[ -]"
    r"(?:(?P<below>[３-９]|１０)º|(?P<below>quarter|Drittel|Viertel)s?\b)"
    r"|(?<![\d.])(?P<above>\d(?:\.\d)?) ?(?P<below>成)(?![为功立员本果就长绩不])(?P<more>[１-９](?!\d))?"
    r"|(?<![\d.])(?P<above>\d(?:\.?\d)?) ?(?P<below>折)"
)
_ONE_IN = lazy_pattern(r"(?<![\d.,])(\d\d?) (?:\w+ )?(?:in|out of|of)(?: every)? ([1-9１-９][\d,]{0,9})")
_DENOMINATORS = {"成": 10, "百": 100, "千": 1000, "万": 10000, "quarter": 4, "Viertel": 4, "Drittel": 3}

_FIGURE = (
    r"(?:[0-9]{1,3}(?:(?:[ ，']|, (?=000))[0-9]{3}(?![0-9年]))++|[0-9]++)(?:[.,][0-9]++)*+"
    r"|(?<=[\s$])\.[0-9]++|[０-９]++(?:\.[０-９]++)?"
)
_GROUPED = lazy_pattern(r"(?!0)\d{1,3}(?P<mark>\D ?)(?:\d{2,3}(?P=mark))*\d{3}")
_IN_A_CODE = lazy_pattern(r"(?r)[A-Za-z](?<!RMB|USD|EUR|GBP|CNY|JPY|HKD|CHF|Euro|\dx)")
_YEAR_BEFORE = lazy_pattern(r"(?r)(?<!\d)(?:(\d\d)\d\d ?[-–/] ?|(?i:FY|fiscal(?: year)?) '?|(?<!\w)')")
_BEFORE_HOUR = lazy_pattern(
    r"(?ri)(?:\b(?:at|from|to|until|till|by|between|and|around|about|before|after|is"
    r"|um|von|bis|gegen|ab)|'s) "
)
_LIKE_A_TIME = lazy_pattern(r"\d\d?(?:\.\d\d)?")
_DEFINITE = lazy_pattern(r"(?ri)\b(?:the|these|those|die|der) |[这那述]")
_HALF = Decimal("0.5")
_AFTER_SCALE = {"zh": "(?<!千(?=[米克瓦卡焦赫]))", "ja": "", "ko": "", "en": r"\b"}  # 千米 is a unit
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_SHORT_SCALE = lazy_pattern(r"(?i)[kmb](?![a-z\d²])")

# A hyphen after a Chinese character may belong to a name, such as 歼-20.
_MINUS = lazy_pattern(
    r"(?r)(?:(?P<sure>(?<![^\s(（:：=是为到至了约达温于在])(?<!\d\S{0,3} ?)[-–]"
    r"|(?i:minus|negative|moins|menos) |零下 ?(?:.氏)?|(?<![胜\d])负 ?)|(?<=\p{Han})(?<!\d\S{0,3})-)\p{Sc}?"
)
_BELOW_ZERO = lazy_pattern(r" (?:below(?: ０| freezing|(?= ?[.,;]|$))|unter (?:０|dem Gefrierpunkt))")
_UNIT_BEFORE = lazy_pattern(
    r"(?r)(\b[A-Z]{1,2}\$|\p{Sc}|(?<![A-Za-z])(?:[A-Z]{3}|Euro)|人民币|[港台]币|[摄华]氏)(?:零下)? ?-?"
)
_BEFORE_UNIT = lazy_pattern(
    r" ?[多余来]?"
    r"(?:个多?(?=月(?![球亮饼])|小时|钟头|星期|礼拜|世纪|百分点|工作日))?[ -]?"
)
# 两年半, 1米8 and 9秒58
_AFTER_UNIT = lazy_pattern(
    r"半|(?<=[米块元])(?P<tail>\d)(?![\d.\p{Latin}])[毛角]?|(?<=秒)(?P<tail>\d++)| and a half"
)
_GLUED_UNIT = lazy_pattern(r"(?:(?P<inch>in)|(?P<cent>p))(?![A-Za-z])")
_OF_WEIGHT = lazy_pattern(r"(?i)weigh|\bheav")
_OF_MONEY = lazy_pattern(r"(?i)\b(?:cost|pa(?:y|id)|price|fined?\b|fees?\b|worth|spen[dt]|earn|salary)")
_OF_AGE = lazy_pattern(r"(?i)\b(?:age[ds]?|old(?:er)?|younger|senior|junior|under|child\w*|alter)\b")
# A Chinese numeral that stands before one of these is counting, and is no part of a name or an idiom.
_CLASSIFIER = lazy_pattern(
    r"[多余]?[个只本张条辆位名人次件台家座所间层种杯瓶支把双对套份篇首部场届项架艘颗棵匹头封页章倍枚例票"
    r"岁块点节楼号户片粒根盒箱包袋碗批组局句集遍趟顿幅栋扇盏朵株款笔剂]|(?<!说.)道|轮(?!车)"
)
_CALENDAR_UNITS = frozenset({"day", "week", "month", "year", "decade", "century"})


def fractions(text: str, code: str) -> Iterator[Quantity]:
    for found in _ONE_IN.finditer(text):
        share = Decimal(found[1]) / Decimal(found[2].replace(",", ""))
        yield Quantity(found.start(), found.start(), readings([share], ["ratio"]), Certainty.POSSIBLE)
    for found in _FRACTION.finditer(text):
        below = found["below"]
        for digits in found.captures("above"):
            above = (
                Decimal({"百": 100, "a": 1}.get(digits.lower(), digits)) + Decimal(found["more"] or 0) / 10
            )
            if below == "折":  # 八折 and 八五折 are 20% and 15% off
                percent = 100 - (above if above > 10 else 10 * above)
            elif denominator := _DENOMINATORS.get(below) or int(below):
                percent = 100 * above / denominator
            else:
                continue
            if "分之" in found[0] or below == "成":  # as "nine in ten"
                for part in (above, _DENOMINATORS.get(below, below)):
                    yield Quantity(found.start(), found.start(), readings([part]), Certainty.POSSIBLE)
            if below in "百成折":
                figure = Edit(*found.span(), f"{percent.normalize():f}%")
                is_plain = below != "折" and len(found.captures("above")) == 1
                yield Quantity(
                    *found.span(), readings([percent], ["percent"]), figure=figure if is_plain else None
                )
                continue
            meanings = readings([percent / 100], ["ratio", ""])
            if digits.isalpha():  # a third person, a quarter of an hour
                meanings |= (
                    readings([below]) if below.isdecimal() else readings([15], ["minute"]) | readings([1])
                )
                yield Quantity(*found.span(), meanings, Certainty.LIKELY)
                continue
            if below == "quarter" and not text.startswith(" of", found.end()):  # in a year
                meanings |= readings([above])
            if "/" in found[0]:  # or a date
                meanings |= readings([above, below], [MONTH, DAY])
            yield Quantity(*found.span(), meanings)


class _Term(NamedTuple):
    """A figure with its scale, as in 1.5 million."""

    start: int
    end: int
    values: set[Decimal]
    scale: int
    figure: str
    is_ordinal: bool = False


def amounts(text: str, code: str) -> Iterator[Quantity]:
    terms = _terms(text, code)
    done = 0
    for term, following in zip_longest(terms, terms[1:]):
        if term.start < done:  # the 2 of m2
            continue
        quantity = _amount(text, code, term)
        done = quantity.end
        if following and term.scale == 1 and RANGE.fullmatch(text, quantity.end, following.start):
            scale = following.scale
            if not following.figure.isascii():  # 三到五万
                scale *= max(
                    size for size in (1, 100, 1000, 10**4, 10**8) if max(following.values) % size == 0
                )
            scaled = {Reading(value * scale, unit) for value, unit in quantity.readings}  # 5 to 6 million
            quantity = quantity._replace(readings=quantity.readings | scaled)
        yield quantity


@cache
def _term_pattern(code: str) -> regex.Pattern[str]:
    scale = "|".join(sorted(names.scales(code), key=len, reverse=True)) or "(*FAIL)"
    end = _AFTER_SCALE.get(code, r"\p{L}{0,2}+\b")  # an inflection
    return regex.compile(
        rf"(?P<figure>{_FIGURE})(?P<half>[ -]and[ -]a[ -]half|einhalb|个半| ?½)?"
        r"(?P<ordinal>º|(?:st|nd|rd|th)\b)?"
        rf"(?:[ -]?(?:[多余]|个(?=[万亿]))? ?(?P<scale>(?i:{scale})){end})?"
    )


def _terms(text: str, code: str) -> list[_Term]:
    terms: list[_Term] = []
    for found in _term_pattern(code).finditer(text):
        figure, scale = found["figure"], names.scales(code).get((found["scale"] or "").lower(), 1)
        values = {(value + _HALF * bool(found["half"])) * scale for value in _values(figure, code)}
        if not values:  # a version, or a list
            parts = regex.finditer(r"\d+", text, pos=found.start(), endpos=found.end("figure"))
            terms += [_Term(*part.span(), {Decimal(part[0])}, 1, part[0]) for part in parts]
            continue
        start, gap = found.start(), text[terms[-1].end : found.start()] if terms else None
        goes_on = (gap == "" and (scale > 1 or figure.isascii())) or (gap == " " and scale > 1)
        if goes_on and 1 < terms[-1].scale > max(values):  # 1亿2000万
            last = terms.pop()
            place = last.scale // 10 if len(found[0]) == 1 else 1  # 3万5 is 35,000
            start, values, figure = last.start, {max(last.values) + value * place for value in values}, ""
        is_ordinal = bool(found["ordinal"]) or text[start - 1 : start] == "第"
        terms.append(_Term(start, found.end(), values, scale, figure, is_ordinal))
    return terms


def _values(figure: str, code: str) -> set[Decimal]:
    """Beyond English and Chinese 1,250 has two, for models copy the marks of the source."""
    if figure.isdecimal():
        return {Decimal(figure)}
    has_decimal_point = code in ("en", "zh")
    values = set()
    if _GROUPED.fullmatch(figure) and not (has_decimal_point and figure.count(".") == 1):
        values.add(Decimal(regex.sub(r"\D", "", figure)))
    if found := regex.fullmatch(r"(.*)([.,])(\d+)", figure):
        whole, mark, fraction = found.groups()
        is_whole = f"0{whole}".isdecimal() or (_GROUPED.fullmatch(whole) and mark not in whole)
        if is_whole and not (has_decimal_point and mark == ","):
            values.add(Decimal(regex.sub(r"\D", "", whole) + "." + fraction))
    return values


def _amount(text: str, code: str, term: _Term) -> Quantity:
    start, end, values = term[:3]
    if (
        _IN_A_CODE.match(text, 0, start)
        and regex.fullmatch(r"[1-9][0-9.]*", text[start:end])
        and text[end : end + 1] != "%"
    ):
        return Quantity(start, end, readings(values))
    gap = _BEFORE_UNIT.match(text, end)
    units, unit_end = names.unit_at(text, gap.end() if gap else end, code)
    if not units and (glued := _GLUED_UNIT.match(text, end)):
        units, unit_end = frozenset({str(glued.lastgroup), ""}), glued.end()
    if {"GBP", "pound"} <= units and bool(_OF_MONEY.search(text)) != bool(_OF_WEIGHT.search(text)):
        units = frozenset({"GBP" if _OF_MONEY.search(text) else "pound"})
    short = _SHORT_SCALE.match(text, end)
    scaled = {value * _SHORT_SCALES[short[0].lower()] for value in values} if short else set()
    before = _UNIT_BEFORE.match(text, 0, start)
    if before and (marked := names.units(code).get(before[1].lower().replace("氏", "氏度"))):
        if short:  # $5m
            term = term._replace(end=short.end(), scale=int(max(scaled) / (max(values) or 1)))
            values, scaled, unit_end = scaled, set(), short.end()
        start, end, units = (
            before.start(),
            unit_end if short or units & marked else end,
            units & marked or marked,
        )
    elif units:
        end = unit_end
    if term.is_ordinal:  # there is a fifth year, but "the fifth yuan" is no price
        units &= names.DURATIONS
    is_as_written = term.scale == 1 and term.figure.isascii() and term.figure
    plain = term.figure if is_as_written else f"{max(values).normalize():f}"
    figure: Edit | None = Edit(term.start, term.end, plain)
    if units and (more := _AFTER_UNIT.match(text, end)):
        values = {value + Decimal(f"0.{more['tail'] or 5}") for value in values}
        end, figure = more.end(), None
        units |= {""} if "second" in units else set()  # as in 1:27.74

    minus, below = _MINUS.match(text, 0, term.start), _BELOW_ZERO.match(text, end)
    if below or (minus and (minus["sure"] or "celsius" in units)):
        values = {-value for value in values}
        if figure and minus and start == term.start:
            figure = Edit(minus.start(), term.end, f"-{plain}")
        start, end = min(start, minus.start()) if minus else start, below.end() if below else end
    elif minus:
        values = values | {-value for value in values}

    meanings = (
        readings(values, units or [""]) | readings(scaled) | _other_readings(text, term, units, end, code)
    )
    if code == "zh" and "year" in units and 1000 < max(values) < 2100 and max(values) % 100:
        meanings = readings(values)  # 1980年 is no length of time
    if len(term.figure) > 2 and term.figure.startswith("0") and term.figure.isdecimal():  # 007 is not seven
        meanings = readings(values, [f"{len(term.figure)} digits"])
    return Quantity(
        start, end, meanings, _certainty(text, term, units, code), None if term.is_ordinal else figure
    )


def _other_readings(text: str, term: _Term, units: frozenset[str], end: int, code: str) -> set[Reading]:
    number, found = max(term.values), set()
    is_year = "year" in units and code == "zh" and (number > 200 or "元" in text[term.start - 2 : term.start])
    if term.is_ordinal or is_year:
        found.add(Reading(number))
    if len(term.figure) == 2 and (year := _YEAR_BEFORE.match(text, 0, term.start)):  # 1620-21, '98
        found |= readings(
            [number, *(100 * int(century) + number for century in year.captures(1) or (19, 20))]
        )
    if number <= 31 and (term.is_ordinal or text.startswith(("日", "号", " 日", " 号", "."), term.end)):
        found.add(Reading(number, DAY))
    if "century" in units and (term.is_ordinal or code == "zh"):  # 19世纪 is the 1800s
        found |= {Reading(number), Reading(100 * (number - 1), DECADE)}
    is_large = code == "zh" and number >= 10**4 and (term.scale > 1 or not term.figure.isascii())
    if is_large and not (units or _CLASSIFIER.match(text, end) or regex.match(r" ?\p{Latin}", text, pos=end)):
        found.add(Reading(number, "CNY"))  # 投资4个亿
    if "year" in units and _OF_AGE.search(text):
        found.add(Reading(number, "age"))
    if "percent" in units and regex.match(r" of (?:\w+ ){1,2}price", text, pos=end):  # as 折 is read
        found.add(Reading(100 - number, "percent"))
    is_hour = not units and number <= 24 and _LIKE_A_TIME.fullmatch(term.figure)
    if is_hour and ("." in term.figure or _BEFORE_HOUR.match(text, 0, term.start)):
        found |= readings([number, number + 12 * bool(number < 12 and AFTER_NOON.search(text))], [CLOCK])
    return found


def _certainty(text: str, term: _Term, units: frozenset[str], code: str) -> Certainty:
    """Small numbers in words are often idioms, names or articles."""
    number, has_unit = max(term.values), bool(units) and "" not in units
    if term.figure.isascii():
        return Certainty.SURE
    if code not in names.WELL_KNOWN:
        return Certainty.POSSIBLE
    if term.is_ordinal:
        return Certainty.SURE if number > 2 else Certainty.LIKELY
    if number == 2 and (_DEFINITE.match(text, 0, term.start) or text[term.end : term.end + 1] == "人"):
        return Certainty.LIKELY  # the two sides, 两人: often just "they"
    if code == "zh" and number <= 10 and not (has_unit or _CLASSIFIER.match(text, term.end)):
        return Certainty.POSSIBLE
    if number in (0, 1) and not (has_unit and units.isdisjoint(_CALENDAR_UNITS)):
        return Certainty.LIKELY if has_unit or code == "en" else Certainty.POSSIBLE
    return Certainty.SURE
