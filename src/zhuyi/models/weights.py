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


class _Tensor(msgspec.Struct):
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


def content_hash(weights: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(weights.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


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
