"""A model in Hugging Face's layout, as every importer reads it."""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from sentencepiece import SentencePieceProcessor

from zhuyi.config import Architecture
from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.torch_pickle import read_torch_pickle, stored_at
from zhuyi.models.settings import ModelSettings, TokenizerFiles
from zhuyi.models.shapes import expected_shapes
from zhuyi.models.weights import StoredTensor, Tensor, content_hash
from zhuyi.text.languages import Language
from zhuyi.text.tokenizer import Tokenizer

CONFIG_FILE = "config.json"
WEIGHT_FILES = (  # in order of preference
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)

# Hugging Face's names for activations. The first for each of ours is the one that is exported.
ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "swish": "silu",
    "silu": "silu",
}

# These models learned from single sentences, and begin to drop clauses well before their position limit.
LONGEST_SOURCE = 200

_FAULTS = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError)
_FORMAT_FAULTS = (SafetensorError, zipfile.BadZipFile, zlib.error)

Tensors = dict[str, Tensor]


class LacksPieces(ZhuyiError):
    """A checkpoint that would read its source as unknown tokens."""

    def __init__(self, origin: str, table: str, share: float) -> None:
        self.origin = origin
        self.cause = (
            f"its {table} lacks {share:.0%} of its source's pieces, so it would read words as unknown"
        )
        super().__init__(
            f"{origin} was published incomplete: {self.cause}. Choose another model, "
            "or give only --from and --to, so that Zhuyi can go through English."
        )


class Files(NamedTuple):
    """What an importer reads, besides config.json, the card and the weights."""

    needed: tuple[tuple[str, ...], ...]  # of each entry, any one file will do
    optional: tuple[str, ...]
    check: Callable[["Checkpoint"], object] | None = None  # may refuse these, before the weights are fetched


class Imported(NamedTuple):
    settings: ModelSettings
    weights: Tensors
    tokenizers: tuple[Tokenizer, Tokenizer]


@dataclass
class Checkpoint:
    path: Path
    origin: str  # its Hugging Face id, or its folder's name
    source: Language | None = None  # what the user asked for; used only where the files name no languages
    target: Language | None = None

    @property
    def name(self) -> str:
        return self.origin.rpartition("/")[2]

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """Turns whatever goes wrong while the file `name` is being used into one message."""
        try:
            yield self.path / name
        except FileNotFoundError:
            raise ZhuyiError(f"{self.origin} has no {name}. Fetch or save the whole model again.") from None
        except (*_FAULTS, *_FORMAT_FAULTS) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise ZhuyiError(
                f"Could not use {name} of {self.origin}: {reason}. Fetch or save the model again."
            ) from None

    def has(self, name: str) -> bool:
        return (self.path / name).is_file()

    def lacking(self, files: Files, obtain: Callable[[str], bool]) -> str | None:
        """Ask `obtain` for each file that importing reads, the weights last. Returns any that it lacks."""
        for choices in files.needed:
            if not any(map(obtain, choices)):
                return " or ".join(choices)
        for name in (*files.optional, "README.md"):
            obtain(name)
        if files.check:
            files.check(self)
        weights = next(filter(obtain, WEIGHT_FILES), None)
        if weights is None:
            return "model.safetensors or pytorch_model.bin"
        shards = [name for name in self.shard_names(weights) if name != weights]
        return next((name for name in shards if not obtain(name)), None)

    def read_bytes(self, name: str) -> bytes:
        with self.reading(name) as file:
            _check_is_content(file)
            return file.read_bytes()

    def read_json(self, name: str, *, optional: bool = False) -> dict[str, Any]:
        if optional and not self.has(name):
            return {}
        with self.reading(name):
            content = json.loads(self.read_bytes(name))
            if not isinstance(content, dict):
                raise ValueError("it is not a JSON object")
        return content

    @cached_property
    def config(self) -> dict[str, Any]:
        return {key: value for key, value in self.read_json(CONFIG_FILE).items() if value is not None}

    @cached_property
    def card(self) -> str:
        return (self.path / "README.md").read_text("utf-8-sig", "replace") if self.has("README.md") else ""

    @property
    def licence(self) -> str:
        """As its card gives it."""
        stated = re.search(r"^license:\s*(?:- *)?[\"']?(\w[\w.-]*)", self.card, re.MULTILINE)
        return stated[1] if stated else ""

    def check_pieces(self, model: str, table: str) -> None:
        """A sound table lacks a few of its SentencePiece model's pieces; one of the wrong side lacks most."""
        with self.reading(model):
            processor = SentencePieceProcessor(model_proto=self.read_bytes(model))
        lacking = set(processor.id_to_piece(list(range(len(processor))))) - self.read_json(table).keys()
        if (share := len(lacking) / len(processor)) > 0.5:
            raise LacksPieces(self.origin, table, share)

    def unsupported(self, setting: str) -> ZhuyiError:
        return ZhuyiError(f"Zhuyi cannot run {self.origin}, because of {setting}. Choose another model.")

    def activation(self, name: str) -> str:
        if name not in ACTIVATIONS:
            raise self.unsupported(f"its activation, {name}")
        return ACTIVATIONS[name]

    def shard_names(self, name: str) -> list[str]:
        """The files that hold the tensors of `name`, one of WEIGHT_FILES."""
        if not name.endswith(".json"):
            return [name]
        with self.reading(name):
            shards = sorted(set(self.read_json(name)["weight_map"].values()))
            if not all(re.fullmatch(r"\w[\w.-]*", shard) for shard in shards):
                raise ValueError("it names a file outside the model's folder")
        return shards

    def tensors(self) -> Tensors:
        """All the weights, under Hugging Face's names. Each is read only when it is used."""
        name = next(filter(self.has, WEIGHT_FILES), None)
        if name is None:
            raise ZhuyiError(
                f"{self.origin} has no weights: neither model.safetensors nor pytorch_model.bin is there. "
                "Fetch one of them too."
            )
        tensors: Tensors = {}
        for shard in self.shard_names(name):
            with self.reading(shard) as file:
                _check_is_content(file)
                found = _read_safetensors(file) if "safetensors" in name else read_torch_pickle(file)
            for theirs, tensor in found.items():
                dtype = tensor.dtype if tensor.dtype == np.float16 else np.dtype(np.float32)
                tensors[theirs] = replace(tensor, dtype=dtype, read=partial(self._read, shard, tensor))
        return tensors

    def _read(self, shard: str, tensor: StoredTensor) -> NDArray[Any]:
        with self.reading(shard):
            return np.asarray(tensor)

    def take(self, tensors: Tensors, *names: str) -> Tensor:
        """The first there of several names for a matrix. Tied weights are saved under any of theirs."""
        for name in names:
            if name in tensors:
                return tensors[name]
        raise ZhuyiError(f"The weights of {self.origin} lack {names[0]}. Give the whole model, not a part.")

    def renamed(
        self, tensors: Tensors, names: Mapping[str, str], handled: str, found: Tensors, network: Architecture
    ) -> Tensors:
        """`found`, and the tensors that `names` lists (ours: theirs). All others must match `handled`."""
        weights = found | {ours: self.take(tensors, theirs) for ours, theirs in names.items()}
        for name in sorted(tensors.keys() - names.values()):
            if not re.fullmatch(handled, name):
                raise self.unsupported(f"a tensor that its architecture has no place for, {name}")
        for name, shape in expected_shapes(network).items():
            if name in weights and weights[name].shape != shape:
                raise ZhuyiError(
                    f"The weights of {self.origin} do not fit its {CONFIG_FILE}: {names.get(name, name)} is "
                    f"{weights[name].shape}, not {shape}. Take both files from the same model."
                )
        return weights


