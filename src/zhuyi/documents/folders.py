"""Translating a folder into a mirror of it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from zhuyi.documents.files import write_translation
from zhuyi.documents.formats.table import EXTENSIONS, format_of
from zhuyi.documents.results import FileFailure, FileResult, FileSkipped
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
) -> Iterator[FileResult | FileFailure | FileSkipped]:
    """Mirror a folder, yielding what became of each file. `progress` starts afresh with each.

    `bilingual` and `columns` hold for the files whose format has a use for them.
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
    claimed: dict[Path, Path] = {}
    for path in found:
        if not isinstance(path, Path):
            yield path
            continue
        destination = output / path.parent.relative_to(source) / format_of(path).output_name(path)
        if destination.resolve() in inputs:
            yield FileFailure(path, f"{path} would be written over the input {destination}. Name another -o.")
        elif claimed.setdefault(destination, path) != path:
            message = f"{path} and {claimed[destination]} would both become {destination}. Rename one."
            yield FileFailure(path, message)
        elif not overwrite and _is_up_to_date(destination, path):
            yield FileSkipped(path, f"{destination} is newer than {path}. --overwrite would replace it.")
        else:
            try:
                yield write_translation(
                    translator,
                    path,
                    destination,
                    layout,
                    encoding,
                    progress,
                    overwrite=overwrite,
                    resume=resume,
                )
            except NoDocument as error:
                yield FileSkipped(path, str(error))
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
        elif _TOOLING.fullmatch(path.name):
            yield FileSkipped(path, f"{path} is for a build tool, not for readers.")
        elif os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it doesn't raise without permission)
            if path.is_symlink():
                yield FileSkipped(path, f"{path} is a link to a folder.")
            elif path.resolve() != output.resolve():
                yield from _walk(path, output)
        elif path.suffix.lower() in EXTENSIONS:
            yield path
        else:
            yield FileSkipped(path, f"{path} is not in a format that can be translated.")


def _is_up_to_date(output: Path, source: Path) -> bool:
    """Such a file is no failure on a rerun. One whose source has changed since is."""
    if format_of(source).merges:
        return False
    try:
        return output.is_file() and output.stat().st_mtime_ns >= source.stat().st_mtime_ns
    except OSError:
        return False
