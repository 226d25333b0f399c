"""`zhuyi.load` and the translator that it returns."""

import copy
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack, overload

from zhuyi.config import Decoding, DecodingOptions
from zhuyi.engines import open_engine
from zhuyi.errors import ZhuyiError
from zhuyi.support.caches import digest
from zhuyi.support.files import PathLike
from zhuyi.text.languages import Language, parse_language
from zhuyi.text.markup import Segment, plain_text
from zhuyi.translation.assembly.tags import MarkedText
from zhuyi.translation.batching import ScoreQuestion
from zhuyi.translation.checks.findings import CHECKS_OF_PEOPLE, Side
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.passage import Edges, Known, PassageTranslator
from zhuyi.translation.resources import Correction, Pairs, Resource, load_glossary, load_memory
from zhuyi.translation.results import Query, SegmentTranslation, Sentence, Translation, TranslationWarning
from zhuyi.translation.routing import LanguagePair, Router
from zhuyi.translation.streaming import live_windows, windows
from zhuyi.translation.terms.glossary import Glossary

if TYPE_CHECKING:
    from zhuyi.translation.memory.index import Index
    from zhuyi.translation.memory.lookup import Memory
    from zhuyi.translation.memory.segments import SegmentMemory

_MOST_REMEMBERED_SENTENCES = 10_000
_USUALLY_DOUBTFUL = 0.1  # of the sentences; of familiar text, calibration doubts fewer


