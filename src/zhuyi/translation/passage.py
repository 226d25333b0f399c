"""Whole texts in one direction: cut into sentences, translated together, and put back in their layout."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import regex

from zhuyi.config import Decoding
from zhuyi.text.sentences import Range, split_columns, split_lines, split_sentences
from zhuyi.text.spans import has_prose
from zhuyi.translation.assembly import layout
from zhuyi.translation.assembly.written_tags import TaggedText, markup_spans
from zhuyi.translation.batching import Candidate, run, run_overlapping
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.results import Sentence, Translation
from zhuyi.translation.sentence import SentenceTranslator
from zhuyi.translation.terms.glossary import Forbidden, Glossary

if TYPE_CHECKING:
    from zhuyi.translation.memory.lookup import Memory

Known = dict[str, list[Candidate]]  # sentences that were translated already
Edges = Sequence[tuple[str, Sequence[int]]]  # texts, each with the places of its marks in order

# Sentences in one round with the engine: enough to sort into full batches, few enough to bound memory.
_SENTENCES_AT_ONCE = 2000
_FEWEST_SHORTLISTED = 16  # fewer sentences are quick enough with the whole vocabulary
_LONGEST_UNSPLIT = 300  # characters, of a line that the model is given whole for the sake of its near match


@dataclass(frozen=True)
class PassageTranslator:
    route: Sequence[OneWayModel]  # two, where the way leads through English
    options: Sequence[Decoding]  # for each model
    glossary: Glossary
    memory: "Memory | None"
    splits: bool
    protects: bool
    aligns: bool = False
    marked: frozenset[str] = frozenset()  # sentences that are aligned in any case
    # In a document a heading or label is no sentence, and takes no full stop; nor need it stay on one line.
    for_document: bool = False

    def translate(self, texts: Sequence[str], known: Known, edges: Edges) -> list[Translation]:
        tagged = {text: tags for text in texts if (tags := self._tagged(text))}
        plain = [text for text in texts if text not in tagged]
        versions = dict(zip(plain, self._versions(plain, known, edges), strict=True))
        if tagged:
            likeness = self.route[0].likeness if len(self.route) == 1 else None
            has_both_kinds = any(places and text in tagged for text, places in edges)  # of markup
            aligned = replace(self, aligns=self.aligns or has_both_kinds)._versions(
                [each.text for each in tagged.values()], {}, [(e.text, e.edges) for e in tagged.values()]
            )
            for text, found in zip(tagged, aligned, strict=True):
                versions[text] = [tagged[text].restored(version, likeness) for version in found]
        return [_with_alternatives(*versions[text]) for text in texts]

    def _needs_alignment(self, sentence: str) -> bool:
        return self.aligns or sentence in self.marked

    def _tagged(self, text: str) -> TaggedText | None:
        if not (self.protects and self.route[0].reads_letters and (spans := markup_spans(text))):
            return None
        if self.memory:  # a person's translation comes with its own markup
            spans = markup_spans(text, [(a, b) for a, b in self._ranges(text) if self._is_known(text[a:b])])
        return TaggedText(text, spans) if spans else None

    def _versions(self, texts: Sequence[str], known: Known, edges: Edges) -> list[list[Translation]]:
        """For each text, its best translation and then the next best."""
        ranges = {text: self._ranges(text) for text in dict.fromkeys(texts)}
        # Attention has a cost, and only a sentence with a mark inside it needs it.
        marked = frozenset(
            text[start:end]
            for text, places in edges
            for start, end in ranges.get(text, ())
            if bisect_right(places, start) < bisect_left(places, end)
        )
        aligning = replace(self, marked=marked)
        aligning._add_to(known, [text[start:end] for text, found in ranges.items() for start, end in found])
        return [aligning._assemble(text, ranges[text], known) for text in texts]

    def _add_to(self, known: Known, sentences: list[str]) -> None:
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]
        if self.memory:
            known.update(self._with_memory(self.memory, new))
        # The marked fill their own batches. The longest go first, so their retries run beside the short ones.
        new = [sentence for sentence in new if sentence not in known]
        new.sort(key=lambda sentence: (sentence in self.marked, len(sentence)), reverse=True)
        for first in range(0, len(new), _SENTENCES_AT_ONCE):
            some = new[first : first + _SENTENCES_AT_ONCE]
            known.update(zip(some, self._through_all(some), strict=True))

    def _ranges(self, text: str) -> list[Range]:
        """What to translate. The memory is asked for the whole text, then each line, then each sentence."""
        lines = list(split_lines(text))
        if len(lines) > 1 and self.for_document and self._is_known(text):
            return [(lines[0][0], lines[-1][1])]
        ranges = []
        for start, end in lines:
            line = text[start:end]
            split = split_sentences(line, self.route[0].source) if self.splits else split_columns(line)
            parts = [(a, b) for a, b in split if self._needs_translating(line[a:b])]
            if self._matches_whole(line, parts):
                parts = [(0, len(line))]
            ranges += [(start + a, start + b) for a, b in parts]
        return ranges

    def _is_known(self, text: str) -> bool:
        """Whether the memory can supply its translation, with no model."""
        return bool(self.memory and self.memory.recall(text))

    def _matches_whole(self, line: str, parts: list[Range]) -> bool:
        """A person may have made one sentence of two, and then only the whole line is like theirs."""
        if not self.memory or parts == [(0, len(line))]:
            return False
        if self.memory.has_exactly(line):
            return True
        if all(self.memory.has_exactly(line[a:b]) for a, b in parts):
            return False
        if self._is_known(line):
            return True
        is_one_text = len(parts) > 1 and len(line) <= _LONGEST_UNSPLIT and "\t" not in line
        has_no_other = is_one_text and not any(self.memory.nearest(line[a:b]) for a, b in parts)
        return has_no_other and bool(self.memory.nearest(line))

    def _needs_translating(self, text: str) -> bool:
        if has_prose(text) or not self.route[0].reads_letters:
            return True
        if self.memory and self.memory.has_exactly(text):
            return True
        return bool(self.glossary.find(text, self.route[0].source))

    def _with_memory(self, memory: "Memory", sentences: list[str]) -> Known:
        """The translations of those sentences that have a match."""
        from zhuyi.translation.memory.guiding import Guide, with_alignment

        model, is_direct, known = self.route[0], len(self.route) == 1, {}
        recalled = {sentence: found for sentence in sentences if (found := memory.recall(sentence))}
        for sentence, found in recalled.items():
            text = found.text if self.for_document else regex.sub(r"\s*[\r\n]\s*", " ", found.text)
            known[sentence] = [replace(found, text=text)]
        unaligned = list(filter(self._needs_alignment, known)) if is_direct else []
        aligned = run([with_alignment(model, each, known[each][0]) for each in unaligned], model.answer)
        known |= {sentence: [found] for sentence, found in zip(unaligned, aligned, strict=True)}
        near = {
            each: example for each in sentences if each not in known and (example := memory.nearest(each))
        }
        unguided = replace(self, aligns=True)._through_all(list(near))
        guide = Guide(model, self.options[0], self.glossary, memory, self.aligns or bool(self.marked))
        tasks = [
            guide.translate(sentence, near[sentence], found, uses_model=is_direct)
            for sentence, found in zip(near, unguided, strict=True)
        ]
        return known | dict(zip(near, run(tasks, model.answer), strict=True))

    def _through_all(self, sentences: list[str]) -> list[list[Candidate]]:
        aligned = list(map(self._needs_alignment, sentences))
        if self.protects and self.route[0].is_home_grown:
            # Such a model knows sentences with no ending better than these.
            sentences = [sentence.removesuffix(layout.open_ending(sentence)) for sentence in sentences]
        results = self._through(0, sentences, aligned, self.glossary)
        if len(self.route) == 1:
            return results
        # The terms were put into the English in their final form, so now they only need to be kept.
        always = [
            entry for entry in self.glossary.entries if isinstance(entry, Forbidden) and not entry.source
        ]
        kept = Glossary([*((target, target) for _, target in self.glossary.pairs), *always])
        middles = [candidates[0] for candidates in results]
        finals = self._through(1, [middle.text for middle in middles], aligned, kept)
        return [[_chained(middle, c) for c in final] for middle, final in zip(middles, finals, strict=True)]

    def _through(
        self, index: int, sentences: list[str], aligned: list[bool], glossary: Glossary
    ) -> list[list[Candidate]]:
        model = self.route[index]
        translator = partial(SentenceTranslator, model, self.options[index], glossary, self.protects)
        tasks = [
            translator(aligns).translate_tidied(text) for text, aligns in zip(sentences, aligned, strict=True)
        ]
        answer = partial(model.answer, shortlisted=len(sentences) >= _FEWEST_SHORTLISTED)
        return run_overlapping(tasks, answer, model.engine.workers)

    def _assemble(self, source: str, ranges: list[Range], known: Known) -> list[Translation]:
        sources = [source[start:end] for start, end in ranges]
        found = [self._candidates(sentence, known) for sentence in sources]
        languages = self.route[0].source, self.route[-1].target
        frame = layout.with_western_marks(source, ranges) if languages[1].spaced else source
        versions = []
        for rank in range(max(map(len, found), default=1)):
            chosen = [candidates[rank if rank < len(candidates) else 0] for candidates in found]
            text, spans, score = layout.laid_out(frame, ranges, chosen)
            sentences = tuple(map(self._sentence, sources, ranges, spans, chosen))
            versions.append(Translation(source, text, *languages, sentences, score=score))
        return versions

    def _sentence(self, source: str, source_span: Range, span: Range, found: Candidate) -> Sentence:
        return Sentence(
            source=source,
            text=found.text,
            source_span=source_span,
            span=span,
            score=found.score,
            warnings=found.warnings,
            confidence=found.confidence,
            match=found.match,
            from_memory=bool(found.match and found.match.percent == 100),
            alignment=found.alignment.by_words(source, found.text)
            if found.alignment and self._needs_alignment(source)
            else None,
        )

    def _candidates(self, sentence: str, known: Known) -> list[Candidate]:
        """A model ends everything as a sentence; `Name:` and `Loading…` get their own ending back."""
        candidates = known[sentence]
        if candidates[0].match:  # it ends as the person ended theirs
            return candidates
        if self.protects and (ending := layout.open_ending(sentence)):
            return [layout.ending_in(candidate, ending) for candidate in candidates]
        is_label = self.for_document and not regex.match(r"\p{P}", sentence[-1])
        return list(map(layout.without_stop, candidates)) if is_label else candidates


def _with_alternatives(best: Translation, *others: Translation) -> Translation:
    if not others:
        return best
    sentences = []
    for first, *rest in zip(best.sentences, *(other.sentences for other in others), strict=True):
        scores = {other.text: other.score for other in reversed(rest)}
        texts = tuple(dict.fromkeys(other.text for other in rest if other.text != first.text))
        sentences.append(
            replace(first, alternatives=texts, alternative_scores=tuple(scores[t] for t in texts))
        )
    return replace(
        best,
        sentences=tuple(sentences),
        alternatives=tuple(other.text for other in others),
        alternative_scores=tuple(other.score for other in others),
    )


def _chained(first: Candidate, second: Candidate) -> Candidate:
    alignment = first.alignment and second.alignment and first.alignment.followed_by(second.alignment)
    warnings = tuple(dict.fromkeys((*first.warnings, *second.warnings)))
    return replace(
        second,
        score=(first.score + second.score) / 2,
        alignment=alignment,
        warnings=warnings,
        confidence=first.confidence * second.confidence,
    )
