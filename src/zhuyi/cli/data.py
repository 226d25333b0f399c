"""`zhuyi data`: check, clean, fetch and align corpora."""

import json
from pathlib import Path
from typing import Annotated

import typer

from zhuyi.cli import console
from zhuyi.corpus.pairs import USUAL_FAITHFULNESS, ReadOptions, counted
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import notify, warn

app = typer.Typer(help="Check, clean, fetch and align corpora.", no_args_is_help=True)


@app.command()
def check(
    data: console.DataArgument,
    source: console.SourceOption,
    target: console.TargetOption,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Write the cleaned pairs: .tsv, .jsonl or .xlsx.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the report as JSON, with every line.")
    ] = False,
    min_faithfulness: Annotated[
        float, typer.Option(min=0, max=1, help="Remove pairs whose sides agree less in meaning. 0 keeps all.")
    ] = USUAL_FAITHFULNESS,
    encoding: console.EncodingOption = None,
    columns: console.ColumnsOption = None,
    separator: console.SeparatorOption = None,
    sheet: console.SheetOption = None,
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
        notify(f"Wrote {counted(report.kept, 'pair')} to {output}.")
    if as_json:
        print(json.dumps(report.to_json(), ensure_ascii=False))
        return
    print(f"{counted(report.read, 'pair')} read, {report.kept:,} kept.")
    for language, lengths in zip(languages, (report.source_lengths, report.target_lengths), strict=True):
        print(f"{language.name}: median {lengths.median:,} characters, longest {lengths.longest:,}.")
    to_mend = ("numbers_differ", "placeholders_differ")  # these are kept, so the user needs every line
    print("\n".join(report.summary(in_full=to_mend)) or "Found nothing wrong.")


@app.command()
def get(
    corpus: Annotated[str, typer.Argument(help="Multi30k, or the name of an OPUS corpus such as Tatoeba.")],
    source: console.SourceOption,
    target: console.TargetOption,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The folder to put it in, instead of Zhuyi's own.")
    ] = None,
    release: Annotated[str, typer.Option(help="An OPUS release, such as v2023-04-12.")] = "latest",
) -> None:
    """Download a corpus, and print what to give other commands as DATA."""
    from zhuyi.corpus.download import get_corpus
    from zhuyi.text.languages import parse_language

    languages = parse_language(source), parse_language(target)
    for path in get_corpus(corpus, *languages, folder=output, release=release):
        print(path)


@app.command()
def align(
    original: Annotated[Path, typer.Argument(metavar="SOURCE", help="A document, or a folder of them.")],
    translation: Annotated[Path, typer.Argument(metavar="TARGET", help="Its translation.")],
    source: console.SourceOption,
    target: console.TargetOption,
    output: Annotated[
        Path, typer.Option("-o", "--output", help="The memory to write: .tmx, .tsv, .jsonl or .xlsx.")
    ],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the report as JSON, with all that was not paired.")
    ] = False,
    encoding: console.EncodingOption = None,
) -> None:
    """Make a translation memory from a document and its translation, and say what could not be paired."""
    from zhuyi.corpus.writing import check_memory_destination, write_memory
    from zhuyi.documents import aligning
    from zhuyi.text.languages import parse_language

    languages = parse_language(source), parse_language(target)
    check_memory_destination(output, (original, translation), overwrite=overwrite)
    result = aligning.align(original, translation, source=source, target=target, encoding=encoding)
    for message in (*result.failures, *result.warnings):
        warn(message)
    print(json.dumps(result.to_json(), ensure_ascii=False) if as_json else "\n".join(result.summary()))
    if not result.units:
        raise ZhuyiError(
            f"Nothing was paired, so {output} was not written. Check that {translation} is a translation "
            f"of {original}."
        )
    notify(f"Wrote {counted(write_memory(output, result.units, *languages), 'distinct pair')} to {output}.")
    if result.failures:
        raise ZhuyiError(
            f"It lacks {counted(len(result.failures), 'file')} that could not be read. See above."
        )
