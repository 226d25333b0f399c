"""Cutting text into sentences, and overlong sentences into clauses. Only offsets are returned, so whatever
lies between the pieces can be kept."""

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from zhuyi.text.languages import Language
from zhuyi.text.spans import SYMBOL, blanked, find_spans

Range = tuple[int, int]

_LINE = regex.compile(r"[^\n]+")
# Tabs part columns and the others part lines, though not the lines that a file is counted in.
_CELL = regex.compile(r"[^\n\r\t\v\f\x1c-\x1e\x85\u2028\u2029]+")
_MARGIN = r"[\s\p{Cc}\u200b\ufeff]"
_OPENING = regex.compile(rf"(?:{_MARGIN}|{SYMBOL}|[•·‣◦]|(?:[-–—*+>#=]++|\d{{1,3}}[.)])(?=\s))*+")
_CLOSING = regex.compile(rf"(?r)(?:{_MARGIN}|{SYMBOL})*")
_TRIMMED = regex.compile(r"\S(?:.*\S)?", regex.DOTALL)
# In chat, an emoji before a capital does the work of a full stop.
_EMOJI_STOP = regex.compile(r"(?<=\p{Ll}\s?)(?=\p{Emoji_Presentation})" + SYMBOL + r"++\s+(?=\p{Lu})")
_MAY_HOLD_TWO = regex.compile(r"[\p{Sentence_Terminal}…;].")
_SURROGATE = regex.compile("[\ud800-\udfff]")
_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff01-\uff60]"
ENDS_IN_CJK = regex.compile(rf"(?r){_CJK}[”’\"'…]*\Z")
STARTS_IN_CJK = regex.compile(rf"[“‘]*{_CJK}")

# Where to cut, from the best places to the worst.
_CLAUSE_BREAKS = tuple(
    map(
        regex.compile,
        (
            r"[.!?;:][\"”’)]*\s+|[。！？；：][”’」』）]*+|\s[–—-]+\s+",
            r",[\"”’]?\s+|[，،]\s*",
            r"(?<!\s)\s++(?=(?:and|but|or|because|while|when|which|although|so|und|aber|et|mais|y|pero)\s)|、",
            r"\s+",
            r"(?<!\0)(?=[^\p{M}])|(?<=\0)(?!\0)",
        ),
    )
)


def split_lines(text: str) -> Iterator[Range]:
    """Each line that is not blank, without the white space at its ends."""
    for line in _LINE.finditer(text):
        if content := _TRIMMED.search(text, *line.span()):
            yield content.span()


def split_sentences(line: str, language: Language) -> Iterator[Range]:
    """The sentences, without the indents, bullets and emoji round them."""
    for cell in _CELL.finditer(line):
        for start, end in pairwise([0, *_boundaries(cell[0], language), len(cell[0])]):
            start, end = cell.start() + start, cell.start() + end
            opening = _OPENING.match(line, start, end)
            start = opening.end() if opening else start
            closing = _CLOSING.match(line, start, end)
            end = closing.start() if closing else end
            if start < end:
                yield start, end


def _boundaries(text: str, language: Language) -> list[int]:
    if not (_MAY_HOLD_TWO.search(text) or _EMOJI_STOP.search(text)):
        return []
    # A full stop inside an address or code ends nothing.
    spans = [span for span in find_spans(text) if span.kind != "symbol"]
    text = _SURROGATE.sub("x", blanked(text, spans, "X"))
    cuts = {found["start_index"] for found in sentencex.get_sentence_boundaries(language.code, text)}
    cuts.update(stop.end() for stop in _EMOJI_STOP.finditer(text))
    return sorted(cut for cut in cuts if 0 < cut < len(text) and text[cut - 1 : cut + 1] != "XX")


def halve(sentence: str, *, only_at_punctuation: bool = False) -> tuple[Range, Range] | None:
    """Two parts, cut at the best kind of break that lies near enough to the middle; never inside a span."""
    text = blanked(sentence, find_spans(sentence), "\0")
    for margin in (len(text) // 6, 0):
        for pattern in _CLAUSE_BREAKS[: 2 if only_at_punctuation else None]:
            cuts = [
                found.end() for found in pattern.finditer(text) if margin < found.end() < len(text) - margin
            ]
            if cuts:
                cut = min(cuts, key=lambda position: abs(2 * position - len(text)))
                return (0, len(sentence[:cut].rstrip())), (cut, len(sentence))
    return None


def joiner(left: str, gap: str, right: str) -> str:
    """What goes between two translated pieces that had `gap` between them: Chinese takes no space."""
    if gap.strip(" \u3000"):
        return gap
    if ENDS_IN_CJK.match(left):
        return gap if "\u3000" in gap or (left[-1].isalpha() and not STARTS_IN_CJK.match(right)) else ""
    return gap.replace("\u3000", " ") or " "
