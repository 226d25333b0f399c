"""Cutting an endless supply of lines into windows, so that memory stays bounded."""

import queue
import threading
from collections.abc import Iterable, Iterator

_WINDOW_LINES = 1000
_WINDOW_CHARACTERS = 200_000
_FIRST_WINDOW_LINES = 128  # so that a slow model shows progress soon


def windows(lines: Iterable[str]) -> Iterator[list[str]]:
    window: list[str] = []
    characters, most_lines = 0, _FIRST_WINDOW_LINES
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
    arrived: queue.Queue[str | Exception | None] = queue.Queue(_WINDOW_LINES)

    def read() -> None:
        try:
            for line in lines:
                arrived.put(line)
            arrived.put(None)
        except Exception as error:  # raised below, after the lines that came before it
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        window: list[str] = []
        item, characters = arrived.get(), 0
        while isinstance(item, str):
            window.append(item)
            characters += len(item)
            if len(window) >= _WINDOW_LINES or characters >= _WINDOW_CHARACTERS:
                break
            try:
                item = arrived.get(timeout=0.005)
            except queue.Empty:
                break
        if window:
            yield window
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
