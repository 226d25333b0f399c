"""The weights file: safetensors that carry a hash of their own content."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from zhuyi.support.files import atomic_file
from zhuyi.support.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Weights = dict[str, "NDArray[Any]"]  # named as in the state_dict of the network

# Inside the file, not beside it, so that one rename replaces the weights and their hash together.
_HASH_KEY = "content_sha256"
SCALES = ".scales"  # after the name of a matrix in int8: what each of its rows is to be multiplied by


@dataclass(frozen=True)
class StoredTensor:
    """Stands for an array in a file. NumPy reads it anew at each use, so that it never stays in memory."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[], NDArray[Any]]

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        return self.read().astype(self.dtype, copy=False).reshape(self.shape)

    def __len__(self) -> int:
        return self.shape[0]


Tensor: TypeAlias = "NDArray[Any] | StoredTensor"


class _Tensor(msgspec.Struct):
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


def content_hash(
    weights: Mapping[str, Tensor], copy_to: Callable[[str, memoryview], object] | None = None
) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(weights.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        with np.ascontiguousarray(tensor).data as numbers:
            digest.update(numbers)
            if copy_to:
                copy_to(name, numbers)
    return digest.hexdigest()


def as_stored(weights: Weights, dtype: str) -> Weights:
    """int8 is for the matrices. As in the fast engine, each row is scaled so that its largest is 127."""
    stored = {}
    for name, array in weights.items():
        if array.dtype.kind != "f" or name.endswith("running_variance"):  # which may outgrow float16
            stored[name] = array
        elif dtype != "int8":
            stored[name] = array.astype(dtype, copy=False)
        elif array.ndim == 2:
            scales = np.abs(array).max(1, keepdims=True).astype(np.float32).clip(min=1e-30) / 127
            stored |= {name: np.rint(array / scales).astype(np.int8), name + SCALES: scales}
        else:
            stored[name] = array
    return stored


def as_float32(stored: Weights) -> Weights:
    return {
        name: array * stored[name + SCALES]
        if name + SCALES in stored
        else array.astype(np.float32, copy=False)
        for name, array in stored.items()
        if not name.endswith(SCALES)
    }


def write_weights(
    path: Path, weights: Mapping[str, Tensor], metadata: Mapping[str, str] | None = None
) -> None:
    """One tensor at a time, whereas the library would hold the whole file in memory, beside the tensors."""
    entries: dict[str, Any] = {}
    end = 0
    # The widest numbers go first, so that all are aligned.
    for name, tensor in sorted(weights.items(), key=lambda item: (-item[1].dtype.itemsize, item[0])):
        start, end = end, end + math.prod(tensor.shape) * tensor.dtype.itemsize
        kind = "BOOL" if tensor.dtype == bool else f"{tensor.dtype.kind.upper()}{8 * tensor.dtype.itemsize}"
        entries[name] = {"dtype": kind, "shape": tensor.shape, "data_offsets": (start, end)}

    def header(digest: str) -> bytes:
        text = msgspec.json.encode({"__metadata__": {_HASH_KEY: digest, **(metadata or {})}} | entries)
        text += b" " * (-len(text) % 8)
        return len(text).to_bytes(8, "little") + text

    header_size = len(header(content_hash({})))
    with atomic_file(path) as file:

        def write(name: str, numbers: memoryview) -> None:
            file.seek(header_size + entries[name]["data_offsets"][0])
            file.write(numbers)

        digest = content_hash(weights, write)
        file.seek(0)
        file.write(header(digest))


def read_weights(path: Path) -> Weights:
    from safetensors.numpy import load_file

    return load_file(path, backend="pread")  # mapped as well, the file would be in memory twice


def read_header(path: Path) -> tuple[dict[str, tuple[int, ...]], str | None]:
    """Each tensor's shape, and the stored hash, without reading the tensors or loading NumPy.

    The file is the header's length in 8 bytes, the header in JSON, and then the numbers.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = msgspec.json.decode(file.read(min(length, size)), type=dict[str, dict[str, Any]])
    metadata = header.pop("__metadata__", {})
    tensors = msgspec.convert(header, dict[str, _Tensor])
    if 8 + length + max((tensor.data_offsets[1] for tensor in tensors.values()), default=0) != size:
        raise ValueError("it is not as long as its header says")
    return {name: tensor.shape for name, tensor in tensors.items()}, metadata.get(_HASH_KEY)
