"""One sentence through one model: split if overlong, protect, apply the glossary, check, and retry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import regex

from zhuyi.config import Decoding
from zhuyi.text.chinese import HAN
from zhuyi.text.numbers import missing_numbers
from zhuyi.text.sentences import Range, halve
from zhuyi.text.spans import Span, blanked, merged
from zhuyi.translation.alignment import MOST_ALIGNED_TOKENS, Alignment
from zhuyi.translation.checks import check
from zhuyi.translation.clauses import translate_halves
from zhuyi.translation.glossary import Glossary
from zhuyi.translation.leg import Leg
from zhuyi.translation.protection import protect, protected_spans
from zhuyi.translation.tasks import Candidate, Question, Task, ask
from zhuyi.translation.terms import enforce

_LETTER = regex.compile(r"\p{L}")
_MOST_SPANS = 6  # more stand-ins than this in one sentence are seldom all copied
_CHARACTERS_PER_TOKEN_AT_MOST = 32


@dataclass(frozen=True)
class SentenceTranslator:
    leg: Leg
    options: Decoding
    glossary: Glossary | None
    protects: bool  # False: the model's own words, with no stand-ins and no retries
    aligns: bool

    def translate(self, text: str) -> Task[list[Candidate]]:
        """The best translation, with its warnings, and then the alternatives."""
        spans = self._spans(text)
        prose = blanked(text, spans, " ")
        if self.leg.reads_letters and not _LETTER.search(prose):
            return [self._unchanged(text)]
        if self._is_in_target_language(prose):
            unchanged = self._unchanged(text)
            is_a_name = len(prose.split()) <= 2 and not HAN.search(prose)
            return [unchanged if is_a_name else unchanged.warned("untranslated", self._wrong_language())]
        is_overlong = self._is_overlong(prose, spans)
        if (is_overlong or len(spans) > _MOST_SPANS) and (halves := halve(text)):
            joined = yield from self._in_halves(text, halves)
            if is_overlong and all(warning.kind != "split" for warning in joined.warnings):
                message = (
                    "The sentence is longer than those the model learned from, so it was translated in parts."
                )
                joined = joined.warned("split", message)
            return [joined]
        candidates = yield from self._attempt(text, spans, self.options)
        if self.protects and candidates[0].warnings and not self.options.sample:
            retried = yield from self._retry(text, spans, candidates[0])
            if retried and len(retried[0].warnings) < len(candidates[0].warnings):
                candidates = retried
        distinct = {candidate.text: candidate for candidate in reversed(candidates)}
        return [distinct[text] for text in dict.fromkeys(c.text for c in candidates)][: self.options.n_best]

    def _spans(self, text: str) -> list[Span]:
        if not self.leg.reads_letters:
            return []
        if not self.protects:  # a document's inline codes travel as private-use characters, and must arrive
            return [Span(*found.span(), "placeholder") for found in regex.finditer(r"\p{Co}+", text)]
        spans = protected_spans(self.leg, text)
        # A glossary may well translate a product code.
        terms = self.glossary.find(text, self.leg.source) if self.glossary and spans else []
        return [span for span in spans if not any(t.start <= span.start and span.end <= t.end for t in terms)]

    def _unchanged(self, text: str) -> Candidate:
        is_small = len(text) <= MOST_ALIGNED_TOKENS
        return Candidate(text, 0, alignment=Alignment.identity(text) if self.aligns and is_small else None)

    def _is_in_target_language(self, prose: str) -> bool:
        """Only between Chinese and a language with another script can the script tell this for certain."""
        source, target = self.leg.source, self.leg.target
        if source.code == "zh" and target.spaced:
            return not HAN.search(prose) and self.leg.model.source_tokenizer.knows("的")
        return target.code == "zh" and source.spaced and not _LETTER.search(HAN.sub("", prose))

    def _wrong_language(self) -> str:
        return f"The sentence is not in {self.leg.source.name}, so it was left as it is."

    def _is_overlong(self, prose: str, spans: Sequence[Span]) -> bool:
        room = self.leg.direction.longest_source - 2 * len(spans)
        if len(prose.encode(errors="replace")) < room:  # a token spells at least a byte
            return False
        prose = " ".join(prose.split())
        return len(prose) > _CHARACTERS_PER_TOKEN_AT_MOST * room or self.leg.token_count(prose) > room

    def _attempt(self, text: str, spans: Sequence[Span], options: Decoding) -> Task[list[Candidate]]:
        if spans:
            candidates = yield from protect(
                self.leg, text, spans, partial(self._with_terms, options=options, masked=True)
            )
        else:
            candidates = yield from self._with_terms(text, options, masked=False)
        if not self.leg.reads_letters:
            return candidates
        best = candidates[0]
        return [replace(best, warnings=(*best.warnings, *check(self.leg, text, best))), *candidates[1:]]

    def _with_terms(self, text: str, options: Decoding, masked: bool) -> Task[list[Candidate]]:
        terms = self.glossary.find(text, self.leg.source) if self.glossary else []
        if terms or masked:  # the rest of the beam is there anyway, and may obey where the best does not
            options = options.updated({"n_best": options.width})
        if terms:
            return enforce(self.leg, text, terms, options)
        return ask(Question(text, options, aligned=self.aligns or masked))

    def _retry(self, text: str, spans: Sequence[Span], failed: Candidate) -> Task[list[Candidate]]:
        kinds = {warning.kind for warning in failed.warnings}
        if kinds & {"loop", "length_limit", "long"}:
            return (yield from self._attempt(text, spans, self.options.updated({"no_repeat_ngram": 2})))
        if "short" in kinds and (halves := halve(text, only_at_punctuation=True)):
            return [(yield from self._in_halves(text, halves))]
        if "number" in kinds:
            numbers = [
                Span(*found, "digits") for found in missing_numbers(text, failed.text, self.leg.target)
            ]
            return (yield from self._attempt(text, merged([*spans, *numbers]), self.options))
        return []

    def _in_halves(self, text: str, halves: tuple[Range, Range]) -> Task[Candidate]:
        return translate_halves(self.leg, text, halves, self.translate)
