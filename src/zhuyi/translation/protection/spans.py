"""Protected text: each span comes out exactly once and unchanged, with any model."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.detection import words_in_script
from zhuyi.text.normalise import normalise
from zhuyi.text.spans import Span, blanked, find_spans, merged
from zhuyi.translation.batching import Candidate, Task
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.stand_ins import Masked, Slot, stand_in_sets

_SUSPECT = lazy_pattern(r"[^\sA-Za-z0-9.,!?'\p{C}]")
_WORD = lazy_pattern(r"(?V1)[\p{Han}\p{Hira}\p{Kana}]+|[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hira}\p{Kana}]]+|.")
_HAN_WORDS = lazy_pattern(r"\p{Han}+")
_LATIN_WORDS = lazy_pattern(r"\p{Latin}[\p{Latin}\d]++(?:[ '’&-][\p{Latin}\d]++)*+")
# Punctuation that any model can render in its own way, even where its tokenizer lacks the very character.
_ORDINARY = set('"“”„‘’‚«»‹›「」『』《》〈〉–—‑-…，。！？、：；（）')


def protected_spans(leg: OneWayModel, text: str) -> list[Span]:
    """What no model may change, and what this one cannot read or write."""
    spans = find_spans(text)
    if leg.is_home_grown:  # a small model seldom closes the quotation marks that it opens
        spans = merged(_with_quotes(text, span) for span in spans)
    if pattern := _target_script(leg):  # a name in the other script, which a model is apt to respell
        quoted = pattern.finditer(blanked(text, spans, "\0"))
        spans = merged([*spans, *(Span(*words.span(), "quoted") for words in quoted)])
    foreign = {found for found in _SUSPECT.findall(text) if _is_beyond(leg, found)}
    if not foreign:
        return spans
    words = (Span(*word.span(), "symbol") for word in _WORD.finditer(text) if not foreign.isdisjoint(word[0]))
    return merged([*spans, *words])


def _with_quotes(text: str, span: Span) -> Span:
    marks = text[span.start - 1 : span.start] + text[span.end : span.end + 1]
    return Span(span.start - 1, span.end + 1, span.kind) if marks in ("''", '""', "“”", "‘’") else span


@lru_cache(maxsize=100)
def _target_script(leg: OneWayModel) -> regex.Pattern[str] | None:
    """Only between Chinese and a spaced script does the script alone show that words need no translating."""
    if leg.source.code == "zh" and leg.target.spaced and leg.model.source_tokenizer.knows("的"):
        return _LATIN_WORDS
    return _HAN_WORDS if leg.target.code == "zh" and leg.source.spaced and leg.source.code != "ko" else None


@lru_cache(maxsize=50_000)
def _is_beyond(leg: OneWayModel, character: str) -> bool:
    reader, writer = leg.model.source_tokenizer, leg.model.target_tokenizer
    readable = leg.readable(character)
    if character in _ORDINARY or not readable or regex.match(r"\p{M}", character):
        return False
    if regex.match(r"[\p{S}\p{No}]", character):  # a tokenizer may know ² only as 2
        return not all(
            side.knows(readable) and side.decode(side.encode(readable)) == readable
            for side in (reader, writer)
        )
    if reader.knows(readable):
        return False
    if not words_in_script(character, leg.source):
        return True
    # A rare letter of the source's own script. Between alphabets its word is a name, best kept as it is.
    return bool(
        leg.source.spaced and words_in_script(character, leg.target)
    ) and reader.unknown_id in reader.encode(readable)


def _maskings(leg: OneWayModel, text: str, spans: Sequence[Span]) -> Iterator[Masked]:
    """The ways of showing the sentence to the model, in the order in which to try them."""
    originals = [text[start:end] for start, end, _ in spans]

    def masked(shown: Sequence[str]) -> Masked:
        slots = zip(spans, shown, originals, strict=True)
        return Masked(
            text, [Slot(span.start, span.end, name, original, span.kind) for span, name, original in slots]
        )

    def is_copyable(span: Span, original: str) -> bool:
        """Models copy most names, and stock models most codes; they translate better for seeing them."""
        kinds = ["quoted"] if leg.is_home_grown else ["quoted", "number", "identifier", "address"]
        plain = span.kind in kinds and len(original) <= 20 and normalise(original) == original
        return (
            plain
            and leg.model.source_tokenizer.knows(original)
            and leg.model.target_tokenizer.knows(original)
        )

    for rank, stand_ins in enumerate(stand_in_sets(leg, text, len(spans))):
        if rank == 0:
            choices = zip(spans, originals, stand_ins, strict=True)
            shown = [original if is_copyable(span, original) else name for span, original, name in choices]
            if shown != stand_ins:
                yield masked(shown)
        yield masked(stand_ins)


def protect(
    leg: OneWayModel, text: str, spans: Sequence[Span], translate: Callable[[str], Task[list[Candidate]]]
) -> Task[list[Candidate]]:
    """Translate `text` with stand-ins for the `spans`, trying others until the model copies them all."""
    attempts = []
    for masked in _maskings(leg, text, spans):
        candidates = yield from translate(masked.text)
        if faithful := [candidate for candidate in candidates if not masked.faults(candidate)]:
            return list(map(masked.restored, faithful))
        attempts += [(masked, candidate) for candidate in candidates]
    masked, best = min(attempts, key=lambda attempt: attempt[0].faults(attempt[1]))
    return [masked.restored(best)]
