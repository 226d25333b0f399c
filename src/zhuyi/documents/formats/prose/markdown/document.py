"""Markdown. Each translated paragraph is spliced into the source, after a check that it parses as meant."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, chain, groupby, pairwise
from typing import Any, NamedTuple

from markdown_it.token import Token as Parsed

from zhuyi.documents.formats.prose.html_bilingual import SEPARATOR
from zhuyi.documents.formats.prose.markdown.anchors import Anchors
from zhuyi.documents.formats.prose.markdown.bilingual import Bilingual
from zhuyi.documents.formats.prose.markdown.front_matter import front_matter
from zhuyi.documents.formats.prose.markdown.inline import InlineReader, with_intended_bold
from zhuyi.documents.formats.prose.markdown.syntax import MARKDOWN, Dialect
from zhuyi.documents.formats.prose.markdown.writing import spellings
from zhuyi.documents.segments.draft import Draft, Prose, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, spell, splice
from zhuyi.documents.segments.spacing import LINE, newline_of
from zhuyi.documents.segments.tokens import Mark, Role, Token, has_role, text_of
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_CALLOUT = (
    r"(?i:note|tip|hint|info|important|attention|caution|warning|danger|error|seealso|details"
    r"|success|secondary)"
)
_TITLED = rf"(?:{_CALLOUT}|admonition|dropdown|tab-item|(?:grid-item-)?card)"
# Lines that a site generator reads by themselves, though Markdown joins them to the paragraph.
# Where one has a group, that is a title.
_DIRECTIVE = re.compile(
    r"\[![\w |-]+\][+-]?(?:\s*+(?![(\[])(.+))?"  # Obsidian's and GitHub's callouts
    rf"|:{{3,}} *(?:[\w-]+\[(.+)\].*|{_CALLOUT} +([^{{}}]+)|\{{{_TITLED}\}} +(.+)"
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


class _Line(NamedTuple):
    """The part of a source line that is left when the quotes and lists round it are taken away."""

    number: int
    column: int
    text: str


class _Place(NamedTuple):
    """Where a text stands."""

    opening: str = "# "  # makes a block of one line in which, as in a table's cell, no other block can start
    reserved: str = ""  # the characters that would end the text
    beside: str = SEPARATOR  # comes between a source and its translation
    below: str = ""  # does so instead, where the translation can have lines of its own


def read(data: bytes, draft: Draft, dialect: Dialect = MARKDOWN) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    return draft.writer(source, splice(source.text, _Reader(source.text, draft, dialect).edits()))


class _Reader:
    def __init__(self, text: str, draft: Draft, dialect: Dialect) -> None:
        self._text, self._draft, self._dialect = text, draft, dialect
        lines = LINE.findall(text)
        self._lines: list[str] = [line.rstrip("\r\n") for line in lines]
        self._offsets = [0, *accumulate(map(len, lines))]
        self._newline = newline_of(text)
        self._references: dict[str, Any] = {}
        self._html = dialect.tag_reader(draft, bilingual=draft.layout.bilingual)
        self._anchors = Anchors(text, keeps_all=draft.layout.in_folder)
        self._cell_end = (0, 0)

    def edits(self) -> Iterator[Edit]:
        first, edits = front_matter(self._text, self._draft)
        return chain(edits, self._block_edits("\n".join(self._lines[first:]) + "\n", first, 0))

    def _block_edits(self, body: str, first: int, depth: int) -> Iterator[Edit]:
        blocks = self._parse_blocks(body, self._references)
        for parent, block in pairwise([Parsed("", "", 0), *blocks]):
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
            place = _Place(below=f"\n\n{parent.markup} ")
            yield self._edit([_Line(number, column, content)], partial(self._heading, place=place))
        else:
            lines = self._locate("\n".join(part.lstrip(" \t") for part in content.split("\n")), number)
            if parent.type == "heading_open":
                underline = self._lines[lines[-1].number + 1].lstrip("> \t")
                translate = partial(self._heading, place=_Place("", below=f"\n{underline}\n\n"))
            else:  # a blank line would spread a tight list out, and part a term from its definition
                below = "" if parent.type == "dt_open" else "  \n" if parent.hidden else "\n\n"
                translate = partial(self._inline, place=_Place("", below=below))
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
                before = line.text[found.start(index) - 1]
                translate = partial(self._title, reserved="[]{" if before == "[" else "")
                yield self._edit([title], self._quoted_title if before == '"' else translate)

    def _title(self, text: str, line: int, reserved: str = "") -> Piece:
        return self._inline(text, line, _Place(reserved=reserved))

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
        margin = self._margin(lines)
        since = len(self._draft.passages)
        source = "\n".join(line.text for line in lines)
        piece = translate(source, first.number + 1)

        def indented() -> str:
            text = spell(piece)
            kept = source if text.startswith(source) else ""
            top, *others = text.removeprefix(kept).split("\n")
            below = "".join(self._newline + (margin + line if line else margin.rstrip()) for line in others)
            return (self._text[start:end] if kept else "") + top + below

        return start, end, self._draft.unless_untouched(self._text[start:end], indented, since=since)

    def _margin(self, lines: list[_Line]) -> str:
        """What keeps another line inside the quotes and lists that hold `lines`."""
        if len(lines) > 1 and not (self._draft.layout.bilingual and lines[0].column):
            return self._lines[lines[1].number][: lines[1].column]
        markers = self._lines[lines[0].number][: lines[0].column]
        markers = re.sub(r"#+\s+\Z", "", markers)
        markers = re.sub(r"\[\^[^\]]*\]:\s*", "    ", markers)  # a footnote's, however long its label
        return re.sub(r"[^>\t]", " ", markers)

    def _cell(self, text: str, line: int) -> Piece:
        piece = self._inline(text.replace("\\|", "|"), line, _Place(beside="<br />"))
        return lambda: spell(piece).replace("|", "\\|")

    def _heading(self, text: str, line: int, place: _Place) -> Piece:
        """A heading's anchor is made from its words, so one that a link may need is spelled out."""
        prose = self._prose(text, line)
        piece = self._piece(prose, text, line, place)
        anchors = self._anchors.of(text, text_of(prose.tokens))
        if self._draft.layout.bilingual:  # the source's heading is still there
            return piece
        return lambda: anchors(text_of(prose.tokens)) + spell(piece)

    def _inline(self, text: str, line: int, place: _Place) -> Piece:
        return self._piece(self._prose(text, line), text, line, place)

    def _prose(self, text: str, line: int) -> Prose:
        tokens = InlineReader(self._draft, self._dialect, self._references).tokens(text, line)
        return self._draft.prose(chain.from_iterable(map(with_intended_bold, tokens)), line)

    def _piece(self, prose: Prose, source: str, line: int, place: _Place) -> Piece:
        if not self._draft.layout.bilingual:
            return lambda: self._write(prose.tokens, line, place) or source
        bilingual = Bilingual(prose)

        def both() -> str:
            if not prose.changed:  # a picture's description may have, but a picture is shown once
                return source
            if not place.below or bilingual.is_enclosed:
                return self._write(bilingual.side_by_side(place.beside), line, place) or source
            translation = self._write(bilingual.translation(), line, place)
            return source + place.below + translation if translation else source

        return both

    def _write(self, meant: list[Token], line: int, place: _Place) -> str:
        """Empty if there is no way to."""
        scratch = Draft(self._draft.name, self._draft.translator)
        for tokens, text in spellings(meant, self._dialect.reserved + place.reserved):
            blocks = self._parse_blocks(f"{place.opening}{text}\n", {})
            if len(blocks) == 3 and blocks[0].tag == ("h1" if place.opening else "p"):
                reader = InlineReader(scratch, self._dialect, self._references)
                if _outline(reader.tokens(blocks[1].content, line)) == _outline(tokens):
                    return text
        self._draft.warn(
            "markup", "left untranslated: the translation could not be written as Markdown", line
        )
        return ""

    def _parse_blocks(self, text: str, references: dict[str, Any]) -> list[Parsed]:
        blocks, parser = _CountedBlocks(), self._dialect.block_parser()
        parser.block.parse(text, parser, references, blocks)
        return blocks


class _CountedBlocks(list[Parsed]):
    """Counted as they come, for a short row of a wide table is filled up with cells."""

    def append(self, block: Parsed) -> None:
        limits.spend(limits.TOKENS)
        limits.check_units(len(self) // 5)  # an item of a list is five blocks
        super().append(block)


def _outline(tokens: list[Token]) -> str:
    parts = (
        f"\0{token.name}\0" if isinstance(token, Mark) and not has_role(token, Role.WORD) else token.text
        for token in tokens
    )
    return "".join("".join(parts).split())
