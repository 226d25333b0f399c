"""Where a model differs from the base model of "Attention Is All You Need"."""

from collections.abc import Iterator
from dataclasses import dataclass

from zhuyi.config import Architecture

_PAPER = Architecture()
_ACTIVATIONS = {"gelu": "GELU", "gelu_tanh": "GELU, in its tanh approximation", "silu": "SiLU (swish)"}
_POSITIONS = {
    "sinusoidal_halves": "The sines fill the first half of the position table, and the cosines the second.",
    "learned": "The position table is learned.",
    "rotary": "There is no position table: self-attention turns queries and keys by their positions.",
    "relative": "There is no position table: self-attention adds a learned bias for each distance.",
    "none": "There is no position table.",
}
_SCORES = {"dot": "Scores are not divided by √d_k.", "additive": "Scores are additive: w · tanh(q + k)."}
_NORMS = {
    "rms": "RMSNorm: it subtracts no mean and adds no bias",
    "group": "group norm: each group of a token's features has a mean of its own",
    "instance": "instance norm: each feature's mean is over the sentence, or in the decoder over its start",
    "batch": "batch norm: each feature's mean is the one that it had in training",
}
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
    if not architecture.is_transformer:  # it has no layers of the kind that stage 4 speaks of
        changed = (departure for departure in changed if departure.stage != 4 or departure.setting == "kind")
    return (*changed,) if size.paper == size.model else (size, *changed)


def _size(network: Architecture) -> str:
    if not network.is_transformer:
        return f"Width {network.d_model}."
    width = f"width {network.key_width}"
    if network.value_width != network.key_width:
        width += f" (values: {network.value_width})"
    return (
        f"{network.encoder_layers} + {network.decoder_layers} layers of width {network.d_model}, "
        f"{network.heads} heads of {width}, feed-forward width {network.d_ff}."
    )


def _possible(network: Architecture) -> Iterator[Departure]:
    """What there is to say of each setting, if it is not the paper's."""
    kind = "Attention alone, with no layers round it."
    if network.kind == "rnn":
        kind = (
            f"{network.encoder_layers} + {network.decoder_layers} recurrent layers: {network.cell.upper()}s."
        )
    yield Departure("kind", 4, "Each layer has self-attention and a feed-forward network.", kind)
    yield Departure("attention", 2, "The decoder attends to the source.", "There is no attention.")
    yield Departure(
        "encoder",
        1,
        "The encoder is learned from nothing.",
        f"The encoder is a pretrained BERT of width {network.encoder_side.d_model}, with "
        f"{network.encoder_side.heads} heads, learned positions, GELU and the norm after each sum. "
        "The other differences are the decoder's.",
    )
    yield Departure("positions", 1, _SINUSOIDS, _POSITIONS.get(network.positions, ""))
    yield Departure(
        "position_mode",
        1,
        "Positions are added.",
        "Positions are concatenated: they have features of their own.",
    )
    yield Departure("embedding_norm", 1, "The input is not normalised.", "A LayerNorm follows the input.")
    for side, width in (("source", network.source_width), ("target", network.target_width)):
        table = (
            f"The {side}'s table is {width} wide, and is projected to the network's width where that differs."
        )
        yield Departure(f"{side}_embedding_width", 1, "The embeddings are d_model wide.", table)
    yield Departure(
        "scale_embeddings", 1, "Embeddings are multiplied by √d_model.", "Embeddings are not scaled."
    )
    yield Departure(
        "share_embeddings",
        1,
        "Source and target share one embedding table.",
        "Source and target each have an embedding table.",
    )
    yield Departure(
        "score",
        3,
        "Scores are divided by √d_k.",
        _SCORES.get(network.score, f"Scores come from the module “{network.score}”."),
    )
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
    yield Departure("norm", 4, "The norm is LayerNorm.", f"The norm is {_NORMS.get(network.norm)}.")
    yield Departure(
        "residual",
        4,
        "A sublayer's input is added to its output.",
        "Nothing is added to a sublayer's output.",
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
