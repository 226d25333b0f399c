"""The web application: the routes, the pages, and what stands round them."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from zhuyi import __version__
from zhuyi.server.http.guard import CONTENT_POLICY, Errors, Guard
from zhuyi.server.http.openapi import SCHEMAS
from zhuyi.server.http.replies import Error, json_reply
from zhuyi.server.protocols.deepl import deeplx, documents, glossaries, texts
from zhuyi.server.protocols.deepl.schemas import Message
from zhuyi.server.protocols.libretranslate import routes as libretranslate
from zhuyi.server.service.service import Service

PROTOCOLS = (libretranslate.router, texts.router, documents.router, glossaries.router, deeplx.router)
_STATIC = Path(__file__).parent / "static"
# The Windows registry may call these plain text, and a browser then refuses them.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_DOCS_POLICY = f"{CONTENT_POLICY}; img-src 'self' data:"  # Swagger UI's style sheet holds its icons
_SUMMARY = "LibreTranslate's and DeepL's APIs, with warnings, word alignments and the attention inspector."


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Zhuyi",
        version=__version__,
        description=_SUMMARY,
        openapi_url=None,  # which also turns off FastAPI's own pages: they load scripts from the internet
        telemetry={"tracing": False, "logs": False},  # its traces would hold query strings
        exception_handlers={HTTPException: _no_such_route},
    )
    app.state.service = service
    origins = [origin.lower().rstrip("/") for origin in service.options.allowed_origins]
    app.add_middleware(Errors, shapes=_error_shape)  # each later one stands outside the earlier
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST", "PUT", "PATCH", "DELETE"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "Content-Disposition"],
        )
    app.add_middleware(Guard, hosts=service.options.allowed_hosts, origins=origins, shapes=_error_shape)
    for router in PROTOCOLS:
        app.include_router(router)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(_STATIC / "docs/swagger.html", headers={"Content-Security-Policy": _DOCS_POLICY})

    @app.get("/spec", include_in_schema=False)  # LibreTranslate's name for it
    @app.get("/openapi.json", include_in_schema=False)
    async def description() -> Response:
        return json_reply(app.openapi() | {"components": {"schemas": SCHEMAS}})

    @app.get("/favicon.ico", include_in_schema=False)
    async def icon() -> Response:
        return FileResponse(_STATIC / "icon.svg")

    for extension, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, extension)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


def _error_shape(path: str) -> type[Error | Message]:
    return Message if path.startswith(("/v1/", "/v2/", "/v3/")) else Error


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    message = f"{error.detail}. /docs lists the routes and their methods."
    return json_reply(_error_shape(request.scope["path"])(message), error.status_code, error.headers)
