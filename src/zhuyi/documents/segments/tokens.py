"""What a format turns a stretch of its source into: words, and the marks between them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

import regex

# Part of the output. A function stands for a part that can be spelled only after translation.
Piece = str | Callable[[], str]

WHITESPACE = " \t\r\n\f"
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")

# Characters of scripts that put no space between words, with their punctuation.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3000-\u303f\uff00-\uff65"
_UNSPACED = regex.compile(f"[{UNSPACED}]")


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


@dataclass(frozen=True, eq=False)
class Mark:
    role: Role
    raw: Piece
    name: str = ""
    text: str = ""  # what a WORD reads as
    pinned: bool = False  # keeps its order among the pinned marks: a time stamp, an unnumbered %s
    standalone: bool = False  # a pair such as a link, which with no words beside it is a text of its own
    script: str = ""  # "sup" or "sub", for a pair that raises or lowers its text


Token = Words | Mark


def word(raw: str, text: str = "", *, pinned: bool = False) -> Mark:
    return Mark(Role.WORD, raw, text=text or raw, pinned=pinned)


def has_role(token: object, *roles: Role) -> bool:
    return isinstance(token, Mark) and token.role in roles


def spell(piece: Piece) -> str:
    return piece if isinstance(piece, str) else piece()


def concatenate(pieces: Iterable[Piece]) -> Piece:
    parts = list(pieces)
    return lambda: "".join(map(spell, parts))


def splice(text: str, edits: Iterable[tuple[int, int, Piece]]) -> Piece:
    """`text` with each stretch from start to end replaced. The stretches must not overlap."""
    pieces: list[Piece] = []
    position = 0
    for start, end, piece in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[position:start], piece]
        position = end
    return concatenate([*pieces, text[position:]])


def write(tokens: Iterable[Token], escape: Callable[[str], str]) -> str:
    return "".join(
        escape(token.text) if isinstance(token, Words) and token.raw is None else spell(token.raw or "")
        for token in tokens
    )


def text_of(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def joint(before: str, after: str) -> str:
    """What a line end inside a sentence stands for: a space, except in Chinese and Japanese."""
    return "" if _UNSPACED.match(before[-1:]) and _UNSPACED.match(after[:1]) else " "


def unwrap(text: str) -> str:
    """`text` as a browser shows it, with each run of white space closed up."""

    def close_up(gap: re.Match[str]) -> str:
        if "\n" in gap[0] or "\r" in gap[0]:
            return joint(text[gap.start() - 1 : gap.start()], text[gap.end() : gap.end() + 1])
        return " "

    return re.sub(f"[{WHITESPACE}]+", close_up, text)


def newline_of(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def count_lines(text: str) -> int:
    """The number of line ends in `text`."""
    return text.count("\n") or text.count("\r")
