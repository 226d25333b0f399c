"""Copying a folder's pictures and other files, so that its translation can be published as it is."""

import json
import shutil
from pathlib import Path

import msgspec

from zhuyi.documents.reruns.guarding import file_digest
from zhuyi.documents.results import FileSkipped
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import atomic_file, write_atomically
from zhuyi.text.encoding import open_binary

_VERSION = 1


class _Copies(msgspec.Struct):
    zhuyi: int
    files: dict[str, str]  # the digest of each, as it was copied


class Assets:
    """A copy that a person has replaced, with a screenshot in their language say, is left alone."""

    def __init__(self, source: Path, output: Path) -> None:
        self._source, self._output, self._path = source, output, output / ".copies.zhuyi"
        self._copied: dict[str, str] = {}
        if self._path.is_file():
            with open_binary(self._path) as file:
                try:
                    copies = msgspec.json.decode(file.read(), type=_Copies)
                except ValueError as error:
                    raise ZhuyiError(f"{self._path} is damaged. Restore it, or delete it.") from error
            if copies.zhuyi > _VERSION:
                raise ZhuyiError(f"{self._path} was written by a newer Zhuyi. Upgrade this one.")
            self._copied = copies.files
        self._saved = dict(self._copied)

    def is_untouched_copy(self, path: Path) -> bool:
        name = path.relative_to(self._output).as_posix()
        return name in self._copied and self._copied[name] == file_digest(path)

    def copy(self, path: Path, why: str) -> FileSkipped:
        """`why` says why it is not translated."""
        if not path.is_file() or not path.resolve().is_relative_to(self._source.resolve()):
            return FileSkipped(path, f"{why} It is not copied, for it is no file of this folder's own.")
        name = path.relative_to(self._source).as_posix()
        copy = self._output / name
        wanted, found = file_digest(path), file_digest(copy)
        if found not in ("", wanted, self._copied.get(name)):
            return FileSkipped(path, f"{why} {copy} differs from it, and is left as it is.")
        if found != wanted:
            with open_binary(path) as stream, atomic_file(copy) as file:
                shutil.copyfileobj(stream, file)
        self._copied[name] = wanted
        return FileSkipped(path, f"{why} It is copied as it is.", copy)

    def save(self) -> None:
        if self._copied != self._saved:
            copies = {"zhuyi": _VERSION, "files": dict(sorted(self._copied.items()))}
            write_atomically(self._path, json.dumps(copies, indent=1) + "\n")
