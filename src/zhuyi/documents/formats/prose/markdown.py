"""Markdown. Each translated paragraph is spliced into the source, after a check that it parses as meant."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, chain, groupby, pairwise
from typing import Any, NamedTuple

import regex
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token as Parsed

from zhuyi.documents.formats.prose.html import HtmlReader, join_kept
from zhuyi.documents.formats.prose.markdown_anchors import LinkedAnchors
from zhuyi.documents.formats.prose.markdown_syntax import block_parser, inline_parser
from zhuyi.documents.formats.prose.markdown_writing import escape, spellings
from zhuyi.documents.formats.prose.templates import template_tokens
from zhuyi.documents.segments.draft import Draft, Prose, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, concatenate, spell, splice
from zhuyi.documents.segments.spacing import LINE, UNSPACED, joint, newline_of
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role, word
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_FRONT_MATTER = re.compile(
    r"\A\s*(?:---[ \t]*\n(?=\s*(?:[\w\"'][^\n]*:|#|\{)|---)(?:.*?\n)??(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_CALLOUT = r"(?i:note|tip|hint|info|important|attention|caution|warning|danger|error|seealso|details)"
_TITLED = rf"(?:{_CALLOUT}|admonition|dropdown|tab-item|(?:grid-item-)?card)"
# Lines that a site generator reads by themselves, though Markdown joins them to the paragraph.
# Where one has a group, that is a title.
_DIRECTIVE = re.compile(
    r"\[![\w |-]+\][+-]?(?:\s*+(?![(\[])(.+))?"  # Obsidian's and GitHub's callouts
    rf"|:{{3,}} *(?:{_CALLOUT}\[(.+)\].*|{_CALLOUT} +([^{{}}]+)|\{{{_TITLED}\}} +(.+)"
    r"|.*?\btitle=\"([^\"]+)\".*|.*)"
    r"|/{3,}(?: *[\w-]+ *\| *(.+)| *[\w-]*)"  # PyMdown's blocks
    r"|\*\[[^\[\]]+\]: *(.*)"  # an abbreviation
    r"|\([^\s()]+\)=|% .*|\+\+\+(?: .*)?"  # MyST's labels, comments and breaks
    r"|\{%.*%\}|\{\{[<%].*\}\}|\{[:.#][^{}]*\}|\{!.*!\}|--8<--.*|<<< .*"
    r"""|import .*["'];?|\\(?:newpage|pagebreak|clearpage|tableofcontents|maketitle)"""
)
_OPTION = re.compile(r":[\w-]+:(?: .*)?")  # of the directive above it
_FENCE_OPTIONS = re.compile(rf"\A(?:(?:{_OPTION.pattern}\n)+|---\n(?s:.*?)\n---\n)")
_FENCED_CALLOUT = re.compile(rf"\{{{_TITLED}\}}\s*(.*?)\s*")
_TITLE = re.compile(
    r"""(\(.*\S\s+)(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')(\s*\)(?:\{.*\})?)""", re.DOTALL
)
_UNSPACED_BOLD = regex.compile(rf"\*\*(?=[^*{UNSPACED}]*+[{UNSPACED}])([^*\s][^*]*+)(?<!\s)\*\*")
_PAIRS = {"em": "em", "strong": "strong", "s": "del"}


class _Line(NamedTuple):
    """The part of a source line that is left when the quotes and lists round it are taken away."""

    number: int
    column: int
    text: str


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    return draft.writer(source, splice(source.text, _Reader(source.text, draft).edits()))


