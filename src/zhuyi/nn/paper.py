"""The whole Transformer of "Attention Is All You Need" (Vaswani et al., 2017), section by section.

It reads one sentence at a time, and has no dropout, which acts only in training. To run the built-in model's
weights, it differs from the paper in three ways: each norm comes before its sublayer instead of after the
sum, the feed-forward network has no biases, and the output layer has one. docs/transformer.md explains it.

Shapes:  S source tokens   T target tokens   V vocabulary   D d_model   H heads   d_k = D / H
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn


class EncoderLayer(nn.Module):
    """3.1  Each source token looks at all the others, and is then worked on alone."""

    def __init__(self, d_model: int, heads: int, d_ff: int) -> None:
        super().__init__()
        self.self_attention_norm = nn.LayerNorm(d_model)  # (x - mean) / deviation * gain + bias, per token
        self.self_attention = MultiHeadAttention(d_model, heads)
        self.feed_forward_norm = nn.LayerNorm(d_model)
        self.feed_forward = FeedForward(d_model, d_ff)

    def forward(self, x: Tensor) -> Tensor:  # [S, D] -> [S, D]
        normed = self.self_attention_norm(x)
        x = x + self.self_attention(normed, normed)  # x + Sublayer(LayerNorm(x)): "Add & Norm" in figure 1
        return x + self.feed_forward(self.feed_forward_norm(x))


class DecoderLayer(nn.Module):
    """3.1  Each target token looks at those before it, then at the source, and is then worked on alone."""

    def __init__(self, d_model: int, heads: int, d_ff: int) -> None:
        super().__init__()
        self.self_attention_norm = nn.LayerNorm(d_model)
        self.self_attention = MultiHeadAttention(d_model, heads)
        self.cross_attention_norm = nn.LayerNorm(d_model)
        self.cross_attention = MultiHeadAttention(d_model, heads)
        self.feed_forward_norm = nn.LayerNorm(d_model)
        self.feed_forward = FeedForward(d_model, d_ff)

    def forward(self, y: Tensor, memory: Tensor) -> Tensor:  # [T, D] and the encoder's [S, D] -> [T, D]
        allowed = torch.ones(len(y), len(y), dtype=torch.bool).tril()  # [T, T]: token i may see j <= i
        normed = self.self_attention_norm(y)
        y = y + self.self_attention(normed, normed, allowed)
        y = y + self.cross_attention(self.cross_attention_norm(y), memory)
        return y + self.feed_forward(self.feed_forward_norm(y))


class Stack(nn.Module):
    """3.1  The encoder or the decoder: layers, one after another. A decoder's are also handed `memory`."""

    def __init__(self, layers: list[nn.Module], d_model: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.norm = nn.LayerNorm(d_model)  # nothing else would norm the last sum

    def forward(self, x: Tensor, *memory: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, *memory)
        return self.norm(x)


def attention(queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor | None = None) -> Tensor:
    """3.2.1  Attention(Q, K, V) = softmax(Q K^T / sqrt(d_k)) V, for T queries and S keys and values."""
    d_k = queries.shape[-1]
    scores = queries @ keys.mT / math.sqrt(d_k)  # [H, T, d_k] @ [H, d_k, S] -> [H, T, S]
    if allowed is not None:
        scores = scores.masked_fill(~allowed, -math.inf)  # exp(-inf) = 0: these get no weight at all
    weights = scores.softmax(dim=-1)  # each query's weights add up to 1
    return weights @ values  # [H, T, S] @ [H, S, d_k] -> [H, T, d_k]


class MultiHeadAttention(nn.Module):
    """3.2.2  Concat(head_1 ... head_H) W^O, where head_i = Attention(x W_i^Q, memory W_i^K, memory W_i^V)."""

    def __init__(self, d_model: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(d_model, d_model, bias=False)  # every head's W_i^Q, side by side
        self.key = nn.Linear(d_model, d_model, bias=False)  # W_i^K
        self.value = nn.Linear(d_model, d_model, bias=False)  # W_i^V
        self.output = nn.Linear(d_model, d_model, bias=False)  # W^O

    def split(self, x: Tensor) -> Tensor:  # [T, D] -> [T, H, d_k] -> [H, T, d_k]
        return x.view(len(x), self.heads, -1).transpose(0, 1)

    def forward(self, x: Tensor, memory: Tensor, allowed: Tensor | None = None) -> Tensor:
        queries = self.split(self.query(x))  # [H, T, d_k]
        keys = self.split(self.key(memory))  # [H, S, d_k]
        values = self.split(self.value(memory))  # [H, S, d_k]
        heads = attention(queries, keys, values, allowed)  # [H, T, d_k]
        return self.output(torch.cat(list(heads), dim=-1))  # [T, D]


class FeedForward(nn.Module):
    """3.3  FFN(x) = max(0, x W_1) W_2, for each token alone."""

    def __init__(self, d_model: int, d_ff: int) -> None:
        super().__init__()
        self.expand = nn.Linear(d_model, d_ff, bias=False)  # W_1
        self.contract = nn.Linear(d_ff, d_model, bias=False)  # W_2

    def forward(self, x: Tensor) -> Tensor:  # [T, D] -> [T, d_ff] -> [T, D]
        return self.contract(self.expand(x).relu())


class Transformer(nn.Module):
    """3.4  Token ids in, logits out. One table E embeds the source and the target, and scores the output."""

    def __init__(
        self, vocab_size: int, d_model: int, heads: int, d_ff: int, encoder_layers: int, decoder_layers: int
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, d_model)  # E: [V, D]
        nn.init.normal_(self.embedding.weight, std=d_model**-0.5)  # so that `embed` starts near size 1
        self.encoder = Stack([EncoderLayer(d_model, heads, d_ff) for _ in range(encoder_layers)], d_model)
        self.decoder = Stack([DecoderLayer(d_model, heads, d_ff) for _ in range(decoder_layers)], d_model)
        self.output_bias = nn.Parameter(torch.zeros(vocab_size))

    def embed(self, ids: list[int]) -> Tensor:
        """E[id] * sqrt(d_model) + PE(pos)"""
        x = self.embedding(torch.tensor(ids))  # [T, D]
        length, d_model = x.shape
        return x * math.sqrt(d_model) + positional_encoding(length, d_model)

    def forward(self, source: list[int], target: list[int]) -> Tensor:
        """Logits [T, V]. The softmax of row t is the probability of each token coming after target[t]."""
        memory = self.encoder(self.embed(source))  # [S, D]
        y = self.decoder(self.embed(target), memory)  # [T, D]
        return y @ self.embedding.weight.T + self.output_bias


def positional_encoding(length: int, d_model: int) -> Tensor:
    """3.5  PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and PE(pos, 2i + 1) is the cosine of that angle."""
    pos = torch.arange(length)[:, None]
    two_i = torch.arange(0, d_model, 2)
    angles = pos / 10000 ** (two_i / d_model)  # [length, D / 2]
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)  # [length, D]: sin, cos, sin, ...


@torch.no_grad()
def greedy_search(model: Transformer, source: list[int], start: int, end: int, limit: int = 100) -> list[int]:
    """Write the likeliest next token, again and again, until it is the end token or there are `limit`."""
    target = [start]
    for _ in range(limit):
        token = int(model(source, target)[-1].argmax())  # the paper keeps four candidates alive (6.1)
        if token == end:
            break
        target.append(token)
    return target[1:]


def from_weights(weights: Mapping[str, Any], heads: int) -> Transformer:
    """A model with these arrays or tensors as its parameters. Their shapes tell every size but `heads`."""
    vocab_size, d_model = weights["embedding.weight"].shape
    d_ff = len(weights["encoder.layers.0.feed_forward.expand.weight"])
    stacks = [name.partition(".")[0] for name in weights if name.endswith("expand.weight")]  # one per layer
    model = Transformer(vocab_size, d_model, heads, d_ff, stacks.count("encoder"), stacks.count("decoder"))
    renamed = {name.replace("_residual.norm", "_norm"): array for name, array in weights.items()}
    model.load_state_dict({name: torch.as_tensor(array) for name, array in renamed.items()})
    return model


# To a type checker, calling a torch module gives Any.
# mypy: disable-error-code="no-any-return"
