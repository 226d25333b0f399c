"""The user's own knowledge: glossaries and translation memories, from files or from Python."""

import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.support.caches import content_digest, digest
from zhuyi.support.files import PathLike
from zhuyi.support.forks import after_fork
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.translation.terms.glossary import Glossary

Pairs = PathLike | Mapping[str, str] | Iterable[tuple[str, str]]


class PairTable:
    """Pairs of source and target. A file is read when the languages are known, once for each direction."""

    def __init__(self, pairs: Pairs, role: str) -> None:
        self._role = role
        self._path = pairs if isinstance(pairs, str | os.PathLike) else None
        self._pairs: list[tuple[str, str]] = []
        if not isinstance(pairs, str | os.PathLike):
            self._pairs = list(pairs.items() if isinstance(pairs, Mapping) else pairs)
        self._glossaries: dict[tuple[Language, Language], Glossary] = {}
        self._memories: dict[tuple[Language, Language], dict[str, str]] = {}
        self._new_lock()
        after_fork(self._new_lock)
        self.matches = 0

    def _new_lock(self) -> None:
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["PairTable"], tuple[Pairs, str]]:
        return PairTable, (self._pairs if self._path is None else Path(self._path).absolute(), self._role)

    def signature(self) -> str:
        """Of a file's content. A pipe cannot be read again, and has only its name."""
        file = None if self._path is None else Path(self._path).expanduser()
        return content_digest([file]) if file and file.is_file() else digest(file, self._pairs)

    def _read(self, source: Language, target: Language) -> list[tuple[str, str]]:
        pairs = self._pairs
        if self._path is not None:
            from zhuyi.corpus.readers.reading import read_pairs

            pairs = [pair[:2] for pair in read_pairs(self._path, source, target)]
        complete = [pair for pair in pairs if normalise(pair[0]) and normalise(pair[1])]
        if self._path is not None and not complete:
            raise ZhuyiError(
                f"The {self._role} {self._path} holds no pairs. Give it a source and a target column."
            )
        if skipped := sum(any(map(str.strip, pair)) for pair in pairs) - len(complete):
            notify(f"The {self._role} has {skipped} entries with an empty side, which are not used.")
        return complete

    def as_glossary(self, source: Language, target: Language) -> Glossary:
        with self._lock:
            if (source, target) not in self._glossaries:
                self._glossaries[source, target] = Glossary(self._read(source, target))
            return self._glossaries[source, target]

    def as_memory(self, source: Language, target: Language) -> dict[str, str]:
        """By the normalised source. Readers give the newest entry last, so it wins."""
        with self._lock:
            if (source, target) not in self._memories:
                entries = self._read(source, target)
                self._memories[source, target] = {
                    normalise(text): translation for text, translation in entries
                }
            return self._memories[source, target]

    def count_matches(self, count: int) -> None:
        with self._lock:
            self.matches += count
