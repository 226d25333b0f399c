"""The model that a run starts from, when it starts from nothing."""

import random
from typing import NamedTuple

import numpy as np

from zhuyi.config import Decoding, Recipe
from zhuyi.models.ctranslate2_format import MAX_POSITIONS
from zhuyi.models.settings import Direction, ModelSettings, TokenizerFiles
from zhuyi.models.weights import Weights
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.training import vocabulary
from zhuyi.training.budget import Budget
from zhuyi.training.data import Data
from zhuyi.training.job import Job
from zhuyi.training.overrides import overridden
from zhuyi.training.plan import choose_plan, default_budget, estimate_tokens
from zhuyi.training.stream import oriented

_LENGTH_SAMPLE = 20_000


class Start(NamedTuple):
    settings: ModelSettings
    directions: tuple[Direction, ...]  # those to train
    tokenizers: tuple[Tokenizer, Tokenizer]
    recipe: Recipe
    budget: Budget
    weights: Weights | None = None  # None: random


def epoch_tokens(data: Data, ways: int) -> float:
    """About how many target tokens one pass over the corpus has."""
    return ways / 2 * estimate_tokens(data.texts())


def start_afresh(job: Job, data: Data, flops: float) -> Start:
    tokens = epoch_tokens(data, job.ways)
    budget = job.budget or default_budget(tokens)
    texts = vocabulary.sample_texts(data.texts())
    characters, _ = vocabulary.alphabet(texts)
    architecture, recipe = choose_plan(job.preset, job.overrides, budget, flops, tokens, characters)
    # With two directions, a tag before the source says which language to write.
    tags = [f"<2{data.target}>", f"<2{data.source}>"] if job.both_ways else []
    tokenizer = vocabulary.learn_vocabulary(texts, recipe.vocab_size, tags, job.threads)
    tokenizers = tokenizer, tokenizer
    prefixes = [(vocabulary.FIRST_TAG_ID + way,) if tags else () for way in range(job.ways)]
    directions = tuple(measured(data, way, prefix, tokenizers, recipe) for way, prefix in enumerate(prefixes))
    control_ids = tuple(sorted(tokenizer.control_ids))
    files = TokenizerFiles(
        unknown_id=vocabulary.UNKNOWN_ID, end_id=vocabulary.END_ID, control_ids=control_ids
    )
    sizes = {"source_vocab_size": len(tokenizer), "target_vocab_size": len(tokenizer)}
    settings = ModelSettings(
        name=job.name,
        architecture=architecture.updated(sizes),
        source=files,
        target=files,
        start_id=vocabulary.START_ID,
        directions=directions,
        placeholders=vocabulary.PLACEHOLDERS if recipe.placeholder_rate else (),
        # In a deep decoder the layer before the last aligns best (Garg et al., 2019).
        alignment_layer=-2 if architecture.decoder_layers >= 4 else -1,
        decoding=overridden(Decoding(), job.overrides),
    )
    return Start(settings, directions, tokenizers, recipe, budget)


def measured(
    data: Data, way: int, prefix_ids: tuple[int, ...], tokenizers: tuple[Tokenizer, Tokenizer], recipe: Recipe
) -> Direction:
    """A direction with the sentence lengths that training will see."""
    sample = random.Random(0).sample(data.training, min(len(data.training), _LENGTH_SAMPLE))
    sides = zip(*(oriented(pair, way) for pair in sample), strict=True)
    source_lengths, target_lengths = (
        list(map(len, tokenizer.encode_many(side))) for tokenizer, side in zip(tokenizers, sides, strict=True)
    )
    # Beyond this length the model has seen too few sentences to trust, and tends to drop clauses.
    longest = max(16, int(np.percentile(source_lengths, 99.5)) + 1)
    source, target = data.languages(way)
    return Direction(
        sources=(str(source),),
        target=str(target),
        prefix_ids=prefix_ids,
        longest_source=min(longest, recipe.max_length, MAX_POSITIONS // 3),
        length_ratio=round(sum(target_lengths) / sum(source_lengths), 3),
    )
