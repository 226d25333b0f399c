"""The one way to tell a user what is going on: a download, a guess about a file, a pair left out.

Notices go to the `zhuyi` logger, unless the caller is listening for them.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import msgspec


class Note(msgspec.Struct, frozen=True, tag="note", tag_field="event"):
    text: str
    is_warning: bool = False

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.is_warning else self.text


Listener = Callable[[Note], None]

_listener: ContextVar[Listener] = ContextVar(
    "listener", default=lambda note: logging.getLogger("zhuyi").warning(str(note))
)


def notify(text: str) -> None:
    _listener.get()(Note(text))


def warn(text: str) -> None:
    """For what the user should act on."""
    _listener.get()(Note(text, is_warning=True))


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Meanwhile, this thread's notices go to `listener` instead."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def recording(*, quietly: bool = False) -> Iterator[list[str]]:
    """Collects this thread's notices. Unless `quietly`, they still go where they went before."""
    texts: list[str] = []
    outer = _listener.get()

    def record(note: Note) -> None:
        texts.append(note.text)
        if not quietly:
            outer(note)

    with listening(record):
        yield texts
