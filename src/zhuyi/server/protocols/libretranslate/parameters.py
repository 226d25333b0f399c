"""A request's parameters, as LibreTranslate's clients send them."""

import re

from starlette.requests import Request

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.forms import Fields, Upload
from zhuyi.server.http.replies import Refusal
from zhuyi.server.protocols.parameters import (
    Parameters,
    Sent,
    Values,
    converted,
    from_json,
    receive,
    upload_in,
)
from zhuyi.server.service.service import service_of

_JSON_IN_FORMS = ("glossary", "prefix_ids", "disabled_heads")
_LONGEST_JSON_FIELD = 4_000_000  # parsed, it can take 25 times as many bytes
_LINE_END = re.compile(r"\r\n?")


async def read_parameters(request: Request, kind: type[Parameters], sent: Sent | None = None) -> Parameters:
    return _checked(request, (sent or await receive(request)).values(_from_form), kind)


async def read_upload(request: Request, kind: type[Parameters]) -> tuple[Parameters, Upload]:
    sent = await receive(request, with_file=True)
    values = sent.values(_from_form)
    values.pop("file", None)
    return _checked(request, values, kind), upload_in(request, sent)


def _checked(request: Request, values: Values, kind: type[Parameters]) -> Parameters:
    if not service_of(request).admits(values.get("api_key")):
        if values.get("api_key") is None:
            raise ZhuyiError("This server needs an API key. Give it as the api_key parameter.")
        raise Refusal(403, "Invalid API key")
    for name in ("q", "s", "source", "target"):
        if name in kind.__struct_fields__ and values.get(name) in (None, []):
            raise ZhuyiError(f"Invalid request: missing {name} parameter")
    for name, value in values.items():
        if isinstance(value, Upload):
            raise ZhuyiError(f"Invalid request: {name[:50]} is a file. Send it to /translate_file as file.")
    if isinstance(values.get("format"), str):
        values["format"] = values["format"].lower()
        if values["format"] not in ("text", "html"):
            raise ZhuyiError(f"{values['format'][:50]} format is not supported. Choose text or html.")
    return converted(values, kind)


def _from_form(fields: Fields) -> Values:
    """Of a repeated field the first counts, as in LibreTranslate. An empty value counts as none."""
    values: Values = {}
    for name, value in reversed(fields):
        if isinstance(value, Upload):
            values[name] = value
        elif name in _JSON_IN_FORMS and len(value) > _LONGEST_JSON_FIELD:
            raise ZhuyiError(f"Invalid request: {name} is too long. See /docs for its limits.")
        elif value:
            values[name] = from_json(value, name) if name in _JSON_IN_FORMS else _LINE_END.sub("\n", value)
    return values
