"""Mending a near match by rule: its numbers, placeholders, codes, case and final punctuation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from zhuyi.text.chinese import HAN
from zhuyi.text.edits import Edit, Edited
from zhuyi.translation.memory.exact import edges_of
from zhuyi.translation.memory.wording import NUMBER, SLOT, Token, ending, tokens
from zhuyi.translation.results import Match

_WIDE, _NARROW = str.maketrans(".!?:;", "。！？：；"), str.maketrans("。！？：；", ".!?:;")
_NUMBERED = re.compile(r"%\d+\$")


class Example(NamedTuple):
    """An entry of the memory, with a character for each of its marks."""

    source: str
    target: str
    match: Match


def mended(text: str, example: Example) -> tuple[Example, bool]:
    """The example, brought as near to `text` as rules can; and whether it is now its translation."""
    source, target = example.source, example.target
    new, old, written = (tokens(each[: ending(each)[0]]) for each in (text, source, target))
    partners = dict(_partners(old, new))
    source_edits: list[Edit] = []
    target_edits: dict[int, Edit] = {}
    is_whole = len(partners) == len(old) == len(new)
    for index, places in enumerate(places_of(old, written)):
        before, after = old[index], partners.get(index)
        if after is None or before.text == after.text:
            continue
        if before.form == after.form and not (before.is_literal or (places and _is_name(before, after))):
            continue  # the same word in another case, or another quotation mark
        is_carried = (
            before.form == after.form or after.form == SLOT or (before.is_literal and after.is_literal)
        )
        twins = {
            partners[i].text if i in partners else "" for i, t in enumerate(old) if t.text == before.text
        }
        is_clear = len(twins) == 1 or len(places) == 1
        if not (is_carried and places and is_clear) or _needs_agreement(before, after, target):
            is_whole = False
            continue
        source_edits.append(Edit(before.start, before.end, after.text))
        target_edits |= {at.start: Edit(at.start, at.end, _numbered_as(at, after)) for at in places}
    source, target = Edited(source, source_edits).text, Edited(target, target_edits.values()).text
    target = _edged_as(text, source, _ended_as(text, source, _cased_as(text, source, target)))
    source = source[: ending(source)[0]] + text[slice(*ending(text))]
    return Example(source, target, example.match), is_whole


def _partners(old: list[Token], new: list[Token]) -> Iterator[tuple[int, Token]]:
    for step in Levenshtein.opcodes([token.form for token in old], [token.form for token in new]):
        if step.tag in ("equal", "replace"):
            pairs = zip(
                range(step.src_start, step.src_end), new[step.dest_start : step.dest_end], strict=False
            )
            yield from pairs


def places_of(source: list[Token], target: list[Token]) -> list[list[Token]]:
    """For each token of a source, where the translation has the same. Twins keep their order."""
    directives = [token for token in source if token.form == SLOT and token.text.startswith("%")]
    found = []
    for token in source:
        same = [each for each in target if each.text == token.text]
        twins = [each for each in source if each.text == token.text]
        if not same and token in directives:
            same = [
                each for each in target if each.text == f"%{directives.index(token) + 1}${token.text[1:]}"
            ]
        elif len(twins) == len(same):
            same = [same[twins.index(token)]]
        elif len(twins) > len(same):
            same = []
        found.append(same)
    return found


def _is_name(before: Token, after: Token) -> bool:
    """One that the translator copied should follow the source's case, unless that only starts a sentence."""
    return before.is_word and (before.text[1:] != after.text[1:] or len(before.text) == 1 < before.start)


def _needs_agreement(before: Token, after: Token, target: str) -> bool:
    """1 file, but 2 files."""
    return (
        before.form == NUMBER
        and "1" in (before.text, after.text)
        and not HAN.search(target)
        and bool(re.search(rf"\b{re.escape(before.text)} [^\W\d]", target))
    )


def _numbered_as(place: Token, token: Token) -> str:
    number = _NUMBERED.match(place.text)
    is_unnumbered = re.fullmatch(r"%[^$(]*[a-zA-Z@>]", token.text)
    return number[0] + token.text[1:] if number and is_unnumbered else token.text


def _cased_as(text: str, source: str, target: str) -> str:
    if HAN.search(target):
        return target
    if text.isupper() and not source.isupper():
        words = (Edit(*token[:2], token.text.upper()) for token in tokens(target) if token.is_word)
        return Edited(target, words).text
    if source.isupper() and not text.isupper() and target.isupper():
        words = (Edit(*token[:2], token.text.lower()) for token in tokens(target) if token.is_word)
        source, target = source.lower(), Edited(target, words).text
    if text[:1].isupper() and source[:1].islower():
        return target[:1].upper() + target[1:]
    if text[:1].islower() and source[:1].isupper() and target[1:2].islower():
        return target[:1].lower() + target[1:]
    return target


def _ended_as(text: str, source: str, target: str) -> str:
    wanted, old = (each[slice(*ending(each))].strip() for each in (text, source))
    if wanted == old:
        return target
    is_dots = wanted.startswith("..")
    return with_ending(
        target, wanted if is_dots else wanted.translate(_WIDE if HAN.search(target) else _NARROW)
    )


def with_ending(text: str, punctuation: str) -> str:
    start, end = ending(text)
    return text[:start] + punctuation + text[end:]


def _edged_as(text: str, source: str, target: str) -> str:
    sides = zip(edges_of(text), edges_of(source), edges_of(target), strict=True)
    lead, trail = (own if wanted == old else wanted for wanted, old, own in sides)
    return lead + target.strip() + trail
