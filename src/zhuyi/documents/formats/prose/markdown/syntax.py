"""The Markdown that is understood: CommonMark, GitHub's additions, and those of the usual site generators."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol

from markdown_it import MarkdownIt
from markdown_it.ruler import RuleOptionsType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from zhuyi.documents.formats.prose.html import HtmlReader
from zhuyi.documents.formats.prose.maths import end_of_maths
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Piece
from zhuyi.documents.segments.tokens import Token
from zhuyi.support import limits

_Rule = Callable[[StateInline, bool], bool]

_CITATION_KEY = r"-?@(?:\w|\{)"
_VERBATIM = re.compile(
    r"(?P<cut>\A(?:\[(?:[ xX]|![\w-]+)\]|#\.)(?=\s|\Z)|\[TOC\]|\{%.{0,500}?%\}|\{#\s.{0,500}?#\}"
    r"|\{:?\s?[#.][\w-][^{}\n]*\}|\{:[^{}\n]*\}|(?<=\s)(?:\^[\w-]+|\{-\})\Z)"  # attributes, a block's id
    rf"|(?P<spot>\[(?:[^\[\]@]{{0,100}}[\s;])?{_CITATION_KEY}[^\[\]]{{0,500}}\](?![(\[])"  # [see @key, p. 3]
    r"|\\\[\d[\d, –-]*\\\]|%%.{1,500}?%%|\{>>.{0,500}?<<\}|!\[\[[^\[\]\n]+\]\]"  # a mark, comments, a picture
    r"|\[\^[^\s\[\]]++\](?!\()"  # a footnote's mark
    r"|:(?:material|fontawesome|octicons|simple|lucide)-[a-z\d-]+:(?:\{[^{}\n]*\})?)"  # an icon
    r"|(?P<note>\^\[(?:[^\[\]]|\[[^\[\]]*\])++\])"
    r"|(?P<word>\{\{.{0,500}?\}\}\}?|\[\[[^\[\]\n]+\]\](?![(\[])|:[a-z][a-z\d_+-]+:(?![A-Za-z\d_])"
    r"|\{[a-z][\w:+-]*\}(?P<ticks>`+)[^`]+(?P=ticks)|`[^`\n]+`\{[.=#][^{}\n]*\}"  # a role, classed code
    rf"|(?<![A-Za-z\d_.+-]){_CITATION_KEY}(?a:\w|[:./-](?=\w))*+(?!@)(?<!\{{)"
    r"(?: \[[^\[\]]{1,40}\](?![(\[]))?"  # @key [p. 3]
    r"|\+\+[\w-]+(?:\+[\w-]+)*\+\+"  # keys
    r"|\\[A-Za-z]+\*?(?:(?:\[[^\[\]]*\])*+\{(?:[^{}]|\{[^{}]*\})*+\})++"  # raw TeX
    r"|(?P<script>(?<![~^])(?P<sign>[~^])(?a:[\w+-]{1,9})(?P=sign)(?![~^])[A-Za-z]*+))",  # H~2~O
    re.DOTALL,
)
_ATTRIBUTES = re.compile(
    r"(?<=\))\{ ?(?:[:.#]|[\w-]+=)[^{}\n]*(?<!#)\}"
)  # of the link or picture before them
_BASE = re.compile(r"[A-Za-z\d]+\Z")
# Pairs round words of the sentence. Each has one group, for the words.
_SPAN = re.compile(
    r"(?<![A-Za-z\d=])==(?![\s=])([^=]{1,500})(?<!\s)==|\^\^(?!\s)([^^]{1,500})\^\^"  # marked, underlined
    r"|\{(?:\+\+|--|==)([^{}]{1,500})(?:\+\+|--|==)\}"  # CriticMarkup
    r"|\[([^\[\]]{1,500})\]\{(?:[.#]|[\w-]+=)[^{}\n]*\}"  # [words]{.class}
    r"|\[([^\[\]]{1,500})\]\([^\s(){}]*+\{[{%][^\n]{1,300}?[}%]\}[^()\n]*\)"  # a template makes the address
)
_DISPLAY = re.compile(r"\$\$|\\+(?:\[|begin)")
_AFTER_DISPLAY = re.compile(r"[.,;]?[ \t]*(?:\([\w:.-]+\)|\{[^{}\n]*\})?[ \t]*$", re.MULTILINE)  # its label
_CONTENT_TAB = re.compile(r"""===[!+]{0,2} +"(.*)"[ \t]*""")
_URL_AFTER_SCHEME = re.compile(
    r"""://(?:\([!-'*-;=?-~]*\)|[?!.,:;*_~'"]*+[^\s<>()?!.,:;*_~'"`\]\u2010-\uffff])+"""
)


class TagReader(Protocol):
    """Reads the tags in a page, as `HtmlReader` does."""

    def __init__(self, draft: Draft, *, bilingual: bool = False) -> None: ...
    @property
    def translating(self) -> bool: ...
    def read(self, markup: str, line: int, /) -> Piece: ...
    def mark(self, markup: str, line: int, /) -> Token: ...
    def in_context(self, token: Token, /) -> Token: ...


