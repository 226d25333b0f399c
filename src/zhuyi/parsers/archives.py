"""Compressed files and zip archives, read within the limits on expansion."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO

from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import read_whole

COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")

_OPENERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"\xfd7zXZ\0": lzma.open, rb"BZh.1AY&SY": bz2.open}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


def peek(stream: BinaryIO, size: int) -> bytes:
    """The first bytes of a seekable stream, which is left at its start."""
    start = stream.read(size)
    stream.seek(0)
    return start


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def decompressed(stream: BinaryIO, *, name: str) -> BinaryIO:
    """The content of a seekable gzip, xz or bzip2 stream, whatever it is called; any other as it is."""
    for signature, opener in _OPENERS.items():
        if re.match(signature, peek(stream, 10)):
            return io.BufferedReader(_Expanding(opener(stream), _size(stream), name), 1 << 16)
    return stream


class ZipArchive:
    """A zip file whose members can be read but are never written to disk."""

    def __init__(self, source: bytes | BinaryIO, *, name: str) -> None:
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        self.name, self._packed = name, _size(stream)
        with _reporting_damage(name):
            self._zip = zipfile.ZipFile(stream)
        members = self._zip.infolist()
        if len(members) > limits.MAX_ARCHIVE_MEMBERS:
            raise ZhuyiError(
                f"{name} holds more than {limits.MAX_ARCHIVE_MEMBERS:,} files, the limit for an archive. "
                "Unpack it yourself."
            )
        # zipfile returns no more of a member than its declared size, so the declarations can be trusted.
        self.unpacked_size = sum(member.file_size for member in members)
        limits.check_expansion(self._packed, self.unpacked_size, name)
        self.names = [member.filename for member in members if not member.is_dir()]

    def open(self, member: str) -> BinaryIO:
        if member not in self._zip.NameToInfo:
            raise ZhuyiError(f"{self.name} has no {member} in it. Check that this is the right file.")
        if self._zip.getinfo(member).flag_bits & 1:
            raise ZhuyiError(f"{self.name} is protected by a password. Unpack it yourself.")
        with _reporting_damage(self.name):
            return io.BufferedReader(_Expanding(self._zip.open(member), self._packed, self.name), 1 << 16)

    def read(self, member: str) -> bytes:
        with self.open(member) as stream:
            limits.spend(limits.BYTES, self._zip.getinfo(member).file_size)
            return read_whole(stream, name=f"{member} in {self.name}")


class _Expanding(io.RawIOBase):
    """Passes on a decompressor's output until it breaks or outgrows the limit."""

    def __init__(self, content: IO[bytes], packed: int, name: str) -> None:
        self._content, self._packed, self._name = content, packed, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._content.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _reporting_damage(self._name):
            if whence != io.SEEK_END:
                return self._content.seek(offset, whence)
        while self.read(1 << 20):  # the way to the end counts as expansion too
            pass
        return self.seek(self.tell() + offset)

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self._name):
            block = self._content.read(len(buffer))
        limits.check_expansion(self._packed, self.tell(), self._name)
        buffer[: len(block)] = block
        return len(block)

    def close(self) -> None:
        self._content.close()
        super().close()


def _size(stream: BinaryIO) -> int:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ZhuyiError(
            f"{name} could not be unpacked ({error}). It may be damaged or cut short: get a fresh copy."
        ) from error
