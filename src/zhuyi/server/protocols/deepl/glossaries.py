"""The routes for glossaries. One of /v2 has one pair of languages, and one of /v3 any number.

Their docstrings are shown at /docs.
"""

from collections.abc import Callable, Sequence

from fastapi import APIRouter, Request, Response
from msgspec.structs import replace

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.replies import Refusal, json_reply
from zhuyi.server.protocols.deepl import schemas
from zhuyi.server.protocols.deepl.entries import as_tsv, codes_of, dictionary_of, merged
from zhuyi.server.protocols.deepl.parameters import described, read_parameters
from zhuyi.server.service.kept_glossaries import Dictionary, KeptGlossary
from zhuyi.server.service.service import service_of

router = APIRouter(
    tags=["DeepL's glossaries"],
    default_response_class=Response,
    responses={"4XX": {"description": "There is no such glossary, or the request is wrong."}},
)

_TSV = "text/tab-separated-values"
_V2, _V3 = "/v2/glossaries/{glossary_id}", "/v3/glossaries/{glossary_id}"


@router.get("/v2/glossary-language-pairs", openapi_extra=described(None, schemas.GlossaryLanguagePairs))
async def glossary_languages(request: Request) -> Response:
    """List the pairs of languages that a glossary can be for."""
    await read_parameters(request, schemas.Keyed)
    service = service_of(request)

    def listed() -> schemas.GlossaryLanguagePairs:
        models = service.models
        pairs = ((source.code, target.code) for source in models.sources for target in models.targets(source))
        return schemas.GlossaryLanguagePairs(
            [schemas.GlossaryLanguages(*pair) for pair in dict.fromkeys(pairs) if pair[0] != pair[1]]
        )

    return json_reply(await service.texts.run(request, listed))


@router.post("/v2/glossaries", openapi_extra=described(schemas.NewGlossary, schemas.GlossaryInfo, status=201))
async def create_glossary(request: Request) -> Response:
    """Keep a glossary, for requests to name by its id."""
    asked = await read_parameters(request, schemas.NewGlossary)
    return json_reply(_info(await _created(request, asked.name, [asked])), 201)


@router.post(
    "/v3/glossaries",
    openapi_extra=described(schemas.NewMultilingualGlossary, schemas.MultilingualGlossaryInfo, status=201),
)
async def create_multilingual_glossary(request: Request) -> Response:
    """Keep a glossary with a dictionary for each pair of languages."""
    asked = await read_parameters(request, schemas.NewMultilingualGlossary)
    return json_reply(_multilingual_info(await _created(request, asked.name, asked.dictionaries)), 201)


@router.get("/v2/glossaries", openapi_extra=described(None, schemas.Glossaries))
async def list_glossaries(request: Request) -> Response:
    """List the glossaries that have one pair of languages."""
    await read_parameters(request, schemas.Keyed)
    kept = service_of(request).glossaries.all()
    return json_reply(schemas.Glossaries([_info(each) for each in kept if len(each.dictionaries) == 1]))


@router.get("/v3/glossaries", openapi_extra=described(None, schemas.MultilingualGlossaries))
async def list_multilingual_glossaries(request: Request) -> Response:
    """List all the glossaries."""
    await read_parameters(request, schemas.Keyed)
    kept = service_of(request).glossaries.all()
    return json_reply(schemas.MultilingualGlossaries(list(map(_multilingual_info, kept))))


@router.get(_V2, openapi_extra=described(None, schemas.GlossaryInfo))
async def describe_glossary(request: Request, glossary_id: str) -> Response:
    """Give a glossary's name, languages and size."""
    return json_reply(_info(await _glossary(request, glossary_id)))


@router.get(_V3, openapi_extra=described(None, schemas.MultilingualGlossaryInfo))
async def describe_multilingual_glossary(request: Request, glossary_id: str) -> Response:
    """Give a glossary's name, and each dictionary's languages and size."""
    return json_reply(_multilingual_info(await _glossary(request, glossary_id)))


@router.get(f"{_V2}/entries", openapi_extra=described(None, _TSV))
async def glossary_entries(request: Request, glossary_id: str) -> Response:
    """Give a glossary's entries."""
    return Response(as_tsv(_only_dictionary(await _glossary(request, glossary_id))), media_type=_TSV)


@router.get(f"{_V3}/entries", openapi_extra=described(None, schemas.ListedDictionaries))
async def dictionary_entries(request: Request, glossary_id: str) -> Response:
    """Give the entries for source_lang and target_lang."""
    asked, service = await read_parameters(request, schemas.DictionaryLanguages), service_of(request)
    found = _dictionary(service.glossaries.get(glossary_id), codes_of(service.models, asked))
    entries = schemas.ListedEntries(found.source, found.target, as_tsv(found))
    return json_reply(schemas.ListedDictionaries([entries]))


