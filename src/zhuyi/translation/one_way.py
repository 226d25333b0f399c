"""One model, one way: where text becomes token ids for the engine, and its hypotheses become text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Engine, Hypothesis, request_for
from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters.ctranslate2_format import MAX_POSITIONS
from zhuyi.models.folder import ModelFolder
from zhuyi.models.settings import Direction
from zhuyi.models.store.lookup import BUILTIN
from zhuyi.support.lazy import np
from zhuyi.text.chinese import full_width_punctuation, to_script, with_commas_of
from zhuyi.text.edits import Edited
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.text.tokenizer import WORD_START, Tokenizer
from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.alignment.likeness import Likeness
from zhuyi.translation.batching import Candidate, Question, ScoreQuestion
from zhuyi.translation.confidence.judge import Judge
from zhuyi.translation.confidence.support import EmbeddingWitness, LexiconWitness, Witness
from zhuyi.translation.results import TranslationWarning

_REMEMBERED_TEXTS = 4000
_UNWRITABLE = TranslationWarning(
    "unwritable", "A character is missing, because the model's vocabulary lacks it."
)


class OneWayModel:
    def __init__(
        self, model: ModelFolder, engine: Engine, direction: Direction, source: Language, target: Language
    ) -> None:
        self.model = model
        self.engine = engine
        self.direction = direction
        self.source = source
        self.target = target
        self.settings = model.settings
        # Read now, so that a damaged file is reported at once and not midway.
        self.source_tokenizer, self.target_tokenizer = model.source_tokenizer, model.target_tokenizer
        # A model that knows one Chinese script is given that script, and its output converted if need be.
        scripts = {read.script for read in direction.source_languages if read.code == source.code == "zh"}
        self._script_read = scripts.pop() if len(scripts) == 1 else ""
        self._script_written = direction.target_language.script if target.code == "zh" else ""
        # A sentence is measured several times before it is translated.
        self._text_ids = lru_cache(_REMEMBERED_TEXTS)(partial(_ids, self.source_tokenizer, self._script_read))
        self._target_ids = partial(_ids, self.target_tokenizer, self._script_written)

    @cached_property
    def reads_chinese(self) -> bool:
        return self.source.code == "zh" and self.source_tokenizer.knows("的")

    @cached_property
    def reads_letters(self) -> bool:
        """False for a model of a toy task on digits, which must be shown text that has no words."""
        return any(piece.lstrip(WORD_START).isalpha() for piece in self.source_tokenizer.pieces)

    @property
    def is_home_grown(self) -> bool:
        """Trained by Zhuyi: taught placeholders, with measured sentence lengths, and most likely small."""
        return bool(self.settings.placeholders)

    @cached_property
    def likeness(self) -> Likeness | None:
        if not self.settings.architecture.share_embeddings:
            return None
        # Long training draws together all the words of one kind, such as the articles.
        return Likeness(self.model, chance=0.1 if self.is_home_grown else 0.25)

    @property
    def name_of_direction(self) -> str:
        return f"{self.source.code}-{self.target.code}"

    @cached_property
    def witness(self) -> Witness | None:
        """Its own lexicon, or else the built-in model's, or else its embeddings."""
        if not self.reads_letters:
            return None
        lexicon = self.model.lexicon
        if lexicon is None and {self.source.code, self.target.code} == {"en", "zh"}:
            lexicon = ModelFolder(BUILTIN).lexicon
        if lexicon and lexicon.has(self.name_of_direction):
            return LexiconWitness(lexicon, self.source.code, self.target.code)
        return EmbeddingWitness(self.likeness, self._text_ids) if self.likeness else None

    @cached_property
    def judge(self) -> Judge:
        calibration = self.model.calibrations.directions.get(self.name_of_direction)
        return Judge((self._text_ids, self._target_ids), self.witness, calibration)

    def readable(self, text: str) -> str:
        """`text` as the model's training data was written."""
        return _in_script(self._script_read, text)

    def token_count(self, text: str) -> int:
        return len(self._text_ids(text))

    def source_ids(self, text: str) -> list[int]:
        """All that the encoder reads."""
        return [*self.direction.prefix_ids, *self._text_ids(text), self.settings.source.end_id]

    def target_ids(self, text: str) -> list[int]:
        return self._target_ids(text)

    def answer(
        self, questions: Sequence[Question | ScoreQuestion], *, shortlisted: bool = False
    ) -> list[Any]:
        """Each distinct question is put to the engine once, together with all of its kind."""
        searches: dict[tuple[Decoding, bool], list[Question]] = defaultdict(list)
        scorings = []
        for question in dict.fromkeys(questions):
            if isinstance(question, Question):
                searches[question.options, question.aligned].append(question)
            else:
                scorings.append(question)
        answers: dict[Question | ScoreQuestion, Any] = dict(zip(scorings, self._score(scorings), strict=True))
        calls = [partial(self._search, group, shortlisted) for group in sorted(searches.values(), key=len)]
        # A group of one or two sentences would leave the fast engine's other workers idle.
        overlaps = self.engine.overlaps_calls and len(calls) > 1
        for found in _side_by_side(calls) if overlaps else [call() for call in calls]:
            answers.update(found.items())
        return [answers[question] for question in questions]

    def _search(self, group: list[Question], shortlisted: bool) -> dict[Question, list[Candidate]]:
        options, aligned = group[0].options, group[0].aligned
        inputs = list(map(self._input, group))
        prefixes = [self.target_ids(question.prefix) if question.prefix else [] for question in group]
        requests = [
            request_for(ids, self.direction, prefix, shortlisted=shortlisted)
            for prefix, (ids, _) in zip(prefixes, inputs, strict=True)
        ]
        found = self.engine.decode(requests, options, attention=aligned)
        own = partial(own_part, forced=self.settings.forced_length, alpha=options.length_penalty)
        return {
            question: [self.candidate(question.text, _without(own(each), added)) for each in hypotheses]
            for question, (_, added), hypotheses in zip(group, inputs, found, strict=True)
        }

    def _input(self, question: Question) -> tuple[list[int], list[int]]:
        """What the encoder reads, laid out as in training/data/lessons.py; and the places of added tokens."""
        ids, markers = self.source_ids(question.text), self.settings.markers
        if markers is None or not (question.terms or question.match):
            return ids, []
        reader, first = self.source_tokenizer, len(self.direction.prefix_ids)
        written = partial(_ids, reader, self._script_written)
        opening, middle, closing, match = reader.piece_ids([*markers.term, markers.match])
        readable = self.readable(question.text)
        offsets, change = reader.encode_with_offsets(readable)[1], Edited.between(question.text, readable)
        before: dict[int, list[int]] = defaultdict(list)
        for term in question.terms:
            start, end = change.forward(*term[:2])
            if places := [first + at for at, (a, b) in enumerate(offsets) if a < end and start < b]:
                before[places[0]] += [opening]
                before[places[-1] + 1] += [middle, *written(term[2]), closing]
        if question.match:
            before[len(ids) - 1] += [match, *written(question.match)]
        marked: list[int] = []
        added: list[int] = []
        for place, token in enumerate(ids):
            added += range(len(marked), len(marked) + len(before[place]))
            marked += [*before[place], token]
        return (marked, added) if len(marked) < MAX_POSITIONS else (ids, [])

    def _score(self, questions: list[ScoreQuestion]) -> list[list[float]]:
        sources = [self.source_ids(question.text) for question in questions]
        forced = self.direction.target_prefix_ids
        targets = [[*forced, *self.target_ids(question.translation)] for question in questions]
        if any(len(ids) >= MAX_POSITIONS for ids in sources + targets):
            raise ZhuyiError(
                f"Texts of over {MAX_POSITIONS} tokens cannot be scored. Score a sentence at a time."
            )
        return [row[len(forced) :] for row in self.engine.score(sources, targets)] if questions else []

    def candidate(self, source: str, hypothesis: Hypothesis) -> Candidate:
        written = text = self.target_tokenizer.decode(hypothesis.tokens)
        for placeholder in self.settings.reserved_pieces:
            if placeholder in written and placeholder not in source:
                written = " ".join(written.replace(placeholder, "").split())
        if self.target.code == "zh":
            if self.target.script not in ("", self._script_written):
                written = to_script(written, self.target.script)
            written = with_commas_of(source, full_width_punctuation(written))
        warnings = (_UNWRITABLE,) if self.settings.target.unknown_id in hypothesis.tokens else ()
        if hypothesis.attention is None:
            return Candidate(written, hypothesis.score, hypothesis.finished, warnings=warnings)
        readable = self.readable(source)
        _, offsets = self.target_tokenizer.decode_with_offsets(hypothesis.tokens)
        _, source_offsets = self.source_tokenizer.encode_with_offsets(readable)
        first = len(self.direction.prefix_ids)
        weights = np.zeros((len(offsets), len(source_offsets)), np.float32)
        if hypothesis.attention.size:
            weights[:] = hypothesis.attention[:, first : first + len(source_offsets)]
        alignment = Alignment(_unspaced(source_offsets, readable), _unspaced(offsets, text), weights)
        candidate = Candidate(text, hypothesis.score, hypothesis.finished, alignment, warnings)
        return candidate.edited(Edited.between(text, written)).for_source(Edited.between(source, readable))


