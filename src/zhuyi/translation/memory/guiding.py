"""Translating a sentence that has a near match, and choosing among the results by evidence.

The candidates are the model's own translation, its translation with the match as a guide, and the match with
its changed words patched. A model that ignores its guide, or garbles it, therefore does no harm.
"""

import statistics
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import regex
from rapidfuzz.distance import Indel

from zhuyi.config import Decoding
from zhuyi.text.edits import Edited
from zhuyi.text.sentences import joiner
from zhuyi.text.spans import find_spans
from zhuyi.translation.batching import Candidate, Question, ScoreQuestion, Task, Translating, ask, gather
from zhuyi.translation.checks.findings import Side, check, required_terms
from zhuyi.translation.memory.concordance import Concordance
from zhuyi.translation.memory.mending import Example, mended, with_ending
from zhuyi.translation.memory.patching import (
    Aligned,
    Patcher,
    changes_between,
    new_phrases,
    slots_in,
    units_of,
)
from zhuyi.translation.memory.wording import ending, tokens
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.spans import maskings
from zhuyi.translation.protection.stand_ins import Masked
from zhuyi.translation.results import TranslationWarning
from zhuyi.translation.terms.glossary import Glossary, Term

if TYPE_CHECKING:
    from zhuyi.translation.memory.lookup import Memory

_MOST_FORCED_TOKENS = 500
_SURE = 0.7
_LEAST_SCORE_OF_A_PHRASE = -1.2
_GUESSED = TranslationWarning(
    "doubtful", "It is a similar sentence's translation, and the words that differ were hard to find in it."
)


class Evidence(NamedTuple):
    kept: float  # how like the person's translation it is, without the words that should go
    covered: float  # the share of the sentence's words that it renders as the memory does
    stale: float  # the share of the words that should go which it still has
    confidence: float  # the judge's
    score: float  # the model's mean log-probability
    faults: float  # how many checks it fails


# Chosen on other programs' catalogues than those of benchmarks/memory.py.
WEIGHTS = Evidence(kept=3, covered=1, stale=-0.3, confidence=1, score=0.1, faults=-0.3)


def with_alignment(model: OneWayModel, source: str, given: Candidate) -> Task[Candidate]:
    """Tags need attention, which the model gives by being made to write the translation."""
    if model.token_count(source + given.text) >= _MOST_FORCED_TOKENS:
        return given
    forced, *_ = yield from ask(Question(source, Decoding(beam=1), aligned=True, prefix=given.text))
    return replace(given, alignment=forced.edited(Edited.between(forced.text, given.text)).alignment)


