"""What a client sent, as JSON, a form or a query string, before any protocol gives it a meaning."""

import codecs
from collections.abc import Callable
from contextlib import aclosing
from typing import Any, NamedTuple, TypeVar

import msgspec
from starlette.requests import Request

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.bodies import too_large
from zhuyi.server.http.forms import Fields, Upload, multipart_fields, url_fields
from zhuyi.server.service.service import service_of
from zhuyi.support.limits import MEGABYTE

Parameters = TypeVar("Parameters", bound=msgspec.Struct)
Values = dict[str, Any]


class Sent(NamedTuple):
    query: Fields
    form: Fields
    json: Values

    def has(self, name: str) -> bool:
        return name in self.json or any(name == field for field, _ in (*self.query, *self.form))

    def values(self, from_form: Callable[[Fields], Values]) -> Values:
        """What the body says wins over the query string."""
        return from_form(self.query) | from_form(self.form) | self.json


async def receive(request: Request, *, with_file: bool = False) -> Sent:
    """In JSON, an empty value counts as none."""
    service = service_of(request)
    most = service.options.text_body_bytes
    limit, slack = (service.options.file_bytes, MEGABYTE) if with_file else (most, 0)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    query = url_fields(request.scope["query_string"])
    async with aclosing(service.bodies.chunks(request, limit, slack)) as chunks:
        if media_type == "multipart/form-data" and request.headers.get("content-length") != "0":
            return Sent(query, await multipart_fields(request.headers, chunks), {})
        body = b"".join([chunk async for chunk in chunks])
    if len(body) > most:
        raise too_large(most)  # only a multipart form can hold a file
    if not body.strip():
        return Sent(query, [], {})
    if media_type == "application/json" or media_type.endswith("+json"):
        content = from_json(body.removeprefix(codecs.BOM_UTF8), "the body")
        if not isinstance(content, dict):
            raise ZhuyiError("Invalid request: the JSON must be an object that names each parameter.")
        return Sent(query, [], {name: value for name, value in content.items() if value not in (None, "")})
    if body.lstrip().startswith(b"{"):
        raise ZhuyiError("Invalid request: the body looks like JSON. Add Content-Type: application/json.")
    return Sent(query, url_fields(body), {})


def from_json(text: str | bytes, name: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise ZhuyiError(f"Invalid request: {name} is not valid JSON in UTF-8 ({error}).") from None


def converted(values: Values, kind: type[Parameters]) -> Parameters:
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ZhuyiError(f"Invalid request: {str(error).replace('$.', '')}. See /docs.") from None


def upload_in(request: Request, sent: Sent) -> Upload:
    uploads = [value for name, value in sent.form if name == "file" and isinstance(value, Upload)]
    if len(uploads) > 1:
        raise ZhuyiError("Invalid request: it holds several files. Send one at a time.")
    if not uploads or not uploads[0].name:
        raise ZhuyiError("Invalid request: missing file parameter. Send the file as multipart/form-data.")
    if len(uploads[0].data) > (limit := service_of(request).options.file_bytes):
        raise too_large(limit)
    return uploads[0]