@router.patch(_V3, openapi_extra=described(schemas.GlossaryChanges, schemas.MultilingualGlossaryInfo))
async def edit_glossary(request: Request, glossary_id: str) -> Response:
    """Rename a glossary, or add to its entries."""
    asked, models = await read_parameters(request, schemas.GlossaryChanges), service_of(request).models

    def edited(old: KeptGlossary) -> KeptGlossary:
        added = (dictionary_of(models, each) for each in asked.dictionaries)
        return replace(old, name=asked.name or old.name, dictionaries=merged([*old.dictionaries, *added]))

    return json_reply(_multilingual_info(await _changed(request, glossary_id, edited)))


@router.put(f"{_V3}/dictionaries", openapi_extra=described(schemas.DictionaryEntries, schemas.DictionaryInfo))
async def replace_dictionary(request: Request, glossary_id: str) -> Response:
    """Replace the entries for one pair of languages."""
    asked, models = await read_parameters(request, schemas.DictionaryEntries), service_of(request).models
    codes = codes_of(models, asked)

    def replaced(old: KeptGlossary) -> KeptGlossary:
        return replace(old, dictionaries=merged([*_others(old, codes), dictionary_of(models, asked)]))

    return json_reply(_dictionary_info(_dictionary(await _changed(request, glossary_id, replaced), codes)))


@router.delete(f"{_V3}/dictionaries", status_code=204)
async def delete_dictionary(request: Request, glossary_id: str) -> Response:
    """Delete the entries for source_lang and target_lang."""
    codes = codes_of(service_of(request).models, await read_parameters(request, schemas.DictionaryLanguages))

    def without(old: KeptGlossary) -> KeptGlossary:
        _dictionary(old, codes)
        return replace(old, dictionaries=_others(old, codes))

    await _changed(request, glossary_id, without)
    return Response(status_code=204)


@router.delete(_V2, status_code=204)
@router.delete(_V3, status_code=204)
async def delete_glossary(request: Request, glossary_id: str) -> Response:
    """Delete a glossary."""
    await read_parameters(request, schemas.Keyed)
    service = service_of(request)
    await service.texts.run(request, lambda: service.glossaries.remove(glossary_id))
    return Response(status_code=204)


async def _glossary(request: Request, glossary_id: str) -> KeptGlossary:
    await read_parameters(request, schemas.Keyed)
    return service_of(request).glossaries.get(glossary_id)


async def _created(request: Request, name: str, tables: Sequence[schemas.DictionaryEntries]) -> KeptGlossary:
    service = service_of(request)
    dictionaries = (dictionary_of(service.models, each) for each in tables)
    return await service.texts.run(request, lambda: service.glossaries.add(name, merged(dictionaries)))


async def _changed(
    request: Request, glossary_id: str, change: Callable[[KeptGlossary], KeptGlossary]
) -> KeptGlossary:
    service = service_of(request)
    return await service.texts.run(request, lambda: service.glossaries.change(glossary_id, change))


def _dictionary(glossary: KeptGlossary, codes: tuple[str, str]) -> Dictionary:
    if found := glossary.dictionary(*codes):
        return found
    raise Refusal(404, f"The glossary has no dictionary from {codes[0]} to {codes[1]}.")


def _others(glossary: KeptGlossary, codes: tuple[str, str]) -> tuple[Dictionary, ...]:
    return tuple(each for each in glossary.dictionaries if (each.source, each.target) != codes)


def _only_dictionary(glossary: KeptGlossary) -> Dictionary:
    if len(glossary.dictionaries) != 1:
        raise ZhuyiError("This glossary is not for one pair of languages. Ask for it at /v3/glossaries.")
    return glossary.dictionaries[0]


def _dictionary_info(dictionary: Dictionary) -> schemas.DictionaryInfo:
    return schemas.DictionaryInfo(dictionary.source, dictionary.target, len(dictionary.terms))


def _info(glossary: KeptGlossary) -> schemas.GlossaryInfo:
    only = _only_dictionary(glossary)
    return schemas.GlossaryInfo(
        only.source, only.target, len(only.terms), glossary.id, glossary.name, _creation_time(glossary)
    )


def _multilingual_info(glossary: KeptGlossary) -> schemas.MultilingualGlossaryInfo:
    dictionaries = list(map(_dictionary_info, glossary.dictionaries))
    return schemas.MultilingualGlossaryInfo(
        glossary.id, glossary.name, _creation_time(glossary), dictionaries
    )


def _creation_time(glossary: KeptGlossary) -> str:
    return glossary.created.strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # DeepL's client needs the fraction, even of 0
