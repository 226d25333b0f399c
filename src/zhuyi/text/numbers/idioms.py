"""Words that may stand for a number though they are no numerals, and numerals that are no numbers."""

from collections.abc import Iterator
from functools import cache

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.numbers.quantity import CLOCK, DECADE, Certainty, Quantity, Reading, readings

# Rows of "pattern = value unit, value unit". == is likely and === sure. The first row that fits is taken.
_IDIOMS = {
    "en": rf"""
        an hour and a half === 90 minute; a day and a half === 1.5 day; a year and a half === 1.5 year
        half.an.hour|half.hour === 30 minute; half a million === 5e5; half a billion === 5e8
        half a dozen == 6; a million === 1e6; a billion === 1e9; a dozen == 12, 10
        hundreds of billions == 1e11; tens of billions == 1e10; hundreds of millions == 1e8
        tens of millions == 1e7; hundreds of thousands == 1e5; tens of thousands == 1e4
        trillions? == 1e12; billions? == 1e9; millions? == 1e6; thousands == 1e3, 1e4; hundreds == 100
        dozens?|tens|scores = 10, 12, 20; sevens = 7; half(?: an?)? == .5, .5 ratio, 2, 1
        halve[ds]?|halfway = .5, .5 ratio; quarter(?:s|.?finals?)? = .25 ratio, 4, 15
        no|none|nil|nothing|without = 0
        an?|once|single|each|every|per|another|only|last|next|past|top|alone = 1
        twice == 2, 1, 100 percent; doubl\w+ = 2, 1, 100 percent
        both|couple|pair|twins?|duo|dual|bi\w+al|n?either|again|between|few = 2; thrice|tripl\w+ = 3, 2
        trio|tri(?:lateral|partite|angle|logy)|hat.trick = 3; quadrupl\w+ = 4, 3, 2
        decades?(?:.long)? = 10 year, 10; century|centenary|centennial = 100 year, 100
        millenni\w+ = 1000 year; fortnight = 2 week; bienni\w+ = 2 year; noon|midday == 12 {CLOCK}
        midnight == 0 {CLOCK}; annual\w*|yearly = 1 year; teens|teenage\w* = 10
        twenties = 20, 1920 {DECADE}; thirties = 30, 1930 {DECADE}; forties = 40, 1940 {DECADE}
        fifties = 50, 1950 {DECADE}; sixties = 60, 1960 {DECADE}; seventies = 70, 1970 {DECADE}
        eighties = 80, 1980 {DECADE}; nineties = 90, 1990 {DECADE}""",
    "de": rf"""
        kein\w* = 0; ein\w*|erst\w+ = 1; beide\w*|zwei\w+|(?:ver)?doppel\w+|paar = 2; drei\w+|dritt\w+ = 3
        viertel\w* = .25 ratio, 15, 4; vier\w+ = 4; fünf\w+ = 5; sechs\w+ = 6; sieben\w+ = 7; acht\w* = 8
        neun\w+ = 9; zehn\w+ = 10; elf\w+ = 11; zwölf\w+|dutzend\w* = 12; hundert\w+ = 100
        tausend\w+ = 1e3; million\w* = 1e6; milliarde\w* = 1e9; halb\w*|hälfte = .5, .5 ratio
        anderthalb\w* = 1.5, 1.5 hour; jahrzehnt\w* = 10 year; jahrhundert\w* = 100 year
        mittag\w* = 12 {CLOCK}; mitternacht = 0 {CLOCK}""",
    "zh": rf"""
        [数几上]千亿 == 1e11; [数几上]百亿 == 1e10; [数几]十亿 == 1e9; 万亿 = 1e12; [数几上]亿 == 1e8
        [数几上]千万 == 1e7; [数几上]百万 == 1e6; [数几]十万 == 1e5; 成千上万 = 1e3, 1e4, 1e5
        [数几上]万 == 1e4; [数几上]千 == 1e3; [数几上]百 == 100; [数几]十|十几 = 10, 12, 20; 千万 = 1e7
        百万 = 1e6; 亿 = 1e8, 1e9; 万 = 1e4; 千 = 1e3; 百 = 100; (?<=十[一二三四])五 = 5 year
        十二(?=五) = 12; 十三(?=五) = 13; 十四(?=五) = 14; 半个?(?:小时|钟头) === 30 minute
        一?半个? = .5, .5 ratio; 一刻钟 === 15 minute; 三刻钟 === 45 minute; 一打 = 12
        [中正]午 = 12 {CLOCK}; [午半]夜 = 0 {CLOCK}; [没无零] = 0
        翻[一了]*[番倍]|[加双]倍 = 2, 100 percent; [一首单独每头初冠元] = 1; [两二双俩对再亚] = 2
        [三仨] = 3; 四 = 4; 五 = 5; 六 = 6; 七 = 7; 八 = 8; 九 = 9; 十 = 10""",
}
_ROMAN = lazy_pattern(
    r"(?<![A-Za-z])(?=[IVX][IVX]|[VX]|(?<=\p{Lu}\w+ )I)(X{0,3})(IX|IV|V?I{0,3})(?![A-Za-z])"
)
_ROMAN_ONES = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_FALSE_NUMERAL = lazy_pattern(
    r"(?<![一二三四五六七八九点 ])十分(?![钟之])|(?<![二三四五六七八九])十[足字几]|[数几][十百千万亿]+"
    r"|(?<!点)[一三]刻钟|(?<![二三四五六七八九])十[二三四]五(?![年岁天个])"
    r"|零(?=[售件食钱部星])|(?<![〇零九])(?:一一|一度|一时)(?![〇零年])"
    r"|三三两两|七七八八|一五一十|乱七八糟"
    r"|十四行|三位一体|四(?=伏|周[^年岁]|座[，。]|面八方)|三(?=元[组里]|度)|(?<=[统唯同])一"
    r"|一(?=[起块]儿?(?![钱\d一二三四五六七八九]))|(?<=[周期拜][一二三四五六])一"
)


def without_false_numerals(text: str) -> str:
    """Chinese at the same length, without the likes of 十分 (very) and 几十 (some tens)."""
    return _FALSE_NUMERAL.sub(lambda found: "_" * len(found[0]), text)


@cache
def _table(code: str) -> tuple[regex.Pattern[str], list[tuple[frozenset[Reading], Certainty]]]:
    patterns, meanings = [], []
    for pattern, signs, values in regex.findall(r"\s*([^;\n]+?) (=+) ([^;\n]+)", _IDIOMS[code]):
        patterns.append(f"({pattern})")
        parts = (each.partition(" ") for each in values.split(", "))
        found = frozenset().union(*(readings([value], [unit]) for value, _, unit in parts))
        meanings.append((found, Certainty(len(signs) - 1)))
    words = "|".join(patterns)
    return regex.compile(words if code == "zh" else rf"(?i)\b(?=\w)(?:{words})\b"), meanings


def find_idioms(text: str, code: str) -> Iterator[Quantity]:
    for found in _ROMAN.finditer(text):
        value = 10 * len(found[1]) + _ROMAN_ONES.index(found[2])
        yield Quantity(*found.span(), readings([value]), Certainty.POSSIBLE)
    if code in _IDIOMS:
        pattern, meanings = _table(code)
        for found in pattern.finditer(text):
            yield Quantity(*found.span(), *meanings[(found.lastindex or 0) - 1])
