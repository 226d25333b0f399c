"""MDX: Markdown with JavaScript's imports and expressions, and with JSX in place of HTML."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from zhuyi.documents.formats.prose.markdown import document as markdown
from zhuyi.documents.formats.prose.markdown.jsx import JsxReader, end_of_markup, end_of_statements
from zhuyi.documents.formats.prose.markdown.syntax import Dialect, new_block_parser, new_inline_parser
from zhuyi.documents.segments.draft import Draft, Writer

_STATEMENT = re.compile(r"(?:import|export) ")
_SPACES = re.compile(r"[ \t]*")
_MOST_QUOTED_LINES = 200


def read(data: bytes, draft: Draft) -> Writer:
    return markdown.read(data, draft, _MDX)


@cache
def _block_parser() -> MarkdownIt:
    # Indentation means nothing, so that a component's children can have some.
    parser = new_block_parser().disable(["code", "html_block", "admonition", "content_tab", "deflist"])
    parser.block.ruler.before("table", "statements", _statements)
    parser.block.ruler.before("table", "flow", _flow, {"alt": ["paragraph", "reference", "blockquote"]})
    return parser


@cache
def _inline_parser() -> MarkdownIt:
    parser = new_inline_parser().disable("html_inline")
    parser.inline.ruler.before("verbatim", "jsx", _jsx)
    return parser


_MDX = Dialect(_block_parser, _inline_parser, JsxReader, reserved="<{")


def _statements(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    start = state.bMarks[first]
    if state.level or not _STATEMENT.match(state.src, start):
        return False
    _push(state, first, state.src.count("\n", start, end_of_statements(state.src, start)) + 1)
    return True


def _flow(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """Lines with nothing but tags and expressions."""
    text, start, stop = state.src, state.bMarks[first] + state.tShift[first], state.eMarks[last - 1]
    if not text.startswith(("<", "{"), start):
        return False
    if state.bMarks[first] and text[state.bMarks[first] - 1] != "\n":  # each line has a quotation's `>`
        text = state.getLines(first, min(last, first + _MOST_QUOTED_LINES), state.blkIndent, False).lstrip()
        start, stop = 0, len(text)
    position = start
    while position < stop and text[position] != "\n":
        end = end_of_markup(text, position, stop)
        if end is None or not (spaces := _SPACES.match(text, end, stop)):
            return False
        position = spaces.end()
    if not silent:
        _push(state, first, text.count("\n", start, position) + 1)
    return True


def _push(state: StateBlock, first: int, lines: int) -> None:
    state.line = first + lines
    block = state.push("html_block", "", 0)
    block.map, block.content = [first, state.line], state.getLines(first, state.line, state.blkIndent, True)


def _jsx(state: StateInline, silent: bool) -> bool:
    end = end_of_markup(state.src, state.pos, state.posMax)
    if end is None or state.src.startswith("{#", state.pos):  # that is a heading's id
        return False
    if not silent:
        state.push("html_inline", "", 0).content = state.src[state.pos : end]
    state.pos = end
    return True
