"""The words and marks of one Markdown paragraph, heading or cell."""

import re
from collections.abc import Iterator
from typing import Any

import regex
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token as Parsed

from zhuyi.documents.formats.prose.html import join_kept
from zhuyi.documents.formats.prose.markdown.syntax import Dialect
from zhuyi.documents.formats.prose.markdown.templates import template_tokens
from zhuyi.documents.formats.prose.markdown.writing import escape
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Piece, concatenate, spell
from zhuyi.documents.segments.spacing import UNSPACED, joint
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, word
from zhuyi.support import limits

_TITLE = re.compile(
    r"""(\(.*\S\s+)(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')(\s*\)(?:\{.*\})?)""", re.DOTALL
)
_UNSPACED_BOLD = regex.compile(rf"\*\*(?=[^*{UNSPACED}]*+[{UNSPACED}])([^*\s][^*]*+)(?<!\s)\*\*")
_PAIRS = {"em": "em", "strong": "strong", "s": "del"}


def with_intended_bold(token: Token) -> Iterator[Token]:
    """`**注意：**请` is not bold in CommonMark, but it is in the editors that Chinese is written in."""
    if not isinstance(token, Words) or token.raw != token.text or "**" not in token.text:
        yield token
        return
    for index, text in enumerate(_UNSPACED_BOLD.split(token.text)):
        words = Words(text, text, token.line)
        if index % 2:
            yield from (Mark(Role.OPEN, "**", "strong"), words, Mark(Role.CLOSE, "**", "strong"))
        elif text:
            yield words


def _opens_autolink(parsed: Parsed) -> bool:
    return parsed.type == "link_open" and parsed.markup == "autolink"


class InlineReader:
    def __init__(self, draft: Draft, dialect: Dialect, references: dict[str, Any]) -> None:
        self._draft, self._dialect, self._references = draft, dialect, references
        self._html = dialect.tag_reader(draft, bilingual=draft.layout.bilingual)

    def tokens(self, text: str, line: int) -> list[Token]:
        limits.spend(limits.TOKENS, 2 * sum(map(text.count, "*_~`[<&\\${:\n")))  # each, and the text after it
        parser = self._dialect.inline_parser()
        parsed = parser.inline.parse(text, parser, self._references, [])
        parsed = [each for each in parsed if each.type != "text" or each.content]
        tokens: list[Token] = []
        for index, each in enumerate(parsed):
            if any(map(_opens_autolink, parsed[max(index - 1, 0) : index + 1])):
                continue  # the closing token has the whole of it
            token: Token
            if each.type == "softbreak":
                after = parsed[index + 1].content if index + 1 < len(parsed) else ""
                token = Words(joint(parsed[index - 1].content, after), "\n")
            elif each.type == "hardbreak":
                token = Mark(Role.BREAK, "\\\n" if "\\\n" in text else "  \n", "br")
            else:
                token = self._token(each, line)
            line += each.type.endswith("break")
            tokens.append(token if each.type == "html_inline" else self._html.in_context(token))
        return list(join_kept(tokens))

    def _token(self, parsed: Parsed, line: int) -> Token:
        kind, source = parsed.type, parsed.meta.get("source", "")
        role = Role.OPEN if parsed.nesting > 0 else Role.CLOSE
        if kind in ("text", "text_special"):
            return Words(parsed.content, parsed.markup if kind == "text_special" else parsed.content, line)
        if parsed.tag in _PAIRS:
            return Mark(role, parsed.markup, _PAIRS[parsed.tag])
        if kind == "html_inline":
            return self._html.mark(parsed.content, line)
        if kind == "link_open":
            return Mark(role, "[", "link", standalone=True)
        if kind == "link_close" and parsed.markup != "autolink":
            return Mark(role, concatenate(["]", self._destination(parsed, line)]), "link")
        if kind == "image":
            description = self._plain(parsed.meta["text"], line)
            return Mark(
                Role.SPOT, concatenate(["![", description, "]", self._destination(parsed, line)]), kind
            )
        if kind in ("span_open", "span_close"):
            return Mark(role, source, "span")
        if kind == "verbatim_note":
            note = self._draft.prose(self.tokens(source[2:-1], line), line)
            return Mark(Role.SPOT, concatenate(["^[", note.piece(self._escape), "]"]), kind)
        if kind == "verbatim_spot":
            return Mark(Role.SPOT, source, kind)
        if kind == "verbatim_cut":
            return Mark(Role.CUT, source, kind)
        return word(source, " ".join(parsed.content.split()) if kind == "code_inline" else "")

    def _destination(self, link: Parsed, line: int) -> Piece:
        destination: str = link.meta["destination"]
        if destination in ("", "[]"):  # the text was the reference's label too, and is about to change
            return f"[{link.meta['text']}]"
        found = _TITLE.fullmatch(destination)
        if found is None:
            return destination
        quote, title = ("'", found[3]) if found[2] is None else ('"', found[2])
        return concatenate([found[1], quote, self._plain(title, line, quote), quote, found[4]])

    def _plain(self, source: str, line: int, quote: str = "") -> Piece:
        """A link's title or a picture's description, neither of which can show any styling."""
        tokens = template_tokens(source, lambda text: re.sub(r"\s+", " ", unescapeAll(text)))
        prose = self._draft.prose(tokens, line)

        def escape_text(text: str) -> str:
            return self._escape(text).replace(quote, f"&#{ord(quote)};") if quote else self._escape(text)

        return lambda: spell(prose.piece(escape_text)) if prose.changed else source

    def _escape(self, text: str) -> str:
        return escape(text, reserved=self._dialect.reserved)
