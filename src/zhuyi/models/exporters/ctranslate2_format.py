"""A model folder as a CTranslate2 model, built from NumPy arrays."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from zhuyi.config import Architecture, Settings
from zhuyi.models.folder import ModelFolder
from zhuyi.models.positions import position_table
from zhuyi.models.pruning import writable_ids
from zhuyi.models.settings import ModelSettings
from zhuyi.models.weights import Weights
from zhuyi.support.lazy import np

# Part of the cache's key: raise it with any change to what `write_ctranslate2` writes.
CONVERTER_VERSION = 3

# CTranslate2 reads positions from a table, and fails past its end.
MAX_POSITIONS = 1024

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_tanh": "GELUTanh", "silu": "SWISH"}
_INPUTS = {"encoder": "source_input", "decoder": "target_input"}
_EXPRESSIBLE = {
    "kind": ("transformer",),
    "score": ("scaled_dot", "dot"),
    "position_mode": ("add",),
    "norm": ("layer", "rms"),
    "residual": (True,),
}

_NEVER = -10_000.0  # an output bias that no logit makes up for, and that float16 can hold


class Conversion(Settings, frozen=True, kw_only=True):
    quantization: str
    pruned: bool = False  # the decoder knows only `writable_ids`
    # CTranslate2 speaks in strings. For our engine a token's name is its id, so no text can pass for a
    # control token. A standalone model has the pieces for names, and needs no help from its caller.
    standalone: bool = False


def setting_in_the_way(config: Architecture) -> str | None:
    """The setting, if there is one, that CTranslate2 cannot express."""
    if config.encoder:
        return "its pretrained encoder"
    for name, choices in _EXPRESSIBLE.items():
        if getattr(config, name) not in choices:
            return f"{name} = {str(getattr(config, name)).lower()}"
    for side, width in (("source", config.source_width), ("target", config.target_width)):
        if width != config.d_model:
            return f"{side}_embedding_width = {width}, which differs from d_model"
    if config.embedding_norm and config.norm != "layer":
        return f"embedding_norm = true together with norm = {config.norm}"
    if config.value_width != config.key_width:
        return f"d_v = {config.value_width}, which differs from d_k"
    return None


def write_ctranslate2(model: ModelFolder, destination: Path, conversion: Conversion) -> None:
    """Write into the folder `destination`."""
    settings, weights, config = model.settings, model.weights(), model.settings.architecture
    source_names = [str(index) for index in range(config.source_vocab_size)]
    target_names = [str(index) for index in range(config.target_vocab_size)]
    if conversion.standalone:
        source_names, target_names = list(model.source_tokenizer.pieces), list(model.target_tokenizer.pieces)
        bias = weights.setdefault("output_bias", np.zeros(config.target_vocab_size, np.float32))
        bias[settings.suppressed_ids] = _NEVER
    source_rows, target_rows = _ordered_rows(model, weights, conversion)
    spec = _build_spec(settings, weights)
    spec.register_source_vocabulary([source_names[token] for token in source_rows])
    spec.register_target_vocabulary([target_names[token] for token in target_rows])
    if not conversion.standalone:
        lines = (f"{allowing_key(token)}\t{token}\n" for token in target_rows)
        (destination / "vmap.txt").write_bytes("".join(lines).encode())
    spec.config.add_source_eos = conversion.standalone
    spec.config.unk_token = target_names[settings.target.unknown_id]
    spec.config.eos_token = target_names[settings.target.end_id]
    spec.config.bos_token = spec.config.decoder_start_token = target_names[settings.start_id]
    spec.config.layer_norm_epsilon = settings.architecture.norm_epsilon
    spec.validate()
    spec.optimize(quantization=conversion.quantization)
    spec.save(str(destination))


def allowing_key(token: int) -> str:
    """Under `use_vmap`, a search may write `token` only if one of its batch's sources has this word."""
    return f"+{token}"


def leading_ids(settings: ModelSettings) -> frozenset[int]:
    """The tokens that CTranslate2 looks up among those allowed. It remembers where it first found each, even
    when others are allowed later. So our copy has them in its first rows, and always allows them all."""
    forced = [each.target_prefix_ids for each in settings.directions]
    forced += [each.target_prefix_ids for each in settings.target_tags]
    return frozenset([settings.target.unknown_id, settings.target.end_id, settings.start_id]).union(*forced)


