"""JSON message files: the string values change, and nothing else."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from zhuyi.documents.formats.messages.syntax import message
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, spell, splice
from zhuyi.documents.segments.spacing import count_lines
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_STRING = r'"(?:[^"\\]|\\.?)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_TOKEN = re.compile(rf"(?P<string>{_STRING})(?P<colon>\s*:)?|[{{}}\[\]]")

# Chrome extensions, FormatJS and Transifex wrap each message in an object with notes for the translator.
_MESSAGE_KEYS = {"message", "defaultMessage", "string"}
_NOTE_KEYS = {
    "description",
    "placeholders",
    "context",
    "developer_comment",
    "character_limit",
    "id",
    "meaning",
}
_LEAST_PLAIN_SHARE = 0.8
_LOCALE_KEYS = {"locale", "lang", "language", "languageCode"}
_LANGUAGE_TAG = re.compile(r"[a-z]{2}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))*")


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    # Comments and trailing commas are blanked out, which keeps every offset.
    text = _TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, source.text))
    values = list(_string_values(text, draft.name))
    try:
        tree = json.loads(text, strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        raise ZhuyiError(
            f"{draft.name}, line {error.lineno}: not valid JSON ({error.msg}). Mend it, and try again."
        ) from error
    wrapped = _wraps_messages(tree)
    edits: list[Edit] = []
    for keys, found, line in values:
        value = json.loads(found[0], strict=False)
        if _declares_language(keys, value):
            separator = "_" if keys == ("@@locale",) or "_" in value else "-"
            tag = partial(draft.language_tag, value, separator)
            edits.append((*found.span(), partial(_quote, tag, value, found[0])))
        elif not _is_metadata(keys, wrapped):
            edits.append((*found.span(), partial(_quote, message(value, draft, line), value, found[0])))
    return draft.writer(source, splice(source.text, edits), "utf-8")


def _blanked(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\r\n]", " ", found[0])


def _string_values(text: str, name: str) -> Iterator[tuple[tuple[str, ...], re.Match[str], int]]:
    """Each string that is not a key, with the keys above it (empty for a list) and its line."""
    keys: list[str] = []
    line, position = 1, 0
    for found in _TOKEN.finditer(text):
        line += count_lines(text[position : found.start()])
        position = found.start()
        if found["colon"]:
            keys[-1:] = [found["string"][1:-1]]
        elif found["string"]:
            limits.spend(limits.TOKENS, 2 + len(keys) // 50)
            yield tuple(keys), found, line
        elif found[0] in "{[":
            keys.append("")
            limits.check_depth(len(keys), name, line)
        else:
            del keys[-1:]


def _declares_language(keys: tuple[str, ...], value: str) -> bool:
    if keys == ("@@locale",):
        return True
    return len(keys) == 1 and keys[0] in _LOCALE_KEYS and bool(_LANGUAGE_TAG.fullmatch(value))


def _wraps_messages(tree: Any) -> bool:
    """Whether the entries hold nothing but a message and notes on it; one in a real file may be odd."""
    if isinstance(tree, dict):
        tree = [value for key, value in tree.items() if not _is_metadata((key,), wrapped=False)]
    if not isinstance(tree, list) or not all(isinstance(entry, dict) for entry in tree):
        return False
    plain = sum(
        bool(entry.keys() & _MESSAGE_KEYS) and entry.keys() <= _MESSAGE_KEYS | _NOTE_KEYS for entry in tree
    )
    return plain >= len(tree) * _LEAST_PLAIN_SHARE


def _is_metadata(keys: tuple[str, ...], wrapped: bool) -> bool:
    if any(key.startswith("@") or key in ("$schema", "$id", "$ref", "$comment") for key in keys):
        return True
    return wrapped and not _NOTE_KEYS.isdisjoint(keys[1:2])


def _quote(piece: Piece, old: str, old_spelling: str) -> str:
    new = spell(piece)
    if new == old:
        return old_spelling
    # Half a surrogate pair is legal in JSON as an escape, but can't be encoded.
    return json.dumps(new, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
