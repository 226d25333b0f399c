"""`zhuyi translate`: its options."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import zhuyi
from zhuyi.cli import console
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import is_device
from zhuyi.support.notices import notify

_sampling = partial(typer.Option, rich_help_panel="Sampling")
_INPUT_AND_OUTPUT = (
    "texts",
    "input_path",
    "output",
    "overwrite",
    "resume",
    "as_json",
    "strict",
    "strict_doubts",
    "encoding",
    "bilingual",
    "columns",
    "report",
)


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
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace outputs, but keep corrections.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with an interrupted text file.")] = False,
    lines: console.LinesOption = False,
    bilingual: Annotated[
        bool, typer.Option("--bilingual", help="Keep the source beside its translation.")
    ] = False,
    columns: Annotated[
        str | None, typer.Option(metavar="NAMES", help="A table's columns to translate, such as title,C,4.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print an object for each line, TEXT or passage.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write what needs a look, as .html, .xlsx or .json.")
    ] = None,
    glossary: console.GlossaryOption = None,
    memory: console.MemoryOption = None,
    protect: console.ProtectOption = True,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if a check fails.")] = False,
    strict_doubts: Annotated[
        bool, typer.Option("--strict-doubts", help="Exit with 1 on any warning, doubts and omissions too.")
    ] = False,
    beam: console.BeamOption = None,
    length_penalty: console.LengthPenaltyOption = None,
    n_best: Annotated[int, typer.Option("--n-best", help="Give this many translations of each line.")] = 1,
    sample: Annotated[bool, _sampling("--sample", help="Draw translations at random.")] = False,
    temperature: Annotated[float | None, _sampling(help="Lower is safer, higher more varied.")] = None,
    top_k: Annotated[int | None, _sampling(help="Draw from this many likeliest tokens.")] = None,
    top_p: Annotated[
        float | None, _sampling(help="Draw from the likeliest tokens up to this probability.")
    ] = None,
    seed: Annotated[int | None, _sampling(help="Makes the samples repeatable.")] = None,
    engine: console.EngineOption = "auto",
    precision: console.PrecisionOption = None,
    device: console.DeviceOption = "auto",
    threads: console.ThreadsOption = None,
    prune: console.PruneOption = True,
    encoding: console.EncodingOption = None,
) -> None:
    """Translate text, standard input, a file or a folder."""
    options = console.keywords(locals(), but=_INPUT_AND_OUTPUT)
    from zhuyi.cli.translate_io import Session
    from zhuyi.translation.results import ESTIMATES

    if texts and input_path:
        raise ZhuyiError("Give either TEXT or -i, not both.")
    input_path = None if str(input_path) == "-" else input_path
    tables = [*(glossary or ()), *(memory or ())]
    output_path = _output_path(output, input_path, tables, reads_stdin=not (texts or input_path))
    if resume and not (input_path and output_path):
        raise ZhuyiError("--resume goes on from one file to another. Give both -i and -o, or leave it out.")
    overwrite = overwrite or bool(output_path and is_device(output_path))
    if texts and encoding:
        notify("--encoding has no effect on TEXT: it is for files and standard input.")
    if seed is not None and not sample:
        notify("--seed has no effect without --sample: search is not random.")
    if bilingual and (as_json or n_best > 1):
        raise ZhuyiError("--bilingual does not go with --json or --n-best. Leave one of them out.")
    if columns and not input_path:
        raise ZhuyiError("--columns is for a table. Give its file with -i.")
    if report:
        _check_report(report, output_path, input_path, tables, overwrite)
    translator = zhuyi.load(**options)
    names = tuple(map(str.strip, columns.split(","))) if columns else ()
    session = Session(
        translator, output_path, overwrite, as_json, n_best, encoding, resume, bilingual, names, report
    )
    try:
        if texts:
            session.translate_arguments(list(map(console.as_typed, texts)))
        elif input_path is None:
            session.translate_standard_input()
        else:
            session.translate_path(input_path)
        session.write_report()
    except BrokenPipeError:  # typer would exit with 1, which here means warnings
        console.leave_quietly()
    if memory:
        notify(f"Reused from the memory: {translator.memory_matches:,}.")
    fails = session.warned if strict_doubts else strict and session.warned.difference(ESTIMATES)
    raise typer.Exit(2 if session.failures else 1 if fails else 0)


def _check_report(
    report: Path, output: Path | None, source: Path | None, tables: list[str], overwrite: bool
) -> None:
    from zhuyi.documents.review.report import is_a_report, report_writer

    report_writer(report.suffix)
    if report.resolve() in (Path(each).resolve() for each in (output, source, *tables) if each):
        raise ZhuyiError(f"{report} is the output or an input. Name another file with --report.")
    if source and report.resolve().is_relative_to(source.resolve()):
        raise ZhuyiError(f"{report} is in the input folder, and would be translated. Put it elsewhere.")
    if report.is_dir() or (report.exists() and not overwrite and not is_a_report(report)):
        raise ZhuyiError(f"{report} exists. Add --overwrite to replace it, or name another with --report.")


def _output_path(
    output: str | None, input_path: Path | None, tables: list[str], *, reads_stdin: bool
) -> Path | None:
    """None for standard output. Refuses whatever this command also reads."""
    if output is None or output in ("-", "/dev/stdout"):
        return None
    path = Path(output)
    if input_path and input_path.is_file() and (output.endswith(("/", os.sep)) or path.is_dir()):
        path /= input_path.name
    if path.is_file():
        read = [Path(file).stat() for file in (input_path, *tables) if file and Path(file).exists()]
        if reads_stdin and sys.stdin:
            read.append(os.fstat(sys.stdin.fileno()))
        if any(os.path.samestat(path.stat(), status) for status in read):
            raise ZhuyiError(f"{path} is an input, which is never written over. Name another file with -o.")
    return path
