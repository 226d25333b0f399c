"""Long work on a sequence, written down as it is done so that it can be taken up again.

The file's first line identifies the work. Each further line is one result, in JSON.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from zhuyi.support.files import writing

Item = TypeVar("Item")
Result = TypeVar("Result")

_MARK = b"Unfinished work of Zhuyi: "


class Journal(Generic[Result]):
    def __init__(self, path: Path, identity: str, kind: type[Result]) -> None:
        self.path = path
        self._heading = _MARK + f"{identity}\n".encode()
        self._decoder = msgspec.json.Decoder(kind)

    def is_a_journal(self) -> bool:
        return self._begins_with(_MARK)

    def is_of_this_work(self) -> bool:
        return self._begins_with(self._heading)

    def _begins_with(self, start: bytes) -> bool:
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return start.startswith(file.read(len(start)))  # a crash may have left less

    def count(self) -> int:
        """How many results it holds."""
        return sum(1 for _ in self._entries())

    def results(
        self, items: Iterable[Item], work: Callable[[Iterator[Item]], Iterable[Result]]
    ) -> Iterator[Result]:
        """A result for each item: those written down already, and then what `work` makes of the rest."""
        done = end = 0
        rest = iter(items)
        for result, position in self._entries():
            done, end = done + 1, position
            next(rest, None)  # in step, for a caller that reads the items too
            yield result
        with writing(self.path), self.path.open("r+b" if done else "wb") as file:
            if done:
                file.truncate(file.seek(end))
            else:
                file.write(self._heading)
            for result in work(rest):
                file.write(msgspec.json.encode(result) + b"\n")
                file.flush()
                yield result

    def _entries(self) -> Iterator[tuple[Result, int]]:
        """Each result and where it ends, up to the line that a crash may have torn."""
        if not self.is_of_this_work():
            return
        with self.path.open("rb") as file:
            file.readline()
            while (line := file.readline()).endswith(b"\n"):
                try:
                    result = self._decoder.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError):
                    return
                yield result, file.tell()
