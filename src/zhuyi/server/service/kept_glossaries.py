"""Glossaries that clients upload once and then use by id. They are in memory, unless given a file."""

import threading
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from zhuyi.errors import ZhuyiError
from zhuyi.server.http.replies import Refusal, failure
from zhuyi.server.options import MAX_KEPT_GLOSSARIES, MAX_KEPT_TERMS
from zhuyi.support.files import atomic_file

_FORMAT = 1


class Dictionary(msgspec.Struct, frozen=True):
    source: str  # a language's code, with no script or region
    target: str
    terms: dict[str, str]


class KeptGlossary(msgspec.Struct, frozen=True):
    id: str
    name: str
    created: datetime
    dictionaries: tuple[Dictionary, ...]  # one for each direction

    def dictionary(self, source: str, target: str) -> Dictionary | None:
        return next(
            (each for each in self.dictionaries if (each.source, each.target) == (source, target)), None
        )


class _Saved(msgspec.Struct):
    format: int
    glossaries: list[KeptGlossary]


class KeptGlossaries:
    """A change may wait for the disk, and takes effect only once it is there. Reading never waits."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._changing = threading.Lock()
        self._by_id: dict[str, KeptGlossary] = {}
        if path and path.exists():
            self._by_id = {glossary.id: glossary for glossary in _read(path)}
        else:
            self._save(self._by_id)  # a place that can't be written to is found at the start

    def all(self) -> list[KeptGlossary]:
        return list(self._by_id.values())

    def get(self, glossary_id: str) -> KeptGlossary:
        if found := self._by_id.get(glossary_id):
            return found
        cause = "" if self._path else " The server forgets glossaries when it stops."
        raise Refusal(404, f"There is no such glossary.{cause} Create it again.")

    def add(self, name: str, dictionaries: tuple[Dictionary, ...]) -> KeptGlossary:
        glossary = KeptGlossary(str(uuid.uuid4()), name, datetime.now(UTC), dictionaries)
        with self._changing:
            self._become(self._by_id | {glossary.id: glossary})
        return glossary

    def change(self, glossary_id: str, changed: Callable[[KeptGlossary], KeptGlossary]) -> KeptGlossary:
        with self._changing:
            glossary = changed(self.get(glossary_id))
            self._become(self._by_id | {glossary_id: glossary})
        return glossary

    def remove(self, glossary_id: str) -> None:
        with self._changing:
            gone = self.get(glossary_id)
            self._become({key: each for key, each in self._by_id.items() if each is not gone})

    def _become(self, by_id: dict[str, KeptGlossary]) -> None:
        terms = sum(len(each.terms) for glossary in by_id.values() for each in glossary.dictionaries)
        if len(by_id) > MAX_KEPT_GLOSSARIES or terms > MAX_KEPT_TERMS:
            limit = f"{MAX_KEPT_GLOSSARIES:,} glossaries, of {MAX_KEPT_TERMS:,} terms in all"
            raise Refusal(456, f"The server keeps at most {limit}. Delete some.")
        try:
            self._save(by_id)
        except ZhuyiError as error:  # it names the server's own files, and is no fault of the client's
            raise failure("a glossary that could not be saved", [str(error)]) from None
        self._by_id = by_id

    def _save(self, by_id: dict[str, KeptGlossary]) -> None:
        if self._path:
            with atomic_file(self._path) as file:
                file.write(msgspec.json.encode(_Saved(_FORMAT, list(by_id.values()))))


def _read(path: Path) -> list[KeptGlossary]:
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
    except (OSError, msgspec.MsgspecError) as error:
        raise ZhuyiError(
            f"{path} is not a file that --keep-glossaries wrote ({error}). Name a new file. "
            "For a glossary of your own, use --glossary."
        ) from None
    if saved.format != _FORMAT:
        raise ZhuyiError(f"{path} is of format {saved.format}. Upgrade Zhuyi, or name a new file.")
    return saved.glossaries
