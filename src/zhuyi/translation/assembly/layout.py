"""Translated sentences in their source's layout, with its endings and what lay between them."""

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.chinese import HAN
from zhuyi.text.edits import Edit, Edited
from zhuyi.text.sentences import ENDS_IN_CJK, STARTS_IN_CJK, Range, joiner
from zhuyi.text.spans import find_spans
from zhuyi.translation.batching import Candidate

_ADDED_STOP = lazy_pattern(r"(?<![.\s])[.。]\Z")
_ANY_STOP = lazy_pattern(r"(?r)[.。!！,，]*\Z")
_OPEN_ENDING = lazy_pattern(r"(?r)(?:[:：]|…+|\.{3,})\Z")
_ENDS_IN_LABEL = lazy_pattern(r"(?:[(（]?\w{1,5}[)）]|\w{1,3}[、．.]|\p{No})\Z")
_LONGEST_LABEL = 7
_IN_LABEL = str.maketrans("（）、．", "()..")
_WESTERN_MARKS = dict(zip("「」『』（）【】", "“”‘’()[]", strict=True))


def laid_out(source: str, ranges: list[Range], chosen: list[Candidate]) -> tuple[str, list[Range], float]:
    """The text with each range replaced, where each replacement lies, and their score by length."""
    parts: list[str] = []
    spans, done, length = [], 0, 0
    for (start, end), candidate in zip(ranges, chosen, strict=True):
        gap = source[done:start]
        if parts and parts[-1] and candidate.text:
            gap = joiner(parts[-1], gap, candidate.text)
        is_after_label = _ENDS_IN_LABEL.search(gap[-_LONGEST_LABEL:]) and not ENDS_IN_CJK.match(gap)
        if is_after_label and candidate.text != source[start:end] and not STARTS_IN_CJK.match(candidate.text):
            gap += " "
        parts += gap, candidate.text
        spans.append((length + len(gap), length + len(gap) + len(candidate.text)))
        done, length = end, spans[-1][1]
    weights = [end - start for start, end in ranges]
    score = sum(weight * candidate.score for weight, candidate in zip(weights, chosen, strict=True))
    return "".join(parts) + source[done:], spans, score / (sum(weights) or 1)


def with_western_marks(source: str, ranges: list[Range]) -> str:
    """A Chinese bracket round several sentences lies outside them all, where no model sees it."""
    characters = list(source)
    for start, end in ranges:
        for edge in {max(0, start - 1), min(end, len(source) - 1)}:
            characters[edge] = _WESTERN_MARKS.get(characters[edge], characters[edge])
        if label := _ENDS_IN_LABEL.search(source, max(0, start - _LONGEST_LABEL), start):
            characters[label.start() : start] = (
                label[0] if HAN.search(label[0]) else label[0].translate(_IN_LABEL)
            )
    return "".join(characters)


def open_ending(sentence: str) -> str:
    """The colon or dots that it ends in, unless they belong to a code such as :smile:."""
    ending = _OPEN_ENDING.search(sentence)
    is_own = ending and all(span.end <= ending.start() for span in find_spans(sentence))
    return ending[0] if ending and is_own else ""


def ending_in(candidate: Candidate, ending: str) -> Candidate:
    stop = _ANY_STOP.search(candidate.text)
    if stop is None or stop.start() == 0 or open_ending(candidate.text):
        return candidate
    if ending in ":：":
        ending = "：" if ENDS_IN_CJK.match(candidate.text, 0, stop.start()) else ":"
    return candidate.edited(Edited(candidate.text, [Edit(*stop.span(), ending)]))


def without_stop(candidate: Candidate) -> Candidate:
    stop = _ADDED_STOP.search(candidate.text)
    return candidate.edited(Edited(candidate.text, [Edit(*stop.span(), "")])) if stop else candidate
