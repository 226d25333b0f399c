"""What `zhuyi models list` and `info` say of a model."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from zhuyi.config import Architecture
from zhuyi.models.folder import CARD_FILE, ModelFolder
from zhuyi.models.shapes import parameter_count
from zhuyi.models.store.catalogue import installed_name, installed_paths
from zhuyi.models.store.lookup import BUILTIN, BUILTIN_NAME
from zhuyi.support.limits import MEGABYTE

_PAIRS_LISTED = 4


def describe(model: ModelFolder) -> dict[str, Any]:
    settings, name = model.settings, model.settings.name
    if model.path == BUILTIN:
        name = BUILTIN_NAME
    elif model.path in installed_paths():
        name = installed_name(model.path)
    ways = settings.directions
    listed = dict.fromkeys(
        (str(read), str(way.target_language)) for way in ways for read in way.source_languages
    )
    return {
        "name": name,
        "origin": settings.origin,
        "path": str(model.path),
        "licence": settings.licence,
        "pairs": [list(pair) for pair in listed],
        # A multilingual model also translates from each of these into each of those.
        "sources": [tag.language for tag in settings.source_tags],
        "targets": [tag.language for tag in settings.target_tags],
        "parameters": parameter_count(settings.architecture),
        "bytes": sum(file.stat().st_size for file in model.path.iterdir() if file.is_file()),
        "architecture": msgspec.to_builtins(settings.architecture),
        "decoding": msgspec.to_builtins(settings.decoding),
    }


def outline(config: Architecture) -> str:
    layers, width = f"{config.encoder_layers}+{config.decoder_layers}", f"d_model {config.d_model}"
    if config.kind == "attention_only":
        return f"attention only, {width}"
    if config.kind == "rnn":
        having = "with" if config.attention else "without"
        return f"{layers} {config.cell.upper()} layers {having} attention, {width}"
    pretrained = f", under a pretrained encoder of width {config.encoder.d_model}" if config.encoder else ""
    return (
        f"{layers} {config.norm_position}-norm layers, {width}, d_ff {config.d_ff}, {config.heads} heads, "
        f"positions: {config.positions}{pretrained}"
    )


def _pairs(pairs: list[list[str]]) -> str:
    return ", ".join(f"{source} to {target}" for source, target in pairs)


def _languages(tags: list[str]) -> str:
    count = len({tag.partition("-")[0] for tag in tags})
    return f"{count} languages" if count > 1 else tags[0]


def licence(model: ModelFolder) -> str:
    """Empty for a model that owes nothing to a checkpoint."""
    settings = model.settings
    unknown = "not recorded; see its publisher's card" if settings.origin else ""
    return (settings.licence or unknown) + ", which forbids commercial use" * settings.is_non_commercial


def _size(facts: dict[str, Any]) -> str:
    return f"{math.ceil(facts['bytes'] / MEGABYTE):,} MB"


def listing(models: Sequence[ModelFolder]) -> str:
    """A table with a line for each model."""
    rows = [("NAME", "SIZE", "TRANSLATES")]
    for facts in map(describe, models):
        more = len(facts["pairs"]) - _PAIRS_LISTED
        pairs = _pairs(facts["pairs"][:_PAIRS_LISTED]) + (f" and {more:,} more" if more > 0 else "")
        if facts["targets"]:
            sources, targets = (_languages(facts[side]) for side in ("sources", "targets"))
            pairs = f"{pairs}{'; ' * bool(pairs)}from {sources} into {targets}"
        rows.append((facts["name"], _size(facts), pairs))
    width = max(len(name) for name, _, _ in rows)
    return "\n".join(f"{name:<{width}}  {size:>8}  {pairs}" for name, size, pairs in rows)


def summary(model: ModelFolder) -> str:
    facts, network, decoding = describe(model), model.settings.architecture, model.settings.decoding
    card = model.path / CARD_FILE
    lines = {
        "Name": facts["name"],
        "Origin": facts["origin"],
        "Licence": licence(model),
        "Translates": _pairs(facts["pairs"]),
        "From": " ".join(facts["sources"]),
        "Into": "the same" if facts["targets"] == facts["sources"] != [] else " ".join(facts["targets"]),
        "Network": outline(network),
        "Size": f"{facts['parameters']:,} parameters, {network.target_vocab_size:,} pieces, {_size(facts)}",
        "Decoding": f"beam {decoding.beam}, length penalty {decoding.length_penalty}",
        "Folder": facts["path"],
        "Card": card if card.is_file() else "",
    }
    return "\n".join(f"{label:<12}{value}" for label, value in lines.items() if value)
