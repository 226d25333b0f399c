"""The user's own knowledge: glossaries and translation memories, from files, folders or Python."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from zhuyi.errors import ZhuyiError
from zhuyi.support.caches import content_digest, digest
from zhuyi.support.files import PathLike
from zhuyi.support.forks import after_fork
from zhuyi.support.notices import notify
from zhuyi.text.chinese import script_of, to_script
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment
from zhuyi.text.normalise import normalise
from zhuyi.translation.terms.glossary import Forbidden, Glossary

if TYPE_CHECKING:
    from zhuyi.translation.memory.index import Index

# Of several files, the first wins. Of two pairs, the later does.
Pairs = PathLike | Sequence[PathLike] | Mapping[str, str] | Iterable[tuple[str, str]]
_Text = str | Segment
Correction = tuple[_Text, _Text] | tuple[_Text, _Text, tuple[str, ...]]
Kind = TypeVar("Kind")


class Resource(Generic[Kind]):
    """Files are read when the languages are known, once for each direction."""

    def __init__(
        self, build: Callable[["Resource[Any]", Language, Language], Kind], given: Pairs | list[Correction]
    ) -> None:
        self._build = build
        items: list[Any] = (
            [given]
            if isinstance(given, str | os.PathLike)
            else list(given.items() if isinstance(given, Mapping) else given)
        )
        self.paths = [Path(item).expanduser() for item in items if isinstance(item, str | os.PathLike)]
        self.entries = [item for item in items if not isinstance(item, str | os.PathLike)]
        self._loaded: dict[tuple[Language, Language], Kind] = {}
        self._new_lock()
        after_fork(self._new_lock)
        self.matches = 0

    def _new_lock(self) -> None:
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return Resource, (self._build, [*(path.absolute() for path in self.paths), *self.entries])

    def load(self, source: Language, target: Language) -> Kind:
        with self._lock:
            if (source, target) not in self._loaded:
                self._loaded[source, target] = self._build(self, source, target)
            return self._loaded[source, target]

    def signature(self, source: Language, target: Language) -> str:
        """Of the content. A pipe can be read only once, so until it is needed it has only its name."""
        if not self.paths:
            return digest(None, self.entries)
        if not self.entries and all(path.is_file() for path in self.paths):
            return content_digest(self.paths)
        pipes = [path for path in self.paths if path.exists() and not (path.is_file() or path.is_dir())]
        if pipes and (source, target) not in self._loaded:
            return digest(*self.paths, [])
        loaded: Any = self.load(source, target)
        return digest(loaded.entries if isinstance(loaded, Glossary) else [each.digest for each in loaded])

    def count_matches(self, count: int) -> None:
        with self._lock:
            self.matches += count


def load_memory(given: Resource[Any], source: Language, target: Language) -> "list[Index]":
    from zhuyi.translation.memory.loading import index_of_entries, index_of_path

    indexes = [index_of_entries(given.entries)] if given.entries else []
    return indexes + [index_of_path(path, source, target) for path in given.paths]


def load_glossary(given: Resource[Any], source: Language, target: Language) -> Glossary:
    from_files = [entry for path in reversed(given.paths) for entry in read_glossary(path, source, target)]
    return Glossary([*from_files, *_usable(given.entries, target)])


def read_glossary(path: Path, source: Language, target: Language) -> list[tuple[str, str]]:
    from zhuyi.corpus.readers.terms import read_terms

    read = read_terms(path, source, target)
    entries = _usable([Forbidden(*each[:2]) if each.forbids else each[:2] for each in read], target)
    if not entries:
        raise ZhuyiError(f"The glossary {path} holds no pairs. Give it a source and a target column.")
    return entries


def _usable(entries: list[tuple[str, str]], target: Language) -> list[tuple[str, str]]:
    """Without the incomplete ones, and in the target's script."""
    complete = [
        each for each in entries if normalise(each[1]) and (normalise(each[0]) or isinstance(each, Forbidden))
    ]
    if skipped := sum(any(map(str.strip, entry)) for entry in entries) - len(complete):
        notify(f"The glossary has {skipped} entries with an empty side, which are not used.")
    if target.code != "zh":
        return complete

    def converted(entry: tuple[str, str]) -> tuple[str, str]:
        # A name that stands for itself is to be left as it is.
        if entry[0] == entry[1] or script_of(entry[1]) in ("", target.usual_script):
            return entry
        pair = entry[0], to_script(entry[1], target.usual_script)
        return Forbidden(*pair) if isinstance(entry, Forbidden) else pair

    return list(map(converted, complete))
