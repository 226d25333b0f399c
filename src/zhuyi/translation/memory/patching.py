"""Patching a near match: the person's words stay, except those that translate what has changed.

Where those words are, and what should replace them, can be learned from the memory itself or from the
model. Each way gives a candidate, and guiding.py chooses.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from zhuyi.text.chinese import HAN
from zhuyi.text.edits import Edit, Edited, clear_of
from zhuyi.text.sentences import STARTS_IN_CJK, Range
from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.assembly.tags import sharpened
from zhuyi.translation.batching import Candidate
from zhuyi.translation.memory.concordance import Concordance, word_ranges
from zhuyi.translation.memory.mending import Example, places_of
from zhuyi.translation.memory.merging import carried_over
from zhuyi.translation.memory.wording import NUMBER, QUOTE, Token, ending, tokens
from zhuyi.translation.one_way import OneWayModel

_LEAST_DRAWN = 0.3  # of a word's attention, for it to count as a translation
# Words that another language may well do without.
_SLIGHT = {"a", "an", "the", "of", "to", "is", "are", "be", "been", "for", "that", "的", "了", "个"}


class Change(NamedTuple):
    at: int  # how many of the example's tokens come before it
    old: list[Token]
    new: list[Token]


def changes_between(example: Example, text: str) -> list[Change]:
    def name(token: Token) -> str:
        if token.is_variable:
            return token.text
        # Chinese has no plural, so a file and files are one to it.
        return regex.sub(r"(?<=\w\w[^su])e?s$|(?<=\w{3})e$", "", token.form) if is_chinese else token.form

    is_chinese = bool(HAN.search(example.target))
    old, new = (tokens(each[: ending(each)[0]]) for each in (example.source, text))
    names = list(map(name, old)), list(map(name, new))
    changes: list[Change] = []
    for step in Indel.opcodes(*names):
        if step.tag == "equal":
            continue
        change = Change(
            step.src_start, old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]
        )
        if changes and changes[-1].at + len(changes[-1].old) == change.at:
            last = changes.pop()
            change = Change(last.at, last.old + change.old, last.new + change.new)
        changes.append(change)
    return changes


def telling(some: Sequence[Token]) -> list[Token]:
    """Those that a translation must account for."""
    in_quotes = {token.end for token in some if token.form == QUOTE}
    words = {token for token in some if token.form not in _SLIGHT or token.start in in_quotes}
    return [token for token in some if token.is_literal or (token.is_word and token in words)]


def phrase_of(text: str, some: Sequence[Token]) -> str:
    return text[some[0].start : some[-1].end] if some else ""


def units_of(text: str, some: Sequence[Token]) -> list[Token]:
    """The telling tokens, with the characters of a Chinese word as one."""
    kept, units = telling(some), []
    for start, end in word_ranges(text):
        if inside := [token for token in kept if start <= token.start < end]:
            units.append(
                inside[0] if len(inside) == 1 else Token(start, end, text[start:end], text[start:end])
            )
    return units


class Aligned:
    """A translation, and what the model makes of where its words came from."""

    def __init__(self, model: OneWayModel, source: str, translation: Candidate) -> None:
        self._model, self._source, self._text = model, source, translation.text
        self._ranges = word_ranges(self._text)
        self._alignment: Alignment | None = None
        if translation.alignment and self._ranges:
            by_words = translation.alignment.by_words(source, self._text)
            if by_words.weights.size:
                self._alignment = sharpened(by_words, source, self._text, model.likeness)

    def rendering(self, some: Sequence[Token]) -> Range | None:
        """The run of words that draws most on these tokens."""
        if not (self._alignment and some):
            return None
        drawn = self._alignment.drawn_from(some[0].start, some[-1].end).tolist()
        evidence = list(zip(self._alignment.target, drawn, strict=True))
        if witness := self._model.witness:
            found = {
                word.span[0]: word.found for word in witness(phrase_of(self._source, some), self._text)[1]
            }
            evidence = [(span, 0.6 * weight + 0.6 * found.get(span[0], 0)) for span, weight in evidence]
        gains = []
        for start, end in self._ranges:
            weights = [weight for (a, b), weight in evidence if a < end and start < b] or [0]
            gains.append(sum(weights) / len(weights) - _LEAST_DRAWN if self._text[start].isalpha() else -1)
        # Attention may be spread over many words, but a word seldom becomes more than two.
        runs = [(a, a + size) for size in range(1, len(some) + 2) for a in range(len(gains) - size + 1)]
        first, last = max(runs, key=lambda run: sum(gains[slice(*run)]))
        return (self._ranges[first][0], self._ranges[last - 1][1]) if sum(gains[first:last]) > 0 else None

    def words_for(self, some: Sequence[Token]) -> str | None:
        found = self.rendering(some)
        return self._text[slice(*found)] if found else None


@dataclass
class Patcher:
    text: str
    example: Example
    changes: list[Change]
    concordance: Concordance
    stored: Aligned | None  # the example
    fresh: Aligned | None  # the model's translation of the text
    alone: dict[str, str]  # its translations of the new phrases and words, each by itself

    def __post_init__(self) -> None:
        self._old = tokens(self.example.source)
        self._copies = dict(zip(self._old, places_of(self._old, tokens(self.example.target)), strict=True))

    def patches(self) -> dict[str, bool]:
        """Each with whether it is a guess: some old words were not found, or new ones had no clear place."""
        fillers = self._from_memory, self._word_by_word, self._from_sentence, self._from_phrase
        found: dict[str, bool] = {}
        for trusts_memory, fill, goes_after in product((True, False), fillers, (True, False)):
            edits: list[Edit] = []
            is_guess = False
            for change in self.changes:
                words = self._new_words(change, fill)
                if words is None:
                    break
                places = clear_of(self._places(change.old, trusts_memory), edits)
                is_guess |= bool(telling(change.old)) and not places
                if words and not places:
                    at = self._insertion_point(change, trusts_memory, goes_after)
                    is_guess |= at is None
                    at = ending(self.example.target)[0] if at is None else at
                    at = next((e.end for e in edits if e.start < at < e.end), at)
                    places = [(at, at)]
                for place in places:
                    is_filled = place == places[-1 if goes_after else 0]
                    edits.append(Edit(*place, self._spaced(words, *place) if is_filled else ""))
            else:
                patch = _tidied(Edited(self.example.target, edits).text, self.example.target)
                whole = _with_slots_of(self.text, patch)
                found[whole] = (is_guess or whole != patch) and found.get(whole, True)
        return found

    def merged(self, before: str, after: str) -> tuple[str, list[str]]:
        """From the model's translations of the example's source and of the text; with the words that went."""
        target = self.example.target
        edits = [
            edit._replace(text=self._spaced(edit.text, *edit[:2]))
            for edit in carried_over(before, after, target)
        ]
        return _tidied(Edited(target, edits).text, target), [target[a:b] for a, b, _ in edits if a < b]

    def stale(self) -> list[str]:
        """The words of the example's translation that should go."""
        places = (place for change in self.changes for place in self._places(change.old, True))
        return [self.example.target[slice(*place)] for place in places]

    def _new_words(self, change: Change, fill: Callable[[list[Token]], str | None]) -> str | None:
        old, new = telling(change.old), telling(change.new)
        if [token.form == QUOTE for token in change.new] == [True, False, True]:  # a name or a value
            return phrase_of(self.text, change.new)
        # What follows a name that the person kept is a name too, unless the memory translates it.
        is_name = old and len(old) == len(new) and all(self._copies.get(token) for token in old)
        if is_name and not any(self.concordance.renderings(token.text) for token in new):
            return phrase_of(self.text, new)
        return fill(change.new) if new else ""

    def _places(self, some: Sequence[Token], trusts_memory: bool) -> list[Range]:
        """Where the example's translation renders these tokens."""
        source, target = self.example[:2]
        units = units_of(source, some)
        is_prose = len(units) > 1 and not any(self._copies.get(unit) for unit in units)
        if is_prose and trusts_memory and (whole := self._remembered(units)):
            return [whole]
        places: list[Range] = []
        for unit in units:
            if copies := self._copies.get(unit):
                places.append(self._with_quotes(copies[0], some))
                continue
            guesses = [self._remembered([unit]), self.stored.rendering([unit]) if self.stored else None]
            places += list(filter(None, guesses if trusts_memory else guesses[::-1]))[:1]
        runs: list[Range] = []
        for start, end in sorted(places):
            if runs and target[runs[-1][1] : start].strip() in ("", "的"):
                runs[-1] = runs[-1][0], max(end, runs[-1][1])
            else:
                runs.append((start, end))
        return runs

    def _with_quotes(self, copy: Token, some: Sequence[Token]) -> Range:
        around = (
            self.example.target[copy.start - 1 : copy.start] + self.example.target[copy.end : copy.end + 1]
        )
        has_quotes = [token.form for token in tokens(around)] == [QUOTE] * 2
        grows = has_quotes and sum(token.form == QUOTE for token in some) >= 2
        return copy.start - grows, copy.end + grows

    def _remembered(self, some: Sequence[Token]) -> Range | None:
        """Of several places, the one that lies about where the source has the words."""
        source, target = self.example[:2]
        expected = some[0].start / len(source) * len(target)
        for rendering in self.concordance.renderings(phrase_of(source, some)):
            if found := [each.span() for each in regex.finditer(_whole(rendering), target)]:
                return min(found, key=lambda place: abs(place[0] - expected))
        return None

    def _insertion_point(self, change: Change, trusts_memory: bool, goes_after: bool) -> int | None:
        """After the translation of the word before it, or else before that of the word after it."""
        rest = self._old[: change.at] if goes_after else self._old[change.at + len(change.old) :]
        neighbours = units_of(self.example.source, rest)
        if not neighbours:
            return 0 if goes_after else ending(self.example.target)[0]
        for neighbour in (neighbours[::-1] if goes_after else neighbours)[:2]:
            near = [token for token in rest if neighbour.start - 1 <= token.start <= neighbour.end]
            quoted = [t for t in near if t.form == QUOTE or neighbour.start <= t.start < neighbour.end]
            if places := self._places(quoted, trusts_memory):
                return places[0][goes_after]
        return None

    def _from_memory(self, some: list[Token]) -> str | None:
        kept = telling(some)
        if all(token.is_word for token in kept) and (
            known := self.concordance.renderings(phrase_of(self.text, kept))
        ):
            return known[0]
        return self._word_by_word(some, prefers=self._from_sentence)

    def _word_by_word(
        self, some: list[Token], prefers: Callable[[list[Token]], str | None] | None = None
    ) -> str | None:
        units = units_of(self.text, some)
        signs = [token for token in some if not token.is_word and not token.is_literal]
        words = ""
        for unit in sorted(units + signs):
            known = self.concordance.renderings(unit.text) if unit.is_word else [unit.text]
            word = known[0] if known else unit.text if unit.text.isupper() else None
            if not (word := word or (prefers and prefers([unit])) or self._from_phrase([unit])):
                return None
            words += " " * _touch(words, word) + word
        return words

    def _from_sentence(self, some: list[Token]) -> str | None:
        kept = telling(some)
        if not all(token.is_word for token in kept):
            return self._word_by_word(some)
        return self.fresh.words_for(kept) if self.fresh else None

    def _from_phrase(self, some: list[Token]) -> str | None:
        kept = telling(some)
        if not all(token.is_word for token in kept):
            return self._word_by_word(some)
        return self.alone.get(phrase_of(self.text, kept))

    def _spaced(self, words: str, start: int, end: int) -> str:
        before, after = self.example.target[:start], self.example.target[end:]
        if not start and self.example.target[:1].isupper() and self.text[:1].isupper():
            words = words[:1].upper() + words[1:]
        return " " * _touch(before, words) + words + " " * _touch(words, after)


