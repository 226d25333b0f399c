"""All that a protocol may ask of the server, with the same key and limits for each."""

import hmac
import html
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex
from starlette.requests import Request

from zhuyi.documents import FileResult
from zhuyi.documents.files import html_with_warnings
from zhuyi.errors import ZhuyiError
from zhuyi.server.http.bodies import Bodies
from zhuyi.server.options import (
    MAX_ALTERNATIVES,
    MAX_CHARACTERS_AT_ONCE,
    SHORT_TEXT_CHARACTERS,
    ServerOptions,
    check_lengths,
)
from zhuyi.server.service.detection import Detection, detection_of
from zhuyi.server.service.documents import Documents
from zhuyi.server.service.downloads import Downloads
from zhuyi.server.service.inspector import Inspector
from zhuyi.server.service.queues import Room, WorkQueue, check_client
from zhuyi.server.service.same_language import SameLanguage
from zhuyi.server.service.served_models import ServedModels
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.translation import Sentence, Translation, TranslationWarning, Translator
from zhuyi.translation.streaming import windows

Glossary = Mapping[str, str]

# Good enough to find a sample of the prose, and used for nothing else.
_MARKUP = regex.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<[^<>]*>", regex.DOTALL | regex.IGNORECASE)


class TranslatedText(NamedTuple):
    text: str
    warnings: Sequence[TranslationWarning]
    alternatives: Sequence[str] = ()  # each different; HTML has none, nor any sentences
    sentences: Sequence[Sentence] = ()  # only with `alignment`


class Service:
    """Detecting, translating and inspecting block, so a route hands them to the queue for their kind."""

    def __init__(self, models: ServedModels, options: ServerOptions) -> None:
        self.models = models
        self.options = options
        self.bodies = Bodies(options.arriving_bytes, options.stall_seconds)
        self.downloads = Downloads(options.download_seconds, options.spare_bytes)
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

    def detect(
        self, texts: Sequence[str], target: Language | None = None, *, is_html: bool = False
    ) -> Detection:
        """The one language of `texts`. With a `target`, only among those that can be turned into it."""
        self.check_texts(texts)
        prose = [html.unescape(_MARKUP.sub(" ", text)) for text in texts] if is_html else texts
        candidates = self.models.languages
        if target:  # on a word or two, the detector is often wrong
            same = [language for language in candidates if language.code == target.code]
            candidates = [*self.models.sources_for(target), *same]
        return detection_of(prose, candidates)

    def translate(
        self,
        texts: Sequence[str],
        source: Language,
        target: Language,
        glossary: Glossary | None = None,
        *,
        is_html: bool = False,
        alternatives: int = 0,
        alignment: bool = False,
    ) -> list[TranslatedText]:
        self.check_texts(texts)
        translator = self._translator(source, target, glossary)
        if alternatives > 0 and not is_html and isinstance(translator, Translator):
            translator = translator.with_options(n_best=min(alternatives, MAX_ALTERNATIVES) + 1)
        results: list[TranslatedText] = []
        # Details and alternatives are many times the size of a text, and are held until the last is done.
        with self._details_room.taken(sum(map(len, texts)) if alignment or alternatives > 0 else 0):
            for some in ([text] for text in texts) if is_html else windows(texts, len(texts)):
                check_client()
                with self.text_room.taken(sum(map(len, some))):
                    results += _translated(translator, some, is_html, alignment)
        return results

    def translate_document(
        self,
        data: bytes,
        name: str,
        source: Language | None,
        target: Language,
        glossary: Glossary | None = None,
    ) -> tuple[bytes, FileResult]:
        """With no `source`, the document's text decides."""
        # Never the target itself: a file that is half translated is sent for the sake of its other half.
        return self.documents.translate(self._translator(source, target, glossary), data, name)

    def close(self) -> None:
        """Waits for the work in hand."""
        for part in (self.texts, self.files, self.inspections, self.inspector, self.models):
            part.close()

    def _translator(
        self, source: Language | None, target: Language, glossary: Glossary | None
    ) -> Translator | SameLanguage:
        if glossary and not all(map(normalise, [*glossary, *glossary.values()])):
            raise ZhuyiError(
                "Invalid request: the glossary has an empty term or translation. Give both sides."
            )
        if source and self.models.needs_no_model(source, target):
            return SameLanguage(source, target)
        translator = self.models.translator(source, target)
        return translator.with_options(glossary=glossary) if glossary else translator


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def _translated(
    translator: Translator | SameLanguage, texts: list[str], is_html: bool, alignment: bool
) -> Iterator[TranslatedText]:
    if is_html:
        for page, warnings in (html_with_warnings(translator, text) for text in texts):
            yield TranslatedText(page, [TranslationWarning(each.kind, each.message) for each in warnings])
    elif isinstance(translator, SameLanguage):
        yield from map(_from_text, translator.translate_lines(texts))
    else:
        yield from (
            _from_text(each, alignment) for each in translator.translate_detailed(texts, alignment=alignment)
        )


def _from_text(translation: Translation, with_sentences: bool = False) -> TranslatedText:
    others = [text for text in dict.fromkeys(translation.alternatives) if text and text != translation.text]
    return TranslatedText(
        translation.text, translation.warnings, others, translation.sentences * with_sentences
    )
