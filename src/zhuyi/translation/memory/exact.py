"""Exact matches: a person's translation, with a segment's own marks in the places where they put theirs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from zhuyi.corpus.readers.units import Unit
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment, plain_text
from zhuyi.text.sentences import joiner
from zhuyi.translation.memory.marks import balanced, has_marks, marks_of, merged, words_of
from zhuyi.translation.memory.wording import key, tokens

_FORMATTING = re.compile(r"\s*\Z|<|\{?\\")  # a code that stands for no word


class Fit(NamedTuple):
    content: Segment
    lacks_pairs: bool = False  # some of the segment's pairs are still to be placed
    lost: tuple[Atom, ...] = ()  # words that the translation had no place for; they are at its end
    other_codes: bool = False  # the entry has another variable or piece of code in some place
    flaws: int = 0  # how many marks only one of the two sources has


@dataclass
class _Correspondence:
    """Between the marks of a segment and those of an entry's source."""

    atoms: dict[int, Inline] = field(default_factory=dict)  # what takes the place of each of the entry's
    spelled: list[Atom] = field(default_factory=list)  # the segment's, that the entry has as text
    pairs: dict[int, int] = field(default_factory=dict)
    other_codes: bool = False
    flaws: int = 0


def fit(segment: Segment, unit: Unit) -> Fit | None:
    """None unless the unit's source has the segment's words."""
    if not has_marks(segment) and not has_marks(unit.source):
        is_same = key(plain_text(segment)) == key(plain_text(unit.source))
        return Fit(_spaced_as(segment, unit.source, (words_of(unit.target),))) if is_same else None
    if (found := _correspondence(segment, unit.source)) is None:
        return None
    parts = list(balanced(_with_own_marks(unit.target, found)))
    for atom in sorted(found.spelled, key=lambda atom: -len(atom.text)):
        parts = _with_atom(parts, atom, found.spelled)
    placed = set(marks_of(parts))
    left = [mark for mark in marks_of(segment) if mark not in placed]
    atoms = [mark for mark in left if isinstance(mark, Atom)]
    opening = [atom for atom in atoms if not plain_text(segment[: segment.index(atom)]).strip()]
    content = (
        *opening,
        *_spaced_as(segment, unit.source, merged(parts)),
        *(a for a in atoms if a not in opening),
    )
    lost = tuple(atom for atom in atoms if atom.text)
    return Fit(content, len(atoms) < len(left), lost, found.other_codes, found.flaws + len(left))


def _letters(segment: Segment) -> list[Inline]:
    return [each for part in segment for each in (_squeezed(part) if isinstance(part, str) else [part])]


def _squeezed(text: str) -> str:
    return "".join(key(text).split())


def _correspondence(segment: Segment, source: Segment) -> _Correspondence | None:
    """Walks along both, a letter or a mark at a time. Two pairs correspond if they hold the same letters."""
    found, sides, at = _Correspondence(), (_letters(segment), _letters(source)), [0, 0]
    extents: tuple[dict[int, list[int]], ...] = {}, {}
    position = 0

    def spells(side: int, atom: Atom) -> bool:
        """Steps over the atom's text on this side, if that comes next."""
        text = list(_squeezed(atom.text))
        is_next = bool(text) and sides[side][at[side] : at[side] + len(text)] == text
        at[side] += len(text) * is_next
        return is_next

    while True:
        heads: list[Inline | None] = []
        for side in (0, 1):
            while isinstance(head := next(iter(sides[side][at[side] : at[side] + 1]), None), Open | Close):
                extents[side].setdefault(head.key, []).append(position)
                at[side] += 1
            heads.append(head)
        own, other = heads
        if own is None and other is None:
            break
        if isinstance(own, Atom) and isinstance(other, Atom) and (own.text or _FORMATTING.match(other.text)):
            found.atoms[other.key] = own
            texts = _squeezed(own.text), _squeezed(other.text)
            found.other_codes |= all(texts) and texts[0] != texts[1] and not _FORMATTING.match(other.text)
            at[0], at[1] = at[0] + 1, at[1] + 1
        elif isinstance(own, Atom):
            if own.text.strip() and not spells(1, own):
                return None
            found.spelled += [own] * bool(own.text.strip())
            at[0] += 1
            position -= not own.text.strip()
        elif isinstance(other, Atom):
            is_spelled = spells(0, other)
            if not is_spelled and not _FORMATTING.match(other.text):
                return None
            found.atoms[other.key] = other.text if is_spelled or other.text.isspace() else ""
            found.flaws += not is_spelled
            at[1] += 1
            position -= not is_spelled
        elif own == other:
            at[0], at[1] = at[0] + 1, at[1] + 1
        else:
            return None
        position += 1
    free = dict(extents[0])
    for other_key, extent in extents[1].items():
        own_key = next((each for each in free if free[each] == extent), None)
        if own_key is None:
            found.flaws += 1
        else:
            found.pairs[other_key] = own_key
            del free[own_key]
    return found


def _with_own_marks(target: Segment, found: _Correspondence) -> Iterator[Inline]:
    """Each at most once, since a document may allow no second bookmark or footnote of one name."""
    seen: set[Inline] = set()
    for part in target:
        new: Inline
        if isinstance(part, str):
            new = part
        elif isinstance(part, Atom):
            new = found.atoms.get(part.key, "" if _FORMATTING.match(part.text) else part.text)
        else:
            new = type(part)(found.pairs[part.key]) if part.key in found.pairs else ""
        yield plain_text([new]) if new in seen else new
        seen.add(new)


def _with_atom(parts: list[Inline], atom: Atom, spelled: list[Atom]) -> list[Inline]:
    """In the place of its text. A translator numbers printf's directives in order to move them."""
    spellings = [atom.text]
    if atom.text.startswith("%"):
        number = [each for each in spelled if each.text.startswith("%")].index(atom) + 1
        spellings.insert(0, f"%{number}${atom.text[1:]}")
    for spelling, is_strict in ((each, strict) for strict in (True, False) for each in spellings):
        for index, part in enumerate(parts):
            if not isinstance(part, str) or spelling not in part:
                continue
            edges = {edge for token in tokens(part) for edge in token[:2]}
            for found in re.finditer(re.escape(spelling), part):
                if not is_strict or edges.issuperset(found.span()):
                    return [
                        *parts[:index],
                        part[: found.start()],
                        atom,
                        part[found.end() :],
                        *parts[index + 1 :],
                    ]
    return parts


def _spaced_as(segment: Segment, source: Segment, target: Segment) -> Segment:
    """The translation keeps its own white space wherever the two sources agree on theirs."""
    own, other = (plain_text(side) for side in (segment, source))
    parts = list(target)
    if "\n" in other.strip() and "\n" not in own.strip():
        parts = [unwrapped(part) if isinstance(part, str) else part for part in parts]
    (lead, trail), (other_lead, other_trail) = edges_of(own), edges_of(other)
    if parts and lead != other_lead:
        parts[:1] = [lead, parts[0].lstrip() if isinstance(parts[0], str) else parts[0]]
    if parts and trail != other_trail:
        parts[-1:] = [parts[-1].rstrip() if isinstance(parts[-1], str) else parts[-1], trail]
    return merged(parts)


def edges_of(text: str) -> tuple[str, str]:
    """The white space at its start, and at its end."""
    return text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]


def unwrapped(text: str) -> str:
    def gap(found: re.Match[str]) -> str:
        return joiner(text[: found.start()], " ", text[found.end() :])

    return re.sub(r"(?<=\S)[^\S\n]*+\n\s*+(?=\S)", gap, text)
