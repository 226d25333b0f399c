"""Markup that is written out in plain text, such as [i]…[/i], a link or a citation.

It is taken out before the text is translated, and placed afterwards as a document's tags are.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from zhuyi.text.edits import Edit, Edited, clear_of
from zhuyi.text.markup import Atom, Close, Inline, Open
from zhuyi.text.sentences import ENDS_IN_CJK, Range
from zhuyi.text.spans import Span, find_spans, known_spans
from zhuyi.translation.alignment.likeness import Likeness
from zhuyi.translation.assembly.tags import GUESSED, MarkedText
from zhuyi.translation.results import Sentence, Translation

_Mark = Open | Close | Atom
_DEEPEST = 20  # pairs inside pairs; the marks of deeper ones stand alone


class TaggedText:
    """`source` taken apart into `text`, for translating, and its markup."""

    def __init__(self, source: str, spans: Sequence[Span]) -> None:
        self._source = source
        self._spans: dict[_Mark, Span] = {}
        segment: list[Inline] = []
        removals = []
        done = 0
        for mark, span in zip(paired(source, spans), spans, strict=True):
            before, after = source[done : span.start], source[span.end : span.end + 1]
            if isinstance(mark, Atom) and before.strip(" ") and not after.isalnum():
                before = before.rstrip(" ")  # "a teacher [7]." is read as "a teacher."
            self._spans[mark] = span._replace(start=done + len(before))
            removals.append(Edit(done + len(before), span.end, ""))
            segment += before, mark
            done = span.end
        self._marked = MarkedText((*segment, source[done:]))
        self._wordless = _wordless_pairs(segment)
        self._removal = Edited(source, removals)
        self.text, self.edges = self._removal.text, self._marked.edges

    def restored(self, translation: Translation, likeness: Likeness | None) -> Translation:
        """From the translation of `text`, that of the source."""
        if translation.text == self.text:
            change = Edited(self.text, self._in_their_old_places())
            guessed = False
        else:
            placed = self._marked.marked_up(translation, likeness)
            change = Edited(translation.text, self._insertions(placed.content, translation.text))
            # Divided attention alone is no fault: a German compound draws on several words.
            guessed = _wordless_pairs(placed.content) > self._wordless
        sources = _with_their_marks(
            self._source, [self._removal.backward(*s.source_span) for s in translation.sentences]
        )
        targets = _with_their_marks(change.text, [change.forward(*s.span) for s in translation.sentences])
        sentences = [
            self._moved(*each, change) for each in zip(translation.sentences, sources, targets, strict=True)
        ]
        if guessed and sentences:
            sentences[0] = replace(sentences[0], warnings=(*sentences[0].warnings, GUESSED))
        return replace(translation, source=self._source, text=change.text, sentences=tuple(sentences))

    def _in_their_old_places(self) -> Iterator[Edit]:
        for start, end, _ in self._spans.values():
            yield Edit(*self._removal.forward(start, end), self._source[start:end])

    def _insertions(self, content: Sequence[Inline], text: str) -> Iterator[Edit]:
        protected = find_spans(text)
        # Marks without a partner, such as a run of colours, mean what they do by their order.
        singles = (mark for mark in self._spans if isinstance(mark, Atom))
        position = earliest = 0
        for part in content:
            if isinstance(part, str):
                position += len(part)
                continue
            index = bisect_right(protected, position, key=lambda span: span.end)
            at = position
            if index < len(protected) and protected[index].start < position:
                at = protected[index].start if isinstance(part, Open) else protected[index].end
            earliest = at = max(at, earliest)
            yield Edit(at, at, self._spelled(next(singles) if isinstance(part, Atom) else part, text, at))

    def _spelled(self, mark: _Mark, text: str, at: int) -> str:
        span = self._spans[mark]
        spelling = self._source[span.start : span.end]
        if isinstance(mark, Atom):
            return spelling.lstrip(" ") if ENDS_IN_CJK.match(text, 0, at) else spelling
        if not span.syntax.needs_spaces:
            return spelling
        if span.closes:
            return spelling + " " * text[at : at + 1].isalnum()
        return " " * text[at - 1 : at].isalnum() + spelling

    def _moved(self, sentence: Sentence, source_span: Range, span: Range, change: Edited) -> Sentence:
        alignment = sentence.alignment and (
            sentence.alignment.shifted(sentence.source_span[0], sentence.span[0])
            .with_source(self._removal.backward)
            .with_target(change.forward)
            .shifted(-source_span[0], -span[0])
        )
        source, text = self._source[slice(*source_span)], change.text[slice(*span)]
        return replace(
            sentence, source=source, text=text, source_span=source_span, span=span, alignment=alignment
        )


def markup_spans(text: str, outside: Sequence[Range] = ()) -> list[Span]:
    spans = (span for span in known_spans(text) if span.syntax.role == "markup")
    return clear_of(spans, outside)


def _with_their_marks(text: str, sentences: list[Range]) -> Iterator[Range]:
    """Each sentence with the marks that open just before it, and the others just after it."""
    spans = markup_spans(text)
    before = {span.end: span.start for span in spans if span.syntax.closing and not span.closes}
    after = {span.start: span.end for span in spans if span.end not in before}
    for start, end in sentences:
        while start in before:
            start = before[start]
        while end in after:
            end = after[end]
        yield start, end


def _wordless_pairs(content: Sequence[Inline]) -> int:
    parts = [part for part in content if not isinstance(part, str) or regex.search(r"[\w\p{Co}]", part)]
    return sum(isinstance(first, Open) and isinstance(second, Close) for first, second in pairwise(parts))


def paired(text: str, spans: Sequence[Span]) -> list[_Mark]:
    """A mark for each span. One with no partner, or whose pair would overlap another, stands alone."""
    marks: list[_Mark] = [Atom(key) for key in range(len(spans))]
    unclosed: list[int] = []
    for key, span in enumerate(spans):
        if not span.closes:
            unclosed += [key] * (bool(span.syntax.closing) and len(unclosed) < _DEEPEST)
        elif partners := [first for first in unclosed if _are_partners(text, spans[first], span)]:
            first = partners[-1]
            marks[first], marks[key] = Open(first), Close(first)
            del unclosed[unclosed.index(first) :]
    return marks


def _are_partners(text: str, opening: Span, closing: Span) -> bool:
    name = regex.fullmatch(r".\/(.+).", text[closing.start : closing.end])
    is_named = name is None or regex.match(rf".#?{regex.escape(name[1])}\b", text, pos=opening.start)
    return opening.syntax is closing.syntax and bool(is_named)
