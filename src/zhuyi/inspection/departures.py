"""Where a model differs from the base model of "Attention Is All You Need"."""

from collections.abc import Iterator
from dataclasses import dataclass

from zhuyi.config import Architecture

_PAPER = Architecture()
_ACTIVATIONS = {"gelu": "GELU", "gelu_tanh": "GELU, in its tanh approximation", "silu": "SiLU (swish)"}
_SINUSOIDS = "Sines and cosines, interleaved, are added to the embeddings."


@dataclass(frozen=True)
class Departure:
    setting: str  # a field of the architecture, or "size"
    stage: int  # of the page, from 1 to 5; 0 for the model as a whole
    paper: str
    model: str


def departures_of(architecture: Architecture) -> tuple[Departure, ...]:
    size = Departure("size", 0, _size(_PAPER), _size(architecture))
    changed = (
        departure
        for departure in _possible(architecture)
        if getattr(architecture, departure.setting) != getattr(_PAPER, departure.setting)
    )
    return (*changed,) if size.paper == size.model else (size, *changed)


def _size(network: Architecture) -> str:
    width = f"width {network.key_width}"
    if network.value_width != network.key_width:
        width += f" (values: {network.value_width})"
    return (
        f"{network.encoder_layers} + {network.decoder_layers} layers of width {network.d_model}, "
        f"{network.heads} heads of {width}, feed-forward width {network.d_ff}."
    )


def _possible(network: Architecture) -> Iterator[Departure]:
    """What there is to say of each setting, if it is not the paper's."""
    positions = "The sines fill the first half of the position table, and the cosines the second."
    if network.positions == "relative":
        positions = "There is no position table: self-attention adds a learned bias for each distance."
    yield Departure("positions", 1, _SINUSOIDS, positions)
    yield Departure(
        "scale_embeddings", 1, "Embeddings are multiplied by √d_model.", "Embeddings are not scaled."
    )
    yield Departure(
        "share_embeddings",
        1,
        "Source and target share one embedding table.",
        "Source and target each have an embedding table.",
    )
    yield Departure("score", 3, "Scores are divided by √d_k.", "Scores are not divided by √d_k.")
    yield Departure(
        "attention_bias",
        3,
        "The projections of attention have no biases.",
        "The query, key, value and output projections each add a bias.",
    )
    yield Departure(
        "norm_position",
        4,
        "The norm follows each residual sum.",
        "The norm comes before each sublayer (pre-norm), and once more after the last layer.",
    )
    yield Departure(
        "norm", 4, "The norm is LayerNorm.", "The norm is RMSNorm: it subtracts no mean and adds no bias."
    )
    yield Departure(
        "activation",
        4,
        "The activation is ReLU.",
        f"The activation is {_ACTIVATIONS.get(network.activation)}.",
    )
    yield Departure(
        "gated",
        4,
        "The feed-forward layer has two matrices.",
        "The feed-forward layer is gated: a third matrix's output multiplies the hidden units.",
    )
    yield Departure(
        "feed_forward_bias", 4, "The feed-forward layer has biases.", "The feed-forward layer has no biases."
    )
    yield Departure(
        "scale_output",
        5,
        "The decoder's output goes to the output layer as it is.",
        "The decoder's output is divided by √d_model before the output layer.",
    )
    yield Departure(
        "tie_output", 5, "The output layer is the embedding table.", "The output layer has its own matrix."
    )
    yield Departure("output_bias", 5, "The logits have no bias.", "A bias is added to the logits.")
