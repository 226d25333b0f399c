"""A request's parameters, from JSON, a form or the query string, as LibreTranslate's clients send them."""

import asyncio
import codecs
import hmac
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from zhuyi.errors import ZhuyiError
from zhuyi.limits import MEGABYTE
from zhuyi.server.options import MAX_BATCH_TEXTS, ServerOptions
from zhuyi.server.replies import Refusal

Parameters = TypeVar("Parameters", bound=msgspec.Struct)

_MOST_FIELDS = 100
_JSON_IN_FORMS = ("glossary", "prefix_ids", "disabled_heads")
_LINE_END = re.compile(r"\r\n?")


class Upload(NamedTuple):
    name: str
    data: bytes


async def read_parameters(request: Request, kind: type[Parameters], options: ServerOptions) -> Parameters:
    values = await _read_values(request, options, options.text_body_bytes)
    return _checked(values, kind, options)


async def read_with_file(
    request: Request, kind: type[Parameters], options: ServerOptions
) -> tuple[Parameters, Upload]:
    values = await _read_values(request, options, options.file_bytes + MEGABYTE, options.file_bytes)
    upload = values.pop("file", None)
    parameters = _checked(values, kind, options)
    if not isinstance(upload, Upload) or not upload.name:
        raise ZhuyiError("Invalid request: missing file parameter. Send the file as multipart/form-data.")
    if len(upload.data) > options.file_bytes:
        raise _too_large(options.file_bytes)
    return parameters, upload


def check_lengths(q: str | Sequence[str], limit: int) -> None:
    texts = [q] if isinstance(q, str) else q
    if len(texts) > MAX_BATCH_TEXTS:
        raise ZhuyiError(
            f"Invalid request: {len(texts):,} texts exceed the batch limit of {MAX_BATCH_TEXTS:,}. Send fewer."
        )
    if (longest := max(map(len, texts))) > limit:
        raise ZhuyiError(
            f"Invalid request: {longest:,} characters exceed the text limit of {limit:,}. Send less at once."
        )


def _too_large(limit: int) -> ZhuyiError:
    return ZhuyiError(f"Invalid request: it exceeds the size limit of {limit / MEGABYTE:g} MB. Split it up.")


def _bounded(request: Request, limit: int, stall_seconds: float, refusal: ZhuyiError) -> Request:
    """The request, refused unread if it declares too large a body, and cut off if it sends one."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(stall_seconds):
                message = await request.receive()
        except TimeoutError:
            raise Refusal(408, "The request's body stopped arriving. Send it again.") from None
        received += len(message.get("body", b""))
        if received > limit:
            raise refusal
        return message

    return Request(request.scope, receive)


async def _read_values(request: Request, options: ServerOptions, limit: int, told: int = 0) -> dict[str, Any]:
    """`told` is the limit to name, where `limit` has room for a form's other fields as well."""
    request = _bounded(request, limit, options.stall_seconds, _too_large(told or limit))
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    values = _from_form(_url_fields(request.scope["query_string"]))
    if media_type == "application/json" or media_type.endswith("+json"):
        body = (await request.body()).removeprefix(codecs.BOM_UTF8)
        content = _from_json(body, "the body") if body.strip() else {}
        if not isinstance(content, dict):
            raise ZhuyiError('Invalid request: the JSON must be an object, such as {"q": "Hello"}.')
        return values | {name: value for name, value in content.items() if value not in (None, "")}
    if media_type == "multipart/form-data":
        return values | _from_form(await _multipart_fields(request, options.text_body_bytes))
    body = await request.body()
    if body.lstrip().startswith(b"{"):
        raise ZhuyiError("Invalid request: the body looks like JSON. Add Content-Type: application/json.")
    return values | _from_form(_url_fields(body))


def _from_json(text: str | bytes, name: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise ZhuyiError(f"Invalid request: {name} is not valid JSON in UTF-8 ({error}).") from None


def _url_fields(encoded: bytes) -> list[tuple[str, str]]:
    # Starlette's parser reads unescaped bytes as Latin-1, which garbles `curl -d q=你好`.
    try:
        return parse_qsl(encoded.decode(), errors="strict", max_num_fields=_MOST_FIELDS)
    except UnicodeDecodeError:
        raise ZhuyiError("Invalid request: the parameters are not in UTF-8. Encode them so.") from None
    except ValueError:
        raise ZhuyiError(f"Invalid request: over {_MOST_FIELDS} parameters. Write & in a text as %26.") from None


async def _multipart_fields(request: Request, part_bytes: int) -> list[tuple[str, str | Upload]]:
    try:
        async with request.form(max_files=1, max_fields=_MOST_FIELDS, max_part_size=part_bytes) as form:
            return [
                (name, Upload(part.filename or "", await part.read()) if isinstance(part, UploadFile) else part)
                for name, part in form.multi_items()
            ]
    except HTTPException as error:
        raise ZhuyiError(f"Invalid request: the form could not be read. {error.detail}") from None
    except (ValueError, LookupError):  # how older parsers report a broken form, or an unknown charset
        raise ZhuyiError("Invalid request: the form could not be read. Check its boundary.") from None


def _from_form(fields: Sequence[tuple[str, str | Upload]]) -> dict[str, Any]:
    """Of a repeated field the first counts, as in LibreTranslate."""
    values: dict[str, Any] = {}
    for name, value in reversed(fields):
        if isinstance(value, Upload):
            values[name] = value
        elif value:
            values[name] = _from_json(value, name) if name in _JSON_IN_FORMS else _LINE_END.sub("\n", value)
    return values


def _checked(values: dict[str, Any], kind: type[Parameters], options: ServerOptions) -> Parameters:
    _check_key(values.get("api_key"), options.api_key)
    for field in ("q", "source", "target"):
        if field in kind.__struct_fields__ and values.get(field) in (None, []):
            raise ZhuyiError(f"Invalid request: missing {field} parameter")
    if uploads := [name for name, value in values.items() if isinstance(value, Upload)]:
        raise ZhuyiError(f"Invalid request: {uploads[0][:50]} is a file. Send files to /translate_file as file.")
    if isinstance(values.get("format"), str):
        values["format"] = values["format"].lower()
        if values["format"] not in ("text", "html"):
            raise ZhuyiError(f"{values['format'][:50]} format is not supported. Choose text or html.")
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ZhuyiError(f"Invalid request: {str(error).replace('$.', '')}. See /docs.") from None


def _check_key(given: object, key: str | None) -> None:
    if key is None:
        return
    if given is None:
        raise ZhuyiError("This server needs an API key. Give it as the api_key parameter.")
    if not hmac.compare_digest(str(given).encode(errors="replace"), key.encode(errors="replace")):
        raise Refusal(403, "Invalid API key")
