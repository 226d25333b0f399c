"""Two texts as numbered words, and which of those words translate each other."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from zhuyi.corpus.lexicon import Ids, Lexicon, Numbers
from zhuyi.documents.aligning.search import LONGEST, Bead
from zhuyi.documents.aligning.sentences import Sentence
from zhuyi.models.folder import ModelFolder
from zhuyi.models.store.lookup import BUILTIN
from zhuyi.text.languages import Language
from zhuyi.text.stems import MOST_STEMS, stems
from zhuyi.translation.confidence.support import simplified

# For each word, its partners in the other text, and how likely a translation is to have each in its place.
Table = dict[int, dict[int, float]]

_NOTHING = 0  # a word of every sentence, so that none is empty; and the partner of a word that has none
_ABSENT = 1  # stands for every partner that neither text has
RESERVED = 2
_ACCENT = re.compile("[\u0300-\u036f]")
_SIGN = re.compile(r'[?!:("%]')
# Numbers, and the times of cues. Where most are in both texts, one that is not tells against any pair.
_CARRIED_OVER = re.compile(r"\d"), re.compile("<second ")
_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」", '"'))
_UNSEEN_WORDS = 200  # in a short text, a word that occurs once is rarer than that suggests

_SURE = 0.85  # no word has its partner more often than this, for translators are free
_SAME_WORD = 0.7  # a name, number or code is carried over
_MOST_PARTNERS = 8
_LEAST_SHARE = 0.02
_LEARNT_AFTER = 8  # occurrences, at which what the texts show of a word weighs as much as what was known
_MOST_LESSONS = 6000  # pairs to learn from


def words_of(sentence: Sentence) -> list[str]:
    """Without accents, a word is more often the same in both languages."""
    text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", sentence.text)))
    signs = _SIGN.findall(text.translate(_QUOTES))
    return list(dict.fromkeys([*stems(simplified(text)), *signs, *sentence.clues]))[:MOST_STEMS]


class Text:
    """One side. It begins with LONGEST blank sentences, so that every pair has a place to start."""

    def __init__(self, sentences: Sequence[Sentence], vocabulary: dict[str, int]) -> None:
        numbered = [
            [_NOTHING, *(vocabulary.setdefault(word, len(vocabulary) + RESERVED) for word in words)]
            for words in chain([[]] * LONGEST, map(words_of, sentences))
        ]
        self.words: Ids = np.fromiter(chain.from_iterable(numbered), np.int64)
        self.starts: Ids = np.cumsum([0, *map(len, numbered)])  # of each sentence in `words`
        self.offsets: Ids = np.cumsum([0] + [1] * LONGEST + [each.length for each in sentences])
        # For each place between two sentences, whether a paragraph ends there.
        self.breaks: Ids = np.array([1] * (LONGEST + 1) + [each.is_last for each in sentences], np.int64)

    def words_in(self, sentences: range) -> Ids:
        return self.words[self.starts[sentences.start] : self.starts[sentences.stop]]

    def places_in(self, sentences: range) -> Ids:
        """For each of those words, which of the sentences it is in, from 0."""
        sizes = np.diff(self.starts[sentences.start : sentences.stop + 1])
        return np.arange(len(sentences)).repeat(sizes)

    def find(self, words: Ids, sentences: range, most: int | None = None) -> tuple[Ids, Ids]:
        """Each time that one of `words` is in one of the sentences: which it is, and in which, from 0.

        A word that is in more than `most` of them is passed over.
        """
        present = self.words_in(sentences)
        order = present.argsort(kind="stable")
        starts, stops = present[order].searchsorted(words), present[order].searchsorted(words, "right")
        counts = (stops - starts) * (stops - starts <= (most or len(sentences)))
        return np.arange(len(words)).repeat(counts), self.places_in(sentences)[order[_spread(starts, counts)]]

    def length_of(self, sentences: range) -> int:
        return int(self.offsets[sentences.stop] - self.offsets[sentences.start])


class Partners(NamedTuple):
    """A `Table` as arrays. The partners of word w are `words[starts[w] : starts[w + 1]]`."""

    starts: Ids
    words: Ids
    shares: Numbers
    lifts: Numbers  # each share over the partner's frequency in its text
    missing: Numbers  # [words] how likely a translation is to have none of them

    @classmethod
    def of(cls, table: Table, other: Text, size: int) -> "Partners":
        rows = [table.get(word) or {_NOTHING: 0.0} for word in range(size)]
        words = np.fromiter(chain.from_iterable(rows), np.int64)
        shares = np.fromiter(chain.from_iterable(row.values() for row in rows), np.float64)
        starts = np.cumsum([0, *map(len, rows)])
        totals = np.add.reduceat(shares, starts[:-1])
        shares *= (_SURE / np.maximum(totals, _SURE)).repeat(np.diff(starts))
        frequencies = np.bincount(other.words, minlength=size).clip(1) / (len(other.words) + _UNSEEN_WORDS)
        return cls(starts, words, shares, shares / frequencies[words], 1 - totals.clip(max=_SURE))

    def of_each(self, words: Ids) -> tuple[Ids, Ids]:
        """The places of all the partners of `words`, and how many each word has."""
        counts = self.starts[words + 1] - self.starts[words]
        return _spread(self.starts[words], counts), counts


def _spread(starts: Ids, counts: Ids) -> Ids:
    """The ranges that have these starts and lengths, one after another."""
    places: Ids = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
    return places


def known_table(own: Text, other: Text, vocabulary: dict[str, int], *languages: Language) -> Table:
    """What needs no learning: a word that both texts have, and the built-in lexicon where it serves."""
    direction = "-".join(language.code for language in languages)
    lexicon = ModelFolder(BUILTIN).lexicon if direction in ("en-zh", "zh-en") else None
    ours, theirs = set(own.words.tolist()), set(other.words.tolist())
    table: Table = {}
    for word, number in vocabulary.items():
        if number not in ours:
            continue
        row = table[number] = {}
        if lexicon and (entry := lexicon.entry(direction, word)):
            total = max(sum(entry.partners.values()), 1)
            for partner, strength in _strongest(entry.partners.items()):
                found = vocabulary.get(partner, _ABSENT)
                row[found] = row.get(found, 0) + entry.usual * strength / total
        if number in theirs:
            row[number] = max(row.get(number, 0), _SAME_WORD * (1 - sum(row.values())))
    for pattern in _CARRIED_OVER:
        own_kind = [number for word, number in vocabulary.items() if number in ours and pattern.match(word)]
        shared = sum(number in theirs for number in own_kind) / (len(own_kind) + 1)
        for number in own_kind:
            table[number] = table[number] or {_ABSENT: shared}
    return table


def _strongest(partners: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    return sorted(partners, key=lambda partner: -partner[1])[:_MOST_PARTNERS]


def learnt_tables(
    texts: Sequence[Text], beads: Sequence[Bead], known: Sequence[Table], size: int
) -> list[Table]:
    """`known`, with what these pairs show."""
    lessons = beads[:: len(beads) // _MOST_LESSONS + 1]
    pairs = [
        (texts[0].words_in(bead.source).tolist(), texts[1].words_in(bead.target).tolist()) for bead in lessons
    ]
    *links, counts = Lexicon(pairs, size).entries()
    tables = []
    for side, before in enumerate(known):
        seen = np.bincount([word for pair in pairs for word in pair[side]], minlength=size)
        own, other = links[side], links[1 - side]
        # Each link counts one less, or a wrong pair would bear itself out.
        shares = (counts - 1) / np.maximum(seen[own] - 0.5, 1)
        kept = (shares >= _LEAST_SHARE) & (own != _NOTHING) & (other != _NOTHING)
        learnt: Table = defaultdict(dict)
        for word, partner, share in zip(own[kept], other[kept], shares[kept], strict=True):
            learnt[int(word)][int(partner)] = float(share)
        table = dict(before)
        for word, row in learnt.items():
            old = before.get(word, {})
            trust = seen[word] / (seen[word] + _LEARNT_AFTER) if old else 1
            table[word] = {
                partner: trust * row.get(partner, 0) + (1 - trust) * old.get(partner, 0)
                for partner in row | old
            }
        tables.append(table)
    return tables
