"""Writing a translated paragraph as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from zhuyi.documents.formats.prose.markdown.templates import escape_templates
from zhuyi.documents.segments.pieces import spell
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role, text_of

_EMPHASIS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_SPECIAL = re.compile(
    r"[\\`*~]|(?<![^\W_])_|_(?![^\W_])|<(?=[^\s\d=]|\Z)|&(?=#?\w+;|#?\w*\Z)|\{(?=[:.])|(?<!\S)#(?=#*\s*\Z)"
)
_SOMETIMES_SPECIAL = re.compile(r"[\]$^@]|!\Z|\A[(:]|:(?=[\w/])|(?<!\\)[<{]|(?<=[=%+])[=%+]")
_STARTS_A_BLOCK = re.compile(r"\A(?:\d{1,9}(?=[.)](?:\s|\Z))|(?=[#>+=|:%-]|!!!|\?\?\?|///|\(\S+\)=))")
_CLINGING_PUNCTUATION = "：，。！？；、:,.!?;"


def spellings(tokens: list[Token], reserved: str) -> Iterator[tuple[list[Token], str]]:
    """Ways to write `tokens`, the most natural first, each with the tokens that it should read as.

    What `**` means depends on its neighbours, and those have changed: `**注意：**请` is not bold.
    """
    tidy = _spaced(_moved_out_of_emphasis(tokens, ""))
    starred = [_starred(token) for token in _moved_out_of_emphasis(tidy, _CLINGING_PUNCTUATION)]
    for attempt in (tidy, starred, [_as_html(token) for token in tidy]):
        yield attempt, _write(attempt, reserved, thorough=False)
        yield attempt, _write(attempt, reserved, thorough=True)


def _is_emphasis(token: Token, role: Role) -> bool:
    return has_role(token, role) and token.raw in _EMPHASIS


def _is_new(token: Token) -> bool:
    return isinstance(token, Words) and token.raw is None


def _moved_out_of_emphasis(tokens: list[Token], punctuation: str) -> list[Token]:
    moved: list[Token] = []
    for token in _joined(tokens):
        if _is_new(token):
            start = len(moved)
            while start and _is_emphasis(moved[start - 1], Role.OPEN):
                start -= 1
            words = token.text.lstrip()
            moved.insert(start, Words(token.text.removesuffix(words)))
            moved += [Words(words)] if words else []
        elif _is_emphasis(token, Role.CLOSE) and _is_new(moved[-1]):
            words = moved[-1].text.rstrip().rstrip(punctuation)
            moved[-1:] = [Words(words), token, Words(moved[-1].text.removeprefix(words))]
        else:
            moved.append(token)
    return _joined(moved)


def _joined(tokens: list[Token]) -> list[Token]:
    joined: list[Token] = []
    for is_new, group in groupby(tokens, _is_new):
        run = list(group)
        joined += [Words(text_of(run))] if is_new else run
    return [token for token in joined if token.text or not _is_new(token)]


def _spaced(tokens: list[Token]) -> list[Token]:
    """Part what would otherwise run together: two pieces of code, or a bare URL and the next word."""
    spaced: list[Token] = []
    for before, token in zip([Words(""), *tokens], tokens, strict=False):
        if has_role(before, Role.WORD) and isinstance(before.raw, str):
            following = token.text if isinstance(token, Words) else spell(token.raw)
            after_url = before.raw.startswith("http") and not has_role(token, Role.CLOSE)
            lengthens_url = after_url and not re.match(r"[?!.,:;)]*\s|[?!.,:;)]+\Z", following)
            lengthens_key = before.raw.startswith("@") and re.match(r"\w", following)
            if lengthens_url or lengthens_key or (before.raw[-1] in "`$" and before.raw[-1] == following[:1]):
                spaced.append(Words(" "))
        spaced.append(token)
    return spaced


def _starred(token: Token) -> Token:
    if isinstance(token, Mark) and token.raw in ("_", "__"):
        return replace(token, raw="*" * len(spell(token.raw)))
    return token


def _as_html(token: Token) -> Token:
    if has_role(token, Role.BREAK):
        return Mark(Role.BREAK, "<br />", "br")
    if isinstance(token, Mark) and (_is_emphasis(token, Role.OPEN) or _is_emphasis(token, Role.CLOSE)):
        return replace(token, raw=f"<{'/' * (token.role is Role.CLOSE)}{_EMPHASIS[spell(token.raw)]}>")
    return token


def escape(text: str, *, thorough: bool = True, reserved: str = "") -> str:
    text = escape_templates(_SPECIAL.sub(r"\\\g<0>", text))
    if thorough:
        text = _SOMETIMES_SPECIAL.sub(r"\\\g<0>", text)
    if reserved:
        text = re.sub(rf"\\(.)|([{re.escape(reserved.replace('[', ''))}])", r"\\\1\2", text)
    # After a backslash, the bracket would open a formula.
    return text.replace("[", "&#91;") if thorough or "[" in reserved else text


def _write(tokens: list[Token], reserved: str, *, thorough: bool) -> str:
    parts: list[str] = []
    for token in _joined(tokens):
        if not _is_new(token):
            parts.append(spell(token.raw or ""))
        elif not parts or parts[-1].endswith("\n"):
            if text := escape(token.text.lstrip(), thorough=thorough, reserved=reserved):
                if thorough:  # MDX would take it for code
                    text = re.sub(r"\A[ie](?=mport |xport )", lambda found: f"&#{ord(found[0])};", text)
                parts.append(_STARTS_A_BLOCK.sub(r"\g<0>\\", text))
        else:
            parts.append(escape(token.text, thorough=thorough, reserved=reserved))
    return "".join(parts).strip(" ")