def _in_script(script: str, text: str) -> str:
    return to_script(normalise(text), script) if script else normalise(text)


def _ids(tokenizer: Tokenizer, script: str, text: str) -> list[int]:
    return tokenizer.encode(_in_script(script, text))


def _without(hypothesis: Hypothesis, added: list[int]) -> Hypothesis:
    """With attention to the source's own tokens alone."""
    if not added or hypothesis.attention is None or not hypothesis.attention.size:
        return hypothesis
    return replace(hypothesis, attention=np.delete(hypothesis.attention, added, axis=1))


def _side_by_side(calls: Sequence[Callable[[], Any]]) -> list[Any]:
    """The last runs in this thread, where Ctrl-C can stop it."""
    with ThreadPoolExecutor(len(calls) - 1) as pool:
        others = [pool.submit(copy_context().run, call) for call in calls[:-1]]
        last = calls[-1]()
        return [*(other.result() for other in others), last]


def own_part(hypothesis: Hypothesis, forced: int, alpha: float) -> Hypothesis:
    """Without the `forced` tag, and scored by log P / length, not the search's log P / length^alpha."""
    if alpha == 1 and not forced:
        return hypothesis
    length = max(1, len(hypothesis.tokens) + hypothesis.finished)
    score = hypothesis.score * length**alpha / max(1, length - forced)
    attention = None if hypothesis.attention is None else hypothesis.attention[forced:]
    return Hypothesis(hypothesis.tokens[forced:], score, hypothesis.finished, attention)


def _unspaced(offsets: Sequence[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """A piece that starts a word holds the space before it."""
    return [(start + (start < end and text[start] == " "), end) for start, end in offsets]
