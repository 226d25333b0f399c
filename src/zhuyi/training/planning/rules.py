"""From the corpus, the hardware and the budget to a vocabulary, a network and a recipe."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from zhuyi.config import Architecture, Recipe
from zhuyi.errors import ZhuyiError
from zhuyi.models.shapes import parameter_count
from zhuyi.training.budget import Budget
from zhuyi.training.overrides import Overrides, overridden


class Preset(NamedTuple):
    """One of PRESETS, or what `auto` makes for a run."""

    architecture: Architecture
    recipe: Recipe


# Table 3 and section 5 of the paper. A step is about 25,000 tokens: there on 8 GPUs, here in 8 batches.
# Checkpoints were 10 minutes apart, in runs of 12 hours (base) and 3.5 days (big).
_PAPER = Recipe(
    vocab_size=37_000,
    batch_tokens=3125,
    accumulate=8,
    optimizer="adam",
    learning_rate=None,
    schedule="inverse_sqrt",
    warmup_steps=4000,
    weight_decay=0,
    clip_norm=0,
    averaging="checkpoints",
    average_checkpoints=5,
    checkpoint_spacing=10 / (12 * 60),
)
PRESETS = {
    "base": Preset(Architecture(), _PAPER),
    "big": Preset(
        Architecture(d_model=1024, d_ff=4096, heads=16, dropout=0.3),
        _PAPER.updated({"average_checkpoints": 20, "checkpoint_spacing": 10 / (3.5 * 24 * 60)}),
    ),
}

# d_model, d_ff, heads, encoder layers, decoder layers, subwords beyond the alphabet
_SIZES = (
    (64, 192, 4, 2, 2, 2000),
    (96, 256, 4, 2, 2, 4000),
    (128, 384, 4, 2, 2, 6000),
    (160, 448, 4, 3, 2, 8000),
    (192, 640, 4, 4, 2, 9000),
    (256, 1024, 4, 6, 2, 12_000),
    (320, 1280, 5, 8, 2, 18_000),  # the built-in model's
    (384, 1536, 6, 10, 3, 24_000),
    (512, 2048, 8, 6, 6, 32_000),
)

# docs/settings.md gives the reasons.
_QUICK = Recipe(first_weights="counted", optimizer="normuon", muon_momentum=0.9, softmax_samples=500)
_COUNTED_EMBEDDING_RATE = 0.4  # they know something already, which a full rate would wash out

# Lessons in tags, terms, near matches, headlines and long sentences need a run and a corpus this large.
_TOKENS_FOR_HABITS, _CORPUS_TOKENS_FOR_HABITS = 8e6, 5e5
MARKER_RATE = 0.03
_HABITS = {"headline_rate": 0.08, "joining_rate": 0.03}

# A run of hours takes after the built-in model's: steadier steps, and less of the costly full softmax.
_TOKENS_OF_LONG_RUN = 5e7
_LONG_RUN = {"muon_momentum": 0.95, "full_softmax_share": 0.02}
_LONG_RUN_RATE = 0.7  # of the usual

_CPU_FLOPS = 1e12  # at most
# Tokens times d_model, at most. A larger step is quicker in parts, which fit the cache and pad less.
_CPU_BATCH_NUMBERS = 480_000

_TOKENS_PER_SUBWORD = 45  # of the corpus, at least; with fewer, most subwords are too rare to learn


def default_budget(epoch_tokens: float) -> Budget:
    """About eight passes over the corpus on two cores, from half a minute to an hour."""
    return Budget(seconds=min(3600, max(30, 60 * round(epoch_tokens / 45_000))))


def may_try_bfloat16(budget: Budget | None, overrides: Overrides) -> bool:
    """On a CPU. Not by steps, which are alike everywhere, nor in a short run, with its small network."""
    is_long = budget is None or (budget.seconds or 0) >= 60
    return is_long and overrides.get("kind") != "rnn" and "score" not in overrides


def gains_from_bfloat16(architecture: Architecture) -> bool:
    """In a narrower network, converting the numbers takes longer than multiplying them saves."""
    return architecture.is_transformer and architecture.d_model >= 96


def _working_parameters(architecture: Architecture, recipe: Recipe) -> float:
    """Without the rows of the output layer that a sampled softmax passes over."""
    rows = architecture.target_vocab_size
    scored = min(rows, recipe.softmax_samples + recipe.batch_tokens / 4) if recipe.softmax_samples else rows
    return (
        parameter_count(architecture)
        - (1 - recipe.full_softmax_share) * (rows - scored) * architecture.target_width
    )


def affordable_tokens(budget: Budget, flops: float, architecture: Architecture, recipe: Recipe) -> float:
    """A token costs about six operations per parameter: two forwards and four backwards."""
    if budget.seconds is not None:
        return budget.seconds * flops / (6 * _working_parameters(architecture, recipe))
    return (budget.steps or 0) * recipe.batch_tokens * recipe.accumulate


def choose_preset(
    preset: str | None,
    overrides: Overrides,
    budget: Budget,
    flops: float,
    epoch_tokens: float,
    characters: int,
    *,
    student: bool = False,
) -> Preset:
    """`flops` matters only under a time budget, so a run by steps is the same on every machine."""
    if preset in PRESETS:
        architecture, recipe = PRESETS[preset]
        architecture = _as_kind(architecture, overrides)
    else:
        architecture, recipe = _fastest_learner(overrides, budget, flops, epoch_tokens, characters, student)
    return Preset(overridden(architecture, overrides), overridden(recipe, overrides))


def _as_kind(transformer: Architecture, overrides: Overrides) -> Architecture:
    """Where another kind of network is asked for, one of about this size."""
    if overrides.get("kind") == "rnn":
        layers = max(1, transformer.decoder_layers // 2)
        shape = {"encoder_layers": layers, "decoder_layers": layers, "d_model": transformer.d_model // 4 * 6}
        return transformer.updated({"kind": "rnn", "heads": 1, "positions": "none", **shape})
    if overrides.get("kind") == "attention_only":
        return transformer.updated(
            {"kind": "attention_only", "heads": 1, "encoder_layers": 1, "decoder_layers": 1}
        )
    return transformer


def _fastest_learner(
    overrides: Overrides, budget: Budget, flops: float, epoch_tokens: float, characters: int, student: bool
) -> Preset:
    recipe = overridden(_QUICK, overrides)

    def is_worthwhile(architecture: Architecture) -> bool:
        """A larger network wins only once it has seen enough tokens, and enough different ones."""
        working, parameters = _working_parameters(architecture, recipe), parameter_count(architecture)
        needed = 1.3 * working * math.sqrt(working / 2e6)
        tokens = affordable_tokens(budget, flops, architecture, recipe)
        most_per_token = 6 if student else 15  # a student is wanted for its speed
        return tokens >= needed and parameters <= most_per_token * epoch_tokens

    ladder = list(_networks(overrides, epoch_tokens, characters, student))
    possible = (each for each in reversed(ladder) if is_worthwhile(each) and _admits(each, overrides))
    architecture = next(possible, ladder[0])
    recipe = recipe.updated({"vocab_size": architecture.target_vocab_size})
    architecture = overridden(architecture, overrides)
    if student and architecture.is_transformer:
        # They learn faster (docs/reference/experiments.md), but give way to any setting that rules them out.
        with suppress(ZhuyiError):
            architecture = architecture.updated({"positions": "rotary"})

    tokens = affordable_tokens(budget, flops, architecture, recipe)
    recipe = recipe.updated(_rates(recipe, architecture.d_model, tokens))
    if budget.seconds is not None:
        is_in_parts = flops < _CPU_FLOPS and not overrides.keys() & {"batch_tokens", "accumulate"}
        recipe = recipe.updated(_batches(architecture.d_model, tokens, is_in_parts))
    if tokens >= _TOKENS_FOR_HABITS and epoch_tokens >= _CORPUS_TOKENS_FOR_HABITS:
        recipe = recipe.updated(_HABITS | {"marker_rate": MARKER_RATE * architecture.share_embeddings})
    recipe = overridden(recipe, overrides)
    return Preset(
        architecture.updated({"dropout": _dropout(tokens / epoch_tokens)}),
        recipe.updated({"weight_decay": _weight_decay(recipe, tokens, epoch_tokens)}),
    )


def _networks(
    overrides: Overrides, epoch_tokens: float, characters: int, student: bool
) -> Iterator[Architecture]:
    """One of each size, from the smallest up."""
    for d_model, d_ff, heads, encoders, decoders, subwords in _SIZES:
        if student:  # the decoder runs once for every token written, and the encoder only once
            encoders, decoders, subwords = encoders + 1, 2, subwords // 2
        vocabulary = characters + max(500, min(subwords, round(epoch_tokens / _TOKENS_PER_SUBWORD)))
        transformer = Architecture(
            source_vocab_size=vocabulary,
            target_vocab_size=vocabulary,
            encoder_layers=encoders,
            decoder_layers=decoders,
            d_model=d_model,
            d_ff=d_ff,
            heads=heads,
            norm_position="pre",
            feed_forward_bias=False,
            output_bias=overrides.get("positions") != "relative",  # T5 has none, and could not be exported to
        )
        yield _as_kind(transformer, overrides)


def _admits(architecture: Architecture, overrides: Overrides) -> bool:
    """The user's width must not clash with heads that they did not choose, nor the reverse."""
    try:
        overridden(architecture, overrides)
    except ZhuyiError:
        return False
    return True


