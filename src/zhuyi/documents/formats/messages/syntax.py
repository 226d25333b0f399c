"""A program's messages: text with placeholders, ICU choices and perhaps HTML tags in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from html import escape, unescape

from zhuyi.documents.formats.prose.html import HtmlReader, join_kept
from zhuyi.documents.segments.draft import Draft, Prose
from zhuyi.documents.segments.pieces import Piece, splice
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role, word, write
from zhuyi.support import limits

_PRINTF = r"%(?:\d+\$|\([^()]*\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?(?:<\w+>|[a-zA-Z@])"
# Without a format flag to say so, only the usual directives count: "5%of" holds none.
_USUAL_PRINTF = r"(?<!\d)%(?:\d+\$|\(\w+\))?\d*(?:\.\d+)?l{0,2}[sdifu@]"
_PLACEHOLDER = (
    r"\{\{[^{}]*\}\}\}?|[%$]?\{(?:[^{}]|\{[^{}]*\})*+\}|\$t\([^()]*\)|\$\w+\$|(?<![\w$])@(?:\.\w+)?:[\w.]*\w"
    r"|\$[1-9](?![.,]?\d)|(?<![^\s(]):[a-z]\w++(?!:)"  # Chrome's $1, Laravel's :name
    r"|\[[A-Z][A-Z_-]*+\](?:\.\.\.)?"  # a usage line's [OPTION]...
    r"|(?<![^\s\[(|'\"`‘“])--?[a-zA-Z][a-zA-Z\d-]*(?:=\w+)?"  # a command's options
)
_HTML = r"""</?[a-zA-Z\d][\w:.-]*(?:\s+[\w:@.-]+(?:=(?:"[^"]*"|'[^']*'|[^\s<>]+))?)*+\s*/?>|<!--[^<>]*-->"""
# In React's message libraries these wrap words of the sentence, whatever HTML means by the names.
_COMPONENT = re.compile(r"<(/?)(\d+|(?i:link|button|input|address|title|text|source))>")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d+|#x[\da-fA-F]+);")
_CHOICE = r"\{\s*[\w.]+\s*,\s*(?P<choice>plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?"
_BRANCH = re.compile(r"\s*[^\s{}]+\s*\{")
_CHOICE_END = re.compile(r"\s*\}")
_QUOTED = r"'[{}](?:[^']|'')*+'"
_BRACES = re.compile(r"''|'[{}](?:[^']|'')*+'|[{}]")
_FULL_WIDTH_BRACES = str.maketrans("{}", "｛｝")

# Letters that a program reads: %b %e %Y, dd/MM/yyyy, a direction of writing.
_STRFTIME = r"(?:%[-_0^EO]?[A-Za-z][-/.,: TZ]*+){2,}"
_DATE_FIELD = r"(?:[Yy]{2,4}|M{1,4}|[Dd]{1,4}|Do|E{3,4}|[Hh]{1,2}|mm|ss|SSS|[AaZz])(?![A-Za-z])"
_FOR_A_PROGRAM = re.compile(
    rf"{_STRFTIME}|(?=.*(?:[Yy]{{2}}|MM|mm))(?:{_DATE_FIELD}[-/.,: ]*+){{2,}}|ltr|rtl"
)
_LONGEST_FORMAT = 40

_SHORTEST_WRAPPED_LINE = 40  # a line end after fewer characters was not put there to fit the screen


@dataclass(frozen=True)
class Syntax:
    """What a catalogue says about how a message is formatted."""

    printf: bool = False  # a % starts a directive, and %% is a per cent sign
    positional: bool = False  # %2$s is understood
    doubled_braces: bool = False  # {{ is a brace, as in Python and C#
    icu: bool = False  # an apostrophe quotes
    doubled_apostrophes: bool = False  # every apostrophe does, as in Java
    in_plural: bool = False  # a # stands for the count


def message(text: str, draft: Draft, line: int, syntax: Syntax | None = None, depth: int = 0) -> Piece:
    """Hand the prose in `text` to the draft. The piece is the message's text, not yet quoted for its file."""
    limits.check_depth(depth, draft.name, line)
    if len(text) <= _LONGEST_FORMAT and _FOR_A_PROGRAM.fullmatch(text.strip()):
        return text
    syntax = syntax or Syntax()
    if re.search(_CHOICE, text):
        syntax = replace(syntax, icu=True)
    reader = _Message(text, draft, line, syntax, depth)
    since = len(draft.passages)
    tokens = list(join_kept(list(reader.tokens())))
    prose = draft.prose(tokens, line)
    return draft.unless_untouched(text, lambda: reader.write(prose, tokens), since=since)


class _Message:
    def __init__(self, text: str, draft: Draft, line: int, syntax: Syntax, depth: int) -> None:
        self._text, self._draft, self._line, self._syntax, self._depth = text, draft, line, syntax, depth
        self._is_html = bool(re.search(r"</\w[\w:.-]*>|<(?:br|img|hr)\b", text) or _ENTITY.search(text))
        self._closed_tags = set(re.findall(r"</(\w+)>", text))
        self._html = HtmlReader(draft)
        self._has_placeholders = False
        self._literal_braces = False

    def _pattern(self) -> re.Pattern[str]:
        syntax = self._syntax
        escapes = (
            [r"%%"] * syntax.printf + [r"\{\{|\}\}"] * syntax.doubled_braces + ["''", _QUOTED] * syntax.icu
        )
        alternatives = {
            "escape": "|".join(escapes) or "(?!)",
            "choice_start": _CHOICE,
            "printf": _PRINTF if syntax.printf else _USUAL_PRINTF,
            "placeholder": _PLACEHOLDER + "|#" * syntax.in_plural,
            "tag": _HTML,
            "newline": r"\r?\n",
            "gap": r"\t+| {3,}|(?<![.!?]) {2}| \| ",  # columns of a help text; vue-i18n's plural forms
        }
        return re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in alternatives.items()))

    def tokens(self) -> Iterator[Token]:
        text, pattern, position = self._text, self._pattern(), 0
        while True:
            found = pattern.search(text, position)
            if raw := text[position : found.start() if found else None]:
                self._literal_braces |= "{" in raw or "}" in raw
                plain = _ENTITY.sub(lambda entity: unescape(entity[0]), raw)
                yield self._html.in_context(Words(plain, raw))
            if found is None:
                return
            token, position = (
                self._choice(found) if found["choice_start"] else (self._token(found), found.end())
            )
            self._has_placeholders |= bool(found["placeholder"])
            yield token if found["tag"] else self._html.in_context(token)

    def _token(self, found: re.Match[str]) -> Token:
        raw = found[0]
        if found["escape"]:
            return Words(raw[0] if len(raw) == 2 else raw[1:-1].replace("''", "'"), raw)
        if found["printf"]:
            return word(raw, pinned=_is_unnumbered(raw) and not self._can_renumber)
        if found["placeholder"]:
            return word(raw, pinned=bool(re.match(r"\{[}:!]", raw)))
        if found["tag"]:
            if not self._is_html:
                return word(raw)  # usage texts name their arguments so: <file>
            if (component := _COMPONENT.fullmatch(raw)) and component[2] in self._closed_tags:
                return Mark(Role.CLOSE if component[1] else Role.OPEN, raw, component[2], standalone=True)
            return self._html.mark(raw, self._line)
        line_length = found.start() - self._text.rfind("\n", 0, found.start()) - 1 if found["newline"] else 0
        is_wrap = (
            line_length >= _SHORTEST_WRAPPED_LINE and not self._text[found.end() : found.end() + 1].isspace()
        )
        return Mark(Role.BREAK if is_wrap else Role.CUT, raw)

    @cached_property
    def _can_renumber(self) -> bool:
        return self._syntax.positional and not re.search(r"%[^\s%a-zA-Z]*[*$]|%m", self._text)

    def _choice(self, start: re.Match[str]) -> tuple[Token, int]:
        """A plural or select, as one word whose branches are messages of their own."""
        branches: list[tuple[int, int]] = []
        position = start.end()
        while (branch := _BRANCH.match(self._text, position)) and (end := self._closing_brace(branch.end())):
            branches.append((branch.end(), end))
            position = end + 1
        closing = _CHOICE_END.match(self._text, position)
        if not closing or not branches:
            self._draft.warn(
                "malformed", "this ICU choice is not well formed, and was left as it is", self._line
            )
            return Mark(Role.CUT, self._text[start.start() :]), len(self._text)
        syntax = replace(self._syntax, in_plural=self._syntax.in_plural or start["choice"] != "select")
        inner = partial(message, draft=self._draft, line=self._line, syntax=syntax, depth=self._depth + 2)
        edits = [(first, last, inner(self._text[first:last])) for first, last in branches]
        choice = splice(self._text, edits, start.start(), closing.end())
        return Mark(Role.WORD, choice, text=start[0].split(",")[0] + "}"), closing.end()

    def _closing_brace(self, position: int) -> int | None:
        depth = 1
        for found in _BRACES.finditer(self._text, position):
            depth += {"{": 1, "}": -1}.get(found[0], 0)
            if not depth:
                return found.start()
        return None

    def write(self, prose: Prose, source: list[Token]) -> str:
        tokens = prose.tokens
        directives = list(filter(_is_directive, source))
        if self._can_renumber and list(filter(_is_directive, tokens)) != directives:
            numbered = {mark: word(f"%{place}${mark.text[1:]}") for place, mark in enumerate(directives, 1)}
            tokens = [numbered.get(token, token) for token in tokens]
        return write(tokens, self._escape)

    def _escape(self, text: str) -> str:
        syntax = self._syntax
        if self._is_html:
            text = escape(text, quote=False)
        if syntax.printf:
            text = text.replace("%", "%%")
        if syntax.doubled_braces:
            return text.replace("{", "{{").replace("}", "}}")
        if syntax.icu:
            text = text.replace("'", "’") if syntax.doubled_apostrophes else text
            special = "{}#" if syntax.in_plural else "{}"
            text = re.sub(f"(?<=[{special}])'|'(?=[{special}'])", "’", text)
            text = re.sub(r"\A'|'\Z", "’", text)
            return re.sub(f"[{special}]+", r"'\g<0>'", text)
        if self._has_placeholders and not self._literal_braces:
            # Libraries differ on escapes, and to some l'{name} starts a quotation. Look-alikes suit them all.
            return re.sub(r"'\Z", "’" if "'{" not in self._text else "'", text).translate(_FULL_WIDTH_BRACES)
        return text


def _is_directive(token: Token) -> bool:
    return has_role(token, Role.WORD) and _is_unnumbered(token.raw)


def _is_unnumbered(raw: object) -> bool:
    return isinstance(raw, str) and bool(re.match(r"%(?!\d+\$|[({])", raw))
