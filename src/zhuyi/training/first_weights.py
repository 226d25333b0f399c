"""The weights of step 0."""

import math

import torch
from torch import Tensor

from zhuyi.corpus.batches import Example
from zhuyi.models.weights import Weights
from zhuyi.nn.variants.kinds import build_network
from zhuyi.training.data import Data
from zhuyi.training.lexicon import counted_vectors
from zhuyi.training.plan import estimate_tokens
from zhuyi.training.start import Start

# Aligning is the costly part of counting: some 300 links take as long as training on a token.
_LINKS_PER_TOKEN_TRAINED = 15
_FEWEST_LINKS, _MOST_LINKS = 200_000, 8_000_000  # the most take about 500 MB
_LINKS_PER_TOKEN_COUNTED = 7
_EMBEDDING_LENGTH = 0.6
_MATRIX_SCALE = 0.5  # of Xavier's, so that at first the layers leave the embeddings audible
_NOISE = 0.1  # tokens with the very same counts, such as digits, must still differ


def first_weights(start: Start, data: Data, seed: int, tokens: float, threads: int) -> Weights:
    """Random or counted, but for what a pretrained model or word vectors give. The run will see `tokens`."""
    torch.manual_seed(seed)
    tensors = build_network(start.settings.architecture).state_dict()
    if start.recipe.first_weights == "counted":
        links = min(_MOST_LINKS, max(_FEWEST_LINKS, _LINKS_PER_TOKEN_TRAINED * tokens))
        if examples := _examples(start, data, links / _LINKS_PER_TOKEN_COUNTED, threads):
            _count_into(tensors, start, examples, links)
    weights = {name: tensor.numpy() for name, tensor in tensors.items()} | start.weights
    for table, given in start.rows.items():
        weights[table][given.ids] = given.values
    return weights


def _examples(start: Start, data: Data, tokens: float, threads: int) -> list[Example]:
    """A sample with about so many tokens on its two sides together."""
    count = math.ceil(len(data.training) * tokens / estimate_tokens(data.size, 0))
    pairs = data.training.take(data.training.sample(count))
    texts = [pair.source for pair in pairs], [pair.target for pair in pairs]
    sides = (
        tokenizer.encode_many(side, threads) for tokenizer, side in zip(start.tokenizers, texts, strict=True)
    )
    lengths = range(1, start.recipe.max_length + 1)
    return [example for example in map(Example, *sides) if all(len(ids) in lengths for ids in example)]


def _count_into(tensors: dict[str, Tensor], start: Start, examples: list[Example], links: float) -> None:
    settings, config = start.settings, start.settings.architecture
    size = config.target_vocab_size
    # Two vocabularies are numbered as one, the target's first.
    offset = 0 if start.tokenizers[0] is start.tokenizers[1] else size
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
        tensors["output_bias"] = _log_frequencies(start, examples)


def _log_frequencies(start: Start, examples: list[Example]) -> Tensor:
    """As the output's bias, they spare the embeddings from all leaning one way to learn what is common."""
    settings, sides = start.settings, (1, 0)[: len(start.directions)]
    written = [
        token for pair in examples for side in sides for token in (*pair[side], settings.target.end_id)
    ]
    counts = torch.tensor(written).bincount(minlength=settings.architecture.target_vocab_size) + 0.5
    if placeholders := start.tokenizers[1].piece_ids(settings.placeholders):  # they are put in later
        counts[placeholders] += start.recipe.placeholder_rate * len(sides) * len(examples) / len(placeholders)
    logs = counts.log()
    return logs - logs.mean()
