"""A program's messages: text with placeholders, ICU choices and perhaps HTML tags in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from html import unescape

from zhuyi.documents.formats.messages.grammar.choices import CHOICE, QUOTED, Branch, find_branches
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.grammar.forms import separators
from zhuyi.documents.formats.messages.grammar.light_markup import Placed, light_markup, set_apart
from zhuyi.documents.formats.messages.grammar.plurals import Form, plural_edits, unchanged_forms
from zhuyi.documents.formats.prose.html import ELEMENTS, HtmlReader, join_kept
from zhuyi.documents.segments.draft import Draft, Prose
from zhuyi.documents.segments.pieces import Piece, concatenate, spell, splice
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role, word, write
from zhuyi.support import limits

_PRINTF = (
    r"%(?:\d+\$|\([^()]*\))?[-+#0',]*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?(?:<\w+>|[a-zA-Z@])"
)
# Without a format flag to say so, only the usual directives count: "5%of" holds none.
_USUAL_PRINTF = r"(?<!\d)%(?:\d+\$|\(\w+\))?\d*(?:\.\d+)?l{0,2}[sdifu@]"
_PLACEHOLDER = (
    r"\{\{[^{}]*\}\}\}?|[%$]?\{(?:[^{}]|\{[^{}]*\})*+\}"
    r"|\$[1-9](?![.,]?\d)"  # Chrome's $1
    r"|\[[A-Z][A-Z_-]*+\](?:\.\.\.)?"  # a usage line's [OPTION]...
    r"|(?<![^\s\[(|'\"`‘“])--?[a-zA-Z][a-zA-Z\d-]*(?:=\w+)?"  # a command's options
)
# HTML's, or rich text's in a game: <color=#f00>, <#f00>, <click:run:/help>, </>
_TAG = (
    r"""</?(?P<name>[a-zA-Z\d#][\w.-]*+)(?P<value>[=:](?:"[^"]*"|'[^']*'|[^<>])*+)?"""
    r"""(?:\s+[\w:@.-]+(?:=(?:"[^"]*"|'[^']*'|[^\s<>]+))?)*+\s*/?>|</>|<!--[^<>]*-->"""
)
# In React's message libraries these wrap words of the sentence, whatever HTML means by the names.
_COMPONENTS = {"link", "button", "input", "address", "title", "text", "source"}
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d+|#x[\da-fA-F]+);")
_FULL_WIDTH_BRACES = str.maketrans("{}", "｛｝")
_OUT_OF_CHOICE = str.maketrans("{}|#<≤", "｛｝¦＃＜≦")
_UNNUMBERED = r"(?<![%\d])%(?![\dA-F]{2}|\w{3,}%)[\d.]*l{0,2}[sdifu@]|\{\}"
_CODE = re.compile("\ufffe([0-9]+)\uffff")  # stands for one of `Syntax.codes`; XML allows neither character
_CODED_VALUE = re.compile(r"""(?<==)(?:"[^"\ufffe]*+\ufffe[^"]*+"|'[^'\ufffe]*+\ufffe[^']*+')""")

# Letters that a program reads: %b %e %Y, dd/MM/yyyy, a direction of writing.
_STRFTIME = r"(?:%[-_0^EO]?[A-Za-z][-/.,: TZ]*+){2,}"
_DATE_FIELD = r"(?:[Yy]{2,4}|M{1,4}|[Dd]{1,4}|Do|E{3,4}|[Hh]{1,2}|mm|ss|SSS|[AaZz])(?![A-Za-z])"
_FOR_A_PROGRAM = re.compile(
    rf"{_STRFTIME}|(?=.*(?:[Yy]{{2}}|MM|mm))(?:{_DATE_FIELD}[-/.,: ]*+){{2,}}|ltr|rtl"
)
_LONGEST_FORMAT = 40

_SHORTEST_WRAPPED_LINE = 40  # a line end after fewer characters was not put there to fit the screen
_DEEPEST_PLURAL = 6  # beyond it, copying plural forms would multiply them without bound


def message(text: str, draft: Draft, line: int, syntax: Syntax | None = None, depth: int = 0) -> Piece:
    """Hand the prose in `text` to the draft. The piece is the message's text, not yet quoted for its file."""
    limits.check_depth(depth, draft.name, line)
    limits.check_passage(len(text), 0, line)
    if len(text) <= _LONGEST_FORMAT and _FOR_A_PROGRAM.fullmatch(text.strip()):
        return text
    syntax = syntax or Syntax()
    if re.search(CHOICE, text):
        syntax = replace(syntax, icu=True)
    limits.spend(limits.TOKENS, 4)  # the reader is kept for writing
    reader = _Message(text, draft, line, syntax, depth)
    since = len(draft.passages)
    tokens = list(join_kept(list(reader.tokens())))
    prose = draft.prose(tokens, line)
    has_only_directives = text.count("%") == sum(map(_is_directive, tokens)) and not re.search(
        r"%\S*[*$]", text
    )
    for passage in prose.passages:
        passage.may_be_numbered = has_only_directives
    return draft.unless_untouched(text, lambda: reader.write(prose, tokens), since=since)


def has_parts(text: str) -> bool:
    """Whether `text` has ICU's branches or plural forms."""
    return bool(re.search(CHOICE, text) or separators(text)[0])


def message_with_codes(
    tokens: Iterable[Token],
    draft: Draft,
    line: int,
    escape: Callable[[str], str],
    syntax: Syntax | None = None,
) -> Piece:
    """A message in which the file has marks of its own. The piece is quoted for the file, by `escape`."""
    codes: list[Mark] = []
    parts: list[str] = []
    for token in tokens:
        parts.append(
            f"\ufffe{len(codes)}\uffff" if isinstance(token, Mark) else token.text.replace("\ufffe", "")
        )
        codes += [token] if isinstance(token, Mark) else []
    piece = message("".join(parts), draft, line, replace(syntax or Syntax(), codes=codes))
    return lambda: "".join(
        spell(codes[int(part)].raw) if index % 2 else escape(part)
        for index, part in enumerate(_CODE.split(spell(piece)))
    )


class _Message:
    def __init__(self, text: str, draft: Draft, line: int, syntax: Syntax, depth: int) -> None:
        self._text, self._draft, self._line, self._syntax, self._depth = text, draft, line, syntax, depth
        tags = list(re.finditer(_TAG, text))
        self._closed = {tag["name"] for tag in tags if tag[0].startswith("</")}
        self._not_html = {tag["name"] for tag in tags if not _may_be_html(tag, self._closed)}
        self._has_tags = bool(self._closed or re.search(r"<(?:br|img|hr)\b", text))
        is_game_text = any(tag["value"] and "//" not in tag["value"] for tag in tags)
        has_html = self._closed - self._not_html or not self._closed
        self._is_html = bool(_ENTITY.search(text) or (self._has_tags and has_html and not is_game_text))
        self._html = HtmlReader(draft)
        self._separators, self._look_alikes = separators(text)
        self._has_placeholders = False
        self._literal: set[str] = set()  # the characters that the source has in its words
        self._can_renumber = syntax.positional and not re.search(r"%[^\s%a-zA-Z]*[*$]|%[mn]", text)

    def _pattern(self) -> re.Pattern[str]:
        syntax = self._syntax
        escapes = (
            [r"%%"] * syntax.printf + [r"\{\{|\}\}"] * syntax.doubled_braces + ["''", QUOTED] * syntax.icu
        )
        alternatives = {
            "escape": "|".join(escapes) or "(?!)",
            "choice_start": CHOICE,
            "cut": syntax.cuts or "(?!)",
            "spot": syntax.spots or "(?!)",
            "own": syntax.placeholders or "(?!)",
            "printf": _PRINTF if syntax.printf else _USUAL_PRINTF,
            "placeholder": _PLACEHOLDER + "|#" * syntax.in_plural,
            "tag": _TAG,
            "newline": r"\r?\n",
            "gap": r"\t+| {3,}|(?<![.!?]) {2}",  # columns of a help text
        }
        return re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in alternatives.items()))

    def tokens(self) -> Iterator[Token]:
        text, pattern, position = self._text, self._pattern(), 0
        placed = sorted(self._placed_marks(), key=lambda each: each[:2], reverse=True)
        found = pattern.search(text)
        while True:
            while placed and placed[-1][0] < position:
                placed.pop()
            if found and found.start() < position:
                found = pattern.search(text, position)
            start = min(found.start() if found else len(text), placed[-1][0] if placed else len(text))
            if raw := text[position:start]:
                self._literal.update(_ENTITY.sub("", raw))
                plain = _ENTITY.sub(lambda entity: unescape(entity[0]), raw)
                yield self._html.in_context(Words(plain, raw))
            token: Token
            if placed and placed[-1][0] == start:
                _, position, token = placed.pop()
            elif found is None:
                return
            elif found["tag"]:
                position = found.end()
                yield self._held_in_place(self._tag(found), start, position)
                continue
            else:
                self._has_placeholders |= bool(found["placeholder"])
                token, position = (
                    self._choice(found) if found["choice_start"] else (self._token(found), found.end())
                )
            yield self._html.in_context(self._held_in_place(token, start, position))

    def _placed_marks(self) -> Iterator[Placed]:
        """Those that can be known only from the whole message."""
        text = self._text
        for code in _CODE.finditer(text) if self._syntax.codes else ():
            yield *code.span(), replace(self._syntax.codes[int(code[1])], raw=code[0])
        yield from ((start, end, Mark(Role.CUT, text[start:end])) for start, end in self._separators)
        markup = list(light_markup(text, is_printf=self._syntax.printf))
        # As in [a link](%s), which must keep its turn among the others.
        fixed = {mark.name for start, end, mark in markup if re.search(_UNNUMBERED, text[start:end])}
        fixed = fixed if len(re.findall(_UNNUMBERED, text)) > 1 else set()
        self._can_renumber &= not fixed
        for start, end, mark in markup:
            yield start, end, Mark(Role.CUT, mark.raw) if mark.name in fixed else mark

    def _held_in_place(self, token: Token, start: int, end: int) -> Token:
        """What has taken in one half of a pair of the file's codes must not pass the other half."""
        raw = self._text[start:end]
        return token if _CODE.fullmatch(raw) or self._is_whole(raw) else Mark(Role.CUT, token.raw or "")

    def _is_whole(self, raw: str) -> bool:
        codes = self._syntax.codes
        roles = [codes[int(index)].role for index in _CODE.findall(raw) if codes]
        return roles.count(Role.OPEN) == roles.count(Role.CLOSE) and Role.CUT not in roles

    def _tag(self, found: re.Match[str]) -> Token:
        raw, name = found[0], found["name"]
        if (self._has_tags or self._is_html) and name not in self._not_html:
            # An attribute with one of the file's codes in it is no text for the model.
            if re.search(r"""\s(?:alt|title|placeholder|aria-label)=["'][^"']*\ufffe""", raw):
                self._draft.warn("untranslated", "an attribute with a variable was left as it is", self._line)
            token = self._html.mark(_CODED_VALUE.sub('""', raw), self._line)
            return replace(token, raw=raw) if _CODED_VALUE.search(raw) else token
        if raw.startswith("<!--"):
            token = Mark(Role.SPOT, raw)
        elif raw.startswith("</"):
            token = Mark(Role.CLOSE, raw, name or "")
        elif (name in self._closed or None in self._closed) and not raw.endswith("/>"):
            pair = name if name in self._closed else ""  # </> closes any tag
            token = Mark(Role.OPEN, raw, pair, standalone=name.isdigit() or name.lower() in _COMPONENTS)
        elif name.startswith("#") or (found["value"] and name != "sprite" and "//" not in raw):
            token = Mark(Role.SPOT, raw, pinned=True)  # it holds from here on
        else:
            token = word(raw)  # usage texts name their arguments so: <file>
        return self._html.in_context(token)

    def _token(self, found: re.Match[str]) -> Token:
        raw = found[0]
        if found["escape"]:
            return Words(raw[0] if len(raw) == 2 else raw[1:-1].replace("''", "'"), raw)
        if found["own"]:
            return word(raw)
        if found["spot"]:
            return Mark(Role.SPOT, raw, pinned=True)
        if found["printf"]:
            return word(raw, pinned=_is_unnumbered(raw) and not self._can_renumber)
        if found["placeholder"]:
            return word(raw, pinned=bool(re.match(r"\{[}:!]", raw)))
        line_length = found.start() - self._text.rfind("\n", 0, found.start()) - 1 if found["newline"] else 0
        is_wrap = (
            line_length >= _SHORTEST_WRAPPED_LINE and not self._text[found.end() : found.end() + 1].isspace()
        )
        return Mark(Role.BREAK if is_wrap else Role.CUT, raw)

    def _choice(self, start: re.Match[str]) -> tuple[Token, int]:
        """A plural or select, as one word whose branches are messages of their own."""
        text, kind = self._text, start["choice"]
        if not (found := find_branches(text, start)):
            self._draft.warn(
                "malformed", "this ICU choice is not well formed, and was left as it is", self._line
            )
            return Mark(Role.CUT, text[start.start() :]), len(text)
        (branches, end), is_plural = found, kind in ("plural", "selectordinal")
        syntax = replace(self._syntax, in_plural=self._syntax.in_plural or is_plural)
        if kind == "choice":
            syntax = replace(syntax, in_choice=True, doubled_apostrophes=True)

        def translate(branch: Branch, label: str) -> Piece:
            opening = text[branch.start + len(branch.label) : branch.text_start]
            words = text[branch.text_start : branch.text_end]
            inner = message(words, self._draft, self._line, syntax, self._depth + 2)
            return concatenate([label, opening, inner, text[branch.text_end]])

        forms = [
            Form(
                each.label,
                text[each.text_start : each.text_end],
                each.start,
                each.text_end + 1,
                partial(translate, each),
            )
            for each in branches
        ]
        if is_plural and self._depth <= _DEEPEST_PLURAL and all(self._is_whole(form.text) for form in forms):
            edits = plural_edits(text, forms, self._draft, ordinal=kind == "selectordinal")
        else:
            edits = unchanged_forms(forms)
        return Mark(
            Role.WORD, splice(text, edits, start.start(), end), text=start[0].split(",")[0] + "}"
        ), end

    def write(self, prose: Prose, source: list[Token]) -> str:
        tokens = prose.tokens
        directives = list(filter(_is_directive, source))
        can_renumber = self._can_renumber or any(passage.is_numbered for passage in prose.passages)
        if can_renumber and list(filter(_is_directive, tokens)) != directives:
            numbered = {mark: word(f"%{place}${mark.text[1:]}") for place, mark in enumerate(directives, 1)}
            tokens = [numbered.get(token, token) for token in tokens]
        return write(set_apart(tokens), self._escape)

    def _escape(self, text: str) -> str:
        syntax = self._syntax
        if self._is_html:
            # Where the source has one of these bare, what reads the message may know no entities.
            for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
                text = text if sign in self._literal else text.replace(sign, entity)
        if self._has_tags:
            text = re.sub(r"<(?=[/!#A-Za-z])([^<>]*)(>?)", lambda tag: f"‹{tag[1]}{tag[2] and '›'}", text)
        for sign, look_alike in self._look_alikes.items():
            text = text if sign in self._literal else text.replace(sign, look_alike)
        if syntax.printf:
            text = text.replace("%", "%%")
        elif syntax.placeholders:  # Qt, for one, has no way to quote a %1
            text = re.sub(f"(?={syntax.placeholders})%", "％", text)
        if syntax.in_choice:
            text = text.translate(_OUT_OF_CHOICE)
        if syntax.doubled_braces:
            return text.replace("{", "{{").replace("}", "}}")
        if syntax.icu:
            text = text.replace("'", "’") if syntax.doubled_apostrophes else text
            special = "{}#" if syntax.in_plural else "{}"
            text = re.sub(f"(?<=[{special}])'|'(?=[{special}'])", "’", text)
            text = re.sub(r"\A'|'\Z", "’", text)
            return re.sub(f"[{special}]+", r"'\g<0>'", text)
        if (self._has_placeholders or self._has_tags) and self._literal.isdisjoint("{}"):
            # Libraries differ on escapes, and to some l'{name} starts a quotation. Look-alikes suit them all.
            return re.sub(
                r"'\Z", "’" if self._has_placeholders and "'{" not in self._text else "'", text
            ).translate(_FULL_WIDTH_BRACES)
        return text


def _may_be_html(tag: re.Match[str], closed: set[str]) -> bool:
    if tag["name"] is None:
        return tag[0].startswith("<!--")
    name = tag["name"].lower()
    is_component = name in _COMPONENTS and tag[0] == f"<{tag['name']}>" and tag["name"] in closed
    return (name in ELEMENTS or "-" in name) and not tag["value"] and not is_component


def _is_directive(token: Token) -> bool:
    return has_role(token, Role.WORD) and _is_unnumbered(token.raw)


def _is_unnumbered(raw: object) -> bool:
    return isinstance(raw, str) and bool(re.match(r"%(?!\d+\$|[({])", raw))
