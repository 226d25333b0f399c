"""The inline codes of TMX and XLIFF, as the marks of a segment."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from zhuyi.parsers import xliff
from zhuyi.parsers.xml import Element, local_name
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment

_ENCLOSING = xliff.PAIRED_TAGS | {"hi"}
_STARTS, _ENDS = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
LINE_BREAK_CODE = re.compile(r"\s*(?:<br\b|\\par\b|\\line\b|\\tab\b)", re.IGNORECASE)
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(.+?)(?:_\d+)?")
_LAYOUT = re.compile(r"(?<![ \t])[ \t]*+\n[ \t\n]*")


class _Code(NamedTuple):
    kind: type[Open | Close | Atom]
    name: str  # the same in the source and in the target
    pair: str = ""  # the same at both ends of a pair
    text: str = ""


def segments_of(source: Element, target: Element, *, keeps_space: bool) -> tuple[Segment, Segment]:
    keys: dict[tuple[str, int], int] = {}
    read, written = (_segment(list(_parts(side)), keys) for side in (source, target))
    if not keeps_space and not any(isinstance(part, str) and "\n" in part for part in read):
        parts = [_LAYOUT.sub("\n", part) if isinstance(part, str) else part for part in written]
        for edge, strip in ((0, str.lstrip), (-1, str.rstrip)):
            if parts and isinstance(text := parts[edge], str):
                parts[edge] = strip(text, "\n")
        written = tuple(part.replace("\n", " ") if isinstance(part, str) else part for part in parts)
    return read, written


def _parts(element: Element) -> Iterator[str | _Code]:
    yield element.text or ""
    for child in element:
        tag = local_name(child)
        # TMX matches codes by x, and XLIFF by id. Without either, only what a code holds can tell.
        ids = (child.get(attribute) for attribute in ("x", "id", "mid"))
        name = next(filter(None, ids), None) or f"{tag} {'' if tag in _ENCLOSING else child.text}"
        is_protected = child.get("mtype") == "protected" or child.get("translate") == "no"
        if not tag or child.get("mtype") == xliff.TRADOS_DELETION:
            pass
        elif tag in _ENCLOSING and not is_protected:
            name = f"{name} {child.get('mtype', '')}"  # a mid may equal another code's id
            yield from (_Code(Open, name, name), *_parts(child), _Code(Close, name, name))
        elif tag in _STARTS | _ENDS:
            pair = child.get("i") or child.get("rid") or child.get("startRef") or child.get("id") or ""
            yield _Code(Open if tag in _STARTS else Close, name, pair)
        elif tag == "x" and (angular := _ANGULAR_TAG.fullmatch(name)):
            yield _Code(Open if angular[1] == "START" else Close, name, angular[2])
        else:
            yield _Code(Atom, name, text=_reading(child))
        yield child.tail or ""


def _reading(code: Element) -> str:
    kind = code.get("ctype") or code.get("subType") or code.get("type")
    if kind in ("lb", "xlf:lb", "x-br") or LINE_BREAK_CODE.match(code.text or ""):
        return " "
    if local_name(code) in ("it", "ut"):
        return ""
    return code.get("equiv-text") or code.get("equiv") or code.get("disp") or xliff.text_of(code)


def _segment(parts: list[str | _Code], keys: dict[tuple[str, int], int]) -> Segment:
    """A code without a partner, or whose pair overlaps another, stands alone."""
    seen: Counter[str] = Counter()
    segment: list[Inline] = []
    unclosed: list[tuple[str, int, int]] = []  # each pair's name, place and key
    for part in filter(None, parts):
        if isinstance(part, str):
            segment.append(part)
            continue
        names = [name for name, _, _ in unclosed]
        if part.kind is Close and part.pair in names:
            depth = len(names) - 1 - names[::-1].index(part.pair)
            _, place, key = unclosed[depth]
            del unclosed[depth:]
            segment[place] = Open(key)
            segment.append(Close(key))
            continue
        seen[part.name] += 1
        key = keys.setdefault((part.name, seen[part.name]), len(keys))
        if part.kind is Open:
            unclosed.append((part.pair, len(segment), key))
        segment.append(Atom(key, part.text))
    return tuple(segment)