class Translator:
    """Translates text. Make one with `zhuyi.load`; threads may share it, and processes be sent it."""

    def __init__(
        self, router: Router, source: Language | None, target: Language | None, *, prunes: bool = True
    ) -> None:
        self._router = router
        self._asked = source, target
        self._choices = router.choices(source, target)
        self._prunes = prunes  # how the router opens its engines
        self._glossary: Resource[Glossary] | None = None
        self._memory: Resource[list[Index]] | None = None
        self._corrections: Resource[list[Index]] | None = None
        self._splits = True
        self._protects = True
        self._decoding: DecodingOptions = {}

    @property
    def name(self) -> str:
        return self._router.name

    @property
    def source(self) -> Language | None:
        """None while the model has several directions, and each text chooses its own."""
        return self._choices[0][0] if len(self._choices) == 1 else None

    @property
    def target(self) -> Language | None:
        return self._choices[0][1] if len(self._choices) == 1 else None

    @property
    def language_pairs(self) -> list[LanguagePair]:
        """All that the model offers."""
        return list(self._router.pairs)

    @property
    def splits_sentences(self) -> bool:
        return self._splits

    @property
    def memory_matches(self) -> int:
        """How many segments and sentences the memory has supplied so far."""
        counter = self._memory or self._corrections
        return counter.matches if counter else 0

    def with_options(
        self,
        *,
        source: str | Language | None = None,
        target: str | Language | None = None,
        glossary: Pairs | None = None,
        memory: Pairs | None = None,
        split_sentences: bool | None = None,
        protect: bool | None = None,
        **decoding: Unpack[DecodingOptions],
    ) -> "Translator":
        """A translator that differs in these options, and shares the loaded model. It costs nothing."""
        view = copy.copy(self)
        if source or target:
            view._asked = _parsed(source) or self._asked[0], _parsed(target) or self._asked[1]
            view._choices = self._router.choices(*view._asked)
        view._glossary = self._glossary if glossary is None else Resource(load_glossary, glossary)
        view._memory = self._memory if memory is None else Resource(load_memory, memory)
        view._splits = self._splits if split_sentences is None else split_sentences
        view._protects = self._protects if protect is None else protect
        view._decoding = self._decoding | decoding
        _check_decoding(view._decoding)
        return view

    def with_corrections(self, pairs: Iterable[Correction]) -> "Translator":
        """A translator that prefers these translations to all others, as exact and as near matches.

        Each is a source and its translation, as strings or as segments with marks, and perhaps a context.
        A later one wins over an earlier one. The memory is shared, and is not read again.
        """
        view = copy.copy(self)
        if entries := [*(self._corrections.entries if self._corrections else ()), *pairs]:
            view._corrections = Resource(load_memory, entries)
        return view

    def for_text(self, text: str) -> "Translator":
        """A translator fixed to the direction that suits `text`, for all the parts of one document."""
        source, target = self._router.choose(self._choices, text)
        return self.with_options(source=source, target=target)

    @overload
    def translate(self, text: str, **decoding: Unpack[DecodingOptions]) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str], **decoding: Unpack[DecodingOptions]) -> list[str]: ...
    def translate(self, text: str | Iterable[str], **decoding: Unpack[DecodingOptions]) -> str | list[str]:
        """The translation of a text, or of each of several, with lines and spacing kept."""
        if isinstance(text, str):
            return self.translate_detailed(text, **decoding).text
        return [translation.text for translation in self.translate_detailed(text, **decoding)]

    @overload
    def translate_detailed(  # type: ignore[overload-overlap]
        self, text: str, *, alignment: bool = False, **decoding: Unpack[DecodingOptions]
    ) -> Translation: ...
    @overload
    def translate_detailed(
        self, text: Iterable[str], *, alignment: bool = False, **decoding: Unpack[DecodingOptions]
    ) -> list[Translation]: ...
    def translate_detailed(
        self, text: str | Iterable[str], *, alignment: bool = False, **decoding: Unpack[DecodingOptions]
    ) -> Translation | list[Translation]:
        """Like `translate`, with each sentence's offsets, score, warnings and alternatives.

        With `alignment`, each sentence also says which source words each of its words came from.
        """
        view = self.with_options(**decoding) if decoding else self
        texts = [text] if isinstance(text, str) else list(text)
        translations = view._translate(texts, defaultdict(dict), aligns=alignment)
        return translations[0] if isinstance(text, str) else translations

    def translate_lines(self, lines: Iterable[str], *, live: bool = False) -> Iterator[Translation]:
        """One translation for each line, in bounded memory. `live` never waits for more lines."""
        if isinstance(lines, str):
            raise TypeError(
                "translate_lines takes lines, such as an open file. For one string, use translate."
            )
        known: dict[LanguagePair, Known] = defaultdict(dict)
        for window in live_windows(lines) if live else windows(lines):
            yield from self._translate(window, known)
            if sum(map(len, known.values())) > _MOST_REMEMBERED_SENTENCES:
                known.clear()

    def translate_segments(self, segments: Sequence[Segment]) -> list[SegmentTranslation]:
        """A document's paragraphs, with their inline markup carried across."""
        if not (self._memory or self._corrections):
            return self._translate_segments(segments)
        from zhuyi.translation.memory.segments import joined

        pieces = [self._segment_memory(segment).pieces(segment) for segment in segments]
        self._count_matches(piece.found for each in pieces for piece in each)
        new = iter(self._translate_segments([p.source for each in pieces for p in each if not p.found]))
        return [joined(each, [piece.found or next(new) for piece in each]) for each in pieces]

    def recall_segments(self, queries: Sequence[Query]) -> list[SegmentTranslation | None] | None:
        """Internal: what the memory has for each, in its context. None if there is no memory."""
        if not (self._memory or self._corrections):
            return None
        found = [self._segment_memory(query.segment).answer(query) for query in queries]
        self._count_matches(found)
        return found

    def check_translations(self, pairs: Iterable[tuple[str, str]]) -> list[tuple[TranslationWarning, ...]]:
        """What is wrong with the placeholders, numbers and terms of translations that people made."""
        found = []
        for text, translation in pairs:
            source, target = self._router.choose(self._choices, text)
            glossary = self._terms((source, target))
            side = Side(text, source, glossary.find(text, source), forbidden=glossary.forbidden(text, source))
            found.append(
                tuple(w for check in CHECKS_OF_PEOPLE for w in check(side, Side(translation, target)))
            )
        return found

    def _segment_memory(self, segment: Segment) -> "SegmentMemory":
        from zhuyi.translation.memory.segments import SegmentMemory

        pair = self._router.choose(self._choices, plain_text(segment))
        memory = self._remembered(pair)
        assert memory
        return SegmentMemory(memory, self._router.route(*pair))

    def _count_matches(self, found: Iterable[SegmentTranslation | Sentence | None]) -> None:
        if counter := self._memory or self._corrections:
            counter.count_matches(sum(each.match.percent == 100 for each in found if each and each.match))

    def _translate_segments(self, segments: Sequence[Segment]) -> list[SegmentTranslation]:
        marked = [MarkedText(segment) for segment in segments]
        texts, edges = [each.text for each in marked], [(each.text, each.edges) for each in marked]
        translations = self._translate(texts, defaultdict(dict), edges, for_document=True)
        results = []
        for text, found in zip(marked, translations, strict=True):
            model, *others = self._router.route(found.source_language, found.target_language)
            results.append(text.marked_up(found, model.likeness if text.edges and not others else None))
        return results

    def route(self, text: str) -> tuple[OneWayModel, ...]:
        """Internal: the model and direction that would translate `text`; two, going through English."""
        return self._router.route(*self._router.choose(self._choices, text))

    def signature(self) -> str:
        """Internal: differs wherever the models or the options could make a translation differ.

        Threads and the device change only rounding, so work may go on with others. Unfinished files hold
        this value: a new option must leave it as it is while that option has its default.
        """
        parts: list[object] = [self._splits, self._protects]
        for pair in self._choices:
            route = self._router.route(*pair)
            models = [(step.model.weights_hash(), step.engine.name, step.engine.precision) for step in route]
            resources = [each.signature(*pair) if each else None for each in (self._glossary, self._memory)]
            parts += [list(map(str, pair)), models, self._searches(route), *resources]
            parts += [self._corrections.signature(*pair)] if self._corrections else []
        return digest(*parts) if self._prunes else digest(*parts, "unpruned")

    def score(self, source: str, translation: str) -> float:
        """The mean log-probability that the model gives to the tokens of `translation`; 0 is certain."""
        model, *others = self.route(source)
        if others:
            raise ZhuyiError(
                "A translation through English has no single score. Load one model for the pair."
            )
        return statistics.fmean(model.answer([ScoreQuestion(source, translation)])[0])

    def _translate(
        self,
        texts: list[str],
        known: dict[LanguagePair, Known],
        edges: Edges = (),
        *,
        aligns: bool = False,
        for_document: bool = False,
    ) -> list[Translation]:
        by_direction = defaultdict(list)
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"Only strings can be translated, but item {index} is {type(text).__name__}.")
            by_direction[self._router.choose(self._choices, text)].append(index)
        results: dict[int, Translation] = {}
        for pair, indices in by_direction.items():
            translator = replace(self._one_way(pair), aligns=aligns, for_document=for_document)
            translations = translator.translate([texts[index] for index in indices], known[pair], edges)
            results.update(zip(indices, translations, strict=True))
            sentences = [sentence for translation in translations for sentence in translation.sentences]
            self._count_matches(sentences)
            if _is_unfamiliar(sentences):
                self._router.hint_at_better_model(translator.route[0])
        return [results[index] for index in range(len(texts))]

    def _searches(self, route: Sequence[OneWayModel]) -> list[Decoding]:
        return [model.settings.decoding.updated(self._decoding) for model in route]

    def _terms(self, pair: LanguagePair) -> Glossary:
        return self._glossary.load(*pair) if self._glossary else Glossary()

    def _remembered(self, pair: LanguagePair) -> "Memory | None":
        if not (self._memory or self._corrections):
            return None
        from zhuyi.translation.memory.lookup import Memory

        corrections, others = (each.load(*pair) if each else [] for each in (self._corrections, self._memory))
        return Memory(corrections, others, pair[1])

    def _one_way(self, pair: LanguagePair) -> PassageTranslator:
        route = self._router.route(*pair)
        return PassageTranslator(
            route=route,
            options=self._searches(route),
            glossary=self._terms(pair),
            memory=self._remembered(pair),
            splits=self._splits,
            protects=self._protects,
        )


