"""Protected text: each span comes out exactly once and unchanged, with any model."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.detection import words_in_script
from zhuyi.text.normalise import normalise
from zhuyi.text.spans import Span, blanked, find_spans, merged
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.stand_ins import Masked, Slot, stand_in_sets

_SUSPECT = lazy_pattern(r"[^\sA-Za-z0-9.,!?'\p{C}]")
_WORD = lazy_pattern(r"(?V1)[\p{Han}\p{Hira}\p{Kana}]+|[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hira}\p{Kana}]]+|.")
_HAN_WORDS = lazy_pattern(r"\p{Han}+")
_LATIN_WORDS = lazy_pattern(r"\p{Latin}[\p{Latin}\d]++(?:[ '’&-][\p{Latin}\d]++)*+")
# A vocabulary may have ≥ or ±, but its model has seldom seen them. A minus or a tilde is part of a number.
_OPERATOR = lazy_pattern(r"(?V1)[\p{Sm}--[\x00-\x7f−\uff00-\uffef]]")
# Punctuation that any model can render in its own way, even where its tokenizer lacks the very character.
_ORDINARY = set('"“”„‘’‚«»‹›「」『』《》〈〉–—‑-…，。！？、：；（）')
# What `_is_beyond` said of each character, for as long as the model lives.
_verdicts: WeakKeyDictionary[OneWayModel, dict[str, bool]] = WeakKeyDictionary()


def protected_spans(model: OneWayModel, text: str) -> list[Span]:
    """What no model may change, and what this one cannot read or write."""
    spans = find_spans(text)
    if model.is_home_grown:  # a small model seldom closes the quotation marks and brackets that it opens
        spans = merged(_with_quotes(text, span) for span in spans)
    if pattern := _target_script(model):  # a name in the other script, which a model is apt to respell
        quoted = pattern.finditer(blanked(text, spans, "\0"))
        spans = merged([*spans, *(Span(*words.span(), "quoted") for words in quoted)])
    suspects, verdicts = set(_SUSPECT.findall(text)), _verdicts.setdefault(model, {})
    verdicts |= {new: _is_beyond(model, new) for new in suspects.difference(verdicts)}
    foreign = set(filter(verdicts.get, suspects))
    if not foreign:
        return spans
    words = (Span(*word.span(), "symbol") for word in _WORD.finditer(text) if not foreign.isdisjoint(word[0]))
    return merged([*spans, *words])


def _with_quotes(text: str, span: Span) -> Span:
    marks = text[span.start - 1 : span.start] + text[span.end : span.end + 1]
    return Span(span.start - 1, span.end + 1, span.kind) if marks in ("''", '""', "“”", "‘’", "()") else span


def _target_script(model: OneWayModel) -> regex.Pattern[str] | None:
    """Only between Chinese and a spaced script does the script alone show that words need no translating."""
    if model.reads_chinese and model.target.spaced:
        return _LATIN_WORDS
    source = model.source
    return _HAN_WORDS if model.target.code == "zh" and source.spaced and source.code != "ko" else None


def _is_beyond(model: OneWayModel, character: str) -> bool:
    reader, readable = model.source_tokenizer, model.readable(character)
    if character in _ORDINARY or not readable or regex.match(r"\p{M}", character):
        return False
    if _OPERATOR.match(character):
        return True
    if regex.match(r"[\p{S}\p{No}]", character):  # a tokenizer may know ² only as 2
        sides = reader, model.target_tokenizer
        return not all(s.knows(readable) and s.decode(s.encode(readable)) == readable for s in sides)
    if reader.knows(readable):
        return False
    if not words_in_script(character, model.source):
        return True
    # A rare letter of the source's own script. Between alphabets its word is a name, best kept as it is.
    is_between_alphabets = model.source.spaced and words_in_script(character, model.target) > 0
    return is_between_alphabets and reader.unknown_id in reader.encode(readable)


def maskings(model: OneWayModel, text: str, spans: Sequence[Span]) -> Iterator[Masked]:
    """The ways of showing the sentence to the model, in the order in which to try them."""
    for rank, stand_ins in enumerate(stand_in_sets(model, text, len(spans))):
        slots = [
            Slot(span.start, span.end, name, text[span.start : span.end], span.syntax.needs_spaces)
            for span, name in zip(spans, stand_ins, strict=True)
        ]
        if rank == 0:
            revealed = [_revealed(model, slot, span) for slot, span in zip(slots, spans, strict=True)]
            if revealed != slots:
                yield Masked(text, revealed)
        yield Masked(text, slots)


def _revealed(model: OneWayModel, slot: Slot, span: Span) -> Slot:
    """Models copy most names, and stock models most codes; they translate better for seeing them."""
    text = slot.output
    is_copied = span.kind == "quoted" or (span.syntax.is_copied and not model.is_home_grown)
    is_plain = is_copied and len(text) <= 20 and normalise(text) == text
    is_known = is_plain and model.source_tokenizer.knows(text) and model.target_tokenizer.knows(text)
    return slot._replace(shown=text) if is_known else slot
