"""`zhuyi evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import zhuyi
from zhuyi.cli import console

if TYPE_CHECKING:
    from zhuyi.evaluation import Scores


def evaluate(
    data: console.DataArgument,
    source: console.SourceOption,
    target: console.TargetOption,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="MODEL", help="A model to score. May be repeated."),
    ] = None,
    hypotheses: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Translations, a line for each pair. May be repeated."),
    ] = None,
    as_json: console.JsonOption = False,
    lines: console.LinesOption = False,
    glossary: console.GlossaryOption = None,
    memory: console.MemoryOption = None,
    protect: console.ProtectOption = True,
    beam: console.BeamOption = None,
    length_penalty: console.LengthPenaltyOption = None,
    engine: console.EngineOption = "auto",
    precision: console.PrecisionOption = None,
    device: console.DeviceOption = "auto",
    threads: console.ThreadsOption = None,
    prune: console.PruneOption = True,
    encoding: console.EncodingOption = None,
    columns: console.ColumnsOption = None,
    separator: console.SeparatorOption = None,
    sheet: console.SheetOption = None,
) -> None:
    """Score models or files of translations with BLEU and chrF, and test their differences."""
    options = console.keywords(locals(), but=("as_json",))
    with console.progress_bar("Translating") as progress:
        systems = zhuyi.evaluate(**options, progress=progress)
    print(
        json.dumps(list(map(asdict, systems)), ensure_ascii=False, indent=2) if as_json else _table(systems)
    )


def _table(systems: list["Scores"]) -> str:
    width = max(len("System"), *(len(system.name) for system in systems))
    heading = f"{'System':<{width}}  {'BLEU (95%)':>13}  {'chrF (95%)':>13}"
    rows = [heading + ("  BLEU against the first" if len(systems) > 1 else "")]
    for system in systems:
        row = f"{system.name:<{width}}  {system.bleu:6.2f} ± {system.bleu_interval:4.2f}"
        row += f"  {system.chrf:6.2f} ± {system.chrf_interval:4.2f}"
        rows.append(f"{row}  {system.verdict} (p = {system.bleu_p_value:.3f})" if system.verdict else row)
    return "\n".join([*rows, "", f"BLEU: {systems[0].bleu_signature}", f"chrF: {systems[0].chrf_signature}"])
