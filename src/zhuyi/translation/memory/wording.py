"""A text as the memory sees it: its key, its tokens, and how alike two texts are."""

import re
from itertools import pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from zhuyi.text.normalise import normalise
from zhuyi.text.tidy import tidy
from zhuyi.translation.confidence.support import simplified
from zhuyi.translation.memory.marks import CLOSES, OPENS

SLOT, NUMBER, QUOTE = "\0slot", "\0number", "\0quote"  # the forms that many tokens share

_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_LETTER = rf"[[\w]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"(?V1)(?P<open>[{OPENS}])|(?P<close>[{CLOSES}])"
    r"|(?P<slot>\p{Co}|%(?:\d+\$|\(\w+\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?(?:<\w+>|[A-Za-z@])"
    r"|%L?\d\d?|[$%]?\{\{?[^{}\n,]{0,40}\}\}?|</?[A-Za-z][\w:\-]*(?: [\w\-]+=[^<>]*)? ?/?>)"
    rf"|(?P<number>[0-9]+(?:[.,:][0-9]+)*+(?!{_LETTER}))"
    rf"|(?P<word>(?:(?<!{_LETTER}|-)--?)?{_LETTER}+(?:[\-./'’]{_LETTER}+)*|[{_UNSPACED}])"
    r"|(?P<quote>[\"'`“”‘’„«»「」『』])|%%|\S"
)
_FORMS = {"open": "\0open", "close": "\0close", "slot": SLOT, "number": NUMBER, "quote": QUOTE}
_CODE = regex.compile(r"^-|[_\d]|\w\w\.\w|\p{Ll}\p{Lu}")
_FEATURE = re.compile(rf"([{_UNSPACED}]+)|([^\W\d_{_UNSPACED}]{{2,}})")
_ENDING = regex.compile(r"(?r)[ \u00a0]?[.!?:;…。！？：；]*(?=\s*\Z)")


class Token(NamedTuple):
    start: int
    end: int
    text: str
    form: str  # equal for two tokens that differ only in what a rule can mend

    @property
    def is_variable(self) -> bool:
        """A mark, a placeholder or a number."""
        return self.form.startswith("\0") and self.form != QUOTE

    @property
    def is_literal(self) -> bool:
        """Whether it is the same in any language."""
        return self.is_variable or (len(self.text) > 1 and bool(_CODE.search(self.text)))

    @property
    def is_word(self) -> bool:
        return not self.is_literal and self.text[0].isalpha()


def key(text: str) -> str:
    """Equal for two texts that differ only in white space, ligatures or the script of Chinese."""
    return simplified(normalise(tidy(text)))


def tokens(text: str) -> list[Token]:
    return [
        Token(*found.span(), found[0], _FORMS.get(found.lastgroup or "") or found[0].casefold())
        for found in _TOKEN.finditer(simplified(text))
    ]


def features(text: str) -> list[str]:
    """What the index finds a text by: its words or, where no spaces part them, its pairs of characters."""
    found: list[str] = []
    for run, word in _FEATURE.findall(simplified(text).casefold().replace("&", "")):
        found += [word] if word else [a + b for a, b in pairwise(run)] or [run]
    return found


def ending(text: str) -> tuple[int, int]:
    """Where its final punctuation is, or would be."""
    found = _ENDING.search(text, 0, len(text.rstrip()))
    return found.span() if found else (len(text), len(text))


def similarity(first: str, second: str) -> float:
    """From 0 to 1: the share of characters that the two have in common, and for a third that of tokens."""
    sides = [[t for t in tokens(text[: ending(text)[0]]) if t.form != QUOTE] for text in (first, second)]
    forms = [[SLOT if t.is_literal else t.form for t in side] for side in sides]
    # An option is a mark in a document, but plain text in the memory.
    letters = [
        " ".join("\0" if t.form == SLOT or t.text[0] == "-" else t.text.casefold() for t in side)
        for side in sides
    ]
    return (Indel.normalized_similarity(*forms) + 2 * Indel.normalized_similarity(*letters)) / 3
