"""The `zhuyi` command: a thin shell over the Python API."""

import atexit
import gc
import importlib
import io
import logging
import sys
from typing import Annotated

import typer

from zhuyi import __version__
from zhuyi.cli.console import discard_output, leave_quietly, mark_texts
from zhuyi.errors import ZhuyiError

_COMMANDS = ("translate", "train", "evaluate", "inspect", "serve")
_GROUPS = ("data", "models")
# New objects between collections. Starting up makes many and frees few, so Python's 700 only costs time.
_COLLECTION_THRESHOLD = 50_000


def _print_version(asked: bool) -> None:
    if asked:
        print(f"zhuyi {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _make_app(asked: str = "") -> typer.Typer:
    """With the command that is asked for alone, if there is such a one: Typer is slow to build them all."""
    app = typer.Typer(
        help="Train a Transformer translator, translate text and files offline, and see its attention.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in [asked] if asked in _COMMANDS + _GROUPS else _COMMANDS + _GROUPS:
        module = importlib.import_module(f"zhuyi.cli.{name}")
        if name in _GROUPS:
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def __getattr__(name: str) -> typer.Typer:
    if name == "app":
        return _make_app()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _CurrentStandardError(logging.Handler):
    """Looks up sys.stderr each time, because a live display replaces it to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def main() -> None:
    # Redirected output would otherwise take the locale's encoding, which may have no Chinese.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    logging.getLogger("zhuyi").addHandler(_CurrentStandardError(logging.WARNING))
    gc.set_threshold(_COLLECTION_THRESHOLD)
    atexit.register(gc.freeze)  # spares a last collection
    arguments = mark_texts(sys.argv[1:])
    try:
        try:
            _make_app(*arguments[:1])(arguments, prog_name="zhuyi", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except ZhuyiError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        leave_quietly()
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        print(
            f"Error: {error.strerror or error}{place}. Check the path, its permissions and the disk.",
            file=sys.stderr,
        )
        discard_output()
        sys.exit(2)