def _is_unfamiliar(sentences: list[Sentence]) -> bool:
    doubtful = sum(warning.kind == "doubtful" for sentence in sentences for warning in sentence.warnings)
    return doubtful > _USUALLY_DOUBTFUL * len(sentences)


def _parsed(language: str | Language | None) -> Language | None:
    return None if language is None else parse_language(language)


def _check_decoding(options: DecodingOptions) -> None:
    """An option that would have no effect is a mistake."""
    decoding = Decoding().updated(options)
    for name in ("temperature", "top_k", "top_p"):
        if not decoding.sample and getattr(decoding, name) != getattr(Decoding(), name):
            raise ZhuyiError(f"--{name.replace('_', '-')} applies only to sampling. Add --sample.")
    if decoding.sample and options.get("beam", 1) > 1:
        raise ZhuyiError("--sample draws at random and uses no beam. Leave out one of --sample and --beam.")


def load(
    model: PathLike | None = None,
    *,
    source: str | Language | None = None,
    target: str | Language | None = None,
    engine: str = "auto",
    precision: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    prune: bool = True,
    glossary: Pairs | None = None,
    memory: Pairs | None = None,
    split_sentences: bool = True,
    protect: bool = True,
    **decoding: Unpack[DecodingOptions],
) -> Translator:
    """Open `model`, or else the best one for the languages. The arguments are `zhuyi translate`'s options."""
    languages = _parsed(source), _parsed(target)
    opener = partial(
        open_engine, engine=engine, precision=precision, device=device, threads=threads, prune=prune
    )
    router = Router(model, *languages, opener)
    translator = Translator(router, *languages, prunes=prune).with_options(
        glossary=glossary, memory=memory, split_sentences=split_sentences, protect=protect, **decoding
    )
    router.route(*router.choices(*languages)[0])  # a bad engine or a damaged folder fails here, not later
    if translator.source and translator.target:
        translator._one_way((translator.source, translator.target))  # and so does a bad glossary
    return translator
