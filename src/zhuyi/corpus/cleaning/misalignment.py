"""Pairs whose sides do not belong together, found by length and punctuation alone.

A translation's length is close to a fixed multiple of its source's (Gale and Church, 1993), and a question
stays a question. One pair says little; a run of lines that all fit their neighbours better says a lot.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_SHIFTS = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5)
_FEWEST_PAIRS = 12
_WINDOW = 30
_PADDING = 8  # bytes added to every length, since the ratio of two short lengths is mostly noise
_LOOSE_SHARE = 0.05  # of good pairs, those that are free translations
_ODDS_AGAINST_CHANCE = 10.0  # nats, beyond the logarithm of the number of places a run could start
_STRANGERS_CORRELATION = 0.2
_TRUE_PAIRS_CORRELATION = 0.5
_GROSS_RATIO = 2.8
_SPREAD_PER_DEVIATION = 1.4826  # a normal distribution's, per median absolute deviation


class Run(NamedTuple):
    """Pairs `start` up to `stop`. Their targets lie `shift` lines further down; 0 if they were not found."""

    start: int
    stop: int
    shift: int


class Alignment:
    """The lengths and question marks of a corpus, and how closely its two sides agree on them."""

    def __init__(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        self._size = len(sources)
        sizes = [np.array([len(text.encode()) for text in side], dtype=float) for side in (sources, targets)]
        self._filled = [size > 0 for size in sizes]
        both = self._filled[0] & self._filled[1]
        ratio = float(np.median(sizes[1][both] / sizes[0][both])) if both.any() else 1.0
        # In the units of the shorter side, so that padding means the same on both.
        self._source = np.log(sizes[0] * min(ratio, 1) + _PADDING)
        self._target = np.log(sizes[1] / max(ratio, 1) + _PADDING)
        self._asks = [
            np.array([text.rstrip("\"'”’»“ ").endswith(("?", "？", "؟")) for text in side], dtype=bool)
            for side in (sources, targets)
        ]

    def gross_mismatches(self) -> list[int]:
        """Pairs whose length ratio is far from the corpus's own, and far beyond its usual spread."""
        if not self._size:
            return []
        gaps = np.abs(self._gaps(0))
        spread = _spread(gaps) if self._size >= _FEWEST_PAIRS else 0.0
        return [int(place) for place in np.flatnonzero(gaps > max(math.log(_GROSS_RATIO), 4 * spread))]

    def seems_unrelated(self) -> bool:
        """Whether lengths vary, yet a long source makes a long target no likelier."""
        return self._size >= 100 and self._correlation(0, self._size, 0) < _STRANGERS_CORRELATION

    def shifted_runs(self) -> list[Run]:
        if self._size < _FEWEST_PAIRS:
            return []
        # Measured in windows, because much of the corpus may be shifted: where each window fits best
        # gives the spread of true pairs, and where it fits typically, that of strangers.
        width = min(_WINDOW, self._size)
        count = self._size // width
        windows = np.unique(np.linspace(0, count - 1, 300).astype(int))
        spreads = (
            np.array(  # (shift, window)
                [
                    np.abs(self._gaps(shift))[: count * width].reshape(count, width)[windows].mean(axis=1)
                    for shift in (0, *_SHIFTS)
                ]
            )
            * math.sqrt(math.pi / 2)
        )
        close = max(float(np.median(spreads.min(axis=0))), 0.03)
        far = float(np.median(spreads))
        if far < close * 1.3:  # sorted by length, or all of one length: lengths say nothing
            return []
        in_place = self._fit(0, close, far)
        needed = _ODDS_AGAINST_CHANCE + math.log(self._size)
        found = []
        for shift in (*_SHIFTS, 0):
            gains = self._fit(shift, close, far) - in_place if shift else -in_place
            # Good pairs that are merely free come in runs too, so "fits nowhere" must be surer.
            for start, stop, gain in _best_stretches(gains, needed if shift else 2 * needed):
                found.append((gain, Run(start, stop, shift)))
        runs: list[Run] = []
        taken = np.zeros(self._size, dtype=bool)
        for _, run in sorted(found, reverse=True):
            free = np.flatnonzero(~taken[run.start : run.stop]) + run.start
            if len(free) >= _FEWEST_PAIRS and free[-1] - free[0] < len(free):
                rest = Run(int(free[0]), int(free[-1]) + 1, run.shift)
                if self._is_confirmed(rest):
                    runs.append(rest)
                    taken[free] = True
        return sorted(runs)

    def _is_confirmed(self, run: Run) -> bool:
        """A stretch of unusually wordy translations fits badly too, but its lengths still correlate."""
        in_place = self._correlation(run.start, run.stop, 0)
        if in_place > _TRUE_PAIRS_CORRELATION:
            return False
        if run.shift:
            return self._correlation(run.start, run.stop, run.shift) > in_place + _STRANGERS_CORRELATION
        return in_place < _STRANGERS_CORRELATION

    def _correlation(self, start: int, stop: int, shift: int) -> float:
        """Of the two sides' lengths; not a number, so neither high nor low, where lengths hardly vary."""
        places = np.arange(start, stop)
        sources, targets = self._source[places], self._target[(places + shift) % self._size]
        return (
            float(np.corrcoef(sources, targets)[0, 1])
            if min(sources.std(), targets.std()) > 0.1
            else math.nan
        )

    def _gaps(self, shift: int) -> Floats:
        gaps: Floats = np.roll(self._target, -shift) - self._source
        return np.where(self._filled[0] & np.roll(self._filled[1], -shift), gaps, 0.0)

    def _fit(self, shift: int, close: float, far: float) -> Floats:
        """For each source, the log odds that the target `shift` lines down is its own, not a stranger's."""
        squares = self._gaps(shift) ** 2
        odds = far / close * np.exp(squares / (2 * far**2) - squares / (2 * close**2))
        asks = np.roll(self._asks[1], -shift)
        questions = [float(side.mean()) for side in self._asks]
        if min(questions) > 0.02 and min(questions) > max(questions) * 0.7:
            chance = np.where(asks, questions[1], max(1 - questions[1], 0.02))
            odds *= np.where(self._asks[0] == asks, 0.97, 0.03) / chance
        fit: Floats = np.log(_LOOSE_SHARE + (1 - _LOOSE_SHARE) * odds)
        return np.where(self._filled[0] & np.roll(self._filled[1], -shift), fit, 0.0)


def _spread(distances: Floats) -> float:
    return float(np.median(distances)) * _SPREAD_PER_DEVIATION


def _best_stretches(gains: Floats, needed: float) -> Iterator[tuple[int, int, float]]:
    """Separate stretches whose gains add up to more than `needed`."""
    totals = np.concatenate(([0.0], np.cumsum(gains)))
    if (totals - np.minimum.accumulate(totals)).max() <= needed:
        return
    start = peak = 0
    running = totals.tolist()
    for place, total in enumerate([*running, -math.inf]):
        if total <= running[start] or total < running[peak] - needed:
            if running[peak] - running[start] > needed:
                yield start, peak, running[peak] - running[start]
            start = peak = place
        elif total > running[peak]:
            peak = place
