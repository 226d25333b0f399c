"""Whole texts in one direction: cut into sentences, translated together, and put back in their layout."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, replace

import regex

from zhuyi.config import Decoding
from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit, Edited
from zhuyi.text.normalise import normalise
from zhuyi.text.sentences import ENDS_IN_CJK, Range, joiner, split_columns, split_lines, split_sentences
from zhuyi.text.spans import has_prose
from zhuyi.translation.batching import Candidate, Question, gather, run, run_overlapping
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.results import Sentence, Translation
from zhuyi.translation.sentence import SentenceTranslator
from zhuyi.translation.terms.glossary import Glossary

Known = MutableMapping[str, list[Candidate]]  # sentences that were translated already

# Sentences in one round with the engine: enough to sort into full batches, few enough to bound memory.
_SENTENCES_AT_ONCE = 2000
_ADDED_STOP = lazy_pattern(r"(?<![.\s])[.。]\Z")
_ANY_STOP = lazy_pattern(r"(?r)[.。!！,，]*\Z")
_OPEN_ENDING = lazy_pattern(r"(?r)(?:[:：]|…+|\.{3,})\Z")
_WESTERN_MARKS = dict(zip("「」『』（）【】", "“”‘’()[]", strict=True))
_LINE_BREAKS = lazy_pattern(r"\s*[\r\n]\s*")


@dataclass(frozen=True)
class PassageTranslator:
    legs: Sequence[OneWayModel]
    options: Sequence[Decoding]  # for each leg
    glossary: Glossary | None
    memory: Mapping[str, str]
    splits: bool
    protects: bool
    aligns: bool = False
    # In a document a heading or label is no sentence, and takes no full stop; nor need it stay on one line.
    for_document: bool = False

    def translate(self, texts: Sequence[str], known: Known) -> list[Translation]:
        ranges = [self._ranges(text) for text in texts]
        sentences = (
            text[start:end] for text, found in zip(texts, ranges, strict=True) for start, end in found
        )
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]
        recalled = [sentence for sentence in new if self._is_remembered(sentence)]
        known.update(zip(recalled, self._recall(recalled), strict=True))
        # The longest first, so that their retries run beside the short ones.
        new = sorted((sentence for sentence in new if sentence not in known), key=len, reverse=True)
        for first in range(0, len(new), _SENTENCES_AT_ONCE):
            some = new[first : first + _SENTENCES_AT_ONCE]
            known.update(zip(some, self._through_legs(some), strict=True))
        return [self._assemble(text, found, known) for text, found in zip(texts, ranges, strict=True)]

    def _is_remembered(self, text: str) -> bool:
        return bool(self.memory) and normalise(text) in self.memory

    def _ranges(self, text: str) -> list[Range]:
        """What to translate. The memory is asked for the whole text, then each line, then each sentence."""
        lines = list(split_lines(text))
        if len(lines) > 1 and self.for_document and self._is_remembered(text):
            return [(lines[0][0], lines[-1][1])]
        ranges = []
        for start, end in lines:
            line = text[start:end]
            parts = [(0, len(line))]
            if not self._is_remembered(line):
                parts = list(
                    split_sentences(line, self.legs[0].source) if self.splits else split_columns(line)
                )
            ranges += [(start + a, start + b) for a, b in parts if self._needs_translating(line[a:b])]
        return ranges

    def _needs_translating(self, text: str) -> bool:
        if has_prose(text) or self._is_remembered(text) or not self.legs[0].reads_letters:
            return True
        return bool(self.glossary and self.glossary.find(text, self.legs[0].source))

    def _recall(self, sentences: list[str]) -> list[list[Candidate]]:
        recalled = [self.memory[normalise(sentence)].strip() for sentence in sentences]
        if not self.for_document:
            recalled = [_LINE_BREAKS.sub(" ", text) for text in recalled]
        candidates = [Candidate(text, 0) for text in recalled]
        if self.aligns and len(self.legs) == 1:
            # Tags need attention, which the model gives by being made to write the remembered text.
            leg, greedy = self.legs[0], Decoding(beam=1)
            short = [i for i, text in enumerate(sentences) if leg.token_count(text + recalled[i]) < 500]
            answers = leg.answer([Question(sentences[i], greedy, True, recalled[i]) for i in short])
            for index, (forced, *_) in zip(short, answers, strict=True):
                candidates[index] = replace(
                    forced.edited(Edited.between(forced.text, recalled[index])), score=0
                )
        return [[candidate] for candidate in candidates]

    def _through_legs(self, sentences: list[str]) -> list[list[Candidate]]:
        if self.protects and self.legs[0].is_home_grown:
            # Such a model knows sentences with no ending better than these.
            sentences = [_OPEN_ENDING.sub("", sentence) for sentence in sentences]
        results = self._through(0, sentences, self.glossary)
        if len(self.legs) == 1:
            return results
        # The terms were put into the English in their final form, so now they only need to be kept.
        kept = self.glossary and Glossary((target, target) for _, target in self.glossary.pairs)
        middles = [candidates[0] for candidates in results]
        finals = self._through(1, [middle.text for middle in middles], kept)
        return [[_chained(middle, c) for c in final] for middle, final in zip(middles, finals, strict=True)]

    def _through(self, index: int, sentences: list[str], glossary: Glossary | None) -> list[list[Candidate]]:
        leg = self.legs[index]
        translator = SentenceTranslator(leg, self.options[index], glossary, self.protects, self.aligns)
        tasks = [translator.translate(sentence) for sentence in sentences]
        return run_overlapping(tasks, leg.answer) if leg.outruns_checks else run(gather(tasks), leg.answer)

    def _assemble(self, source: str, ranges: list[Range], known: Known) -> Translation:
        found = [self._candidates(source[start:end], known) for start, end in ranges]
        layout = _with_western_marks(source, ranges) if self.legs[-1].target.spaced else source
        versions = []
        for rank in range(max(map(len, found), default=1)):
            chosen = [candidates[rank if rank < len(candidates) else 0] for candidates in found]
            versions.append(_laid_out(layout, ranges, chosen))
        text, spans, score = versions[0]
        sentences = tuple(
            Sentence(
                source=source[start:end],
                text=best.text,
                source_span=(start, end),
                span=span,
                score=best.score,
                warnings=best.warnings,
                alternatives=tuple(other.text for other in others),
                alternative_scores=tuple(other.score for other in others),
                from_memory=self._is_remembered(source[start:end]),
                alignment=best.alignment if self.aligns else None,
            )
            for (start, end), span, (best, *others) in zip(ranges, spans, found, strict=True)
        )
        return Translation(
            source=source,
            text=text,
            source_language=self.legs[0].source,
            target_language=self.legs[-1].target,
            sentences=sentences,
            alternatives=tuple(version[0] for version in versions[1:]),
            alternative_scores=tuple(version[2] for version in versions[1:]),
            score=score,
        )

    def _candidates(self, sentence: str, known: Known) -> list[Candidate]:
        """A model ends everything as a sentence; `Name:` and `Loading…` get their own ending back."""
        candidates = known[sentence]
        if self._is_remembered(sentence):
            return candidates
        if self.protects and (ending := _OPEN_ENDING.search(sentence)):
            return [_ending_in(candidate, ending[0]) for candidate in candidates]
        is_label = self.for_document and not regex.match(r"\p{P}", sentence[-1])
        return list(map(_without_stop, candidates)) if is_label else candidates


def _with_western_marks(source: str, ranges: list[Range]) -> str:
    """A Chinese bracket round several sentences lies outside them all, where no model sees it."""
    characters = list(source)
    for start, end in ranges:
        for edge in {max(0, start - 1), min(end, len(source) - 1)}:
            characters[edge] = _WESTERN_MARKS.get(characters[edge], characters[edge])
    return "".join(characters)


def _ending_in(candidate: Candidate, ending: str) -> Candidate:
    stop = _ANY_STOP.search(candidate.text)
    if stop is None or stop.start() == 0 or _OPEN_ENDING.search(candidate.text):
        return candidate
    if ending in ":：":
        ending = "：" if ENDS_IN_CJK.match(candidate.text, 0, stop.start()) else ":"
    return candidate.edited(Edited(candidate.text, [Edit(*stop.span(), ending)]))


def _without_stop(candidate: Candidate) -> Candidate:
    stop = _ADDED_STOP.search(candidate.text)
    return candidate.edited(Edited(candidate.text, [Edit(*stop.span(), "")])) if stop else candidate


def _chained(first: Candidate, second: Candidate) -> Candidate:
    alignment = first.alignment and second.alignment and first.alignment.followed_by(second.alignment)
    warnings = tuple(dict.fromkeys((*first.warnings, *second.warnings)))
    return replace(second, score=(first.score + second.score) / 2, alignment=alignment, warnings=warnings)


def _laid_out(source: str, ranges: list[Range], chosen: list[Candidate]) -> tuple[str, list[Range], float]:
    """The text with each range replaced, where each replacement lies, and their score by length."""
    parts: list[str] = []
    spans, done, length = [], 0, 0
    for (start, end), candidate in zip(ranges, chosen, strict=True):
        gap = source[done:start]
        if parts and parts[-1] and candidate.text:
            gap = joiner(parts[-1], gap, candidate.text)
        parts += gap, candidate.text
        spans.append((length + len(gap), length + len(gap) + len(candidate.text)))
        done, length = end, spans[-1][1]
    weights = [end - start for start, end in ranges]
    score = sum(weight * candidate.score for weight, candidate in zip(weights, chosen, strict=True))
    return "".join(parts) + source[done:], spans, score / (sum(weights) or 1)
