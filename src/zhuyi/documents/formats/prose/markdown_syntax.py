"""The Markdown that is understood: CommonMark, GitHub's additions, and those of the usual site generators."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from zhuyi.support import limits

_Rule = Callable[[StateInline, bool], bool]

_VERBATIM = re.compile(
    r"(?P<cut>\A\[(?:[ xX]|![\w-]+)\](?=\s|\Z)|\[TOC\]|\{%.{0,500}?%\}"
    r"|\{:?\s?[#.][\w-][^{}\n]*\}|\{:[^{}\n]*\})"
    r"|(?P<word>\{\{.{0,500}?\}\}|\[\[[^\[\]\n]+\]\](?![(\[])|:[a-z][a-z\d_+-]+:(?!\w))",
    re.DOTALL,
)
_URL_AFTER_SCHEME = re.compile(
    r"""://(?:\([!-'*-;=?-~]*\)|[?!.,:;*_~'"]*+[^\s<>()?!.,:;*_~'"`\]\u2010-\uffff])+"""
)


def _parser(most_nesting: int) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": most_nesting}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    return parser.use(admon_plugin).use(deflist_plugin)


@cache
def block_parser() -> MarkdownIt:
    return _parser(limits.MAX_DEPTH + 3)


@cache
def inline_parser() -> MarkdownIt:
    """A parser whose tokens for links, code and the like keep their spelling, in `meta`."""
    parser = _parser(20)
    ruler = parser.inline.ruler
    ruler.before("link", "verbatim", _verbatim)
    ruler.before("link", "bare_url", _bare_url)
    for name, rule in list(zip(ruler.get_active_rules(), ruler.getRules(""), strict=True)):
        if name in ("backticks", "link", "image", "autolink", "math_inline", "footnote_ref"):
            ruler.at(name, _keeping_spelling(rule, name))
    return parser


def _keeping_spelling(rule: _Rule, name: str) -> _Rule:
    def recording_rule(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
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


def _verbatim(state: StateInline, silent: bool) -> bool:
    found = _VERBATIM.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        state.push(f"verbatim_{found.lastgroup}", "", 0).meta["source"] = found[0]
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
