"""Scaled dot-product attention and multi-head attention (section 3.2)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from zhuyi.config import Architecture
from zhuyi.nn.layout import PADDED, Layout
from zhuyi.nn.observer import UNOBSERVED, Observer
from zhuyi.nn.variants.positions import rotate
from zhuyi.nn.variants.scores import make_score

FUSED_DEVICES = ("cuda",)


def causal_mask(length: int, *, past: int = 0, device: torch.device | None = None) -> Tensor:
    """[length, past + length]: each position may attend to itself and to those before it."""
    return torch.ones(length, past + length, dtype=torch.bool, device=device).tril(past)


def as_offsets(allowed: Tensor, like: Tensor) -> Tensor:
    """A mask as numbers to add to the scores, 0 or -inf: made once, for all the layers."""
    return like.new_zeros(allowed.shape).masked_fill(~allowed, -math.inf)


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
    return weighted_sum(scores, values, mask, observer)


def weighted_sum(
    scores: Tensor, values: Tensor, mask: Tensor | None, observer: Observer
) -> tuple[Tensor, Tensor]:
    """softmax(scores) V, however the scores [..., T, S] were made; and the weights."""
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
        score: str | nn.Module = "scaled_dot",  # as the setting, or a module like those in scores.py
        rotary: bool = False,
        project: bool = True,  # False: no W^O
    ) -> None:
        super().__init__()
        if d_k is None and d_model % heads:
            raise ValueError(f"{heads} heads do not divide d_model = {d_model}. Change either, or give d_k.")
        d_k = d_k or d_model // heads
        d_v = d_v or d_k
        self.heads = heads
        self.scaled = scaled and score == "scaled_dot"
        self.rotary = rotary
        self.query = nn.Linear(d_model, heads * d_k, bias=bias)
        self.key = nn.Linear(d_model, heads * d_k, bias=bias)
        self.value = nn.Linear(d_model, heads * d_v, bias=bias)
        self.output = nn.Linear(heads * d_v, d_model, bias=bias) if project else nn.Identity()
        self.score = make_score(score, heads, d_k) if isinstance(score, str) else score

    @classmethod
    def of(cls, config: Architecture, *, rotary: bool = False, project: bool = True) -> "MultiHeadAttention":
        return cls(
            config.d_model,
            config.heads,
            d_k=config.d_k,
            d_v=config.d_v,
            bias=config.attention_bias,
            score=config.score,
            rotary=rotary,
            project=project,
        )

    def keys_values(self, memory: Tensor, layout: Layout = PADDED, start: int = 0) -> KeysValues:
        keys = self._split(self.key(memory), layout)
        return KeysValues(
            rotate(keys, start) if self.rotary else keys, self._split(self.value(memory), layout)
        )

    def forward(
        self,
        x: Tensor,  # [B, T, D], the source of the queries
        memory: Tensor | KeysValues | None = None,  # [B, S, D] or its keys and values; None: x itself
        mask: Tensor | None = None,  # [T, S], [B, T or 1, S] or [B, H or 1, T or 1, S]
        *,
        layout: Layout = PADDED,
        observer: Observer = UNOBSERVED,
    ) -> Tensor:
        if not isinstance(memory, KeysValues):
            memory = self.keys_values(x if memory is None else memory, layout)
        if mask is not None and mask.dim() == 3:
            mask = mask[:, None]
        queries = self.query(x)
        if layout.rows is None and len(x) > len(memory.keys):
            # A beam's hypotheses share one source, so they ask as one longer row of queries, and its keys
            # are never copied: [B * beam, T, D] -> [B, beam * T, D].
            queries = queries.view(len(memory.keys), -1, queries.shape[-1])
        queries = self._split(queries, layout)
        if self.rotary:  # the queries are the last of the keys
            queries = rotate(queries, memory.keys.shape[2] - queries.shape[2])
        heads = self._heads(
            observer("queries", queries),
            observer("keys", memory.keys),
            observer("values", memory.values),
            mask,
            observer,
        )
        concatenated = layout.pack(observer("heads", heads).transpose(1, 2).flatten(2))  # [B, T, H * d_v]
        return observer("output", self.output(concatenated.reshape(*x.shape[:-1], -1)))

    def _heads(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, observer: Observer
    ) -> Tensor:
        if self.score is not None:
            return weighted_sum(self.score(queries, keys), values, mask, observer)[0]
        if queries.device.type in FUSED_DEVICES and not observer.callback:
            # The same formula in one kernel, which never writes the weights to memory.
            offsets = mask.to(queries.dtype) if mask is not None and mask.is_floating_point() else mask
            scale = None if self.scaled else 1.0
            return functional.scaled_dot_product_attention(queries, keys, values, offsets, scale=scale)
        if queries.is_cpu and torch.is_autocast_enabled("cpu"):
            # In bfloat16, a CPU compiles a kernel for each new length, which costs more than it saves.
            with torch.autocast("cpu", enabled=False):
                return self._heads(queries.float(), keys.float(), values.float(), mask, observer)
        return scaled_dot_product_attention(
            queries, keys, values, mask, scaled=self.scaled, observer=observer
        )[0]

    def _split(self, x: Tensor, layout: Layout) -> Tensor:
        """[B, T, H * d] -> [B, H, T, d]"""
        padded = layout.pad(x)
        return padded.view(*padded.shape[:2], self.heads, -1).transpose(1, 2).contiguous()
