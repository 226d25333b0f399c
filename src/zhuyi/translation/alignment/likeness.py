"""A dictionary for free: where two languages share an embedding table, a word lies near its translation.

It corrects attention, which rests on the noun while the article is written, and cannot see inside a piece
that holds several Chinese words.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from zhuyi.models.folder import ModelFolder
from zhuyi.support.lazy import np
from zhuyi.text.chinese import HAN, to_script
from zhuyi.text.normalise import normalise
from zhuyi.text.sentences import Range
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.translation.alignment.attention import Alignment, Matrix

_Pieces = Callable[[str], list[int]]
_ROWS_FOR_MEAN = 4000


class Likeness:
    def __init__(self, model: ModelFolder, chance: float) -> None:
        self._chance = chance  # the cosine that words reach without meaning the same
        self._source_pieces = lru_cache(20_000)(partial(_telling_pieces, model.source_tokenizer))
        self._target_pieces = lru_cache(20_000)(partial(_telling_pieces, model.target_tokenizer))
        # A multilingual model's table takes a gigabyte, and a text needs little of it.
        self._rows = partial(model.rows, "embedding.weight")
        size = model.settings.architecture.target_vocab_size
        self._mean = self._rows(range(0, size, 1 + size // _ROWS_FOR_MEAN)).mean(0)  # they all lean one way
        self._units = {-1: np.zeros_like(self._mean, np.float16)}  # by id; -1 is a word with no telling piece

    def between(self, source: str, target: str, words: Alignment) -> Matrix:
        """[target words, source words]: how far their cosine is above chance."""
        return (self.cosines(source, words.source, target, words.target) - self._chance).clip(min=0)

    def cosines(self, source: str, read: Sequence[Range], target: str, written: Sequence[Range]) -> Matrix:
        """[target words, source words], each by their likest pieces."""
        columns, column_starts = self._vectors(self._source_pieces, source, read)
        rows, row_starts = self._vectors(self._target_pieces, target, written)
        # Not `@`, which wakes BLAS's threads, and they then spin on the cores that the engine needs.
        by_row = np.maximum.reduceat(np.einsum("td,sd->ts", rows, columns), row_starts, axis=0)
        cosines: Matrix = np.maximum.reduceat(by_row, column_starts, axis=1)
        return cosines

    def _vectors(self, pieces: _Pieces, text: str, words: Sequence[Range]) -> tuple[Matrix, list[int]]:
        """The vectors of all the words' pieces, and where each word's begin."""
        ids: list[int] = []
        starts = []
        for start, end in words:
            starts.append(len(ids))
            spellings = [text[start:end]]
            if HAN.match(text, start):  # a character may be half of a word
                spellings += [text[max(0, start - 1) : end], text[start : end + 1]]
            found = [index for spelling in spellings for index in pieces(spelling)]
            ids += found or [-1]
        if new := [index for index in set(ids) if index not in self._units]:
            rows = self._rows(new) - self._mean
            rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
            self._units.update(zip(new, rows.astype(np.float16), strict=True))
        return np.array([self._units[index] for index in ids], np.float32), starts


def _telling_pieces(tokenizer: Tokenizer, word: str) -> list[int]:
    """Stray letters and bytes are like each other in any language, and say nothing."""
    word = normalise(word)
    if HAN.search(word):
        spellings = {word, to_script(word, "Hans")}
        return [index for index in tokenizer.piece_ids(spellings) if index != tokenizer.unknown_id]
    if not tokenizer.knows(word):
        return []
    ids = tokenizer.encode(word)
    return ids if len(ids) == 1 else [index for index in ids if len(tokenizer.pieces[index]) > 3]
