"""A forked process has its parent's memory but none of its threads. Locks may be held there for ever."""

import os
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

_mending: WeakKeyDictionary[object, Callable[[Any], None]] = WeakKeyDictionary()


def after_fork(method: Any) -> None:
    """Call this bound method in every forked child, for as long as its object lives."""
    _mending[method.__self__] = method.__func__


def in_forked_children(function: Callable[[], None]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=function)


def _mend() -> None:
    for owner, function in list(_mending.items()):
        function(owner)


def is_forked() -> bool:
    return os.getpid() != _FIRST_PROCESS


_FIRST_PROCESS = os.getpid()
in_forked_children(_mend)