def _rates(recipe: Recipe, d_model: int, tokens: float) -> dict[str, float]:
    is_long = tokens >= _TOKENS_OF_LONG_RUN
    return {
        **(_LONG_RUN if is_long else {}),
        "learning_rate": round(6e-3 * math.sqrt(160 / d_model) * (_LONG_RUN_RATE if is_long else 1), 4),
        "embedding_rate": _COUNTED_EMBEDDING_RATE if recipe.first_weights == "counted" else 1,
    }


def _batches(d_model: int, tokens: float, is_in_parts: bool) -> dict[str, float]:
    """A longer run can afford larger, steadier steps."""
    step = min(24_000, max(500, round(1700 * math.sqrt(tokens / 3e6), -2)))
    parts = math.ceil(step * max(160, d_model) / _CPU_BATCH_NUMBERS) if is_in_parts else 1
    warmup = min(60, 1 + tokens // step // 5)
    return {"batch_tokens": step // parts, "accumulate": parts, "warmup_steps": warmup}


def _dropout(epochs: float) -> float:
    """It slows learning, and pays only when the corpus is seen many times over."""
    return next((rate for most, rate in ((3, 0), (12, 0.05), (25, 0.1), (99, 0.2)) if epochs < most), 0.3)


def _weight_decay(recipe: Recipe, tokens: float, epoch_tokens: float) -> float:
    """Weights forget a step after about 1 / (rate * decay) more. Let that be two passes over the corpus, or
    a tenth of a long run: what only one sentence taught then fades, and what many teach stays."""
    steps = max(2 * epoch_tokens, tokens / 10) / (recipe.batch_tokens * recipe.accumulate)
    if recipe.first_weights == "random" or recipe.optimizer == "adam" or recipe.learning_rate is None:
        return recipe.weight_decay  # the rule was not fitted to these
    return round(min(1, max(recipe.weight_decay, 1 / (recipe.learning_rate * steps))), 2)
