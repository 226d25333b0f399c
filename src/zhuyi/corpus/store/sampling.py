"""How much of a corpus there is time to prepare."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from zhuyi.corpus.cleaning.cleaner import clean_pairs
from zhuyi.corpus.pairs import Pair
from zhuyi.parsers.archives import COMPRESSED_SUFFIXES
from zhuyi.text.languages import Language

_RUN = 50  # pairs that are kept or passed over together, because a shifted line shows only among neighbours
_PROBE_PAIRS = 20_000
_USUAL_EXPANSION = 3.5  # of compressed prose
_PREPARING_PER_CLEANING = 8  # with hashing, meanings and encoding; learning the vocabulary is apart


class Sample(msgspec.Struct, frozen=True):
    every: int = 1  # one run of pairs in so many is kept
    limit: int | None = None  # of the pairs that are read at all

    def of(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        numbered = enumerate(islice(pairs, self.limit))
        return (pair for index, pair in numbered if index // _RUN % self.every == 0)

    def __str__(self) -> str:
        whole = "its pairs" if self.limit is None else f"its first {self.limit:,} pairs"
        return whole if self.every == 1 else f"1 in {self.every} of {whole}"


WHOLE = Sample()


def affordable_sample(
    pairs: Iterator[Pair], files: Sequence[Path], languages: tuple[Language, Language], seconds: float
) -> tuple[Sample, float]:
    """It and its cost in seconds, from the files' size and how fast some pairs are read and cleaned."""
    first = list(islice(pairs, _PROBE_PAIRS))
    started = time.perf_counter()
    probe = list(islice(pairs, _PROBE_PAIRS))  # the first were slowed by guessing the format
    reading = (time.perf_counter() - started) / _PROBE_PAIRS
    if len(probe) < _PROBE_PAIRS:
        return WHOLE, 0
    clean_pairs(first[:200], *languages)  # loads the language detector
    started = time.perf_counter()
    clean_pairs(probe, *languages)
    preparing = _PREPARING_PER_CLEANING * (time.perf_counter() - started) / _PROBE_PAIRS
    pair_bytes = sum(len(f"{source}\t{target}\n".encode(errors="replace")) for source, target, _ in probe)
    total = _PROBE_PAIRS * sum(map(_unpacked_size, files)) / pair_bytes
    return fitting_sample(total, reading, preparing, seconds), min(seconds, total * (reading + preparing))


def fitting_sample(total: float, reading: float, preparing: float, seconds: float) -> Sample:
    """For about `total` pairs that take so many seconds each. Reading may take half of the time.

    Both numbers are powers of two, so that the next run is likely to find the same sample in the cache.
    """
    if total * (reading + preparing) <= seconds:
        return WHOLE
    readable = 2 ** int(math.log2(max(2 * _PROBE_PAIRS, seconds / 2 / reading)))
    limit = readable if total * reading > seconds / 2 and readable < total else None
    read = limit or total
    affordable = max(_PROBE_PAIRS, (seconds - read * reading) / preparing)
    return Sample(2 ** max(0, math.ceil(math.log2(read / affordable))), limit)


def _unpacked_size(file: Path) -> float:
    is_packed = file.name.lower().endswith((*COMPRESSED_SUFFIXES, ".zip"))
    return file.stat().st_size * (_USUAL_EXPANSION if is_packed else 1)
