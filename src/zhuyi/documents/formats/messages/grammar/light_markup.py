"""The links, emphasis and other syntax in a message that the translator would know in any text.

They become marks here because a message is cut up and escaped by rules of its own, which must not reach
inside them.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex

from zhuyi.documents.formats.prose.rst.inline import MAY_FOLLOW, MAY_PRECEDE
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role
from zhuyi.text.spans import known_spans

Placed = tuple[int, int, Mark]  # a mark, with where it starts and ends in the message

_PAIRS = {"link", "rst_link", "wiki_link", "emphasis", "bbcode", "brace_tag"}
_WORDS = {"role", "maths"}
# Placeholders that have no other reading. Braces and per cent signs depend on the message's own rules.
_NAMED = regex.compile(r"[:@]|\$[^{]|%[\d$]*#@")
_CODE = regex.compile(r"[`\[][^%{]*")  # with no placeholder in it
_BETWEEN_PER_CENTS = regex.compile(r"%\w+%(?![sd]\b)")  # Symfony's %count%, but not %dx%d

_APART = "set apart "  # starts the name of such a mark


def light_markup(text: str, *, is_printf: bool) -> Iterator[Placed]:
    """The two marks of a pair share a name, which no other has."""
    still_open: dict[str, list[str]] = {}
    for span in known_spans(text):
        kind, raw = span.kind.removesuffix("_end"), text[span.start : span.end]
        name = f"{_APART * span.syntax.needs_spaces}{span.start}"
        is_named = _NAMED.match(raw) or (not is_printf and _BETWEEN_PER_CENTS.match(text, span.start))
        is_code = kind in ("code", "literal") and _CODE.fullmatch(raw)
        if kind in _WORDS or is_code or (kind == "placeholder" and is_named):
            yield span.start, span.end, Mark(Role.WORD, raw, name, raw)
        elif kind in _PAIRS and not span.closes:
            still_open.setdefault(kind, []).append(name)
            yield span.start, span.end, Mark(Role.OPEN, raw, name, standalone="link" in kind)
        elif still_open.get(kind):
            yield span.start, span.end, Mark(Role.CLOSE, raw, still_open[kind].pop())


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
        return bool(before.text or before.raw) and not regex.match(MAY_PRECEDE, before.text[-1:])
    return _is_apart(before, Role.CLOSE, Role.WORD) and not regex.match(MAY_FOLLOW, after.text[:1])
