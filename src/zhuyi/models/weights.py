"""The weights file: safetensors that carry a hash of their own content."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from zhuyi.support.files import write_atomically
from zhuyi.support.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Weights = dict[str, "NDArray[Any]"]  # named as in the state_dict of the network

# Inside the file, not beside it, so that one rename replaces the weights and their hash together.
_HASH_KEY = "content_sha256"
SCALES = ".scales"  # after the name of a matrix in int8: what each of its rows is to be multiplied by


class _Tensor(msgspec.Struct):
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


def content_hash(weights: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(weights.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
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


def write_weights(path: Path, weights: Weights) -> None:
    from safetensors.numpy import save

    contiguous = {name: np.ascontiguousarray(array) for name, array in weights.items()}
    write_atomically(path, save(contiguous, metadata={_HASH_KEY: content_hash(contiguous)}))


def read_weights(path: Path) -> Weights:
    from safetensors.numpy import load_file

    return load_file(path)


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