class _Reader:
    def __init__(self, text: str, draft: Draft) -> None:
        self._text, self._draft = text, draft
        lines = LINE.findall(text)
        self._lines = [line.rstrip("\r\n") for line in lines]
        self._offsets = [0, *accumulate(map(len, lines))]
        self._newline = newline_of(text)
        self._references: dict[str, Any] = {}
        self._html = HtmlReader(draft)
        self._anchors = LinkedAnchors(text)
        self._cell_end = (0, 0)

    def edits(self) -> Iterator[Edit]:
        body = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(self._lines) + "\n")
        return self._block_edits(body, 0, 0)

    def _block_edits(self, body: str, first: int, depth: int) -> Iterator[Edit]:
        for parent, block in pairwise([Parsed("", "", 0), *_parse_blocks(body, self._references)]):
            number = first + (block.map[0] if block.map else 0)
            limits.check_depth(depth + block.level, self._draft.name, number + 1)
            if block.type == "html_block":
                lines = self._locate(block.content.rstrip("\n"), number)
                yield self._edit(lines, self._html.read)
            elif block.type == "inline" and block.content.strip() and self._html.translating:
                yield from self._inline_edits(parent, block.content, number)
            elif block.type == "fence" and (callout := _FENCED_CALLOUT.fullmatch(block.info.strip())):
                if title := callout[1]:
                    yield self._edit([_Line(number, self._lines[number].rfind(title), title)], self._title)
                content = _FENCE_OPTIONS.sub(lambda found: "\n" * found[0].count("\n"), block.content)
                yield from self._block_edits(content, number + 1, depth + block.level + 1)

    def _inline_edits(self, parent: Parsed, content: str, number: int) -> Iterator[Edit]:
        line = self._lines[number]
        if parent.tag in ("th", "td"):
            cell = content.replace("|", "\\|")
            column = line.find(cell, self._cell_end[1] if self._cell_end[0] == number else 0)
            self._cell_end = number, column + len(cell)
            yield self._edit([_Line(number, column, cell)], self._cell)
        elif parent.type == "admonition_title_open":
            if (quote := line.rfind(f'"{content}"')) >= 0:  # an unquoted title is the admonition's kind
                yield self._edit([_Line(number, quote + 1, content)], self._quoted_title)
        elif parent.markup.startswith("#"):
            column = line.find(content, line.index(parent.markup) + len(parent.markup))
            yield self._edit([_Line(number, column, content)], partial(self._heading, opening="# "))
        else:
            lines = self._locate("\n".join(part.lstrip(" \t") for part in content.split("\n")), number)
            translate = self._heading if parent.type == "heading_open" else self._inline
            yield from self._paragraph_edits(lines, translate)

    def _paragraph_edits(self, lines: list[_Line], translate: Callable[[str, int], Piece]) -> Iterator[Edit]:
        directives: dict[_Line, re.Match[str]] = {}
        for above, line in zip([None, *lines], lines, strict=False):
            text = line.text.rstrip()
            if found := _DIRECTIVE.fullmatch(text) or (above in directives and _OPTION.fullmatch(text)):
                directives[line] = found
        for is_directive, group in groupby(lines, directives.__contains__):
            if not is_directive:
                *others, last = group
                yield self._edit([*others, last._replace(text=last.text.rstrip())], translate)
        for line, found in directives.items():
            if index := found.lastindex:
                title = _Line(line.number, line.column + found.start(index), found[index])
                is_quoted = line.text[: found.start(index)].endswith('"')
                yield self._edit([title], self._quoted_title if is_quoted else self._title)

    def _title(self, text: str, line: int) -> Piece:
        return self._inline(text, line, opening="# ")

    def _quoted_title(self, text: str, line: int) -> Piece:
        piece = self._title(text, line)
        return piece if '"' in text else lambda: spell(piece).replace('"', "&#34;")

    def _locate(self, content: str, first: int) -> list[_Line]:
        located = []
        # The parser trims a paragraph's first lines away if they hold only a no-break space or the like.
        while content.partition("\n")[0].lstrip() not in self._lines[first] and first + 1 < len(self._lines):
            first += 1
        for number, text in enumerate(content.split("\n"), first):
            line = self._lines[number]
            text = text if text in line else text.lstrip()  # the parser turns some tabs into spaces
            located.append(_Line(number, line.rfind(text), text))
        return located

    def _edit(self, lines: list[_Line], translate: Callable[[str, int], Piece]) -> Edit:
        first, last = lines[0], lines[-1]
        start = self._offsets[first.number] + first.column
        end = self._offsets[last.number] + last.column + len(last.text)
        margin = self._lines[lines[1].number][: lines[1].column] if len(lines) > 1 else ""
        since = len(self._draft.passages)
        piece = translate("\n".join(line.text for line in lines), first.number + 1)

        def indented() -> str:
            return spell(piece).replace("\n", self._newline + margin)

        return start, end, self._draft.unless_untouched(self._text[start:end], indented, since=since)

    def _cell(self, text: str, line: int) -> Piece:
        piece = self._title(text.replace("\\|", "|"), line)
        return lambda: spell(piece).replace("|", "\\|")

    def _heading(self, text: str, line: int, opening: str = "") -> Piece:
        """A heading's anchor is made from its words, so one that this file links to is spelled out."""
        piece = self._inline(text, line, opening)
        anchor = self._anchors.of(text)
        return concatenate([f'<a id="{anchor}"></a>', piece]) if anchor else piece

    def _inline(self, text: str, line: int, opening: str = "") -> Piece:
        tokens = _InlineReader(self._draft, self._references).tokens(text, line)
        prose = self._draft.prose(chain.from_iterable(map(_with_intended_bold, tokens)), line)
        return partial(self._write, prose, text, line, opening)

    def _write(self, prose: Prose, source: str, line: int, opening: str) -> str:
        """`opening` makes a block of one line in which, as in a table's cell, no other block can start."""
        for tokens, text in spellings(prose.tokens):
            blocks = _parse_blocks(f"{opening}{text}\n", {})
            if len(blocks) == 3 and blocks[0].tag == ("h1" if opening else "p"):
                scratch = _InlineReader(Draft(self._draft.name, self._draft.translator), self._references)
                if _outline(scratch.tokens(blocks[1].content, line)) == _outline(tokens):
                    return text
        self._draft.warn(
            "markup", "left untranslated: the translation could not be written as Markdown", line
        )
        return source


