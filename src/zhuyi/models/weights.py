"""The weights file: safetensors that carry a hash of their own content."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from zhuyi.config import Architecture
from zhuyi.files import write_atomically
from zhuyi.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Weights = dict[str, "NDArray[Any]"]  # named as in the state_dict of zhuyi.nn.Transformer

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


def expected_shapes(config: Architecture) -> dict[str, tuple[int, ...]]:
    """The tensors that a network of this architecture has, worked out without torch."""
    width, vocabulary = config.d_model, config.target_vocab_size
    shapes: dict[str, tuple[int, ...]] = {"embedding.weight": (vocabulary, width)}

    def add(name: str, shape: tuple[int, ...], bias: bool) -> None:
        shapes[f"{name}.weight"] = shape
        if bias:
            shapes[f"{name}.bias"] = shape[:1]

    if not config.share_embeddings:
        add("source_embedding", (config.source_vocab_size, width), bias=False)
    if not config.tie_output:
        add("output", (vocabulary, width), bias=False)
    if config.output_bias:
        shapes["output_bias"] = (vocabulary,)
    keys, values = config.heads * config.key_width, config.heads * config.value_width
    attention = {"query": (keys, width), "key": (keys, width), "value": (values, width)}
    attention["output"] = (width, values)
    feed_forward = {"expand": (config.d_ff, width), "contract": (width, config.d_ff)}
    if config.gated:
        feed_forward["gate"] = feed_forward["expand"]
    sublayers = {
        "self_attention": (attention, config.attention_bias),
        "cross_attention": (attention, config.attention_bias),
        "feed_forward": (feed_forward, config.feed_forward_bias),
    }
    for side, layers in (("encoder", config.encoder_layers), ("decoder", config.decoder_layers)):
        if config.positions == "relative":
            add(f"{side}.relative_positions", (config.relative_buckets, config.heads), bias=False)
        if config.norm_position == "pre":
            add(f"{side}.norm", (width,), bias=config.norm == "layer")
        for sublayer, (matrices, bias) in sublayers.items():
            if (side, sublayer) == ("encoder", "cross_attention"):
                continue
            for index in range(layers):
                add(f"{side}.layers.{index}.{sublayer}_residual.norm", (width,), bias=config.norm == "layer")
                for matrix, shape in matrices.items():
                    add(f"{side}.layers.{index}.{sublayer}.{matrix}", shape, bias)
    return shapes
