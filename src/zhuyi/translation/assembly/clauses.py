"""A sentence translated in two halves, and made one sentence again."""

from dataclasses import replace

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.casing import is_usually_lower
from zhuyi.text.edits import Edit, Edited
from zhuyi.text.sentences import ENDS_IN_CJK, Range, joiner
from zhuyi.translation.batching import Candidate, Task, Translate, gather
from zhuyi.translation.one_way import OneWayModel

_FINAL_STOP = lazy_pattern(r"(?r)(?<![.\s])[.。,，;；]?\Z")
_FIRST_WORD = lazy_pattern(r"\p{Lu}\p{Ll}*(?!\w)")
_WIDE_MARKS = {",": "，", ";": "；", ":": "："}
_NARROW_MARKS = {"、": ",", **{wide: narrow for narrow, wide in _WIDE_MARKS.items()}}


def translate_halves(
    model: OneWayModel, text: str, halves: tuple[Range, Range], translate: Translate
) -> Task[Candidate]:
    (_, cut), (start, _) = halves
    # A sentence that ends in a comma is as strange to the model as a long one.
    first, second = text[:cut].rstrip(",，、") or text[:cut], text[start:]
    (left, *_), (right, *_) = yield from gather([translate(first), translate(second)])
    if left.text == first:
        ending = text[cut - 1]
        ending = _NARROW_MARKS.get(ending, ending) if model.target.spaced and right.text != second else ending
        left = replace(left, text=text[: cut - 1] + ending)
        gap = text[cut:start] if right.text == second else joiner(left.text, " ", right.text)
    else:
        left = _ending_as_clause(left, text[cut - 1])
        gap = joiner(left.text, " ", right.text)
    if right.text != second and not second[0].isupper() and not left.text.endswith((".", "?", "!")):
        right = _in_lower_case(model, right)
    shifted = right.alignment and right.alignment.shifted(start, len(left.text + gap))
    return Candidate(
        left.text + gap + right.text,
        (left.score * cut + right.score * (len(text) - cut)) / len(text),
        left.finished and right.finished,
        left.alignment and shifted and left.alignment.beside(shifted),
        tuple(dict.fromkeys((*left.warnings, *right.warnings))),
    )


def _ending_as_clause(candidate: Candidate, source_ending: str) -> Candidate:
    """The model ends every clause as a sentence. It gets the source's own comma back, or none."""
    mark = "" if source_ending.isalnum() else _NARROW_MARKS.get(source_ending, source_ending)
    stop = _FINAL_STOP.search(candidate.text)
    if stop is None or mark not in ("", *_WIDE_MARKS) or candidate.text.endswith(tuple("?!:？！：")):
        return candidate
    if ENDS_IN_CJK.match(candidate.text):
        mark = _WIDE_MARKS.get(mark, "，")
    return candidate.edited(Edited(candidate.text, [Edit(*stop.span(), mark)]))


def _in_lower_case(model: OneWayModel, candidate: Candidate) -> Candidate:
    word = _FIRST_WORD.match(candidate.text)
    if word is None or not is_usually_lower(word[0], model.target_tokenizer):
        return candidate
    return replace(candidate, text=candidate.text[0].lower() + candidate.text[1:])
