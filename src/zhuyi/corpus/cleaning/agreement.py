"""Whether the two sides of a pair have the same numbers, and the same placeholders."""

import re
from collections import Counter

from zhuyi.text.languages import Language
from zhuyi.text.numbers.comparison import compare_numbers
from zhuyi.text.spans import known_spans

_DIGITS = re.compile(r"\d")
# What a translator may change: the position in %2$s, and the wording in {count, plural, one {...}}.
_FREE_PART = re.compile(r"(?<=^%)\d+\$|(?<=\w)\s*,\s*(?:plural|select).*|(?<=\{)\s+|\s+(?=\})")
_UNNAMED = re.compile(r"%[^(]*[A-Za-z@]|\{\}")


def numbers_differ(source: str, target: str, languages: tuple[Language, Language]) -> bool:
    return any(compare_numbers(source, target, languages))


def digits_differ(source: str, target: str) -> bool:
    """Both sides have digits, and neither's are among the other's. This is quick enough for training."""
    if not (_DIGITS.search(source) and _DIGITS.search(target)):
        return False
    one, other = (Counter(filter(None, map(int, _DIGITS.findall(text)))) for text in (source, target))
    return bool(one - other and other - one)


def placeholders_differ(source: str, target: str) -> bool:
    return _placeholders(source) != _placeholders(target)


def _placeholders(text: str) -> Counter[str]:
    """One with a name may be repeated, but each %s takes an argument."""
    found = [text[span.start : span.end] for span in known_spans(text) if span.kind == "placeholder"]
    found = [_FREE_PART.sub("", each) for each in found if each != "%%" and not each.startswith("\\")]
    return Counter({each: count if _UNNAMED.fullmatch(each) else 1 for each, count in Counter(found).items()})
