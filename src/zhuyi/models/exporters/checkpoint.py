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
    generation: Mapping[str, Any] = {}  # where the family's differs from the usual


def first_difference(network: Architecture, due: Mapping[str, object]) -> str | None:
    for name, value in due.items():
        if (found := getattr(network, name)) != value:
            return f"{name} = {str(found).lower()} together with {network.positions} positions"
    return None


def bart_config(network: Architecture) -> Json:
    """What Marian, Pegasus, M2M100 and mBART name alike."""
    return {
        "vocab_size": network.source_vocab_size,
        "scale_embedding": network.scale_embeddings,
        "activation_function": activation_name(network),
        **{
            name: getattr(network, name)
            for name in ("d_model", "encoder_layers", "decoder_layers", "dropout")
        },
        **dict.fromkeys(("encoder_attention_heads", "decoder_attention_heads"), network.heads),
        **dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim"), network.d_ff),
    }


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
