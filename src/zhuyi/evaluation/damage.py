"""Spoiling a good translation on purpose, to see whether that is noticed."""

import random

import regex

from zhuyi.text.prose import prose_size

_AFTER_CLAUSE = regex.compile(r"(?<=[，；：。]|[,;:.] )")
_SHORTEST_CLAUSE = 18  # letters: about four words, or six Chinese characters


def without_a_clause(text: str, dice: random.Random) -> str | None:
    """None for a text of one clause."""
    clauses = list(filter(str.strip, _AFTER_CLAUSE.split(text)))
    whole = [at for at, clause in enumerate(clauses) if prose_size(clause) >= _SHORTEST_CLAUSE]
    if len(clauses) < 2 or not whole:
        return None
    del clauses[dice.choice(whole)]
    return "".join(clauses).strip()
