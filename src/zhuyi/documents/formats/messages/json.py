"""JSON message files: the string values change, and nothing else."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

from zhuyi.documents.formats.messages.entries import Key, Message, in_place
from zhuyi.documents.formats.messages.escapes import as_json
from zhuyi.documents.formats.messages.grammar.plurals import CATEGORIES, Form, mentions_count, plural_edits
from zhuyi.documents.formats.messages.settings import choose_messages
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, splice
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
# i18next's book_one and book_other; or one and other, in an object of their own.
_PLURAL_KEY = re.compile(rf"(|.*_)({'|'.join(CATEGORIES)})")


class _String(NamedTuple):
    keys: Key  # those above it; in a list, its number
    text: str
    span: tuple[int, int]
    line: int
    key_span: tuple[int, int]
    holder: int  # where its object or list starts


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    # Comments and trailing commas are blanked out, which keeps every offset.
    text = _TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, source.text))
    wrapped = _wraps_messages(parse_json(text, draft.name))
    edits: list[Edit] = []
    strings: list[_String] = []
    for string in _strings(text):
        if _declares_language(string.keys, string.text):
            edits.append((*string.span, partial(_language, string, text, draft)))
        elif not _is_metadata(string.keys, wrapped):
            strings.append(string)
    values = [(string.keys, string.text, string.line) for string in strings]
    is_catalogue = (wrapped and bool(strings)) or '"@@locale"' in text
    chosen = choose_messages(values, draft, is_catalogue=is_catalogue)
    plurals: dict[tuple[int, str], list[_String]] = {}
    for string in compress(strings, chosen):
        if string.keys and (found := _PLURAL_KEY.fullmatch(string.keys[-1])):
            plurals.setdefault((string.holder, found[1]), []).append(string)
        else:
            edits.append(_translated(string, source.text, draft))
    for (_, stem), forms in plurals.items():
        edits += _plural(stem, forms, source.text, draft)
    return draft.writer(source, splice(source.text, edits), "utf-8")


def parse_json(text: str, name: str) -> Any:
    depth = 0
    for found in _TOKEN.finditer(text):
        depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(found[0], 0)
        if depth > limits.MAX_DEPTH:
            limits.check_depth(depth, name, count_lines(text[: found.start()]) + 1)
    try:
        return json.loads(text, strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        raise ZhuyiError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}). Mend it, and try again."
        ) from error


def _language(string: _String, text: str, draft: Draft) -> str:
    tag = draft.language_tag(string.text, "_" if string.keys == ("@@locale",) or "_" in string.text else "-")
    return text[slice(*string.span)] if tag == string.text else as_json(tag)


def _translated(string: _String, text: str, draft: Draft) -> Edit:
    return in_place(Message(string.keys, string.text, string.line), draft, text, string.span, as_json)


def _plural(stem: str, strings: Sequence[_String], text: str, draft: Draft) -> list[Edit]:
    """Forms are added but never taken out, since step_one may be no plural at all."""

    def translate(string: _String, label: str) -> Piece:
        renamed = string._replace(keys=(*string.keys[:-1], stem + label))
        edits = [(*string.key_span, f'"{stem}{label}"'), _translated(renamed, text, draft)]
        return splice(text, edits, string.key_span[0], string.span[1])

    forms = [
        Form(each.keys[-1][len(stem) :], each.text, each.key_span[0], each.span[1], partial(translate, each))
        for each in strings
    ]
    has_count = any(form.label == "other" and mentions_count(form.text) for form in forms)
    if has_count or (stem and {form.label for form in forms} == {"one", "other"}):
        return plural_edits(
            text, forms, draft, comma=",", ordinal=stem.endswith("_ordinal_"), keep=CATEGORIES
        )
    return [_translated(string, text, draft) for string in strings]


def _blanked(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\r\n]", " ", found[0])


def _strings(text: str) -> Iterator[_String]:
    """Each string that is not a key."""
    keys: list[str] = []
    holders: list[int] = []
    line, position, key_span = 1, 0, (0, 0)
    for found in _TOKEN.finditer(text):
        line += count_lines(text[position : found.start()])
        position = found.start()
        if found["colon"]:
            keys[-1], key_span = found["string"][1:-1], found.span("string")
        elif found[0] in "}]":
            del keys[-1], holders[-1]
        else:
            if holders and text[holders[-1]] == "[":
                keys[-1] = str(int(keys[-1]) + 1)
            if found["string"]:
                limits.spend(limits.TOKENS, 2 + len(keys) // 50)
                value = json.loads(found[0], strict=False)
                yield _String(tuple(keys), value, found.span(), line, key_span, holders[-1] if holders else 0)
            else:
                keys.append("-1")
                holders.append(position)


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
