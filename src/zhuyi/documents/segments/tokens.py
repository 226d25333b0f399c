"""What a format turns a stretch of its source into: words, and the marks between them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from zhuyi.documents.segments.pieces import Piece, spell
from zhuyi.support import limits


class Role(Enum):
    OPEN = auto()
    CLOSE = auto()  # pairs with the last OPEN of the same name
    WORD = auto()  # stands for a word: code, a variable
    SPOT = auto()  # takes no part in the sentence: a picture, a bookmark
    BREAK = auto()  # a line break, which ends the passage unless the sentence plainly goes on
    CUT = auto()  # always ends the passage


@dataclass(frozen=True)
class Words:
    """Plain text. `raw` is how the source spells it; without one it is escaped when written."""

    text: str
    raw: str | None = None
    line: int = 0

    def __post_init__(self) -> None:
        limits.spend(limits.TOKENS, 1 + len(self.text) // 100)


@dataclass(frozen=True, eq=False)
class Mark:
    role: Role
    raw: Piece
    name: str = ""
    text: str = ""  # what a WORD reads as
    pinned: bool = False  # keeps its order among the pinned marks: a time stamp, an unnumbered %s
    standalone: bool = False  # a pair such as a link, which with no words beside it is a text of its own
    script: str = ""  # "sup" or "sub", for a pair that raises or lowers its text

    def __post_init__(self) -> None:
        limits.spend(limits.TOKENS, 1 + (len(self.name) + len(self.text)) // 100)


Token = Words | Mark


def word(raw: str, text: str = "", *, pinned: bool = False) -> Mark:
    return Mark(Role.WORD, raw, text=text or raw, pinned=pinned)


def annotation(raw: str) -> Words:
    """What is true only of the source's words, such as their pronunciation. It goes when they do."""
    return Words("", raw)


def has_role(token: object, *roles: Role) -> bool:
    return isinstance(token, Mark) and token.role in roles


def write(tokens: Iterable[Token], escape: Callable[[str], str]) -> str:
    return "".join(
        escape(token.text) if isinstance(token, Words) and token.raw is None else spell(token.raw or "")
        for token in tokens
    )


def text_of(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
