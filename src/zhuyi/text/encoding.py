"""Bytes to text and text to lines, for files as people really save them."""

import codecs
import os
import re
import stat
import string
from collections.abc import Iterator
from io import BytesIO, StringIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.notices import notify

_BLOCK_BYTES = 1 << 16
_SAMPLE_BYTES = 200_000  # as much as chardet examines

# So much text with \r and no \n is a file of \r-ended lines, not one line with strays in it.
_LONGEST_FIRST_LINE = 1 << 20

# These can have a byte order mark. UTF-32's begins like UTF-16's, so it comes first.
_UNICODE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8", "gb18030")
# What chardet may answer. Left to choose among all it knows, it reads ’ in cp1252 as some rare code page.
_CANDIDATES = (
    *(*_UNICODE, "big5", "cp932", "euc-jp", "cp949", "cp874", "cp866", "koi8-r", "mac-roman"),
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
# Cut short before chardet sees it, for it would fill the 16 kB that its statistics read.
_LONG_ASCII = re.compile(rb"(?<![\t-\r -~])([\t-\r -~]{20})[\t-\r -~]+([\t-\r -~]{20})")


class Decoded(NamedTuple):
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
    reader = TextReader(BytesIO(data), name, encoding, declared)
    limits.spend(limits.BYTES, 2 * len(data))
    text = "".join(reader)
    limits.spend_on_source(text)
    return Decoded(text, reader.encoding, reader.bom)


def iter_lines(stream: BinaryIO, *, name: str, encoding: str | None = None) -> Iterator[str]:
    return TextReader(stream, name, encoding).lines()


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """The lines of a file, without their ends."""
    with open_binary(path) as stream:
        return [line.rstrip("\r\n") for line in iter_lines(stream, name=str(path), encoding=encoding)]


class TextReader:
    """Decodes a stream piece by piece: by its byte order mark, else as `encoding`, else as chardet finds.

    `declared` is the encoding that the file itself names. It comes before chardet, unless the bytes are
    UTF-8: an editor that saves a file as that leaves the old declaration in it.
    """

    def __init__(self, stream: BinaryIO, name: str, encoding: str | None, declared: str = "") -> None:
        if encoding and not codec_name(encoding):
            raise ZhuyiError(
                f"{encoding!r} is not an encoding. Give --encoding one such as utf-8, gb18030 or cp1252."
            )
        self._stream, self._name, self._is_named = stream, name, bool(encoding)
        self._declared = "" if codec_name(declared).startswith("utf") else codec_name(declared)
        self.encoding, self.bom = codec_name(encoding or self._declared or "utf-8"), b""

    def __iter__(self) -> Iterator[str]:
        decoder, line, is_settled = codecs.getincrementaldecoder(self.encoding)(), 1, False
        try:
            for number, block in enumerate(_blocks(self._stream, self._name)):
                # ASCII settles nothing: it reads the same in every candidate.
                if not is_settled and (self._is_named or not _is_plain_ascii(block)):
                    block, is_settled = self._settle(block, is_first=not number), True
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                yield (text := decoder.decode(block))
                line += text.count("\n")
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line += before.decode(self.encoding, "ignore").count("\n")
            raise ZhuyiError(
                f"{self._name}, line {line}: not valid {self.encoding.upper()}. "
                "Mend that line or, if the file is in another encoding, name it with --encoding."
            ) from error

    def lines(self) -> Iterator[str]:
        r"""Yield each line with its line end, as soon as it has arrived.

        A line ends at `\n`. A lone `\r` ends lines only in a file that has no `\n`.
        """
        pending, count, newline = "", 0, "\n"
        for piece in filter(None, self):
            pending += piece
            if not count and len(pending) > _LONGEST_FIRST_LINE and "\r" in pending and "\n" not in pending:
                newline = ""  # to StringIO, any line end
            lines = StringIO(pending, newline).readlines()
            limits.check_line_size(len(lines[0]), self._name, count + 1)
            pending = "" if pending.endswith("\n") else lines.pop()
            count += len(lines)
            yield from lines
        yield from StringIO(pending, newline if count else "")

    def _settle(self, block: bytes, is_first: bool) -> bytes:
        """Choose the encoding. Returns `block` with the rest of its line, and with no byte order mark."""
        ahead, end = _blocks(self._stream, self._name), len(block.rstrip(bytes(range(128))))
        while b"\n" not in block[end:] and len(block) < _SAMPLE_BYTES and (more := next(ahead, b"")):
            block += more
        for encoding in _UNICODE if is_first else ():
            if block.startswith(bom := "\ufeff".encode(encoding)):
                self.encoding, self.bom = encoding, bom
                return block.removeprefix(bom)
        if self.encoding in ("utf-16", "utf-32"):  # Python's decoders for these insist on a mark
            self.encoding += "-be" if block.startswith(b"\0") else "-le"
        elif not self._is_named:
            sample = _LONG_ASCII.sub(rb"\1\2", block)
            if can_rewind(self._stream):  # on a pipe, the rest of the line is all that can be waited for
                position = self._stream.tell()
                while len(sample) < _SAMPLE_BYTES and (more := next(ahead, b"")):
                    sample += _LONG_ASCII.sub(rb"\1\2", more)
                self._stream.seek(position)
            self.encoding = _detect(sample, self._name, self._declared)
        return block


def _is_plain_ascii(block: bytes) -> bool:
    """UTF-16 may be all ASCII bytes too, but then many of them are control characters, not a stray few."""
    return block.isascii() and 5 * len(block.translate(None, _PRINTING)) <= len(block)


def _detect(sample: bytes, name: str, declared: str) -> str:
    import chardet

    sample = sample.rstrip(b"\x1a")  # DOS ends a text file with Ctrl-Z, which chardet takes for binary
    found = declared or chardet.detect(sample, include_encodings=_CANDIDATES)["encoding"]
    if not found:
        raise ZhuyiError(
            f"{name} is a binary file, not text. Unpack it or save it as plain text; "
            "or, if it is text, name its encoding with --encoding."
        )
    encoding, text = _SUPERSETS.get(codec_name(found), codec_name(found)), sample.decode(errors="replace")
    if encoding.startswith("utf"):
        return encoding
    # One damaged byte of UTF-8 must be an error that names its line, and not a reason to garble the others.
    if 4 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    if not declared:
        notify(f"{name}: read as {encoding.upper()}. If that is wrong, give --encoding.")
    return encoding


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
