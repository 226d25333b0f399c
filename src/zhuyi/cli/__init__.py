"""The `zhuyi` command: a thin shell over the Python API."""

import io
import logging
import sys
from typing import Annotated

import typer

from zhuyi import __version__
from zhuyi.cli import data, evaluate, inspect, models, serve, train, translate
from zhuyi.cli.console import discard_output, leave_quietly, mark_texts
from zhuyi.errors import ZhuyiError

app = typer.Typer(
    help="Train a Transformer translator, translate text and files offline, and see its attention.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(translate.translate)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(inspect.inspect)
app.command()(serve.serve)
app.add_typer(data.app, name="data")
app.add_typer(models.app, name="models")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"zhuyi {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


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
    try:
        try:
            app(mark_texts(sys.argv[1:]), prog_name="zhuyi", windows_expand_args=False)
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
