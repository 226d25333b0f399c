"""What the commands share: common options, and standard streams that behave."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

import zhuyi

_QUIET_SECONDS = 1.0
_TEXT_WITH_DASH = re.compile(r"---|-+\s|-\d.*\s")
_TEXT_MARK = "\0"  # which no real argument can hold


def as_typed(argument: str) -> str:
    """Under an ASCII locale, Python hands over the bytes that it could not read as surrogates."""
    argument = argument.removeprefix(_TEXT_MARK)
    if argument.encode(errors="ignore").decode() == argument:
        return argument
    from zhuyi.text.encoding import decode

    return decode(os.fsencode(argument), name="The text").text


_SOURCE = typer.Option("--from", metavar="LANG", parser=as_typed, help="The source language.")
_TARGET = typer.Option("--to", metavar="LANG", parser=as_typed, help="The target language.")
SourceOption = Annotated[str, _SOURCE]
TargetOption = Annotated[str, _TARGET]
OptionalSource = Annotated[str | None, _SOURCE]
OptionalTarget = Annotated[str | None, _TARGET]
DataArgument = Annotated[Path, typer.Argument(help="A file of pairs, or the prefix of two aligned files.")]
MODEL_HELP = "A model folder, an installed model's name, a Hugging Face id or a Hugging Face folder."
ModelOption = Annotated[str | None, typer.Option("--model", "-m", metavar="MODEL", help=MODEL_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
BeamOption = Annotated[int | None, typer.Option(help="Hypotheses kept alive; 1 is greedy.")]
LengthPenaltyOption = Annotated[float | None, typer.Option(help="Higher favours longer translations.")]
GlossaryOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="Terms and their translations. Of several, the first wins."),
]
MemoryOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="A file or folder of past translations. Of several, the first wins."),
]
LinesOption = Annotated[bool, typer.Option("--lines", help="Translate each line whole, unsplit.")]
ProtectOption = Annotated[
    bool, typer.Option(help="Guard addresses, code and numbers, and retry faulty output.")
]

_running = partial(typer.Option, rich_help_panel="Running the model")
EngineOption = Annotated[str, _running(help="auto, ctranslate2 or torch.")]
PrecisionOption = Annotated[str | None, _running(help="By default int8 on CTranslate2 and float32 on torch.")]
DeviceOption = Annotated[str, _running(help="auto, cpu, cuda, cuda:N or mps.")]
ThreadsOption = Annotated[int | None, _running(help="By default, one for each core.")]
PruneOption = Annotated[bool, _running(help="Skip the output tokens that the source makes unlikely.")]

_reading = partial(typer.Option, rich_help_panel="Reading pairs")
EncodingOption = Annotated[str | None, _reading(help="Such as gb18030 or cp1252. Detected if not given.")]
ColumnsOption = Annotated[
    str | None, _reading(help="Source and target columns, by number or heading, as in 2,3.")
]
SeparatorOption = Annotated[str | None, _reading(help="What stands between columns, such as ; or tab.")]
SheetOption = Annotated[str | None, _reading(help="The sheet of a workbook, by name or number.")]


def keywords(options: dict[str, Any], *, but: tuple[str, ...] = ()) -> dict[str, Any]:
    """For the Python function of a command, whose `options` are its `locals()` on entry.

    An option that was not given is left to the function's default, or to the model's own settings.
    """
    options = {name: value for name, value in options.items() if name not in but}
    if "lines" in options:
        options["split_sentences"] = not options.pop("lines")
    if "sheet" in options:
        reading = map(options.pop, ("encoding", "columns", "separator", "sheet"))
        options["reading"] = zhuyi.ReadOptions(*reading)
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
