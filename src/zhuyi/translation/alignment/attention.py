"""Which words of a translation came from which words of its source, as the model's attention tells it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from zhuyi.support.lazy import lazy_pattern, np
from zhuyi.text.sentences import Range

if TYPE_CHECKING:
    from numpy.typing import NDArray

Matrix: TypeAlias = "NDArray[np.float32]"

# The matrix grows with the square of the length, so a sentence beyond this goes without.
_MOST_ALIGNED_TOKENS = 2000

# A word of a script with spaces, or any other single character.
_WORD = lazy_pattern(
    r"(?V1)[[\p{L}\p{N}]--[\p{Han}\p{Hira}\p{Kana}\p{Thai}\p{Laoo}\p{Khmr}\p{Mymr}]]"
    r"(?:[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hira}\p{Kana}]]|['’](?=\p{Latin})|(?<=\d)[.,](?=\d))*|[^\s]\p{M}*"
)


def words(text: str) -> list[Range]:
    return [word.span() for word in _WORD.finditer(text)]


def _overlaps(rows: Sequence[Range], columns: Sequence[Range]) -> Matrix:
    """[rows, columns]: 1 where two ranges share a character."""
    first, second = np.array(rows).reshape(-1, 1, 2), np.array(columns).reshape(1, -1, 2)
    shared = np.minimum(first[..., 1], second[..., 1]) - np.maximum(first[..., 0], second[..., 0])
    return np.asarray(shared > 0, np.float32)


def _shares(rows: Sequence[Range], columns: Sequence[Range]) -> Matrix:
    matrix = _overlaps(rows, columns)
    matrix /= np.maximum(matrix.sum(1, keepdims=True), 1)
    return matrix


@dataclass(frozen=True, eq=False)
class Alignment:
    """`weights[t, s]` is how much the translation's range `target[t]` drew on the source's `source[s]`.

    A row sums to at most 1: attention to the language tag and the end token belongs to no word.
    """

    source: Sequence[Range]
    target: Sequence[Range]
    weights: Matrix

    def with_source(self, move: Callable[[int, int], Range]) -> Alignment:
        return Alignment([move(*token) for token in self.source], self.target, self.weights)

    def with_target(self, move: Callable[[int, int], Range]) -> Alignment:
        return Alignment(self.source, [move(*token) for token in self.target], self.weights)

    def by_words(self, source_text: str, target_text: str) -> Alignment:
        """Between words in place of tokens: a word takes the mean of its tokens, and gives their sum."""
        source, target = words(source_text), words(target_text)
        rows, columns = _shares(target, self.target), _shares(self.source, source)
        return Alignment(source, target, rows @ self.weights @ columns)

    def drawn_from(self, start: int, end: int) -> Matrix:
        """For each target range, its attention to this part of the source."""
        return self.weights @ _overlaps(self.source, [(start, end)])[:, 0]

    def followed_by(self, second: Alignment) -> Alignment:
        """Through a middle language, in which this one ends and `second` begins."""
        middle = _shares(second.source, self.target)
        return Alignment(self.source, second.target, second.weights @ middle @ self.weights)

    def shifted(self, source_shift: int, target_shift: int) -> Alignment:
        """For a part of a longer text, which starts at these offsets."""
        source = [(start + source_shift, end + source_shift) for start, end in self.source]
        target = [(start + target_shift, end + target_shift) for start, end in self.target]
        return Alignment(source, target, self.weights)

    def beside(self, right: Alignment) -> Alignment | None:
        """For two clauses translated apart and joined."""
        if len(self.source) + len(right.source) > _MOST_ALIGNED_TOKENS:
            return None
        weights = np.pad(self.weights, [(0, len(right.target)), (0, len(right.source))])
        weights[len(self.target) :, len(self.source) :] = right.weights
        return Alignment([*self.source, *right.source], [*self.target, *right.target], weights)

    @classmethod
    def identity(cls, text: str) -> Alignment | None:
        if len(text) > _MOST_ALIGNED_TOKENS:
            return None
        ranges = words(text)
        return cls(ranges, ranges, np.eye(len(ranges), dtype=np.float32))
