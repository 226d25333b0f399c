"""Embedding tables that start from word vectors."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from zhuyi.corpus.store.prepared import SIDES
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.vectors import read_vectors
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify
from zhuyi.text.chinese import HAN
from zhuyi.text.languages import Language, find_language
from zhuyi.text.tokenizer import WORD_START, Tokenizer
from zhuyi.training.state import BOTH, GivenRows

VectorFiles = PathLike | Mapping[str, PathLike]


def by_side(vectors: VectorFiles | None, source: Language, target: Language) -> dict[str, Path]:
    """Under `source` and `target`, or else under `both`."""
    named = {BOTH: vectors} if isinstance(vectors, str | os.PathLike) else dict(vectors or {})
    files = {}
    for key, path in named.items():
        language = None if key in (*SIDES, BOTH) else find_language(key)
        side = {target.code: "target", source.code: "source"}.get(language.code, "") if language else key
        if side not in (*SIDES, BOTH):
            raise ZhuyiError(f"--vectors {key}=... names no side. Write source=FILE or target=FILE.")
        if side in files or (side == BOTH and len(named) > 1):
            raise ZhuyiError("--vectors names two files for one side. Give source=FILE and target=FILE.")
        files[side] = Path(path).expanduser()
    return files


def given_rows(path: Path, tokenizer: Tokenizer, texts: Sequence[str], side: str) -> GivenRows:
    """A piece gets the vector of its word, or else of that word in lower case. Part of a word gets none."""
    words = {}
    for index, piece in enumerate(tokenizer.pieces):
        is_whole = (
            piece.startswith(WORD_START) or HAN.match(piece) or (len(piece) == 1 and not piece.isalpha())
        )
        if is_whole and index not in tokenizer.control_ids and piece != WORD_START:
            words[index] = piece.lstrip(WORD_START)
    vectors = read_vectors(path, {form for word in words.values() for form in (word, word.lower())})
    found = {
        index: vectors.found[form]
        for index, word in words.items()
        for form in (word.lower(), word)
        if form in vectors.found
    }
    if len(found) < 2:
        raise ZhuyiError(f"{path} has next to no word of the {side} text. Check its language, and its side.")
    used = Counter(index for ids in tokenizer.encode_many(texts) for index in ids)
    notify(
        f"{path.name} gives vectors of width {vectors.width} to {len(found):,} of {len(tokenizer):,} pieces, "
        f"which make up {sum(used[index] for index in found) / used.total():.1%} of the {side} text's tokens."
    )
    # Only their differences mean anything, and they must be about as large as the rows that start at random.
    values = np.stack(list(found.values()))
    values -= values.mean(0)
    values /= max(1e-12, float(values.std())) * vectors.width**0.5
    return GivenRows(np.array(list(found)), values)
