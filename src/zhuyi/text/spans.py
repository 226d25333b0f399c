"""Finding what a translation must not change: addresses, code, placeholders, long numbers, emoji."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

# Every repetition is bounded or possessive, and starts only at a boundary, so matching takes linear time.
_ALNUM = "A-Za-z0-9"
_START = rf"(?<![{_ALNUM}_\p{{Latin}}])"
_END = rf"(?![{_ALNUM}_\p{{Latin}}])"
_URL_CHARACTER = r"[^\s<>\"`()\[\]\p{Han}\p{So}\p{Co}\u3000-\u30ff\uff00-\uffef“”‘’«»…]"
_URL_PART = rf"(?:{_URL_CHARACTER}|(?<=[/=#])\p{{Han}}++|\({_URL_CHARACTER}*+\)|\[{_URL_CHARACTER}*+\])"
_URL_TAIL = rf"{_URL_PART}+(?<![.,;:!?'*])"
_NAME = rf"[{_ALNUM}_-]{{1,63}}"
_SUFFIXES = (
    "com|org|net|edu|gov|io|dev|info|cn|de|uk|fr|jp|eu|ai|app|txt|md|html?|css|jsx?|tsx?|json|xml|ya?ml|toml|ini"
    "|cfg|conf|log|py|rs|java|cpp|sh|exe|dll|pdf|docx?|xlsx?|pptx?|csv|tsv|png|jpe?g|gif|svg|mp[34]|zip|gz|tar"
)
SYMBOLS = r"(?:[0-9#*]\ufe0f?\u20e3|(?![°№])[\p{So}\p{Extended_Pictographic}][\p{M}\p{Emoji_Modifier}\u200d\U000e0020-\U000e007f]*+)++"

_KINDS = {
    "code": r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)"
    r"|</?[A-Za-z0-9][\w:.-]{0,40}(?:\s[\w:-]{1,40}=[^<>\n]{1,500}|\s)?/?>|>>\w{1,20}<<|<\|\w{1,30}\|>"
    r"|&(?:[A-Za-z]{2,10}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",
    "address": rf"{_START}(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.|mailto:){_URL_TAIL}"
    rf"|(?<![{_ALNUM}\p{{Latin}}._%+-])[{_ALNUM}\p{{Latin}}._%+-]{{1,64}}+@[{_ALNUM}\p{{Latin}}-]++(?:\.[{_ALNUM}-]++)+"
    rf"|(?<![{_ALNUM}\p{{Latin}}_.-]){_NAME}(?:\.{_NAME}){{0,8}}\.(?:{_SUFFIXES}){_END}(?:(?=/){_URL_TAIL})?",
    "placeholder": r"[$%#]?(?P<braces>\{(?:[^{}\n]{1,300}+|(?&braces)){0,60}+\})"
    r"|%(?:\(\w{1,60}\)|\d{1,2}\$)[-+0#']{0,3}\d{0,3}(?:\.\d{1,2})?(?:hh?|ll?|[zjt])?[A-Za-z@]"
    r"|%[A-Za-z_]\w{1,40}%|%%"
    r"|(?<!\d)%[-+0#']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?(?:hh?|ll?|[zjt])?[diuoxXfFeEgGcsprnm@]"
    r"|(?<!\d)%L?\d{1,2}|\$[A-Za-z_][A-Za-z0-9_]{1,60}\$?|\\[nt]|\p{Co}++",
    "identifier": rf"(?<![{_ALNUM}\p{{Latin}}_/\\.:~-])(?:~?/|\.\.?/|[A-Za-z]:\\|\\\\)[{_ALNUM}_.][{_ALNUM}_./\\-]*(?<!\.)"
    rf"|(?<![{_ALNUM}\p{{Latin}}_-])(?:--[a-z][a-z0-9-]++|[@#][A-Za-z_][{_ALNUM}_]++)"
    rf"|(?<![{_ALNUM}\p{{Latin}}_.:-])[A-Za-z_][{_ALNUM}_]*+(?:(?:\.|::)[A-Za-z_][{_ALNUM}_]*+)*+\(\)"
    rf"|{_START}(?=[{_ALNUM}]*+_+[{_ALNUM}])[{_ALNUM}_]++(?:\.[A-Za-z_][{_ALNUM}_]*+)*+{_END}"
    rf"|{_START}[a-z]++[A-Z][{_ALNUM}]++{_END}"
    rf"|{_START}(?:[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}|v?\d++(?:\.\d++){{2,}}+(?<!\.000)){_END}"
    rf"|{_START}(?:[A-Z]{{1,10}}+(?:-[A-Z]{{1,10}}+){{0,3}}-\d|[A-Za-z]++\d|\d++[A-Za-z]++\d)[{_ALNUM}]*+(?:-[A-Z0-9]++{_END})*+{_END}",
    "number": r"(?<![\d.,-])(?:\+\d{1,3}(?:[ -]\(?\d{1,5}\)?){2,5}\d*+|\(\d{2,4}\) ?\d{3,4}-\d{4}"
    r"|\d++(?:-\d++){2,}+|\d{3}-\d{4}|\d{4}(?: \d{4}){2,}+|\d++\.\d{4,})(?!\d)"
    r"|(?<!\d)\d{5,}+(?:[.,]\d++)?",
    "symbol": SYMBOLS,
}
_PATTERN = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
# Most sentences have none of these signs, and are spared the full pattern.
_SIGNS = regex.compile(r"[^\p{L}\s.,;:!?'\"’“”，。！？、-]|\.\w|[a-z][A-Z]|--")
_LETTER = regex.compile(r"\p{L}")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def find_spans(text: str) -> list[Span]:
    """In order. Spans that touch are one span."""
    if not _SIGNS.search(text):
        return []
    found = _PATTERN.finditer(text)
    return merged(Span(*match.span(), next(kind for kind in _KINDS if match[kind])) for match in found)


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start <= result[-1].end:
            result[-1] = result[-1]._replace(end=max(span.end, result[-1].end))
        else:
            result.append(span)
    return result


def blanked(text: str, spans: Iterable[Span], filler: str) -> str:
    """`text` at its own length, with the character `filler` in the place of each span's."""
    parts, done = [], 0
    for start, end, _ in spans:
        parts += text[done:start], filler * (end - start)
        done = end
    return "".join(parts) + text[done:]


def has_prose(text: str) -> bool:
    """Whether there is anything to translate: a letter outside the spans."""
    return bool(_LETTER.search(blanked(text, find_spans(text), " ")))
