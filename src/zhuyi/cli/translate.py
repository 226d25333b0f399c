"""`zhuyi translate`: its options."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from zhuyi.cli import console
from zhuyi.cli.data import EncodingOption
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import is_device
from zhuyi.support.notices import notify

_SAMPLING = "Sampling"


def translate(
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="With none, and no -i: standard input.")
    ] = None,
    model: console.ModelOption = None,
    source: console.OptionalSource = None,
    target: console.OptionalTarget = None,
    input_path: Annotated[
        Path | None,
        typer.Option("--input", "-i", readable=False, help="A text file, a document or a folder."),
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="PATH", help="Where to write the translation.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing output files.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with an interrupted text file.")] = False,
    lines: console.LinesOption = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print an object for each line or TEXT.")] = False,
    glossary: console.GlossaryOption = None,
    memory: console.MemoryOption = None,
    protect: console.ProtectOption = True,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a warning.")] = False,
    beam: console.BeamOption = None,
    length_penalty: console.LengthPenaltyOption = None,
    n_best: Annotated[int, typer.Option("--n-best", help="Give this many translations of each line.")] = 1,
    sample: Annotated[
        bool, typer.Option("--sample", help="Draw translations at random.", rich_help_panel=_SAMPLING)
    ] = False,
    temperature: Annotated[
        float | None, typer.Option(help="Lower is safer, higher more varied.", rich_help_panel=_SAMPLING)
    ] = None,
    top_k: Annotated[
        int | None, typer.Option(help="Draw from this many likeliest tokens.", rich_help_panel=_SAMPLING)
    ] = None,
    top_p: Annotated[
        float | None,
        typer.Option(
            help="Draw from the likeliest tokens up to this probability.", rich_help_panel=_SAMPLING
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Makes the samples repeatable.", rich_help_panel=_SAMPLING)
    ] = None,
    engine: console.EngineOption = "auto",
    precision: console.PrecisionOption = None,
    device: console.DeviceOption = "auto",
    threads: console.ThreadsOption = None,
    prune: console.PruneOption = True,
    encoding: EncodingOption = None,
) -> None:
    """Translate text, standard input, a file or a folder."""
    from zhuyi.cli.translate_io import Session
    from zhuyi.translation import load

    if texts and input_path:
        raise ZhuyiError("Give either TEXT or -i, not both.")
    output_path = _output_path(output, input_path, [glossary, memory], reads_stdin=not texts)
    if resume and (output_path is None or input_path is None or str(input_path) == "-"):
        raise ZhuyiError("--resume goes on from one file to another. Give both -i and -o, or leave it out.")
    overwrite = overwrite or bool(output_path and is_device(output_path))
    if texts and encoding:
        notify("--encoding has no effect on TEXT: it is for files and standard input.")
    if seed is not None and not sample:
        notify("--seed has no effect without --sample: search is not random.")
    translator = load(
        model,
        source=source and console.as_typed(source),
        target=target and console.as_typed(target),
        engine=engine,
        precision=precision,
        device=device,
        threads=threads,
        prune=prune,
        glossary=glossary,
        memory=memory,
        split_sentences=not lines,
        protect=protect,
        n_best=n_best,
        sample=sample,
        **console.given(beam=beam, length_penalty=length_penalty),
        **console.given(temperature=temperature, top_k=top_k, top_p=top_p, seed=seed),
    )
    session = Session(translator, output_path, overwrite, as_json, n_best, encoding, resume)
    try:
        if texts:
            session.translate_arguments(list(map(console.as_typed, texts)))
        elif input_path is None or str(input_path) == "-":
            session.translate_standard_input()
        else:
            session.translate_path(input_path)
    except BrokenPipeError:  # typer would exit with 1, which here means warnings
        console.leave_quietly()
    if memory:
        notify(f"Reused from the memory: {translator.memory_matches:,}.")
    raise typer.Exit(2 if session.failures else 1 if strict and session.warnings else 0)


def _output_path(
    output: str | None, input_path: Path | None, tables: list[str | None], *, reads_stdin: bool
) -> Path | None:
    """None for standard output. Refuses whatever this command also reads."""
    if output is None or output in ("-", "/dev/stdout"):
        return None
    path, has_path = Path(output), input_path is not None and str(input_path) != "-"
    if input_path and has_path and input_path.is_file() and (output.endswith(("/", os.sep)) or path.is_dir()):
        path /= input_path.name
    if path.is_file():
        read = [Path(table).stat() for table in tables if table and Path(table).exists()]
        if reads_stdin and not has_path and sys.stdin:
            read.append(os.fstat(sys.stdin.fileno()))
        if any(os.path.samestat(path.stat(), status) for status in read):
            raise ZhuyiError(f"{path} is an input, which is never written over. Name another file with -o.")
    return path
