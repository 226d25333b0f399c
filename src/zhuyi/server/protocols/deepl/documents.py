"""The routes for documents: upload, ask how it is going, download. Their docstrings are shown at /docs."""

import asyncio
from functools import partial
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response

from zhuyi.documents.formats.table import format_of
from zhuyi.errors import ZhuyiError
from zhuyi.server.http.replies import Refusal, json_reply
from zhuyi.server.protocols.deepl import schemas
from zhuyi.server.protocols.deepl.parameters import described, direction_of, read_parameters
from zhuyi.server.protocols.parameters import receive, upload_in
from zhuyi.server.service.downloads import plain_name
from zhuyi.server.service.jobs import Job
from zhuyi.server.service.service import service_of

router = APIRouter(
    tags=["DeepL"],
    default_response_class=Response,
    responses={"4XX": {"description": "There is no such document, or the request is wrong."}},
)

# DeepL's client sleeps five seconds between questions, so the answer waits a little for the work.
_PATIENCE_SECONDS = 4


@router.post(
    "/v2/document",
    openapi_extra=described(schemas.DocumentParameters, schemas.DocumentHandle, with_file=True),
)
async def upload_document(request: Request) -> Response:
    """Start translating a document, and give the id and key to ask for it by."""
    service = service_of(request)
    service.files.check_room()
    service.downloads.check_room()
    sent = await receive(request, with_file=True)
    asked = await read_parameters(request, schemas.DocumentParameters, sent)
    upload = upload_in(request, sent)
    name = plain_name(asked.filename or upload.name)
    _check_output_format(name, asked.output_format)
    source, target, terms = await service.texts.run(request, partial(direction_of, service, asked))
    service.models.choices(source, target)  # a pair that is not served is refused now
    work = partial(
        service.translate_document, upload.data, name, source, target, terms, bilingual=asked.bilingual
    )
    job = service.jobs.add(service.files.start(work))
    return json_reply(schemas.DocumentHandle(job.id, job.key))


def _check_output_format(name: str, asked: str) -> None:
    written = PurePosixPath(format_of(name).output_name(PurePosixPath(name))).suffix.lower()
    if asked and f".{asked.lower()}" not in format_of(f"a{written}").extensions:
        raise ZhuyiError(
            f"{name} comes back as {written}. Give the output that extension, or no output_format."
        )


@router.post(
    "/v2/document/{document_id}", openapi_extra=described(schemas.DocumentKey, schemas.DocumentStatus)
)
async def document_status(request: Request, document_id: str) -> Response:
    """Say whether a document is done."""
    job = await _job(request, document_id)
    await asyncio.wait([job.task], timeout=_PATIENCE_SECONDS)
    if job.refusal:
        return json_reply(schemas.DocumentStatus(job.id, "error", error_message=str(job.refusal)))
    if not job.token:
        return json_reply(schemas.DocumentStatus(job.id, "translating"))
    warnings = [schemas.Remark(each.kind, each.message, each.location) for each in job.warnings]
    return json_reply(schemas.DocumentStatus(job.id, "done", job.characters, warnings=warnings))


@router.post(
    "/v2/document/{document_id}/result",
    openapi_extra=described(schemas.DocumentKey, "application/octet-stream"),
)
async def download_document(request: Request, document_id: str) -> Response:
    """Fetch a translated document. It is kept for half an hour."""
    job = await _job(request, document_id)
    if job.refusal:
        raise ZhuyiError(str(job.refusal))
    if not job.token:
        raise Refusal(503, "The document is not ready. Ask for its status until it is done.", 1)
    return service_of(request).downloads.reply(job.token)


async def _job(request: Request, document_id: str) -> Job:
    asked = await read_parameters(request, schemas.DocumentKey)
    return service_of(request).jobs.get(document_id, asked.document_key)
