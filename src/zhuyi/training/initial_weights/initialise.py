"""The weights of step 0."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.nn.variants.kinds import build_network
from zhuyi.training.data.loading import Data, estimate_tokens
from zhuyi.training.initial_weights.counting import counted_vectors
from zhuyi.training.planning.rules import affordable_tokens
from zhuyi.training.planning.speed import training_flops
from zhuyi.training.ranks import Ranks
from zhuyi.training.state import Model, Plan

# Aligning is the costly part of counting: some 300 links take as long as training on a token.
_LINKS_PER_TOKEN_TRAINED = 15
_FEWEST_LINKS, _MOST_LINKS = 200_000, 8_000_000  # the most take about 500 MB
_LINKS_PER_TOKEN_COUNTED = 7
_EMBEDDING_LENGTH = 0.6
_MATRIX_SCALE = 0.5  # of Xavier's, so that at first the layers leave the embeddings audible
_NOISE = 0.1  # tokens with the very same counts, such as digits, must still differ


def initialised(model: Model, plan: Plan, data: Data, ranks: Ranks) -> Model:
    """With random or counted weights, but for what a pretrained model or word vectors give."""
    architecture, recipe = model.settings.architecture, plan.recipe
    flops = training_flops(ranks.device, recipe.cpu_bfloat16)
    torch.manual_seed(plan.seed)
    tensors = build_network(architecture).state_dict()
    if recipe.first_weights == "counted":
        tokens = affordable_tokens(plan.budget, flops, architecture, recipe)
        links = min(_MOST_LINKS, max(_FEWEST_LINKS, _LINKS_PER_TOKEN_TRAINED * tokens))
        if examples := _examples(model, recipe, data, links / _LINKS_PER_TOKEN_COUNTED, ranks.threads):
            _count_into(tensors, model, plan, examples, links)
    weights = {name: tensor.numpy() for name, tensor in tensors.items()} | model.weights
    for table, given in model.given_rows.items():
        weights[table][given.ids] = given.values
    rows = {table: given.ids for table, given in model.given_rows.items() if recipe.freeze_embeddings}
    return replace(model, weights=weights, frozen_rows=rows)


def _examples(model: Model, recipe: Recipe, data: Data, tokens: float, threads: int) -> list[Example]:
    """A sample with about so many tokens on its two sides together."""
    count = math.ceil(len(data.training) * tokens / estimate_tokens(data.size, 0))
    pairs = data.training.take(data.training.sample(count))
    texts = [pair.source for pair in pairs], [pair.target for pair in pairs]
    sides = (
        tokenizer.encode_many(side, threads) for tokenizer, side in zip(model.tokenizers, texts, strict=True)
    )
    lengths = range(1, recipe.max_length + 1)
    return [example for example in map(Example, *sides) if all(len(ids) in lengths for ids in example)]


def _count_into(
    tensors: dict[str, Tensor], model: Model, plan: Plan, examples: list[Example], links: float
) -> None:
    settings, config = model.settings, model.settings.architecture
    size = config.target_vocab_size
    # Two vocabularies are numbered as one, the target's first.
    offset = 0 if model.tokenizers[0] is model.tokenizers[1] else size
    joint = [Example([offset + token for token in source], target) for source, target in examples]
    width = max(config.source_width, config.target_width)
    boundary = [settings.target.end_id, settings.start_id]
    vectors = counted_vectors(joint, offset + config.source_vocab_size, width, boundary, links)
    for name, first in (("embedding.weight", 0), ("output.weight", 0), ("source_embedding.weight", offset)):
        if (table := tensors.get(name)) is not None:
            noise = _NOISE * torch.nn.functional.normalize(table)
            counted = vectors[first : first + len(table), : table.shape[1]]
            table.copy_(_EMBEDDING_LENGTH * torch.nn.functional.normalize(counted + noise))
    for name, tensor in tensors.items():
        if ".layers." in name and ".score" not in name and tensor.dim() == 2:
            tensor *= _MATRIX_SCALE
    if "output_bias" in tensors:
        tensors["output_bias"] = _log_frequencies(model, plan, examples)


def _log_frequencies(model: Model, plan: Plan, examples: list[Example]) -> Tensor:
    """As the output's bias, they spare the embeddings from all leaning one way to learn what is common."""
    settings, sides = model.settings, (1, 0)[: len(plan.directions)]
    written = [
        token for pair in examples for side in sides for token in (*pair[side], settings.target.end_id)
    ]
    counts = torch.tensor(written).bincount(minlength=settings.architecture.target_vocab_size) + 0.5
    if placeholders := model.tokenizers[1].piece_ids(settings.placeholders):  # they are put in later
        counts[placeholders] += plan.recipe.placeholder_rate * len(sides) * len(examples) / len(placeholders)
    logs = counts.log()
    return logs - logs.mean()
