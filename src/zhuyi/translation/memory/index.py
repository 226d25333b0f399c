"""Units, packed so that those with a text or a word are found at once, in memory or straight from disk.

Each of the two tables is one sorted array of 64-bit postings:

    hash of a key or a word (28 bits) | length of the unit in words (8) | number of the unit (28)

So the units that have a word, and are of about a sentence's length, lie side by side.
"""

from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple
from zlib import crc32

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from zhuyi.corpus.readers.units import Unit
from zhuyi.support.caches import digest
from zhuyi.text.markup import Atom, Close, Open, Segment, plain_text
from zhuyi.translation.memory.marks import has_marks, with_written_marks, words_of
from zhuyi.translation.memory.parts import parts_of
from zhuyi.translation.memory.wording import features, key

FORMAT = 1  # of a cached index; raise it when what is read or stored changes

_NUMBER_BITS, _HASH_SHIFT, _LONGEST = 28, 36, 255
_NUMBER = np.uint64((1 << _NUMBER_BITS) - 1)
_MOST_POSTINGS = 20_000  # read for one sentence, the rarest words' first
_SHORTLIST = 24
_SAMPLED_UNITS = 6000
_KINDS = (Open, Close, Atom)


class Tables(NamedTuple):
    offsets: NDArray[np.uint64]  # of each unit's bytes, and of their end
    by_key: NDArray[np.uint64]
    by_word: NDArray[np.uint64]


def keys_of(segment: Segment) -> set[str]:
    """One file spells out a variable where another has a code for it, or says nothing of what a code is."""
    texts = {plain_text(segment), words_of(segment)} if has_marks(segment) else {plain_text(segment)}
    return set(map(key, texts)) - {""}


def pack(units: Iterable[Unit], file: BinaryIO) -> Tables:
    offsets, by_key, by_word = array("Q", [0]), array("Q"), array("Q")
    for whole in units:
        for unit in (whole, *parts_of(whole)):
            number = len(offsets) - 1
            stored = _flat(unit.source), _flat(unit.target), *unit[2:]
            offsets.append(offsets[-1] + file.write(msgpack.encode(stored)))
            marked = with_written_marks(unit)
            if not unit.is_part:
                keys = keys_of(unit.source) | (keys_of(marked.source) if marked else set())
                by_key.extend(_hashed(each) | number for each in keys)
            words = features(words_of((marked or unit).source))
            tail = min(len(words), _LONGEST) << _NUMBER_BITS | number
            by_word.extend([_hashed(word) | tail for word in set(words)])
    tables = Tables(*(np.frombuffer(each, np.uint64) for each in (offsets, by_key, by_word)))
    tables.by_key.sort()
    tables.by_word.sort()
    return tables


def _hashed(text: str) -> int:
    return crc32(text.encode(errors="replace")) >> 4 << _HASH_SHIFT


def _flat(segment: Segment) -> list[Any]:
    return [
        part if isinstance(part, str) else (_KINDS.index(type(part)), *vars(part).values())
        for part in segment
    ]


def _segment(flat: list[Any]) -> Segment:
    return tuple(part if isinstance(part, str) else _KINDS[part[0]](*part[1:]) for part in flat)


class Index:
    def __init__(self, packed: NDArray[np.uint8], tables: Tables) -> None:
        self._packed, self._tables = packed.data, tables

    def __len__(self) -> int:
        return len(self._tables.offsets) - 1

    def __getitem__(self, number: int) -> Unit:
        start, end = self._tables.offsets[number : number + 2].tolist()
        source, target, context, *rest = msgpack.decode(self._packed[start:end])
        return Unit(_segment(source), _segment(target), tuple(context), *rest)

    @cached_property
    def digest(self) -> str:
        return digest(bytes(self._packed))

    def with_key(self, keys: Iterable[str]) -> list[Unit]:
        """In the order in which they were given. Hashes collide, so some may have another key."""
        numbers = {n for each in keys for n in _postings(self._tables.by_key, each).tolist()}
        return [self[number] for number in sorted(numbers)]

    def like(self, words: list[str]) -> list[Unit]:
        """Some units of about this length that share the most telling of these words, the later first."""
        lengths = min(len(words) // 2, _LONGEST), min(2 * len(words) + 1, _LONGEST)
        found = (_rows(self._tables.by_word, word, *lengths) for word in dict.fromkeys(words))
        postings: list[NDArray[np.uint64]] = []
        room = _MOST_POSTINGS
        for rows in sorted(filter(len, found), key=len):
            if postings and len(rows) > room:
                break
            postings.append(rows[:room])
            room -= len(postings[-1])
        if not postings:
            return []
        sizes = [len(rows) for rows in postings]
        tails = np.concatenate(postings) & np.uint64((1 << _HASH_SHIFT) - 1)
        units, places = np.unique(tails, return_inverse=True)
        shared = np.bincount(places, np.repeat(np.log(1 + len(self) / np.array(sizes)) + 2, sizes))
        own_lengths = (units >> np.uint64(_NUMBER_BITS)).astype(np.int64)
        merit = shared / (2 * len(words) + np.abs(own_lengths - len(words)))
        best = np.argpartition(merit, -min(_SHORTLIST, len(merit)))[-_SHORTLIST:]
        return [self[number] for number in sorted((units[best] & _NUMBER).tolist(), reverse=True)]

    def with_words(self, words: list[str], most: int) -> tuple[Iterator[Unit], int]:
        """Up to `most` of the units that have all these words, and how many have."""
        rarest, *others = sorted((_rows(self._tables.by_word, word) for word in words), key=len)
        step = len(rarest) // _MOST_POSTINGS + 1
        rows = rarest[::step]
        for other in others if len(rows) else ():
            wanted = rows & np.uint64((1 << _HASH_SHIFT) - 1) | other[0] >> _HASH_SHIFT << _HASH_SHIFT
            rows = rows[other[np.searchsorted(other, wanted).clip(max=len(other) - 1)] == wanted]
        numbers = (rows[:: len(rows) // most + 1] & _NUMBER).tolist()
        return map(self.__getitem__, numbers), len(rows) * step

    def estimated_count(self, words: str) -> int:
        """How often `words`, in small letters, occur in the translations."""
        step, sample = self._sample
        return step * sample.count(words)

    @cached_property
    def _sample(self) -> tuple[int, str]:
        step = len(self) // _SAMPLED_UNITS + 1
        return step, "\n".join(words_of(self[number].target) for number in range(0, len(self), step)).lower()


def _rows(
    table: NDArray[np.uint64], text: str, shortest: int = 0, longest: int = _LONGEST
) -> NDArray[np.uint64]:
    first, last = (_hashed(text) | length << _NUMBER_BITS for length in (shortest, longest))
    start, end = np.searchsorted(table, np.array([first, last | int(_NUMBER)], np.uint64)).tolist()
    return table[start:end]


def _postings(table: NDArray[np.uint64], text: str) -> NDArray[np.uint64]:
    return _rows(table, text) & _NUMBER
