"""Finding what a translation must not change.

SYNTAXES holds what is known of each syntax. Any other run of characters is protected too, unless it is
plainly prose.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.prose import unusual_runs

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
_PICTURE = r"(?![°№℃℉\p{Han}])[\p{So}\p{Extended_Pictographic}]"
_SMILEY = r"(?<!\S)[:;]-?[()DP](?![\w(])"
# With its skin tone, variation selector, joiner or flag tags; or a keycap.
_EMOJI = rf"{_PICTURE}[\p{{M}}\p{{Emoji_Modifier}}\u200d\U000e0020-\U000e007f]*|[0-9#*]\ufe0f?\u20e3"
SYMBOL = f"(?:{_EMOJI}|{_SMILEY})"

_LETTER = lazy_pattern(r"[\p{L}\p{Han}]")
_FORMULA_SIGN = lazy_pattern(r"[=^]|\s\+\s|\\(?![nt](?![a-z]))[A-Za-z]{2}")
_WORD = lazy_pattern(r"(?<!\p{L})(?!(?:sin|cos|tan|log|exp|lim)\b)\p{L}{3}|[\p{Lo}\p{Han}]")

# Most sentences have none of these signs, and are plainly prose.
_SIGNS = r"[^\p{L}\s.,;:!?'\"’“”，。！？、-]|[.:;?!][\w:;]|[a-z][A-Z]|-[-A-Z]|(?<!\w)-\w"

_TEX_COMMAND = rf"\\(?![nt](?![a-z]))[A-Za-z]++(?:{_braces(depth=3)}|\[[^\[\]\n]{{0,40}}\])*+"
_OPERAND = rf"(?:[A-Za-z\p{{Grek}}]|\d{{1,9}}(?:\.\d{{1,9}})?[a-z]?)(?:\^\w)?{_END}"
_MATHS = _any_of(
    r"\\\(.{1,1000}?\\\)|\\\[.{1,2000}?\\\]|\$\$[^$\n]{1,2000}+\$\$",
    r"\\begin\{(?P<environment>\w{1,20}\*?)\}.{0,2000}?\\end\{(?P=environment)\}",
    # Between single dollars, unless they are two prices or two variables.
    rf"{_start('$')}\$(?:(?=[^$\n]{{0,300}}[\\^=])[^$\n]{{1,300}}+(?<=\S|\$ [^$]*)"
    rf"|(?![\s(]|\d[\d.,]*+[ ,;]++\p{{L}})[^$\n\p{{Han}}]{{1,300}}+(?<![\s(]))\$(?![{_LATIN}{{(])",
    _start(r"\\:") + _TEX_COMMAND,
    rf"{_start('.,')}{_OPERAND}(?: ?[-+*/] ?{_OPERAND}){{0,9}}+ ?[<>!=]?= ?-?{_OPERAND}"
    rf"(?: ?[-+*/=] ?{_OPERAND})*+",  # x + y = z
)
_ROLE = _any_of(  # of reStructuredText and MyST
    r"(?:(?::[\w+.-]{1,30}+){1,3}:|\{[\w:-]{1,30}\})`[^`\n]{1,300}+`",
    r"(?<!`)``[^`\n]{1,500}+``(?!`)|`[^`\n]{1,300}+`(?:__?|:\w{1,30}:)(?![A-Za-z0-9])",
    r"(?<!\S)\|\w[\w ]{0,40}+(?<! )\|(?![^\s.,;:])",  # a substitution
)
_TAG_NAME = r"[A-Za-z0-9][\w:.-]{0,40}+"
_TAG_VALUES = r"(?:\s?=[^<>\n]{1,500}+|\s[\w:-]{1,40}=[^<>\n]{1,500}+|\s)?"
_CODE = _any_of(
    # `ls -l`, but not `this' and `that'
    r"(?<!`)(?P<ticks>`{1,3})(?!`|[^`']{1,80}\w'(?!\w))[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)",
    rf"</?{_TAG_NAME}{_TAG_VALUES}/?>",  # <br>, </s>, <img src="">
    r"<!--[^<>\n]{1,300}>|<[%?][^<>\n]{1,300}[%?]>|\[\[[\w.:|-]{1,80}\]\]",  # <%= name %>, [[name]]
    r">>\w{1,20}<<|<\|\w{1,30}\|>",  # what other models take for control tokens
    r"&(?:[A-Za-z]{2,10}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",  # &amp;
    rf"{_start('-')}(?:--)?[A-Za-z][A-Za-z0-9_-]{{0,40}}+=(?:\"[^\"\n]{{0,200}}\"|'[^'\n]{{0,200}}')",
)
_MODIFIER = "(?i:Ctrl|Control|Strg|Alt|AltGr|Shift|Cmd|Command|Option|Meta|Super|Win|Fn)"
_KEY = rf"(?!(?<= )[a-z]{{2}})(?:(?:Page|Pg|Num|Caps) )?[A-Za-z0-9]++{_END}|[^\w\s]"
_KEYS = _any_of(
    rf"{_start()}(?:{_MODIFIER} ?\+ ?){{1,4}}(?:{_KEY})",
    rf"{_start()}(?:{_MODIFIER}-){{1,4}}(?:[A-Z]\w*+|[a-z0-9]){_END}",
    r"[⌘⌥⇧⌃]{1,4}+[A-Z0-9]",
)
_GLOBS = r"\*[A-Za-z0-9.*?]*+(?:[ ;,]{1,2}\*[A-Za-z0-9.*?]*+){0,60}+"
_FILTER = rf"(?:\({_GLOBS}\))?\|(?=\*\.[\w*]){_GLOBS}\|{{0,2}}|\({_GLOBS}\)(?:;;|$)|(?<=\w|\)) ?;;(?=\p{{L}})"
_CITED = _any_of(
    r"[1-9]\d{0,2}(?: ?[-–,，] ?\d{1,3}){0,20}",
    r"\^[\w-]{1,40}|-?@[^\[\]\n]{1,200}",  # Markdown's footnotes, Pandoc's citations
    r"note \d{1,2}|update|[a-z]{1,20} needed",  # Wikipedia
)
# Not where it is the subject or object of its sentence, as in "see [7]", nor an index, as in a[1].
_CITATION = (
    r"(?<!(?i:\b(?:see|in|of|by|from|to|and|or|is|as|range)|[见献]) ?)"
    rf"(?<=[\s\p{{P}}\p{{Han}}]|(?<!\S)\p{{L}}{{3,30}}|\b\d{{4}}|^)[\[［【](?:{_CITED})[\]］】](?!\()_?"
)
_NOTE = _any_of(  # the mark of a footnote, but not the power in km²
    r"[*†‡](?<=(?<!\S)\p{L}{4,30}[.,]?.)[*†‡]{0,2}(?![^\s.,:;])",
    r"[¹²³⁴-⁹](?<=\p{Ll}{3}[.,]?.)[⁰¹²³⁴-⁹]?(?![^\s.,:;])",
)
_SHORTCODE_VALUES = r"(?:=|\s[\w-]{1,40}=)[^\[\]\n]{1,300}+"
_SOUND = r"(?<=^[-\s]{0,3}\[)(?i:\p{L}+(?:s|ing)|music|applause|laughter|inaudible)\]"  # in a caption
_ADDRESS = _any_of(
    rf"{_start()}(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.|mailto:){_URL_TAIL}",
    rf"{_start()}@[A-Za-z0-9_.-]{{1,64}}+[@:]{_DOMAIN}",  # @ann@example.social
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
    r"%[A-Za-z_]\w{1,40}%|%%|%(?:\d{1,2}\$)?#@\w{1,60}@",  # %PATH%, Apple's %#@books@
    rf"{_start(':')}:{_NAME}(?!:\w)",  # Laravel's :name
    # vue-i18n's links
    rf"{_start()}@(?:\.{_NAME})?:"
    rf"(?:\([\w.-]{{1,80}}\)|{_braces(depth=1)}|\p{{Co}}|{_NAME}(?:[.-]{_ALNUM}++_*+)*+)",
    rf"{_start()}\[(?!{_SOUND})[A-Za-z0-9_$#/.:|!-]{{1,60}}+\]",  # [NAME]
    r"(?:(?<!^[-\s]{0,3})|(?=.{0,42}\] \p{Ll}))\[[A-Z][A-Z _]{1,40}+\]",  # but not a caption's [DOOR OPENS]
    rf"(?<!\d)%(?:{_PRINTF_OPTIONS}[diuoxXfFeEgGcsprnm@]|L?\d{{1,2}})",  # %s, %.2f, %1
    rf"\$(?=\w\w){_NAME}\$?|\$\({_NAME}\)|\$t\([^()\n]{{1,200}}\)",  # $HOME, $USER$, $(CC)
    r"\\[nt](?![a-z])",  # an escape that was never unescaped
    r"\p{Co}++",  # private use: icons, and a document's inline codes
)
_IDENTIFIER = _any_of(
    rf"{_start()}[A-Za-z]:\\(?:{_WINDOWS_FOLDER}){{1,20}}[A-Za-z0-9_.-]*(?<!\.)",
    _start(r"/\\.:~-") + r"(?:~?/|\.\.?/|[A-Za-z]:\\|\\\\)[A-Za-z0-9_.][A-Za-z0-9_./\\-]*(?<!\.)",  # /etc
    rf"{_start('-')}(?:--[a-z][a-z0-9-]++|[@#](?=\w\w){_NAME})",  # --flag, @user, #tag
    # os.getcwd() and range(1, n), but neither file(s) nor a remark that lacks its space
    rf"{_start('.:-')}(?![A-Z][a-z]++\(\p{{L}}){_NAME}(?:(?:\.|::){_NAME})*+"
    r"\((?!(?:i?e?s|e?n|e|S)\)|[^()]{0,80}\w \w)(?:[ -'*-~]|\([ -'*-~]{0,40}\)){0,80}+\)",
    # ABC-DEF, where the words round it are not in capitals too
    rf"{_start('-')}(?=[A-Z]{{3,10}}+-)(?:(?<=[\p{{Ll}}\p{{Han}}].{{0,40}})|(?=.{{0,60}}[\p{{Ll}}\p{{Han}}]))"
    rf"[A-Z]++(?:-[A-Z]{{3,10}}+)++(?![{_LATIN}-])",
    r"(?<![^\s(\[|])-[A-Za-z](?![\w'’-])",  # -v
    rf"{_start()}(?={_ALNUM}*+_++{_ALNUM})[A-Za-z0-9_]++(?:\.{_NAME})*+{_END}",  # snake_case
    rf"{_start()}[a-z]++[A-Z]{_ALNUM}++{_END}",  # camelCase
    rf"{_start()}(?i:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}){_END}",  # a UUID
    rf"{_start('.')}v?\d++(?:\.\d++){{2,}}+(?<!\.000){_END}",  # 1.2.3
    # A380, INV-2024-07, 4f9a
    rf"{_start()}(?:(?:[A-Z]{{1,10}}+-){{1,4}}|\d*+[A-Za-z]++)\d{_ALNUM}*+(?:-[A-Z0-9]++{_END})*+{_END}",
)
# A quoted letter is a name, which a model would take for an article or drop.
_QUOTED_LETTER = rf"(?<={_start()}['\"‘“])[A-Za-z](?=['\"’”]{_END})"
# Short numbers, and those with separators, are left to the model: languages write them differently.
_NUMBER = _any_of(
    r"(?<![\d.,-])\+\d{1,3}(?:[ -](?:\d++|\(\d++\))){2,5}",  # telephone numbers
    r"(?<![\d.,-])(?:\(\d{2,4}\) ?\d{3,4}-\d{4}|\d{3}-\d{4}(?![\d-]))",
    r"(?<![\d.,-])(?:\d++(?:-\d++){2,}+|\d{4}(?: \d{4}){2,}+(?!\d)|\d++\.\d{4,})",  # dates, cards
    r"(?<!\d)\d{5,}+(?:[.,]\d++)?|(?<![\d.,:]|\d\s)0\d{2,}+",  # 007 is not seven
)


def _between(opening: str, words: str, closing: str) -> tuple[str, str]:
    """The patterns of two marks that are marks only together."""
    return f"{opening}(?={words}{closing})", f"(?={closing})(?<={opening}{words}){closing}"


_LINK = _between(
    rf"{_start()}!?\[",
    r"[^\[\]\n]{1,300}",
    r"\](?:\((?:[^()\s]|(?<=\{) | (?=\})|\([^()\s]{0,80}\)){1,500}(?: \"[^\"\n]{0,200}\")?\)"
    r"|\[(?!\d+\])[\w -]{0,60}\])",
)
_RST_LINK = _between(r"(?<![`:}])`", r"[^`<\s][^`<\n]{0,300}(?<! )", r" <[^`<>\s]{1,500}>`__?")
_WIKI_LINK = _between(
    r"\[(?:\[[^\[\]|\n]{1,200}\|(?=[^\]]{0,200} )|https?://[^\s\]]{1,500} )", r"[^\[\]\n]{1,300}", r"\]\]?"
)
_EMPHASIS = _between(
    rf"{_start('*~')}(?:\*{{1,3}}|~~|_{{1,2}}(?=\p{{L}}+ ))",
    r"[\p{L}\p{N}\p{Co}\[“\"][^*~_\n]{0,300}(?<![\s(,/])",
    rf"(?:\*{{1,3}}|~~|_{{1,2}})(?![{_LATIN}*~])",
)
_ANGLES = _between(rf"{_start('<')}<", r"\p{L}{2,30}(?: \p{L}{1,30}){1,9}", ">")
_COLOUR = (  # Minecraft, RPG Maker, World of Warcraft and terminals
    r"(?:§(?:[a-fk-o]|\d(?=[\p{L}§]{2}))|\\[Cc]\[[1-9]\d?\]|\|c[0-9A-Fa-f]{8}|\x1b\[(?!0?m)[\d;]{1,20}m)++",
    r"§r|\\[Cc]\[0\]|\|r(?<=\|c[0-9A-Fa-f]{8}.{0,300})|\x1b\[0?m",
)
_SOME_TEXT = "(?s:.){0,2000}?"
_TAG = (  # <b>, <color=red>, OmegaT's <g0>
    rf"<({_TAG_NAME}){_TAG_VALUES}(?<!/)>(?={_SOME_TEXT}</\1?>)",
    rf"</(?:{_TAG_NAME})?>(?<=<\w[^<>]{{0,500}}>{_SOME_TEXT}</[^<>]*>)",
)
_BBCODE = rf"\[({_TAG_NAME})(?:{_SHORTCODE_VALUES})?\](?={_SOME_TEXT}\[/\1?\])", rf"\[/(?:{_TAG_NAME})?\]"
_BRACE_TAG = rf"\{{#?([a-z]{{1,20}})(?:=[^{{}}\n]{{1,200}})?\}}(?={_SOME_TEXT}\{{/\1\}})", r"\{/[a-z]{1,20}\}"


class Syntax(NamedTuple):
    """A kind of protected text. To protect another, add a row to SYNTAXES."""

    pattern: str
    signs: str = ""  # for speed alone: a simpler pattern, which matches wherever the whole one does
    # A word has its place in the grammar. Markup has none, and the model never sees it. A break ends a text.
    role: Literal["word", "markup", "break"] = "word"
    closing: str = ""  # of markup that goes round words, which `pattern` opens
    is_copied: bool = False  # stock models copy it, and translate better for seeing it than a stand-in
    needs_spaces: bool = False  # a word that touched it would spoil it, even in Chinese


def _pair(opening: str, closing: str, signs: str, *, needs_spaces: bool = False) -> Syntax:
    return Syntax(opening, signs, "markup", closing, needs_spaces=needs_spaces)


# Of two that match at one place, the earlier wins.
SYNTAXES = {
    "colour": _pair(*_COLOUR, r"[§|\\\x1b]"),
    "maths": Syntax(_MATHS, r"[\\$=]"),
    "literal": Syntax(r"([<\[])(code|kbd|samp|tt|nowiki)[>\]].{1,500}?\1/\2[>\]]", r"[<\[]/"),
    "tag": _pair(*_TAG, "</"),
    "bbcode": _pair(*_BBCODE, r"\[/"),
    "brace_tag": _pair(*_BRACE_TAG, r"\{/"),
    "shortcode": Syntax(rf"\[{_TAG_NAME}{_SHORTCODE_VALUES}\](?!\()", r"\[", "markup"),
    "citation": Syntax(_CITATION, r"[\[［【]", "markup"),
    "link": _pair(*_LINK, r"\][(\[]"),
    "rst_link": _pair(*_RST_LINK, "`", needs_spaces=True),
    "wiki_link": _pair(*_WIKI_LINK, r"\["),
    "emphasis": _pair(*_EMPHASIS, "[*~_]", needs_spaces=True),
    "angles": _pair(*_ANGLES, "<"),
    "note": Syntax(_NOTE, "[*†‡¹²³⁴-⁹]", "markup"),
    "filter": Syntax(_FILTER, r"\*|;;", "break"),
    "role": Syntax(_ROLE, "[`|]", needs_spaces=True),
    "emoji_name": Syntax(rf"{_start(':')}(?::[A-Za-z0-9_+-]{{1,60}}+:)++{_END}", r":\S", needs_spaces=True),
    "code": Syntax(_CODE, r"[`<>\[&=]"),
    "keys": Syntax(_KEYS, r"[+⌘⌥⇧⌃]|-(?:[A-Z]|\w\b)"),
    "address": Syntax(_ADDRESS, r"[@/]|[.:]\S", is_copied=True, needs_spaces=True),
    "placeholder": Syntax(_PLACEHOLDER, r"[{%$@\[\\\p{Co}]|:\w"),
    "identifier": Syntax(_IDENTIFIER, _SIGNS, is_copied=True),
    "letter": Syntax(_QUOTED_LETTER, r"['\"‘“][A-Za-z]['\"’”]", is_copied=True),
    "number": Syntax(_NUMBER, r"\d", is_copied=True),
    "symbol": Syntax(f"{SYMBOL}++", r"[\p{So}\p{Extended_Pictographic}\u20e3]|[:;]\S"),
}
_UNKNOWN = Syntax("")
_CLOSES = "_end"  # after a kind, for the second mark of a pair
_LONGEST_REMEMBERED = 2000  # characters: a long paragraph
_compiled = cache(regex.compile)  # each when it is first needed, for all together take a tenth of a second


class Span(NamedTuple):
    start: int
    end: int
    kind: str

    @property
    def syntax(self) -> Syntax:
        return SYNTAXES.get(self.kind.removesuffix(_CLOSES), _UNKNOWN)

    @property
    def closes(self) -> bool:
        return self.kind.endswith(_CLOSES)


def known_spans(text: str) -> Sequence[Span]:
    """The matches of SYNTAXES, in order, each by itself."""
    return _spans(text)[0]


def find_spans(text: str) -> list[Span]:
    """All that is not prose, in order. Spans that touch are one span."""
    return list(_spans(text)[1])


def _spans(text: str) -> tuple[Sequence[Span], Sequence[Span]]:
    return _remembered_scan(text) if len(text) <= _LONGEST_REMEMBERED else _scan(text)


def _scan(text: str) -> tuple[Sequence[Span], Sequence[Span]]:
    known = tuple(_matches(text))
    runs = unusual_runs(blanked(text, known, "\0")) if _compiled(_SIGNS).search(text) else ()
    spans = merged([*known, *(Span(*run, "unknown") for run in runs)])
    return known, merged(_with_its_closer(text, span) for span in spans)


def _with_its_closer(text: str, span: Span) -> Span:
    """In door[X14X], the run opens a bracket round a known code, and must close it too."""
    inside, closer = text[span.start : span.end], text[span.end : span.end + 1]
    opener = {")": "(", "]": "["}.get(closer)
    is_open = opener and span.kind == "unknown" and inside.count(opener) > inside.count(closer)
    return span._replace(end=span.end + 1) if is_open else span


def _matches(text: str) -> Iterator[Span]:
    upcoming = {
        name: match
        for kind, syntax in SYNTAXES.items()
        if _compiled(syntax.signs).search(text)
        for name, pattern in ((kind + _CLOSES, syntax.closing), (kind, syntax.pattern))
        if pattern and (match := _compiled(pattern).search(text))
    }
    while upcoming:
        kind, first = min(upcoming.items(), key=lambda entry: entry[1].start())
        yield Span(*first.span(), kind)
        upcoming = {
            name: later
            for name, match in upcoming.items()
            if (later := match if match.start() >= first.end() else match.re.search(text, first.end()))
        }


_remembered_scan = lru_cache(4000)(_scan)  # each stage of a sentence's way asks again


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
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
    """Whether there is anything to translate: a letter outside the spans, or in a formula a word."""
    word = _WORD if _FORMULA_SIGN.search(text) else _LETTER
    return bool(word.search(blanked(text, find_spans(text), " ")))
