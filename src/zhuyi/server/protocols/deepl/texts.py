"""The routes for text, languages and usage. Their docstrings are shown at /docs."""

from collections import defaultdict
from functools import partial

from fastapi import APIRouter, Request, Response

from zhuyi.server.http.replies import json_reply
from zhuyi.server.protocols.deepl import schemas
from zhuyi.server.protocols.deepl.parameters import described, direction_of, read_parameters
from zhuyi.server.service.markup import Tags, unwrapped
from zhuyi.server.service.served_models import ServedModels
from zhuyi.server.service.service import Service, service_of
from zhuyi.text.languages import Language

router = APIRouter(tags=["DeepL"], default_response_class=Response)

_NO_LIMIT = 10**12  # clients take a count without a limit for no count at all
# DeepL's client refuses EN and PT as targets, so these are listed. Each gets the same model.
_REGIONS = {"en": ("GB", "US"), "pt": ("BR", "PT")}


@router.post("/v2/translate", openapi_extra=described(schemas.TextParameters, schemas.TextTranslations))
async def translate_texts(request: Request) -> Response:
    """Translate a list of texts: plain, HTML or XML."""
    service_of(request).texts.check_room()
    asked = await read_parameters(request, schemas.TextParameters)
    return json_reply(schemas.TextTranslations(await translations(request, asked)))


async def translations(request: Request, asked: schemas.TextParameters) -> list[schemas.TextTranslation]:
    service = service_of(request)
    service.check_texts(asked.text)
    if service.is_probe(asked.text, asked.source_lang, asked.target_lang):
        return [schemas.TextTranslation("EN", asked.text[0], 0, [schemas.Remark(*service.PROBE_WARNING)])]
    return await service.texts.run(request, partial(_translations, service, asked))


def _translations(service: Service, asked: schemas.TextParameters) -> list[schemas.TextTranslation]:
    source, target, terms = direction_of(service, asked)
    tags = None
    if asked.tag_handling:
        ignored, splitting, non_splitting = map(
            frozenset, (asked.ignore_tags, asked.splitting_tags, asked.non_splitting_tags)
        )
        tags = Tags(asked.tag_handling == "html", ignored, splitting, non_splitting, asked.outline_detection)
    joins_lines = asked.split_sentences != "1" and asked.tag_handling != "html"  # HTML joins its own
    by_source: dict[Language, list[int]] = defaultdict(list)
    for index, text in enumerate(asked.text):
        by_source[service.source_of(text, source, target, has_tags=bool(tags))].append(index)
    found: dict[int, schemas.TextTranslation] = {}
    for language, indices in by_source.items():
        texts = [unwrapped(asked.text[index]) if joins_lines else asked.text[index] for index in indices]
        results = service.translate(
            texts, language, target, terms, tags=tags, split_sentences=asked.split_sentences != "0"
        )
        for index, result in zip(indices, results, strict=True):
            warnings = [schemas.Remark(each.kind, each.message) for each in dict.fromkeys(result.warnings)]
            found[index] = schemas.TextTranslation(
                language.code.upper(), result.text, len(asked.text[index]), warnings
            )
    return [found[index] for index in range(len(asked.text))]


@router.post("/v2/languages", include_in_schema=False)
@router.get("/v2/languages", openapi_extra=described(None, list[schemas.ListedLanguage]))
async def list_languages(request: Request) -> Response:
    """List the source languages; or, with type=target, the targets."""
    asked, models = await read_parameters(request, schemas.LanguageParameters), service_of(request).models
    languages, formality = (_targets(models), False) if asked.type == "target" else (_sources(models), None)
    return json_reply([schemas.ListedLanguage(str(each).upper(), each.name, formality) for each in languages])


@router.get("/v3/languages", openapi_extra=described(None, list[schemas.UsableLanguage]))
async def list_usable_languages(request: Request) -> Response:
    """List the languages of a resource: translate_text, translate_document or glossary. Others have none."""
    asked, models = await read_parameters(request, schemas.LanguageParameters), service_of(request).models
    sources, targets = _sources(models), _targets(models)
    targets += (Language(each.code) for each in targets.copy())
    languages = {
        "translate_text": [*sources, *targets],
        "translate_document": [*sources, *targets],
        "glossary": [Language(each.code) for each in (*sources, *targets)],
    }.get(asked.resource, [])
    features = {"glossary": {"status": "stable"}, "tag_handling": {"status": "stable"}}
    return json_reply(
        [
            schemas.UsableLanguage(str(each), each.name, each in sources, each in targets, features)
            for each in dict.fromkeys(languages)
        ]
    )


def _sources(models: ServedModels) -> list[Language]:
    return list(dict.fromkeys(Language(each.code) for each in models.sources))


def _targets(models: ServedModels) -> list[Language]:
    targets: list[Language] = []
    for each in dict.fromkeys(target for _, target in models.direct_pairs()):
        if each.code in _REGIONS:
            targets += (Language(each.code, region=region) for region in _REGIONS[each.code])
        else:
            targets += (Language(each.code), each)
    return list(dict.fromkeys(targets))


@router.post("/v2/usage", include_in_schema=False)
@router.get("/v2/usage", openapi_extra=described(None, schemas.Usage))
async def usage(request: Request) -> Response:
    """How many characters the server has translated. There is no quota."""
    await read_parameters(request, schemas.Keyed)
    return json_reply(schemas.Usage(service_of(request).characters, _NO_LIMIT))
