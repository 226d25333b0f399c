"""Translating a file, a folder, or a document held in memory."""

import os
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from zhuyi.documents.formats import table as kinds
from zhuyi.documents.formats.prose.text import translate_stream
from zhuyi.documents.results import FileFailure, FileResult, FileSkipped
from zhuyi.documents.resuming import resumable
from zhuyi.documents.segments.draft import DocumentTranslator, Draft, MergeError, Progress
from zhuyi.documents.segments.tokens import spell
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.files import PathLike, atomic_file
from zhuyi.text.encoding import open_binary, read_whole

_TOOLING = {"node_modules", "package.json", "package-lock.json", "tsconfig.json", "requirements.txt"}


def translate_bytes(
    translator: DocumentTranslator,
    data: bytes,
    name: str,
    *,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> tuple[bytes, FileResult]:
    """Translate a document in memory. The extension of `name` gives its format."""
    limits.check_file_size(len(data), name)
    if kinds.kind_of(name) == kinds.TEXT:
        output = BytesIO()
        result = translate_stream(translator, BytesIO(data), output, name, encoding, progress)
        return output.getvalue(), result
    return _translate(Draft(name, translator, encoding), data, progress)


def translate_html(translator: DocumentTranslator, markup: str) -> str:
    """Translate a page or a fragment of one."""
    from zhuyi.documents.formats.prose.html import HtmlReader

    draft = Draft("The HTML", translator, output_encoding="utf-8")
    page = HtmlReader(draft).read(markup)
    draft.translate(None)
    return spell(page)


def translate_file(
    translator: DocumentTranslator,
    source_path: PathLike,
    output_path: PathLike,
    *,
    overwrite: bool = False,
    encoding: str | None = None,
    progress: Progress | None = None,
    resume: bool = False,
) -> FileResult:
    """Translate one file, in the format that its extension names.

    An existing PO or XLIFF output is merged into; any other is replaced only with `overwrite`.
    `progress` is called with how much is done, and of how much. With `resume`, plain text goes on from where
    it was interrupted.
    """
    source, output = Path(source_path), Path(output_path)
    kind = kinds.kind_of(str(source))
    with open_binary(source) as stream:
        output = output / _output_name(source) if output.is_dir() else output
        _check_output(source, output, kind, overwrite)
        # The output is opened first, so that a place that can't be written to is found before the work.
        if kind == kinds.TEXT:
            with (
                resumable(
                    translator, source, output, encoding, resume=resume, overwrite=overwrite
                ) as journal,
                atomic_file(output) as file,
            ):
                result = translate_stream(translator, stream, file, str(source), encoding, progress, journal)
        else:
            with atomic_file(output) as file:
                draft = Draft(str(source), translator, encoding, previous_name=str(output))
                data = read_whole(stream, name=str(source))
                content, result = _merge(draft, data, output, overwrite, progress)
                file.write(content)
    return replace(result, output=output)


def translate_folder(
    translator: DocumentTranslator,
    source_path: PathLike,
    output_path: PathLike,
    *,
    overwrite: bool = False,
    encoding: str | None = None,
    progress: Progress | None = None,
    resume: bool = False,
) -> Iterator[FileResult | FileFailure | FileSkipped]:
    """Mirror a folder, yielding what became of each file. `progress` starts afresh with each."""
    source, output = Path(source_path), Path(output_path)
    if not source.is_dir():
        raise ZhuyiError(f"{source} is not a folder. Check the name.")
    if output.exists() and not output.is_dir():
        raise ZhuyiError(f"{output} is a file, and a folder is translated into a folder. Name one with -o.")
    if output.exists() and output.samefile(source):
        raise ZhuyiError(f"{output} is the input folder, which is never written over. Name another with -o.")
    found = list(_walk(source, output))
    inputs = {path.resolve() for path in found if isinstance(path, Path)}
    claimed: dict[Path, Path] = {}
    for path in found:
        if not isinstance(path, Path):
            yield path
            continue
        destination = output / path.parent.relative_to(source) / _output_name(path)
        if destination.resolve() in inputs:
            yield FileFailure(path, f"{path} would be written over the input {destination}. Name another -o.")
        elif claimed.setdefault(destination, path) != path:
            message = f"{path} and {claimed[destination]} would both become {destination}. Rename one."
            yield FileFailure(path, message)
        elif not overwrite and _is_up_to_date(destination, path):
            yield FileSkipped(path, f"{destination} is newer than {path}. --overwrite would replace it.")
        else:
            try:
                yield translate_file(
                    translator,
                    path,
                    destination,
                    overwrite=overwrite,
                    encoding=encoding,
                    progress=progress,
                    resume=resume,
                )
            except ZhuyiError as error:
                yield FileFailure(path, str(error) if str(path) in str(error) else f"{path}: {error}")


def _walk(folder: Path, output: Path) -> Iterator[Path | FileFailure | FileSkipped]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield FileFailure(folder, f"Could not list {folder}: {error.strerror}. Check that you may read it.")
        return
    for path in paths:
        if path.name.startswith((".", "~$")):  # ~$ marks Word's lock files
            yield FileSkipped(path, f"{path} is hidden.")
        elif path.name in _TOOLING:
            yield FileSkipped(path, f"{path} is for a build tool, not for readers.")
        elif os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it doesn't raise without permission)
            if path.is_symlink():
                yield FileSkipped(path, f"{path} is a link to a folder.")
            elif path.resolve() != output.resolve():
                yield from _walk(path, output)
        elif path.suffix.lower() in kinds.EXTENSIONS:
            yield path
        else:
            yield FileSkipped(path, f"{path} is not in a format that can be translated.")


def _is_up_to_date(output: Path, source: Path) -> bool:
    """Such a file is no failure on a rerun. One whose source has changed since is."""
    if kinds.kind_of(source.name) in kinds.MERGING:
        return False
    try:
        return output.is_file() and output.stat().st_mtime_ns >= source.stat().st_mtime_ns
    except OSError:
        return False


def _output_name(source: Path) -> str:
    return source.stem + ".po" if source.suffix.lower() == ".pot" else source.name


def _check_output(source: Path, output: Path, kind: str, overwrite: bool) -> None:
    extension = output.suffix.lower()
    if extension in kinds.EXTENSIONS and extension != source.suffix.lower():
        output_kind = kinds.kind_of(output.name)
        if output_kind != kinds.TEXT and (output_kind != kind or kind == "subtitles"):
            raise ZhuyiError(
                f"A translation keeps its format, so {source} can't be written as {output}. "
                "Give the output the input's extension."
            )
    if not output.exists():
        return
    if output.samefile(source):
        raise ZhuyiError(f"{output} is the input, which is never written over. Name another file with -o.")
    if not output.is_file():
        raise ZhuyiError(f"{output} is not a regular file. Name another with -o, or leave -o out.")
    if kind not in kinds.MERGING and not overwrite:
        raise ZhuyiError(f"{output} already exists. Add --overwrite to replace it, or name another with -o.")


def _merge(
    draft: Draft, data: bytes, output: Path, overwrite: bool, progress: Progress | None
) -> tuple[bytes, FileResult]:
    if kinds.kind_of(draft.name) in kinds.MERGING and output.exists():
        with open_binary(output) as stream:
            draft.previous = read_whole(stream, name=str(output))
    try:
        return _translate(draft, data, progress)
    except MergeError as error:
        if not overwrite:
            raise ZhuyiError(f"{error} Add --overwrite to replace it, or name another with -o.") from error
    return _translate(Draft(draft.name, draft.translator, draft.encoding), data, progress)


def _translate(draft: Draft, data: bytes, progress: Progress | None) -> tuple[bytes, FileResult]:
    write = kinds.read(kinds.kind_of(draft.name), data, draft)
    draft.translate(progress)
    content = write()
    warnings = sorted(dict.fromkeys(draft.warnings), key=lambda warning: (warning.part, warning.line))
    return content, FileResult(
        Path(draft.name), None, len(draft.passages), draft.kept, draft.output_encoding, tuple(warnings)
    )
