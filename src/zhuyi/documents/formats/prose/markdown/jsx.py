"""The tags and expressions in MDX. They stay as they are, but for a few attributes that are surely prose."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape, unescape

from zhuyi.documents.formats.prose.html import HtmlReader
from zhuyi.documents.formats.prose.html_bilingual import SEPARATOR
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, splice
from zhuyi.documents.segments.spacing import count_lines, unwrap
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_letters, word, write
from zhuyi.support import limits

# What may hide a bracket. An apostrophe after a letter, or the slashes of an address, are an element's text.
_IN_CODE = re.compile(
    r"""(?<!\w)'(?:\\.|[^'\\\n])*+'|"(?:\\.|[^"\\\n])*+"|/\*.*?\*/|(?<!:)//[^\n]*"""
    r"|(?<=[(,=])\s?/(?![>*])(?:\\.|\[[^\]\n]*+\]|[^/\\\n])++/(?=[a-z]*\s*[,.;)\n])"  # a regular expression
    r"|[{}`()\[\]]|\n(?=[ \t]*\n)",
    re.DOTALL,
)
_IN_TEMPLATE = re.compile(r"\\.|\$\{|`", re.DOTALL)
_NAME = re.compile(r"<(?P<slash>/?)(?P<name>[^\W\d][\w$.:-]*+|(?=>))")
_ATTRIBUTE = re.compile(
    r"""\s*+(?:(?P<end>/?\s*>)|(?P<name>[^\W\d][\w$:-]*+)(?:\s*=\s*(?P<value>"[^"]*+"|'[^']*+'|(?=\{)))?|(?=\{))"""
)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)  # which Docusaurus allows

_CODE = re.compile(r"Code|CodeBlock|InlineCode|Kbd|Pre|Math|Mermaid|SyntaxHighlighter")
_PICTURE = re.compile(r"Icon|Badge|Image|Img|Logo|Emoji")
_ADMONITION = re.compile(r"Admonition|Alert|Aside|Callout|Caution|Danger|Hint|Info|Note|Tip|Warning")
_HTML_PROSE = ("alt", "title", "placeholder", "aria-label")
_MAYBE_PROSE = (*_HTML_PROSE, "label", "description", "caption", "summary", "text", "header", "subtitle")
_WORDS_IN_AN_ELEMENT = re.compile(r"(?<![=\s])>\s*+[^\W\d_][^<>{}();=]*+</")


def end_of_markup(text: str, start: int, stop: int) -> int | None:
    """Where the tag or expression that opens at `start` ends, if one does so before `stop`."""
    if text.startswith("{", start):
        return _end_of_expression(text, start, stop)
    if comment := _COMMENT.match(text, start, stop):
        return comment.end()
    name = _NAME.match(text, start, stop)
    ends = [found.end() for found in _attributes(text, name.end(), stop) if found["end"]] if name else []
    return ends[0] if ends else None


def end_of_statements(text: str, start: int) -> int:
    """Imports and exports run to the first blank line outside their brackets."""
    brackets, ends = 0, []
    for sign, position in _outer_signs(text, start, len(text)):
        brackets += (sign in "([") - (sign in ")]")
        limits.check_depth(brackets, "An export")
        if sign == "\n":
            ends.append(position - 1)
            if brackets <= 0 or text.endswith(");", start, ends[-1]):
                return ends[-1]
    # A bracket that never closes was an element's text.
    return ends[0] if ends and brackets > 0 else len(text.rstrip("\n"))


def _end_of_expression(text: str, start: int, stop: int) -> int | None:
    return next((position for sign, position in _outer_signs(text, start, stop) if sign == "}"), None)


def _outer_signs(text: str, position: int, stop: int) -> Iterator[tuple[str, int]]:
    """The brackets and blank lines that no braces or strings enclose, each with where it ends."""
    still_open: list[str] = []
    while found := (_IN_TEMPLATE if still_open[-1:] == ["`"] else _IN_CODE).search(text, position, stop):
        position, sign = found.end(), found[0]
        if sign == "}" or (sign == "`" and still_open[-1:] == ["`"]):
            del still_open[-1:]
        elif sign in ("{", "${", "`"):
            still_open.append(sign)
            limits.check_depth(len(still_open), "An expression")
        if not still_open and len(sign) == 1:
            yield sign, position


