"""Keeping validation and test sentences out of training. It works on hashes, so the text can stay on disk."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np
import regex
from numpy.typing import NDArray

from zhuyi.corpus.pairs import Pair
from zhuyi.text.chinese import to_script
from zhuyi.text.normalise import normalise

# Among 50 million texts, two share 64 bits once in 15,000 corpora. That would cost one pair.
Hashes = NDArray[np.uint64]

_NOT_SPELLING = regex.compile(r"[^\p{L}\p{M}\p{N}\n]+")
_CANDIDATES_EACH = 20


def text_hashes(texts: Iterable[str]) -> Hashes:
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), "<u8")


def _identities(texts: Sequence[str]) -> Hashes:
    """Sentences that differ only in case, spacing or punctuation are the same sentence."""
    spellings = _NOT_SPELLING.sub("", "\n".join(texts).replace(" ", "")).casefold().split("\n")
    return text_hashes(spelling or text for spelling, text in zip(spellings, texts, strict=False))


def identities(pairs: Sequence[Pair]) -> Hashes:
    """[pairs, 2], of normalised pairs."""
    return _identities([text for pair in pairs for text in (pair.source, pair.target)]).reshape(-1, 2)


def _look_up(hashes: Hashes, keys: Hashes) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each of `hashes` is among the sorted `keys`, and whether it is there at all."""
    places = np.searchsorted(keys[:-1], hashes)
    return places, keys[places] == hashes


def overlapping(known: Hashes, held_out: Sequence[Pair]) -> NDArray[np.bool_]:
    """Which of the pairs with the identities `known` have a side in `held_out`, in either Chinese script."""
    sentences = [normalise(text) for pair in held_out for text in (pair.source, pair.target)]
    sentences += [to_script(text, script) for text in sentences for script in ("Hans", "Hant")]
    if not sentences:
        return np.zeros(len(known), bool)
    keys = np.unique(_identities(sentences))
    return _look_up(known[:, 0], keys)[1] | _look_up(known[:, 1], keys)[1]


def choose_held_out(known: Hashes, count: int, among: int) -> NDArray[np.int64]:
    """The places of `count` of the first `among` pairs.

    The seed is fixed so that runs on one corpus can be compared, whatever their own seeds.
    """
    candidates = np.random.default_rng(0).choice(among, min(among, _CANDIDATES_EACH * count), replace=False)
    if not len(candidates):
        return candidates
    keys = np.unique(known[candidates])
    occurrences = np.zeros(len(keys), np.int64)
    for side in known.T:
        places, is_there = _look_up(side, keys)
        occurrences += np.bincount(places[is_there], minlength=len(keys))
    # Sentences that occur once go first: holding out any other takes its siblings out of training too.
    most = occurrences[np.searchsorted(keys, known[candidates])].max(1)
    return np.sort(candidates[np.argsort(most, kind="stable")[:count]])
