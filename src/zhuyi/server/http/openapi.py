"""The OpenAPI description. Routes read their own parameters, so FastAPI has to be told what they take."""

from typing import Any

import msgspec
from fastapi import FastAPI

from zhuyi.server.protocols.libretranslate import schemas

_REFERENCE = "#/components/schemas/{name}"
_FORM = "application/x-www-form-urlencoded"
_ERRORS = {
    "400": "A parameter, language or needed key is missing or wrong, or a size limit is exceeded.",
    "403": "The key is wrong, or the feature is off.",
    "429": "The server is busy. Retry-After says how many seconds to wait.",
    "500": "The server failed on this request.",
}
_FILE = {"type": "string", "format": "binary", "description": "Its extension gives its format."}


def described(takes: type | None, returns: Any, *, with_file: bool = False, path: str = "") -> dict[str, Any]:
    """A route's `openapi_extra`. `returns` is a type to be sent as JSON, or else a media type.

    `path` names a parameter in the route's path.
    """
    content = {returns: {}} if isinstance(returns, str) else _as_json(returns)
    operation: dict[str, Any] = {"responses": {"200": {"description": "Done.", "content": content}}}
    if path:
        operation["parameters"] = [
            {"name": path, "in": "path", "required": True, "schema": {"type": "string"}}
        ]
    if takes is None:
        return operation
    for status, meaning in _ERRORS.items():
        operation["responses"][status] = {"description": meaning, "content": _as_json(schemas.Error)}
    (reference,), components = msgspec.json.schema_components([takes], ref_template=_REFERENCE)
    bodies = {"application/json": {"schema": reference}, _FORM: {"schema": reference}}
    if with_file:
        form = components[takes.__name__]
        form |= {"properties": {"file": _FILE} | form["properties"], "required": ["file", *form["required"]]}
        bodies = {"multipart/form-data": {"schema": form}}
    return operation | {"requestBody": {"required": True, "content": bodies}}


def _as_json(kind: Any) -> dict[str, Any]:
    (schema,), _ = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    return {"application/json": {"schema": schema}}


def description_of(app: FastAPI) -> dict[str, Any]:
    structs = [
        kind
        for kind in vars(schemas).values()
        if isinstance(kind, type) and kind.__module__ == schemas.__name__
    ]
    _, components = msgspec.json.schema_components(structs, ref_template=_REFERENCE)
    return app.openapi() | {"components": {"schemas": components}}
