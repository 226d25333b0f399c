"""Finding what a translation must not change: addresses, code, placeholders, long numbers, emoji."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import regex

from zhuyi.support.lazy import lazy_pattern

# Every repetition is bounded or possessive, or starts only at a boundary, so matching takes linear time.
_ALNUM = "[A-Za-z0-9]"
_NAME = "[A-Za-z_][A-Za-z0-9_]*+"
_LATIN = r"0-9\p{Latin}_"  # not \w, since Chinese puts no space between a word and an address
_END = f"(?![{_LATIN}])"


def _any_of(*patterns: str) -> str:
    return "|".join(patterns)


def _start(also_not: str = "") -> str:
    return f"(?<![{_LATIN}{also_not}])"


def _braces(depth: int) -> str:
    """Balanced braces. A recursive pattern would take cubic time on a long run of opening ones."""
    inner = f"|{_braces(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^{{}}\n]++{inner})*+\}}"


_URL_CHARACTER = r"[^\s<>\"`()\[\]\p{Han}\p{So}\p{Co}\u3000-\u30ff\uff00-\uffef“”‘’«»…]"
_URL_PART = rf"(?:{_URL_CHARACTER}|(?<=[/=#])\p{{Han}}++|\({_URL_CHARACTER}*+\)|\[{_URL_CHARACTER}*+\])"
_URL_TAIL = rf"{_URL_PART}+(?<![.,;:!?'*])"  # the sentence keeps its own punctuation
_LABEL = "[A-Za-z0-9_-]{1,63}"
_SUFFIXES = (
    "com|org|net|edu|gov|io|dev|info|cn|de|uk|fr|jp|eu|ai|app|txt|md|html?|css|jsx?|tsx?|json|xml|ya?ml|toml"
    "|ini|cfg|conf|log|py|rs|java|cpp|sh|exe|dll|pdf|docx?|xlsx?|pptx?|csv|tsv|png|jpe?g|gif|svg|mp[34]|zip"
    "|gz|tar"
)
# Or a country's two letters, C's .c and .h, or anything that a path follows. But not the m of a.m.
_SUFFIX = rf"(?:(?i:{_SUFFIXES})|(?<=\w\w\.)(?:[a-z]{{2}}|[ch])|[a-z]{{2,12}}(?=/\w))"
_DOMAIN = rf"[{_LATIN}\p{{Cyrl}}-]++(?:\.[A-Za-z0-9\p{{Cyrl}}-]++)+"
_WINDOWS_FOLDER = r"[A-Za-z0-9_.()-]++(?: [A-Za-z0-9_.()-]++){0,2}\\"  # Program Files (x86)
_PRINTF_OPTIONS = r"[-+0#']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?(?:hh?|ll?|[zjt])?"
_PICTURE = r"(?![°№])[\p{So}\p{Extended_Pictographic}]"
# With its skin tone, variation selector, joiner or flag tags; or a keycap.
SYMBOL = rf"(?:{_PICTURE}[\p{{M}}\p{{Emoji_Modifier}}\u200d\U000e0020-\U000e007f]*|[0-9#*]\ufe0f?\u20e3)"

# Most sentences have none of these signs, and are spared the full patterns.
_SIGNS = r"[^\p{L}\s.,;:!?'\"’“”，。！？、-]|\.\w|[a-z][A-Z]|--"


_CODE = _any_of(
    r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)",  # `ls -l`
    r"</?[A-Za-z0-9][\w:.-]{0,40}(?:\s[\w:-]{1,40}=[^<>\n]{1,500}|\s)?/?>",  # <b>, </s>, <a href="">
    r"<!--[^<>\n]{1,300}>|<[%?][^<>\n]{1,300}[%?]>|\[\[[\w.:|-]{1,80}\]\]",  # <%= name %>, [[name]]
    r">>\w{1,20}<<|<\|\w{1,30}\|>",  # what other models take for control tokens
    r"&(?:[A-Za-z]{2,10}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",  # &amp;
)
_ADDRESS = _any_of(
    rf"{_start()}(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.|mailto:){_URL_TAIL}",
    rf"{_start('.%+-')}[{_LATIN}.%+-]{{1,64}}+(?:'[{_LATIN}.+-]{{1,64}}+)?@{_DOMAIN}",
    rf"(?<!\p{{L}})(?:\p{{Han}}{{1,4}}|[\p{{Cyrl}}\p{{Grek}}\d._-]{{1,64}}+)@{_DOMAIN}",
    # src/main.c
    rf"{_start('./-')}(?:[A-Za-z0-9_.-]{{1,63}}+/){{1,20}}+[A-Za-z0-9_-]*+(?:\.[a-z]{{1,5}}){{1,2}}{_END}",
    rf"{_start('.-')}(?:{_LABEL}\.){{1,9}}{_SUFFIX}{_END}(?:(?=/){_URL_TAIL})?",  # a.org, a.txt
    rf"{_start('.')}[A-Z]{_ALNUM}{{2,40}}+(?:\.[A-Z]{_ALNUM}{{2,40}}+)++{_END}",  # ASP.NET
    r"(?<![^\s(（\"“\p{Han}])\.[A-Za-z][A-Za-z0-9_-]++(?:\.[a-z]++)*+",  # .env
)
_PLACEHOLDER = _any_of(
    f"[$%#]?{_braces(depth=8)}",  # {0}, {{name}}, ${x}, ICU
    rf"%(?:\(\w{{1,60}}\)|\d{{1,2}}\$){_PRINTF_OPTIONS}[A-Za-z@]",  # %(name)s, %1$d
    r"%[A-Za-z_]\w{1,40}%|%%",  # %PATH%
    rf"(?<!\d)%(?:{_PRINTF_OPTIONS}[diuoxXfFeEgGcsprnm@]|L?\d{{1,2}})",  # %s, %.2f, %1
    rf"\$(?=\w\w){_NAME}\$?|\$\({_NAME}\)",  # $HOME, $USER$, $(CC)
    r"\\[nt](?![a-z])",  # an escape that was never unescaped
    r"\p{Co}++",  # private use: icons, and a document's inline codes
)
_IDENTIFIER = _any_of(
    rf"{_start()}[A-Za-z]:\\(?:{_WINDOWS_FOLDER}){{1,20}}[A-Za-z0-9_.-]*(?<!\.)",
    _start(r"/\\.:~-") + r"(?:~?/|\.\.?/|[A-Za-z]:\\|\\\\)[A-Za-z0-9_.][A-Za-z0-9_./\\-]*(?<!\.)",  # /etc
    rf"{_start('-')}(?:--[a-z][a-z0-9-]++|[@#](?=\w\w){_NAME})",  # --flag, @user, #tag
    rf"{_start('.:-')}{_NAME}(?:(?:\.|::){_NAME})*+\(\)",  # os.getcwd()
    rf"{_start()}(?={_ALNUM}*+_++{_ALNUM})[A-Za-z0-9_]++(?:\.{_NAME})*+{_END}",  # snake_case
    rf"{_start()}[a-z]++[A-Z]{_ALNUM}++{_END}",  # camelCase
    rf"{_start()}(?i:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}){_END}",  # a UUID
    rf"{_start('.')}v?\d++(?:\.\d++){{2,}}+(?<!\.000){_END}",  # 1.2.3
    # A380, INV-2024-07, 4f9a
    rf"{_start()}(?:(?:[A-Z]{{1,10}}+-){{1,4}}|\d*+[A-Za-z]++)\d{_ALNUM}*+(?:-[A-Z0-9]++{_END})*+{_END}",
)
# Short numbers, and those with separators, are left to the model: languages write them differently.
_NUMBER = _any_of(
    r"(?<![\d.,-])\+\d{1,3}(?:[ -](?:\d++|\(\d++\))){2,5}",  # telephone numbers
    r"(?<![\d.,-])(?:\(\d{2,4}\) ?\d{3,4}-\d{4}|\d{3}-\d{4}(?![\d-]))",
    r"(?<![\d.,-])(?:\d++(?:-\d++){2,}+|\d{4}(?: \d{4}){2,}+(?!\d)|\d++\.\d{4,})",  # dates, cards
    r"(?<!\d)\d{5,}+(?:[.,]\d++)?|(?<![\d.,:]|\d\s)0\d{2,}+",  # 007 is not seven
)


class Syntax(NamedTuple):
    """A kind of protected text. To protect another, add a row to SYNTAXES."""

    pattern: str
    signs: str = ""  # for speed alone: a simpler pattern, which matches wherever the whole one does
    is_copied: bool = False  # stock models copy it, and translate better for seeing it than a stand-in
    needs_spaces: bool = False  # a word that touched it would be taken for more of it, even in Chinese


# Of two that match at one place, the earlier wins.
SYNTAXES = {
    "code": Syntax(_CODE, _SIGNS),
    "address": Syntax(_ADDRESS, _SIGNS, is_copied=True, needs_spaces=True),
    "placeholder": Syntax(_PLACEHOLDER, _SIGNS),
    "identifier": Syntax(_IDENTIFIER, _SIGNS, is_copied=True),
    "number": Syntax(_NUMBER, _SIGNS, is_copied=True),
    "symbol": Syntax(f"{SYMBOL}++", _SIGNS),
}


@cache
def _patterns() -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    """The signs of any syntax, and all of them in full."""
    signs = dict.fromkeys(syntax.signs or syntax.pattern for syntax in SYNTAXES.values())
    groups = (f"(?P<{kind}>{syntax.pattern})" for kind, syntax in SYNTAXES.items())
    return regex.compile(_any_of(*signs)), lazy_pattern(_any_of(*groups))


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def find_spans(text: str) -> list[Span]:
    """In order. Spans that touch are one span."""
    signs, pattern = _patterns()
    if not signs.search(text):
        return []
    return merged(Span(*match.span(), str(match.lastgroup)) for match in pattern.finditer(text))


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start <= result[-1].end:
            result[-1] = result[-1]._replace(end=max(span.end, result[-1].end))
        else:
            result.append(span)
    return result


def blanked(text: str, spans: Iterable[tuple[int, int, str]], filler: str) -> str:
    """`text` at its own length, with the character `filler` in the place of each span's."""
    parts: list[str] = []
    done = 0
    for start, end, _ in spans:
        parts += text[done:start], filler * (end - start)
        done = end
    return "".join(parts) + text[done:]


def has_prose(text: str) -> bool:
    """Whether there is anything to translate: a letter outside the spans."""
    return any(map(str.isalpha, blanked(text, find_spans(text), " ")))
