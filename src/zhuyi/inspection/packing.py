"""The tensors in the compact form that the page unpacks (static/arrays.js).

Whatever the page prints in digits is kept to 16 significant bits. The rest of each vector is only ever a
colour, and gets a byte or less. Left out is all that static/trace.js can work out again without a weight
matrix: scores, attention weights, heads, residual sums and norms.
"""

import base64
import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from zhuyi.config import Architecture

Array = NDArray[np.float32]

_PRINTED_FEATURES = 3  # of each vector
_DRAWN_UNITS = 640  # of the feed-forward layer
_BUDGET = 3_400_000  # bytes, which base64 makes 4.5 MB
_LEVELS = (127, 63, 31, 15, 7)  # of colour on each side of 0; the first that fits the budget is used
_VECTORS = (".embeddings", ".positions", ".queries", ".keys", ".values", ".output", ".states")
_EXACT = (".products", ".position_bias", ".gain", ".bias")


def packed(tensors: Mapping[str, Array], architecture: Architecture) -> dict[str, object]:
    exact = {name: array for name, array in tensors.items() if name.endswith(_EXACT)}
    vectors = {name: array for name, array in tensors.items() if name.endswith(_VECTORS)}
    for name, array in tensors.items():
        path, _, part = name.rpartition(".")
        network = architecture.encoder_side if name.startswith("encoder.") else architecture
        is_input = name in ("encoder.input", "decoder.input")
        if is_input and network.embedding_norm:
            vectors[name] = array
        if part == "scores" and f"{path}.products" not in tensors:  # a score module's
            exact[name] = array
        elif part == "hidden":  # a large one is wider than a screen, and would be nearly half of the page
            vectors[name] = array[:, : max(network.d_model, _DRAWN_UNITS)]
            exact[f"{path}.active"] = (array > 0).sum(-1).astype(np.float32)
        elif network.norm in ("layer", "rms"):
            if part == "sum" or is_input:
                exact[f"{path}.moments"] = _moments(array, network)
        elif not is_input and part == ("input" if network.norm_position == "pre" else "result"):
            vectors[f"{path}.normed"] = array  # the other norms have no one mean for a token
    shares = []
    for name, array in vectors.items():
        peaks = exact[f"{name}.peaks"] = np.abs(array).max(-1)
        exact[f"{name}.printed"] = array[..., :_PRINTED_FEATURES]
        # The square root keeps small features apart beside the few huge ones that T5 has.
        shares.append((np.sign(array) * np.sqrt(np.abs(array) / np.maximum(peaks, 1e-30)[..., None])).ravel())
    floats = _deflated(_byte_planes(np.concatenate([array.ravel() for array in exact.values()])))
    roots = np.concatenate(shares)
    for levels in _LEVELS:
        codes = _deflated(np.rint(roots * levels).astype(np.int8).tobytes())
        if len(floats) + len(codes) <= _BUDGET:
            break
    return {
        "exact": [(name, array.shape) for name, array in exact.items()],
        "vectors": [(name, array.shape) for name, array in vectors.items()],
        "levels": levels,
        "floats": base64.b64encode(floats).decode("ascii"),
        "codes": base64.b64encode(codes).decode("ascii"),
    }


def _moments(x: Array, architecture: Architecture) -> Array:
    """[T, 2]: what a norm subtracts from each row, and what it then divides by."""
    mean = x.mean(-1) if architecture.norm == "layer" else np.zeros(len(x), np.float32)
    spread = np.sqrt(np.square(x - mean[:, None]).mean(-1) + architecture.norm_epsilon)
    return np.stack([mean, spread], -1).astype(np.float32)


def _byte_planes(values: Array) -> bytes:
    """The top three bytes of each float, rounded; like bytes together, because they compress better."""
    bits = (values.astype(np.float32).view(np.uint32) + 0x80) >> 8
    return b"".join((bits >> shift).astype(np.uint8).tobytes() for shift in (16, 8, 0))


def _deflated(content: bytes) -> bytes:
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)  # noise has no repeats that are worth a search
    return compressor.compress(content) + compressor.flush()
