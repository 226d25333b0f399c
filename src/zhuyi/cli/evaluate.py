"""`zhuyi evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zhuyi.cli import console
from zhuyi.cli.data import ColumnsOption, EncodingOption, SeparatorOption, SheetOption

if TYPE_CHECKING:
    from zhuyi.evaluation import Scores


def evaluate(
    data: Annotated[Path, typer.Argument(help="A file of pairs, or the prefix of two aligned files.")],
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
    encoding: EncodingOption = None,
    columns: ColumnsOption = None,
    separator: SeparatorOption = None,
    sheet: SheetOption = None,
) -> None:
    """Score models or files of translations with BLEU and chrF, and test their differences."""
    import zhuyi

    with console.progress_bar("Translating") as progress:
        systems = zhuyi.evaluate(
            data,
            source=source,
            target=target,
            models=models or (),
            hypotheses=hypotheses or (),
            reading=zhuyi.ReadOptions(encoding, columns, separator, sheet),
            progress=progress,
            engine=engine,
            precision=precision,
            device=device,
            threads=threads,
            prune=prune,
            glossary=glossary,
            memory=memory,
            split_sentences=not lines,
            protect=protect,
            **console.given(beam=beam, length_penalty=length_penalty),
        )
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
