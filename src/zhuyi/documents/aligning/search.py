"""The best way to pair two rows of sentences in order, found by dynamic programming in a band.

Cell (i, j) stands for "all before source sentence i and target sentence j is settled". Only the cells near
a guide are searched, so the work grows with the length of the texts and not with its square.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Cell = tuple[int, int]
Scores = NDArray[np.float64]

# How many source sentences and target sentences make one pair.
SHAPES = ((1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1), (2, 3), (3, 2), (1, 4), (4, 1))
LONGEST = max(map(max, SHAPES))

_TILE_ROWS = 32
_LEAST_MARGIN, _MOST_MARGIN = 12, 400  # sentences on either side of the guide
_FREE_CELLS = 20_000  # a short text can afford a wider margin
_ROWS, _COLUMNS = np.array(SHAPES).T
_AFTER_PAIR, _SOURCE_SKIPPED, _TARGET_SKIPPED = range(3)


class Bead(NamedTuple):
    """Sentences that translate each other, or one sentence and no counterpart."""

    source: range
    target: range
    evidence: float = 0  # the log of how much likelier they are as a translation than by chance

    @property
    def is_pair(self) -> bool:
        return bool(self.source and self.target)


class Judge(Protocol):
    """All its scores are logs of probabilities, or of their ratios."""

    shape_scores: Scores  # for each of SHAPES
    gap_score: float  # once for each run of unpaired sentences
    skip_score: float  # for each sentence in the run

    def evidence(self, rows: range, columns: range, /) -> Scores:
        """[shapes, rows, columns], for the pair that ends at each cell."""
        ...


class _Tile(NamedTuple):
    """How each cell of a rectangle was best reached."""

    rows: range
    columns: range
    shapes: NDArray[np.int8]  # by a pair
    evidence: NDArray[np.float32]  # for that pair
    skips: NDArray[np.int8]  # in a run of unpaired sentences
    is_skip_better: NDArray[np.bool_]


def best_beads(judge: Judge, guide: Sequence[Cell], margin: int = 0) -> list[Bead]:
    """From the guide's first cell to its last. Where the path runs against the band, that part is widened."""
    first, last = guide[0], guide[-1]
    margin = margin or max(_LEAST_MARGIN, _FREE_CELLS // (last[0] - first[0] + 1))
    tiles = list(_fill(judge, _band(guide, margin), first))
    beads = _trace(tiles, first, last)
    if margin >= _MOST_MARGIN:
        return beads

    def is_cramped(bead: Bead) -> bool:
        columns = tiles[(bead.source.stop - first[0]) // _TILE_ROWS].columns
        return any(
            abs(bead.target.stop - edge) < LONGEST and edge not in (first[1], last[1])
            for edge in (columns[0], columns[-1])
        )

    stretches: list[list[int]] = []
    for at in (at for at, bead in enumerate(beads) if is_cramped(bead)):
        start, stop = max(at - 8 * margin, 0), at + 8 * margin
        if stretches and start <= stretches[-1][1]:
            stretches[-1][1] = stop
        else:
            stretches.append([start, stop])
    for start, stop in reversed(stretches):
        ends = [(bead.source.stop, bead.target.stop) for bead in beads[start:stop]]
        path = [(beads[start].source.start, beads[start].target.start), *ends]
        beads[start:stop] = best_beads(judge, path, 3 * margin)
    return beads


def _band(guide: Sequence[Cell], margin: int) -> Iterator[tuple[range, range]]:
    (top, left), (bottom, right) = guide[0], guide[-1]
    rows, columns = np.array(guide).T
    for start in range(top, bottom + 1, _TILE_ROWS):
        stop = min(start + _TILE_ROWS, bottom + 1)
        low, high = np.interp([start - margin / 2, stop + margin / 2], rows, columns, left, right)
        yield range(start, stop), range(max(int(low) - margin, left), min(int(high) + margin, right) + 1)


def _fill(judge: Judge, band: Iterator[tuple[range, range]], first: Cell) -> Iterator[_Tile]:
    # The best scores of any path, and of one that has paid for a gap, with a border above and to the left.
    scores, left = np.full((2, LONGEST, 0), -np.inf), first[1]
    for rows, columns in band:
        size = len(rows), len(columns)
        above = scores[:, -LONGEST:, columns.start - left :]
        scores, left = np.full((2, LONGEST + size[0], LONGEST + size[1]), -np.inf), columns.start
        scores[:, :LONGEST, : above.shape[2]] = above
        best, in_gap = scores
        evidence = judge.evidence(rows, columns)
        gains = evidence + judge.shape_scores[:, None, None]
        origins = LONGEST + np.arange(size[1]) - _COLUMNS[:, None] - _ROWS[:, None] * best.shape[1]
        slope = judge.skip_score * np.arange(size[1])
        shapes, skips, is_skip_better = np.zeros(size, np.int8), np.zeros(size, np.int8), np.zeros(size, bool)
        for row in range(size[0]):
            at = LONGEST + row
            candidates = best.take(origins + at * best.shape[1]) + gains[:, row]
            shapes[row], paired = candidates.argmax(0), candidates.max(0)
            if rows[row] == first[0]:
                paired[0] = 0
            opened, down = paired + judge.gap_score, in_gap[at - 1, LONGEST:] + judge.skip_score
            entered = np.maximum(opened, down) - slope
            along = np.maximum.accumulate(entered)
            skips[row] = np.where(along > entered, _TARGET_SKIPPED, down > opened)
            in_gap[at, LONGEST:] = along + slope
            is_skip_better[row] = in_gap[at, LONGEST:] > paired
            best[at, LONGEST:] = np.maximum(paired, in_gap[at, LONGEST:])
        chosen = np.take_along_axis(evidence, shapes[None], 0)[0].astype(np.float32)
        yield _Tile(rows, columns, shapes, chosen, skips, is_skip_better)


def _trace(tiles: list[_Tile], first: Cell, last: Cell) -> list[Bead]:
    beads: list[Bead] = []
    (row, column), is_in_gap = last, False
    while (row, column) != first:
        tile = tiles[(row - first[0]) // _TILE_ROWS]
        cell = row - tile.rows.start, column - tile.columns.start
        is_in_gap = bool((is_in_gap or tile.is_skip_better[cell]) and tile.skips[cell] != _AFTER_PAIR)
        if is_in_gap:
            (down, along), evidence = (1, 0) if tile.skips[cell] == _SOURCE_SKIPPED else (0, 1), 0.0
        else:
            (down, along), evidence = SHAPES[int(tile.shapes[cell])], float(tile.evidence[cell])
        beads.append(Bead(range(row - down, row), range(column - along, column), evidence))
        row, column = row - down, column - along
    return beads[::-1]
