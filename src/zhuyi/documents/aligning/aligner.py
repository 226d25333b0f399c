"""Pairing the sentences of some texts with those of their translations."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from zhuyi.documents.aligning.evidence import Evidence
from zhuyi.documents.aligning.search import LONGEST, Bead, Cell, best_beads
from zhuyi.documents.aligning.sentences import Sentence
from zhuyi.documents.aligning.words import RESERVED, Partners, Text, known_table, learnt_tables
from zhuyi.support.chains import longest_chain
from zhuyi.text.languages import Language

Bitext = tuple[Sequence[Sentence], Sequence[Sentence]]

_RARE = 5  # a word that is in no more sentences than this is a landmark
_LEAST_LANDMARK_SHARE = 0.3
_MOST_ROUNDS = 4
_SETTLED = 0.95  # of the pairs are as in the round before
_NEIGHBOURS = 6  # on each side
_CONVINCING = 6.0  # the evidence that a pair needs among unpaired sentences


def align_sentences(bitexts: Sequence[Bitext], source: Language, target: Language) -> list[list[Bead]]:
    """The beads of each, which hold every sentence once. What one text teaches serves them all."""
    sides = [[sentence for bitext in bitexts for sentence in bitext[side]] for side in (0, 1)]
    if not all(sides):
        return [list(_unpaired(range(len(ours)), range(len(theirs)))) for ours, theirs in bitexts]
    vocabulary: dict[str, int] = {}
    texts = [Text(side, vocabulary) for side in sides]
    size = len(vocabulary) + RESERVED
    starts = (accumulate([len(bitext[side]) for bitext in bitexts], initial=LONGEST) for side in (0, 1))
    corners = list(pairwise(zip(*starts, strict=True)))
    tables = known = [
        known_table(texts[0], texts[1], vocabulary, source, target),
        known_table(texts[1], texts[0], vocabulary, target, source),
    ]
    beads: list[Bead] = []
    for _ in range(_MOST_ROUNDS):
        if lessons := [bead for bead in beads if bead.is_pair and bead.evidence > 0]:
            tables = learnt_tables(texts, lessons, known, size)
        partners = [Partners.of(table, other, size) for table, other in zip(tables, texts[::-1], strict=True)]
        judge = Evidence(texts, partners, beads)
        paths = [
            _without_strays(best_beads(judge, _guide(texts, partners[0], first, last)))
            for first, last in corners
        ]
        before, beads = {bead[:2] for bead in beads if bead.is_pair}, list(chain.from_iterable(paths))
        pairs = {bead[:2] for bead in beads if bead.is_pair}
        if len(pairs & before) >= _SETTLED * len(pairs):
            break
    return [
        [Bead(_moved(ours, first[0]), _moved(theirs, first[1]), evidence) for ours, theirs, evidence in path]
        for path, (first, _) in zip(paths, corners, strict=True)
    ]


def _moved(sentences: range, origin: int) -> range:
    return range(sentences.start - origin, sentences.stop - origin)


def _unpaired(ours: range, theirs: range) -> Iterator[Bead]:
    yield from (Bead(range(at, at + 1), theirs[:0]) for at in ours)
    yield from (Bead(range(ours.stop, ours.stop), range(at, at + 1)) for at in theirs)


def _guide(texts: Sequence[Text], partners: Partners, first: Cell, last: Cell) -> list[Cell]:
    """A rough path through the sentences that share rare words. It finds its way past a missing chapter."""
    rows, columns = range(first[0], last[0]), range(first[1], last[1])
    words = texts[0].words_in(rows)
    _, kind_of, counts = np.unique(words, return_inverse=True, return_counts=True)
    is_rare = counts[kind_of] <= _RARE
    places, partner_counts = partners.of_each(words[is_rare])
    is_sure = partners.shares[places] >= _LEAST_LANDMARK_SHARE
    which, theirs = texts[1].find(partners.words[places[is_sure]], columns, _RARE)
    ours = texts[0].places_in(rows)[is_rare].repeat(partner_counts)[is_sure][which]
    landmarks = set(zip((ours + first[0]).tolist(), (theirs + first[1]).tolist(), strict=True))
    return [first, *longest_chain(landmarks), last]


def _without_strays(beads: list[Bead]) -> list[Bead]:
    """Among passages that have nothing to do with each other, a few sentences look alike by chance."""
    kept: list[Bead] = []
    for at, bead in enumerate(beads):
        sides = beads[max(at - _NEIGHBOURS, 0) : at], beads[at + 1 : at + 1 + _NEIGHBOURS]
        unpaired = [sum(not each.is_pair for each in side) for side in sides if side]
        if bead.is_pair and bead.evidence < _CONVINCING and min(unpaired, default=0) >= _NEIGHBOURS / 2:
            kept += _unpaired(bead.source, bead.target)
        else:
            kept.append(bead)
    return kept
