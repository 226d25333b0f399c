"""Paired sentences as the units of a memory, with the marks that both sides have."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from zhuyi.corpus.writing import InlineCode, Unit
from zhuyi.documents.aligning.sentences import Code, Sentence, joined
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment, plain_text

_Mark = Open | Atom

# From the surest to the weakest: the very same link; a link; whatever kind of pair the other format has.
_LIKENESSES: tuple[Callable[[_Mark, Code], str], ...] = (
    lambda mark, code: code.spelling,
    lambda mark, code: plain_text([mark]) or code.name,
    lambda mark, code: re.sub(r"(?<=%)\d+\$", "", plain_text([mark])),  # a translator numbers %s as %2$s
)


def unit_of(ours: Sequence[Sentence], theirs: Sequence[Sentence]) -> Unit:
    is_whole = all(side[0].is_first and side[-1].is_last for side in (ours, theirs))
    (source, source_codes), (target, target_codes) = (
        joined(side, with_edges=is_whole) for side in (ours, theirs)
    )
    matches = _matching_marks(source_codes, target_codes)
    source_numbers = {key: number for number, key in enumerate(sorted(matches), 1)}
    target_numbers = {matches[key]: number for key, number in source_numbers.items()}
    return Unit(
        _coded(source, source_codes, source_numbers),
        _coded(target, target_codes, target_numbers),
        ours[0].block.context,
    )


def _matching_marks(*sides: Mapping[Inline, Code]) -> dict[int, int]:
    """From the source's keys to the target's. Marks that are alike pair in order, if there are as many."""
    left = [{mark: code for mark, code in side.items() if isinstance(mark, Open | Atom)} for side in sides]
    matches: dict[int, int] = {}
    for likeness in _LIKENESSES:
        alike: defaultdict[tuple[bool, str], tuple[list[_Mark], list[_Mark]]] = defaultdict(lambda: ([], []))
        for side, codes in enumerate(left):
            for mark, code in codes.items():
                alike[isinstance(mark, Open), likeness(mark, code)][side].append(mark)
        for ours, theirs in alike.values():
            for one, other in zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ():
                matches[one.key] = other.key
                del left[0][one], left[1][other]
    return matches


def _coded(
    segment: Segment, codes: Mapping[Inline, Code], numbers: Mapping[int, int]
) -> tuple[str | InlineCode, ...]:
    """A mark that has no match leaves only its words."""
    parts: list[str | InlineCode] = []
    for part in segment:
        if not isinstance(part, str) and part.key in numbers:
            tag = "bpt" if isinstance(part, Open) else "ept" if isinstance(part, Close) else "ph"
            parts.append(InlineCode(tag, numbers[part.key], codes[part].spelling, plain_text([part])))
        elif parts and isinstance(parts[-1], str):
            parts[-1] += plain_text([part])
        else:
            parts.append(plain_text([part]))
    return tuple(filter(None, parts))
