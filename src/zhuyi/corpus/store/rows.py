"""Rows of unequal length on disk: the numbers in one file, and where each row ends in another."""

from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

Indices = NDArray[np.int64]

# Files are mapped for this many rows at a time, so that their pages never pile up in the process.
_ROWS_PER_MAPPING = 2048


def append_rows(path: Path, rows: Sequence[bytes] | Sequence[list[int]], dtype: DTypeLike) -> None:
    are_bytes = np.dtype(dtype) == np.uint8
    content = b"".join(rows) if are_bytes else np.fromiter(chain.from_iterable(rows), dtype).tobytes()  # type: ignore[arg-type]
    with path.open("ab") as file, _ends_file(path).open("ab") as ends:
        start = file.tell() // np.dtype(dtype).itemsize
        file.write(content)
        ends.write((start + np.cumsum(list(map(len, rows)), dtype=np.int64)).tobytes())


def _ends_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.ends")


def _mapped(path: Path, dtype: DTypeLike) -> NDArray[np.integer]:
    return np.asarray(np.memmap(path, dtype, "r")) if path.stat().st_size else np.empty(0, dtype)


def is_whole(path: Path, dtype: DTypeLike, count: int) -> bool:
    try:
        ends = _mapped(_ends_file(path), np.int64)
        return len(ends) == count and int(ends[-1] if count else 0) == len(_mapped(path, dtype))
    except (OSError, ValueError):
        return False


class Rows:
    """The rows of several files, numbered through. They are memory-mapped, and read only when asked for."""

    def __init__(self, paths: Sequence[Path], dtype: DTypeLike) -> None:
        self._paths, self._dtype = paths, dtype
        counts = [_ends_file(path).stat().st_size // 8 for path in paths]
        self.firsts = np.cumsum([0, *counts])  # each file's first row, and then the total

    def lengths(self) -> NDArray[np.int32]:
        ends = (_mapped(_ends_file(path), np.int64) for path in self._paths)
        return np.concatenate([np.diff(each, prepend=0).astype(np.int32) for each in ends])

    def take(self, indices: Indices) -> list[NDArray[np.integer]]:
        found = {}
        wanted = np.unique(indices)
        for path, first, last in zip(self._paths, self.firsts, self.firsts[1:], strict=False):
            own = wanted[(first <= wanted) & (wanted < last)]
            for at in range(0, len(own), _ROWS_PER_MAPPING):
                some = own[at : at + _ROWS_PER_MAPPING]
                values, ends = _mapped(path, self._dtype), _mapped(_ends_file(path), np.int64)
                starts, stops = np.where(some > first, ends[some - first - 1], 0), ends[some - first]
                for index, start, stop in zip(some.tolist(), starts.tolist(), stops.tolist(), strict=True):
                    found[index] = values[start:stop].copy()
        return [found[index] for index in indices.tolist()]

    def texts(self, indices: Indices) -> list[str]:
        return [row.tobytes().decode() for row in self.take(indices)]


def run_of_texts(path: Path, start: int, stop: int) -> list[str]:
    """Consecutive rows of one file, which is far quicker than taking each."""
    ends = _mapped(_ends_file(path), np.int64)
    bounds = np.concatenate([ends[start - 1 : start] if start else [0], ends[start:stop]])
    content = _mapped(path, np.uint8)[bounds[0] : bounds[-1]].tobytes()
    return [content[a:b].decode() for a, b in pairwise((bounds - bounds[0]).tolist())]
