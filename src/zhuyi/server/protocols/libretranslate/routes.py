"""The API's routes. Their docstrings are shown at /docs."""

from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from zhuyi.documents import EXTENSIONS
from zhuyi.documents.formats.table import FORMATS
from zhuyi.server.http.openapi import described
from zhuyi.server.http.replies import json_reply
from zhuyi.server.options import (
    MAX_GLOSSARY_TERMS,
    MAX_INSPECTED_CHARACTERS,
    MAX_TERM_CHARACTERS,
    check_lengths,
)
from zhuyi.server.protocols.deepl import deeplx
from zhuyi.server.protocols.libretranslate import answers, schemas
from zhuyi.server.protocols.libretranslate.parameters import read_parameters, read_upload
from zhuyi.server.protocols.parameters import receive
from zhuyi.server.service.downloads import plain_name
from zhuyi.server.service.service import service_of
from zhuyi.text.languages import Language

router = APIRouter(tags=["LibreTranslate"], default_response_class=Response)

_TYPING_PAUSE_MILLISECONDS = 250


@router.post("/translate", openapi_extra=described(schemas.TranslateParameters, schemas.Translated))
async def translate(request: Request) -> Response:
    """Translate a text, or a list of texts, plain or in HTML."""
    service = service_of(request)
    service.texts.check_room()
    sent = await receive(request)
    if deeplx.is_its_request(sent):
        return await deeplx.answer(request, sent)
    asked = await read_parameters(request, schemas.TranslateParameters, sent)
    service.check_texts(answers.listed(asked.q))
    return json_reply(await service.texts.run(request, partial(answers.translated, service, asked)))


@router.post("/detect", openapi_extra=described(schemas.DetectParameters, list[schemas.Detection]))
async def detect(request: Request) -> Response:
    """Say which of this server's languages a text is in."""
    service = service_of(request)
    asked = await read_parameters(request, schemas.DetectParameters)
    service.check_texts(answers.listed(asked.q))
    return json_reply(await service.texts.run(request, partial(answers.detections, service, asked)))


@router.post("/languages", include_in_schema=False)  # as Argos Translate asks
@router.get("/languages", openapi_extra=described(None, list[schemas.ServedLanguage]))
async def languages(request: Request) -> Response:
    """List the languages, and what each can be translated into. Chinese is also listed by its other codes."""
    # The menus of our own page want each language once.
    referrer = request.headers.get("referer", "").partition("?")[0]
    is_for_page = referrer.endswith(f"://{request.headers.get('host')}/")
    return json_reply(answers.languages(service_of(request).models, with_aliases=not is_for_page))


@router.post(
    "/translate_file", openapi_extra=described(schemas.FileParameters, schemas.TranslatedFile, with_file=True)
)
async def translate_file(request: Request) -> Response:
    """Translate a document, keeping its format, and give a link to the result."""
    service = service_of(request)
    service.files.check_room()
    service.downloads.check_room()
    asked, upload = await read_upload(request, schemas.FileParameters)
    name = plain_name(upload.name)
    source, target = service.languages(asked.source, asked.target)
    work = partial(
        service.translate_document,
        upload.data,
        name,
        source,
        target,
        asked.glossary,
        bilingual=asked.bilingual,
        either_way=asked.either_way,
        report=asked.report,
    )
    document = await service.files.run(request, work)

    def link(name: str, content: bytes) -> str:
        return str(request.url_for("download_file", token=service.downloads.add(name, content)))

    warnings = [schemas.Caution(found.kind, found.message, found.location) for found in document.warnings]
    reply = schemas.TranslatedFile(
        translated_file_url=link(document.name, document.content),
        target=str(document.target),
        warnings=warnings,
        report_url=link(f"{document.name}.report.html", document.report) if asked.report else "",
        empty=not document.has_text,
    )
    return json_reply(reply)


@router.get(
    "/download_file/{token}",
    openapi_extra=described(None, "application/octet-stream"),
    responses={"4XX": {"description": "There is no such file, or it has expired."}},
)
async def download_file(request: Request, token: str) -> Response:
    """Fetch a translated document, by the link that /translate_file gave."""
    return service_of(request).downloads.reply(token)


@router.post("/inspect", openapi_extra=described(schemas.InspectParameters, "text/html"))
async def inspect(request: Request) -> Response:
    """The inspector's page for one sentence. It takes a POST so that the sentence stays out of URLs."""
    page, policy = await _inspect(request, live_url="inspect/data")
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


@router.get("/inspect", include_in_schema=False)
async def inspect_again(request: Request) -> Response:
    """What a reloaded tab gets. The tab itself remembers its sentence."""
    page, policy = service_of(request).inspector.empty_page("inspect/data")
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


@router.post("/inspect/data", openapi_extra=described(schemas.InspectParameters, "application/json"))
async def inspect_data(request: Request) -> Response:
    """The numbers that the inspector's page draws."""
    numbers, _ = await _inspect(request, live_url=None)
    return Response(numbers, media_type="application/json")


async def _inspect(request: Request, live_url: str | None) -> tuple[str, str]:
    service = service_of(request)
    asked = await read_parameters(request, schemas.InspectParameters)
    check_lengths([asked.q, asked.translation], MAX_INSPECTED_CHARACTERS)
    return await service.inspections.run(request, partial(answers.inspected, service, asked, live_url))


@router.get("/frontend/settings", openapi_extra=described(None, schemas.FrontendSettings))
async def frontend_settings(request: Request) -> Response:
    """The limits and features that a client should know of."""
    service = service_of(request)
    source = service.models.sources[0]
    settings = schemas.FrontendSettings(
        char_limit=service.options.char_limit,
        frontend_timeout=_TYPING_PAUSE_MILLISECONDS,
        api_keys=service.options.api_key is not None,
        key_required=service.options.api_key is not None,
        suggestions=service.options.suggestions is not None,
        files_translation=True,
        supported_files_format=list(EXTENSIONS),
        bilingual_files_format=[each for row in FORMATS if row.bilingual for each in row.extensions],
        language=schemas.DefaultLanguages(_named(source), _named(service.models.targets(source)[0])),
        file_limit=service.options.file_bytes,
        glossary_limit=MAX_GLOSSARY_TERMS,
        term_char_limit=MAX_TERM_CHARACTERS,
        inspector_char_limit=MAX_INSPECTED_CHARACTERS if service.inspector.is_installed else 0,
    )
    return json_reply(settings)


def _named(language: Language) -> schemas.NamedLanguage:
    return schemas.NamedLanguage(str(language), language.name)


@router.head("/health", include_in_schema=False)
@router.get("/health", openapi_extra=described(None, schemas.Health))
async def health() -> Response:
    """Answers as long as the server is up, however busy it is."""
    return json_reply(schemas.Health("ok"))


@router.post("/suggest", openapi_extra=described(schemas.SuggestParameters, schemas.Suggested))
async def suggest(request: Request) -> Response:
    """Correct a translation, from the next request on. The server must be started with --suggestions."""
    service = service_of(request)
    service.corrections.check_enabled()
    asked = await read_parameters(request, schemas.SuggestParameters)
    languages = service.languages(asked.source, asked.target)
    await service.texts.run(request, partial(service.correct, asked.q, asked.s, *languages))
    return json_reply(schemas.Suggested(success=True))
