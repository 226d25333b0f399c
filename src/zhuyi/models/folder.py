"""Reading and writing a model folder: settings, weights, tokenizers and a card."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from safetensors import SafetensorError, safe_open

from zhuyi.errors import ZhuyiError
from zhuyi.models.calibration import CALIBRATION_FILE, Calibrations
from zhuyi.models.lexicon_file import LEXICON_FILE, LexiconFile
from zhuyi.models.settings import FORMAT, ModelSettings, TokenizerFiles
from zhuyi.models.shapes import expected_shapes, is_users_own
from zhuyi.models.shortlist import SHORTLIST_FILE, Shortlist, read_shortlists
from zhuyi.models.weights import (
    SCALES,
    Tensor,
    Weights,
    as_float32,
    content_hash,
    read_header,
    read_weights,
    write_weights,
)
from zhuyi.support.files import PathLike, write_atomically
from zhuyi.support.lazy import np
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.text.wordpiece import WordPiece

if TYPE_CHECKING:
    from numpy.typing import NDArray

SETTINGS_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"
CARD_FILE = "README.md"
OPTIONAL_FILES = CARD_FILE, LEXICON_FILE, SHORTLIST_FILE, CALIBRATION_FILE
# Several files cannot be replaced at once. Until all have been, this folder inside holds the new model whole.
INCOMING = ".incoming"


def holds_model(path: Path) -> bool:
    return (path / SETTINGS_FILE).is_file()


@contextmanager
def _reading(file: Path) -> Iterator[Path]:
    """Turns whatever goes wrong while reading `file` into one message that names it."""
    remedy = "Copy, download or train the model again."
    try:
        yield file
    except FileNotFoundError:
        raise ZhuyiError(f"{file} is missing from the model folder. {remedy}") from None
    except (OSError, ValueError, RuntimeError, TypeError, SafetensorError, ZhuyiError) as error:
        raise ZhuyiError(f"{file} is damaged: {str(error).rstrip('.')}. {remedy}") from None


class _Version(msgspec.Struct):
    format: int


class ModelFolder:
    """A model on disk. Opening it reads the settings only; the rest is read, and checked, when needed."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path, INCOMING) if holds_model(Path(path, INCOMING)) else Path(path)
        with _reading(self.path / SETTINGS_FILE) as file:
            text = file.read_text("utf-8-sig")
            version = msgspec.json.decode(text, type=_Version).format
        if version > FORMAT:
            raise ZhuyiError(
                f"{file} is in format {version}, from a newer Zhuyi; this one reads up to format {FORMAT}. "
                "Upgrade Zhuyi to use it."
            )
        with _reading(file):
            self.settings = msgspec.json.decode(text, type=ModelSettings)

    @cached_property
    def source_tokenizer(self) -> Tokenizer:
        return self._read_tokenizer(self.settings.source, self.settings.architecture.source_vocab_size)

    @cached_property
    def target_tokenizer(self) -> Tokenizer:
        if self.settings.target == self.settings.source:
            return self.source_tokenizer
        return self._read_tokenizer(self.settings.target, self.settings.architecture.target_vocab_size)

    def _read_tokenizer(self, files: TokenizerFiles, size: int) -> Tokenizer:
        with _reading(self.path / files.vocabulary) as file:
            pieces = msgspec.json.decode(file.read_text("utf-8-sig"), type=list[str])
            if len(pieces) != size:
                raise ValueError(f"it has {len(pieces)} pieces, but {SETTINGS_FILE} says {size}")
        with _reading(self.path / files.model) as file:
            if not (model := file.read_bytes()):
                raise ValueError("it is empty")
            kind = WordPiece if files.kind == "wordpiece" else Tokenizer
            return kind(model, pieces, files.unknown_id, files.control_ids)

    @cached_property
    def lexicon(self) -> LexiconFile | None:
        with _reading(self.path / LEXICON_FILE) as file:
            return LexiconFile(file.read_bytes()) if file.exists() else None

    @cached_property
    def shortlists(self) -> dict[str, Shortlist]:
        with _reading(self.path / SHORTLIST_FILE) as file:
            return (
                read_shortlists(file, self.settings.architecture.source_vocab_size) if file.exists() else {}
            )

    @cached_property
    def calibrations(self) -> Calibrations:
        with _reading(self.path / CALIBRATION_FILE) as file:
            return msgspec.json.decode(
                file.read_text("utf-8-sig") if file.exists() else "{}", type=Calibrations
            )

    def weights_hash(self) -> str:
        """Identifies the weights, from the file's header alone unless another program wrote the file."""
        with _reading(self.path / WEIGHTS_FILE) as file:
            return self._check_header(file) or content_hash(read_weights(file))

    def weights(self) -> Weights:
        """Fresh float32 copies of all the tensors."""
        with _reading(self.path / WEIGHTS_FILE) as file:
            stored_hash = self._check_header(file)
            weights = read_weights(file)
            if stored_hash not in (None, content_hash(weights)):
                raise ValueError("its numbers do not match their stored hash")
        return as_float32(weights)

    def tensor(self, name: str) -> NDArray[np.floating]:
        """One of the weights, in float32."""
        with _reading(self.path / WEIGHTS_FILE) as file, safe_open(file, framework="np") as tensors:
            parts = {name, name + SCALES}.intersection(tensors.keys())
            return as_float32({part: tensors.get_tensor(part) for part in parts})[name]

    def rows(self, name: str, indices: Sequence[int]) -> NDArray[np.float32]:
        """Some rows of a matrix, without reading the rest."""
        with _reading(self.path / WEIGHTS_FILE) as file, safe_open(file, framework="np") as tensors:
            parts = {
                part: tensors.get_slice(part) for part in {name, name + SCALES}.intersection(tensors.keys())
            }
            stored = {
                part: np.concatenate([rows[at : at + 1] for at in indices]) for part, rows in parts.items()
            }
            return as_float32(stored)[name]

    def _check_header(self, file: Path) -> str | None:
        shapes, stored_hash = read_header(file)
        expected = expected_shapes(self.settings.architecture)
        expected |= {
            name + SCALES: (shape[0], 1) for name, shape in shapes.items() if name + SCALES in shapes
        }
        for name in sorted(shapes.keys() | expected.keys()):
            if shapes.get(name) != expected.get(name) and not is_users_own(name, self.settings.architecture):
                found, due = shapes.get(name, "absent"), expected.get(name, "absent")
                raise ValueError(f"{name} is {found}, but by {SETTINGS_FILE} it should be {due}")
        return stored_hash


def write_model(
    path: Path,
    settings: ModelSettings,
    weights: Mapping[str, Tensor],
    tokenizers: tuple[Tokenizer, Tokenizer],
    card: str,
) -> None:
    """Write, or update, the model in `path`. The settings go last: until they exist, it is no model."""
    for files, tokenizer in dict(zip((settings.source, settings.target), tokenizers, strict=True)).items():
        write_atomically(path / files.model, tokenizer.model)
        write_atomically(path / files.vocabulary, json.dumps(tokenizer.pieces, ensure_ascii=False) + "\n")
    write_weights(path / WEIGHTS_FILE, weights)
    write_atomically(path / CARD_FILE, card)
    write_settings(path, settings)


def write_settings(path: Path, settings: ModelSettings) -> None:
    write_record(path / SETTINGS_FILE, settings)


def write_record(file: Path, record: msgspec.Struct) -> None:
    write_atomically(file, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
