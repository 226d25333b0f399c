"""Dates and times of day, in a text whose numerals are all digits. A date is a quantity for each part."""

from collections.abc import Iterator

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit
from zhuyi.text.numbers import names
from zhuyi.text.numbers.quantity import CLOCK, DAY, DECADE, MONTH, WEEKDAY, Certainty, Quantity, readings

_IN_DIGITS = lazy_pattern(
    r"(?<![\d./-])(?:\d{4}(?P<mark>[-/.])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d)(?!\d)"
    r"|(?P<either>[0-3]?\d)(?P<mark>[-/.])(?P<either>[0-3]?\d)(?P=mark)(?=(?:19|20)\d\d|(?<=/)\d\d\b))"
)
_WITHOUT_YEAR = lazy_pattern(
    r"(?<![\d./-])(?!\d/(?:\d|10)(?!\d))([0-3]?\d)[·•/]([0-3]?\d)(?![\d/]|\.\d)"
)  # 9/11
_IN_CHINESE = lazy_pattern(
    r"(?<![\d.])(?P<month>[01０１]?\d) ?月份?(?: ?(?P<day>\d\d?)(?: ?[日号]|(?= ?[-–—~至到和、])))?"
    r"|(?:星期|礼拜|(?<![\d上下本每])周|(?<=[上下本每])周)(?P<weekday>[１-６日天])(?![０-９次])"
)
_WORD = lazy_pattern(r"\p{L}+")
_AFTER_WEEKDAY = lazy_pattern(r"(?<=day)s$|(?<=.tag|mittwoch).+")  # Sundays, Freitagabend
_DAY = r"(?P<day>[0-3０-３]?\d)(?:º|st|nd|rd|th)?"
_DAY_BEFORE = lazy_pattern(rf"(?r)(?<![\d.,:]){_DAY}\.?(?: of| de| day of)?[ -]")
_DAY_AFTER = lazy_pattern(rf"\.? (?:the )?{_DAY}(?![\d%]|[.:]\d\d\b|,\d{{3}}\b)")
_YEAR_AFTER = lazy_pattern(r"\.?,? \d{4}")
_BEFORE_MONTH = lazy_pattern(r"(?ri)\b(?:in|on|of|last|next|this|by|until|since|from|early|late|mid|is)[ -]")
_ALSO_NAMES = frozenset({"march", "april", "june", "august"})

_PM = r"(?<!\p{Latin})p\.? ?m\b|afternoon|evening|night|nachmittag|abend|nacht|[下中]午|午后|[晚夜]"
AFTER_NOON = lazy_pattern(_PM, regex.I)
_HALF_DAY = r"[ap]\.? ?m\b\.?|in the (?:morning|afternoon|evening)|at night|morgens|nachmittags|abends"
_TIME = lazy_pattern(
    r"(?i)(?:(?P<half_day>[上中下]午|凌晨|[清早]晨|早上?|傍晚|晚[上间]?|[深半午]夜|夜[里间]) ?)?"
    r"(?<![\d第]|\d[.,:])(?:"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::00)?(?!\d|:\d{3}|\.\d|年)"  # 18:05
    rf"|(?:[. -](?P<minute>\d\d))?(?= ?(?:{_HALF_DAY}|o'clock|Uhr))"  # 6 p.m.
    r"| ?(?P<sign>[点时])(?![间候期代])"
    r"(?: ?(?P<way>差)?(?:(?P<minute>\d\d?)(?![\d刻])(?: ?分)?|(?P<part>半|[１一３三]刻)|[钟整]))?)"
    r"|(?P<way>差)(?:(?P<minute>\d\d?)分|(?P<part>[１一]刻))(?P<hour>\d\d?)点"
    r"|(?<=\b(?:at|is|'s) )(?P<minute>５|１０|２[０５]) (?P<way>to) (?P<hour>[０-９]++)(?= ?[.,?]|$)"
    r"|(?:(?P<part>half|quarter|halb|viertel)|(?P<minute>\d\d?)(?: minutes(?= to)|(?: minutes)?(?= past)))"
    r"(?: (?P<way>past|after|to|nach|vor)|(?<=halb)) (?P<hour>\d\d?)(?![.,]?\d)"  # half past six
    rf")(?: ?Uhr| o'clock)?(?: ?(?P<half_day>{_HALF_DAY}))?"
)
_PARTS_OF_HOUR = {"半": 30, "half": 30, "halb": -30, "quarter": 15, "viertel": 15}
_PARTS_OF_HOUR |= {"１刻": 15, "一刻": 15, "３刻": 45, "三刻": 45}
# 21:19 may be a score, and 3:08 the time of a race.
_IN_TWO_PARTS = lazy_pattern(r"(?<![\d.])(\d\d?) ?([-–比分:]|小时) ?(\d\d)(?!\d)")

_DECADE = lazy_pattern(
    r"(?:(?P<century>\d\d) ?世纪的? ?)?(?<![\d.,])(?P<year>(?:\d\d)?\d[0０])(?: ?年代|'?s\b|er\b)"
)
_YEAR_IN_WORDS = lazy_pattern(r"(?<!\d)([１-９]|１[０-９]|２０)[ -](?:oh ([０-９])|([０-９]{2}))(?![\dº])")


