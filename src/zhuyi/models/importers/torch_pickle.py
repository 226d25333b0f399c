"""Reads `pytorch_model.bin` without torch, and without running anything that the file names.

A pickle may call any function. Here the few names that a state dict needs stand for plain records of ours,
every other name is refused, and arrays are built afterwards, from records that have been checked.
"""

import io
import math
import pickle
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi.errors import ZhuyiError
from zhuyi.models.weights import StoredTensor
from zhuyi.support.limits import check_expansion

# Element types under their safetensors names. NumPy lacks bfloat16, which is the upper half of a float32.
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8"}
_STORAGES = {
    "DoubleStorage": "F64",
    "FloatStorage": "F32",
    "HalfStorage": "F16",
    "BFloat16Storage": "BF16",
    "LongStorage": "I64",
}
_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C


def stored(kind: str, size: int, read: Callable[[], bytes]) -> StoredTensor:
    """The flat array in the `size` little-endian bytes that `read` gives."""
    if kind not in _DTYPES:
        raise ValueError(f"it holds numbers of type {kind}, and quantised checkpoints cannot be imported")
    dtype = np.dtype(_DTYPES[kind])

    def numbers() -> NDArray[Any]:
        array = np.frombuffer(read(), dtype)
        return (array.astype(np.uint32) << 16).view(np.float32) if kind == "BF16" else array

    return StoredTensor((size // dtype.itemsize,), np.dtype(np.float32) if kind == "BF16" else dtype, numbers)


def stored_at(path: Path, kind: str, start: int, size: int) -> StoredTensor:
    def read() -> bytes:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(size)

    if not 0 <= size <= path.stat().st_size - start:
        raise ValueError("it ends too soon")
    return stored(kind, size, read)


class _Tensor(NamedTuple):
    storage: str  # its key
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _StateDictUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], path: Path) -> None:
        super().__init__(file)
        self._path = path
        self.kinds: dict[str, str] = {}  # of the storages met, by key

    def find_class(self, module: str, name: str) -> Any:
        # The functions are made anew each time, since a pickle can set attributes on what it is given.
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda storage, offset, shape, strides, *_: _Tensor(storage, offset, shape, strides)
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _STORAGES:
                return _STORAGES[name]
        raise ZhuyiError(
            f"{self._path} asks for {f'{module}.{name}'[:80]!r}, which is no part of a plain weights file, "
            "so it was not read. Use a copy of the model that has model.safetensors."
        )

    def persistent_load(self, saved_id: Any) -> Any:
        label, kind, key, _device, _size, *view = saved_id
        if label != "storage" or any(view) or self.kinds.setdefault(key, kind) not in _DTYPES:
            raise ValueError("it holds something other than tensors")
        return key


def read_torch_pickle(path: Path) -> dict[str, StoredTensor]:
    """The tensors of a state dict that `torch.save` wrote, in its zip format or the one before that."""
    try:
        with path.open("rb") as file:
            is_zip = file.read(4) == b"PK\x03\x04"
            file.seek(0)
            state, storages = _read_zip(file, path) if is_zip else _read_legacy(file, path)
        return {str(name): _view(tensor, storages) for name, tensor in state.items()}
    except (ZhuyiError, OSError):
        raise
    except Exception as error:  # unpickling damaged bytes can raise nearly anything
        raise ValueError(f"it is not a whole PyTorch weights file ({error})") from None


def _read_zip(file: IO[bytes], path: Path) -> tuple[Any, dict[str, StoredTensor]]:
    with zipfile.ZipFile(file) as archive:
        check_expansion(path.stat().st_size, sum(info.file_size for info in archive.infolist()), str(path))
        members = {name.partition("/")[2]: name for name in archive.namelist()}  # all lie in one folder
        if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
            raise ValueError("its numbers are big-endian")
        with archive.open(members["data.pkl"]) as index:
            unpickler = _StateDictUnpickler(index, path)
            state = unpickler.load()
        storages = {}
        for key, kind in unpickler.kinds.items():
            member = archive.getinfo(members[f"data/{key}"])
            storages[key] = stored(kind, member.file_size, partial(_read_member, path, member.filename))
        return state, storages


def _read_member(path: Path, name: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def _read_legacy(file: IO[bytes], path: Path) -> tuple[Any, dict[str, StoredTensor]]:
    """Five pickles, then each storage as a count of elements and their bytes."""

    def next_pickle() -> Any:
        return _StateDictUnpickler(file, path).load()

    if next_pickle() != _LEGACY_MAGIC:
        raise ValueError("it does not begin as one")
    _version, system = next_pickle(), next_pickle()
    if not system["little_endian"]:
        raise ValueError("its numbers are big-endian")
    unpickler = _StateDictUnpickler(file, path)
    state, storages = unpickler.load(), {}
    for key in next_pickle():
        kind = unpickler.kinds[key]
        (count,) = struct.unpack("<Q", file.read(8))
        size = count * np.dtype(_DTYPES[kind]).itemsize
        storages[key] = stored_at(path, kind, file.tell(), size)
        file.seek(size, io.SEEK_CUR)
    return state, storages


def _view(tensor: object, storages: dict[str, StoredTensor]) -> StoredTensor:
    if not isinstance(tensor, _Tensor):
        raise ValueError("it holds something other than named tensors")
    storage, (_, offset, shape, strides) = storages[tensor.storage], tensor
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    if min(offset, *shape, *strides, 0) < 0 or max(last + 1, math.prod(shape)) > len(storage):
        raise ValueError("a tensor does not fit its storage")

    def read() -> NDArray[Any]:
        width = storage.dtype.itemsize
        # This constructor, unlike as_strided, refuses a view that reaches outside its buffer.
        return np.ndarray(
            shape, storage.dtype, storage.read(), offset * width, [each * width for each in strides]
        )

    return StoredTensor(tuple(shape), storage.dtype, read)
