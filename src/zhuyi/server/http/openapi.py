"""The OpenAPI description. Routes read their own parameters, so FastAPI has to be told what they take."""

from typing import Any

import msgspec

from zhuyi.server.http.replies import Error

_ERRORS = {
    "400": "A parameter, language or needed key is missing or wrong, or a size limit is exceeded.",
    "403": "The key is wrong, or the feature is off.",
    "429": "The server is busy. Retry-After says how many seconds to wait.",
    "500": "The server failed on this request.",
}
_FILE = {"type": "string", "format": "binary", "description": "Its extension gives its format."}
SCHEMAS: dict[str, Any] = {}  # all that the routes refer to, by name


def _as_json(kind: Any) -> dict[str, Any]:
    (schema,), named = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
    SCHEMAS.update(named)
    return {"application/json": {"schema": schema}}


def described(
    takes: type | None, returns: Any, *, with_file: bool = False, error: type = Error, status: int = 200
) -> dict[str, Any]:
    """A route's `openapi_extra`. `returns` is a type to be sent as JSON, or else a media type."""
    content = {returns: {}} if isinstance(returns, str) else _as_json(returns)
    responses = {str(status): {"description": "Done.", "content": content}}
    if takes is None:
        return {"responses": responses}
    for code, meaning in _ERRORS.items():
        responses[code] = {"description": meaning, "content": _as_json(error)}
    bodies = _as_json(takes)
    bodies["application/x-www-form-urlencoded"] = bodies["application/json"]
    if with_file:
        form = SCHEMAS[takes.__name__]
        form = form | {
            "properties": {"file": _FILE} | form["properties"],
            "required": ["file", *form["required"]],
        }
        bodies = {"multipart/form-data": {"schema": form}}
    return {"responses": responses, "requestBody": {"required": True, "content": bodies}}
