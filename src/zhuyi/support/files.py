"""Where Zhuyi keeps things, and writes that either happen whole or not at all."""

import glob
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from zhuyi.errors import ZhuyiError

PathLike = str | os.PathLike[str]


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


def _hidden_sibling(path: Path) -> Path:
    # Beside the destination, because a rename is atomic only within one file system.
    return path.with_name(f".{short_name(path)}.{os.urandom(4).hex()}.partial")


def remove_leftovers(path: Path) -> None:
    """What a killed process left of its writing to `path`. The caller must hold a lock on it."""
    for leftover in path.parent.glob(f".{glob.escape(short_name(path))}.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


class CannotWrite(ZhuyiError):
    """The fault is the disk's, not the input's, so work that was saved is still good."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(
            f"Could not write {path}: {error.strerror or error}. "
            "Check that the disk has room and that you may write there."
        ) from error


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
    partial = _hidden_sibling(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`; text is written as UTF-8 with its line ends untouched."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `path`, which must be absent or empty, when the block ends."""
    partial = _hidden_sibling(path)
    try:
        with writing(path):
            partial.mkdir(parents=True)
            yield partial
            if path.is_dir():
                path.rmdir()
            partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
