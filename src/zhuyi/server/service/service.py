"""All that a protocol may ask of the server, with the same key and limits for each."""

import hmac
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from starlette.requests import Request

from zhuyi.documents import DocumentTranslator
from zhuyi.errors import ZhuyiError
from zhuyi.server.http.bodies import Bodies
from zhuyi.server.options import (
    MAX_ALTERNATIVES,
    MAX_CHARACTERS_AT_ONCE,
    SHORT_TEXT_CHARACTERS,
    ServerOptions,
    check_lengths,
)
from zhuyi.server.service.corrections import Corrections
from zhuyi.server.service.detection import Detection, detect, detection_of
from zhuyi.server.service.directions import Undirected, document_direction, possible_sources
from zhuyi.server.service.documents import Documents, TranslatedDocument
from zhuyi.server.service.downloads import Downloads
from zhuyi.server.service.inspector import Inspector
from zhuyi.server.service.jobs import Jobs
from zhuyi.server.service.kept_glossaries import KeptGlossaries
from zhuyi.server.service.markup import Tags, translate_markup, without_markup
from zhuyi.server.service.queues import Room, WorkQueue, check_client
from zhuyi.server.service.references import References
from zhuyi.server.service.same_language import SameLanguage
from zhuyi.server.service.served_models import ServedModels
from zhuyi.text.chinese import script_of
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.translation import Sentence, Translation, TranslationWarning, Translator
from zhuyi.translation.checks.findings import Side, check
from zhuyi.translation.streaming import windows
from zhuyi.translation.terms.glossary import Glossary as Terms

Glossary = Mapping[str, str]


class TranslatedText(NamedTuple):
    text: str
    warnings: Sequence[TranslationWarning]
    alternatives: Sequence[str] = ()  # each different; HTML has none, nor any sentences
    sentences: Sequence[Sentence] = ()  # only with `alignment`
    # For each of those sentences, the warnings of each of its alternatives.
    alternative_warnings: Sequence[Sequence[Sequence[TranslationWarning]]] = ()


