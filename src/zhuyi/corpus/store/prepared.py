"""A corpus of any size, cleaned once and kept on disk under a name made from its content.

Only a block of text is in memory at a time. What must see the whole corpus, such as finding repeated pairs,
works on 64-bit hashes.
"""

import hashlib
import secrets
import shutil
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from zhuyi import __version__
from zhuyi.corpus.cleaning.cleaner import clean_pairs
from zhuyi.corpus.cleaning.faithfulness import faithfulness
from zhuyi.corpus.cleaning.report import FINDINGS, Report
from zhuyi.corpus.pairs import Pair, Request
from zhuyi.corpus.readers.locating import locate
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.corpus.store.holdout import Hashes, identities, text_hashes
from zhuyi.corpus.store.rows import Rows, append_rows, is_whole, run_of_texts
from zhuyi.corpus.store.sampling import WHOLE, Sample
from zhuyi.errors import ZhuyiError
from zhuyi.support.caches import built_once, content_digest, digest, temporary_cache, writable_cache
from zhuyi.support.files import PathLike
from zhuyi.support.notices import recording
from zhuyi.text.tokenizer import Tokenizer

# Part of the cache's key: raise it with any change to reading, cleaning or these files.
_VERSION = 1
SIDES = ("source", "target")
_BLOCK_PAIRS = 100_000
_BLOCK_CHARACTERS = 20_000_000
_MOST_NOTES = 12


class Facts(msgspec.Struct, frozen=True):
    rows: int
    fingerprint: str  # of the pairs as they were read, so that it outlives changes to the cleaning
    scripts: tuple[list[str], list[str]]  # the Chinese scripts that each side's blocks were left in
    remarks: list[str]  # what reading guessed or skipped
    notes: list[str]  # what cleaning found


@dataclass(frozen=True)
class Store:
    path: Path
    facts: Facts
    is_new: bool

    def hashes(self) -> Hashes:
        """[rows, 3]: of the pair, and of each side's identity."""
        return np.fromfile(self.path / "hashes", np.uint64).reshape(-1, 3)

    def token_ids(self, side: int, tokenizer: Tokenizer, threads: int) -> Path:
        """The rows of one side's ids, encoded once."""
        count, step = self.facts.rows, _BLOCK_PAIRS // 4

        def build(folder: Path) -> None:
            for start in range(0, count, step):
                some = run_of_texts(self.path / SIDES[side], start, start + step)
                append_rows(folder / "ids", tokenizer.encode_many(some, threads), id_type(tokenizer))

        path = self.path / digest(side, tokenizer.model, list(tokenizer.pieces))
        if not is_whole(built_once(path, build) / "ids", id_type(tokenizer), count):
            built_once(path, build, rebuild=True)
        return path / "ids"


def id_type(tokenizer: Tokenizer) -> type[np.unsignedinteger]:
    return np.uint16 if len(tokenizer) <= 1 << 16 else np.uint32


class Corpus:
    """One DATA argument."""

    def __init__(self, data: PathLike, request: Request) -> None:
        self.data, self.request = data, request
        with recording(quietly=True):  # reading will say it again
            self.files = locate(Path(data).expanduser(), request)
        self.is_piped = not all(map(Path.is_file, self.files))  # and so can be read only once
        try:
            self._content = secrets.token_hex() if self.is_piped else content_digest(self.files)
        except OSError as error:
            raise ZhuyiError(
                f"Could not read {data}: {error.strerror}. Check that you may read it."
            ) from None

    def pairs(self) -> Iterator[Pair]:
        request = self.request
        return read_pairs(self.data, request.source, request.target, options=request.options)

    def is_prepared(self) -> bool:
        return self._place(WHOLE, unify=False).is_dir()

    def prepared(self, sample: Sample, *, unify: bool = False) -> Store:
        """With `unify`, Chinese is converted to one script even where a block has only the other."""
        path, built = self._place(sample, unify), []

        def build(folder: Path) -> None:
            with recording() as remarks:
                built.append(_write(self, sample, unify, folder, remarks))

        facts = _read_facts(built_once(path, build)) or _read_facts(built_once(path, build, rebuild=True))
        if facts is None:
            shutil.rmtree(path, ignore_errors=True)
            raise ZhuyiError(f"{path} was damaged as it was written. Check the disk, or move ZHUYI_HOME.")
        return Store(path, facts, bool(built))

    def _place(self, sample: Sample, unify: bool) -> Path:
        request = self.request
        reading = str(request.source), str(request.target), request.options, [f.suffixes for f in self.files]
        name = digest(self._content, reading, sample, unify, _VERSION, __version__)
        return (temporary_cache() if self.is_piped else writable_cache("corpora")) / name


def first_occurrences(hashes: Hashes) -> NDArray[np.bool_]:
    is_first = np.zeros(len(hashes), bool)
    is_first[np.unique(hashes, return_index=True)[1]] = True
    return is_first


