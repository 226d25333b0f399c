"""From LibreTranslate's parameters to the service, and back to its replies. This runs on a queue's thread."""

from collections.abc import Iterable
from typing import Any

from zhuyi.server.protocols.libretranslate import schemas
from zhuyi.server.protocols.libretranslate.schemas import Caution, SentenceDetails, Word
from zhuyi.server.service.detection import Detection
from zhuyi.server.service.inspector import LivePage
from zhuyi.server.service.service import Service
from zhuyi.text.languages import Language
from zhuyi.translation import Sentence, TranslationWarning

_WEAKEST_LINK = 0.05


def languages_of(service: Service, source: str, target: str) -> tuple[Language | None, Language]:
    """The source is None for `auto`."""
    is_auto = source.strip().lower() == "auto"
    return None if is_auto else service.models.language(source), service.models.language(target)


def translated(service: Service, asked: schemas.TranslateParameters) -> schemas.Translated:
    texts, is_html = listed(asked.q), asked.format == "html"
    source, target = languages_of(service, asked.source, asked.target)
    detected = None
    if source is None:
        detected = service.detect(texts, target, is_html=is_html)
        source = detected.language
    results = service.translate(
        texts,
        source,
        target,
        asked.glossary,
        is_html=is_html,
        alternatives=asked.alternatives,
        alignment=asked.details,
    )

    def shaped(values: Iterable[Any], is_wanted: object = True) -> Any:
        return None if not is_wanted else next(iter(values)) if isinstance(asked.q, str) else list(values)

    warnings = [_cautions(result.warnings) for result in results]
    return schemas.Translated(
        translated_text=shaped(result.text for result in results),
        detected_language=shaped([detected and _detection(detected)] * len(texts), detected),
        alternatives=shaped((result.alternatives for result in results), asked.alternatives > 0),
        warnings=shaped(warnings, any(warnings)),
        sentences=shaped((list(map(_details, result.sentences)) for result in results), asked.details),
    )


def detections(service: Service, asked: schemas.DetectParameters) -> list[schemas.Detection]:
    return [_detection(service.detect(listed(asked.q)))]


def inspected(service: Service, asked: schemas.InspectParameters, live_url: str | None) -> tuple[str, str]:
    return service.inspector.run(
        asked.q,
        *languages_of(service, asked.source, asked.target),
        LivePage(live_url, asked.api_key or None) if live_url else None,
        translation=asked.translation or None,
        prefix_ids=asked.prefix_ids,
        disabled_heads=asked.disabled_heads,
    )


def listed(q: str | list[str]) -> list[str]:
    return [q] if isinstance(q, str) else q


def _detection(found: Detection) -> schemas.Detection:
    return schemas.Detection(float(round(100 * found.confidence)), str(found.language))


def _cautions(warnings: Iterable[TranslationWarning]) -> list[Caution]:
    return [Caution(warning.kind, warning.message) for warning in dict.fromkeys(warnings)]


def _details(sentence: Sentence) -> SentenceDetails:
    words = []
    if alignment := sentence.alignment:
        for span, row in zip(alignment.target, alignment.weights, strict=True):
            strongest = (-row).argsort(kind="stable")[: int((row >= _WEAKEST_LINK).sum())]
            links = [(int(i), round(float(row[i]), 3)) for i in strongest]
            words.append(Word(span, links))
    return SentenceDetails(
        source=sentence.source,
        text=sentence.text,
        source_span=sentence.source_span,
        span=sentence.span,
        score=round(float(sentence.score), 4),
        warnings=_cautions(sentence.warnings),
        alternatives=[text for text in sentence.alternatives if text],
        source_words=list(alignment.source) if alignment else [],
        words=words,
    )
