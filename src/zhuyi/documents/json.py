"""JSON message files: the string values change, and nothing else."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from zhuyi import limits
from zhuyi.documents.draft import Draft, Writer
from zhuyi.documents.messages import message
from zhuyi.documents.tokens import Piece, count_lines, spell, splice
from zhuyi.errors import ZhuyiError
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
_LOCALE_KEYS = {"@@locale"}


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
    edits: list[tuple[int, int, Piece]] = []
    for keys, found, line in values:
        value = json.loads(found[0], strict=False)
        if len(keys) == 1 and keys[0] in _LOCALE_KEYS:
            edits.append(
                (*found.span(), partial(_quote, partial(draft.language_tag, value, "_"), value, found[0]))
            )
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
            yield tuple(keys), found, line
        elif found[0] in "{[":
            keys.append("")
            limits.check_depth(len(keys), name, line)
        else:
            del keys[-1:]


def _wraps_messages(tree: Any) -> bool:
    if isinstance(tree, dict):
        tree = [value for key, value in tree.items() if not _is_metadata((key,), wrapped=False)]
    return isinstance(tree, list) and all(
        isinstance(entry, dict)
        and entry.keys() & _MESSAGE_KEYS
        and entry.keys() <= _MESSAGE_KEYS | _NOTE_KEYS
        for entry in tree
    )


def _is_metadata(keys: tuple[str, ...], wrapped: bool) -> bool:
    if any(key.startswith("@") or key in ("$schema", "$id", "$ref", "$comment") for key in keys):
        return True
    return wrapped and not (len(keys) == 2 and keys[1] in _MESSAGE_KEYS)


def _quote(piece: Piece, old: str, old_spelling: str) -> str:
    new = spell(piece)
    if new == old:
        return old_spelling
    # Half a surrogate pair is legal in JSON as an escape, but can't be encoded.
    return json.dumps(new, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
