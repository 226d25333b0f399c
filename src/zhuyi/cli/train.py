"""`zhuyi train`: its options, and its live display."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated

import typer

from zhuyi.cli import console
from zhuyi.errors import ZhuyiError

if TYPE_CHECKING:
    from zhuyi.training.events import Event, Monitor

_SECONDS_BETWEEN_LOG_LINES = 10


def train(
    data: Annotated[list[Path], typer.Argument(help="Files of pairs, or prefixes of two aligned files.")],
    source: console.SourceOption,
    target: console.TargetOption,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The model folder. By default, model-FROM-TO."),
    ] = None,
    valid: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Validation pairs. By default some are held out.")
    ] = None,
    test: Annotated[Path | None, typer.Option(metavar="DATA", help="Pairs to score at the end.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="10m", help="How long the whole command may take.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Train for this many updates, reproducibly.")] = None,
    both_ways: Annotated[bool, typer.Option("--both-ways", help="One model for both directions.")] = False,
    preset: Annotated[str | None, typer.Option(help="auto, or the paper's base or big.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="A file of settings.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting. May be repeated.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="By default, 1.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue or extend the run in DIR.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the model in DIR.")] = False,
    init: Annotated[str | None, typer.Option(metavar="MODEL", help="Fine-tune this model.")] = None,
    vectors: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[SIDE=]FILE", help="Word vectors to start from: for both sides, source or target."
        ),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="BERT_MODEL", help="Use this BERT's encoder.")
    ] = None,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Learn from this model's translations of DATA, a text."),
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="2,1", help="Each corpus's share of training, whatever its size.")
    ] = None,
    general: Annotated[
        Path | None, typer.Option(metavar="DATA", help="General pairs, to show what fine-tuning forgets.")
    ] = None,
    about: Annotated[str, typer.Option(metavar="TEXT", help="For the model's card: its use, credits.")] = "",
    device: console.DeviceOption = "auto",
    threads: console.ThreadsOption = None,
    encoding: console.EncodingOption = None,
    columns: console.ColumnsOption = None,
    separator: console.SeparatorOption = None,
    sheet: console.SheetOption = None,
) -> None:
    """Train a model on sentence pairs, or fine-tune one."""
    options = console.keywords(locals())
    started = monotonic()  # importing torch takes seconds
    if "OMP_WAIT_POLICY" not in os.environ:
        # By default a waiting thread spins for milliseconds. Beside a busy program, that takes the core from
        # the very thread that it waits for. This must be set before torch is imported.
        os.environ.setdefault("GOMP_SPINCOUNT", "500")
    import zhuyi.training
    from zhuyi.text.languages import parse_language
    from zhuyi.training.planning.speed import keep_freed_memory

    keep_freed_memory()
    options |= {
        "output": output or f"model-{parse_language(source)}-{parse_language(target)}",
        "settings": dict(map(_read_assignment, settings or [])),
        "vectors": _read_vector_files(vectors or []),
        "weights": _read_weights(weights),
    }
    with _display() as monitor:
        result = zhuyi.train(**options, monitor=monitor, spent=monotonic() - started)
    for score in result.scores if result.rank == 0 else ():
        print(score)


def _read_vector_files(arguments: list[str]) -> dict[str, str]:
    files = {}
    for argument in arguments:
        side, equals, path = argument.partition("=")
        if not equals or Path(argument).exists():
            side, path = "both", argument
        if side in files:
            raise ZhuyiError("--vectors names two files for one side. Give source=FILE and target=FILE.")
        files[side] = path
    return files


def _read_weights(text: str | None) -> list[float]:
    try:
        return [] if text is None else list(map(float, text.replace(":", ",").split(",")))
    except ValueError:
        raise ZhuyiError(f"--weights {text} is no list of numbers. Write one for each corpus: 2,1.") from None


def _read_assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ZhuyiError(f"--set {text} has no value. Write it as KEY=VALUE, such as dropout=0.2.")
    return key.strip().replace("-", "_"), value.strip().strip("\"'")


@contextmanager
def _display() -> Iterator["Monitor"]:
    """A bar on a terminal, and plain lines elsewhere. Scores are results, and are printed afterwards."""
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Bar

    from zhuyi.training import Progress, Score

    bar = Bar(
        BarColumn(bar_width=None),
        TextColumn("{task.description}"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        expand=True,
    )
    task = bar.add_task("preparing", total=1)
    is_terminal, logged_at = sys.stderr.isatty(), -float(_SECONDS_BETWEEN_LOG_LINES)

    def show(event: "Event") -> None:
        nonlocal logged_at
        if not isinstance(event, Progress | Score):
            console.note(str(event))
        elif isinstance(event, Progress) and is_terminal:
            bar.update(task, completed=event.fraction, description=str(event), refresh=True)
        elif isinstance(event, Progress) and event.seconds - logged_at >= _SECONDS_BETWEEN_LOG_LINES:
            logged_at = event.seconds
            console.note(str(event))

    with bar if is_terminal else nullcontext():
        yield show
