"""The one way by which a message, of any format, goes to the draft."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from zhuyi.documents.formats.messages.grammar.accelerators import split_accelerator, with_accelerator
from zhuyi.documents.formats.messages.grammar.dialects import Syntax
from zhuyi.documents.formats.messages.grammar.syntax import message, message_with_codes
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.passages import Passage, nest
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.documents.segments.spacing import newline_of
from zhuyi.documents.segments.tokens import Role, Token, Words, has_role, write
from zhuyi.parsers.xml import Element
from zhuyi.text.markup import plain_text

Key = tuple[str, ...]  # what names a message in its file, from the outside in

# Of the whole message. "Do not translate the word Zhuyi" is about a part.
_DO_NOT_TRANSLATE = re.compile(
    r"(?im)\{Locked\}|^[ \t/*#!]*+(?:LOCALIZATION NOTE[^:\n]*:\s*)?"
    r"(?:do[ _]not|don[’'_]?t)[ _](?:translate|locali[sz]e)(?: this(?: string| message)?)? *(?:[.!*]|\r?$)"
)


class Message(NamedTuple):
    key: Key
    content: str | Sequence[Token]  # without the file's escapes; tokens if it has inline codes
    line: int
    syntax: Syntax = Syntax()
    note: str = ""  # the developer's comment on it


def translation(entry: Message, draft: Draft, escape: Callable[[str], str] = str) -> Piece:
    """Hand a message over. `escape` quotes for the file all of it that is no inline code."""
    since, warnings_since = len(draft.passages), len(draft.warnings)
    piece = _in_parts(entry, draft, escape)
    for passage in draft.passages[since:]:
        passage.context = entry.key
    # A person's translation of the whole message has their own plural forms, line ends and shortcut key.
    whole = _as_one_passage(entry) if draft.has_memory else None
    if not (whole and draft.recall_whole(whole, since=since, warnings_since=warnings_since)):
        return piece
    return partial(_written_whole, whole, escape)


def _as_one_passage(entry: Message) -> Passage | None:
    tokens = [Words(entry.content)] if isinstance(entry.content, str) else entry.content
    if any(has_role(token, Role.CUT) for token in tokens):
        return None
    tokens = [Words("\n") if token.raw == "\n" else token for token in tokens]
    whole = Passage(nest(tokens, "", entry.line), entry.line)
    whole.context = entry.key
    return whole


def _written_whole(whole: Passage, escape: Callable[[str], str]) -> str:
    if all(isinstance(part, str) for part in whole.segment):
        return escape(plain_text(whole.translation or ()))
    return write(whole.tokens, escape)


def _in_parts(entry: Message, draft: Draft, escape: Callable[[str], str]) -> Piece:
    content, line, syntax = entry.content, entry.line, entry.syntax
    if not isinstance(content, str):
        if syntax.running_text:
            return draft.prose(content, line).piece(escape)
        return message_with_codes(content, draft, line, escape, syntax)
    label, accelerator = split_accelerator(content) if syntax.accelerators else (content, "")
    piece = message(label, draft, line, syntax)

    def written() -> str:
        text = spell(piece)
        if text == label:
            return escape(content)
        return escape(with_accelerator(text, accelerator) if accelerator else text)

    return written


def in_place(
    entry: Message, draft: Draft, text: str, span: tuple[int, int], escape: Callable[[str], str]
) -> Edit:
    """Replace a span of the file's `text`, which keeps its own spelling unless its words change."""
    if forbids_translation(entry.note):
        leave(entry.key, "its comment says so", draft, entry.line)
        return *span, text[span[0] : span[1]]
    since = len(draft.passages)
    piece = translation(entry, draft, escape)
    return *span, draft.unless_untouched(text[span[0] : span[1]], piece, since=since)


def in_element(entry: Message, draft: Draft, file: XmlSource, element: Element) -> Edit:
    span = file.spans[element]
    return in_place(entry, draft, file.text, (span.content_start, span.content_end), xml_escape_for(file))


def xml_escape_for(file: XmlSource) -> Callable[[str], str]:
    newline = newline_of(file.text[:1000])
    return lambda text: escape_xml(text).replace("\n", newline)


def forbids_translation(note: str) -> bool:
    return bool(_DO_NOT_TRANSLATE.search(note))


def leave(key: Key, reason: str, draft: Draft, line: int) -> None:
    draft.warn("untranslated", f"{'.'.join(key)} was left untranslated: {reason}", line)


def line_finder(text: str) -> Callable[[int], int]:
    """From a position in `text` to the number of its line."""
    starts = [found.end() for found in re.finditer(r"\r\n?|\n", text)]
    return lambda position: bisect_right(starts, position) + 1


def region_tag(tag: str, separator: str) -> str:
    """gettext, Qt and Rails name Chinese scripts by region."""
    region = {"zh": "CN", f"zh{separator}Hans": "CN", f"zh{separator}Hant": "TW"}.get(tag)
    return f"zh{separator}{region}" if region else tag
