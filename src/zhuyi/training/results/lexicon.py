"""The lexicon that a trained model carries, by which its translations are judged."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from zhuyi.corpus.lexicon import Lexicon
from zhuyi.corpus.pairs import Pair
from zhuyi.models.lexicon_file import Entry, lexicon_bytes
from zhuyi.text.stems import stems
from zhuyi.translation.confidence.support import simplified, support_of

FEWEST_PAIRS, MOST_PAIRS = 2000, 1_000_000

_MOST_HELD_OUT = 60_000
_MOST_WORDS = 24_000  # of each language; with their partners, they take some 2 MB
_MOST_PARTNERS = 16
_LEAST_STRENGTH = 0.02
_LEAST_COUNT = 1.5  # more than one pair can give
_GUESS_WEIGHT = 3  # occurrences

Stems = tuple[list[str], list[str]]


def counted_lexicon(pairs: Sequence[Pair], source: str, target: str) -> bytes:
    """Each word's usual support is measured on pairs that were not counted, as a translation will be."""
    ids: dict[str, int] = {}
    sides = ((stems(simplified(pair.source)), stems(simplified(pair.target))) for pair in pairs)
    every, held_out = max(5, len(pairs) // _MOST_HELD_OUT), []

    def numbered() -> Iterator[tuple[list[int], list[int]]]:
        for number, (one, other) in enumerate(sides):
            if number % every == 0:
                held_out.append((one, other))
            elif one and other:
                yield [ids.setdefault(s, len(ids)) for s in one], [ids.setdefault(s, len(ids)) for s in other]

    examples = list(numbered())
    lexicon = Lexicon(examples, len(ids))
    entries = {}
    for side, direction in enumerate((f"{source}-{target}", f"{target}-{source}")):
        occurrences = Counter(word for example in examples for word in example[side])
        for word, entry in _entries(lexicon, side, list(ids), occurrences, held_out):
            entries[direction, word] = entry
    return lexicon_bytes(entries)


def _partners(lexicon: Lexicon, side: int, words: list[str]) -> dict[str, dict[str, float]]:
    """strength(w, v) = max(p(v | w), p(w | v)), so that a rare word may also vouch for a common one."""
    *tokens, counts = lexicon.entries()
    own, other = tokens[side], tokens[1 - side]
    forwards = counts / (lexicon.totals[side][own] + 1)
    strengths = np.maximum(forwards, counts / (lexicon.totals[1 - side][other] + 1))
    kept = np.flatnonzero((strengths >= _LEAST_STRENGTH) & (counts >= _LEAST_COUNT))
    kept = kept[np.argsort(-(forwards * strengths)[kept], kind="stable")]
    partners: dict[str, dict[str, float]] = defaultdict(dict)
    for word, partner, strength in zip(
        *(each[kept].tolist() for each in (own, other, strengths)), strict=True
    ):
        if len(partners[words[word]]) < _MOST_PARTNERS:
            partners[words[word]][words[partner]] = strength
    return partners


def _entries(
    lexicon: Lexicon, side: int, words: list[str], occurrences: Counter[int], held_out: list[Stems]
) -> Iterator[tuple[str, Entry]]:
    partners = _partners(lexicon, side, words)
    sums: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0])  # occurrences, true support, chance support
    for number, pair in enumerate(held_out):
        true, strange = set(pair[1 - side]), set(held_out[number - len(held_out) // 2][1 - side])
        for word in pair[side]:
            totals = sums[word]
            totals[0] += 1
            totals[1] += support_of(word, partners[word], true)
            totals[2] += support_of(word, partners[word], strange)
    for index, count in occurrences.most_common(_MOST_WORDS):
        if partners[word := words[index]]:
            seen, true_sum, chance_sum = sums[word]
            guess = 0.7 * support_of(word, partners[word], partners[word]) * count / (count + 10)
            usual = (true_sum + _GUESS_WEIGHT * guess) / (seen + _GUESS_WEIGHT)
            yield word, Entry(count, usual, chance_sum / (seen + _GUESS_WEIGHT), partners[word])
