"""Prose with inline markup, in the one form that every document format and the translator share."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Open:
    """The start of a stretch of marked words (bold, a link, a styled run). `key` pairs it with a `Close`."""

    key: int


@dataclass(frozen=True)
class Close:
    key: int


@dataclass(frozen=True)
class Atom:
    """Something inside a sentence that is carried over untouched.

    With `text` it stands for a word (inline code, a variable), and the sentence is built round it.
    Without, it takes no part in the grammar (a line break, a bookmark) and is placed by alignment.
    """

    key: int
    text: str = ""


Inline = str | Open | Close | Atom

# A paragraph, heading, cell or message. Strings are plain, unescaped text. Each pair and each atom has
# a key of its own, and pairs are well nested. A translation holds the same marks, each once and inside
# the same pairs, though perhaps in another order.
Segment = tuple[Inline, ...]


def plain_text(segment: Iterable[Inline]) -> str:
    """The words of `segment` without its markup."""
    return "".join(
        part if isinstance(part, str) else part.text for part in segment if isinstance(part, str | Atom)
    )
