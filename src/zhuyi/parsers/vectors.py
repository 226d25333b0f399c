"""Word vectors as Word2Vec, GloVe and fastText save them. Only the wanted words are held in memory."""

import re
import struct
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import decompressed, peek
from zhuyi.text.encoding import can_rewind, iter_lines, open_binary

Vector = NDArray[np.float32]

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_HEADING = re.compile(r"\s*(\d{1,10})[ \t]+(\d{1,6})\s*")  # how many words, and how wide
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NUMBER_CHARACTERS = b"0123456789+-.eE "
_LONGEST_WORD = 10_000  # bytes
_WIDEST = 65_536


class Vectors(NamedTuple):
    width: int
    found: dict[str, Vector]


def read_vectors(path: Path, wanted: Collection[str]) -> Vectors:
    """The format is told from the content. A word that occurs twice keeps its first vector."""
    with open_binary(path) as file:
        if not can_rewind(file):
            raise ZhuyiError(f"{path} is a pipe. Save the vectors as a file, which may be compressed.")
        stream, name = decompressed(file, name=str(path)), str(path)
        start = peek(stream, 1 << 12)
        first_line, _, rest = start.partition(b"\n")
        heading = _HEADING.fullmatch(first_line.decode("latin-1"))
        if start.startswith(_FASTTEXT_MAGIC):
            return _read_fasttext(_Reader(stream, name), wanted)
        if heading and _CONTROL_BYTE.search(rest):
            stream.readline()
            return _read_binary(_Reader(stream, name), int(heading[1]), int(heading[2]), wanted)
        return _read_text(iter_lines(stream, name=name), name, wanted)


def _malformed(place: str, fault: str) -> ZhuyiError:
    return ZhuyiError(f"{place}: {fault}. Mend it, or fetch the Word2Vec, GloVe or fastText file again.")


def _read_text(lines: Iterator[str], name: str, wanted: Collection[str]) -> Vectors:
    """A word and its numbers on each line. Word2Vec and fastText put a heading first, and GloVe none."""
    numbered = ((number, line.strip(" \t\r\n")) for number, line in enumerate(lines, 1))
    rows = ((number, line.replace("\t", " ")) for number, line in numbered if line)
    first = next(rows, None)
    if first is None:
        raise _malformed(name, "it is empty")
    heading = _HEADING.fullmatch(first[1])
    width = int(heading[2]) if heading else len(_fields(first[1])) - 1
    if not 0 < width <= _WIDEST:
        raise _malformed(f"{name}, line {first[0]}", "this is neither a heading nor a word with its numbers")
    found: dict[str, Vector] = {}
    count = 0
    for number, line in rows if heading else chain([first], rows):
        count += 1
        word, _, numbers = line.partition(" ")
        # Converting the numbers of two million words would take minutes. A glance will do for the unwanted.
        looks_right = numbers.count(" ") == width - 1 and not numbers.encode().translate(
            None, _NUMBER_CHARACTERS
        )
        if word in wanted or not looks_right:
            word, vector = _parse(line, width, f"{name}, line {number}")
            if word in wanted:
                found.setdefault(word, vector)
    if heading and count != int(heading[1]):
        raise _malformed(f"{name}, line {first[0]}", f"it promises {int(heading[1]):,} words, not {count:,}")
    return Vectors(width, found)


def _fields(line: str) -> list[str]:
    return list(filter(None, line.split(" ")))  # other white space may be part of a word


def _parse(line: str, width: int, place: str) -> tuple[str, Vector]:
    fields = _fields(line)
    # Some of GloVe's words hold spaces, so the numbers are counted from the end.
    words, numbers = fields[:-width], fields[-width:]
    if not words or (len(words) > 1 and re.fullmatch(r"[-+]?\.?\d[\d.eE+-]*", words[-1])):
        raise _malformed(place, f"it has {len(fields) - 1} numbers, where {width} are due")
    try:
        with np.errstate(over="ignore"):
            vector = np.array(numbers, np.float32)
    except ValueError as error:
        raise _malformed(place, f"{str(error).rpartition(': ')[2][:40]} is not a number") from None
    return " ".join(words), _finite(vector, place)


