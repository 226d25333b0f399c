"""What the commands share: common options, and standard streams that behave."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any, NoReturn

import typer

_RUNNING = "Running the model"
_QUIET_SECONDS = 1.0
_TEXT_WITH_DASH = re.compile(r"---|-+\s|-\d.*\s")
_TEXT_MARK = "\0"  # which no real argument can hold

SourceOption = Annotated[str, typer.Option("--from", metavar="LANG", help="The source language.")]
TargetOption = Annotated[str, typer.Option("--to", metavar="LANG", help="The target language.")]
OptionalSource = Annotated[str | None, typer.Option("--from", metavar="LANG", help="The source language.")]
OptionalTarget = Annotated[str | None, typer.Option("--to", metavar="LANG", help="The target language.")]
MODEL_HELP = "A model folder, an installed model's name, a Hugging Face id or a Hugging Face folder."
ModelOption = Annotated[str | None, typer.Option("--model", "-m", metavar="MODEL", help=MODEL_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
EngineOption = Annotated[
    str, typer.Option("--engine", help="auto, ctranslate2 or torch.", rich_help_panel=_RUNNING)
]
PrecisionOption = Annotated[
    str | None,
    typer.Option(
        "--precision", help="By default int8 on CTranslate2 and float32 on torch.", rich_help_panel=_RUNNING
    ),
]
DeviceOption = Annotated[
    str, typer.Option("--device", help="auto, cpu, cuda, cuda:N or mps.", rich_help_panel=_RUNNING)
]
ThreadsOption = Annotated[
    int | None, typer.Option("--threads", help="By default, one for each core.", rich_help_panel=_RUNNING)
]
PruneOption = Annotated[
    bool,
    typer.Option(
        "--prune/--no-prune",
        help="Skip the output tokens that the target language never uses.",
        rich_help_panel=_RUNNING,
    ),
]
BeamOption = Annotated[int | None, typer.Option("--beam", help="Hypotheses kept alive; 1 is greedy.")]
LengthPenaltyOption = Annotated[
    float | None, typer.Option("--length-penalty", help="Higher favours longer translations.")
]
GlossaryOption = Annotated[
    str | None, typer.Option("--glossary", metavar="FILE", help="Terms and the translations they must get.")
]
MemoryOption = Annotated[
    str | None, typer.Option("--memory", metavar="FILE", help="Past translations, reused where they match.")
]
LinesOption = Annotated[bool, typer.Option("--lines", help="Translate each line whole, unsplit.")]
ProtectOption = Annotated[
    bool,
    typer.Option(
        "--protect/--no-protect", help="Guard addresses, code and numbers, and retry faulty output."
    ),
]


def given(**options: Any) -> dict[str, Any]:
    """Those that the user gave. The others are left to the model's own settings."""
    return {name: value for name, value in options.items() if value is not None}


def note(notice: object) -> None:
    """Where notices end up. To give one, a command calls `notify` or `warn` like any other code."""
    print(notice, file=sys.stderr)


def discard_output() -> None:
    """Where it can no longer be written. Python would complain when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def leave_quietly() -> NoReturn:
    """After the reader of our output has gone."""
    discard_output()
    sys.exit(0)


def mark_texts(arguments: list[str]) -> list[str]:
    """Keeps a TEXT such as "- Open the door." from being read as an option. `as_typed` removes the mark."""
    if arguments[:1] != ["translate"]:
        return arguments
    return [_TEXT_MARK + word if _TEXT_WITH_DASH.match(word) else word for word in arguments]


def as_typed(argument: str) -> str:
    """Under an ASCII locale, Python hands over the bytes that it could not read as surrogates."""
    argument = argument.removeprefix(_TEXT_MARK)
    if argument.encode(errors="ignore").decode() == argument:
        return argument
    from zhuyi.text.encoding import decode

    return decode(os.fsencode(argument), name="The text").text


@contextmanager
def progress_bar(label: str, *, enabled: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function to call with how much is done, of how much. Only long work on a terminal shows."""
    started = time.monotonic()
    enabled = enabled and sys.stderr.isatty()
    bar = None

    def update(done: int, total: int | None) -> None:
        nonlocal bar
        if not enabled or time.monotonic() - started < _QUIET_SECONDS:
            return
        if bar is None:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            bar = stack.enter_context(
                Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            )
            bar.add_task(escape(label))
        bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield update
