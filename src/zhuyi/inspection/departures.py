"""Where a model differs from the base model of "Attention Is All You Need"."""

from dataclasses import dataclass

from zhuyi.config import Architecture

_PAPER = Architecture()
_ACTIVATIONS = {"gelu": "GELU", "gelu_tanh": "GELU, in its tanh approximation", "silu": "SiLU (swish)"}
_POSITIONS = {
    "sinusoidal_halves": "The sines fill the first half of the position table, and the cosines the second.",
    "sinusoidal_fairseq": "The sines fill the first half of the position table, and the cosines the second. "
    "Their frequencies differ slightly, and the first token is at position 2.",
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
# For each setting: the stage of the page that it changes, and what the paper does.
_IN_THE_PAPER = {
    "kind": (4, "Each layer has self-attention and a feed-forward network."),
    "attention": (2, "The decoder attends to the source."),
    "encoder": (1, "The encoder is learned from nothing."),
    "positions": (1, "Sines and cosines, interleaved, are added to the embeddings."),
    "position_mode": (1, "Positions are added."),
    "embedding_norm": (1, "The input is not normalised."),
    "source_embedding_width": (1, "The embeddings are d_model wide."),
    "target_embedding_width": (1, "The embeddings are d_model wide."),
    "scale_embeddings": (1, "Embeddings are multiplied by √d_model."),
    "share_embeddings": (1, "Source and target share one embedding table."),
    "score": (3, "Scores are divided by √d_k."),
    "attention_bias": (3, "The projections of attention have no biases."),
    "norm_position": (4, "The norm follows each residual sum."),
    "norm": (4, "The norm is LayerNorm."),
    "residual": (4, "A sublayer's input is added to its output."),
    "activation": (4, "The activation is ReLU."),
    "gated": (4, "The feed-forward layer has two matrices."),
    "feed_forward_bias": (4, "The feed-forward layer has biases."),
    "scale_output": (5, "The decoder's output goes to the output layer as it is."),
    "tie_output": (5, "The output layer is the embedding table."),
    "output_bias": (5, "The logits have no bias."),
}


@dataclass(frozen=True)
class Departure:
    setting: str  # a field of the architecture, or "size"
    stage: int  # of the page, from 1 to 5; 0 for the model as a whole
    paper: str
    model: str


def departures_of(architecture: Architecture) -> tuple[Departure, ...]:
    size = Departure("size", 0, _size(_PAPER), _size(architecture))
    instead = _instead(architecture)
    changed = (
        Departure(setting, stage, paper, instead[setting])
        for setting, (stage, paper) in _IN_THE_PAPER.items()
        if getattr(architecture, setting) != getattr(_PAPER, setting)
        # Only a Transformer has layers of the kind that stage 4 speaks of.
        and (architecture.is_transformer or stage != 4 or setting == "kind")
    )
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


def _instead(network: Architecture) -> dict[str, str]:
    """What this network does, for each setting that is not the paper's."""
    rnn = f"{network.encoder_layers} + {network.decoder_layers} recurrent layers: {network.cell.upper()}s."
    table = "The {}'s table is {} wide, and is projected to the network's width where that differs."
    return {
        "kind": rnn if network.kind == "rnn" else "Attention alone, with no layers round it.",
        "attention": "There is no attention.",
        "encoder": f"The encoder is a pretrained BERT of width {network.encoder_side.d_model}, with "
        f"{network.encoder_side.heads} heads, learned positions, GELU and the norm after each sum. "
        "The other differences are the decoder's.",
        "positions": _POSITIONS.get(network.positions, ""),
        "position_mode": "Positions are concatenated: they have features of their own.",
        "embedding_norm": "A LayerNorm follows the input.",
        "source_embedding_width": table.format("source", network.source_width),
        "target_embedding_width": table.format("target", network.target_width),
        "scale_embeddings": "Embeddings are not scaled.",
        "share_embeddings": "Source and target each have an embedding table.",
        "score": _SCORES.get(network.score, f"Scores come from the module “{network.score}”."),
        "attention_bias": "The query, key, value and output projections each add a bias.",
        "norm_position": "The norm comes before each sublayer (pre-norm), "
        "and once more after the last layer.",
        "norm": f"The norm is {_NORMS.get(network.norm)}.",
        "residual": "Nothing is added to a sublayer's output.",
        "activation": f"The activation is {_ACTIVATIONS.get(network.activation)}.",
        "gated": "The feed-forward layer is gated: a third matrix's output multiplies the hidden units.",
        "feed_forward_bias": "The feed-forward layer has no biases.",
        "scale_output": "The decoder's output is divided by √d_model before the output layer.",
        "tie_output": "The output layer has its own matrix.",
        "output_bias": "A bias is added to the logits.",
    }
