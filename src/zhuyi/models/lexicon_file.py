"""lexicon.tsv: which words translate each other. It is sorted, so a word is found without parsing it all.

After the line with its version, each line has a direction, a word, and the fields of `Entry`:

    en-zh   studen   5210   0.93   0.11   学 0.46 生 0.44
"""

from bisect import bisect_left
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

LEXICON_FILE = "lexicon.tsv"
_HEADER = b"# Zhuyi lexicon, format 1"


class Entry(NamedTuple):
    occurrences: int
    usual: float  # its mean support from its own sentence's translation
    chance: float  # and from other sentences
    partners: Mapping[str, float]  # words of the other language, each with how surely it is a translation


class LexiconFile:
    def __init__(self, data: bytes) -> None:
        header, *self._lines = data.splitlines() or [b""]
        if not header.endswith(_HEADER):
            raise ValueError("it is no lexicon, or is from a newer Zhuyi")
        self.entry = lru_cache(20_000)(self._entry)

    def _rest(self, start: str) -> str | None:
        key = start.encode(errors="replace")
        line = b"".join(self._lines[(at := bisect_left(self._lines, key)) : at + 1])
        return line[len(key) :].decode(errors="replace") if line.startswith(key) else None

    def has(self, direction: str) -> bool:
        return self._rest(f"{direction}\t") is not None

    def _entry(self, direction: str, word: str) -> Entry | None:
        try:
            occurrences, usual, chance, listed = (self._rest(f"{direction}\t{word}\t") or "").split("\t")
            fields = listed.split()
            partners = dict(zip(fields[::2], map(float, fields[1::2]), strict=True))
            return Entry(int(occurrences), float(usual), float(chance), partners)
        except ValueError:  # there is no such line, or it is damaged
            return None


def lexicon_bytes(entries: Mapping[tuple[str, str], Entry]) -> bytes:
    """Of entries by direction and word."""

    def line(direction: str, word: str, entry: Entry) -> bytes:
        partners = " ".join(f"{partner} {strength:.2f}" for partner, strength in entry.partners.items())
        figures = f"{entry.occurrences}\t{entry.usual:.2f}\t{entry.chance:.2f}"
        return f"{direction}\t{word}\t{figures}\t{partners}".encode()

    return b"\n".join([_HEADER, *sorted(line(*key, entry) for key, entry in entries.items()), b""])
