"""Cutting an endless supply of lines into windows, so that memory stays bounded."""

import queue
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

_WINDOW_LINES = 1000
_WINDOW_CHARACTERS = 200_000
_FIRST_WINDOW_LINES = 128  # so that a slow model shows progress soon


def windows(lines: Iterable[str], most_lines: int = _FIRST_WINDOW_LINES) -> Iterator[list[str]]:
    window: list[str] = []
    characters = 0
    for line in lines:
        window.append(line)
        characters += len(line)
        if len(window) >= most_lines or characters >= _WINDOW_CHARACTERS:
            yield window
            window, characters, most_lines = [], 0, min(_WINDOW_LINES, 2 * most_lines)
    if window:
        yield window


def live_windows(lines: Iterable[str]) -> Iterator[list[str]]:
    """Each window is whatever has arrived, so a typist is answered at once and a pipe in large batches."""
    arrived: queue.Queue[str | None] = queue.Queue(_WINDOW_LINES)  # None ends them
    errors = []

    def read() -> None:
        try:
            for line in lines:
                arrived.put(line)
        except Exception as error:  # raised below, after the lines that came before it
            errors.append(error)
        arrived.put(None)

    def until_a_pause() -> Iterator[str]:
        with suppress(queue.Empty):
            yield from iter(lambda: arrived.get(timeout=0.005), None)
            arrived.put(None)  # for the loop below

    threading.Thread(target=read, daemon=True).start()
    for first in iter(arrived.get, None):
        yield from windows(chain([first], until_a_pause()), _WINDOW_LINES)
    if errors:
        raise errors[0]
