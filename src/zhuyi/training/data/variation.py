"""Sources as people really type them. Targets stay tidy, so the model learns to answer tidily."""

import random

import regex

_FINAL_PUNCTUATION = regex.compile(r"(?<=\w)\s*[.!?。！？।؟]+$")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?=\p{L})")
_HALF_WIDTH = str.maketrans("，？！：；", ",?!:;")
_HEADLINE_CHARACTERS = 60  # longer text is seldom in capitals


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


def vary_case(source: str, rate: float, dice: random.Random) -> str:
    """With probability `rate`, write a short source like a headline: in Title Case, or else in capitals."""
    if dice.random() >= rate * min(1, _HEADLINE_CHARACTERS / len(source)) ** 2:
        return source
    if dice.random() < 0.3:
        return source.upper()
    spared = dice.choice([0, 3])  # some styles leave the short words alone
    return " ".join(word[0].upper() + word[1:] if len(word) > spared else word for word in source.split(" "))
