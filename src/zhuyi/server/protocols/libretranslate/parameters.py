"""A request's parameters, from JSON, a form or the query string, as LibreTranslate's clients send them."""

import asyncio
import codecs
import hmac
import re
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from starlette.requests import Request

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.bodies import Bodies, too_large
from zhuyi.server.http.forms import Fields, Upload, multipart_fields, url_fields
from zhuyi.server.http.replies import Refusal
from zhuyi.server.options import MAX_BATCH_TEXTS, ServerOptions
from zhuyi.support.limits import MEGABYTE

Parameters = TypeVar("Parameters", bound=msgspec.Struct)

_JSON_IN_FORMS = ("glossary", "prefix_ids", "disabled_heads")
_LINE_END = re.compile(r"\r\n?")


class Reader:
    def __init__(self, options: ServerOptions) -> None:
        self._options = options
        self.bodies = Bodies(options.arriving_bytes, options.stall_seconds)

    async def parameters(self, request: Request, kind: type[Parameters]) -> Parameters:
        body = await self.bodies.read(request, self._options.text_body_bytes)
        return self._checked(await _values(request, body), kind)

    async def with_file(self, request: Request, kind: type[Parameters]) -> tuple[Parameters, Upload]:
        body = await self.bodies.read(request, self._options.file_bytes, slack=MEGABYTE)
        values = await _values(request, body)
        upload = values.pop("file", None)
        parameters = self._checked(values, kind)
        if not isinstance(upload, Upload) or not upload.name:
            raise ZhuyiError("Invalid request: missing file parameter. Send the file as multipart/form-data.")
        if len(upload.data) > self._options.file_bytes:
            raise too_large(self._options.file_bytes)
        return parameters, upload

    def _checked(self, values: dict[str, Any], kind: type[Parameters]) -> Parameters:
        _check_key(values.get("api_key"), self._options.api_key)
        for name in ("q", "source", "target"):
            if name in kind.__struct_fields__ and values.get(name) in (None, []):
                raise ZhuyiError(f"Invalid request: missing {name} parameter")
        for name, value in values.items():
            if isinstance(value, Upload):
                raise ZhuyiError(
                    f"Invalid request: {name[:50]} is a file. Send it to /translate_file as file."
                )
        if isinstance(values.get("format"), str):
            values["format"] = values["format"].lower()
            if values["format"] not in ("text", "html"):
                raise ZhuyiError(f"{values['format'][:50]} format is not supported. Choose text or html.")
        try:
            return msgspec.convert(values, kind, strict=False)
        except msgspec.ValidationError as error:
            raise ZhuyiError(f"Invalid request: {str(error).replace('$.', '')}. See /docs.") from None


def check_lengths(q: str | Sequence[str], limit: int) -> None:
    texts = [q] if isinstance(q, str) else q
    if len(texts) > MAX_BATCH_TEXTS:
        raise ZhuyiError(
            f"Invalid request: {len(texts):,} texts exceed the limit of {MAX_BATCH_TEXTS:,}. Send fewer."
        )
    if (longest := max(map(len, texts))) > limit:
        raise ZhuyiError(
            f"Invalid request: {longest:,} characters exceed the text limit of {limit:,}. Send less at once."
        )


async def _values(request: Request, body: bytes) -> dict[str, Any]:
    """What the body says wins over the query string. An empty value counts as none."""
    content_type = request.headers.get("content-type", "")
    media_type = content_type.partition(";")[0].strip().lower()
    values = _from_form(url_fields(request.scope["query_string"]))
    if not body.strip():
        return values
    if media_type == "application/json" or media_type.endswith("+json"):
        content = _from_json(body.removeprefix(codecs.BOM_UTF8), "the body")
        if not isinstance(content, dict):
            raise ZhuyiError('Invalid request: the JSON must be an object, such as {"q": "Hello"}.')
        return values | {name: value for name, value in content.items() if value not in (None, "")}
    if media_type == "multipart/form-data":
        return values | _from_form(await asyncio.to_thread(multipart_fields, body, content_type))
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
        elif value:
            values[name] = _from_json(value, name) if name in _JSON_IN_FORMS else _LINE_END.sub("\n", value)
    return values


def _check_key(given: object, key: str | None) -> None:
    if key is None:
        return
    if given is None:
        raise ZhuyiError("This server needs an API key. Give it as the api_key parameter.")
    if not isinstance(given, str) or not hmac.compare_digest(given.encode(), key.encode(errors="replace")):
        raise Refusal(403, "Invalid API key")
