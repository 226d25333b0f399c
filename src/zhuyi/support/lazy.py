"""What is slow to prepare is put off until it is used. One plain sentence needs little of it."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import regex

__all__ = ["lazy_pattern", "np"]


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