def fingerprinted(pairs: Iterable[Pair], into: "hashlib._Hash") -> Iterator[Pair]:
    for pair in pairs:
        into.update(f"{pair.source}\0{pair.target}\0".encode(errors="replace"))
        yield pair


def _blocks(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    block: list[Pair] = []
    characters = 0
    for pair in pairs:
        block.append(pair)
        characters += len(pair.source) + len(pair.target)
        if len(block) >= _BLOCK_PAIRS or characters >= _BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block


def _write(corpus: Corpus, sample: Sample, unify: bool, folder: Path, remarks: list[str]) -> Facts:
    request, fingerprint = corpus.request, hashlib.sha256()
    findings = {finding: array("q") for finding in FINDINGS}
    lines, pair_hashes = array("q"), array("Q")
    notes: list[str] = []
    scripts = []

    for block in _blocks(fingerprinted(sample.of(corpus.pairs()), fingerprint)):
        cleaned = clean_pairs(block, request.source, request.target, unify=unify)
        pairs = cleaned.pairs
        for side, name in enumerate(SIDES):
            append_rows(folder / name, [str(pair[side]).encode() for pair in pairs], np.uint8)
        whole = text_hashes(f"{pair.source}\0{pair.target}" for pair in pairs)
        with (folder / "hashes").open("ab") as file:
            file.write(np.column_stack([whole, identities(pairs)]).tobytes())
        pair_hashes.frombytes(whole.tobytes())
        lines.extend(pair.line for pair in pairs)
        for finding, found in cleaned.report.lines.items():
            findings[finding].extend(found)
        notes += cleaned.report.notes
        scripts.append(cleaned.scripts)
    # Those that repeat a pair of an earlier block. They stay in the files, and are passed over in use.
    repeats = np.asarray(lines)[~first_occurrences(np.asarray(pair_hashes))]
    findings["duplicate"] = array("q", np.sort(np.concatenate([findings["duplicate"], repeats])).tobytes())
    report = Report(lines=dict(findings), notes=list(dict.fromkeys(notes))[:_MOST_NOTES])
    source_scripts, target_scripts = (sorted(set(side)) for side in zip(*scripts, strict=True))
    facts = Facts(
        len(lines), fingerprint.hexdigest(), (source_scripts, target_scripts), remarks, report.summary()
    )
    (folder / "facts.json").write_bytes(msgspec.json.encode(facts))
    return facts


def _read_facts(folder: Path) -> Facts | None:
    """None, if a file is damaged."""
    try:
        facts = msgspec.json.decode((folder / "facts.json").read_bytes(), type=Facts)
        has_hashes = (folder / "hashes").stat().st_size == 24 * facts.rows
    except (OSError, msgspec.DecodeError):
        return None
    return (
        facts if has_hashes and all(is_whole(folder / name, np.uint8, facts.rows) for name in SIDES) else None
    )


class PairSet:
    """Some of the pairs of several stores, which are numbered through."""

    def __init__(self, stores: Sequence[Store], rows: NDArray[np.int64]) -> None:
        self.stores, self.rows = stores, rows
        self.sides = [Rows([store.path / name for store in stores], np.uint8) for name in SIDES]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: NDArray[np.int64]) -> list[Pair]:
        return list(map(Pair, *(side.texts(rows) for side in self.sides), rows.tolist()))

    def blocks(self) -> Iterator[list[Pair]]:
        for start in range(0, len(self), _BLOCK_PAIRS // 2):
            yield self.take(self.rows[start : start + _BLOCK_PAIRS // 2])

    def faithfulness(self) -> NDArray[np.float64]:
        """Of each pair, judged once."""

        def build(folder: Path) -> None:
            faithfulness(lambda: chain.from_iterable(self.blocks()), len(self)).tofile(folder / "scores")

        path = self.stores[0].path / digest([store.path.name for store in self.stores], self.rows.tobytes())
        scores = built_once(path, build) / "scores"
        if not (scores.is_file() and scores.stat().st_size == 8 * len(self)):
            built_once(path, build, rebuild=True)
        return np.fromfile(scores)

    def size(self) -> int:
        """In bytes."""
        return sum(int(side.lengths()[self.rows].sum(dtype=np.int64)) for side in self.sides)

    def sample(self, count: int, seed: int = 0, weights: Sequence[float] = ()) -> NDArray[np.int64]:
        """So many rows at random, or all of them, in order. `weights` are the stores' shares."""
        if count >= len(self):
            return self.rows
        if weights:
            parts = zip(self.by_store(), np.ceil(count * np.array(weights) / sum(weights)), strict=True)
            return np.concatenate([PairSet(self.stores, rows).sample(int(n), seed) for rows, n in parts])
        return self.rows[np.sort(np.random.default_rng(seed).choice(len(self), count, replace=False))]

    def by_store(self) -> list[NDArray[np.int64]]:
        return np.split(self.rows, np.searchsorted(self.rows, self.sides[0].firsts[1:-1]))
