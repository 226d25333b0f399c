"""From files or Python's pairs to an index. That of a large file is kept in the cache, under its content."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

import zhuyi
from zhuyi.corpus.pairs import ReadOptions, Request
from zhuyi.corpus.readers.units import Unit, files_of, read_units
from zhuyi.errors import ZhuyiError
from zhuyi.support.caches import built_once, content_digest, digest, writable_cache
from zhuyi.support.notices import notify, recording
from zhuyi.text.languages import Language
from zhuyi.text.markup import plain_text
from zhuyi.text.normalise import normalise
from zhuyi.translation.memory.index import FORMAT, Index, Tables, pack

LEAST_CACHED_BYTES = 1_000_000


def index_of_entries(entries: Iterable[Sequence[Any]]) -> Index:
    def units() -> Iterator[Unit]:
        for source, target, *context in entries:
            sides = ((side,) if isinstance(side, str) else tuple(side) for side in (source, target))
            yield Unit(next(sides), next(sides), tuple(context[0]) if context else ())

    return _in_memory(_complete(units()))


def index_of_path(path: Path, source: Language, target: Language) -> Index:
    files = files_of(path, Request(source, target, ReadOptions()))

    def units() -> Iterator[Unit]:
        return _complete(read_units(path, source, target), path)

    is_readable_twice = all(file.is_file() and os.access(file, os.R_OK) for file in files)
    if not is_readable_twice or sum(file.stat().st_size for file in files) < LEAST_CACHED_BYTES:
        return _in_memory(units())

    def build(folder: Path) -> None:
        notify(f"Indexing {path}. This is done once.")
        with recording(quietly=True) as notices, (folder / "units").open("wb") as file:
            tables = pack(units(), file)
        for name, table in tables._asdict().items():
            np.save(folder / f"{name}.npy", table)
        (folder / "notices.json").write_text(json.dumps(notices))

    names = [file.name for file in files]  # they say how to read a file
    version = FORMAT, zhuyi.__version__
    folder = writable_cache("memories") / digest(
        version, str(source), str(target), names, content_digest(files)
    )
    try:
        return _from_cache(built_once(folder, build))
    except (OSError, ValueError, EOFError):  # a part of it has been deleted or cut short
        return _from_cache(built_once(folder, build, rebuild=True))


def _in_memory(units: Iterable[Unit]) -> Index:
    file = BytesIO()
    tables = pack(units, file)
    return Index(np.frombuffer(file.getbuffer(), np.uint8), tables)


def _from_cache(folder: Path) -> Index:
    tables = Tables(*(np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in Tables._fields))
    index = Index(np.memmap(folder / "units", np.uint8, "r", shape=int(tables.offsets[-1])), tables)
    index.digest = folder.name
    for notice in json.loads((folder / "notices.json").read_text()):
        notify(notice)
    return index


def _complete(units: Iterable[Unit], path: Path | None = None) -> Iterator[Unit]:
    whole = skipped = 0
    for unit in units:
        sides = [bool(normalise(plain_text(side))) for side in unit[:2]]
        whole += all(sides)
        skipped += any(sides) and not all(sides)
        if all(sides):
            yield unit
    if path and not whole:
        raise ZhuyiError(f"The memory {path} holds no pairs. Give it two columns, or finished translations.")
    if skipped:
        notify(f"The memory has {skipped} entries with an empty side, which are not used.")
