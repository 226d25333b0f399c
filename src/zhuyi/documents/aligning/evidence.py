"""How much likelier some sentences are to be a translation than to have met by chance.

Three things tell: their words, their lengths (Gale and Church, 1993), and where paragraphs end. How much
each tells of these two texts is measured on an earlier alignment of them (Moore, 2002).
"""

import statistics
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from zhuyi.corpus.lexicon import Ids
from zhuyi.documents.aligning.search import LONGEST, SHAPES, Bead, Scores
from zhuyi.documents.aligning.words import Partners, Text

# Words are not independent witnesses, and each is heard from both sides.
_WEIGHT_OF_WORDS = 0.5
_USUAL_SHAPES = np.array([0.86, 0.045, 0.045, 0.004, 0.005, 0.005, 0.0005, 0.0005, 0.001, 0.001])
_USUAL_GAPS = 0.04
_GAP_GOES_ON = 0.7
_USUAL_SPREAD = 0.17  # of the log of the ratio of lengths, in a long sentence
_SHORT = 30  # characters, at which its variance is double that
_TAILS = 10  # the degrees of freedom of Student's t: some translations are far longer or shorter
_USUAL_BREAKS = 0.6  # how far paragraphs end together, from 0 for by chance to 1 for always
_ACROSS_PARAGRAPHS = -1.0  # for a pair that joins two, until these texts show that it is usual
_EXPERIENCE = 30  # the usual figures weigh as much as this many pairs


