"""A run's working time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self, spent: float = 0) -> None:
        self._origin = time.monotonic() - spent

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._origin

    def add(self, seconds: float) -> None:
        """Of work done before a resume."""
        self._origin -= seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = self.seconds
        yield
        self.add(before - self.seconds)
