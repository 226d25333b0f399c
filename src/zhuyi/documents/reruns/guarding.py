"""Keeping other runs away from an output, and noticing a person who saves it meanwhile."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from zhuyi.errors import ZhuyiError
from zhuyi.support.files import is_device, short_name, writing
from zhuyi.text.encoding import open_binary


@contextmanager
def exclusively(output: Path) -> Iterator[None]:
    if is_device(output):
        yield
        return
    from filelock import FileLock, Timeout

    real = output.resolve()
    lock = FileLock(real.with_name(f".{short_name(real)}.partial.lock"), timeout=0)
    with writing(output):
        try:
            lock.acquire()
        except Timeout:
            raise ZhuyiError(f"Another process is translating into {output}. Wait for it.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # while it is held, or it might be the next run's
            Path(lock.lock_file).unlink()
        lock.release()


def stream_digest(stream: BinaryIO) -> str:
    stream.seek(0)
    found = hashlib.sha256()
    while block := stream.read(1 << 20):
        found.update(block)
    stream.seek(0)
    return found.hexdigest()[:32]


def file_digest(path: Path) -> str:
    """Empty if there is no such file."""
    if not path.is_file():
        return ""
    with open_binary(path) as stream:
        return stream_digest(stream)


def check_unedited(output: Path, before: str, replacement: BinaryIO) -> None:
    """The last step before `replacement` is renamed. It goes to the disk first, for that takes a while."""
    replacement.flush()
    os.fsync(replacement.fileno())
    if file_digest(output) != before:
        raise ZhuyiError(
            f"{output} was changed while Zhuyi was translating, and is left as it is. Run the command again."
        )
