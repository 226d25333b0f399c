"""Scaled dot-product attention and multi-head attention (section 3.2)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from zhuyi.nn.layout import PADDED, Layout
from zhuyi.nn.observer import UNOBSERVED, Observer


def causal_mask(length: int, *, past: int = 0, device: torch.device | None = None) -> Tensor:
    """[length, past + length]: each position may attend to itself and to those before it."""
    return torch.ones(length, past + length, dtype=torch.bool, device=device).tril(past)


def scaled_dot_product_attention(
    queries: Tensor,  # [..., T, d_k]
    keys: Tensor,  # [..., S, d_k]
    values: Tensor,  # [..., S, d_v]
    mask: Tensor | None = None,  # broadcasts to [..., T, S]
    *,
    scaled: bool = True,
    observer: Observer = UNOBSERVED,
) -> tuple[Tensor, Tensor]:
    """Attention(Q, K, V) = softmax(Q K^T / sqrt(d_k)) V. Returns it [..., T, d_v] and the weights.

    A boolean mask is True where attention is allowed; a float mask is added to the scores.
    """
    scores = observer("products", queries @ keys.transpose(-2, -1))  # [..., T, S]
    if scaled:
        # A sum of d_k products has variance d_k; unscaled, it pushes the softmax to where it has no gradient.
        scores = scores / math.sqrt(queries.shape[-1])
    scores = observer("scores", scores)
    if mask is not None:
        # exp(-inf) = 0, so a forbidden position gets no weight at all.
        scores = scores.masked_fill(~mask, -math.inf) if mask.dtype == torch.bool else scores + mask
    weights = observer("weights", observer("masked_scores", scores).softmax(dim=-1))
    return weights @ values, weights


class KeysValues(NamedTuple):
    """What queries attend to. While decoding, it is computed once and kept."""

    keys: Tensor  # [B, H, S, d_k]
    values: Tensor  # [B, H, S, d_v]

    def followed_by(self, later: "KeysValues") -> "KeysValues":
        return KeysValues(torch.cat([self.keys, later.keys], 2), torch.cat([self.values, later.values], 2))

    def select(self, rows: Tensor) -> "KeysValues":
        return KeysValues(self.keys.index_select(0, rows), self.values.index_select(0, rows))


class MultiHeadAttention(nn.Module):
    """MultiHead(Q, K, V) = Concat(head_1, ..., head_H) W^O,  head_i = Attention(Q W_i^Q, K W_i^K, V W_i^V).

    The H matrices W_i^Q lie side by side in one linear layer; so do the W_i^K and the W_i^V.
    """

    def __init__(
        self,
        d_model: int,
        heads: int,
        *,
        d_k: int | None = None,
        d_v: int | None = None,
        bias: bool = False,
        scaled: bool = True,
    ) -> None:
        super().__init__()
        if d_k is None and d_model % heads:
            raise ValueError(f"{heads} heads do not divide d_model = {d_model}. Change either, or give d_k.")
        d_k = d_k or d_model // heads
        d_v = d_v or d_k
        self.heads = heads
        self.scaled = scaled
        self.query = nn.Linear(d_model, heads * d_k, bias=bias)
        self.key = nn.Linear(d_model, heads * d_k, bias=bias)
        self.value = nn.Linear(d_model, heads * d_v, bias=bias)
        self.output = nn.Linear(heads * d_v, d_model, bias=bias)

    def forward(
        self,
        x: Tensor,  # [B, T, D], the source of the queries
        memory: Tensor | None = None,  # [B, S, D], the source of the keys and values; None: x itself
        mask: Tensor | None = None,  # [T, S], [B, T or 1, S] or [B, H or 1, T or 1, S]
        *,
        observer: Observer = UNOBSERVED,
    ) -> Tensor:
        if mask is not None and mask.dim() == 3:
            mask = mask[:, None]
        return self.attend(x, self.keys_values(x if memory is None else memory), mask, PADDED, observer)

    def keys_values(self, memory: Tensor, layout: Layout = PADDED) -> KeysValues:
        return KeysValues(self._split(self.key(memory), layout), self._split(self.value(memory), layout))

    def attend(
        self, x: Tensor, memory: KeysValues, mask: Tensor | None, layout: Layout, observer: Observer
    ) -> Tensor:
        heads, _ = scaled_dot_product_attention(
            observer("queries", self._split(self.query(x), layout)),
            observer("keys", memory.keys),
            observer("values", memory.values),
            mask,
            scaled=self.scaled,
            observer=observer,
        )
        concatenated = observer("heads", heads).transpose(1, 2).flatten(2)  # [B, T, H * d_v]
        return observer("output", self.output(layout.pack(concatenated)))

    def _split(self, x: Tensor, layout: Layout) -> Tensor:
        """[B, T, H * d] -> [B, H, T, d]"""
        padded = layout.pad(x)
        return padded.view(*padded.shape[:2], self.heads, -1).transpose(1, 2).contiguous()
