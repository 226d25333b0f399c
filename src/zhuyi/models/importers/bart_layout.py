"""The settings and weight names that `transformers` gives alike to Marian, M2M100, NLLB and mBART."""

import re
from collections.abc import Mapping

import numpy as np

from zhuyi.config import Architecture
from zhuyi.models.importers.checkpoint import (
    Checkpoint,
    Tensors,
    embedding_settings,
    embedding_weights,
    respelled,
)
from zhuyi.models.positions import position_table

FAIRSEQ_SKIPPED_ROWS = 2  # of a position table, before the first token's

_SPELLINGS = {  # how our tensors' names become Hugging Face's
    "source_input": "encoder",
    "target_input": "decoder",
    "^": "model.",
    "feed_forward.expand": "fc1",
    "feed_forward.contract": "fc2",
    "feed_forward_residual.norm": "final_layer_norm",
    "self_attention": "self_attn",
    "cross_attention": "encoder_attn",
    "_residual.norm": "_layer_norm",
    "query": "q_proj",
    "key": "k_proj",
    "value": "v_proj",
    "output": "out_proj",
}

_HANDLED = (
    r"final_logits_bias|(lm_head|model\.shared|model\.(en|de)coder\.embed_(tokens|positions))\.weights?"
)


def weight_names(network: Architecture) -> dict[str, str]:
    """Ours: Hugging Face's, for all but the embeddings and the output layer."""
    outside_layers = {
        "coder.norm": "coder.layer_norm",
        "input.norm": "input.layernorm_embedding",
        "input.positions": "input.embed_positions",
    }
    parts = ("encoder.", "decoder.", "source_input.", "target_input.")
    return respelled(network, outside_layers | _SPELLINGS, parts)


def read_network(checkpoint: Checkpoint, family: Mapping[str, object]) -> tuple[Architecture, Tensors]:
    """`family` has the settings that config.json leaves unsaid, and the defaults of those that it may."""
    config = checkpoint.config
    for size in ("attention_heads", "ffn_dim"):
        if config[f"encoder_{size}"] != config[f"decoder_{size}"]:
            raise checkpoint.unsupported(f"a decoder_{size} that differs from its encoder_{size}")
    # A model saved without its output layer lacks the prefix.
    tensors = {
        re.sub(r"^(?=(en|de)coder\.|shared\.)", "model.", name): array
        for name, array in checkpoint.tensors().items()
    }
    source, target = (f"model.{side}.embed_tokens.weight" for side in ("encoder", "decoder"))
    shared, output = "model.shared.weight", "lm_head.weight"
    joint = config.get("share_encoder_decoder_embeddings", True)
    target_table = checkpoint.take(tensors, target, shared, *([source] if joint else []), output)
    source_table = checkpoint.take(tensors, source, *([shared, target, output] if joint else []))
    found = embedding_weights(source_table, target_table, tensors.get(output, target_table))
    if family.get("output_bias"):
        found["output_bias"] = np.ravel(tensors.get("final_logits_bias", np.zeros(len(target_table), "f")))
    network = Architecture().updated(
        {
            **family,
            **embedding_settings(found),
            **{name: config[name] for name in ("d_model", "encoder_layers", "decoder_layers")},
            "d_ff": config["encoder_ffn_dim"],
            "heads": config["encoder_attention_heads"],
            "dropout": config.get("dropout", 0.1),
            "attention_bias": True,
            "activation": checkpoint.activation(config.get("activation_function", family["activation"])),
            "scale_embeddings": config.get("scale_embedding", family["scale_embeddings"]),
        }
    )
    tensors |= _position_tables(checkpoint, tensors, network)
    return network, checkpoint.renamed(tensors, weight_names(network), _HANDLED, found, network)


def position_scale(network: Architecture) -> float:
    """Our learned positions are scaled with the embeddings, and theirs are not."""
    return float(network.d_model**0.5) if network.scale_embeddings else 1


def _position_tables(checkpoint: Checkpoint, tensors: Tensors, network: Architecture) -> Tensors:
    """Learned tables, as ours. Fixed ones, which old files hold, are only checked."""
    skipped = 0 if network.positions == "sinusoidal_halves" else FAIRSEQ_SKIPPED_ROWS
    tables = {name: np.asarray(each)[skipped:] for name, each in tensors.items() if "embed_positions" in name}
    if network.positions == "learned":
        return {name: table.astype(np.float32) / position_scale(network) for name, table in tables.items()}
    # The tolerance is for tables saved in 16 bits.
    if not all(
        np.allclose(table, position_table(network, len(table)), atol=0.01) for table in tables.values()
    ):
        raise checkpoint.unsupported("its learned positions")
    return {}
