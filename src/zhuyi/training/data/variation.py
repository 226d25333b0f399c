"""Sources as people really type them. Targets stay tidy, so the model learns to answer tidily."""

import random

import regex

_FINAL_PUNCTUATION = regex.compile(r"(?<=\w)\s*[.!?。！？।؟]+$")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?=\p{L})")
_HALF_WIDTH = str.maketrans("，？！：；", ",?!:;")


def vary_typing(source: str, rate: float, dice: random.Random) -> str:
    """Drop the final punctuation with probability `rate`; change case and apostrophes less often."""
    if dice.random() < rate:
        source = _FINAL_PUNCTUATION.sub("", source)
    roll = dice.random()
    if roll < rate / 3:
        source = source.lower()
    elif roll < rate / 2:
        source = source[0].lower() + source[1:]
    elif roll > 1 - rate / 50:
        source = source.upper()
    roll = dice.random()
    if roll < rate:
        source = _APOSTROPHE.sub(lambda found: "’" if found[0] == "'" else "'", source)
    elif roll < rate * 4 / 3:
        source = _APOSTROPHE.sub("", source)
    return source.translate(_HALF_WIDTH) if dice.random() < rate / 2 else source