@dataclass(frozen=True)
class Guide:
    model: OneWayModel
    options: Decoding
    glossary: Glossary
    memory: "Memory"
    aligns: bool

    @cached_property
    def _concordance(self) -> Concordance:
        return Concordance(self.memory)

    def translate(
        self, text: str, found: Example, unguided: list[Candidate], *, uses_model: bool
    ) -> Translating:
        """`unguided` has the model's own translations. Through English, no one model can read the match."""
        model, (example, _) = self.model, mended(text, found)
        own = [_ended(candidate, example) for candidate in unguided]
        size = model.token_count(text + example.source + example.target)
        if not uses_model or self.options.sample or size >= _MOST_FORCED_TOKENS:
            return own
        spans = find_spans(text) if model.reads_letters else []
        masked = next(maskings(model, text, spans)) if spans else Masked(text, [])
        changes = changes_between(example, text)
        phrases = list(dict.fromkeys(new_phrases(text, changes)))
        guided, stored, earlier, *alone = yield from gather(
            [
                self._guided(text, example, masked),
                _listed(with_alignment(model, example.source, Candidate(example.target, 0))),
                ask(Question(masked.shown_in(example.source), self.options.updated({"n_best": 1}))),
                *(ask(Question(phrase, self.options.updated({"n_best": 1}))) for phrase in phrases),
            ]
        )
        words = {phrase: self._bare(phrase, each[0]) for phrase, each in zip(phrases, alone, strict=True)}
        words |= {p: terms[0].translation for p in phrases if (terms := self._whole_term(p))}
        sides = Aligned(model, example.source, stored[0]), Aligned(model, text, own[0])
        patcher = Patcher(text, example, changes, self._concordance, *sides, words)
        others = [_ended(each, example) for each in guided]
        patches = patcher.patches().items()
        others += [
            Candidate(patch, 0, warnings=(_GUESSED,) * guess, match=example.match) for patch, guess in patches
        ]
        before = _ended(masked.unmasked(earlier[0]), example).text
        merged, replaced = patcher.merged(before, own[0].text)
        if merged != example.target:
            others.insert(0, Candidate(merged, 0, match=example.match))
        sound = [each for each in others if self._is_sound(text, example, each)]
        # Where the model only spaces a patch differently, the person's spacing stands.
        respaced = {"".join(each.text.split()): each.text for each in sound if each.score == 0}
        rivals = (c for c in (*sound, own[0]) if respaced.get("".join(c.text.split()), c.text) == c.text)
        distinct = list({each.text: each for each in rivals}.values())
        log_probs = yield [ScoreQuestion(masked.text, masked.shown_in(each.text)) for each in distinct]
        # A model that is sure of this sentence shows best what has to go.
        stale = replaced if replaced and own[0].confidence >= _SURE else patcher.stale()
        weighed = [
            self._weighed(text, example, stale, replace(each, score=statistics.fmean(scores)), own[0])
            for each, scores in zip(distinct, log_probs, strict=True)
        ]
        weighed.sort(key=lambda pair: -sum(a * b for a, b in zip(WEIGHTS, pair[0], strict=True)))
        ranked = [candidate for _, candidate in weighed]
        ranked += [each for each in own[1:] if each.text not in {other.text for other in ranked}]
        if self.aligns and not ranked[0].alignment:
            ranked[0] = yield from with_alignment(model, text, ranked[0])
        return ranked[: self.options.n_best]

    def _whole_term(self, phrase: str) -> list[Term]:
        return [
            term for term in self.glossary.find(phrase, self.model.source) if term[:2] == (0, len(phrase))
        ]

    def _bare(self, phrase: str, translation: Candidate) -> str:
        """A model makes a sentence of a phrase. A wild guess serves a reviewer worse than the phrase."""
        words = with_ending(translation.text, "")
        if not (words and translation.finished) or translation.score < _LEAST_SCORE_OF_A_PHRASE:
            return phrase
        return words[:1].lower() + words[1:] if phrase[:1].islower() and words[1:2].islower() else words

    def _guided(self, text: str, example: Example, masked: Masked) -> Translating:
        model, options = self.model, self.options.updated({"n_best": self.options.width})
        source, target = (
            regex.sub(r"[\U00100000-\U0010ffff]", "", masked.shown_in(side)) for side in example[:2]
        )
        if model.settings.markers:
            terms = tuple(self.glossary.find(masked.text, model.source))
            found = yield from ask(Question(masked.text, options, terms=terms, match=target))
        else:  # as the sentence before, whose words a model is apt to use again
            source, target = _as_sentence(source), _as_sentence(target)
            both = source + joiner(source, " ", masked.text) + masked.text
            found = []
            for each in (yield from ask(Question(both, options, prefix=target))):
                is_forced = Indel.normalized_similarity(each.text[: len(target)], target) > 0.8
                start = _end_of(target, each.text)
                found += [replace(each, text=each.text[start:].strip())] * is_forced
        return [masked.restored(each) for each in found if each.finished and not masked.faults(each)]

    def _is_sound(self, text: str, example: Example, candidate: Candidate) -> bool:
        """It has the sentence's placeholders and terms, and its codes unless the person did without them."""
        translation = candidate.text
        codes = Counter(text[start:end] for start, end, _ in find_spans(text))
        due = (code for code in codes if code not in example.source or code in example.target)
        return (
            bool(regex.search(r"\w", translation))
            and _slots(translation) == _slots(text)
            and all(translation.count(code) >= codes[code] for code in due if not _slots(code))
            and not any(required_terms(self._side(text), Side(translation, self.model.target)))
        )

    def _side(self, text: str) -> Side:
        language, glossary = self.model.source, self.glossary
        return Side(
            text, language, glossary.find(text, language), forbidden=glossary.forbidden(text, language)
        )

    def _weighed(
        self, text: str, example: Example, stale: list[str], candidate: Candidate, own: Candidate
    ) -> tuple[Evidence, Candidate]:
        model, translation, lasting = self.model, candidate.text, example.target
        is_own = translation == own.text
        for words in stale:
            lasting = lasting.replace(words, "", 1)
        known = [
            self._concordance.renderings(unit.text) for unit in units_of(text, tokens(text)) if unit.is_word
        ]
        covered = [any(each in translation for each in renderings) for renderings in known if renderings]
        left = [translation.count(words) >= example.target.count(words) for words in stale]
        found = check(self._side(text), Side(translation, model.target)) if model.reads_letters else ()
        # What the person did, such as leaving out a bracket, is no fault.
        accepted = check(Side(example.source, model.source), Side(example.target, model.target))
        warnings = tuple(each for each in found if each not in accepted)
        warnings += () if is_own else candidate.warnings
        # The model finds a person's words unlikely, which must not count against them here.
        verdict = model.judge.verdict(text, translation, own.score)
        kept = Indel.normalized_similarity(
            *([token.form for token in tokens(t)] for t in (lasting, translation))
        )
        evidence = Evidence(
            kept=kept,
            covered=sum(covered) / max(1, len(covered)),
            stale=sum(left) / max(1, len(left)),
            confidence=verdict.confidence,
            score=candidate.score,
            faults=sum(10 if each.kind == "term" else 1 for each in warnings),
        )
        if is_own:
            return evidence, candidate
        # The judge does not know that a person wrote most of it.
        trusted = kept * example.match.percent / 100
        confidence = trusted + (1 - trusted) * verdict.confidence
        return evidence, replace(candidate, warnings=warnings, confidence=confidence)


def _listed(task: Task[Candidate]) -> Translating:
    return [(yield from task)]


def _slots(text: str) -> Counter[str]:
    return Counter(name for name, _ in slots_in(text))


def _as_sentence(text: str) -> str:
    return with_ending(text.strip(), "。" if regex.search(r"\p{Han}", text) else ".")


def _end_of(prefix: str, text: str) -> int:
    """Where the forced words end in `text`, which may space and punctuate them otherwise."""
    letters = [found.end() for found in regex.finditer(r"[\w\p{Co}]", text)]
    count = len(regex.findall(r"[\w\p{Co}]", prefix))
    stop = regex.compile(r"[.。]").search(text, letters[count - 1]) if 0 < count <= len(letters) else None
    return stop.end() if stop else len(text)


def _ended(candidate: Candidate, example: Example) -> Candidate:
    """With the final punctuation that the person chose."""
    ended = with_ending(candidate.text, example.target[slice(*ending(example.target))])
    return replace(candidate.edited(Edited.between(candidate.text, ended)), match=example.match)
