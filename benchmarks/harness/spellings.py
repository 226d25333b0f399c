"""Judging a translation by the labels of data/numbers.tsv, with no help from Zhuyi's own check.

The check reads numbers. This only writes them: each label becomes a pattern of its acceptable spellings.
"""

import calendar
import csv
from decimal import Decimal
from functools import cache
from pathlib import Path

import regex
from cn2an import an2cn

LABELS = Path(__file__).parents[1] / "data"

_ONES = regex.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
)
_TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth"}
_SCALES = {
    "en": {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100},
    "zh": {"万亿": 10**12, "亿": 10**8, "百万": 10**6, "万": 10**4, "千": 1000},
}
_HAN = "〇零一二两三四五六七八九十百千万亿"
_WORD = "|".join([*_ONES[2:], *_TENS[2:], *_SCALES["en"]])
# A number must be whole: 5 is not in 15, 0.5, -5, 5 million, 十五 or twenty-five.
_EDGES = {
    "en": (
        r"(?<!\d|\d[.,:]|(?:^|\s)-|minus |ty[ -])(?:(?=\d)|(?<![a-z]))",
        rf"(?![.,:]?\d|[ -](?:{_WORD})\b)",
    ),
    "zh": (rf"(?<![\d{_HAN}负]|\d[.,:]|(?<![\d_])-|零下)", rf"(?![.,:]?\d|[{_HAN[2:]}](?<!千(?=[米克])))"),
}
# What is left when the labelled quantities are gone. "One" and 一 are too often articles.
_STRAY = {
    "en": rf"\d|\b(?:{_WORD})\b|(?-i:{'|'.join([*calendar.day_name, *calendar.month_name[1:]])})\b",
    "zh": r"\d|[二两三四五六七八九十百千万亿](?:[个只本张条位名人次件岁年月天点元米度倍]|[十百千万亿])"
    r"|(?:星期|周)[一二三四五六日天]",
}


