"""Replies in JSON, and refusals in LibreTranslate's shape."""

import logging
import traceback

import msgspec
from starlette.responses import Response

from zhuyi.server.protocols.libretranslate.schemas import Error

_log = logging.getLogger("zhuyi")


class Refusal(Exception):
    """A request that gets another status than the 400 of a `ZhuyiError`."""

    def __init__(self, status: int, message: str, retry_seconds: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.headers = {"Retry-After": str(retry_seconds)} if retry_seconds else {}


def json_reply(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def error_reply(status: int, message: str) -> Response:
    return json_reply(Error(message.encode(errors="replace").decode()), status)


def log_failure(error: BaseException) -> None:
    """Where it happened, without the exception's message, which may quote a user's text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    _log.error("A request failed with %s, at:\n%s", type(error).__name__, frames.rstrip())
