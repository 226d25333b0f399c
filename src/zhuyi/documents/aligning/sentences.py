"""A document's passages cut into sentences, and runs of those put together again with their marks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from zhuyi.text.languages import Language
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment, plain_text
from zhuyi.text.sentences import joiner, split_sentences

_WIDE = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff]")
_LETTERS_PER_WIDE = 3  # a Chinese character says about as much


class Code(NamedTuple):
    """What a mark stands for in its file."""

    name: str
    spelling: str


@dataclass(frozen=True, eq=False)
class Block:
    """A paragraph, cell, cue or message."""

    segment: Segment
    line: int
    part: str = ""
    key: tuple[str, ...] = ()  # the same in a message and its translation
    context: tuple[str, ...] = ()  # what a memory tells two translations of one text apart by
    codes: Mapping[Inline, Code] = field(default_factory=dict)
    clues: tuple[str, ...] = ()  # what its translation may share with it besides words, such as a cue's time


class Sentence(NamedTuple):
    block: Block
    start: int  # in the block's plain text
    end: int
    text: str  # with the numbering and the brackets round it, which `start` and `end` leave out
    is_first: bool = True  # in its block
    is_last: bool = True

    @property
    def length(self) -> int:
        return len(self.text) + (_LETTERS_PER_WIDE - 1) * len(_WIDE.findall(self.text))

    @property
    def clues(self) -> list[str]:
        """Its marks, and those of its block if it is the first."""
        marks = _cut(self.block.segment, self.start, self.end) if self.block.codes else ()
        spellings = [self.block.codes[mark].spelling for mark in marks if isinstance(mark, Open)]
        return [f"<{clue}>" for clue in (*spellings, *self.block.clues * self.is_first)]


def whole(block: Block) -> Sentence:
    text = plain_text(block.segment)
    return Sentence(block, 0, len(text), text)


def sentences_of(block: Block, language: Language) -> list[Sentence]:
    """As the translator cuts them, so that it finds them in the memory."""
    text = plain_text(block.segment)
    atoms = [(at, at + len(part.text)) for at, part in _located(block.segment) if isinstance(part, Atom)]
    in_code = {place for start, end in atoms for place in range(start + 1, end)}
    spans: list[tuple[int, int]] = []
    for start, end in split_sentences(text, language):
        if spans and (start in in_code or not any(map(str.isalpha, text[start:end]))):
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
    if len(spans) > 1 and not any(map(str.isalpha, text[slice(*spans[0])])):  # a heading's number
        del spans[0]
    spans = spans or [(0, len(text))]
    edges = [0, *(start for start, _ in spans[1:]), len(text)]
    return [
        Sentence(block, *span, text[edges[at] : edges[at + 1]].strip() or " ", not at, at == len(spans) - 1)
        for at, span in enumerate(spans)
    ]


def joined(sentences: Sequence[Sentence], *, with_edges: bool) -> tuple[Segment, dict[Inline, Code]]:
    """One segment for them all, with new keys. `with_edges` keeps the numbering and brackets at its ends."""
    parts: list[Inline] = []
    codes: dict[Inline, Code] = {}
    for block, group in groupby(sentences, lambda sentence: sentence.block):
        run, first_key = list(group), max((_key(mark) + 1 for mark in codes), default=0)
        start = 0 if run[0].is_first and (with_edges or parts) else run[0].start
        is_to_end = run[-1].is_last and (with_edges or run[-1] is not sentences[-1])
        piece = _cut(block.segment, start, whole(block).end if is_to_end else run[-1].end)
        if parts:
            parts.append(joiner(plain_text(parts), " ", plain_text(piece)))
        for part in piece:
            parts.append(part if isinstance(part, str) else replace(part, key=first_key + part.key))
            if not isinstance(part, str):
                codes[parts[-1]] = block.codes[part]
    return tuple(parts), codes


def _key(mark: Inline) -> int:
    return -1 if isinstance(mark, str) else mark.key


def _located(segment: Segment) -> Iterator[tuple[int, Inline]]:
    position = 0
    for part in segment:
        yield position, part
        position += len(plain_text([part]))


def _cut(segment: Segment, start: int, end: int) -> list[Inline]:
    """That stretch of its plain text. A pair that reaches beyond it is cut short; one round it all goes."""
    openings: dict[int, int] = {}
    outside: set[int] = set()
    for at, part in _located(segment):
        if isinstance(part, Open):
            openings[part.key] = at
        elif isinstance(part, Close):
            opening = openings[part.key]
            if at <= start or opening >= end or (opening <= start and at >= end):
                outside.add(part.key)
    parts: list[Inline] = []
    for at, part in _located(segment):
        if isinstance(part, str):
            parts.append(part[max(start - at, 0) : max(end - at, 0)])
        elif isinstance(part, Atom):
            parts += [part] * (start < at + len(part.text) and at < end)
        elif part.key not in outside:
            parts.append(part)
    return list(filter(None, parts))
