"""Bytes to text and text to lines, for files as people really save them."""

import codecs
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text import encoding_guess as guess

_BLOCK_BYTES = 1 << 16
_MOST_LOOK_AHEAD_BLOCKS = 256

# So much text with \r and no \n is a file of \r-ended lines, not one line with strays in it.
_LONGEST_FIRST_LINE = 1 << 20

_BOMS = (  # UTF-32's begins like UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_SIGNATURES = (
    (b"PK\x03\x04", "a zip archive or an Office document"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1", "an old or password-protected Office document"),
    (b"%PDF-", "a PDF document"),
    (b"\x1f\x8b\x08", "a gzip archive"),
    (b"\xfd7zXZ\x00", "an xz archive"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
    (b"Rar!\x1a\x07", "a RAR archive"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard archive"),
    (b"PAR1\x15", "a Parquet table"),
    (b"\x89PNG\r\n", "a picture"),
    (b"\xff\xd8\xff", "a picture"),
)
_UTF8_ACCENT_OR_QUOTE = re.compile(rb"(?<![\x80-\xff])(?:\xc3[\xa0-\xbf]|\xe2\x80[\x90-\xa6])")
_LINE = re.compile(r"[^\n]*\n")
_LINE_ENDED_ANY_WAY = re.compile(r"[^\r\n]*(?:\r\n|\n|\r(?!\Z))")


@dataclass(frozen=True)
class Decoded:
    """`bom + text.encode(encoding)` is the file again."""

    text: str
    encoding: str
    bom: bytes = b""


def open_binary(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except FileNotFoundError as error:
        raise ZhuyiError(f"{path} does not exist. Check the name and the folder.") from error
    except OSError as error:
        if path.is_dir():
            raise ZhuyiError(f"{path} is a folder. Name a file in it.") from error
        raise _cannot_read(str(path), error) from error


def can_rewind(stream: BinaryIO) -> bool:
    try:
        # On Windows a pipe calls itself seekable.
        return stream.seekable() and stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:  # no descriptor: it is in memory, or inside an archive
        return stream.seekable()


def read_whole(stream: BinaryIO, *, name: str) -> bytes:
    """All of `stream`, within the limit on files that are held in memory."""
    content = BytesIO()
    for block in _blocks(stream, name):
        content.write(block)
        limits.check_file_size(content.tell(), name)
    return content.getvalue()


def decode(data: bytes, *, name: str, encoding: str | None = None) -> Decoded:
    """Read `data` by its byte order mark, else as `encoding`, else in the encoding that fits it best."""
    reader = TextReader(BytesIO(data), name, encoding)
    text = "".join(reader)
    return Decoded(text, reader.encoding or "utf-8", reader.bom)


def iter_text(stream: BinaryIO, *, name: str, encoding: str | None = None) -> Iterator[str]:
    """Like `decode`, a piece at a time."""
    return iter(TextReader(stream, name, encoding))


def iter_lines(stream: BinaryIO, *, name: str, encoding: str | None = None) -> Iterator[str]:
    r"""Yield each line with its line end, as soon as it has arrived.

    A line ends at `\n`. A lone `\r` ends lines only in a file that has no `\n`.
    """
    return split_lines(iter_text(stream, name=name, encoding=encoding), name=name)


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """The lines of a file, without their ends."""
    with open_binary(path) as stream:
        return [line.rstrip("\r\n") for line in iter_lines(stream, name=str(path), encoding=encoding)]


def split_lines(pieces: Iterable[str], *, name: str) -> Iterator[str]:
    """The lines, by the rules of `iter_lines`, of text that arrives in pieces."""
    pending, count, returns_end_lines = "", 0, False
    for piece in pieces:
        pending += piece
        if not count and len(pending) > _LONGEST_FIRST_LINE and "\n" not in pending:
            returns_end_lines = "\r" in pending
        if returns_end_lines:
            end = max(pending.rfind("\n"), pending.rfind("\r", 0, -1)) + 1
            lines = _LINE_ENDED_ANY_WAY.findall(pending[:end] + " ") if end else []
        else:
            end = pending.rfind("\n") + 1
            lines = _LINE.findall(pending, 0, end)
        if lines:
            limits.check_line_size(len(lines[0]), name, count + 1)
        pending = pending[end:]
        count += len(lines)
        yield from lines
        limits.check_line_size(len(pending), name, count + 1)
    if not count:
        yield from re.findall(r"[^\r]*\r|[^\r]+", pending)
    elif pending:
        yield pending


class TextReader:
    """Decodes a stream piece by piece. The encoding stays open for as long as the text is ASCII."""

    def __init__(self, stream: BinaryIO, name: str, encoding: str | None) -> None:
        self.encoding = _codec_name(encoding) if encoding else None
        self.bom = b""
        self._stream, self._name = stream, name
        self._blocks = _blocks(stream, name)
        self._guessed = False
        self._line = 1

    def __iter__(self) -> Iterator[str]:
        decoder = None
        for block in chain([self._read_start()], self._blocks):
            if self.encoding is None and not block.isascii():
                block = self._settle_encoding(block)
            if self.encoding is None:
                text = block.decode("ascii")
            else:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                text = self._decode(decoder, block)
            self._line += text.count("\n")
            yield text
        if decoder:
            yield self._decode(decoder, b"", final=True)

    def _read_start(self) -> bytes:
        start = next(self._blocks, b"")
        while len(start) < 4 and not start.endswith(b"\n") and (more := next(self._blocks, b"")):
            start += more
        for bom, encoding in _BOMS:
            if start.startswith(bom):
                self.bom, self.encoding = bom, encoding
                return start[len(bom) :]
        for signature, kind in _SIGNATURES:
            if start.startswith(signature):
                raise ZhuyiError(f"{self._name} is {kind}, not text. Unpack it, or save it as plain text.")
        if self.encoding in ("utf-16", "utf-32"):
            self.encoding += "-be" if (guess.guess_wide(start) or "").endswith("be") else "-le"
        self.encoding = self.encoding or guess.guess_wide(start)
        if self.encoding is None and guess.looks_binary(start):
            raise ZhuyiError(
                f"{self._name} is a binary file, not text. If it is text, name its encoding with --encoding."
            )
        return start

    def _settle_encoding(self, block: bytes) -> bytes:
        """Choose the encoding at the first block beyond ASCII. Returns the block, perhaps lengthened."""
        seekable = can_rewind(self._stream)
        while not seekable and b"\n" not in block[len(block.rstrip(bytes(range(128)))) :]:
            # On a pipe, the rest of this line is all the evidence that can be waited for.
            if len(block) > _BLOCK_BYTES or not (more := next(self._blocks, b"")):
                break
            block += more
        sample = guess.evidence(block)
        if seekable:
            sample = self._look_ahead(block)
        elif len(block) > _BLOCK_BYTES - 4 and guess.is_utf8(block):
            sample = b""  # the block may stop in mid-character
        self.encoding, self._guessed = guess.guess_narrow(sample), True
        if self.encoding is None:
            raise ZhuyiError(
                f"Could not tell the encoding of {self._name}. Name it with --encoding, or save it as UTF-8."
            )
        return block

    def _look_ahead(self, block: bytes) -> bytes:
        position = self._stream.tell()
        sample = b""
        for _ in range(_MOST_LOOK_AHEAD_BLOCKS):
            block += self._stream.readline(_BLOCK_BYTES)
            sample += guess.evidence(block)
            if len(sample) > (200 if guess.is_utf8(sample) else guess.SAMPLE_BYTES):
                break
            if not (block := self._stream.read(_BLOCK_BYTES)):
                break
        self._stream.seek(position)
        return sample

    def _decode(self, decoder: codecs.IncrementalDecoder, block: bytes, *, final: bool = False) -> str:
        if self._guessed and self.encoding == "cp1252" and (found := _UTF8_ACCENT_OR_QUOTE.search(block)):
            line = self._line + block.count(b"\n", 0, found.start())
            raise ZhuyiError(
                f"{self._name}, line {line}: this line is UTF-8, but other lines are not. "
                "Save the whole file in one encoding, or name it with --encoding."
            )
        try:
            return decoder.decode(block, final)
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = self._line + before.decode(str(self.encoding), "ignore").count("\n")
            raise ZhuyiError(
                f"{self._name}, line {line}: not valid {str(self.encoding).upper()}. "
                "Mend that line or, if the file is in another encoding, name it with --encoding."
            ) from error


def _blocks(stream: BinaryIO, name: str) -> Iterator[bytes]:
    read = getattr(stream, "read1", stream.read)  # read1 returns what a pipe holds without waiting for more
    try:
        while block := read(_BLOCK_BYTES):
            yield block
    except OSError as error:
        raise _cannot_read(name, error) from error


def _codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as hex
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise ZhuyiError(
            f"{encoding!r} is not an encoding. Give --encoding one such as utf-8, gb18030, big5 or cp1252."
        ) from error
    return name.removesuffix("-sig")


def _cannot_read(name: str, error: OSError) -> ZhuyiError:
    return ZhuyiError(f"Could not read {name}: {error.strerror or error}. Check that you may read it.")
