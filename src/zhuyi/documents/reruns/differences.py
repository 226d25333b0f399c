"""Comparing two sequences of fingerprints, and merging two sets of changes to one text's lines."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from zhuyi.support.chains import longest_chain

_LARGEST_TABLE = 1 << 28  # bits; the better comparison needs one for each pair of items


class Change(NamedTuple):
    old: range
    new: range


def in_common(old: Sequence[int], new: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Items that occur once in each are matched first, so that blank lines can't mislead."""
    at, to = 0, 0
    for one, other in [*_landmarks(old, new), (len(old), len(new))]:
        if at < one and to < other:
            metric = Indel if (one - at) * (other - to) < _LARGEST_TABLE else Levenshtein
            for block in metric.editops(list(old[at:one]), list(new[to:other])).as_matching_blocks():
                yield from ((at + block.a + step, to + block.b + step) for step in range(block.size))
        if one < len(old):
            yield one, other
        at, to = one + 1, other + 1


def _landmarks(old: Sequence[int], new: Sequence[int]) -> list[tuple[int, int]]:
    """The longest series of unique items that is in the same order in both."""
    counts, others = Counter(old), Counter(new)
    places = {item: at for at, item in enumerate(new) if counts[item] == others[item] == 1}
    return longest_chain((at, places[item]) for at, item in enumerate(old) if item in places)


def between(pairs: Sequence[tuple[int, int]], old_size: int, new_size: int) -> Iterator[Change]:
    at, to = 0, 0
    for one, other in [*pairs, (old_size, new_size)]:
        if at < one or to < other:
            yield Change(range(at, one), range(to, other))
        at, to = one + 1, other + 1


def changes(old: Sequence[int], new: Sequence[int]) -> Iterator[Change]:
    """Line by line where the number of lines is the same, so that changes to neighbours don't clash."""
    for change in between(list(in_common(old, new)), len(old), len(new)):
        if len(change.old) == len(change.new):
            yield from (Change(range(a, a + 1), range(b, b + 1)) for a, b in zip(*change, strict=True))
        else:
            yield change


def merge(
    edits: Sequence[Change], edited: Sequence[str], updates: Sequence[Change], updated: Sequence[str]
) -> tuple[list[str], list[Change]]:
    """`updated` with a person's `edits` of the same old lines, and those that clash with an update."""
    ends = [update.old.stop for update in updates]
    lines: list[str] = []
    clashes: list[Change] = []
    done = 0
    for edit in edits:
        passed = bisect_right(ends, edit.old.start)
        wanted = edited[edit.new.start : edit.new.stop]
        shift = updates[passed - 1].new.stop - ends[passed - 1] if passed else 0
        start = edit.old.start + shift
        near = updates[max(passed - 1, 0) : passed + 1]
        if any(each.old == edit.old and updated[each.new.start : each.new.stop] == wanted for each in near):
            continue
        if passed < len(updates) and updates[passed].old.start < edit.old.stop:
            clashes.append(edit)
            continue
        lines += [*updated[done:start], *wanted]
        done = start + len(edit.old)
    return [*lines, *updated[done:]], clashes
