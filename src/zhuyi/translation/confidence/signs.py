"""What can be measured of a translation without a reference, and without asking the model again."""

import math
from bisect import bisect
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.prose import prose_size
from zhuyi.text.sentences import Range
from zhuyi.translation.confidence.support import Word

_LOWEST_SCORE = -3.0  # below it, all are alike
_LETTERS_OF_DOUBT = 15  # added to both lengths, since short texts vary most
_WEIGHT_OF_DOUBT = 0.5  # likewise to the words' weights
_TOKENS_OF_DOUBT = 3  # to their counts of tokens
_CHARACTERS_OF_DOUBT = 5  # and to the length that digits are a share of
_USUAL_LETTERS = 100  # of a sentence
_CLAUSE_END = lazy_pattern(r"[,;:，；：。]")
_SHORTFALL_OF_RELATED = 0.4  # of both sides together; a real translation seldom has more
_GAP_LEVEL = 0.4  # a word extends a gap if its support is under this share of the way from chance to usual


class Text(NamedTuple):
    """A source, or its translation."""

    prose: str  # with blanks where it has syntax
    tokens: int
    words: list[Word]


class Signs(NamedTuple):
    score: float  # the mean log-probability of its tokens
    sureness: float  # exp(2 * score), which sets apart the few that the model knows by heart
    lacking: float  # how far the source's words fall short of their usual support: 0 not at all, 1 wholly
    invented: float  # the same for the translation's words
    clause: float  # the same for the source's worst clause
    gap: float  # the worst run of source words without a counterpart
    rarity: float  # the share of the source that is unlike what the model learned from
    length: float  # log(length of the source / that of a usual sentence)
    growth: float  # log(length of the translation / length of the source)
    excess: float  # the part of that above 0
    token_growth: float  # the growth in tokens, which varies less with the style than that in letters
    content_growth: float  # the growth in the words' total weight
    copied: float  # the share of the source's words that were left as they are
    support: float  # the mean support of both texts' words: plain, common wording has the most
    unrelated: float  # above 0 only if both texts fall far short, as when they are about different things
    digits: float  # their share of the translation's characters
    word_size: float  # the mean length of the translation's own words
    constant: float = 1

    def weighed(self, weights: Mapping[str, float]) -> float:
        return sum(weights.get(name, 0) * value for name, value in zip(self._fields, self, strict=True))


def measure(source: Text, translation: Text, score: float) -> Signs:
    read, written, score = source.words, translation.words, max(_LOWEST_SCORE, score)
    source_size, size = (prose_size(text.prose) + _LETTERS_OF_DOUBT for text in (source, translation))
    growth = math.log(size / source_size)
    lacking, invented = _shortfall(read), _shortfall(written)
    words, sizes = read + written, [word.span[1] - word.span[0] for word in written if not word.copied]
    return Signs(
        score=score,
        sureness=math.exp(2 * score),
        lacking=lacking,
        invented=invented,
        clause=max(map(_shortfall, _clauses(source)), default=0),
        gap=math.log1p(widest_gap(read)[0]),
        rarity=sum(word.rarity for word in read) / (len(read) + 1),
        length=math.log(source_size / _USUAL_LETTERS),
        growth=growth,
        excess=max(0, growth),
        token_growth=math.log((translation.tokens + _TOKENS_OF_DOUBT) / (source.tokens + _TOKENS_OF_DOUBT)),
        content_growth=math.log(_total_weight(written) / _total_weight(read)),
        copied=sum(word.copied for word in read) / (len(read) + 2),
        support=sum(word.found * (1 - word.copied) for word in words) / (len(words) + 1),
        unrelated=max(0, lacking + invented - _SHORTFALL_OF_RELATED),
        digits=sum(map(str.isdigit, translation.prose)) / (len(translation.prose) + _CHARACTERS_OF_DOUBT),
        word_size=sum(sizes) / max(1, len(sizes)),
    )


def _clauses(text: Text) -> list[list[Word]]:
    ends = [found.start() for found in _CLAUSE_END.finditer(text.prose)]
    return [list(words) for _, words in groupby(text.words, lambda word: bisect(ends, word.span[0]))]


def _total_weight(words: list[Word]) -> float:
    return _WEIGHT_OF_DOUBT + sum(word.weight for word in words)


def _shortfall(words: list[Word]) -> float:
    """The least-squares x in: found = usual - x * (usual - chance)."""
    fall, squares = 0.0, _WEIGHT_OF_DOUBT
    for word in words:
        fall += (weight := word.weight) * (word.usual - word.found)
        squares += weight * weight
    return fall / squares


def widest_gap(words: list[Word]) -> tuple[float, Range]:
    """The run of words with the most evidence of being left out, by Kadane's algorithm."""
    best, total, start = (0.0, (0, 0)), 0.0, 0
    for word in words:
        if total <= 0:
            total, start = 0, word.span[0]
        total += (weight := word.weight) * (word.chance + _GAP_LEVEL * weight - word.found)
        if total > best[0]:
            best = total, (start, word.span[1])
    return best
