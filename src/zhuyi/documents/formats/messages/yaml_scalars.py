"""Writing a YAML string in the style that it had, where that style can hold the new text."""

import re
from collections.abc import Callable
from functools import partial

from zhuyi.documents.formats.messages import escapes

# What YAML 1.1, which Ruby and Python read, or 1.2 takes for something other than a string.
NO_STRING = re.compile(
    r"(?i)|~|=|<<|null|true|false|yes|no|on|off|y|n|[-+]?\.(?:inf|nan)|[-+.]?\d[\d_.:]*(?:e[-+]?\d+)?"
    r"|[-+]?0[box][\da-f_]+|\d{4}-\d\d?-\d\d?(?:[t ][-+:.\d z]+)?|:\S+"  # the last is Ruby's symbol
)
_NOT_PLAIN = re.compile(r"\A[\W\d_]|: | #|[: ]\Z")
_UNSEEN = re.compile(escapes.UNSEEN)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def quote(text: str, style: str | None, in_flow: bool = False) -> str:
    if _UNSEEN.search(text) or style == '"':
        return _double_quoted(text)
    if style == "'":
        return "'" + text.replace("'", "''") + "'"
    is_unsafe = (
        _NOT_PLAIN.search(text) or NO_STRING.fullmatch(text) or (in_flow and re.search(r"[][{},:?]", text))
    )
    return _double_quoted(text) if is_unsafe else text


def _double_quoted(text: str) -> str:
    return '"' + escapes.escape(text, quoted='"') + '"'


def block(source: str, start: int, end: int, value: str) -> tuple[int, int, Callable[[str], str]]:
    """Where the words of the | or > scalar at `start` lie, and a function that writes others there."""
    head = re.compile(r"[^\r\n]*(\r\n?|\n)(?: *[\r\n])*( *)").match(source, start)
    assert head is not None
    words = value.lstrip("\n")
    lead = len(words) - len(words.lstrip(" "))  # the first line's own indent, beyond the block's
    write = partial(
        _block_lines, gap=head[1], indent=head[2][lead:], lead=lead, is_folded=source[start] == ">"
    )
    return head.end(), start + len(source[start:end].rstrip(" \t\r\n")), write


def _block_lines(text: str, gap: str, indent: str, lead: int, is_folded: bool) -> str:
    text = " " * lead + _UNPRINTABLE.sub(" ", text).strip(" \t\n")
    if is_folded:  # between two lines that are not indented further, a single line end is read as a space
        text = re.sub(r"(?m)^[^ \t\n].*\n(?=\n*[^ \t\n])", "\\g<0>\n", text)
    return re.sub(r"\n(?!\n)", "\n" + indent, text[lead:]).replace("\n", gap)
