"""Sharing one translated sentence out over several lines or cues."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import regex

from zhuyi.documents.segments.spacing import UNSPACED
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, text_of
from zhuyi.text.chinese import to_script

# After a space; or, in an unspaced script, anywhere but next to punctuation that clings to its word.
_OPPORTUNITY = regex.compile(
    r"(?<=\S +)(?=[^\s!?:;»])"
    rf"|(?<=[{UNSPACED}])(?<![\p{{Ps}}\p{{Pi}}])(?=[\p{{L}}\p{{N}}\p{{Ps}}\p{{Pi}}])(?![\p{{Lm}}])"
    r"|(?<=[\p{Thai}\p{Lao}])(?=[\u0e40-\u0e44\u0ec0-\u0ec4])"  # vowels that begin a syllable
)
# What a dictionary takes for two words, and a reader for one: 朋友们, 走了, 第3, 一百万元, 食べます.
_HOLDS_TOGETHER = regex.compile(
    r"(?<=\p{Han})[的们們了着吗嗎呢吧啊呀啦嘛]\Z|(?<=第).|(?<=\p{Katakana}|ー)\p{Katakana}"
    r"|(?<=\p{L})\p{Hiragana}|(?<=[〇零一二两兩三四五六七八九十百千万萬亿億])\p{Han}\Z"
)
_HAN = regex.compile(r"\p{Han}")
_CLAUSE_END = regex.compile(r"[,;:.!?…，、；：。！？][\p{Pe}\p{Pf}\"']* *\Z")

# How far from its fair place a cut may move to fall after punctuation, as a share of an average part.
_PULL_OF_PUNCTUATION = 0.4


def divide(tokens: Sequence[Token], weights: Sequence[int]) -> list[list[Token]]:
    """Cut between words into one part per weight, or fewer where the words are too few."""
    # Marks are masked, so that no cut falls inside one.
    masked = "".join(token.text if isinstance(token, Words) else "x" * len(token.text) for token in tokens)
    return _cut_at(tokens, _choose_cuts(masked, weights))


def _between_words(text: str) -> list[int]:
    places = [found.start() for found in _OPPORTUNITY.finditer(text)]
    if not _HAN.search(text):
        return places
    import rjieba

    # Its dictionary is in Simplified characters, and converting changes no length.
    starts = [0, *accumulate(map(len, rjieba.cut(to_script(text, "Hans"))))]
    ends = dict(pairwise(starts))
    return [at for at in places if at in ends and not _HOLDS_TOGETHER.match(text, at, ends[at])]


def _choose_cuts(text: str, weights: Sequence[int]) -> list[int]:
    places = _between_words(text) if len(weights) > 1 else []
    if len(places) < len(weights):
        return places
    pull = _PULL_OF_PUNCTUATION * len(text) / len(weights)
    cuts: list[int] = []
    for index, weight_before in enumerate(accumulate(weights[:-1])):
        fair = len(text) * weight_before / max(sum(weights), 1)
        first = bisect_left(places, cuts[-1] + 1) if cuts else 0
        still_needed = len(weights) - 2 - index
        costs = {
            place: abs(place - fair) - pull * bool(_CLAUSE_END.search(text[max(place - 4, 0) : place]))
            for place in places[first : len(places) - still_needed]
        }
        cuts.append(min(costs, key=costs.__getitem__))
    return cuts


def _cut_at(tokens: Sequence[Token], cuts: list[int]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    position = 0
    for token in tokens:
        if isinstance(token, Mark):
            if cuts and cuts[0] == position and (token.role is Role.OPEN or token.text):
                parts.append([])
                cuts = cuts[1:]
            parts[-1].append(token)
            position += len(token.text)
            continue
        rest = token.text
        while cuts and cuts[0] < position + len(rest):
            parts[-1].append(Words(rest[: cuts[0] - position]))
            parts.append([])
            rest, position, cuts = rest[cuts[0] - position :], cuts[0], cuts[1:]
        parts[-1].append(Words(rest))
        position += len(rest)
    return [without_trailing_space(part) for part in parts if text_of(part) or len(parts) == 1]


def without_trailing_space(tokens: list[Token]) -> list[Token]:
    tokens = list(tokens)
    for index in reversed(range(len(tokens))):
        if isinstance(tokens[index], Words):
            tokens[index] = Words(tokens[index].text.rstrip(" "))
        if tokens[index].text:
            break
    return tokens


def reopened(parts: list[list[Token]]) -> list[list[Token]]:
    """Close each pair that spans a cut before it, and open it again after it."""
    closers: dict[Mark, Mark] = {}
    still_open: list[Mark] = []
    open_after: list[list[Mark]] = []
    for part in parts:
        for mark in (token for token in part if isinstance(token, Mark)):
            if mark.role is Role.OPEN:
                still_open.append(mark)
            elif mark.role is Role.CLOSE:
                closers[still_open.pop()] = mark
        open_after.append(list(still_open))
    return [
        [*before, *part, *(closers[mark] for mark in reversed(after))]
        for before, part, after in zip([[], *open_after], parts, open_after, strict=False)
    ]
