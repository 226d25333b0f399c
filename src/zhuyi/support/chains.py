"""The longest series of matches that goes forwards in two sequences at once."""

from bisect import bisect_left
from collections.abc import Iterable

Match = tuple[int, int]  # a place in each sequence


def longest_chain(matches: Iterable[Match]) -> list[Match]:
    """By patience sorting. No place is used twice."""
    ends: list[Match] = []  # of the best chain of each length
    before: dict[Match, Match | None] = {}
    for match in sorted(matches, key=lambda match: (match[0], -match[1])):
        length = bisect_left(ends, match[1], key=lambda end: end[1])
        before[match] = ends[length - 1] if length else None
        ends[length : length + 1] = [match]
    chain = ends[-1:]
    while chain and (earlier := before[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]
