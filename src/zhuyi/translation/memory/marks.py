"""A segment's marks in other guises: as private-use characters, and written out as tags or Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from zhuyi.corpus.readers.units import Unit
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment, plain_text
from zhuyi.text.spans import Span, known_spans
from zhuyi.translation.assembly.written_tags import paired

Mark = Open | Close | Atom

_FIRST = {Open: 0x100000, Close: 0x104000, Atom: 0x108000}
OPENS, CLOSES = "\U00100000-\U00103fff", "\U00104000-\U00107fff"
CODE = re.compile("[\U00100000-\U0010bfff]")
_MAY_HAVE_MARKUP = re.compile(r"</|/>|<br|`|\*\S|\]\(|\[/")


def has_marks(segment: Segment) -> bool:
    return not all(isinstance(part, str) for part in segment)


def marks_of(segment: Iterable[Inline]) -> list[Mark]:
    return [part for part in segment if not isinstance(part, str)]


def words_of(segment: Segment) -> str:
    """Without what its atoms read as."""
    return "".join(part for part in segment if isinstance(part, str))


def merged(parts: Iterable[Inline]) -> Segment:
    """With no empty string, and no two side by side."""
    runs = groupby(filter(None, parts), lambda part: isinstance(part, str))
    return tuple(part for is_text, run in runs for part in ([plain_text(run)] if is_text else run))


def balanced(parts: Iterable[Inline]) -> Segment:
    """Without the pairs that lack an end, or overlap another."""
    segment = list(parts)
    unclosed: list[int] = []
    whole: set[int] = set()
    for part in segment:
        if isinstance(part, Open):
            unclosed.append(part.key)
        elif isinstance(part, Close) and part.key in unclosed:
            whole.add(part.key)
            del unclosed[unclosed.index(part.key) :]
    return merged(part for part in segment if not isinstance(part, Open | Close) or part.key in whole)


class Codes:
    """A character for each of some marks, so that a segment can be worked on as a string."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self._marks: dict[str, Mark] = {}
        self._codes: dict[tuple[type, int], str] = {}
        for number, mark in enumerate(marks):
            code = self._codes[type(mark), mark.key] = chr(_FIRST[type(mark)] + number % 0x4000)
            self._marks[code] = mark

    def encode(self, segment: Segment) -> str:
        """Any other mark is left out."""
        return "".join(
            part
            if isinstance(part, str)
            else self._codes.get((type(part), part.key), " " * plain_text([part]).isspace())
            for part in segment
        )

    def decode(self, text: str) -> Segment:
        return merged(self._marks.get(character, character) for character in text)


def has_written_marks(text: str) -> bool:
    return any(_written_spans(text))


def with_written_marks(unit: Unit) -> Unit | None:
    """A unit such as `Click <b>Save</b>` as a document would have it. None if it has no such markup."""
    if has_marks(unit.source) or not has_written_marks(source := plain_text(unit.source)):
        return None
    keys: dict[tuple[str, int], int] = {}
    return unit._replace(source=_parsed(source, keys), target=_parsed(plain_text(unit.target), keys))


def _written_spans(text: str) -> Iterator[Span]:
    for span in known_spans(text) if _MAY_HAVE_MARKUP.search(text) else ():
        is_code = span.kind in ("code", "literal") and text[span.start] in "`<["
        if is_code or span.syntax.closing:
            yield span


def _parsed(text: str, keys: dict[tuple[str, int], int]) -> Segment:
    spans = list(_written_spans(text))
    marks = paired(text, spans)
    spellings: dict[int, str] = {}  # a link is known by its end, and a tag by its start
    for mark, span in zip(marks, spans, strict=True):
        spellings[mark.key] = spellings.get(mark.key, "") + text[span.start : span.end]
    seen: Counter[str] = Counter()
    own: dict[int, int] = {}
    for number, spelling in spellings.items():
        seen[spelling] += 1
        own[number] = keys.setdefault((spelling, seen[spelling]), len(keys))
    parts: list[Inline] = []
    done = 0
    for mark, span in zip(marks, spans, strict=True):
        reading = re.sub(r"</?\w[^<>]*>|^`+|`+$", "", text[span.start : span.end])
        new = Atom(own[mark.key], reading) if isinstance(mark, Atom) else type(mark)(own[mark.key])
        parts += text[done : span.start], new
        done = span.end
    return merged([*parts, text[done:]])
