"""Where Zhuyi keeps things, and writes that either happen whole or not at all."""

import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import notify

PathLike = str | os.PathLike[str]

_UNFINISHED = ".zhuyi.partial"
_HELD_OPEN = (5, 32)  # Windows's ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION
_RENAME_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 2, 4)  # seconds


def data_home() -> Path:
    """Holds installed models and downloaded corpora."""
    home = os.environ.get("ZHUYI_HOME")
    return Path(home).expanduser() if home else platformdirs.user_data_path("zhuyi", appauthor=False)


def cache_home() -> Path:
    """Holds what can be rebuilt without a network."""
    home = os.environ.get("ZHUYI_HOME")
    if home:
        return Path(home).expanduser() / "cache"
    return platformdirs.user_cache_path("zhuyi", appauthor=False)


def short_name(path: Path) -> str:
    """Its name or, where no suffix would fit after that, a shorter one that is still its own."""
    name = os.fsencode(path.name)
    return path.name if len(name) <= 200 else f"{path.name[:40]}-{zlib.crc32(name):08x}"


class CannotWrite(ZhuyiError):
    """The fault is the disk's, not the input's, so work that was saved is still good."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = (
            "Close any program that has it open, and check"
            if _is_held_open(error)
            else "Check that the disk has room and"
        )
        raise CannotWrite(
            f"Could not write {path}: {error.strerror or error}. {remedy} that you may write there."
        ) from error


def _is_held_open(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _HELD_OPEN


def rename(source: Path, destination: Path) -> None:
    """`Path.replace`, which on Windows fails for as long as a virus scanner is reading either of the two."""
    for pause in _RENAME_PAUSES:
        try:
            source.replace(destination)
            return
        except OSError as error:
            if not _is_held_open(error):
                raise
        time.sleep(pause)
    source.replace(destination)


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()


@contextmanager
def _claimed(partial: Path, *, waiting_for: Path | None) -> Iterator[None]:
    """Keeps other processes from `partial`, and clears it before and after: one of them may have been killed.

    Raises TimeoutError if it is taken, unless there is something to be `waiting_for`.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(partial.with_suffix(".lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if waiting_for is None:
            raise
        notify(f"Waiting for another process that is working on {waiting_for}.")
        held = lock.acquire()
    with held:
        try:
            _remove(partial)
            yield
        finally:
            _remove(partial)
            _remove(Path(lock.lock_file))  # whoever is waiting notices, and makes another


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A hidden name to build `path` under. Beside it, as a rename is atomic only within one file system."""
    partial = path.with_name(f".{short_name(path)}{_UNFINISHED}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _claimed(partial, waiting_for=path):
            yield partial


def is_device(path: Path) -> bool:
    """Such as /dev/null or a named pipe: it exists, but writing to it replaces nothing."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` once the block has ended without an error."""
    if path.is_dir():
        raise ZhuyiError(f"{path} is a folder. Name a file to write.")
    if is_device(path):  # renaming would replace the device itself
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            with path.open("wb") as device:
                shutil.copyfileobj(spool, device)
        return
    if path.is_symlink():
        path = path.resolve()
    with _beside(path) as partial:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        rename(partial, path)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`; text is written as UTF-8 with its line ends untouched."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder beside `path`. Other processes that would write `path` wait meanwhile."""
    with _beside(path) as partial:
        for leftover in path.parent.glob(f".*{_UNFINISHED}"):  # folders are large, so any name's will go
            with suppress(OSError), _claimed(leftover, waiting_for=None):
                pass
        scratch = partial / os.urandom(4).hex()  # out of the way of a killed process's surviving child
        scratch.mkdir(parents=True)
        try:
            yield scratch
        except CannotWrite as error:  # it names a hidden file, where the user knows of `path`
            raise error.__cause__ or error from None


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `path`, which must be absent or empty, when the block ends."""
    with scratch_folder(path) as scratch:
        yield scratch
        if path.is_dir():
            path.rmdir()
        rename(scratch, path)
