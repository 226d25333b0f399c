"""Replies in JSON, and the refusal that stands for each kind of error."""

import logging
import traceback
from collections.abc import Mapping

import msgspec
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from zhuyi.errors import ZhuyiError


class Error(msgspec.Struct):
    error: str


class Refusal(Exception):
    """A request that gets another status than the 400 of a `ZhuyiError`."""

    def __init__(self, status: int, message: str, retry_seconds: int = 0) -> None:
        super().__init__(message.encode(errors="replace").decode())
        self.status = status
        self.headers = {"Retry-After": str(retry_seconds)} if retry_seconds else {}

    def reply(self) -> Response:
        return json_reply(Error(str(self)), self.status, self.headers)


def json_reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")


def as_refusal(error: Exception) -> Refusal:
    """What to tell the client. A protocol whose errors have another shape catches them, and asks this."""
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