def respelled(
    network: Architecture, spellings: Mapping[str, str], parts: tuple[str, ...] = ("encoder.", "decoder.")
) -> dict[str, str]:
    """Ours: theirs, for the tensors of these `parts`. Each of the `spellings` replaces a pattern, in turn."""
    names = {name: name for name in expected_shapes(network) if name.startswith(parts)}
    for pattern, spelling in spellings.items():
        names = {ours: re.sub(pattern, spelling, theirs) for ours, theirs in names.items()}
    return names


def embedding_weights(source: Tensor, target: Tensor, output: Tensor) -> Tensors:
    """The three tables under our names, each stored once. Their numbers say what is tied; configs can lie."""
    others = {"source_embedding.weight": source, "output.weight": output}
    others = {name: table for name, table in others.items() if table is not target}
    # By their hashes, so that only one is in memory at a time.
    own = content_hash({"": target}) if others else ""
    others = {name: table for name, table in others.items() if content_hash({"": table}) != own}
    return {"embedding.weight": target} | others


def embedding_settings(weights: Tensors) -> dict[str, object]:
    target = weights["embedding.weight"]
    return {
        "source_vocab_size": len(weights.get("source_embedding.weight", target)),
        "target_vocab_size": len(target),
        "share_embeddings": "source_embedding.weight" not in weights,
        "tie_output": "output.weight" not in weights,
    }


def numbered_pieces(ids: Mapping[str, int], size: int) -> tuple[list[str], set[int]]:
    """A piece for each of an embedding's `size` rows, and the rows that `ids` gives none."""
    if not 0 <= min(ids.values()) <= max(ids.values()) < size:
        raise ValueError(f"it numbers pieces up to {max(ids.values())}, but the weights have {size} rows")
    by_id = {index: piece for piece, index in ids.items()}
    return [by_id.get(index, f"<unused_{index}>") for index in range(size)], set(range(size)) - by_id.keys()


def tokenizer_files(tokenizer: Tokenizer, end_id: int, **names: Any) -> TokenizerFiles:
    control_ids = tuple(sorted(tokenizer.control_ids))
    return TokenizerFiles(unknown_id=tokenizer.unknown_id, end_id=end_id, control_ids=control_ids, **names)


def _check_is_content(file: Path) -> None:
    with file.open("rb") as opened:
        start = opened.read(64)
    if not start:
        raise ValueError("it is empty")
    if start.startswith(b"version https://git-lfs"):
        raise ValueError("it is only a Git LFS pointer, as in a clone made without `git lfs pull`")


def _read_safetensors(file: Path) -> dict[str, StoredTensor]:
    with safe_open(file, framework="np"):  # checks the header, but cannot read bfloat16
        pass
    with file.open("rb") as opened:
        header = json.loads(opened.read(int.from_bytes(opened.read(8), "little")))
        first = opened.tell()
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        start, end = entry["data_offsets"]
        flat = stored_at(file, entry["dtype"], first + start, end - start)
        tensors[name] = replace(flat, shape=tuple(entry["shape"]))
    return tensors
