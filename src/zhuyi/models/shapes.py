"""The tensors that a network has, worked out without torch. A user's score module has its own besides."""

import math

from zhuyi.config import BUILT_IN_SCORES, Architecture

Shapes = dict[str, tuple[int, ...]]

_GATES = {"lstm": 4, "gru": 3}


def expected_shapes(config: Architecture) -> Shapes:
    shapes = _ends(config)
    if config.kind == "rnn":
        return shapes | _recurrent(config)
    if config.kind == "attention_only":
        return shapes | _attention("attention", config)
    shapes |= _stack("encoder", config.encoder_side) | _stack("decoder", config)
    return shapes | _adapter("bridge", config.encoder_side.d_model, config.d_model)


def parameter_count(config: Architecture) -> int:
    return sum(map(math.prod, expected_shapes(config).values()))


def is_users_own(name: str, config: Architecture) -> bool:
    return ".score." in name and config.score not in BUILT_IN_SCORES


def _layer(name: str, *shape: int, bias: bool = False) -> Shapes:
    return {f"{name}.weight": shape} | ({f"{name}.bias": shape[:1]} if bias else {})


def _adapter(name: str, width: int, due: int) -> Shapes:
    return {} if width == due else _layer(name, due, width)


def _ends(config: Architecture) -> Shapes:
    width, vocabulary = config.target_width, config.target_vocab_size
    shapes = _layer("embedding", vocabulary, width)
    if not config.share_embeddings:
        shapes |= _layer("source_embedding", config.source_vocab_size, config.source_width)
    if not config.tie_output:
        shapes |= _layer("output", vocabulary, width)
    if config.output_bias:
        shapes["output_bias"] = (vocabulary,)
    shapes |= _input("source_input", config.encoder_side, config.source_width)
    shapes |= _input("target_input", config, width)
    return shapes | _adapter("output_projection", config.output_width, width)


def _input(name: str, config: Architecture, width: int) -> Shapes:
    shapes = _adapter(f"{name}.projection", width, config.token_width)
    if config.positions == "learned":
        shapes |= _layer(f"{name}.positions", config.max_positions, config.table_width)
    return shapes | (_layer(f"{name}.norm", config.d_model, bias=True) if config.embedding_norm else {})


def _attention(name: str, config: Architecture) -> Shapes:
    width, bias = config.d_model, config.attention_bias
    keys, values = config.heads * config.key_width, config.heads * config.value_width
    shapes: Shapes = {}
    for matrix, rows in (("query", keys), ("key", keys), ("value", values)):
        shapes |= _layer(f"{name}.{matrix}", rows, width, bias=bias)
    if config.is_transformer:
        shapes |= _layer(f"{name}.output", width, values, bias=bias)
    if config.score == "additive":
        shapes[f"{name}.score.vector"] = (config.heads, config.key_width)
    return shapes


def _feed_forward(name: str, config: Architecture) -> Shapes:
    shapes = _layer(f"{name}.contract", config.d_model, config.d_ff, bias=config.feed_forward_bias)
    for matrix in ("expand", "gate")[: 1 + config.gated]:
        shapes |= _layer(f"{name}.{matrix}", config.d_ff, config.d_model, bias=config.feed_forward_bias)
    return shapes


def _norm(name: str, config: Architecture) -> Shapes:
    running = ("running_mean", "running_variance") if config.norm == "batch" else ()
    shapes = _layer(name, config.d_model, bias=config.norm != "rms")
    return shapes | {f"{name}.{statistic}": (config.d_model,) for statistic in running}


def _stack(side: str, config: Architecture) -> Shapes:
    shapes = _norm(f"{side}.norm", config) if config.norm_position == "pre" else {}
    if config.positions == "relative":
        shapes |= _layer(f"{side}.relative_positions", config.relative_buckets, config.heads)
    sublayers = {"self_attention": _attention, "feed_forward": _feed_forward}
    if side == "decoder":
        sublayers["cross_attention"] = _attention
    for index in range(config.encoder_layers if side == "encoder" else config.decoder_layers):
        for sublayer, shapes_of in sublayers.items():
            name = f"{side}.layers.{index}.{sublayer}"
            shapes |= shapes_of(name, config) | _norm(f"{name}_residual.norm", config)
    return shapes


def _recurrent(config: Architecture) -> Shapes:
    width = config.d_model
    context = config.attention * config.heads * config.value_width
    shapes = _layer("bridge", config.decoder_layers * width, width, bias=True)
    shapes |= _layer("combine", width, width + context, bias=True)
    for name, hidden, layers in (
        ("forwards", width // 2, config.encoder_layers),
        ("backwards", width // 2, config.encoder_layers),
        ("decoder", width, config.decoder_layers),
    ):
        rows = _GATES[config.cell] * hidden
        for index in range(layers):
            for part, columns in (("ih", hidden if index else width), ("hh", hidden)):
                shapes[f"{name}.weight_{part}_l{index}"] = rows, columns
                shapes[f"{name}.bias_{part}_l{index}"] = (rows,)
    return shapes | (_attention("attention", config) if config.attention else {})