def dates_in_digits(text: str, code: str) -> Iterator[Quantity]:
    for found in _IN_DIGITS.finditer(text):
        for group, units in (("month", [MONTH]), ("day", [DAY]), ("either", [MONTH, DAY])):
            for span, digits in zip(found.spans(group), found.captures(group), strict=True):
                yield Quantity(*span, readings([digits], units))
    for found in _WITHOUT_YEAR.finditer(text):
        for part in (1, 2):
            yield Quantity(*found.span(part), readings([found[part]], [MONTH, DAY, ""]))
    for found in _IN_CHINESE.finditer(text) if code in ("zh", "ja") else ():
        if found["weekday"]:
            yield Quantity(*found.span(), readings([found["weekday"].strip("日天") or 7], [WEEKDAY]))
            continue
        end = found.start("day") if found["day"] else found.end()
        yield Quantity(found.start(), end, readings([found["month"]], [MONTH]))
        if found["day"]:
            yield _day(found, found.end())


def dates_by_name(text: str, code: str) -> Iterator[Quantity]:
    calendar = names.calendar(code) if code != "zh" else {}
    for word in _WORD.finditer(text) if calendar else ():
        name = _AFTER_WEEKDAY.sub("", word[0].lower())
        if name not in calendar or (code == "en" and word[0].islower() and name.startswith("ma")):
            continue
        number, unit = calendar[name]
        is_sure = code in names.WELL_KNOWN
        if unit == MONTH:
            day = _DAY_AFTER.match(text, word.end()) if code == "en" else None
            if day := _DAY_BEFORE.match(text, 0, word.start()) or day:
                yield _day(day, day.end("day"))
            if len(name) <= 3 or name in _ALSO_NAMES:  # "May I", Jan
                is_dated = day or _YEAR_AFTER.match(text, word.end())
                is_sure &= bool(is_dated or _BEFORE_MONTH.match(text, 0, word.start()))
        yield Quantity(
            *word.span(), readings([number], [unit]), Certainty.SURE if is_sure else Certainty.POSSIBLE
        )


def _day(found: regex.Match[str], end: int) -> Quantity:
    figure = Edit(*found.span("day"), str(int(found["day"])))
    return Quantity(figure.start, end, readings([found["day"]], [DAY]), figure=figure)


def times(text: str, code: str) -> Iterator[Quantity]:
    for found in _IN_TWO_PARTS.finditer(text):
        parts = readings([found[1]], ["", "minute", "hour"]), readings([found[3]], ["", "second", "minute"])
        for meanings in parts if found[2] == ":" else [readings([f"{found[1]}.{found[3]}"], [CLOCK])]:
            yield Quantity(found.start(), found.start(), meanings, Certainty.POSSIBLE)
    for found in _TIME.finditer(text):
        hour, half_day = int(found["hour"]), (found["half_day"] or "").lower()
        minute = int(found["minute"] or _PARTS_OF_HOUR.get((found["part"] or "").lower(), 0))
        if hour > 24 or minute > 59 or found[0] in ("早１点", "晚１点"):  # a little earlier, or later
            continue
        if not half_day or hour > 12:
            hours = [hour, hour + 12] if hour < 12 and AFTER_NOON.search(text) else [hour]
        elif regex.search("night|[晚夜]", half_day) and hour % 12 < 5:
            hours = [hour % 12]
        else:
            hours = [hour % 12 + 12 * bool(AFTER_NOON.search(half_day) and (half_day, hour) != ("中午", 11))]
        minute *= -1 if found["way"] in ("to", "vor", "差") else 1
        clocks = [divmod((60 * each + minute) % (24 * 60), 60) for each in hours]
        meanings = readings((f"{h}.{m:02}" for h, m in clocks), [CLOCK])
        if found.span() != (found.start("hour"), found.end("sign")):
            yield Quantity(
                *found.span(), meanings, figure=Edit(*found.span(), "{}:{:02}".format(*clocks[-1]))
            )
        else:  # 三点 is also "three points", and 一点 "a little"
            certainty = Certainty.POSSIBLE if found["hour"] == "１" else Certainty.SURE
            yield Quantity(
                *found.span(), meanings | readings([hour]), certainty, Edit(*found.span("hour"), str(hour))
            )


def years(text: str, code: str) -> Iterator[Quantity]:
    """The 1980s, and nineteen eighty."""
    for found in _DECADE.finditer(text):
        year = int(found["year"]) + 100 * (int(found["century"] or 1) - 1)
        short = readings([year]) | readings([1900 + year, 2000 + year], [DECADE])  # or "in her 20s"
        yield Quantity(*found.span(), short if year < 100 else readings([year], [DECADE]))
    for found in _YEAR_IN_WORDS.finditer(text) if code == "en" else ():
        high, low = int(found[1]), int(found[2] or found[3])
        clocks = [
            f"{hour}.{low:02}" for hour in (high, high + 12 * bool(AFTER_NOON.search(text)))
        ]  # ten thirty
        meanings = readings([100 * high + low]) | readings(clocks, [CLOCK])
        yield Quantity(
            *found.span(), meanings, figure=Edit(*found.span(), f"{high}{':' * (high < 13)}{low:02}")
        )
