"""Finding the passages that a person has changed, and whose translations those were."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from zhuyi.documents.reruns.differences import between, in_common
from zhuyi.documents.reruns.reading import place_print, words_print
from zhuyi.documents.reruns.record import Record
from zhuyi.documents.results import PassageResult
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment, plain_text
from zhuyi.translation.memory.marks import balanced, marks_of

_LEAST_LIKENESS = 0.6
_MOST_COMPARED = 10_000  # pairs of passages, in one stretch where some were added or removed


class Edit(NamedTuple):
    passage: int  # its number in the record
    text: Segment  # with the marks of the source
    line: int  # in the output
    is_whole: bool  # False if the person added markup, which `text` can't hold


class Edits(NamedTuple):
    placed: list[Edit]
    unplaced: list[str]  # where passages were added or removed
    starts: list[int]  # the line of each of the output's passages, in order


def find_edits(record: Record, found: Sequence[PassageResult]) -> Edits:
    """`found` are the output's passages now. They are traced to those it had, and these to the record's."""
    passages, (_, words, places) = record.passages, record.fingerprints
    translations = [words_print(each.translation) for each in passages]
    keys = [place_print(each) if each.key else 0 for each in passages]
    recorded = _traced(translations, words, keys, places, lambda *_: 0)

    def written(at: int) -> str:
        return plain_text(passages[recorded[at]].translation) if at in recorded else ""

    def likeness(old: int, new: int) -> float:
        return Indel.normalized_similarity(written(old), plain_text(found[new].source))

    prints = [words_print(each.source) for each in found]
    earlier = _traced(words, prints, places, list(map(place_print, found)), likeness)
    placed, unplaced = [], []
    for at, passage in enumerate(found):
        was = earlier.get(at, -1)
        is_reworded = was < 0 or words[was] != prints[at]
        if was in recorded:
            own = passages[recorded[was]]
            text, is_whole = _with_marks_of(own, passage, by_spelling=bool(record.fingerprints.lines))
            if is_reworded or (prints[at] == translations[recorded[was]] and _moves_pairs(own, text)):
                placed.append(Edit(recorded[was], text, passage.line, is_whole))
        elif is_reworded:
            unplaced.append(f"{passage.location} ({quoted(plain_text(passage.source))})".lstrip())
    for at in sorted(set(range(len(words))) - set(earlier.values())):
        unplaced.append(f"the removal of {quoted(written(at)) if written(at) else f'passage {at + 1}'}")
    return Edits(placed, unplaced, sorted(each.line for each in found))


def quoted(text: str) -> str:
    words = " ".join(text.split())
    return f"“{words[:60]}{'…' * (len(words) > 60)}”"


def _traced(
    old: Sequence[int],
    new: Sequence[int],
    old_places: Sequence[int],
    new_places: Sequence[int],
    likeness: Callable[[int, int], float],
) -> dict[int, int]:
    """From each new item to its old one: by its words, its key, its neighbours, or else its likeness."""
    same = list(in_common(old, new))
    traced = {to: at for at, to in same}
    free = set(range(len(old))) - set(traced.values())

    def trace(at: int, to: int) -> None:
        if at in free and to not in traced:
            traced[to] = at
            free.remove(at)

    def trace_by(olds: Sequence[int], news: Sequence[int]) -> None:
        waiting: defaultdict[int, deque[int]] = defaultdict(deque)
        for at in sorted(free) if olds else ():
            waiting[olds[at]].append(at)
        for to, value in enumerate(news):
            if value and to not in traced and waiting[value]:
                trace(waiting[value].popleft(), to)

    trace_by(_unique(old_places), _unique(new_places))
    trace_by(old, new)  # it was moved
    for gap in between(same, len(old), len(new)):
        olds, news = [at for at in gap.old if at in free], [to for to in gap.new if to not in traced]
        if len(olds) == len(news):
            for at, to in zip(olds, news, strict=True):
                trace(at, to)
        elif len(olds) * len(news) <= _MOST_COMPARED:
            for share, at, to in sorted(((likeness(a, b), a, b) for a in olds for b in news), reverse=True):
                if share >= _LEAST_LIKENESS:
                    trace(at, to)
    return traced


def _unique(values: Sequence[int]) -> list[int]:
    """With 0 for each that occurs twice, as a slide's name does."""
    counts: defaultdict[int, int] = defaultdict(int)
    for value in values:
        counts[value] += 1
    return [value if counts[value] == 1 else 0 for value in values]


def _with_marks_of(own: PassageResult, found: PassageResult, *, by_spelling: bool) -> tuple[Segment, bool]:
    """`found`'s words with `own`'s marks. An office program respells them, and then their order must do."""
    free = [mark for mark in marks_of(own.translation) if not isinstance(mark, Close)]
    free += [mark for mark in marks_of(own.source) if not isinstance(mark, Close) and mark not in free]
    theirs = [mark for mark in marks_of(found.source) if not isinstance(mark, Close)]
    matched: dict[int, Open | Atom] = {}

    def match(is_same: Callable[[Open | Atom, Open | Atom], bool]) -> None:
        for mark in theirs:
            like = (each for each in free if type(each) is type(mark) and is_same(each, mark))
            if mark.key not in matched and (chosen := next(like, None)):
                matched[mark.key] = chosen
                free.remove(chosen)

    def reads_alike(one: Inline, other: Inline) -> bool:
        return plain_text([one]) == plain_text([other])

    match(lambda a, b: reads_alike(a, b) and own.marks[a.key : a.key + 1] == found.marks[b.key : b.key + 1])
    match(lambda a, b: reads_alike(a, b) and bool(plain_text([a]).strip()))
    is_whole = not by_spelling or all(mark.key in matched or plain_text([mark]).isspace() for mark in theirs)
    match(reads_alike)
    parts: list[Inline] = []
    for part in found.source:
        if isinstance(part, str) or part.key not in matched:
            parts.append(plain_text([part]))
        else:
            parts.append(Close(matched[part.key].key) if isinstance(part, Close) else matched[part.key])
    for atom in (mark for mark in free if isinstance(mark, Atom)):
        parts = _with_atom(parts, atom)
    return balanced(parts), is_whole


def _with_atom(parts: list[Inline], atom: Atom) -> list[Inline]:
    """A bookmark or the like can't be left out. A word that the person left out stays out."""
    if not atom.text:
        return [*parts, atom]
    for at, part in enumerate(parts):
        if isinstance(part, str) and atom.text.strip() and atom.text in part:
            before, _, after = part.partition(atom.text)
            return [*parts[:at], before, atom, after, *parts[at + 1 :]]
    return parts


def _moves_pairs(own: PassageResult, text: Segment) -> bool:
    """Whether the same bold text and links now hold other words."""

    def held(segment: Segment) -> dict[int, str]:
        keys = (part.key for part in segment if isinstance(part, Open) and Close(part.key) in segment)
        inside = {key: segment[segment.index(Open(key)) : segment.index(Close(key))] for key in keys}
        return {key: "".join(filter(str.isalnum, plain_text(parts))) for key, parts in inside.items()}

    before, after = held(own.translation), held(text)
    return before.keys() == after.keys() and sorted(before.values()) != sorted(after.values())
