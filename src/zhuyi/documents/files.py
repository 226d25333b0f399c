"""Translating a file, or a document held in memory."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from zhuyi.documents.formats.prose.text import translate_stream
from zhuyi.documents.formats.structured import UNSUPPORTED, refuse_by_content
from zhuyi.documents.formats.table import EXTENSIONS, FORMATS, TEXT, Format, format_of
from zhuyi.documents.reruns.earlier import has_record
from zhuyi.documents.reruns.guarding import check_unedited, exclusively, file_digest
from zhuyi.documents.reruns.job import Job, Options
from zhuyi.documents.reruns.recalling import Corrections, reviewed_in
from zhuyi.documents.reruns.record import record_drafts, recorded_drafts
from zhuyi.documents.reruns.rendering import Renderer
from zhuyi.documents.results import FileResult, FileWarning, PassageResult
from zhuyi.documents.segments.draft import DocumentTranslator, Draft, Layout, MergeError, Progress
from zhuyi.documents.segments.finishing import finish
from zhuyi.documents.segments.pieces import spell
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.files import PathLike, atomic_file, is_device
from zhuyi.text.encoding import open_binary, read_whole

_FOR_REVIEW = (".xlf", ".xliff")


def translate_bytes(
    translator: DocumentTranslator,
    data: bytes,
    name: str,
    *,
    encoding: str | None = None,
    progress: Progress | None = None,
    bilingual: bool = False,
    columns: Sequence[str] = (),
) -> tuple[bytes, FileResult]:
    """Translate a document in memory. The extension of `name` gives its format. A PDF becomes Markdown."""
    limits.check_file_size(len(data), name)
    file_format = format_of(name)
    layout = Layout(bilingual, tuple(columns), Path(file_format.output_name(Path(name))).suffix)
    _check_layout(name, file_format, layout)
    if file_format is TEXT:
        stream, output = BytesIO(data), BytesIO()
        refuse_by_content(name, stream)
        lines: list[PassageResult] = []
        result = translate_stream(
            translator, stream, output, name, encoding, progress, bilingual=bilingual, note=lines.append
        )
        return output.getvalue(), replace(result, passages=tuple(lines))
    return _translate(Draft(name, translator, encoding, layout), data, progress)


def translate_html(translator: DocumentTranslator, markup: str) -> str:
    """Translate a page or a fragment of one."""
    return html_with_warnings(translator, markup)[0]


def html_with_warnings(translator: DocumentTranslator, markup: str) -> tuple[str, list[FileWarning]]:
    from zhuyi.documents.formats.prose.html import HtmlReader

    draft = Draft("The HTML", translator, output_encoding="utf-8")
    with limits.counting(draft.name, "Translate it in parts."):
        limits.spend_on_source(markup)
        page = HtmlReader(draft).read(markup)
    draft.translate(None)
    return spell(page), draft.warnings


def translate_file(
    translator: DocumentTranslator,
    source_path: PathLike,
    output_path: PathLike,
    *,
    overwrite: bool = False,
    encoding: str | None = None,
    progress: Progress | None = None,
    resume: bool = False,
    bilingual: bool = False,
    columns: Sequence[str] = (),
    details: bool = False,
) -> FileResult:
    """Translate one file, in the format that its extension names. An `.xlf` output is for a reviewer.

    An output of an earlier run is updated, and keeps a person's corrections. Any other is replaced only with
    `overwrite`. `progress` is called with how much is done, and of how much. With `resume`, plain text goes
    on from where it was interrupted. `bilingual` keeps the source beside its translation, and `columns` are
    those of a table that are to be translated. With `details`, the result has plain text's passages too.
    """
    source, layout = Path(source_path), Layout(bilingual, tuple(columns))
    _check_layout(str(source), format_of(source), layout)
    options = Options(layout, encoding, progress, overwrite, resume, details)
    return write_translation(translator, source, Path(output_path), options)


def write_translation(
    translator: DocumentTranslator,
    source: Path,
    output: Path,
    options: Options,
    corrections: Corrections | None = None,
) -> FileResult:
    """`corrections` are a whole folder's. Without them, the output's own are found."""
    file_format = format_of(source)
    with open_binary(source) as stream:
        output = output / file_format.output_name(source) if output.is_dir() else output
        extension = output.suffix.lower()
        is_for_review = extension in _FOR_REVIEW and extension not in file_format.extensions
        _check_output(source, output, file_format, is_for_review, options.overwrite)
        if file_format is TEXT:
            refuse_by_content(str(source), stream)
        with exclusively(output):
            if not (file_format.merges or is_for_review):
                return Job(translator, source, output, options, corrections).run(stream)
            before, drafts = file_digest(output), set() if is_for_review else recorded_drafts(output)
            corrections = corrections or Corrections.of(translator, reviewed_in(output, translator))
            with atomic_file(output) as file:
                if is_for_review:
                    content, result = _for_review(translator, corrections, source, stream, options)
                else:
                    layout = replace(options.layout, extension=extension)
                    draft = Draft(str(source), corrections.translator, options.encoding, layout)
                    draft.previous_name, draft.own_drafts = str(output), drafts
                    data = read_whole(stream, name=str(source))
                    content, result = _merge(draft, data, output, options.overwrite, options.progress)
                file.write(content)
                check_unedited(output, before, file)
            if not is_device(output):
                record_drafts(output, source, drafts)
    return replace(result, output=output)


def _for_review(
    translator: DocumentTranslator, corrections: Corrections, source: Path, stream: BinaryIO, options: Options
) -> tuple[bytes, FileResult]:
    from zhuyi.documents.review.xliff import as_xliff

    if options.layout.bilingual or options.resume:
        raise ZhuyiError("--bilingual and --resume do not go with an XLIFF output. Leave them out.")
    renderer = Renderer(translator, corrections.translator, source, stream, options.layout, options.encoding)
    passages: list[PassageResult] = []
    result = renderer.render(BytesIO(), lambda *_: None, passages.append, options.progress)
    result = replace(result, encoding="utf-8", passages=tuple(passages))
    return as_xliff(result, *renderer.languages), result


def _check_layout(name: str, file_format: Format, layout: Layout) -> None:
    for option, is_given, rows in (
        ("--bilingual", layout.bilingual, [row for row in FORMATS if row.bilingual]),
        ("--columns", bool(layout.columns), [row for row in FORMATS if row.has_columns]),
    ):
        if is_given and file_format not in rows:
            extensions = ", ".join(row.extensions[0] for row in rows)
            raise ZhuyiError(f"{option} is for {extensions} files, which {name} is not. Leave it out.")


def _is_honest(extension: str, file_format: Format) -> bool:
    """Whether a file of this format may bear `extension`, without passing for something else."""
    if extension in file_format.extensions + TEXT.extensions:
        return True
    if file_format is TEXT and extension in (".csv", ".tsv"):  # lines of text are a table of one column
        return True
    return extension not in EXTENSIONS and extension not in UNSUPPORTED


def _check_output(
    source: Path, output: Path, file_format: Format, is_for_review: bool, overwrite: bool
) -> None:
    extension = output.suffix.lower()
    if file_format.becomes and not is_for_review:
        if extension not in file_format.becomes:
            raise ZhuyiError(
                f"{source} can't be written as {output}. "
                f"Give the output one of {', '.join(file_format.becomes)}."
            )
    elif not is_for_review and not _is_honest(extension, file_format):
        raise ZhuyiError(
            f"A translation keeps its format, so {source} can't be written as {output}. "
            "Give the output the input's extension, or .xlf for a reviewer."
        )
    if not output.exists():
        return
    if output.samefile(source):
        raise ZhuyiError(f"{output} is the input, which is never written over. Name another file with -o.")
    if not output.is_file():
        raise ZhuyiError(f"{output} is not a regular file. Name another with -o, or leave -o out.")
    if not overwrite and (is_for_review or not (file_format.merges or has_record(output))):
        raise ZhuyiError(f"{output} already exists. Add --overwrite to replace it, or name another with -o.")


def _merge(
    draft: Draft, data: bytes, output: Path, overwrite: bool, progress: Progress | None
) -> tuple[bytes, FileResult]:
    if format_of(draft.name).merges and output.exists():
        with open_binary(output) as stream:
            draft.previous = read_whole(stream, name=str(output))
    try:
        return _translate(draft, data, progress)
    except MergeError as error:
        if not overwrite:
            raise ZhuyiError(f"{error} Add --overwrite to replace it, or name another with -o.") from error
    afresh = Draft(draft.name, draft.translator, draft.encoding, draft.layout, own_drafts=draft.own_drafts)
    return _translate(afresh, data, progress)


def _translate(draft: Draft, data: bytes, progress: Progress | None) -> tuple[bytes, FileResult]:
    return finish(draft, format_of(draft.name).read(data, draft), progress)
