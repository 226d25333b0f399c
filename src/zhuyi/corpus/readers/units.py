"""A translation memory's units. Unlike pairs for training, they keep their inline codes and their context."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypeVar

from zhuyi.corpus.pairs import ReadOptions, Request
from zhuyi.corpus.readers.locating import files_under, locate, open_inputs
from zhuyi.corpus.readers.reading import format_of, read_inputs
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.notices import notify, recording
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment

T = TypeVar("T")


class Unit(NamedTuple):
    source: Segment
    target: Segment  # a mark has the key that it has in the source
    context: tuple[str, ...] = ()  # its msgctxt, key or id
    date: str = ""  # digits that sort by time
    script: str = ""  # that the file declares for the target
    is_part: bool = False  # a line or sentence that was cut from a longer unit


def read_units(data: Path, source: Language, target: Language) -> Iterator[Unit]:
    """Of a file or a folder. Of two units for one text, the later should win."""
    return from_each_file(data, Request(source, target, ReadOptions()), _units_of)


def _units_of(file: Path, request: Request) -> Iterator[Unit]:
    with ExitStack() as stack:
        inputs = open_inputs(file, request, stack)
        kind = format_of(inputs)
        if kind not in ("tmx", "xliff", "gettext"):
            yield from (Unit((pair.source,), (pair.target,)) for pair in read_inputs(inputs, kind, request))
            return
        from zhuyi.corpus.readers.reviewed import gettext_units, tmx_units, xliff_units

        if kind == "tmx":
            yield from tmx_units(inputs[0], request)
            return
        with limits.counting(inputs[0].name, "Split it, or export it as TMX, which can be of any size."):
            units = (xliff_units if kind == "xliff" else gettext_units)(inputs[0], request)
        yield from units


def files_of(data: Path, request: Request) -> list[Path]:
    """All that `data` stands for on disk."""
    with recording(quietly=True):  # reading will say it again
        return (data.is_dir() and files_under(data, request)) or locate(data, request)


def from_each_file(data: Path, request: Request, read: Callable[[Path, Request], Iterator[T]]) -> Iterator[T]:
    """A folder's files are read last to first, so that the first wins. Some may be for other languages."""
    files = files_under(data, request) if data.is_dir() else []
    if not files:
        yield from read(data, request)
    for file in reversed(files):
        count = 0
        try:
            for entry in read(file, request):
                count += 1
                yield entry
        except ZhuyiError as error:
            if count:
                raise
            notify(f"Not used: {error}")
