"""The model that a run starts from, when it starts from another model."""

import math
from collections.abc import Sequence

import numpy as np

from zhuyi.config import Architecture, Recipe
from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction
from zhuyi.models.folder import ModelFolder
from zhuyi.models.settings import Direction
from zhuyi.models.shapes import expected_shapes, parameter_count
from zhuyi.models.store.lookup import find_model
from zhuyi.models.weights import Weights
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.training.budget import Budget
from zhuyi.training.data.coverage import cover
from zhuyi.training.data.loading import Data
from zhuyi.training.options import Options
from zhuyi.training.overrides import overridden
from zhuyi.training.planning import new_languages
from zhuyi.training.planning.from_scratch import Design, measured
from zhuyi.training.planning.inheritance import inherited_files
from zhuyi.training.planning.rules import MARKER_RATE, affordable_tokens
from zhuyi.training.state import Model

_USUAL_EPOCHS = 5


def design_from_model(options: Options, init: PathLike, data: Data, flops: float) -> Design:
    model, overrides = find_model(init), options.model.overrides
    if model.path.resolve() == options.folder.resolve():
        raise ZhuyiError(
            f"--init and -o are both {options.folder}. Choose a new -o, so that the original is kept."
        )
    fixed = sorted(
        overrides.keys()
        & {*Architecture.__struct_fields__, "vocab_size", "tokens", "first_weights"} - {"dropout"}
    )
    if fixed:
        raise ZhuyiError(f"{fixed[0]} is fixed by the model that --init names. Leave that setting out.")

    tokenizers = new_languages.with_tags(cover(model, data), model.settings, data)
    sizes = {"source_vocab_size": len(tokenizers[0]), "target_vocab_size": len(tokenizers[1])}
    architecture = overridden(model.settings.architecture, {**overrides, **sizes})
    weights = _grown(model.weights(), architecture)
    new_languages.start_new_tags(weights, model.settings, tokenizers[0])
    tokens = data.epoch_tokens
    seconds = _USUAL_EPOCHS * tokens * 6 * parameter_count(architecture) / flops
    budget = options.budget or Budget(seconds=min(3600, 60 * math.ceil(1.3 * seconds / 60 + 0.25)))
    if "marker_rate" in overrides and not model.settings.markers:
        raise ZhuyiError(f"{model.settings.name} has no tokens for what marker_rate teaches. Leave it out.")
    habits = {"marker_rate": MARKER_RATE if model.settings.markers else 0}  # so that they are not forgotten
    recipe = overridden(_safe_recipe(architecture, budget, flops, tokens), habits | overrides)
    # Dropout only slows a run that sees no pair twice.
    repeats = affordable_tokens(budget, flops, architecture, recipe) > 1.5 * tokens
    dropout = overrides.get("dropout", max(0.1, architecture.dropout) if repeats else 0)
    architecture = architecture.updated({"dropout": dropout})
    trained, offered = _directions(model, data, tokenizers, recipe)
    settings = model.settings.updated(
        {
            **new_languages.with_control_ids(model.settings, tokenizers[0]),
            "name": options.name,
            "origin": model.settings.name,
            "architecture": architecture,
            "directions": offered,
            "default_target": _default_target(model, trained, offered),
            "decoding": overridden(model.settings.decoding, overrides),
        }
    )
    files = inherited_files(model, trained, data, tokenizers, recipe.label_smoothing)
    return Design(Model(settings, tokenizers, weights, files=files), trained, recipe, budget)


def _safe_recipe(architecture: Architecture, budget: Budget, flops: float, epoch_tokens: float) -> Recipe:
    recipe = Recipe(
        vocab_size=architecture.target_vocab_size,
        optimizer="adam",
        learning_rate=1e-3,
        relative_rate=True,  # as gentle on Marian as on T5, whose weights are many times as large
        batch_tokens=500,
        warmup_steps=20,
        weight_decay=0,
        label_smoothing=0,
        average_decay=0.9,
        weights_dtype="float32",
        freeze_encoder=architecture.encoder is not None,
    )
    tokens = min(affordable_tokens(budget, flops, architecture, recipe), _USUAL_EPOCHS * epoch_tokens)
    # About 300 steps at least, where the corpus and the time allow it.
    return recipe.updated({"batch_tokens": min(4000, max(200, round(tokens / 300, -2)))})


def _grown(weights: Weights, architecture: Architecture) -> Weights:
    """New pieces start near the mean of the old ones, where they disturb the model's output least."""
    generator = np.random.default_rng(0)
    for name, shape in expected_shapes(architecture).items():
        old = weights[name]
        if added := shape[0] - len(old):
            new = old.mean(0) + 0.3 * old.std(0) * generator.standard_normal((added, *shape[1:]))
            weights[name] = np.concatenate([old, new.astype(np.float32)])
    return weights


def _directions(
    model: ModelFolder, data: Data, tokenizers: tuple[Tokenizer, Tokenizer], recipe: Recipe
) -> tuple[tuple[Direction, ...], tuple[Direction, ...]]:
    """The directions to train, and all that the new model will offer."""
    # The new pairs may teach it to write any token.
    offered = [direction.updated({"written": ""}) for direction in model.settings.directions]
    general, trained = model.settings.updated({"directions": offered}), []
    for way in range(data.ways):
        source, target = data.languages(way)
        known = find_direction(general, source, target)
        prefix: tuple[int, ...] = ()
        forced: tuple[int, ...] = ()
        if known:
            prefix, forced = known.prefix_ids, known.target_prefix_ids
        elif general.is_multilingual:
            notify(f"{model.settings.name} will learn {source} to {target} as a new direction.")
            tagged = new_languages.tagged_direction(general, tokenizers[0], source, target)
            prefix, forced = tagged.prefix_ids, tagged.target_prefix_ids
        elif len(offered) == data.ways == 1 and not offered[0].prefix_ids:
            notify(f"{model.settings.name} will learn {source} to {target} in place of its own languages.")
            offered.clear()
        else:
            notify(f"{model.settings.name} will learn {source} to {target} as a new direction.")
            prefix = tuple(tokenizers[0].encode(f"translate {source.name} to {target.name}:"))
        direction = measured(data, way, prefix, tokenizers, recipe).updated({"target_prefix_ids": forced})
        if known:
            longest = max(known.longest_source, direction.longest_source)
            direction = direction.updated({"longest_source": longest, "length_ratio": known.length_ratio})
            if known in offered and len(known.sources) == 1 and _same(known.target_language, target):
                offered.remove(known)
        trained.append(direction)
    return tuple(trained), (*trained, *offered)


def _default_target(model: ModelFolder, trained: Sequence[Direction], offered: Sequence[Direction]) -> str:
    """The language just learned, unless the model also reads it and so lets each text choose."""
    target = trained[0].target_language.code
    is_read = any(source.code == target for way in offered for source in way.source_languages)
    return model.settings.default_target if is_read else target


def _same(known: Language, trained: Language) -> bool:
    return known.usual_script == trained.usual_script or not known.script
