"""Bytes to text and text to lines, for files as people really save them."""

import codecs
import os
import re
import stat
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.notices import notify

_BLOCK_BYTES = 1 << 16
_STREAM_SAMPLE_BYTES = 1 << 18  # of a file too large to hold, this much shows the encoding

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
# What chardet may answer. Left to choose among all it knows, it reads ’ in cp1252 as some rare code page.
_CANDIDATES = (
    *("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949", "cp874", "cp866", "koi8-r", "mac-roman"),
    *("iso8859-2", "iso8859-5", "iso8859-7", *(f"cp{page}" for page in range(1250, 1258))),
)
# Programs that declare the first write the second, which has more characters: “ ” and € in cp1252.
_SUPERSETS = {
    "ascii": "cp1252",
    "big5": "cp950",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "tis-620": "cp874",
}
_PRINTING = string.printable.encode() + b"\x1b"  # a terminal's colours and arrow keys start so
_LONG_ASCII = re.compile(rb"(?<![\t-\r -~])([\t-\r -~]{20})[\t-\r -~]+([\t-\r -~]{20})")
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


def decode(data: bytes, *, name: str, encoding: str | None = None, declared: str = "") -> Decoded:
    """All of `data`, read by the rules of `TextReader`."""
    reader = TextReader(BytesIO(data), name, encoding, declared, sample_bytes=len(data))
    text = "".join(reader)
    return Decoded(text, reader.encoding, reader.bom)


def iter_lines(stream: BinaryIO, *, name: str, encoding: str | None = None) -> Iterator[str]:
    r"""Yield each line with its line end, as soon as it has arrived.

    A line ends at `\n`. A lone `\r` ends lines only in a file that has no `\n`.
    """
    return split_lines(TextReader(stream, name, encoding), name=name)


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
    """Decodes a stream piece by piece: by its byte order mark, else as `encoding`, else as chardet finds.

    `declared` is the encoding that the file itself names. It comes before chardet, unless the bytes are
    UTF-8: an editor that saves a file as that leaves the old declaration in it.
    """

    def __init__(
        self,
        stream: BinaryIO,
        name: str,
        encoding: str | None,
        declared: str = "",
        sample_bytes: int = _STREAM_SAMPLE_BYTES,
    ) -> None:
        if encoding and not codec_name(encoding):
            raise ZhuyiError(
                f"{encoding!r} is not an encoding. Give --encoding one such as utf-8, gb18030 or cp1252."
            )
        declared = codec_name(declared)
        self._declared = "" if declared.startswith("utf") else declared
        self._is_settled = bool(encoding)  # ASCII settles nothing: it reads the same in every candidate
        self._stream, self._name, self._sample_bytes = stream, name, sample_bytes
        self._blocks = _blocks(stream, name)
        self.encoding = codec_name(encoding or self._declared or "utf-8")
        self.bom = b""

    def __iter__(self) -> Iterator[str]:
        start, line = self._read_start(), 1
        decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            for block in chain([start], self._blocks):
                if not self._is_settled and not _is_plain_ascii(block):
                    block = self._settle(block)
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                text = decoder.decode(block)
                line += text.count("\n")
                yield text
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line += before.decode(self.encoding, "ignore").count("\n")
            raise ZhuyiError(
                f"{self._name}, line {line}: not valid {self.encoding.upper()}. "
                "Mend that line or, if the file is in another encoding, name it with --encoding."
            ) from error

    def _read_start(self) -> bytes:
        """The first block, without its byte order mark."""
        start = next(self._blocks, b"")
        while len(start) < 4 and not start.endswith(b"\n") and (more := next(self._blocks, b"")):
            start += more
        for bom, encoding in _BOMS:
            if start.startswith(bom):
                self.bom, self.encoding, self._is_settled = bom, encoding, True
                return start[len(bom) :]
        if self.encoding in ("utf-16", "utf-32"):  # Python's decoders for these insist on a mark
            self.encoding += "-be" if start.startswith(b"\0") else "-le"
        return start

    def _settle(self, block: bytes) -> bytes:
        """Choose the encoding at the first block beyond ASCII. Returns the block, perhaps lengthened."""
        if can_rewind(self._stream):
            position, sample = self._stream.tell(), bytearray(_telling(block))
            while len(sample) < self._sample_bytes and (more := self._stream.read(_BLOCK_BYTES)):
                sample += _telling(more)
            self._stream.seek(position)
        else:  # on a pipe, the rest of the line is all that can be waited for
            end = len(block.rstrip(bytes(range(128))))
            while b"\n" not in block[end:] and len(block) < _BLOCK_BYTES:
                if not (more := next(self._blocks, b"")):
                    break
                block += more
            sample = bytearray(_telling(block))
        encoding = self._declared or _detect(sample, self._name)
        if not encoding.startswith("utf") and _is_mostly_utf8(sample):
            encoding = "utf-8"
        self.encoding, self._is_settled = _SUPERSETS.get(encoding, encoding), True
        if not self._declared and not encoding.startswith("utf"):
            notify(f"{self._name}: read as {self.encoding.upper()}. If that is wrong, give --encoding.")
        return block


def _is_plain_ascii(block: bytes) -> bool:
    """UTF-16 may be all ASCII bytes too, but then many of them are control characters, not a stray few."""
    return block.isascii() and 5 * len(block.translate(None, _PRINTING)) <= len(block)


def _telling(block: bytes) -> bytes:
    """With long stretches of ASCII cut short, which would fill the 16 kB that chardet's statistics weigh."""
    return _LONG_ASCII.sub(rb"\1\2", block)


def _detect(sample: bytearray, name: str) -> str:
    import chardet

    sample = sample.rstrip(b"\x1a")  # DOS ends a text file with Ctrl-Z, which chardet takes for binary
    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_CANDIDATES)
    if not found["encoding"]:
        raise ZhuyiError(
            f"{name} is a binary file ({found['mime_type']}), not text. Unpack it or save it as plain text; "
            "or, if it is text, name its encoding with --encoding."
        )
    return codec_name(found["encoding"])


def _is_mostly_utf8(sample: bytearray) -> bool:
    """One damaged byte must be an error that names its line, and not a reason to garble all the others."""
    text = sample.decode(errors="replace")
    return 4 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore"))


def codec_name(label: str) -> str:
    """Python's name for an encoding; empty for an unknown one, such as a PO template's `CHARSET`."""
    try:
        "".encode(label)  # refuses codecs that are not for text, such as hex
        return codecs.lookup(label).name.removesuffix("-sig")
    except (LookupError, ValueError):
        return ""


def _blocks(stream: BinaryIO, name: str) -> Iterator[bytes]:
    read = getattr(stream, "read1", stream.read)  # read1 returns what a pipe holds without waiting for more
    try:
        while block := read(_BLOCK_BYTES):
            yield block
    except OSError as error:
        raise _cannot_read(name, error) from error


def _cannot_read(name: str, error: OSError) -> ZhuyiError:
    return ZhuyiError(f"Could not read {name}: {error.strerror or error}. Check that you may read it.")
