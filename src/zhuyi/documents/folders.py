"""Translating a folder into a mirror of it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from zhuyi.documents.assets import Assets
from zhuyi.documents.files import write_translation
from zhuyi.documents.formats.table import EXTENSIONS, format_of
from zhuyi.documents.reruns.earlier import find_earlier, has_record
from zhuyi.documents.reruns.job import Options, tell_of_outdated
from zhuyi.documents.reruns.recalling import Corrections, reviewed_in
from zhuyi.documents.results import FileFailure, FileResult, FileSkipped, PassageResult
from zhuyi.documents.segments.draft import DocumentTranslator, Layout, NoDocument, Progress
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import PathLike

# What programs read, and people don't, although its format can hold prose.
_TOOLING = re.compile(
    r"node_modules|(package(-lock)?|[jt]sconfig(\..*)?|composer|vercel|deno|versions)\.json"
    r"|(requirements|constraints)([-_.].*)?\.txt|(robots|humans|security|(app-)?ads|CMakeLists)\.txt"
    r"|(mkdocs|_config|_quarto|(docker-)?compose|environment|pnpm-\w+|pubspec)\.ya?ml"
)


def translate_folder(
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
) -> Iterator[FileResult | FileFailure | FileSkipped]:
    """Mirror a folder, yielding what became of each file. `progress` starts afresh with each.

    `bilingual` and `columns` hold for the files whose format has a use for them. A correction in one
    output is a match for all the files. What can't be translated is copied.
    """
    source, output = Path(source_path), Path(output_path)
    if not source.is_dir():
        raise ZhuyiError(f"{source} is not a folder. Check the name.")
    if output.exists() and not output.is_dir():
        raise ZhuyiError(f"{output} is a file, and a folder is translated into a folder. Name one with -o.")
    if output.exists() and output.samefile(source):
        raise ZhuyiError(f"{output} is the input folder, which is never written over. Name another with -o.")
    layout = Layout(bilingual, tuple(columns), in_folder=True)
    found = list(_walk(source, output))
    inputs = {path.resolve() for path in found if isinstance(path, Path)}
    destinations = {path: _destination(path, source, output) for path in found if isinstance(path, Path)}
    outdated: list[Path] = []
    options = Options(layout, encoding, progress, overwrite, resume, details, outdated.append)
    corrections = Corrections.of(translator, _corrections_in(destinations, translator, layout))
    assets = Assets(source, output)
    claimed: dict[Path, Path] = {}

    def mirror(path: Path, destination: Path) -> FileResult | FileSkipped:
        if destination.resolve() in inputs:
            raise ZhuyiError(f"{path} would be written over the input {destination}. Name another -o.")
        if claimed.setdefault(destination, path) != path:
            raise ZhuyiError(
                f"{path} and {claimed[destination]} would both become {destination}. Rename one."
            )
        if not _is_document(path):
            return assets.copy(path, f"{path} is not in a format that can be translated.")
        # A table that was copied as data may now have columns to translate.
        may_replace = overwrite or assets.is_untouched_copy(destination)
        if not may_replace and _seems_up_to_date(destination, path):
            return FileSkipped(path, f"{destination} is newer than {path}. --overwrite would replace it.")
        try:
            result = write_translation(
                translator, path, destination, replace(options, overwrite=may_replace), corrections
            )
        except NoDocument as error:
            return assets.copy(path, str(error))
        if result.written or overwrite:
            return result
        return FileSkipped(path, f"{destination} is up to date.", result=result)

    for path in found:
        try:
            outcome = mirror(path, destinations[path]) if isinstance(path, Path) else path
        except ZhuyiError as error:
            assert isinstance(path, Path)
            yield FileFailure(path, str(error) if str(path) in str(error) else f"{path}: {error}")
        else:
            yield outcome
    assets.save()
    if outdated:
        tell_of_outdated(*outdated)


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in EXTENSIONS


def _destination(path: Path, source: Path, output: Path) -> Path:
    name = format_of(path).output_name(path) if _is_document(path) else path.name
    return output / path.parent.relative_to(source) / name


def _corrections_in(
    destinations: dict[Path, Path], translator: DocumentTranslator, layout: Layout
) -> Iterator[PassageResult]:
    """A file that can't be read is reported when its own turn comes."""
    for path, destination in destinations.items():
        with suppress(ZhuyiError, OSError):
            if _is_document(path) and format_of(path).merges:
                yield from reviewed_in(destination, translator)
            elif _is_document(path) and (earlier := find_earlier(path, destination, layout)):
                is_apt = not translator.target or earlier.record.heading.language == str(translator.target)
                yield from earlier.record.corrections() if is_apt else ()


def _walk(folder: Path, output: Path) -> Iterator[Path | FileFailure | FileSkipped]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield FileFailure(folder, f"Could not list {folder}: {error.strerror}. Check that you may read it.")
        return
    for path in paths:
        if path.name.startswith((".", "~$")):  # ~$ marks Word's lock files
            yield FileSkipped(path, f"{path} is hidden.")
        elif _TOOLING.fullmatch(path.name):
            yield FileSkipped(path, f"{path} is for a build tool, not for readers.")
        elif os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it doesn't raise without permission)
            if path.is_symlink():
                yield FileSkipped(path, f"{path} is a link to a folder.")
            elif path.resolve() != output.resolve():
                yield from _walk(path, output)
        else:
            yield path


def _seems_up_to_date(output: Path, source: Path) -> bool:
    """For an output with no record, only the times can tell. One that is older is a failure."""
    if format_of(source).merges or has_record(output):
        return False
    try:
        return output.is_file() and output.stat().st_mtime_ns >= source.stat().st_mtime_ns
    except OSError:
        return False