def table(name: str) -> list[dict[str, str]]:
    lines = (LABELS / name).read_text("utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


@cache
def _units() -> dict[str, dict[str, str]]:
    return {row["unit"]: row for row in table("number-units.tsv")}


def _any(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _english(number: int) -> str:
    if number < 20:
        return _ONES[number]
    if number < 100:
        return _TENS[number // 10] + (f"[ -]{_ONES[number % 10]}" if number % 10 else "")
    word, size = next((word, size) for word, size in _SCALES["en"].items() if size <= number)
    count = "(?:a|one)" if number // size == 1 else _english(number // size)
    return f"{count} {word}" + (f",? (?:and )?{_english(number % size)}" if number % size else "")


def _plain(value: Decimal, code: str) -> str:
    digits = f"{value.normalize():,f}"
    ways = [digits.replace(".", r"\.").replace(",", "[, ]?") + ("0*" if "." in digits else r"(?:\.0+)?")]
    if code == "zh":
        ways.append(an2cn(f"{value.normalize():f}").replace("二", "[二两]"))
    elif value == int(value):
        ways.append(_english(int(value)))
    if value % 1 == Decimal("0.5"):
        whole = _plain(value // 1, code)
        ways += {"en": [f"{whole} and a half", "half(?: an?)?"], "zh": [f"{whole}个半", "半"]}[code][
            value < 1 :
        ][:1]
    return _any(*ways)


def _number(value: Decimal | int | str, code: str) -> str:
    value, (before, after) = Decimal(value), _EDGES[code]
    sizes = [(word, size) for word, size in _SCALES[code].items() if size <= abs(value)]
    ways = _any(
        _plain(abs(value), code), *(f"{_plain(abs(value) / size, code)} ?{word}" for word, size in sizes)
    )
    sign = "(?:[-−]|minus |negative |零下|负)" if value < 0 else ""
    below = f"|{ways}(?= \\w+ below)" if value < 0 else ""
    return f"{before}(?:{sign}{ways}{below}){after}"


def _ordinal(number: int, code: str) -> str:
    if code == "zh":
        return _number(number, code)
    words = regex.sub(r"\w+$", lambda last: _ORDINALS.get(last[0], f"{last[0]}th"), _english(number))
    return _any(rf"\b{words.replace('yth', 'ieth')}\b", f"{_number(number, code)}(?:st|nd|rd|th)?")


def _time(hour: int, minute: int, code: str) -> str:
    half = _plain(Decimal(hour % 12 or 12), code)
    if code == "zh":
        parts = {0: "", 15: "一刻", 30: "半", 45: "三刻"}.get(minute, "(?!)")
        rest = _any(f"[:：]{minute:02}", f"[点时](?:[零0]?{_plain(Decimal(minute), code)}分?|{parts})")
        late, twelve, full = "下午|晚(?!点)|夜", half + rest, _plain(Decimal(hour), code) + rest
    else:
        rest = _any(f"[:.]{minute:02}", f"[ -]{_english(minute)}" if minute else "(?: o'clock)?")
        part = {15: "quarter", 30: "half"}.get(minute, _english(minute))
        late, twelve = r"(?<![a-z])p\.? ?m|afternoon|evening|night", _any(half + rest, f"{part} past {half}")
        full = f"0?{hour}{rest}"
    before, after = _EDGES[code]
    is_late = _any(f"(?<=(?:{late}).*)", f"(?=.*(?:{late}))")
    if hour > 12:
        return before + _any(full, is_late + twelve) + after
    return f"{before}{'' if hour == 12 else f'(?!{is_late})'}0?{twelve}{after}(?!半)"


def _month(number: int, code: str) -> str:
    name = calendar.month_name[number]
    return rf"\b{name[:3]}(?:{name[3:]}|t?\.?)(?![a-z])" if code == "en" else f"{_number(number, code)} ?月"


def _pattern(label: str, code: str) -> str:
    is_english = code == "en"
    match label.split(" ", 1):
        case ["code", text]:
            return rf"(?<![a-z\d])(?-i:{regex.escape(text)})(?![a-z\d])"
        case ["time", clock]:
            return _time(*map(int, clock.split(":")), code)
        case ["date", date]:
            month, day = map(int, date.split("-"))
            name, nth = _month(month, code), _ordinal(day, code)
            return f"{name} (?:the )?{nth}|{nth} (?:of )?{name}" if is_english else f"{name} ?{nth} ?[日号]"
        case ["month", month]:
            return _month(int(month), code)
        case ["weekday", day]:
            chinese = "(?:星期|周|礼拜)" + ["一", "二", "三", "四", "五", "六", "[日天]"][int(day) - 1]
            return calendar.day_name[int(day) - 1] if is_english else chinese
        case ["year", year]:
            spelled = "".join("[〇零]" if digit == "0" else an2cn(digit) for digit in year)
            return rf"(?<![\d,.])(?:{year}|{spelled})(?!\d| years)"
        case ["decade", year]:
            short = _number(year[2:], code)
            chinese = f"(?:{year}|(?:{_number(int(year[:2]) + 1, code)}世纪)?{short})年代"
            return rf"\b(?:{year[:2]})?{year[2:]}'?s|{_TENS[int(year[2])][:-1]}ies" if is_english else chinese
        case ["nth", number]:
            return _ordinal(int(number), code)
        case ["fraction", parts]:
            above, below = map(int, parts.split(":"))
            part = {3: "third", 4: "(?:quarter|fourth)"}[below]
            english = f"(?:{_english(above)}{'|a' * (above == 1)})[ -]{part}"
            return f"{above}/{below}|" + (english if is_english else f"{an2cn(below)}分之{an2cn(above)}")
        case [value, unit]:
            number = _number(value, code)
            pattern = _any(_units()[unit][code].replace("#", f" ?{number}[ -]?")) + "(?![a-z])" * (
                unit != "age"
            )
            if unit == "%" and not is_english:
                return _any(
                    pattern, f"{_number(Decimal(value) / 10, code)}成", *["百分之?百"] * (value == "100")
                )
            return pattern
    return _number(label, code)


def is_unchanged(translation: str, labels: str, code: str) -> bool:
    """Whether it has every labelled quantity, and no other number. ; parts quantities, and / alternatives."""
    for label in labels.split(";"):
        pattern = _any(*(_pattern(each, code) for each in label.split("/")))
        translation, count = regex.subn(pattern, "_", translation, count=1, flags=regex.I)
        if not count:
            return False
    return not regex.search(_STRAY[code], translation, regex.I)
