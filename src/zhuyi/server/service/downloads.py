"""Translated files, kept for a while under random names. They are in memory, so a crash leaves none."""

import asyncio
import secrets
from pathlib import PurePosixPath
from urllib.parse import quote

import regex
from starlette.responses import Response

from zhuyi.documents import EXTENSIONS
from zhuyi.documents.formats.table import format_of
from zhuyi.errors import ZhuyiError
from zhuyi.server.http.replies import Refusal
from zhuyi.text.languages import Language

_UNFIT_FOR_A_NAME = regex.compile(r'[\p{Cc}\p{Cs}\p{Bidi_Control}"*:<>?|]')
_LONGEST_STEM = 100
_BOOKKEEPING_BYTES = 2000  # so that empty files count too


def plain_name(sent: str) -> str:
    """A file's name without any folders. It is only ever shown and sent back, never opened."""
    path = PurePosixPath(_UNFIT_FOR_A_NAME.sub("_", sent.replace("\\", "/")))
    name = path.stem[:_LONGEST_STEM] + path.suffix[:20]
    if path.suffix.lower() not in EXTENSIONS:
        raise ZhuyiError(f"{name}: this file format is not supported. Send one of {', '.join(EXTENSIONS)}.")
    return name


def translated_name(name: str, target: Language) -> str:
    path = PurePosixPath(format_of(name).output_name(PurePosixPath(name)))
    return f"{path.stem}.{target}{path.suffix}"


class Downloads:
    """To be used from the event loop only."""

    def __init__(self, lifetime_seconds: float, most_bytes: int) -> None:
        self._lifetime_seconds = lifetime_seconds
        self._most_bytes = most_bytes
        self._files: dict[str, tuple[str, bytes]] = {}
        self.held_bytes = 0

    def check_room(self) -> None:
        if self.held_bytes >= self._most_bytes:
            message = "The server holds as many translated files as it may. Try again when some have expired."
            raise Refusal(429, message, retry_seconds=60)

    def add(self, name: str, content: bytes) -> str:
        token = secrets.token_urlsafe(24) + PurePosixPath(name).suffix.lower()
        self._files[token] = name, content
        self.held_bytes += len(content) + _BOOKKEEPING_BYTES
        asyncio.get_running_loop().call_later(self._lifetime_seconds, self._expire, token)
        return token

    def reply(self, token: str) -> Response:
        if token not in self._files:
            raise Refusal(404, "There is no such file, or it has expired. Translate it again.")
        name, content = self._files[token]
        # As bytes to save: a translated page must never run as one of ours.
        in_ascii = name.encode("ascii", "replace").decode().replace("?", "_")  # the only form that curl reads
        disposition = f"attachment; filename=\"{in_ascii}\"; filename*=UTF-8''{quote(name)}"
        return Response(content, 200, {"Content-Disposition": disposition}, "application/octet-stream")

    def _expire(self, token: str) -> None:
        self.held_bytes -= len(self._files.pop(token)[1]) + _BOOKKEEPING_BYTES
