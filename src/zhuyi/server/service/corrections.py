"""Translations that people have corrected. They are kept in a file of JSON Lines, and outrank all else."""

import codecs
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.replies import Refusal, failure
from zhuyi.server.options import MAX_CORRECTIONS_BYTES
from zhuyi.support.files import atomic_file, is_device
from zhuyi.support.limits import MEGABYTE
from zhuyi.text.languages import Language
from zhuyi.translation import Translator
from zhuyi.translation.routing import LanguagePair


class _Entry(msgspec.Struct):
    """One line. It is laid out as corpora often are, so that --memory and `zhuyi train` read the file too."""

    format: Literal[1]
    time: datetime
    direction: tuple[str, str]
    translation: dict[str, str]  # by language

    def __post_init__(self) -> None:
        if not self.translation.keys() >= set(self.direction):
            raise ValueError("a language of its direction has no text")

    def pairs(self) -> list[tuple[str, str]]:
        """Plain text is translated line by line, so each line is a pair too."""
        source, target = (self.translation[language] for language in self.direction)
        sources, targets = ([*filter(str.strip, side.splitlines())] for side in (source, target))
        by_line = zip(sources, targets, strict=True) if len(sources) == len(targets) > 1 else ()
        return [(source, target), *by_line]


class Corrections:
    """One takes effect only once it is on the disk. With no `path`, none is accepted."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._adding = threading.Lock()
        # Replaced as one, so that a request never pairs new entries with a translator made from the old.
        self._state: tuple[list[_Entry], dict[LanguagePair, Translator]] = [], {}
        if path and is_device(path):
            raise ZhuyiError(f"{path} cannot keep corrections. Give --suggestions an ordinary file.")
        if path:
            self._append(path, b"")  # a place that can't be written to is found at the start

    def check_enabled(self) -> Path:
        if self._path is None:
            raise Refusal(403, "Suggestions are disabled on this server.")
        return self._path

    def add(self, text: str, translation: str, source: Language, target: Language) -> None:
        path, direction = self.check_enabled(), (str(source), str(target))
        now = datetime.now(UTC).replace(microsecond=0)
        entry = _Entry(1, now, direction, dict(zip(direction, (text, translation), strict=True)))
        try:
            self._append(path, msgspec.json.encode(entry) + b"\n")
        except ZhuyiError as error:  # it names the server's own files, and is no fault of the client's
            raise failure("a correction that could not be saved", [str(error)]) from None

    def applied(self, translator: Translator, source: Language, target: Language) -> Translator:
        """`translator` must be the same for every call with these languages."""
        entries, translators = self._state
        if not entries:
            return translator
        if (source, target) not in translators:
            fitting = [
                entry
                for entry in entries
                if [tag.partition("-")[0] for tag in entry.direction] == [source.code, target.code]
            ]
            # One for another script or region serves too, but gives way to one for this.
            fitting.sort(key=lambda entry: entry.direction[1] == str(target))
            pairs = (pair for entry in fitting for pair in entry.pairs())
            translators[source, target] = translator.with_corrections(pairs)
        return translators[source, target]

    def _append(self, path: Path, line: bytes) -> None:
        """The file is read under the lock that its writing takes, so another server's lines are kept."""
        with self._adding:
            with atomic_file(path) as file:
                content = path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.exists() else b""
                content += (b"\n" if content and not content.endswith(b"\n") else b"") + line
                if line and len(content) > MAX_CORRECTIONS_BYTES:
                    raise Refusal(
                        403,
                        f"The server keeps at most {MAX_CORRECTIONS_BYTES // MEGABYTE} MB of suggestions. "
                        "Its owner can give the full file as --memory, and name a new one.",
                    )
                entries = _read(content, path)
                file.write(content)
            self._state = entries, {}


def _read(content: bytes, path: Path) -> list[_Entry]:
    entries = []
    for number, line in enumerate(content.split(b"\n"), 1):
        try:
            if line.strip():
                entries.append(msgspec.json.decode(line, type=_Entry))
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise ZhuyiError(
                f"{path}, line {number}: not a correction as this version of Zhuyi writes them ({error}). "
                "Mend that line, or give --suggestions a new file. For other translations, use --memory."
            ) from None
    return entries
