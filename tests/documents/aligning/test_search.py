from functools import cache

import numpy as np
import pytest

from zhuyi.documents.aligning.search import SHAPES, best_beads


class Judge:
    gap_score, skip_score = -2.0, -0.4
    shape_scores = np.linspace(0, -3, len(SHAPES))

    def __init__(self, scores):
        self.scores, self.cells = scores, 0

    def evidence(self, rows, columns):
        self.cells += len(rows) * len(columns)
        return self.scores(np.array(rows)[:, None], np.array(columns))

    def total(self, beads):
        total, was_pair = 0, True
        for bead in beads:
            if bead.is_pair:
                total += bead.evidence + self.shape_scores[SHAPES.index((len(bead.source), len(bead.target)))]
            else:
                total += self.skip_score + self.gap_score * was_pair
            was_pair = bead.is_pair
        return total


def along(path):
    """Evidence only for the pairs of one sentence each that `path` gives."""

    def scores(rows, columns):
        found = np.full((len(SHAPES), len(rows), len(columns)), -5.0)
        found[0] = np.where(columns == path(rows), 5, -5)
        return found

    return Judge(scores)


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_an_exhaustive_search(seed):
    chance = np.random.default_rng(seed)
    height, width = chance.integers(0, 75, 2).tolist()
    table = chance.normal(-2, 2, (len(SHAPES), height + 8, width + 6))
    judge = Judge(lambda rows, columns: table[:, rows, columns])

    @cache
    def best(row, column, in_gap):
        if (row, column) == (height, width):
            return 0
        skip = judge.skip_score + judge.gap_score * (not in_gap)
        moves = [(1, 0, skip, True), (0, 1, skip, True)] + [
            (down, right, judge.shape_scores[at] + table[at, row + down + 7, column + right + 5], False)
            for at, (down, right) in enumerate(SHAPES)
            if row + down <= height and column + right <= width
        ]
        return max(
            gain + best(row + down, column + right, gap)
            for down, right, gain, gap in moves
            if row + down <= height and column + right <= width
        )

    beads = best_beads(judge, [(7, 5), (height + 7, width + 5)])
    assert judge.total(beads) == pytest.approx(best(0, 0, False), abs=1e-3)
    assert [at for bead in beads for at in bead.source] == list(range(7, height + 7))
    assert [at for bead in beads for at in bead.target] == list(range(5, width + 5))


def test_the_band_widens_where_the_path_leaves_it():
    judge = along(lambda rows: np.where(rows <= 1000, rows, rows + 150))
    beads = best_beads(judge, [(0, 0), (2000, 2150)])
    assert sum(bead.evidence > 0 for bead in beads) == 2000


def test_the_work_grows_with_the_length_and_not_its_square():
    short, long = along(lambda rows: rows), along(lambda rows: rows)
    best_beads(short, [(0, 0), (2000, 2000)])
    best_beads(long, [(0, 0), (8000, 8000)])
    assert long.cells < 4.2 * short.cells