def new_phrases(text: str, changes: list[Change]) -> Iterator[str]:
    """What the model may be asked to translate by itself."""
    for change in changes:
        kept = telling(change.new)
        if kept and all(token.is_word for token in kept):
            yield phrase_of(text, kept)
        yield from (unit.text for unit in units_of(text, kept) if unit.is_word)


def slots_in(text: str) -> list[tuple[str, Token]]:
    """Its marks and placeholders, each under a name that printf's numbering does not change."""
    found = (token for token in tokens(text) if token.is_variable and token.form != NUMBER)
    return [(regex.sub(r"^%\d+\$", "%", token.text), token) for token in found]


def _with_slots_of(text: str, patch: str) -> str:
    """Without any that `text` lacks, and with those at its end that found no better place."""
    due, edits = Counter(name for name, _ in slots_in(text)), []
    for name, token in slots_in(patch):
        due[name] -= 1
        edits += [Edit(token.start, token.end, "")] * (due[name] < 0)
    patch = Edited(patch, edits).text
    end = ending(patch)[0]
    return patch[:end] + "".join(f" {name}" for name in due.elements()) + patch[end:]


def _whole(rendering: str) -> str:
    return (
        regex.escape(rendering)
        if STARTS_IN_CJK.match(rendering)
        else rf"(?<![A-Za-z]){regex.escape(rendering)}(?![A-Za-z])"
    )


def _touch(before: str, after: str) -> bool:
    """Whether two words of a spaced script would run together."""
    pair = before[-1:] + after[:1]
    return len(pair) == 2 and all(regex.match(r"[\w\p{Co}%]", c) and not STARTS_IN_CJK.match(c) for c in pair)


def _tidied(text: str, original: str) -> str:
    """Without the spaces that a deleted word leaves behind."""
    for gap in (r"(?<= ) +", r" +(?=[.,。，])", r"(?<=\p{Han}) +(?=\p{Han})"):
        text = text if regex.search(gap, original) else regex.sub(gap, "", text)
    return text.strip()