class Dialect(NamedTuple):
    block_parser: Callable[[], MarkdownIt]
    inline_parser: Callable[[], MarkdownIt]
    tag_reader: type[TagReader]
    reserved: str = ""  # characters that are markup wherever they stand


def _parser(most_nesting: int) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": most_nesting}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    interrupts: RuleOptionsType = {"alt": ["paragraph", "reference", "blockquote", "list"]}
    parser.block.ruler.at("math_block", _display_maths, interrupts)
    parser.block.ruler.before("fence", "content_tab", _content_tab, interrupts)
    return parser.use(admon_plugin).use(deflist_plugin)


def new_block_parser() -> MarkdownIt:
    return _parser(limits.MAX_DEPTH + 3)


def new_inline_parser() -> MarkdownIt:
    """A parser whose tokens for links, code and the like keep their spelling, in `meta`."""
    parser = _parser(20)
    ruler = parser.inline.ruler
    ruler.disable("footnote_ref")  # it takes quadratic time on brackets that never close
    ruler.before("escape", "maths", _maths)
    ruler.before("escape", "verbatim", _verbatim)
    ruler.before("link", "span", _span)
    ruler.before("link", "bare_url", _bare_url)
    for name, rule in list(zip(ruler.get_active_rules(), ruler.getRules(""), strict=True)):
        if name in ("backticks", "link", "image", "autolink", "math_inline"):
            ruler.at(name, _keeping_spelling(rule, name))
    return parser


MARKDOWN = Dialect(cache(new_block_parser), cache(new_inline_parser), HtmlReader)


def _keeping_spelling(rule: _Rule, name: str) -> _Rule:
    def recording_rule(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if (
            matched
            and name in ("link", "image")
            and (found := _ATTRIBUTES.match(state.src, state.pos, state.posMax))
        ):
            state.pos = found.end()
        if matched and not silent and len(state.tokens) > count:
            meta = state.tokens[-1].meta
            meta["source"] = state.src[start : state.pos]
            if name in ("link", "image"):
                bracket = start + (name == "image")
                label_end = state.md.helpers.parseLinkLabel(state, bracket, name == "link")
                meta["text"] = state.src[bracket + 1 : label_end]
                meta["destination"] = state.src[label_end + 1 : state.pos]
        return matched

    return recording_rule


def _display_maths(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """A formula on lines of its own, which may look like lists or headings, or be blank."""
    start = state.bMarks[first] + state.tShift[first]
    end = end_of_maths(state.src, start, state.eMarks[last - 1], backslash_escapes=True)
    if end is None or state.is_code_block(first) or not _DISPLAY.match(state.src, start):
        return False
    if not _AFTER_DISPLAY.match(state.src, end) or "```" in state.src[start:end]:
        return False
    if not silent:
        state.line = first + state.src.count("\n", start, end) + 1
        state.push("math_block", "math", 0).map = [first, state.line]
    return True


def _content_tab(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """`=== "Title"` and the blocks indented under it, which are read as an admonition is."""
    found = _CONTENT_TAB.fullmatch(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[first])
    if found is None or state.is_code_block(first):
        return False
    if not silent:
        state.push("admonition_title_open", "p", 1)
        title = state.push("inline", "", 0)
        title.content, title.map = found[1], [first, first + 1]
        outer, state.blkIndent = state.blkIndent, state.sCount[first] + 4
        state.line = first + 1
        state.md.block.tokenize(state, first + 1, last)
        state.blkIndent = outer
        state.push("admonition_title_close", "p", -1)
    return True


def _maths(state: StateInline, silent: bool) -> bool:
    end = end_of_maths(state.src, state.pos, state.posMax, backslash_escapes=True)
    if end is None:
        return False
    if not silent:
        state.push("verbatim_word", "", 0).meta["source"] = state.src[state.pos : end]
    state.pos = end
    return True


def _span(state: StateInline, silent: bool) -> bool:
    found = None if silent else _SPAN.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    start, end = found.span(found.lastindex or 0)
    state.push("span_open", "", 1).meta["source"] = state.src[state.pos : start]
    stop, state.pos, state.posMax = state.posMax, start, end
    state.md.inline.tokenize(state)
    state.push("span_close", "", -1).meta["source"] = state.src[end : found.end()]
    state.pos, state.posMax = found.end(), stop
    return True


def _verbatim(state: StateInline, silent: bool) -> bool:
    found = _VERBATIM.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        base = _BASE.search(state.pending[-20:]) if found["script"] else None
        state.pending = state.pending.removesuffix(base[0] if base else "")
        source = (base[0] if base else "") + found[0]
        state.push(f"verbatim_{found.lastgroup}", "", 0).meta["source"] = source
    state.pos = found.end()
    return True


def _bare_url(state: StateInline, silent: bool) -> bool:
    scheme = next((scheme for scheme in ("https", "http") if state.pending.endswith(scheme)), "")
    found = _URL_AFTER_SCHEME.match(state.src, state.pos, state.posMax) if scheme and not silent else None
    if found is None:
        return False
    state.pending = state.pending.removesuffix(scheme)
    state.push("verbatim_word", "", 0).meta["source"] = scheme + found[0]
    state.pos = found.end()
    return True
