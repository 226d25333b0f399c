"""A model folder as a CTranslate2 model, built from NumPy arrays."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhuyi.config import Architecture
from zhuyi.models.folder import ModelFolder
from zhuyi.models.settings import ModelSettings
from zhuyi.models.weights import Weights

# Part of the cache's key: raise it with any change to what `write_ctranslate2` writes.
CONVERTER_VERSION = 1

# CTranslate2 reads positions from a table, and fails past its end.
MAX_POSITIONS = 1024

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_tanh": "GELUTanh", "silu": "SWISH"}


def setting_in_the_way(config: Architecture) -> str | None:
    """The setting, if there is one, that CTranslate2 cannot express."""
    if config.value_width != config.key_width:
        return f"d_v = {config.value_width}, which differs from d_k"
    return None


def position_table(config: Architecture, length: int = MAX_POSITIONS) -> NDArray[np.float32]:
    """`zhuyi.nn.sinusoidal_positions` without torch. CTranslate2's own sinusoid is a different one."""
    angles = np.arange(length)[:, None] / 10000 ** (np.arange(0, config.d_model, 2) / config.d_model)
    table = np.stack([np.sin(angles), np.cos(angles)], axis=2 if config.positions == "sinusoidal" else 1)
    return table.reshape(length, -1).astype(np.float32)


def write_ctranslate2(
    model: ModelFolder,
    destination: Path,
    quantization: str,
    source_names: Sequence[str],
    target_names: Sequence[str],
) -> None:
    """Write into the folder `destination`. CTranslate2 speaks in strings: the names give one to each id."""
    settings = model.settings
    spec = _build_spec(settings, model.weights())
    spec.register_source_vocabulary(list(source_names))
    spec.register_target_vocabulary(list(target_names))
    spec.config.unk_token = target_names[settings.target.unknown_id]
    spec.config.eos_token = target_names[settings.target.end_id]
    spec.config.bos_token = spec.config.decoder_start_token = target_names[settings.start_id]
    spec.config.layer_norm_epsilon = settings.architecture.norm_epsilon
    spec.validate()
    spec.optimize(quantization=quantization)
    spec.save(str(destination))


def _build_spec(settings: ModelSettings, weights: Weights) -> Any:
    from ctranslate2 import specs

    config = settings.architecture
    shape = {
        "num_heads": config.heads,
        "head_dim": config.key_width,
        "pre_norm": config.norm_position == "pre",
        "activation": specs.Activation[_ACTIVATIONS[config.activation]],
        "relative_attention_bias": config.positions == "relative",
        "ffn_glu": config.gated,
        "rms_norm": config.norm == "rms",
    }
    alignment_layer = settings.alignment_layer % config.decoder_layers
    _put_heads_first(weights, f"decoder.layers.{alignment_layer}.cross_attention", settings)
    encoder = specs.TransformerEncoderSpec(config.encoder_layers, **shape)
    decoder = specs.TransformerDecoderSpec(
        config.decoder_layers,
        alignment_layer=alignment_layer,
        alignment_heads=len(settings.alignment_heads) or config.heads,
        **shape,
    )
    # Quantising overwrites the arrays that it is given, so a matrix with several uses is copied for each.
    embedding = weights["embedding.weight"]
    encoder.embeddings[0].weight = weights.get("source_embedding.weight", embedding).copy()
    decoder.embeddings.weight = embedding.copy()
    decoder.projection.weight = weights.get("output.weight", embedding).copy()
    if config.output_bias:
        decoder.projection.bias = weights["output_bias"]
    if config.scale_output:
        decoder.scale_outputs = np.float32(config.d_model**-0.5)
    _fill_stack(encoder, "encoder", config, weights)
    _fill_stack(decoder, "decoder", config, weights)
    return specs.TransformerSpec(encoder, decoder)


def _put_heads_first(weights: Weights, attention: str, settings: ModelSettings) -> None:
    """CTranslate2 reports the mean of a layer's first heads. The order of heads changes nothing else."""
    config, chosen = settings.architecture, settings.alignment_heads
    order = [*chosen, *(head for head in range(config.heads) if head not in chosen)]
    features = np.arange(config.heads * config.key_width).reshape(config.heads, -1)[order].ravel()
    for projection in ("query", "key", "value"):
        for name in weights.keys() & {f"{attention}.{projection}.weight", f"{attention}.{projection}.bias"}:
            weights[name] = weights[name][features]
    weights[f"{attention}.output.weight"] = weights[f"{attention}.output.weight"].take(features, axis=1)


def _fill_stack(stack: Any, side: str, config: Architecture, weights: Weights) -> None:
    def fill_norm(spec: Any, name: str) -> None:
        spec.gamma = weights[f"{name}.norm.weight"]
        if config.norm == "layer":
            spec.beta = weights[f"{name}.norm.bias"]

    def fill_linear(spec: Any, name: str, *stacked: str) -> None:
        spec.weight = np.concatenate([weights[f"{name}.{part}.weight"] for part in stacked])
        if f"{name}.{stacked[0]}.bias" in weights:
            spec.bias = np.concatenate([weights[f"{name}.{part}.bias"] for part in stacked])

    def fill_attention(spec: Any, name: str, *groups: tuple[str, ...]) -> None:
        fill_norm(spec.layer_norm, f"{name}_residual")
        for linear, stacked in zip(spec.linear, groups, strict=True):
            fill_linear(linear, name, *stacked)
        spec.queries_scale = np.float32(config.key_width**-0.5 if config.score == "scaled_dot" else 1)

    stack.scale_embeddings = config.scale_embeddings
    if config.positions != "relative":
        stack.position_encodings.encodings = position_table(config)
    if config.norm_position == "pre":
        fill_norm(stack.layer_norm, side)
    for index, layer in enumerate(stack.layer):
        name = f"{side}.layers.{index}"
        fill_attention(layer.self_attention, f"{name}.self_attention", ("query", "key", "value"), ("output",))
        if config.positions == "relative":
            layer.self_attention.relative_attention_bias = weights[f"{side}.relative_positions.weight"]
            layer.self_attention.relative_attention_max_distance = np.int32(config.relative_max_distance)
        if side == "decoder":
            fill_attention(
                layer.attention, f"{name}.cross_attention", ("query",), ("key", "value"), ("output",)
            )
        fill_norm(layer.ffn.layer_norm, f"{name}.feed_forward_residual")
        fill_linear(layer.ffn.linear_0, f"{name}.feed_forward", "expand")
        fill_linear(layer.ffn.linear_1, f"{name}.feed_forward", "contract")
        if config.gated:
            fill_linear(layer.ffn.linear_0_noact, f"{name}.feed_forward", "gate")
