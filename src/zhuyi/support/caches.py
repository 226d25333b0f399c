"""Folders of things that can be made again. Each is built once, and removed after a month unused."""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path

from zhuyi.support.files import atomic_folder, cache_home

_KEEP_UNUSED_SECONDS = 30 * 24 * 3600


def writable_cache(name: str) -> Path:
    """The cache's folder of this name or, where that is read-only, one that lasts as long as the process."""
    folder = cache_home() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return temporary_cache()
    return folder


@cache
def temporary_cache() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="zhuyi-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def digest(*parts: object) -> str:
    """A short name for what `parts` describe. Each is bytes, or has a `repr` that never varies."""
    hashes = (hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()) for part in parts)
    return hashlib.sha256(b"".join(each.digest() for each in hashes)).hexdigest()[:32]


def content_digest(files: Iterable[Path]) -> str:
    hashes = []
    for path in files:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").digest())
    return digest(*hashes)


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def locked(path: Path) -> AbstractContextManager[object]:
    """Waits for any other process that is building `path`."""
    from filelock import FileLock

    return FileLock(path.with_name(f"{path.name}.lock"))


def built_once(path: Path, build: Callable[[Path], object], *, rebuild: bool = False) -> Path:
    """`path`, a folder in a cache, which `build` fills unless it is there. It appears whole or not at all."""
    with locked(path):
        if rebuild:
            shutil.rmtree(path, ignore_errors=True)
        if not path.is_dir():
            remove_unused(path.parent)
            with atomic_folder(path) as partial:
                build(partial)
    mark_used(path)
    return path


def remove_unused(folder: Path) -> None:
    for entry in folder.iterdir():
        with suppress(OSError):
            if entry.is_dir() and entry.stat().st_mtime < time.time() - _KEEP_UNUSED_SECONDS:
                shutil.rmtree(entry)
                entry.with_name(f"{entry.name}.lock").unlink()