def _ordered_rows(
    model: ModelFolder, weights: Weights, conversion: Conversion
) -> tuple[list[int], list[int]]:
    """Prunes and orders the tables in `weights`. Returns the token of each source row and target row."""
    config = model.settings.architecture
    source, target = list(range(config.source_vocab_size)), list(range(config.target_vocab_size))
    if conversion.standalone:
        return source, target
    leading = leading_ids(model.settings)
    target = sorted(
        writable_ids(model) if conversion.pruned else target, key=lambda token: token not in leading
    )
    if conversion.pruned:
        weights.setdefault("source_embedding.weight", weights["embedding.weight"])
    for name in weights.keys() & {"embedding.weight", "output.weight", "output_bias"}:
        weights[name] = weights[name][target]
    return source if "source_embedding.weight" in weights else target, target


def _build_spec(settings: ModelSettings, weights: Weights) -> Any:
    from ctranslate2 import specs

    config = settings.architecture
    shape = {
        "num_heads": config.heads,
        "head_dim": config.key_width,
        "pre_norm": config.norm_position == "pre",
        "activation": specs.Activation[_ACTIVATIONS[config.activation]],
        "relative_attention_bias": config.positions == "relative",
        "layernorm_embedding": config.embedding_norm,
        "ffn_glu": config.gated,
        "rms_norm": config.norm == "rms",
    }
    if config.positions == "rotary":
        shape |= {"rotary_dim": 0, "rotary_interleave": True}  # 0: all of d_k
    alignment_layer = settings.alignment_layer % config.decoder_layers
    _put_heads_first(weights, f"decoder.layers.{alignment_layer}.cross_attention", settings)
    encoder = specs.TransformerEncoderSpec(config.encoder_layers, **shape)
    decoder = specs.TransformerDecoderSpec(
        config.decoder_layers,
        alignment_layer=alignment_layer,
        alignment_heads=len(settings.alignment_heads) or config.heads,
        **shape,
    )
    # CTranslate2 makes one of equal matrices before it quantises them in place, so none need be copied.
    embedding = weights["embedding.weight"]
    encoder.embeddings[0].weight = weights.get("source_embedding.weight", embedding)
    decoder.embeddings.weight = embedding
    decoder.projection.weight = weights.get("output.weight", embedding)
    if "output_bias" in weights:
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


def _positions(side: str, config: Architecture, weights: Weights) -> np.typing.NDArray[np.float32]:
    if config.positions == "none":
        return np.zeros((MAX_POSITIONS, config.d_model), np.float32)
    if config.positions != "learned":
        return position_table(config, MAX_POSITIONS)  # CTranslate2's own sinusoid is a different one
    table = weights[f"{_INPUTS[side]}.positions.weight"]
    rows: np.typing.NDArray[np.float32] = table[np.arange(MAX_POSITIONS).clip(max=len(table) - 1)]
    return rows * np.float32(config.d_model**0.5 if config.scale_embeddings else 1)


def _fill_stack(stack: Any, side: str, config: Architecture, weights: Weights) -> None:
    """Takes the matrices out of `weights`, so that a large model is not in memory twice."""

    def fill_norm(spec: Any, name: str) -> None:
        spec.gamma = weights[f"{name}.norm.weight"]
        if config.norm == "layer":
            spec.beta = weights[f"{name}.norm.bias"]

    def fill_linear(spec: Any, name: str, *stacked: str) -> None:
        spec.weight = np.concatenate([weights.pop(f"{name}.{part}.weight") for part in stacked])
        if f"{name}.{stacked[0]}.bias" in weights:
            spec.bias = np.concatenate([weights[f"{name}.{part}.bias"] for part in stacked])

    def fill_attention(spec: Any, name: str, *groups: tuple[str, ...]) -> None:
        fill_norm(spec.layer_norm, f"{name}_residual")
        for linear, stacked in zip(spec.linear, groups, strict=True):
            fill_linear(linear, name, *stacked)
        spec.queries_scale = np.float32(config.key_width**-0.5 if config.score == "scaled_dot" else 1)

    stack.scale_embeddings = config.scale_embeddings
    if config.positions not in ("relative", "rotary"):
        stack.position_encodings.encodings = _positions(side, config, weights)
    if config.embedding_norm:
        fill_norm(stack.layernorm_embedding, _INPUTS[side])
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