def _attributes(text: str, position: int, stop: int) -> Iterator[re.Match[str]]:
    """The last is the tag's end, if it has one."""
    while found := _ATTRIBUTE.match(text, position, stop):
        yield found
        is_code = text.startswith("{", found.end()) and not found["end"]
        end = _end_of_expression(text, found.end(), stop) if is_code else found.end()
        if found["end"] or end is None:
            return
        position = end


class JsxReader:
    """Each tag is shown to an `HtmlReader` as the plain element that it acts like."""

    def __init__(self, draft: Draft, *, bilingual: bool = False) -> None:
        self._draft, self._bilingual, self._html = draft, bilingual, HtmlReader(draft)

    @property
    def translating(self) -> bool:
        return self._html.translating

    def in_context(self, token: Token) -> Token:
        return self._html.in_context(token)

    def read(self, markup: str, line: int) -> Piece:
        """`markup` is statements, or tags and expressions with no text between them."""
        pieces: list[Piece] = []
        position = 0
        while end := end_of_markup(
            markup, start := len(markup) - len(markup[position:].lstrip()), len(markup)
        ):
            token = self.mark(markup[start:end], line + count_lines(markup[:start]))
            pieces += [markup[position:start], token.raw or ""]
            position = end
        self._warn_of_words_in(markup[position:], line)
        return concatenate([*pieces, markup[position:]])

    def mark(self, markup: str, line: int) -> Token:
        if tag := _NAME.match(markup):
            return self._tag(markup, tag, line)
        if markup.startswith(("<!--", "{/*")):
            return Mark(Role.SPOT, markup, pinned=True)
        self._warn_of_words_in(markup, line)
        is_space = markup in ("{' '}", '{" "}')
        return self.in_context(Words(" ", markup) if is_space else word(markup, " ".join(markup.split())))

    def _tag(self, markup: str, tag: re.Match[str], line: int) -> Token:
        name = tag["name"]
        *attributes, end = _attributes(markup, tag.end(), len(markup))
        strings = {found["name"]: found for found in attributes if found["value"]}
        is_component, is_empty = not name[:1].islower() or "." in name, "/" in end["end"]
        element = "code" if _CODE.fullmatch(name) else f"x-{name}" if is_component else name
        settings = "".join(
            f" {key.removesuffix('Name')}={strings[key]['value']}"
            for key in ("translate", "class", "className")
            if key in strings
        )
        was_translating = self.translating
        token = self._html.mark(f"<{tag['slash']}{element}{settings}{'/' * is_empty}>", line)
        if not isinstance(token, Mark):
            return replace(token, raw=markup)
        edits = []
        if was_translating and self.translating:
            edits = list(self._attribute_edits(markup, name, strings, line))
        token = replace(token, raw=splice(markup, edits) if edits else markup)
        if is_component and is_empty and was_translating and not _PICTURE.search(name):
            return Mark(Role.WORD, token.raw, text=f"<{name} />")  # it shows a name, a version or the like
        return token

    def _attribute_edits(
        self, markup: str, name: str, strings: dict[str, re.Match[str]], line: int
    ) -> Iterator[Edit]:
        """What a component does with a string is unknown: a tab's label may be its key as well."""
        prose = (
            _HTML_PROSE if name.islower() else ("alt", "title") if _ADMONITION.fullmatch(name) else ("alt",)
        )
        for key, found in strings.items():
            if key in prose:
                yield *found.span("value"), self._string(found["value"], line)
            elif key in _MAYBE_PROSE and has_letters(found["value"]):
                message = f"the {key} of <{name}> was left as it is, since the component may depend on it"
                self._draft.warn("untranslated", message, line)
        self._warn_of_words_in(markup, line)

    def _string(self, spelling: str, line: int) -> Piece:
        source, quote = unwrap(unescape(spelling[1:-1])), spelling[0]
        prose = self._draft.prose([Words(source)], line)

        def piece() -> str:
            text = (source + SEPARATOR) * self._bilingual + write(prose.tokens, str)
            text = escape(text, quote=False).replace(quote, f"&#{ord(quote)};")
            return quote + text + quote if prose.changed else spelling

        return piece

    def _warn_of_words_in(self, code: str, line: int) -> None:
        if self.translating and _WORDS_IN_AN_ELEMENT.search(code):
            self._draft.warn("untranslated", "the text inside this JavaScript was left as it is", line)
