"""The whole Transformer of "Attention Is All You Need" (Vaswani et al., 2017), in the paper's order.

It reads one sentence at a time, and runs the built-in model's weights. docs/transformer.md goes through it.
Like that model, it differs from the paper in three ways:

- Each norm comes before its sublayer, not after the sum, so each stack needs one more at its end.
- The feed-forward network has no biases.
- The output layer has a bias.

Dropout is left out, because it acts only in training.

Shapes:  S source tokens   T target tokens   V vocabulary   D d_model   H heads   d_k = D / H
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

# 3.1 Encoder and decoder stacks


class Residual(nn.Module):
    """x + Sublayer(LayerNorm(x)): what surrounds every sublayer, "Add & Norm" in the paper's figure 1."""

    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(d_model)  # (x - mean) / deviation * gain + bias, for each token alone

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        return x + sublayer(self.norm(x))


class EncoderLayer(nn.Module):
    """Each source token looks at all the others, and is then worked on alone."""

    def __init__(self, d_model: int, heads: int, d_ff: int) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(d_model, heads)
        self.self_attention_residual = Residual(d_model)
        self.feed_forward = FeedForward(d_model, d_ff)
        self.feed_forward_residual = Residual(d_model)

    def forward(self, x: Tensor) -> Tensor:  # [S, D] -> [S, D]
        x = self.self_attention_residual(x, lambda x: self.self_attention(x, x))
        return self.feed_forward_residual(x, self.feed_forward)


class DecoderLayer(nn.Module):
    """Each target token looks at those before it, then at the source, and is then worked on alone."""

    def __init__(self, d_model: int, heads: int, d_ff: int) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(d_model, heads)
        self.self_attention_residual = Residual(d_model)
        self.cross_attention = MultiHeadAttention(d_model, heads)
        self.cross_attention_residual = Residual(d_model)
        self.feed_forward = FeedForward(d_model, d_ff)
        self.feed_forward_residual = Residual(d_model)

    def forward(self, y: Tensor, memory: Tensor) -> Tensor:  # [T, D] and the encoder's [S, D] -> [T, D]
        allowed = torch.ones(len(y), len(y), dtype=torch.bool).tril()  # [T, T]: token i may see j <= i
        y = self.self_attention_residual(y, lambda y: self.self_attention(y, y, allowed))
        y = self.cross_attention_residual(y, lambda y: self.cross_attention(y, memory))
        return self.feed_forward_residual(y, self.feed_forward)


class Stack(nn.Module):
    """The encoder or the decoder: layers, one after another. A decoder's layers are also handed `memory`."""

    def __init__(self, layers: list[nn.Module], d_model: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.norm = nn.LayerNorm(d_model)

    def forward(self, x: Tensor, *memory: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, *memory)
        return self.norm(x)


# 3.2 Attention


def attention(queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor | None = None) -> Tensor:
    """Attention(Q, K, V) = softmax(Q K^T / sqrt(d_k)) V, for T queries and S keys and values."""
    d_k = queries.shape[-1]
    scores = queries @ keys.mT / math.sqrt(d_k)  # [H, T, d_k] @ [H, d_k, S] -> [H, T, S]
    if allowed is not None:
        scores = scores.masked_fill(~allowed, -math.inf)  # exp(-inf) = 0: these get no weight at all
    weights = scores.softmax(dim=-1)  # each query's weights add up to 1
    return weights @ values  # [H, T, S] @ [H, S, d_k] -> [H, T, d_k]


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_H) W^O, where head_i = Attention(x W_i^Q, memory W_i^K, memory W_i^V)."""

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


# 3.3 Position-wise feed-forward networks


class FeedForward(nn.Module):
    """FFN(x) = max(0, x W_1) W_2, for each token alone."""

    def __init__(self, d_model: int, d_ff: int) -> None:
        super().__init__()
        self.expand = nn.Linear(d_model, d_ff, bias=False)  # W_1
        self.contract = nn.Linear(d_ff, d_model, bias=False)  # W_2

    def forward(self, x: Tensor) -> Tensor:  # [T, D] -> [T, d_ff] -> [T, D]
        return self.contract(self.expand(x).relu())


# 3.4 Embeddings and softmax


class Transformer(nn.Module):
    """Token ids in, logits out. One table E embeds the source, embeds the target and scores the output."""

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


# 3.5 Positional encoding


def positional_encoding(length: int, d_model: int) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and PE(pos, 2i + 1) is the cosine of that angle."""
    pos = torch.arange(length)[:, None]
    two_i = torch.arange(0, d_model, 2)
    angles = pos / 10000 ** (two_i / d_model)  # [length, D / 2]
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)  # [length, D]: sin, cos, sin, ...


# Translating. The paper keeps four candidates alive (6.1); this keeps one.


@torch.no_grad()
def greedy_search(model: Transformer, source: list[int], start: int, end: int, limit: int = 100) -> list[int]:
    """Write the likeliest next token, again and again, until it is the end token or there are `limit`."""
    target = [start]
    for _ in range(limit):
        token = int(model(source, target)[-1].argmax())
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
    model.load_state_dict({name: torch.as_tensor(array) for name, array in weights.items()})
    return model


# To a type checker, calling a torch module gives Any.
# mypy: disable-error-code="no-any-return"
