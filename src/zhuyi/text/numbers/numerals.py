"""Numbers in words, rewritten as digits: by cn2an for Chinese, and by text2num for European languages.

The new digits are full-width, so that a pattern can tell them from those that were there, or take both.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit, Edited

_EUROPEAN = frozenset({"da", "de", "en", "es", "fr", "it", "nl", "pt"})
_FULL_WIDTH = str.maketrans("0123456789,", "０１２３４５６７８９.")
# German goes on from a number into a compound: zweijährig, dreimal.
_TOKEN = lazy_pattern(r"\p{L}+?(?=(?:jähr|täg|stünd|wöch|monat|köpf)ig|(?:mal|fach|einhalb)\b)|\p{L}+|\S")
# Left as words. text2num lacks trillions, reads "o" as zero and "tens" as ten; achten is also "to respect".
_MILLIONS = r"(?i)(?:[mb]|tr)il[lh]?[ijõó].*"
_LARGE = lazy_pattern(_MILLIONS)
_LEFT_ALONE = {
    "en": lazy_pattern(rf"{_MILLIONS}|o|\w+(?<!th|third)s"),
    "de": lazy_pattern(rf"{_MILLIONS}|achten?"),
}

_SIMPLIFIED = str.maketrans("○兩两萬億點", "〇二二万亿点")
_DIGITS = {digit: value for value, digit in enumerate("〇一二三四五六七八九")} | {"零": 0, "十": 10}
_ONE_TO_NINE = frozenset("一二三四五六七八九")
_DIGIT = "[〇零一二三四五六七八九]"
_CHINESE = lazy_pattern(
    r"(?:零下|(?<=\d ?[多余]? ?)[十百千万亿]++)(*SKIP)(*FAIL)"  # a sign, and the scale of digits
    rf"|(?:{_DIGIT}(?<!零(?=下))|[十廿百万亿]|千(?![米克瓦卡焦赫])){{1,24}}"
    # 三点五 has a fraction, but 三点五十 and 三点零五分 are times.
    rf"(?:(?<![百千万亿])点{_DIGIT}{{1,12}}+(?![十刻些起定直样]|分(?![钟鐘]))[万亿]{{0,2}})?"
)
_EITHER = lazy_pattern(
    r"(.*?)(一二|二三|三[四五]|四五|五六|六七|七八|八九)([十百千万亿]*)"
)  # 三四百: 300 or 400


class _Token(NamedTuple):
    """As text2num wants it."""

    word: str
    is_left_alone: bool

    def text(self) -> str:
        return "sixteeth" if self.word == "sixtieth" else self.word  # text2num misspells it

    def nt_separated(self, previous: "_Token") -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self.is_left_alone


def in_digits(text: str, code: str) -> Edited:
    """Ordinals end in º, as in "the ３º day"."""
    found = _chinese(text) if code == "zh" else _european(text, code) if code in _EUROPEAN else ()
    return Edited(text, (Edit(start, end, digits.translate(_FULL_WIDTH)) for start, end, digits in found))


@lru_cache(20_000)
def _token(word: str, code: str) -> _Token:
    return _Token(word, bool(_LEFT_ALONE.get(code, _LARGE).fullmatch(word)))


def _european(text: str, code: str) -> Iterator[Edit]:
    from text_to_num import find_numbers

    words = list(_TOKEN.finditer(text))
    tokens = [_token(word[0], code) for word in words]
    for number in find_numbers(tokens, code, 0):
        start, end = words[number.start].start(), words[number.end - 1].end()
        digits = regex.match(r"\d+(?:[.,]\d+)?", number.text)
        is_scale = (
            text[start:end].isalpha() and number.value >= 100 and text[:start].rstrip(" -")[-1:].isdigit()
        )
        if digits and not is_scale:
            yield Edit(start, end, digits[0] + "º" * number.is_ordinal)


def _chinese(text: str) -> Iterator[Edit]:
    for found in _CHINESE.finditer(text.translate(_SIMPLIFIED)):
        # 五四 and 三八 are names. Digit by digit, two are a number only as a year or a discount.
        is_pair = len(found[0]) == 2 and set(found[0]) <= _ONE_TO_NINE and not _EITHER.fullmatch(found[0])
        if (not is_pair or text.startswith(("年", "折"), found.end())) and (
            digits := _chinese_digits(found[0])
        ):
            yield Edit(*found.span(), digits)


@lru_cache(4096)
def _chinese_digits(numeral: str) -> str:
    """Empty for what is no number, such as 千万 (by all means) and 万一 (in case)."""
    if numeral in _DIGITS:  # as in most sentences, which are spared loading cn2an
        return str(_DIGITS[numeral])
    if numeral[0] in "百千万亿":
        return ""
    if (either := _EITHER.fullmatch(numeral)) and either[1][-1:] not in _ONE_TO_NINE:
        return "~".join(_chinese_digits(either[1] + digit + either[3]) for digit in either[2])
    if "点" in numeral and (bare := numeral.rstrip("万亿")) != numeral:
        return _chinese_digits(bare) + numeral[len(bare) :]

    import cn2an

    try:
        return str(cn2an.cn2an(numeral, "normal"))
    except (ValueError, KeyError):
        return ""
