"""Keeping validation and test sentences out of training."""

import random
from collections import Counter
from collections.abc import Sequence

import regex

from zhuyi.corpus.pairs import Pair
from zhuyi.text.chinese import to_script
from zhuyi.text.normalise import normalise

_NOT_SPELLING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def _identity(text: str) -> str:
    """Sentences that differ only in case, spacing or punctuation are the same sentence."""
    return _NOT_SPELLING.sub("", text).casefold() or text


def without_overlap(pairs: Sequence[Pair], held_out: Sequence[Pair]) -> list[Pair]:
    """The `pairs` of which neither side occurs in `held_out`, in either Chinese script."""
    sentences = {normalise(text) for pair in held_out for text in (pair.source, pair.target)}
    spellings = {_identity(to_script(text, script)) for text in sentences for script in ("Hans", "Hant")}
    spellings.update(map(_identity, sentences))
    return [p for p in pairs if _identity(p.source) not in spellings and _identity(p.target) not in spellings]


def hold_out(pairs: Sequence[Pair], count: int, seed: int) -> tuple[list[Pair], list[Pair]]:
    """Split into training and `count` validation pairs, with no sentence on both sides of the split."""
    identities = [(_identity(pair.source), _identity(pair.target)) for pair in pairs]
    occurrences = Counter(text for identity in identities for text in set(identity))
    order = random.Random(seed).sample(range(len(pairs)), len(pairs))
    # Sentences that occur once go first: holding out any other takes its siblings out of training too.
    order.sort(key=lambda index: max(occurrences[text] for text in identities[index]))
    chosen = sorted(order[:count])
    taken = {text for index in chosen for text in identities[index]}
    training = [pair for pair, identity in zip(pairs, identities, strict=True) if taken.isdisjoint(identity)]
    return training, [pairs[index] for index in chosen]