class Service:
    """Detecting, translating and inspecting block, so a route hands them to the queue for their kind."""

    PROBE_WARNING = (
        "untranslated",
        "This server has no German. It sent the word back, as it tests a connection.",
    )

    def __init__(self, models: ServedModels, options: ServerOptions) -> None:
        self.models = models
        self.options = options
        self.bodies = Bodies(options.arriving_bytes, options.stall_seconds)
        self.downloads = Downloads(options.download_seconds, options.spare_bytes)
        self.jobs = Jobs(self.downloads, options.download_seconds)
        self.references = References(models, options.memories, options.glossaries)
        self.corrections = Corrections(options.suggestions)
        self.glossaries = KeptGlossaries(options.kept_glossaries)
        self.characters = 0  # translated so far
        self._counting = threading.Lock()
        self.inspector = Inspector(models)
        self.text_room = Room(MAX_CHARACTERS_AT_ONCE, negligible=SHORT_TEXT_CHARACTERS)
        self._details_room = Room(MAX_CHARACTERS_AT_ONCE, negligible=SHORT_TEXT_CHARACTERS)
        self.documents = Documents(self.text_room)
        # A thread for every text, as they mostly wait for the engine, which is where they take turns.
        places = options.max_requests
        self.texts = WorkQueue("texts", capacity=places, threads=places, retry_seconds=1)
        self.files = WorkQueue("files", capacity=16, threads=4, retry_seconds=10)
        self.inspections = WorkQueue("the inspector", capacity=8, threads=1, retry_seconds=2)

    def admits(self, key: object) -> bool:
        """Whether a client that gave this key, or None, may have work done."""
        if (ours := self.options.api_key) is None:
            return True
        return isinstance(key, str) and hmac.compare_digest(key.encode(), ours.encode(errors="replace"))

    def check_texts(self, texts: Sequence[str]) -> None:
        """Quick, so that a route can refuse before it queues."""
        check_lengths(texts, self.options.char_limit)

    def languages(self, source: str, target: str) -> tuple[Language | None, Language]:
        """What a client means by these codes. The source is None where it is to be detected."""
        is_auto = source.strip().lower() in ("", "auto")
        return None if is_auto else self.models.language(source), self.models.language(target)

    def is_probe(self, texts: Sequence[str], source: str, target: str) -> bool:
        """Weblate accepts a server only if this one request succeeds, whatever languages the server lists."""
        if (list(texts), source.lower(), target.lower()) != (["test"], "en", "de"):
            return False
        with suppress(ZhuyiError):
            return not self.models.choices(*self.languages(source, target))
        return True

    def detect(
        self, texts: Sequence[str], target: Language | None = None, *, has_tags: bool = False
    ) -> Detection:
        """The one language of `texts`. With a `target`, only among those that can be turned into it."""
        self.check_texts(texts)
        # On a word or two, the detector is often wrong.
        candidates = possible_sources(self.models, target) if target else self.models.languages
        return detection_of(list(map(without_markup, texts)) if has_tags else texts, candidates)

    def source_of(self, text: str, named: Language | None, target: Language, *, has_tags: bool) -> Language:
        """The language of one text, for a client that may name none, and never names a script of Chinese."""
        if named is None:
            return detect(without_markup(text) if has_tags else text, possible_sources(self.models, target))
        return Language("zh", script_of(text) or named.script) if named.code == "zh" else named

    def translate(
        self,
        texts: Sequence[str],
        source: Language,
        target: Language,
        glossary: Glossary | None = None,
        *,
        tags: Tags | None = None,
        split_sentences: bool = True,
        alternatives: int = 0,
        alignment: bool = False,
    ) -> list[TranslatedText]:
        self.check_texts(texts)
        translator = self._translator(source, target, glossary)
        if isinstance(translator, Translator) and not split_sentences:
            translator = translator.with_options(split_sentences=False)
        if isinstance(translator, Translator) and alternatives > 0 and not tags:
            translator = translator.with_options(n_best=min(alternatives, MAX_ALTERNATIVES) + 1)
        results: list[TranslatedText] = []
        size = sum(map(len, texts))
        # Details and alternatives are many times the size of a text, and are held until the last is done.
        with self._details_room.taken(size if alignment or alternatives > 0 else 0):
            for some in ([text] for text in texts) if tags and tags.is_html else windows(texts, len(texts)):
                check_client()
                with self.text_room.taken(sum(map(len, some))):
                    results += _translated(translator, some, tags, alignment)
            if any(sentence.alternatives for result in results for sentence in result.sentences):
                terms = self.references.direction(source, target).terms, Terms((glossary or {}).items())
                results = [_with_alternatives_checked(each, source, target, terms) for each in results]
        self._count(size)
        return results

    def translate_document(
        self,
        data: bytes,
        name: str,
        source: Language | None,
        target: Language,
        glossary: Glossary | None = None,
        *,
        bilingual: bool = False,
        either_way: bool = False,
        report: bool = False,
    ) -> TranslatedDocument:
        """With no `source`, its text decides. With `either_way`, one in the target language turns round."""

        def for_text(sample: str) -> DocumentTranslator:
            return self._translator(*document_direction(self.models, sample, target, either_way), glossary)

        translator = self._translator(source, target, glossary) if source else Undirected(for_text)
        document = self.documents.translate(translator, data, name, bilingual, report)
        self._count(document.characters)
        return document

    def correct(self, text: str, translation: str, source: Language | None, target: Language) -> None:
        """From now on, `text` gets this translation, and texts like it are guided by it."""
        self.check_texts([text, translation])
        if not (normalise(text) and normalise(translation)):
            raise ZhuyiError("Invalid request: the text or its translation is blank. Give both.")
        source = self.source_of(text, source, target, has_tags=False)
        if self.models.needs_no_model(source, target):
            raise ZhuyiError(f"Invalid request: the text is in {source.name} already. Name another target.")
        self.models.choices(source, target)  # refuses a pair that is not served
        self.corrections.add(text.strip(), translation.strip(), source, target)

    def close(self) -> None:
        """Waits for the work in hand."""
        for part in (self.texts, self.files, self.inspections, self.inspector, self.models):
            part.close()

    def _count(self, characters: int) -> None:
        with self._counting:
            self.characters += characters

    def _translator(
        self, source: Language, target: Language, glossary: Glossary | None
    ) -> Translator | SameLanguage:
        """A request's own terms win over the server's."""
        if glossary and not all(map(normalise, [*glossary, *glossary.values()])):
            raise ZhuyiError(
                "Invalid request: the glossary has an empty term or translation. Give both sides."
            )
        if self.models.needs_no_model(source, target):
            return SameLanguage(source, target)
        translator, terms = self.references.direction(source, target)
        translator = self.corrections.applied(translator, source, target)
        return (
            translator.with_options(glossary=[*terms.entries, *glossary.items()]) if glossary else translator
        )


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def _translated(
    translator: Translator | SameLanguage, texts: list[str], tags: Tags | None, alignment: bool
) -> Iterator[TranslatedText]:
    if tags:
        for page, warnings in translate_markup(translator, texts, tags):
            yield TranslatedText(page, [TranslationWarning(each.kind, each.message) for each in warnings])
    elif isinstance(translator, SameLanguage):
        yield from map(_from_text, translator.translate_lines(texts))
    else:
        yield from (
            _from_text(each, alignment) for each in translator.translate_detailed(texts, alignment=alignment)
        )


def _with_alternatives_checked(
    result: TranslatedText, source: Language, target: Language, glossaries: Sequence[Terms]
) -> TranslatedText:
    """The translator checks only the best translation of a sentence, but a person may pick another."""
    warnings = []
    for sentence in result.sentences:
        check_client()
        terms = {term[:2]: term for each in glossaries for term in each.find(sentence.source, source)}
        forbidden = [word for each in glossaries for word in each.forbidden(sentence.source, source)]
        side = Side(sentence.source, source, sorted(terms.values()), forbidden=forbidden)
        warnings.append([check(side, Side(text, target)) for text in sentence.alternatives])
    return result._replace(alternative_warnings=warnings)


def _from_text(translation: Translation, with_sentences: bool = False) -> TranslatedText:
    others = [text for text in dict.fromkeys(translation.alternatives) if text and text != translation.text]
    return TranslatedText(
        translation.text, translation.warnings, others, translation.sentences * with_sentences
    )
