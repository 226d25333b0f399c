"""From a request's parameters to its reply. All of this runs on a worker's thread."""

import html
from collections.abc import Iterable
from typing import Any, NamedTuple

import regex

from zhuyi.documents import DocumentTranslator, FileResult, translate_bytes, translate_html
from zhuyi.errors import ZhuyiError
from zhuyi.server.options import MAX_ALTERNATIVES
from zhuyi.server.protocols.libretranslate.schemas import (
    Caution,
    FileParameters,
    SentenceDetails,
    Translated,
    TranslateParameters,
    Word,
)
from zhuyi.server.service.detection import detect, detection_of, is_auto
from zhuyi.server.service.document_translators import KeepingWarnings, SameLanguage, Undecided
from zhuyi.server.service.served_models import Catalog
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.translation import Sentence, Translation, TranslationWarning, Translator

# Good enough to find a sample of the prose, and used for nothing else.
_MARKUP = regex.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<[^<>]*>", regex.DOTALL | regex.IGNORECASE)
_WEAKEST_LINK = 0.05


class _Outcome(NamedTuple):
    text: str
    warnings: list[Caution]
    alternatives: list[str]
    sentences: list[SentenceDetails]


def translate_texts(catalog: Catalog, asked: TranslateParameters) -> Translated:
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    is_html = asked.format == "html"
    target = catalog.language(asked.target)
    detection = None
    if is_auto(asked.source):
        prose = [html.unescape(_MARKUP.sub(" ", text)) for text in texts] if is_html else texts
        # Only languages that can be served: on a word or two, the detector is often wrong.
        same = [language for language in catalog.languages if language.code == target.code]
        detection = detection_of(prose, [*catalog.sources_for(target), *same])
    source = catalog.language(detection.language if detection else asked.source)
    translator = _translator(catalog, source, target, asked.glossary)
    alternatives = min(max(asked.alternatives, 0), MAX_ALTERNATIVES)
    if is_html:
        outcomes = [_from_html(translator, text) for text in texts]
    elif isinstance(translator, Translator):
        translator = translator.with_options(n_best=alternatives + 1) if alternatives else translator
        translations = translator.translate_detailed(texts, alignment=asked.details)
        outcomes = [_from_text(translation, asked.details) for translation in translations]
    else:
        outcomes = [_from_text(translation, False) for translation in translator.translate_lines(texts)]

    def shaped(values: list[Any], is_wanted: object = True) -> Any:
        return None if not is_wanted else values[0] if isinstance(asked.q, str) else values

    warnings = [outcome.warnings for outcome in outcomes]
    return Translated(
        translated_text=shaped([outcome.text for outcome in outcomes]),
        detected_language=shaped([detection] * len(texts), detection),
        alternatives=shaped([outcome.alternatives for outcome in outcomes], alternatives),
        warnings=shaped(warnings, any(warnings)),
        sentences=shaped([outcome.sentences for outcome in outcomes], asked.details),
    )


def translate_document(
    catalog: Catalog, asked: FileParameters, data: bytes, name: str
) -> tuple[bytes, FileResult]:
    target = catalog.language(asked.target)
    # Never the target itself: a file that is half translated is sent for the sake of its other half.
    sources = catalog.candidates(asked.source, target)

    def choose(sample: str) -> DocumentTranslator:
        return _translator(catalog, detect(sample, sources), target, asked.glossary)

    return translate_bytes(Undecided(choose) if len(sources) > 1 else choose(""), data, name)


def _translator(
    catalog: Catalog, source: Language, target: Language, glossary: dict[str, str]
) -> Translator | SameLanguage:
    if not all(normalise(term) and normalise(translation) for term, translation in glossary.items()):
        raise ZhuyiError("Invalid request: the glossary has an empty term or translation. Give both sides.")
    if catalog.needs_no_model(source, target):
        return SameLanguage(source, target)
    translator = catalog.translator(source, target)
    return translator.with_options(glossary=glossary) if glossary else translator


def _from_html(translator: DocumentTranslator, markup: str) -> _Outcome:
    keeper = KeepingWarnings(translator)
    text = translate_html(keeper, markup)
    return _Outcome(text, _cautions(keeper.warnings), [], [])


def _from_text(translation: Translation, with_details: bool) -> _Outcome:
    others = [text for text in dict.fromkeys(translation.alternatives) if text and text != translation.text]
    details = list(map(_details, translation.sentences)) if with_details else []
    return _Outcome(translation.text, _cautions(translation.warnings), others, details)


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
