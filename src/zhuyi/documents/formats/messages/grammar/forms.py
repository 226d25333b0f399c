"""Several texts in one message: plural forms, with their conditions and ranges."""

import re
from collections.abc import Iterator

_BOUND = r"\s*(?:[-+]?(?:\d+(?:\.\d+)?|Inf)|\*)\s*"
_INTERVAL = rf"[\[\]]{_BOUND},{_BOUND}[\[\]]"  # Laravel's [2,*], Symfony's ]1,Inf[
_CONDITION = rf"{_INTERVAL}|\{{{_BOUND}(?:,{_BOUND})*\}}|\[{_BOUND}\]|[a-z]\w*:(?= )"
_SEPARATOR = re.compile(
    # A bar inside any of these parts nothing.
    r"\*\|\w+\|\*|(?<![^\s(])\|\w[\w .-]{0,80}(?<! )\|(?![\w{\[])"
    r"|(?<![^\s(])(['\"“‘`])[^\s'\"”’`]{1,80}['\"”’`]"
    rf"|(?P<separator>(?:\A|\|+)\s*(?P<condition>{_CONDITION})|\|+)"
    r"|\{[^{}]*\}|<[^<>]*>|\[(?:[^\[\]]|\[[^\[\]]*\])*+\]|\([^()]*\)|`[^`]*`"
)
_CHOICES = re.compile(
    r"\A\||\|-|\|[A-Za-z]\||(?<![\w:$%])[a-z]\|[a-z]\b"
)  # a help text's, as in -a|-r or y|n
_RANGE = r"\s*\(-?(?:\d+|inf)(?:--?(?:\d+|inf))?\)\s*[\[{]"  # i18next's (2-7)[a few dogs];
_RANGE_SEPARATOR = re.compile(rf"\A{_RANGE}|[\]}}]\s*(?:;{_RANGE}|;?\s*\Z)")

# What a translation gets in place of a character that would part it in two.
_FOR_BARS = {"|": "¦"}
_FOR_RANGES = {";": ",", "[": "(", "]": ")"}


def separators(text: str) -> tuple[list[tuple[int, int]], dict[str, str]]:
    """What stands before and between the texts of a message; and the characters that those can't hold."""
    if re.match(_RANGE, text):
        return [found.span() for found in _RANGE_SEPARATOR.finditer(text)], _FOR_RANGES
    if _CHOICES.search(text) and not re.search(_INTERVAL, text):
        return [found.span() for found in re.finditer(r" \| ", text)], {}
    spans = list(_bars([found for found in _SEPARATOR.finditer(text) if found["separator"]]))
    return spans, _FOR_BARS if spans else {}


def _bars(found: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """`{0}` is a placeholder unless it tells a form from the others, as it doesn't in `{0} day|{0} days`."""
    conditions = [each["condition"] for each in found if each["condition"]]
    has_interval = any(re.match(_INTERVAL, condition) for condition in conditions)
    opens_with_one = len(found) > 1 and found[0]["condition"] and not found[0][0].startswith("|")
    are_conditions = has_interval or (opens_with_one and len(set(conditions)) == len(conditions))
    for each in found:
        end = each.start("condition") if each["condition"] and not are_conditions else each.end()
        if end > each.start():
            yield each.start(), end
