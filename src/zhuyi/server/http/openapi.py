"""The OpenAPI description. Routes read their own parameters, so FastAPI has to be told what they take."""

import copy
from typing import Any

import msgspec
from fastapi import FastAPI

from zhuyi.server.http.replies import Error

_ERRORS = {
    "400": "A parameter, language or needed key is missing or wrong, or a size limit is exceeded.",
    "403": "The key is wrong, or the feature is off.",
    "429": "The server is busy. Retry-After says how many seconds to wait.",
    "500": "The server failed on this request.",
}
_FILE = {"type": "string", "format": "binary", "description": "Its extension gives its format."}


def described(takes: type | None, returns: Any, *, with_file: bool = False) -> dict[str, Any]:
    """A route's `openapi_extra`. `returns` is a type to be sent as JSON, or else a media type."""
    named: dict[str, Any] = {}  # the schemas that this route refers to

    def as_json(kind: Any) -> dict[str, Any]:
        (schema,), components = msgspec.json.schema_components(
            [kind], ref_template="#/components/schemas/{name}"
        )
        named.update(components)
        return {"application/json": {"schema": schema}}

    content = {returns: {}} if isinstance(returns, str) else as_json(returns)
    responses = {"200": {"description": "Done.", "content": content}}
    operation = {"responses": responses, "x-schemas": named}
    if takes is None:
        return operation
    for status, meaning in _ERRORS.items():
        responses[status] = {"description": meaning, "content": as_json(Error)}
    bodies = as_json(takes)
    bodies["application/x-www-form-urlencoded"] = bodies["application/json"]
    if with_file:
        form = named[takes.__name__]
        form = form | {
            "properties": {"file": _FILE} | form["properties"],
            "required": ["file", *form["required"]],
        }
        bodies = {"multipart/form-data": {"schema": form}}
    return operation | {"requestBody": {"required": True, "content": bodies}}


def description_of(app: FastAPI) -> dict[str, Any]:
    """FastAPI's, with every route's schemas gathered where the references point."""
    description, schemas = copy.deepcopy(app.openapi()), {}
    for methods in description["paths"].values():
        for operation in methods.values():
            schemas.update(operation.pop("x-schemas", {}))
    return description | {"components": {"schemas": schemas}}
