"""Receiving a request's body, within limits of size and time."""

import asyncio
from collections.abc import AsyncGenerator

from starlette.requests import Request

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.replies import Refusal
from zhuyi.support.limits import MEGABYTE


def too_large(limit: int) -> ZhuyiError:
    return ZhuyiError(f"Invalid request: it exceeds the size limit of {limit / MEGABYTE:g} MB. Split it up.")


class Bodies:
    """Counts the bytes of all the bodies that are still arriving. To be used from the event loop only."""

    def __init__(self, most_bytes: int, stall_seconds: float) -> None:
        self._most_bytes = most_bytes
        self._stall_seconds = stall_seconds
        self.held_bytes = 0

    async def chunks(self, request: Request, limit: int, slack: int = 0) -> AsyncGenerator[bytes, None]:
        """Refused unread if it declares too large a size, and cut off if it reaches one.

        `slack` is room beyond `limit` for the form that a file comes in. The caller must close the generator.
        """
        if int(request.headers.get("content-length", 0)) > limit + slack:
            raise too_large(limit)
        stream, size = request.stream(), 0
        try:
            while True:
                async with asyncio.timeout(self._stall_seconds):
                    if (chunk := await anext(stream, None)) is None:
                        return
                size += len(chunk)
                self.held_bytes += len(chunk)
                if size > limit + slack:
                    raise too_large(limit)
                if self.held_bytes > self._most_bytes:
                    raise Refusal(429, "The server is busy with other uploads. Try again in a moment.", 5)
                yield chunk
        except TimeoutError:
            raise Refusal(408, "The request's body stopped arriving. Send it again.") from None
        finally:
            self.held_bytes -= size
