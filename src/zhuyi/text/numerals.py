"""Numbers written as words, in English, German and Chinese."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

LANGUAGES = frozenset({"en", "de", "zh"})


def _numbered(words: str, first: int = 0, step: int = 1) -> dict[str, int]:
    """A slash parts the words for one number."""
    return {
        word: first + step * index for index, group in enumerate(words.split()) for word in group.split("/")
    }


_ENGLISH = (
    _numbered("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen")
    | _numbered("sixteen seventeen eighteen nineteen", 16)
    | _numbered("twenty thirty forty fifty sixty seventy eighty ninety hundred", 20, 10)
    | {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
)
_ENGLISH_ORDINALS = (
    _numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
    | {f"{word}th": value for word, value in _ENGLISH.items() if word.endswith(("teen", "hundred"))}
    | {f"{word[:-1]}ieth": value for word, value in _ENGLISH.items() if word.endswith("ty")}
)
_GERMAN = (
    _numbered(
        "null ein/eine/eins/erst zwei drei/dritt vier fünf sechs/sech sieben/sieb acht neun zehn elf zwölf"
    )
    | _numbered("zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig hundert", 20, 10)
    | {"tausend": 10**3, "million": 10**6, "milliarde": 10**9, "billion": 10**12}
)
_CHINESE_DIGITS = _numbered("〇/零 一 二/两/兩/俩 三 四 五 六 七 八 九")
CHINESE_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}

# Words that may stand for a number, though they are none.
_HINTS = {
    "en": _numbered("no/none/midnight a/an/once twice/both/couple")
    | _numbered("january february march april may june july august september october november december", 1)
    | {"dozen": 12, "noon": 12, "quarter": 15, "half": 30, "century": 100},
    "de": _numbered("kein ein beide")
    | _numbered("januar februar märz april mai juni juli august september oktober november dezember", 1)
    | {"dutzend": 12, "viertel": 15, "halb": 30},
    "zh": {"没": 0, "沒": 0, "无": 0, "双": 2, "刻": 15, "半": 30},
}


def _any_of(words: Sequence[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


_WORDS = {"en": _ENGLISH | _ENGLISH_ORDINALS, "de": _GERMAN}
_PART = {code: _any_of(list(words)) for code, words in _WORDS.items()}
_NUMERAL = {
    "en": rf"(?i)\b{_PART['en']}\b(?:(?:[ -]|(?<=hundred|thousand) and ){_PART['en']}\b){{0,12}}",
    # German writes a number as one word, and goes on into compounds: zweijährig.
    "de": rf"(?i)\b{_PART['de']}(?:(?:und| (?=[mb]illi))?{_PART['de']}){{0,12}}",
    "zh": f"[{''.join(_CHINESE_DIGITS | CHINESE_UNITS)}]{{1,20}}",
}
# 千万 is also "by all means", 万一 "in case" and 三五 "a few".
_PLAINLY_A_NUMBER = {
    "en": r"(?i)(?:\w+teen|\w+ty|\w+[ -]hundred|\w+ thousand)(?:[ -].+)?",
    "zh": r"(?:[二两兩三四五六七八九][十百千万萬]|一[百千万萬]|十[三四五六七八九]).*",
}
# Few sentences have any of these, and the pattern for English numerals is slow to compile.
_SIGNS_OF_A_NUMBER = {"en": ("teen", "ty", "hundred", "thousand"), "zh": tuple(CHINESE_UNITS)}


class Numeral(NamedTuple):
    start: int
    end: int
    value: int


def _western_value(parts: Sequence[int]) -> int:
    total = group = 0
    for part in parts:
        if part < 100:
            group += part
        elif part == 100:
            group = 100 * (group or 1)
        else:
            total, group = total + (group or 1) * part, 0
    return total + group


def _chinese_value(numeral: str) -> int:
    if not any(character in CHINESE_UNITS for character in numeral):  # a year is read digit by digit
        return int("".join(str(_CHINESE_DIGITS[character]) for character in numeral))
    total = section = digit = 0
    for character in numeral:
        unit = CHINESE_UNITS.get(character)
        if unit is None:
            digit = _CHINESE_DIGITS[character]
        elif unit < 10**4:
            section, digit = section + (digit or 1) * unit, 0
        else:
            total, section, digit = total + (section + digit or 1) * unit, 0, 0
    # 三百五 is 350: a last digit counts in the unit below the one before it.
    return total + section + digit * max(1, CHINESE_UNITS.get(numeral[-2:-1], 1) // 10)


def _parts(numeral: str, code: str) -> list[int]:
    return [_WORDS[code].get(part, 0) for part in regex.findall(_PART[code], numeral.lower())]


@cache
def _numeral_pattern(code: str) -> regex.Pattern[str]:
    return regex.compile(_NUMERAL[code])


def _numerals(text: str, code: str) -> Iterator[Numeral]:
    for found in _numeral_pattern(code).finditer(text):
        value = _chinese_value(found[0]) if code == "zh" else _western_value(_parts(found[0], code))
        yield Numeral(*found.span(), value)


def possible_values(text: str, code: str) -> set[int]:
    """Every number that the words of `text` could mean."""
    if code not in LANGUAGES:
        return set()
    values = set()
    for start, end, value in _numerals(text, code):
        values.add(value)
        if code != "zh":  # "ten thirty" is a time
            parts = _parts(text[start:end], code)
            values.update(parts, [_western_value(parts[1:])] if parts[1:] else [])
    lowered = text.lower()
    for word, value in _HINTS[code].items():
        if regex.search({"en": rf"\b{word}\b", "de": rf"\b{word}", "zh": word}[code], lowered):
            values.add(value)
    return values


def certain_numerals(text: str, code: str) -> list[Numeral]:
    """Those above twelve that can be read in one way only. Smaller ones are too often idioms."""
    lowered = text.lower()
    if not any(sign in lowered for sign in _SIGNS_OF_A_NUMBER.get(code, ())):
        return []

    def is_certain(start: int, end: int) -> bool:
        words = text[start:end]
        if not regex.fullmatch(_PLAINLY_A_NUMBER[code], words):
            return False
        if code == "zh":  # 二十几 is "twenty-odd", and 二十点五 has a fraction
            return not regex.search(r"[一二两三四五六七八九]{2}", words) and text[end : end + 1] not in list(
                "几幾点"
            )
        parts = _parts(words, code)  # "nineteen eighty" is a year, and "twenty second" may be two things
        in_order = all(b >= 100 or a >= 100 or (a >= 20 and b < 10) for a, b in pairwise(parts))
        return in_order and regex.split("[ -]", words.lower())[-1] in _ENGLISH

    return [numeral for numeral in _numerals(text, code) if is_certain(numeral.start, numeral.end)]
