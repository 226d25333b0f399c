"""The settings that had an effect on a run. A Transformer has no use for an RNN's cell, for one."""

from msgspec.structs import asdict

from zhuyi.config import Architecture, Recipe, Settings


def used_settings(network: Architecture, recipe: Recipe) -> dict[str, dict[str, object]]:
    """By the part that they belong to."""
    pretrained = {"encoder": _of_network(network.encoder)} if network.encoder else {}
    return {"network": _of_network(network), "recipe": _of_recipe(recipe, network)} | pretrained


def _of_network(network: Architecture) -> dict[str, object]:
    layered = network.is_transformer
    needs = {
        "cell attention": network.kind == "rnn",
        "encoder_layers decoder_layers": network.kind != "attention_only",
        "d_ff norm norm_position residual activation gated feed_forward_bias": layered,
        "norm_epsilon": layered or network.embedding_norm,
        "norm_groups": layered and network.norm == "group",
        "heads d_k d_v score attention_bias": network.attention,
        "position_mode": network.has_position_table,
        "position_width": network.position_mode == "concat",
        "max_positions": network.positions == "learned",
        "relative_buckets relative_max_distance": network.positions == "relative",
        "encoder": False,  # it has a table of its own
    }
    worked_out = {
        "d_k": network.key_width,
        "d_v": network.value_width,
        "position_width": network.table_width,
        "source_embedding_width": network.source_width,
        "target_embedding_width": network.target_width,
    }
    return {name: worked_out.get(name, value) for name, value in _needed(network, needs).items()}


def _of_recipe(recipe: Recipe, network: Architecture) -> dict[str, object]:
    needs = {
        "muon_momentum": recipe.optimizer != "adam",
        "decay_start": recipe.schedule == "linear",
        "full_softmax_share": recipe.softmax_samples > 0,
        "average_decay": recipe.averaging == "exponential",
        "average_checkpoints checkpoint_spacing": recipe.averaging == "checkpoints",
        "encoder_rate": network.encoder is not None,
    }
    return _needed(recipe, needs)


def _needed(settings: Settings, needs: dict[str, bool]) -> dict[str, object]:
    idle = {name for names, is_needed in needs.items() if not is_needed for name in names.split()}
    return {name: value for name, value in asdict(settings).items() if name not in idle}
