"""From LibreTranslate's parameters to the service, and back to its replies. This runs on a queue's thread."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from zhuyi.server.protocols.libretranslate import schemas, weblate
from zhuyi.server.protocols.libretranslate.schemas import Caution, SentenceDetails, Word
from zhuyi.server.service.detection import Detection
from zhuyi.server.service.directions import other_way
from zhuyi.server.service.inspector import LivePage
from zhuyi.server.service.markup import HTML
from zhuyi.server.service.served_models import ServedModels
from zhuyi.server.service.service import Service, TranslatedText
from zhuyi.text.languages import Language
from zhuyi.translation import Sentence, TranslationWarning

_WEAKEST_LINK = 0.05
# Mastodon offers a translation only if it finds a post's own code in the list, and older Weblate wants zh.
_ALIASES = {
    "zh-Hans": {"zh": "Chinese", "zh-CN": "Chinese (China)"},
    "zh-Hant": {"zh-TW": "Chinese (Taiwan)", "zh-HK": "Chinese (Hong Kong)"},
}


def languages(models: ServedModels, *, with_aliases: bool) -> list[schemas.ServedLanguage]:
    def names(language: Language) -> dict[str, str]:
        aliases = _ALIASES.get(str(language), {}) if with_aliases else {}
        return {str(language): language.name} | aliases

    return [
        schemas.ServedLanguage(
            code, name, [each for target in models.targets(language) for each in names(target)]
        )
        for language in models.languages
        for code, name in names(language).items()
    ]


def translated(service: Service, asked: schemas.TranslateParameters) -> schemas.Translated:
    texts = listed(asked.q)

    def shaped(values: Iterable[Any], is_wanted: object = True) -> Any:
        return None if not is_wanted else next(iter(values)) if isinstance(asked.q, str) else list(values)

    if service.is_probe(texts, asked.source, asked.target):
        return schemas.Translated(asked.q, warnings=shaped([[Caution(*service.PROBE_WARNING)]]))
    source, target = service.languages(asked.source, asked.target)
    detected = None
    if source is None:
        detected = service.detect(texts, target, has_tags=asked.format == "html")
        source = detected.language
        target = other_way(service.models, source, target) if asked.either_way else target
    results = _results(service, asked, source, target)
    warnings = [_cautions(result.warnings) for result in results]
    return schemas.Translated(
        translated_text=shaped(result.text for result in results),
        detected_language=shaped([detected and _detection(detected)] * len(texts), detected),
        alternatives=shaped((result.alternatives for result in results), asked.alternatives > 0),
        warnings=shaped(warnings, any(warnings)),
        sentences=shaped((_all_details(result) for result in results), asked.details),
        target=str(target) if asked.either_way else "",
    )


def _results(
    service: Service, asked: schemas.TranslateParameters, source: Language, target: Language
) -> list[TranslatedText]:
    translate = partial(service.translate, source=source, target=target, glossary=asked.glossary)
    texts, tags = listed(asked.q), HTML if asked.format == "html" else None
    is_bare = not (tags or asked.details or asked.alternatives > 0)  # as Weblate asks
    marked = [text for text in texts if is_bare and weblate.MARK.search(text)]
    found: dict[str, TranslatedText] = {}
    if marked:
        for text, result in zip(
            marked, translate(list(map(weblate.to_xml, marked)), tags=weblate.TAGS), strict=True
        ):
            found[text] = result._replace(text=weblate.from_xml(result.text))
    if others := [text for text in texts if text not in found]:
        results = translate(others, tags=tags, alternatives=asked.alternatives, alignment=asked.details)
        found.update(zip(others, results, strict=True))
    return [found[text] for text in texts]


def detections(service: Service, asked: schemas.DetectParameters) -> list[schemas.Detection]:
    return [_detection(service.detect(listed(asked.q)))]


def inspected(service: Service, asked: schemas.InspectParameters, live_url: str | None) -> tuple[str, str]:
    return service.inspector.run(
        asked.q,
        *service.languages(asked.source, asked.target),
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


def _all_details(result: TranslatedText) -> list[SentenceDetails]:
    checked = result.alternative_warnings or [()] * len(result.sentences)
    return list(map(_details, result.sentences, checked))


def _details(sentence: Sentence, checked: Sequence[Sequence[TranslationWarning]]) -> SentenceDetails:
    others = {text: found for text, found in zip(sentence.alternatives, checked, strict=True) if text}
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
        confidence=round(sentence.confidence, 3),
        match=schemas.MemoryMatch(**vars(sentence.match)) if sentence.match else None,
        warnings=_cautions(sentence.warnings),
        alternatives=list(others),
        alternative_warnings=list(map(_cautions, others.values())),
        source_words=list(alignment.source) if alignment else [],
        words=words,
    )
