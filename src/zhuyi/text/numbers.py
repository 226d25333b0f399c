"""Whether the numbers of a sentence are still there in its translation, however they are written there."""

import unicodedata

import regex

from zhuyi.text.languages import Language

_NUMBER = regex.compile(r"\d+(?:[ \u00a0\u202f]\d{3}(?!\d)|[.,]\d+)*")
_GROUP = regex.compile(r"\d+")
_MAGNITUDE = regex.compile(
    r"[千万萬亿億]|(?:thousand|[mb]illi[oa]|tausend|\bm[ir][od]\b)|\d(?:m|bn|k)\b", regex.I
)
_AFTERNOON = regex.compile(r"(?<![a-z])p\.?m\b|下午|晚上", regex.I)

_CHINESE_DIGITS = dict(zip("〇一二三四五六七八九", range(10), strict=True)) | {
    "零": 0,
    "两": 2,
    "兩": 2,
    "俩": 2,
}
_CHINESE_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_CHINESE_NUMBER = regex.compile(f"[{''.join(_CHINESE_DIGITS | _CHINESE_UNITS)}]+")

# The words for 0, 1, 2 and so on; a slash parts the words for one number.
_WORDS = {
    "en": "zero/no one/a/an/first/once/january two/second/twice/both/february "
    "three/third/march four/fourth/april "
    "five/fifth/may six/sixth/june seven/seventh/july eight/eighth/august nine/ninth/september "
    "ten/tenth/october eleven/eleventh/november twelve/twelfth/dozen/noon/december thirteen fourteen "
    "fifteen/quarter sixteen seventeen eighteen nineteen",
    "de": "null ein/erst zwei/beide drei/dritt vier fünf sechs sieb acht neun zehn elf zwölf",
}
_ENGLISH_TENS = "twenty thirty/half forty fifty sixty seventy eighty ninety hundred"
_OFTEN_SPELLED_OUT = 12


def _digits(number: str) -> str:
    """Without separators, which differ between languages, and without leading zeros."""
    return "".join(str(unicodedata.digit(c)) for c in number if c.isdecimal()).lstrip("0")


def _chinese_value(numeral: str) -> int:
    if not any(character in _CHINESE_UNITS for character in numeral):  # a year is read digit by digit
        return int("".join(str(_CHINESE_DIGITS[character]) for character in numeral[:20]))
    total = section = digit = 0
    for character in numeral[:20]:
        unit = _CHINESE_UNITS.get(character)
        if unit is None:
            digit = _CHINESE_DIGITS[character]
        elif unit < 10**4:
            section, digit = section + (digit or 1) * unit, 0
        else:
            total, section, digit = total + (section + digit or 1) * unit, 0, 0
    return total + section + digit


def _spelled_values(text: str, language: Language) -> set[int]:
    values = set(map(_chinese_value, _CHINESE_NUMBER.findall(text))) | ({30} if "半" in text else set())
    if language.code not in _WORDS:
        return values if language.code == "zh" else values | set(range(_OFTEN_SPELLED_OUT + 1))
    words = regex.findall(r"\p{L}+", text.lower())
    for value, spellings in enumerate(_WORDS[language.code].split()):
        stems = tuple(spellings.split("/"))
        # German inflects and compounds them: drittes, zweijährig.
        if any(word.startswith(stems) if language.code == "de" else word in stems for word in words):
            values.add(value)
    tens = [10 * n for n, names in enumerate(_ENGLISH_TENS.split(), 2) if set(names.split("/")) & set(words)]
    return values | {ten + unit for ten in tens for unit in (0, *values) if unit < 10}


def missing_numbers(source: str, translation: str, target: Language) -> list[tuple[int, int]]:
    """Where `source` has digits whose value `translation` lacks."""
    numbers = list(_NUMBER.finditer(source))
    if not numbers:
        return []
    written = {_digits(number) for number in _NUMBER.findall(translation)} | {""}
    # 10:30 may become 10.30, so what stands between the separators counts too, where it is short.
    written |= {_digits(group) for group in _GROUP.findall(translation) if len(group) != 3}
    written |= set(map(str, _spelled_values(translation, target)))
    if _AFTERNOON.search(source + translation):
        hours = [int(number) for number in written if 0 < len(number) <= 2]
        written |= {str(hour + shift) for hour in hours for shift in (-12, 12)}
    # 1.5 million is 150万.
    scaled = {number.rstrip("0") for number in written} if _MAGNITUDE.search(source + translation) else set()

    def is_kept(number: str) -> bool:
        groups = _GROUP.findall(number)
        in_parts = all(len(group) != 3 and _digits(group) in written for group in groups)
        return in_parts or _digits(number) in written or _digits(number).rstrip("0") in scaled

    return [number.span() for number in numbers if not is_kept(number[0])]