class _CountedBlocks(list[Parsed]):
    """Counted as they come, for a short row of a wide table is filled up with cells."""

    def append(self, block: Parsed) -> None:
        limits.spend(limits.TOKENS)
        limits.check_units(len(self) // 5)  # an item of a list is five blocks
        super().append(block)


def _parse_blocks(text: str, references: dict[str, Any]) -> list[Parsed]:
    blocks = _CountedBlocks()
    block_parser().block.parse(text, block_parser(), references, blocks)
    return blocks


def _with_intended_bold(token: Token) -> Iterator[Token]:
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


def _outline(tokens: list[Token]) -> str:
    parts = (
        f"\0{token.name}\0" if isinstance(token, Mark) and not has_role(token, Role.WORD) else token.text
        for token in tokens
    )
    return "".join("".join(parts).split())


def _plain(source: str, line: int, draft: Draft, quote: str = "") -> Piece:
    """A link's title or a picture's description, neither of which can show any styling."""
    prose = draft.prose(template_tokens(source, lambda text: re.sub(r"\s+", " ", unescapeAll(text))), line)

    def escape_text(text: str) -> str:
        return escape(text).replace(quote, f"&#{ord(quote)};") if quote else escape(text)

    return lambda: spell(prose.piece(escape_text)) if prose.changed else source


def _opens_autolink(parsed: Parsed) -> bool:
    return parsed.type == "link_open" and parsed.markup == "autolink"


class _InlineReader:
    def __init__(self, draft: Draft, references: dict[str, Any]) -> None:
        self._draft, self._references = draft, references
        self._html = HtmlReader(draft)

    def tokens(self, text: str, line: int) -> list[Token]:
        limits.spend(limits.TOKENS, 2 * sum(map(text.count, "*_~`[<&\\${:\n")))  # each, and the text after it
        parsed = inline_parser().inline.parse(text, inline_parser(), self._references, [])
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
            description = _plain(parsed.meta["text"], line, self._draft)
            return Mark(
                Role.SPOT, concatenate(["![", description, "]", self._destination(parsed, line)]), kind
            )
        if kind in ("span_open", "span_close"):
            return Mark(role, source, "span")
        if kind == "verbatim_note":
            note = self._draft.prose(self.tokens(source[2:-1], line), line)
            return Mark(Role.SPOT, concatenate(["^[", note.piece(escape), "]"]), kind)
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
        return concatenate([found[1], quote, _plain(title, line, self._draft, quote), quote, found[4]])
