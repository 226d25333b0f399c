"""The links and emphasis of Markdown and reStructuredText in a message, and codes such as `[i]` and `{b}`.

A catalogue seldom says which of these it holds, so each is known by its shape, and written so that it
works in either language.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex

from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role
from zhuyi.support.lazy import lazy_pattern

Placed = tuple[int, int, Mark]  # a mark, with where it starts and ends in the message

# reStructuredText sees markup only between spaces or punctuation, even in Chinese.
_MAY_PRECEDE = r"""[\s\-:/'"<(\[{]|(?![\x00-\x7f])[\p{Ps}\p{Pi}\p{Pf}\p{Pd}\p{Po}]"""
_MAY_FOLLOW = r"""[\s\-.,:;!?\\/'")\]}>]|(?![\x00-\x7f])[\p{Pe}\p{Pi}\p{Pf}\p{Pd}\p{Po}]"""
_APART = "set apart "  # starts the name of such a mark

_START, _END = r"(?<![A-Za-z\d*_~\\`%./])", r"(?![A-Za-z\d*_~`]|\.\w)"
_LABEL = r"(?:[^\[\]]|\[[^\[\]]*+\]){0,500}+"
_DESTINATION = r"""\((?:<[^<>]*+>|(?:[^\s(){]|\([^\s()]*+\)|\{+[^{}]*+\})*+)(?:\s+"[^"]*+")?\)"""
# A match that has `words` is a pair round them. Any other stays whole.
_MARKUP = lazy_pattern(
    r"(?s)(?P<apart>``[^`]{1,500}+``|(?::[a-z][\w+.-]{0,40}+){1,2}:`[^`]{1,500}+`"  # a literal, a role
    r"|`(?P<words>[^\s`<][^`<]{0,500}?)\s++<[^`<>]++>`__?"  # `a link <https://example.org>`_
    rf"|`[^\s`][^`]{{0,500}}+`(?:__?|:[a-z]++:)|{_START}(?:\[(?:\d++|[#*]\w*+|\w++)\]|[A-Za-z][A-Za-z\d-]++)_{_END}"
    r"|(?<![^\s(])\|\w[\w .-]{0,80}+(?<! )\|_{0,2}(?![\w{\[])"  # a substitution
    rf"|{_START}(?P<sign>\*{{1,3}}+|~~|__?(?![a-z\d_]++\b))(?![\s.,;|)_*])(?P<words>.{{1,500}}?)(?<![\s*\\/(])(?P=sign){_END})"
    r"|(?<!\*)\*\*(?P<words>[^\s*][^*]{0,500}+)(?<!\s)\*\*(?!\*)"  # Markdown's, inside a word
    r"|(?:\{[a-z][\w:-]*+\})?`[^`'%{]{1,500}+`"
    rf"|(?P<link>!?\[(?P<words>{_LABEL})\](?:{_DESTINATION}|(?<!\[\S{{0,2}}\])\[[a-z\d][\w .-]*+\](?!.*\[/)))"
    r"|\[(?P<tag>code|img|noparse)\].{0,500}?\[/(?P=tag)\]"
    r"|\[(?P<tag>[A-Za-z_]\w*+)(?:[= ][^\[\]]*+)?\](?P<words>.{1,1000}?)\[/(?P=tag)\]"
    r"|\{(?P<tag>[A-Za-z_]\w*+)(?:=[^{}]*+)?\}(?P<words>.{1,1000}?)\{/(?P=tag)\}"
)
_DEEPEST = 5


def light_markup(text: str) -> Iterator[Placed]:
    if re.search(r"[`*_~|\[]|\{/", text):
        yield from _marks(text, 0, _DEEPEST)


def _marks(text: str, offset: int, depth: int) -> Iterator[Placed]:
    for found in _MARKUP.finditer(text):
        first, last = found.span()
        name = f"{_APART if found['apart'] else ''}{offset + first}"
        if found["words"] is None or not depth:
            yield offset + first, offset + last, Mark(Role.WORD, found[0], name, found[0])
            continue
        start, end = found.span("words")
        is_link = bool(found["link"]) or found[0].startswith("`")
        yield offset + first, offset + start, Mark(Role.OPEN, text[first:start], name, standalone=is_link)
        yield from _marks(found["words"], offset + start, depth - 1)
        yield offset + end, offset + last, Mark(Role.CLOSE, text[end:last], name)


def set_apart(tokens: list[Token]) -> list[Token]:
    """Put the white space that markup needs outside it, and take away any just inside it."""
    spaced: list[Token] = []
    for before, token in pairwise([Words(""), *tokens]):
        if isinstance(token, Words) and _is_apart(before, Role.OPEN):
            token = Words(token.text.lstrip()) if token.raw is None else token
        elif isinstance(before, Words) and before.raw is None and _is_apart(token, Role.CLOSE):
            spaced[-1] = Words(spaced[-1].text.rstrip())
        elif _touch(before, token):
            spaced.append(Words(" "))
        spaced.append(token)
    return spaced


def _is_apart(token: Token, *roles: Role) -> bool:
    return isinstance(token, Mark) and token.name.startswith(_APART) and has_role(token, *roles)


def _touch(before: Token, after: Token) -> bool:
    if has_role(before, Role.OPEN, Role.CUT, Role.BREAK) or has_role(after, Role.CLOSE, Role.CUT, Role.BREAK):
        return False
    if _is_apart(after, Role.OPEN, Role.WORD):
        return bool(before.text or before.raw) and not regex.match(_MAY_PRECEDE, before.text[-1:])
    return _is_apart(before, Role.CLOSE, Role.WORD) and not regex.match(_MAY_FOLLOW, after.text[:1])
