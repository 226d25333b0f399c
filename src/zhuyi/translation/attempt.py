"""Putting a sentence to the model, with its protected text and its terms, and checking what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from zhuyi.config import Decoding
from zhuyi.text.edits import Edit, Edited, clear_of
from zhuyi.text.spans import Span, blanked, merged
from zhuyi.translation.batching import Candidate, Question, Translating, ask
from zhuyi.translation.checks.findings import Side, check, fragments, number_check
from zhuyi.translation.checks.numbers import NumberCheck
from zhuyi.translation.confidence.judge import Verdict
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.spans import maskings
from zhuyi.translation.protection.stand_ins import translate_masked
from zhuyi.translation.terms.enforcing import enforce
from zhuyi.translation.terms.glossary import Glossary

_LOWEST_SCORE_WITH_TERMS = -0.6


@dataclass(frozen=True)
class Attempt:
    model: OneWayModel
    glossary: Glossary
    aligns: bool
    text: str
    spans: Sequence[Span] = ()
    figures: Sequence[Edit] = ()  # numbers as the translation must write them
    protects_figures: bool = True

    def search(self, options: Decoding) -> Translating:
        """The whole beam, best first. It costs nothing more, and may obey where the best does not."""
        options = options.updated({"n_best": options.width})
        if not (figures := clear_of(self.figures, self.spans)):
            return (yield from self._search(self.text, self.spans, options))
        edited = Edited(self.text, figures)
        digits = [Span(start, end, "digits") for start, end, _ in figures if self.protects_figures]
        spans = merged(Span(*edited.forward(start, end), kind) for start, end, kind in [*self.spans, *digits])
        return [each.for_source(edited) for each in (yield from self._search(edited.text, spans, options))]

    def _search(self, text: str, spans: Sequence[Span], options: Decoding) -> Translating:
        decode = partial(self._decode, options, self.aligns)
        if not spans:
            return decode(text)
        return translate_masked(
            maskings(self.model, text, spans), decode, partial(self._decode, options, True)
        )

    def _decode(self, options: Decoding, aligned: bool, text: str) -> Translating:
        terms = self.glossary.find(text, self.model.source)
        return enforce(self.model, text, terms, options) if terms else ask(Question(text, options, aligned))

    def checked(self, candidate: Candidate) -> Candidate:
        found = check(*self._sides(candidate)) if self.model.reads_letters else ()
        return replace(candidate, warnings=candidate.warnings + found) if found else candidate

    def numbers(self, candidate: Candidate) -> NumberCheck:
        return number_check(*self._sides(candidate))

    def keeping_whole(self, candidate: Candidate) -> "Attempt":
        """One that protects the words which `candidate` translated only in part."""
        source, translation = self._sides(candidate)
        words = clear_of(fragments(source, translation), source.terms)
        return replace(self, spans=merged([*self.spans, *(Span(*word, "quoted") for word in words)]))

    def _sides(self, candidate: Candidate) -> tuple[Side, Side]:
        text, language, glossary = self.text, self.model.source, self.glossary
        source = Side(
            text, language, glossary.find(text, language), forbidden=glossary.forbidden(text, language)
        )
        return source, Side(candidate.text, self.model.target, finished=candidate.finished)

    def verdict(self, candidate: Candidate) -> Verdict:
        """The model may know nothing of a glossary's terms, and they need no judging."""
        translation = candidate.text
        for term in (terms := self.glossary.find(self.text, self.model.source)):
            translation = translation.replace(term.translation, " ", 1)
        score = max(candidate.score, _LOWEST_SCORE_WITH_TERMS) if terms else candidate.score
        return self.model.judge.verdict(blanked(self.text, terms, " "), translation, score)
