"""One sentence through one model: split if overlong, protect, apply the glossary, check, and retry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import regex

from zhuyi.config import Decoding
from zhuyi.text.casing import sentence_case
from zhuyi.text.chinese import HAN
from zhuyi.text.edits import Edited
from zhuyi.text.sentences import Range, halve
from zhuyi.text.spans import Span, blanked, find_spans, merged
from zhuyi.text.tidy import plain_characters, tidy
from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.assembly.clauses import translate_halves
from zhuyi.translation.batching import Candidate, Question, Task, Translating, ask
from zhuyi.translation.checks.findings import Side, check, number_check
from zhuyi.translation.confidence.judge import Verdict
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.spans import maskings, protected_spans
from zhuyi.translation.protection.stand_ins import translate_masked
from zhuyi.translation.terms.enforcing import enforce
from zhuyi.translation.terms.glossary import Glossary, Term

_WORD = regex.compile(r"\p{L}+")
_ALWAYS_SHORT = 10  # tokens
_MOST_SPANS = 6  # more stand-ins than this in one sentence are seldom all copied
_CHARACTERS_PER_TOKEN_AT_MOST = 32
# Of the longest sentence that the model learned from. Near that length it often skips a clause, so a
# sentence that must be split anyway is split well below it.
_LONGEST_PART = 0.35
_FAULTS = ("number", "symbol", "loop", "length_limit", "short", "long", "unwritable")
_TRUST_AFTER_FAULT = 0.8
_BEAM_ROUND_FORBIDDEN = 16
_LOWEST_SCORE_WITH_TERMS = -0.6
_LEFT = "A term was left untranslated, since the model knows only a translation that the glossary forbids."
_SPLIT = "The sentence is longer than those the model learned from, so it was translated in parts."


@dataclass(frozen=True)
class SentenceTranslator:
    model: OneWayModel
    options: Decoding
    glossary: Glossary
    protects: bool  # False: the model's own words, with no stand-ins and no retries
    aligns: bool

    def translate_tidied(self, text: str) -> Translating:
        """Like `translate`, but the model reads the usual spelling of each character and word."""
        prose = blanked(text, find_spans(text), "\0")
        plain = Edited(text, plain_characters(prose))
        prose = tidy(prose) if self.model.source.spaced else ""  # in Chinese, capitals are quoted words
        prose = blanked(prose, self._terms(prose), "\0")
        cased = Edited(plain.text, sentence_case(prose, self.model.source_tokenizer, self.model.source))
        candidates = yield from self.translate(cased.text)
        if cased.text != text and candidates[0].text == cased.text:  # a name, or left as it is
            alignment = Alignment.identity(text) if self.aligns else None
            candidates = [replace(candidates[0], text=text, alignment=alignment)]
        elif cased.text != text:
            candidates = [candidate.for_source(cased).for_source(plain) for candidate in candidates]
        return [self._judged(text, candidates[0]), *candidates[1:]]

    def _judged(self, text: str, candidate: Candidate) -> Candidate:
        if candidate.has_warning("untranslated"):
            return replace(candidate, confidence=0)
        if candidate.score == 0 and candidate.text == text:  # the model was never asked
            return candidate
        verdict = self._verdict(text, candidate)
        confidence = verdict.confidence * _TRUST_AFTER_FAULT ** candidate.has_warning(*_FAULTS)
        return replace(candidate, warnings=candidate.warnings + verdict.warnings, confidence=confidence)

    def _verdict(self, text: str, candidate: Candidate) -> Verdict:
        """The model may know nothing of a glossary's terms, and they need no judging."""
        translation = candidate.text
        for term in (terms := self._terms(text)):
            translation = translation.replace(term.translation, " ", 1)
        score = max(candidate.score, _LOWEST_SCORE_WITH_TERMS) if terms else candidate.score
        return self.model.judge.verdict(blanked(text, terms, " "), translation, score)

    def translate(self, text: str, *, is_part: bool = False) -> Translating:
        """The best translation, with its warnings, and then the alternatives."""
        spans = self._spans(text)
        prose = blanked(text, spans, " ")
        if self.model.reads_letters and not self._has_words(prose):
            return [self._unchanged(text)]
        is_overlong = self._is_longer(prose, spans, _LONGEST_PART if is_part else 1)
        if (is_overlong or len(spans) > _MOST_SPANS) and (halves := halve(text)):
            joined = yield from self._in_halves(text, halves)
            if is_overlong and not is_part and not joined.has_warning("split"):
                joined = joined.warned("split", _SPLIT)
            return [joined]
        candidates = yield from self._attempt(text, spans, self.options)
        if self.protects and candidates[0].warnings and not self.options.sample:
            retried = yield from self._retry(text, spans, candidates[0])
            is_better = retried and len(retried[0].warnings) < len(candidates[0].warnings)
            if is_better and not _spoils_a_number(retried[0], candidates[0]):
                candidates = retried
        if candidates[0].has_warning("term") and (
            plain := self.glossary.leaving_forbidden(text, self.model.source)
        ):
            left = yield from replace(self, glossary=plain)._unchecked(text, spans, self.options)
            for each in (self._checked(text, each) for each in left):
                if not each.has_warning("term"):
                    return [each.warned("term", _LEFT)]
        if self.protects and not self.options.sample:
            candidates = yield from self._with_every_clause(text, candidates)
        distinct = {candidate.text: candidate for candidate in reversed(candidates)}
        return [distinct[text] for text in dict.fromkeys(c.text for c in candidates)][: self.options.n_best]

    def _terms(self, text: str) -> list[Term]:
        return self.glossary.find(text, self.model.source)

    def _spans(self, text: str) -> list[Span]:
        if not self.model.reads_letters:
            return []
        if not self.protects:  # a document's inline codes travel as private-use characters, and must arrive
            return [Span(*found.span(), "placeholder") for found in regex.finditer(r"\p{Co}+", text)]
        spans = protected_spans(self.model, text)
        # A glossary may well translate a product code.
        terms = self._terms(text) if spans else []
        in_terms = {position for term in terms for position in range(term.start, term.end)}
        return [span for span in spans if not in_terms.issuperset(range(span.start, span.end))]

    def _has_words(self, prose: str) -> bool:
        """In Chinese, a stray Latin letter between protected words is none."""
        return bool((HAN if self.model.reads_chinese else _WORD).search(prose) or self._terms(prose))

    def _unchanged(self, text: str) -> Candidate:
        unchanged = Candidate(text, 0, alignment=Alignment.identity(text) if self.aligns else None)
        words = _WORD.findall(blanked(text, find_spans(text), " "))
        if len(words) <= 2 and all(word.lower() != word.upper() for word in words):  # a name
            return unchanged
        message = f"The sentence is not in {self.model.source.name}, so it was left as it is."
        return unchanged.warned("untranslated", message)

    def _is_longer(self, prose: str, spans: Sequence[Span], share: float) -> bool:
        """Than this share of the longest sentence that the model can be trusted with."""
        room = max(_ALWAYS_SHORT, share * self.model.direction.longest_source) - 2 * len(spans)
        if len(prose.encode(errors="replace")) < room:  # a token spells at least a byte
            return False
        prose = " ".join(prose.split())
        return len(prose) > _CHARACTERS_PER_TOKEN_AT_MOST * room or self.model.token_count(prose) > room

    def _attempt(self, text: str, spans: Sequence[Span], options: Decoding) -> Translating:
        best, *others = yield from self._unchecked(text, spans, options)
        return [self._checked(text, best), *others]

    def _unchecked(self, text: str, spans: Sequence[Span], options: Decoding) -> Translating:
        decode = partial(self._with_terms, options=options, masked=bool(spans))
        return translate_masked(maskings(self.model, text, spans), decode) if spans else decode(text)

    def _checked(self, text: str, candidate: Candidate) -> Candidate:
        found = check(*self._sides(text, candidate)) if self.model.reads_letters else ()
        return replace(candidate, warnings=candidate.warnings + found)

    def _sides(self, text: str, candidate: Candidate) -> tuple[Side, Side]:
        forbidden = self.glossary.forbidden(text, self.model.source)
        source = Side(text, self.model.source, self._terms(text), forbidden=forbidden)
        return source, Side(candidate.text, self.model.target, finished=candidate.finished)

    def _with_terms(self, text: str, options: Decoding, masked: bool) -> Translating:
        terms = self._terms(text)
        if terms or masked:  # the rest of the beam is there anyway, and may obey where the best does not
            options = options.updated({"n_best": options.width})
        if terms:
            return enforce(self.model, text, terms, options)
        return ask(Question(text, options, aligned=self.aligns or masked))

    def _retry(self, text: str, spans: Sequence[Span], failed: Candidate) -> Translating:
        if failed.has_warning("term"):
            options = self.options.updated({"beam": _BEAM_ROUND_FORBIDDEN, "n_best": _BEAM_ROUND_FORBIDDEN})
            checked = [self._checked(text, c) for c in (yield from self._unchecked(text, spans, options))]
            return sorted((c for c in checked if not c.has_warning("term")), key=lambda c: len(c.warnings))
        if failed.has_warning("loop", "length_limit", "long"):
            return (yield from self._attempt(text, spans, self.options.updated({"no_repeat_ngram": 2})))
        if failed.has_warning("short") and (halves := halve(text, only_at_punctuation=True)):
            return [(yield from self._in_halves(text, halves))]
        if failed.has_warning("number"):
            return (yield from self._with_numbers(text, spans, failed))
        if failed.has_warning("symbol"):  # another of the beam may be whole
            options = self.options.updated({"n_best": self.options.width})
            beam = yield from self._unchecked(text, spans, options)
            return [each for each in beam if not self._checked(text, each).warnings]
        return []

    def _with_numbers(self, text: str, spans: Sequence[Span], failed: Candidate) -> Translating:
        """The rest of the beam, and then what was lost, in digits and protected. Returns only what passes."""
        options = self.options.updated({"n_best": self.options.width})

        def passed(candidates: list[Candidate]) -> list[Candidate]:
            checked = (self._checked(text, each) for each in candidates)
            return sorted((c for c in checked if not c.has_warning("number")), key=lambda c: len(c.warnings))

        found = passed((yield from self._unchecked(text, spans, options))) if options.width > 1 else []
        for mend in number_check(*self._sides(text, failed)).mends():
            if found and not found[0].warnings:
                break
            edits = [e for e in mend if not any(s.start < e.end and e.start < s.end for s in spans)]
            edited = Edited(text, edits)
            protected = [*spans, *(Span(edit.start, edit.end, "digits") for edit in edits)]
            protected = merged(Span(*edited.forward(span.start, span.end), span.kind) for span in protected)
            retried = yield from self._unchecked(edited.text, protected, options)
            found = passed([each.for_source(edited) for each in retried]) or found
        return found

    def _with_every_clause(self, text: str, whole: list[Candidate]) -> Translating:
        """A model may skip a clause and still write most of a sentence. The halves then say more."""
        verdict = self._verdict(text, whole[0])
        if not (verdict.omits and (halves := halve(text, only_at_punctuation=True))):
            return whole
        joined = yield from self._in_halves(text, halves)
        says_more = self._verdict(text, joined).signs.lacking < verdict.signs.lacking
        is_sound = len(joined.warnings) <= len(whole[0].warnings) and not _spoils_a_number(joined, whole[0])
        return [joined, *whole] if says_more and is_sound else whole

    def _in_halves(self, text: str, halves: tuple[Range, Range]) -> Task[Candidate]:
        return translate_halves(self.model, text, halves, partial(self.translate, is_part=True))


def _spoils_a_number(retried: Candidate, first: Candidate) -> bool:
    return retried.has_warning("number") and not first.has_warning("number")
