"""Options that cannot go together, or that would have no effect. They are refused before any work is done."""

from zhuyi.config import Architecture
from zhuyi.errors import ZhuyiError
from zhuyi.nn.variants.scores import check_score
from zhuyi.training.options import Options
from zhuyi.training.overrides import Overrides
from zhuyi.training.planning.rules import PRESETS
from zhuyi.training.state import BOTH

_OF_LAYERS = ("d_ff", "norm", "norm_position", "residual", "activation", "gated", "feed_forward_bias")


def check_options(options: Options) -> None:
    data, model = options.data, options.model
    if model.preset not in (None, "auto", *PRESETS):
        raise ZhuyiError(f"There is no preset {model.preset!r}. Choose auto, {' or '.join(PRESETS)}.")
    if data.both_ways and data.source == data.target:
        raise ZhuyiError("--both-ways needs two languages, but --from and --to are the same.")
    given = {
        "--init": model.init is not None,
        "--preset": model.preset is not None,
        "--encoder": model.encoder is not None,
        "--vectors": bool(model.vectors),
        "--vectors for the source": bool(model.vectors.keys() & {"source", BOTH}),
        "--vectors for one side": model.has_vectors_by_side,
        "--both-ways": data.both_ways,
    }
    for first, second, reason in (
        ("--preset", "--init", "cannot change the network of"),
        ("--encoder", "--init", "cannot change the network of"),
        ("--vectors", "--init", "cannot change the embeddings of"),
        ("--vectors for the source", "--encoder", "cannot change the embeddings of"),
        ("--encoder", "--both-ways", "has no tag to choose the direction for"),
        ("--vectors for one side", "--both-ways", "cannot serve the two languages of"),
    ):
        if given[first] and given[second]:
            raise ZhuyiError(f"{first} {reason} {second}. Leave one of them out.")
    for name in ("freeze_encoder", "encoder_rate"):
        if name in model.overrides and not (given["--encoder"] or given["--init"]):
            raise ZhuyiError(f"{name} is for a pretrained encoder. Add --encoder, or leave the setting out.")
    if "score" in model.overrides:
        check_score(str(model.overrides["score"]))


def check_effect(config: Architecture, overrides: Overrides) -> None:
    """Of each of the user's settings, on this network."""
    kind = f"kind = {config.kind}"
    idle = {
        "cell": config.kind != "rnn" and kind,
        "position_width": config.position_mode != "concat" and "position_mode = add",
        "max_positions": config.positions != "learned" and f"positions = {config.positions}",
        "norm_groups": config.norm != "group" and f"norm = {config.norm}",
        **dict.fromkeys(
            ("encoder_layers", "source_embedding_width"),
            config.encoder is not None and "--encoder gives the encoder",
        ),
        **dict.fromkeys(("score", "heads", "d_k", "d_v"), not config.attention and "attention = false"),
        **dict.fromkeys(_OF_LAYERS, not config.is_transformer and kind),
    }
    if config.kind == "attention_only":
        idle |= dict.fromkeys(("encoder_layers", "decoder_layers"), kind)
    for name in overrides:
        if reason := idle.get(name):
            raise ZhuyiError(f"{name} has no effect where {reason}. Leave that setting out.")