def _finite(vector: Vector, place: str) -> Vector:
    if not np.isfinite(vector).all():
        raise _malformed(place, "one of its numbers is not finite")
    return vector


class _Reader:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.stream, self.name = stream, name

    def take(self, size: int, what: str) -> bytes:
        if len(content := self.stream.read(size)) < size:
            raise _malformed(f"{self.name}, {what}", "the file ends too soon")
        return content

    def numbers(self, layout: str, what: str) -> tuple[int, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout), what))

    def vector(self, width: int, what: str) -> Vector:
        return np.frombuffer(self.take(4 * width, what), "<f4")

    def word(self, ending: bytes, what: str) -> str:
        word = bytearray()
        while (byte := self.take(1, what)) != ending:
            word += byte
            if len(word) > _LONGEST_WORD:
                raise _malformed(f"{self.name}, {what}", "its word never ends")
        return word.decode(errors="replace")  # Word2Vec cuts long words in mid-character


def _read_binary(reader: _Reader, count: int, width: int, wanted: Collection[str]) -> Vectors:
    """Word2Vec's: each word, a space, and its numbers as float32."""
    if not 0 < width <= _WIDEST:
        raise _malformed(f"{reader.name}, line 1", f"vectors cannot be {width} wide")
    found: dict[str, Vector] = {}
    for number in range(1, count + 1):
        what = f"word {number}"
        word, vector = reader.word(b" ", what).lstrip("\n"), reader.vector(width, what)
        if word in wanted:
            found.setdefault(word, _finite(vector, f"{reader.name}, {what}"))
    if reader.stream.read(16).strip():
        raise _malformed(
            f"{reader.name}, line 1", f"it promises {count:,} words of {width}, but more follows"
        )
    return Vectors(width, found)


def _read_fasttext(reader: _Reader, wanted: Collection[str]) -> Vectors:
    """A word's vector is the mean of its own row and its character n-grams' rows, so any word has one."""
    _, version, width, *_, buckets, shortest, longest, _, _ = reader.numbers("<14id", "heading")
    entries, words, _, _, pruned = reader.numbers("<3i2q", "heading")
    own_rows = {}
    for index in range(entries):
        word = reader.word(b"\0", f"word {index + 1}")
        reader.take(9, f"word {index + 1}")  # its count and type
        if index < words and word in wanted:
            own_rows[word] = index
    if pruned > 0 or reader.take(1, "matrix") != b"\0":
        raise ZhuyiError(f"{reader.name} is a quantised fastText model. Give its .bin or .vec file instead.")
    rows, columns = reader.numbers("<2q", "matrix")
    if version > 12 or not 0 < width <= _WIDEST or (rows, columns) != (words + buckets, width):
        raise _malformed(f"{reader.name}, matrix", "its shape is not the one in the heading")

    def rows_of(word: str) -> list[int]:
        ngrams = _ngrams(f"<{word}>", shortest, longest) if buckets else ()
        return [
            *([own_rows[word]] if word in own_rows else []),
            *(words + _hash(n) % buckets for n in ngrams),
        ]

    parts = {word: found for word in wanted if (found := rows_of(word))}
    matrix, start = {}, reader.stream.tell()
    for row in sorted({rows - 1, *chain.from_iterable(parts.values())}):  # the last shows that it is whole
        reader.stream.seek(start + 4 * width * row)
        matrix[row] = _finite(reader.vector(width, f"row {row}"), f"{reader.name}, row {row}")
    return Vectors(width, {word: np.mean([matrix[row] for row in own], 0) for word, own in parts.items()})


def _ngrams(marked: str, shortest: int, longest: int) -> Iterator[str]:
    for size in range(max(1, shortest), min(longest, len(marked)) + 1):
        edge = size == 1  # a lone < or > is no n-gram
        yield from (marked[start : start + size] for start in range(edge, len(marked) - size + 1 - edge))


def _hash(ngram: str) -> int:
    """FNV-1a, but fastText reads the bytes as signed."""
    value = 2166136261
    for byte in memoryview(ngram.encode()).cast("b"):
        value = (value ^ byte) * 16777619 & 0xFFFFFFFF
    return value
