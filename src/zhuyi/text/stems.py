"""The units that a lexicon counts. They need no tokenizer, and so serve for any model."""

import regex

# A Chinese character, a number, or the first letters of a word, which most of its forms share.
STEM = regex.compile(
    r"(?V1)(\p{Han}|[[\p{L}\p{M}]--\p{Han}]{1,6}|\d+)(?:(?<!\p{Han})[[\p{L}\p{M}]--\p{Han}]*)?"
)
MOST_STEMS = 300  # of a sentence; the work grows with their square


def stems(text: str) -> list[str]:
    return [stem.lower() for stem in STEM.findall(text)[:MOST_STEMS]]
