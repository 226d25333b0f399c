"""`zhuyi serve`: its options."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from zhuyi.cli import console
from zhuyi.errors import require_extra
from zhuyi.server.options import ServerOptions
from zhuyi.support.limits import MAX_FILE_BYTES, MEGABYTE
from zhuyi.support.notices import notify

_reference = partial(typer.Option, rich_help_panel="Your own words")
_access = partial(typer.Option, rich_help_panel="Access")
_limit = partial(typer.Option, min=1, rich_help_panel="Limits")


def serve(
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            metavar="MODEL",
            help=f"{console.MODEL_HELP} Repeat it for more. By default, the built-in and installed models.",
        ),
    ] = None,
    memory: Annotated[
        list[str] | None,
        _reference(
            metavar="PATH", help="Past translations, reused where they match. Repeat it; the first wins."
        ),
    ] = None,
    glossary: Annotated[
        list[str] | None,
        _reference(
            metavar="FILE", help="Terms and the translations they must get. Repeat it; the first wins."
        ),
    ] = None,
    suggestions: Annotated[
        Path | None,
        _reference(metavar="FILE", help="Save people's corrections here, as JSON Lines, and use them."),
    ] = None,
    keep_glossaries: Annotated[
        Path | None, _reference(metavar="FILE", help="Save here the glossaries that DeepL's clients upload.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 5000,
    api_key: Annotated[
        str | None, _access(metavar="KEY", envvar="ZHUYI_API_KEY", help="Require this key.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, _access(metavar="NAME", help="Another name for this server.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, _access(metavar="ORIGIN", help="A web site that may use the API.")
    ] = None,
    char_limit: Annotated[int, _limit(help="Characters in one text.")] = ServerOptions.char_limit,
    file_limit: Annotated[
        int, _limit(max=MAX_FILE_BYTES // MEGABYTE, help="MB in one file.")
    ] = ServerOptions.file_bytes // MEGABYTE,
    max_requests: Annotated[
        int, _limit(help="Texts in hand at once; more get 429.")
    ] = ServerOptions.max_requests,
    beam: console.BeamOption = None,
    engine: console.EngineOption = "auto",
    precision: console.PrecisionOption = None,
    device: console.DeviceOption = "auto",
    threads: console.ThreadsOption = None,
    prune: console.PruneOption = True,
) -> None:
    """Serve a web page, and the APIs of LibreTranslate and DeepL."""
    for module in ("fastapi", "uvicorn", "python_multipart", "fastapi_swagger"):
        require_extra("serve", module, "The server")
    import socket

    from zhuyi.engines import open_engine
    from zhuyi.models.store.lookup import BUILTIN
    from zhuyi.server import listener
    from zhuyi.server.service.served_models import ServedModels
    from zhuyi.server.service.service import Service
    from zhuyi.support.hardware import thread_count

    with listener.bind(host, port) as bound:
        is_local = listener.is_local(bound)
        own_names = [] if ":" in host else [host] if is_local else [host, socket.gethostname()]
        options = ServerOptions(
            api_key=api_key,
            allowed_hosts=[*own_names, *(allow_host or ())],
            allowed_origins=allow_origin or (),
            memories=memory or (),
            glossaries=glossary or (),
            kept_glossaries=keep_glossaries and keep_glossaries.expanduser(),
            suggestions=suggestions and suggestions.expanduser(),
            char_limit=char_limit,
            file_bytes=file_limit * MEGABYTE,
            max_requests=max_requests,
        )
        opener = partial(
            open_engine, engine=engine, precision=precision, device=device, threads=threads, prune=prune
        )
        served = ServedModels(
            models or (), opener, thread_count(threads), {} if beam is None else {"beam": beam}
        )
        service = Service(served, options)
        server = listener.http_server(service)
        names = ("builtin" if model.path == BUILTIN else model.settings.name for model in served.models)
        notify(f"Models: {', '.join(names)}.")
        if not models and len(served.models) == 1:
            notify("For larger models and other languages, see: zhuyi models pull -h")
        if not is_local and api_key is None:
            notify("Anyone who can reach this machine can use it. To limit that, add --api-key.")
        notify(f"Serving at {listener.url_of(bound)} (the API is at /docs). Ctrl-C stops it.")
        listener.run(server, service, bound)