class Evidence:
    def __init__(self, texts: Sequence[Text], partners: Sequence[Partners], earlier: Sequence[Bead]) -> None:
        self._texts, self._partners = texts, partners
        pairs = [bead for bead in earlier if bead.is_pair]
        shapes = [SHAPES.index((len(bead.source), len(bead.target))) for bead in pairs]
        gaps = sum(before.is_pair and not bead.is_pair for before, bead in pairwise(earlier))
        counts = np.bincount(np.array(shapes, int), minlength=len(SHAPES)) + _EXPERIENCE * _USUAL_SHAPES
        self.shape_scores: Scores = np.log(counts / counts.sum())
        self.gap_score = float(np.log((gaps + _EXPERIENCE * _USUAL_GAPS) / counts.sum()))
        self.skip_score = float(np.log(_GAP_GOES_ON))
        self._measure_lengths(pairs)
        self._measure_breaks(pairs)

    def _measure_lengths(self, pairs: Sequence[Bead]) -> None:
        source, target = self._texts
        lengths = [np.diff(text.offsets[LONGEST:]) for text in self._texts]
        self._chance_spread = max(float(np.log(np.concatenate(lengths)).std()), 2 * _USUAL_SPREAD)
        # A missing chapter spoils the first guess, and sentences that are cut differently spoil the second.
        guesses = lengths[1].sum() / lengths[0].sum(), lengths[1].mean() / lengths[0].mean(), 1
        self._log_ratio, self._spread = float(np.log(statistics.median(guesses))), _USUAL_SPREAD
        if len(pairs) >= _EXPERIENCE:
            ours, theirs = np.array([(source.length_of(s), target.length_of(t)) for s, t, _ in pairs]).T
            self._log_ratio = float(np.log(theirs.sum() / ours.sum()))
            errors = np.abs(np.log(theirs / ours) - self._log_ratio) / _looseness(ours, theirs)
            # Most of this distribution is within its scale. Copied text would make that seem to be 0.
            self._spread = max(float(np.quantile(errors, 0.63)), _USUAL_SPREAD / 2)

    def _measure_breaks(self, pairs: Sequence[Bead]) -> None:
        source, target = self._texts
        ours, theirs = ((np.bincount(text.breaks, minlength=2) + 0.5) for text in self._texts)
        ours, theirs = ours / ours.sum(), theirs / theirs.sum()
        chance, both = np.outer(ours, theirs), min(ours[1], theirs[1])
        closest = np.array([[1 - ours[1] - theirs[1] + both, theirs[1] - both], [ours[1] - both, both]])
        ends = _EXPERIENCE * (_USUAL_BREAKS * closest + (1 - _USUAL_BREAKS) * chance)
        for bead in pairs:
            ends[source.breaks[bead.source.stop], target.breaks[bead.target.stop]] += 1
        self._end_scores = np.log(ends / np.outer(ends.sum(1), ends.sum(0)) * ends.sum())
        self._inner_scores = []  # of a place inside a pair, by whether a paragraph ends there
        for side, (text, usual) in enumerate(zip(self._texts, (ours, theirs), strict=True)):
            inner = [text.breaks[place] for bead in pairs for place in (bead.source, bead.target)[side][1:]]
            counts = np.bincount(np.array(inner, int), minlength=2) + _EXPERIENCE / 10 * usual
            scores = np.log(counts / counts.sum() / usual).clip(max=0)
            scores[1] += _ACROSS_PARAGRAPHS * _EXPERIENCE / (_EXPERIENCE + len(pairs))
            self._inner_scores.append(scores)

    def evidence(self, rows: range, columns: range, /) -> Scores:
        cells = np.array(rows), np.array(columns)
        forwards, backwards = self._own_evidence(0, rows, columns), self._own_evidence(1, columns, rows)
        ours, theirs = (_sums(text.offsets, at) for text, at in zip(self._texts, cells, strict=True))
        source, target = self._texts
        scores = np.empty((len(SHAPES), len(rows), len(columns)))
        for shape, (down, along) in enumerate(SHAPES):
            scores[shape] = forwards[down - 1][along - 1] + backwards[along - 1][down - 1].T
            scores[shape] += self._length_evidence(ours[down - 1][:, None], theirs[along - 1])
        scores += self._end_scores[source.breaks[cells[0]][:, None], target.breaks[cells[1]]]
        return scores

    def _length_evidence(self, ours: Ids, theirs: Ids) -> Scores:
        spread = self._spread * _looseness(ours, theirs)
        errors = (np.log(theirs) - np.log(ours) - self._log_ratio) / spread
        fit: Scores = np.log(1.5 * self._chance_spread / spread)  # the peak over the usual chance density
        fit -= (_TAILS + 1) / 2 * np.log1p(errors**2 / _TAILS)
        return fit

    def _own_evidence(self, side: int, cells: range, other_cells: range) -> list[Scores]:
        """What one side's sentences say: [how many of them][how many of the others, cells, other cells]."""
        sentences = range(cells.start - LONGEST, cells[-1])
        each = self._word_evidence(side, sentences, other_cells)
        inner = self._inner_scores[side][self._texts[side].breaks[sentences.start + 1 : cells.stop], None]
        totals = [each[:, LONGEST - 1 :]]
        for back in range(2, LONGEST + 1):
            earlier = slice(LONGEST - back, 1 - back)
            totals.append(totals[-1] + each[:, earlier] + inner[earlier])
        return totals

    def _word_evidence(self, side: int, sentences: range, other_cells: range) -> Scores:
        """[how many of the others, sentences, other cells]. A word has a partner there, or is missed."""
        own, other, partners = self._texts[side], self._texts[1 - side], self._partners[side]
        others = range(other_cells.start - LONGEST, other_cells[-1])
        kinds, kind_of = np.unique(own.words_in(sentences), return_inverse=True)
        places, counts = partners.of_each(kinds)
        which, where = other.find(partners.words[places], others)
        slots = np.arange(len(kinds)).repeat(counts)[which] * len(others) + where
        lifts = np.bincount(slots, partners.lifts[places][which], len(kinds) * len(others))
        lifts = (lifts.reshape(len(kinds), -1) / partners.missing[kinds, None]).astype(np.float32)
        sizes = _sums(other.starts, np.array(other_cells)).astype(np.float32)
        starts = own.starts[sentences.start : sentences.stop] - own.starts[sentences.start]
        missed = np.add.reduceat(np.log(partners.missing[kinds])[kind_of], starts)[:, None]
        found, scores = np.zeros((len(kinds), len(other_cells)), np.float32), []
        for back in range(1, LONGEST + 1):
            found += lifts[:, LONGEST - back :][:, : len(other_cells)]
            scores.append(missed + np.add.reduceat(np.log1p(found / sizes[back - 1])[kind_of], starts))
        return np.asarray(_WEIGHT_OF_WORDS * np.array(scores))


def _sums(running: Ids, cells: Ids) -> Ids:
    """[LONGEST, cells]: the total of the last sentence before each cell, of the last two, and so on."""
    return np.asarray(running[cells] - running[cells - np.arange(1, LONGEST + 1)[:, None]])


def _looseness(ours: Ids, theirs: Ids) -> Scores:
    return np.asarray(np.sqrt(1 + 2 * _SHORT / (ours + theirs)))
