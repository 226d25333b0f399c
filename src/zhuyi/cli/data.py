"""`zhuyi data`: check, clean and fetch corpora. Also the options of every command that reads pairs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from zhuyi.cli.console import SourceOption, TargetOption, note
from zhuyi.corpus.pairs import USUAL_FAITHFULNESS, ReadOptions, counted

app = typer.Typer(help="Check, clean and fetch corpora.", no_args_is_help=True)

_PANEL = "Reading pairs"

EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding", help="Such as gb18030 or cp1252. Detected if not given.", rich_help_panel=_PANEL
    ),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        help="Source and target columns, by number or heading, as in 2,3.",
        rich_help_panel=_PANEL,
    ),
]
SeparatorOption = Annotated[
    str | None,
    typer.Option(
        "--separator", help="What stands between columns, such as ; or tab.", rich_help_panel=_PANEL
    ),
]
SheetOption = Annotated[
    str | None,
    typer.Option("--sheet", help="The sheet of a workbook, by name or number.", rich_help_panel=_PANEL),
]


@app.command()
def check(
    data: Annotated[Path, typer.Argument(help="A file of pairs, or the prefix of two aligned files.")],
    source: SourceOption,
    target: TargetOption,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Write the cleaned pairs here, as .tsv or .jsonl.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the report as JSON, with every line.")
    ] = False,
    min_faithfulness: Annotated[
        float, typer.Option(min=0, max=1, help="Remove pairs whose sides agree less in meaning. 0 keeps all.")
    ] = USUAL_FAITHFULNESS,
    encoding: EncodingOption = None,
    columns: ColumnsOption = None,
    separator: SeparatorOption = None,
    sheet: SheetOption = None,
) -> None:
    """Report what is wrong with a corpus, with line numbers, and write the pairs that training would keep."""
    from zhuyi.corpus.cleaning.cleaner import clean_pairs
    from zhuyi.corpus.readers.reading import read_pairs
    from zhuyi.corpus.writing import check_destination, write_pairs
    from zhuyi.text.languages import parse_language

    languages = parse_language(source), parse_language(target)
    options = ReadOptions(encoding=encoding, columns=columns, separator=separator, sheet=sheet)
    if output:
        check_destination(output, data, *languages, overwrite=overwrite)
    pairs = read_pairs(data, *languages, options=options)
    cleaned = clean_pairs(pairs, *languages, thorough=True, min_faithfulness=min_faithfulness)
    report = cleaned.report
    if output:
        write_pairs(output, cleaned.pairs, *languages)
        note(f"Wrote {counted(report.kept, 'pair')} to {output}.")
    if as_json:
        print(json.dumps(report.to_json(), ensure_ascii=False))
        return
    print(f"{counted(report.read, 'pair')} read, {report.kept:,} kept.")
    for language, lengths in zip(languages, (report.source_lengths, report.target_lengths), strict=True):
        print(f"{language.name}: median {lengths.median:,} characters, longest {lengths.longest:,}.")
    print("\n".join(report.summary()) or "Found nothing wrong.")


@app.command()
def get(
    corpus: Annotated[str, typer.Argument(help="Multi30k, or the name of an OPUS corpus such as Tatoeba.")],
    source: SourceOption,
    target: TargetOption,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The folder to put it in, instead of Zhuyi's own.")
    ] = None,
    release: Annotated[
        str, typer.Option("--release", help="An OPUS release, such as v2023-04-12.")
    ] = "latest",
) -> None:
    """Download a corpus, and print what to give other commands as DATA."""
    from zhuyi.corpus.download import get_corpus
    from zhuyi.text.languages import parse_language

    languages = parse_language(source), parse_language(target)
    for path in get_corpus(corpus, *languages, folder=output, release=release):
        print(path)
