"""One sentence through one model: tidy it, split it if overlong, attempt it, retry, and judge the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import regex

from zhuyi.config import Decoding
from zhuyi.text.casing import is_usually_lower, sentence_case
from zhuyi.text.chinese import HAN
from zhuyi.text.detection import likeliest_languages
from zhuyi.text.edits import Edit, Edited
from zhuyi.text.sentences import Range, halve
from zhuyi.text.spans import Span, blanked, find_spans
from zhuyi.text.tidy import plain_characters, tidy
from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.assembly.clauses import translate_halves
from zhuyi.translation.attempt import Attempt
from zhuyi.translation.batching import Candidate, Task, Translating
from zhuyi.translation.checks.numbers import regrouped
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.protection.spans import protected_spans
from zhuyi.translation.retries import Retries
from zhuyi.translation.terms.glossary import Glossary, Term

_WORD = regex.compile(r"\p{L}+")
_ALWAYS_SHORT = 10  # tokens
_MOST_SPANS = 6  # more stand-ins than this in one sentence are seldom all copied
_CHARACTERS_PER_TOKEN_AT_MOST = 32
# Of the longest sentence that the model learned from. Near that length it often skips a clause, so a
# sentence that must be split anyway is split well below it.
_LONGEST_PART = 0.35
_FAULTS = ("number", "symbol", "loop", "length_limit", "short", "long", "unwritable", "fragment")
_TRUST_AFTER_FAULT = 0.8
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
        verdict = Attempt(self.model, self.glossary, self.aligns, text).verdict(candidate)
        confidence = verdict.confidence * _TRUST_AFTER_FAULT ** candidate.has_warning(*_FAULTS)
        return replace(candidate, warnings=candidate.warnings + verdict.warnings, confidence=confidence)

    def translate(self, text: str, *, is_part: bool = False) -> Translating:
        """The best translation, with its warnings, and then the alternatives."""
        spans = self._spans(text)
        prose = blanked(text, spans, " ")
        if self.model.reads_letters and not self._has_words(text, prose):
            return [self._unchanged(text)]
        is_overlong = self._is_longer(prose, spans, _LONGEST_PART if is_part else 1)
        if (is_overlong or len(spans) > _MOST_SPANS) and (halves := halve(text)):
            joined = yield from self._in_halves(text, halves)
            if is_overlong and not is_part and not joined.has_warning("split"):
                joined = joined.warned("split", _SPLIT)
            return [joined]
        attempt = Attempt(self.model, self.glossary, self.aligns, text, spans, self._figures(text))
        best, *others = yield from attempt.search(self.options)
        candidates = [attempt.checked(best), *others]
        retries = Retries(attempt, self.options, partial(self._in_halves, text))
        may_retry = self.protects and not self.options.sample
        if may_retry:
            candidates = yield from retries.without_faults(candidates)
        candidates = yield from retries.without_forbidden_terms(candidates)
        if may_retry:
            candidates = yield from retries.with_every_clause(candidates)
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

    def _figures(self, text: str) -> list[Edit]:
        """A small model cannot do the sum that turns 2.5 million into 250万, so it is done beforehand."""
        if not (self.protects and self.model.is_home_grown):
            return []
        return regrouped(blanked(text, self._terms(text), " "), self.model.source, self.model.target)

    def _has_words(self, text: str, prose: str) -> bool:
        """Of the source's language. In a Chinese sentence, Latin letters are names and commands."""
        if self._terms(prose):
            return True
        if self.model.reads_chinese:
            return bool(HAN.search(prose))
        return bool(_WORD.search(prose)) and not self._is_chinese(text)

    def _is_chinese(self, text: str) -> bool:
        """As 用 gloo 运行 is. `See 红楼梦` and `中华人民共和国 is large.` are English."""
        source, target = self.model.source, self.model.target
        if target.code != "zh" or not source.spaced or not HAN.search(text) or text.endswith(tuple(".?!")):
            return False
        opening = next(_WORD.finditer(text))[0]
        is_ordinary = not HAN.search(opening) and is_usually_lower(opening, self.model.source_tokenizer)
        return not is_ordinary and likeliest_languages(text, [source, target]) == [target]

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

    def _in_halves(self, text: str, halves: tuple[Range, Range]) -> Task[Candidate]:
        return translate_halves(self.model, text, halves, partial(self.translate, is_part=True))
