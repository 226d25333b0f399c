"""The `zhuyi` command: a thin shell over the Python API."""

import atexit
import gc
import importlib
import io
import sys
from typing import Annotated

import typer

from zhuyi import __version__
from zhuyi.cli.console import discard_output, leave_quietly, mark_texts, note
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import listening

_COMMANDS = ("translate", "train", "evaluate", "inspect", "serve")
_GROUPS = ("data", "models")
# New objects between collections. Starting up makes many and frees few, so Python's 700 only costs time.
_COLLECTION_THRESHOLD = 50_000


def _print_version(asked: bool) -> None:
    if asked:
        print(f"zhuyi {__version__}")
        raise typer.Exit


def _before_any_command(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    # Other threads' notices reach standard error too, as logging's last resort.
    context.with_resource(listening(note))


def make_app(asked: str = "") -> typer.Typer:
    """With the command that is asked for alone, if there is such a one: Typer is slow to build them all."""
    app = typer.Typer(
        help="Train a Transformer translator, translate text and files offline, and see its attention.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_before_any_command)
    for name in [asked] if asked in _COMMANDS + _GROUPS else _COMMANDS + _GROUPS:
        module = importlib.import_module(f"zhuyi.cli.{name}")
        if name in _GROUPS:
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def main() -> None:
    # Redirected output would otherwise take the locale's encoding, which may have no Chinese.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    gc.set_threshold(_COLLECTION_THRESHOLD)
    atexit.register(gc.freeze)  # spares a last collection
    arguments = mark_texts(sys.argv[1:])
    try:
        try:
            make_app(*arguments[:1])(arguments, prog_name="zhuyi", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except ZhuyiError as error:
        note(f"Error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        leave_quietly()
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        note(f"Error: {error.strerror or error}{place}. Check the path, its permissions and the disk.")
        discard_output()
        sys.exit(2)
