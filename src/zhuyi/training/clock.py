"""A run's working time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_STALL_SECONDS = 15
_LEAST_WORKING_SHARE = 0.05  # of one core


class Clock:
    """It stands still while the process does, as on a sleeping laptop."""

    def __init__(self, spent: float = 0) -> None:
        self._seconds, self._read_at = spent, (time.monotonic(), time.process_time())

    @property
    def seconds(self) -> float:
        before, self._read_at = self._read_at, (time.monotonic(), time.process_time())
        passed, worked = (now - then for now, then in zip(self._read_at, before, strict=True))
        has_stalled = passed > _STALL_SECONDS and worked < _LEAST_WORKING_SHARE * passed
        self._seconds += worked if has_stalled else passed
        return self._seconds

    def add(self, seconds: float) -> None:
        """Of work done before a resume."""
        self._seconds += seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = self.seconds
        yield
        self.add(before - self.seconds)
