"""Replies in JSON, and the refusal that stands for each kind of error."""

import logging
import traceback
from collections.abc import Callable, Mapping

import msgspec
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from zhuyi.errors import ZhuyiError


class Error(msgspec.Struct):
    error: str


# From a request's path to the shape that its clients expect of an error.
ErrorShapes = Callable[[str], Callable[[str], object]]


class Refusal(Exception):
    """A request that gets another status than the 400 of a `ZhuyiError`."""

    def __init__(self, status: int, message: str, retry_seconds: int = 0) -> None:
        super().__init__(message.encode(errors="replace").decode())
        self.status = status
        self.headers = {"Retry-After": str(retry_seconds)} if retry_seconds else {}

    def reply(self, shape: Callable[[str], object]) -> Response:
        return json_reply(shape(str(self)), self.status, self.headers)


def json_reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")


def as_refusal(error: Exception) -> Refusal:
    """What to tell the client."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ZhuyiError):
        return Refusal(400, str(error))
    if isinstance(error, ClientDisconnect):
        return Refusal(499, "")  # which nobody is left to read
    return failure(type(error).__name__, traceback.format_tb(error.__traceback__))


def failure(kind: str, frames: list[str]) -> Refusal:
    """Logs where it happened, without the exception's message, which may quote a user's text."""
    logging.getLogger("zhuyi").error("A request failed with %s, at:\n%s", kind, "".join(frames).rstrip())
    return Refusal(500, "The server failed on this request. Its log says where.")
