"""The output, put together from pieces of the source and translations that are still to come."""

from collections.abc import Callable, Iterable

from zhuyi.support import limits

# A function stands for a part that can be spelled only after translation.
Piece = str | Callable[[], str]
Edit = tuple[int, int, Piece]  # replaces the source from start to end


def spell(piece: Piece) -> str:
    return piece if isinstance(piece, str) else piece()


def concatenate(pieces: Iterable[Piece]) -> Piece:
    parts = list(pieces)
    limits.spend(limits.BYTES, 100 + sum(len(part) for part in parts if isinstance(part, str)))
    return lambda: "".join(map(spell, parts))


def splice(text: str, edits: Iterable[Edit], first: int = 0, last: int | None = None) -> Piece:
    """`text[first:last]` with `edits`, which must not overlap, applied."""
    pieces: list[Piece] = []
    position = first
    for start, end, piece in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[position:start], piece]
        position = end
    return concatenate([*pieces, text[position:last]])
