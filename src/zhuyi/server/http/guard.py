"""What stands round every route: the Host and Origin checks, protective headers, and errors as JSON."""

import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zhuyi.server.http.replies import ErrorShapes, Refusal, as_refusal

CONTENT_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": CONTENT_POLICY,
    "Referrer-Policy": "same-origin",  # under no-referrer, our own forms would come from the origin `null`
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """Keeps other web sites from using the server through a visitor's browser.

    A site can post to any address, which Origin gives away; or it can point its own name at this machine
    (DNS rebinding), which Host gives away. An IP address cannot be rebound, so any is accepted.
    """

    def __init__(
        self, app: ASGIApp, hosts: Sequence[str], origins: Sequence[str], shapes: ErrorShapes
    ) -> None:
        self._shapes = shapes
        self._app = app
        self._hosts = {"localhost", *(host.lower().rstrip(".") for host in hosts)}
        self._origins = set(origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        objection = self._objection(Headers(scope=scope))
        app = Refusal(403, objection).reply(self._shapes(scope["path"])) if objection else self._app
        await app(scope, receive, send_protected)

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin", "").lower()
        if not self._is_our_host(host):
            return f"This server does not answer to the name {host[:100]}. Start it with --allow-host NAME."
        if origin and origin.partition("://")[2] != host and not self._origins & {origin, "*"}:
            return f"Pages from {origin[:100]} may not use this server. Start it with --allow-origin ORIGIN."
        return None

    def _is_our_host(self, host: str) -> bool:
        try:
            name = (urlsplit(f"//{host}").hostname or "").rstrip(".")
            is_listed = self._hosts & {name, "*"} or name.endswith(".localhost")
            return bool(is_listed or ipaddress.ip_address(name))
        except ValueError:
            return False


class Errors:
    """Answers for whatever a route raises. Left to the framework, a failure's message would be logged."""

    def __init__(self, app: ASGIApp, shapes: ErrorShapes) -> None:
        self._shapes = shapes
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            refusal = as_refusal(error)
            reply = refusal.reply(self._shapes(scope["path"]))
            if Headers(scope=scope).get("sec-fetch-dest") == "document":  # a tab, which a person reads
                reply = PlainTextResponse(str(refusal), refusal.status, refusal.headers)
            await reply(scope, receive, send)
