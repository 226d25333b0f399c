"""The parts of a Hugging Face checkpoint that every family writes alike."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from zhuyi.config import Architecture
from zhuyi.models.importers.checkpoint import ACTIVATIONS
from zhuyi.models.weights import Weights

Json = dict[str, Any]


class Exported(NamedTuple):
    config: Json
    tensors: Weights
    tokenizer_files: Mapping[str, Json | bytes]


def first_difference(network: Architecture, due: Mapping[str, object]) -> str | None:
    for name, value in due.items():
        if (found := getattr(network, name)) != value:
            return f"{name} = {str(found).lower()} together with {network.positions} positions"
    return None


def activation_name(network: Architecture) -> str:
    return next(theirs for theirs, ours in ACTIVATIONS.items() if ours == network.activation)


def embedding_tables(network: Architecture, weights: Weights) -> tuple[NDArray[Any], ...]:
    """The source's embeddings, the target's, and the output layer with its scale folded in."""
    target = weights["embedding.weight"]
    output = weights.get("output.weight", target)
    output = output / math.sqrt(network.d_model) if network.scale_output else output
    return weights.get("source_embedding.weight", target), target, output


def scale_queries(weights: Weights, factor: float) -> None:
    """Scaling the queries is scaling the scores."""
    for name in weights:
        if ".query." in name:
            weights[name] = weights[name] * factor
