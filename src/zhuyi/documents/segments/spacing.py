"""Line ends and white space in a source."""

import re

import regex

from zhuyi.support import limits

WHITESPACE = " \t\r\n\f"
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")

# Characters of scripts that put no space between words, with their punctuation.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3000-\u303f\uff00-\uff65"
_UNSPACED = regex.compile(f"[{UNSPACED}]")


def joint(before: str, after: str) -> str:
    """What a line end inside a sentence stands for: a space, except in Chinese and Japanese."""
    return "" if _UNSPACED.match(before[-1:]) and _UNSPACED.match(after[:1]) else " "


def unwrap(text: str) -> str:
    """`text` as a browser shows it, with each run of white space closed up."""

    def close_up(gap: re.Match[str]) -> str:
        if "\n" in gap[0] or "\r" in gap[0]:
            return joint(text[gap.start() - 1 : gap.start()], text[gap.end() : gap.end() + 1])
        return " "

    limits.spend(limits.BYTES, 7 * len(text))  # each word becomes a string of its own
    return re.sub(f"[{WHITESPACE}]+", close_up, text)


def newline_of(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def count_lines(text: str) -> int:
    """The number of line ends in `text`."""
    return text.count("\n") or text.count("\r")
