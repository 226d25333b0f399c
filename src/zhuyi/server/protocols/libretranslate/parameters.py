"""A request's parameters, from JSON, a form or the query string, as LibreTranslate's clients send them."""

import codecs
import re
from contextlib import aclosing
from typing import Any, TypeVar

import msgspec
from starlette.requests import Request

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.bodies import too_large
from zhuyi.server.http.forms import Fields, Upload, multipart_fields, url_fields
from zhuyi.server.http.replies import Refusal
from zhuyi.server.service.service import service_of
from zhuyi.support.limits import MEGABYTE

Parameters = TypeVar("Parameters", bound=msgspec.Struct)

_JSON_IN_FORMS = ("glossary", "prefix_ids", "disabled_heads")
_LONGEST_JSON_FIELD = 4_000_000  # parsed, it can take 25 times as many bytes
_LINE_END = re.compile(r"\r\n?")


async def read_parameters(request: Request, kind: type[Parameters]) -> Parameters:
    return _checked(request, await _values(request, service_of(request).options.text_body_bytes), kind)


async def read_upload(request: Request, kind: type[Parameters]) -> tuple[Parameters, Upload]:
    limit = service_of(request).options.file_bytes
    values = await _values(request, limit, slack=MEGABYTE)
    upload = values.pop("file", None)
    parameters = _checked(request, values, kind)
    if not isinstance(upload, Upload) or not upload.name:
        raise ZhuyiError("Invalid request: missing file parameter. Send the file as multipart/form-data.")
    if len(upload.data) > limit:
        raise too_large(limit)
    return parameters, upload


def _checked(request: Request, values: dict[str, Any], kind: type[Parameters]) -> Parameters:
    if not service_of(request).admits(values.get("api_key")):
        if values.get("api_key") is None:
            raise ZhuyiError("This server needs an API key. Give it as the api_key parameter.")
        raise Refusal(403, "Invalid API key")
    for name in ("q", "source", "target"):
        if name in kind.__struct_fields__ and values.get(name) in (None, []):
            raise ZhuyiError(f"Invalid request: missing {name} parameter")
    for name, value in values.items():
        if isinstance(value, Upload):
            raise ZhuyiError(f"Invalid request: {name[:50]} is a file. Send it to /translate_file as file.")
    if isinstance(values.get("format"), str):
        values["format"] = values["format"].lower()
        if values["format"] not in ("text", "html"):
            raise ZhuyiError(f"{values['format'][:50]} format is not supported. Choose text or html.")
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ZhuyiError(f"Invalid request: {str(error).replace('$.', '')}. See /docs.") from None


async def _values(request: Request, limit: int, slack: int = 0) -> dict[str, Any]:
    """What the body says wins over the query string. An empty value counts as none."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    values = _from_form(url_fields(request.scope["query_string"]))
    async with aclosing(service_of(request).bodies.chunks(request, limit, slack)) as chunks:
        if media_type == "multipart/form-data" and request.headers.get("content-length") != "0":
            return values | _from_form(await multipart_fields(request.headers, chunks))
        body = b"".join([chunk async for chunk in chunks])
    if len(body) > (most := service_of(request).options.text_body_bytes):
        raise too_large(most)  # only a multipart form can hold a file
    if not body.strip():
        return values
    if media_type == "application/json" or media_type.endswith("+json"):
        content = _from_json(body.removeprefix(codecs.BOM_UTF8), "the body")
        if not isinstance(content, dict):
            raise ZhuyiError('Invalid request: the JSON must be an object, such as {"q": "Hello"}.')
        return values | {name: value for name, value in content.items() if value not in (None, "")}
    if body.lstrip().startswith(b"{"):
        raise ZhuyiError("Invalid request: the body looks like JSON. Add Content-Type: application/json.")
    return values | _from_form(url_fields(body))


def _from_json(text: str | bytes, name: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise ZhuyiError(f"Invalid request: {name} is not valid JSON in UTF-8 ({error}).") from None


def _from_form(fields: Fields) -> dict[str, Any]:
    """Of a repeated field the first counts, as in LibreTranslate."""
    values: dict[str, Any] = {}
    for name, value in reversed(fields):
        if isinstance(value, Upload):
            if isinstance(values.get(name), Upload):
                raise ZhuyiError("Invalid request: it holds several files. Send one at a time.")
            values[name] = value
        elif name in _JSON_IN_FORMS and len(value) > _LONGEST_JSON_FIELD:
            raise ZhuyiError(f"Invalid request: {name} is too long. See /docs for its limits.")
        elif value:
            values[name] = _from_json(value, name) if name in _JSON_IN_FORMS else _LINE_END.sub("\n", value)
    return values
