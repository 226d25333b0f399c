"""What is slow to prepare is put off until it is used. One plain sentence needs little of it."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import regex

__all__ = ["lazy_pattern", "np", "postponed_import"]


class _Later:
    """Stands in for what `make` returns, which it calls when an attribute is first wanted."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._make(), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    import numpy as np
else:
    np = _Later(lambda: importlib.import_module("numpy"))


def lazy_pattern(pattern: str, flags: int = 0) -> regex.Pattern[str]:
    """`regex.compile`, which takes a millisecond and more for each pattern."""
    return cast("regex.Pattern[str]", _Later(lambda: regex.compile(pattern, flags)))


@contextmanager
def postponed_import(name: str) -> Iterator[None]:
    """For importing a library that imports the module `name`, but uses it only inside its functions."""
    if name in sys.modules or threading.active_count() > 1:  # another thread might really need it now
        yield
        return

    def load() -> object:
        withdraw()
        return importlib.import_module(name)

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    stand_in: Any = _Later(load)
    stand_in.__spec__ = None  # which the import statement reads
    sys.modules[name] = stand_in
    try:
        yield
    finally:
        withdraw()
