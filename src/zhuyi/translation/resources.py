"""The user's own knowledge: glossaries and translation memories, from files or from Python."""

import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Generic, TypeVar

from zhuyi.errors import ZhuyiError
from zhuyi.support.caches import content_digest, digest
from zhuyi.support.files import PathLike
from zhuyi.support.forks import after_fork
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.translation.memory.exact import Memory
from zhuyi.translation.terms.glossary import Glossary

Pairs = PathLike | Mapping[str, str] | Iterable[tuple[str, str]]
Kind = TypeVar("Kind", Glossary, Memory)


class Resource(Generic[Kind]):
    """Pairs of source and target. A file is read when the languages are known, once for each direction."""

    def __init__(self, kind: type[Kind], pairs: Pairs) -> None:
        self._kind: type[Kind] = kind
        self._given: Path | list[tuple[str, str]]
        if isinstance(pairs, str | os.PathLike):
            self._given = Path(pairs).expanduser()
        else:
            self._given = list(pairs.items() if isinstance(pairs, Mapping) else pairs)
        self._loaded: dict[tuple[Language, Language], Kind] = {}
        self._new_lock()
        after_fork(self._new_lock)
        self.matches = 0

    def _new_lock(self) -> None:
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return Resource, (
            self._kind,
            self._given.absolute() if isinstance(self._given, Path) else self._given,
        )

    def load(self, source: Language, target: Language) -> Kind:
        with self._lock:
            if (source, target) not in self._loaded:
                self._loaded[source, target] = self._kind(self._read(source, target))
            return self._loaded[source, target]

    def signature(self, source: Language, target: Language) -> str:
        """Of the content. A pipe can be read only once, so until it is needed it has only its name."""
        if not isinstance(self._given, Path):
            return digest(None, self._given)
        if self._given.is_file():
            return content_digest([self._given])
        is_unread_pipe = self._given.exists() and (source, target) not in self._loaded
        return digest(self._given, []) if is_unread_pipe else digest(self.load(source, target).pairs)

    def count_matches(self, count: int) -> None:
        with self._lock:
            self.matches += count

    def _read(self, source: Language, target: Language) -> list[tuple[str, str]]:
        role, pairs = self._kind.__name__.lower(), self._given
        if isinstance(pairs, Path):
            from zhuyi.corpus.readers.reading import read_pairs

            pairs = [pair[:2] for pair in read_pairs(pairs, source, target)]
        complete = [pair for pair in pairs if normalise(pair[0]) and normalise(pair[1])]
        if isinstance(self._given, Path) and not complete:
            raise ZhuyiError(
                f"The {role} {self._given} holds no pairs. Give it a source and a target column."
            )
        if skipped := sum(any(map(str.strip, pair)) for pair in pairs) - len(complete):
            notify(f"The {role} has {skipped} entries with an empty side, which are not used.")
        return complete
