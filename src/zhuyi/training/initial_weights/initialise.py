"""The weights of step 0."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import torch
from torch import Tensor

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.corpus.store.prepared import PairSet
from zhuyi.nn.variants.kinds import build_network
from zhuyi.training.data.examples import ExampleEncoder, oriented
from zhuyi.training.data.loading import Data, estimate_tokens
from zhuyi.training.initial_weights.counting import counted_vectors
from zhuyi.training.planning.rules import affordable_tokens
from zhuyi.training.planning.speed import training_flops
from zhuyi.training.ranks import Ranks
from zhuyi.training.state import Model, Plan

# Aligning is the costly part of counting: some 300 links take as long as training on a token.
_LINKS_PER_TOKEN_TRAINED = 15
_FEWEST_LINKS, _MOST_LINKS = 200_000, 1_000_000_000  # the most take a few minutes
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
        _count_into(
            tensors,
            model,
            plan,
            data,
            min(_MOST_LINKS, max(_FEWEST_LINKS, _LINKS_PER_TOKEN_TRAINED * tokens)),
        )
    weights = {name: tensor.numpy() for name, tensor in tensors.items()} | model.weights
    for table, given in model.given_rows.items():
        weights[table][given.ids] = given.values
    rows = {table: given.ids for table, given in model.given_rows.items() if recipe.freeze_embeddings}
    return replace(model, weights=weights, frozen_rows=rows)


def _count_into(tensors: dict[str, Tensor], model: Model, plan: Plan, data: Data, links: float) -> None:
    settings, config = model.settings, model.settings.architecture
    size, lengths = config.target_vocab_size, range(1, plan.recipe.max_length + 1)
    # Two vocabularies are numbered as one, the target's first.
    offset = 0 if model.tokenizers[0] is model.tokenizers[1] else size
    encoder = ExampleEncoder(settings, plan.directions, model.tokenizers, torch.get_num_threads())
    corpus_tokens = estimate_tokens(data.size, 0)
    count = math.ceil(len(data.training) * links / _LINKS_PER_TOKEN_COUNTED / corpus_tokens)
    sample = PairSet(data.training.stores, data.training.sample(count))
    written = torch.zeros(size)

    def blocks() -> Iterator[list[Example]]:
        for pairs in sample.blocks():
            examples = encoder.bare([oriented(pair, 0) for pair in pairs])
            if examples := [example for example in examples if all(len(ids) in lengths for ids in example)]:
                sides = (example[side] for example in examples for side in (1, 0)[: data.ways])
                tokens = [token for ids in sides for token in (*ids, settings.target.end_id)]
                written.add_(torch.tensor(tokens).bincount(minlength=size))
                yield [Example([offset + token for token in source], target) for source, target in examples]

    if (first_block := next(all_blocks := blocks(), None)) is None:
        return
    vectors = counted_vectors(
        chain([first_block], all_blocks),
        offset + config.source_vocab_size,
        max(config.source_width, config.target_width),
        [settings.target.end_id, settings.start_id],
        max(_LINKS_PER_TOKEN_COUNTED, links / corpus_tokens),
    )
    for name, first in (("embedding.weight", 0), ("output.weight", 0), ("source_embedding.weight", offset)):
        if (table := tensors.get(name)) is not None:
            noise = _NOISE * torch.nn.functional.normalize(table)
            counted = vectors[first : first + len(table), : table.shape[1]]
            table.copy_(_EMBEDDING_LENGTH * torch.nn.functional.normalize(counted + noise))
    for name, tensor in tensors.items():
        if ".layers." in name and ".score" not in name and tensor.dim() == 2:
            tensor *= _MATRIX_SCALE
    if "output_bias" in tensors:
        tensors["output_bias"] = _log_frequencies(model, plan.recipe, written)


def _log_frequencies(model: Model, recipe: Recipe, written: Tensor) -> Tensor:
    """As the output's bias, they spare the embeddings from all leaning one way to learn what is common."""
    counts = written + 0.5
    if reserved := model.tokenizers[1].piece_ids(model.settings.reserved_pieces):  # lessons put them in
        counts[reserved] += recipe.placeholder_rate * written[model.settings.target.end_id] / len(reserved)
    logs = counts.log()
    return logs - logs.mean()
