"""One encoder layer and one decoder layer, and the parts that they share (sections 3.1 and 3.3)."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from zhuyi.config import Architecture
from zhuyi.nn.attention import KeysValues, MultiHeadAttention
from zhuyi.nn.dropout import Dropout
from zhuyi.nn.layout import Layout
from zhuyi.nn.observer import UNOBSERVED, Observer
from zhuyi.nn.variants.norms import make_norm

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


class FeedForward(nn.Module):
    """FFN(x) = max(0, x W_1 + b_1) W_2 + b_2, applied to each position alone.

    `gated` multiplies the hidden layer by a second projection of x, as T5 v1.1 does.
    """

    def __init__(
        self, d_model: int, d_ff: int, *, activation: str = "relu", gated: bool = False, bias: bool = True
    ) -> None:
        super().__init__()
        self.activation = _ACTIVATIONS[activation]
        self.expand = nn.Linear(d_model, d_ff, bias=bias)
        self.gate = nn.Linear(d_model, d_ff, bias=bias) if gated else None
        self.contract = nn.Linear(d_ff, d_model, bias=bias)

    def forward(self, x: Tensor, *, observer: Observer = UNOBSERVED) -> Tensor:
        hidden = self.activation(self.expand(x))  # [..., d_ff]
        if self.gate is not None:
            hidden = hidden * self.gate(x)
        return observer("output", self.contract(observer("hidden", hidden)))


class Residual(nn.Module):
    """What surrounds every sublayer: "Add & Norm" in the paper's figure.

    Post-norm, the paper's:           Norm(x + Dropout(Sublayer(x)))
    Pre-norm, which trains sooner:    x + Dropout(Sublayer(Norm(x)))
    """

    def __init__(self, config: Architecture, *, causal: bool) -> None:
        super().__init__()
        self.norm = make_norm(config, causal=causal)
        self.dropout = Dropout(config.dropout)
        self.norm_first = config.norm_position == "pre"
        self.adds = config.residual

    def enter(self, x: Tensor, layout: Layout, observer: Observer) -> Tensor:
        """The sublayer's input."""
        return observer("input", self.norm(x, layout) if self.norm_first else x)

    def leave(self, x: Tensor, sublayer_output: Tensor, layout: Layout, observer: Observer) -> Tensor:
        change = self.dropout(sublayer_output)
        total = observer("sum", x + change if self.adds else change)
        return observer("result", total if self.norm_first else self.norm(total, layout))


class _Layer(nn.Module):
    """The two sublayers that the encoder and the decoder both have."""

    def __init__(self, config: Architecture, *, causal: bool) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention.of(config, rotary=config.positions == "rotary")
        self.self_attention_residual = Residual(config, causal=causal)
        self.feed_forward = FeedForward(
            config.d_model,
            config.d_ff,
            activation=config.activation,
            gated=config.gated,
            bias=config.feed_forward_bias,
        )
        self.feed_forward_residual = Residual(config, causal=causal)

    def _attend_to_self(
        self, x: Tensor, past: KeysValues | None, mask: Tensor, layout: Layout, observer: Observer
    ) -> tuple[Tensor, KeysValues]:
        observer = observer.within("self_attention")
        inputs = self.self_attention_residual.enter(x, layout, observer)
        seen = self.self_attention.keys_values(inputs, layout, start=past.keys.shape[2] if past else 0)
        if past is not None:
            seen = past.followed_by(seen)
        z = self.self_attention(inputs, seen, mask, layout=layout, observer=observer)
        return self.self_attention_residual.leave(x, z, layout, observer), seen

    def _feed_forward(self, x: Tensor, layout: Layout, observer: Observer) -> Tensor:
        observer = observer.within("feed_forward")
        z = self.feed_forward(self.feed_forward_residual.enter(x, layout, observer), observer=observer)
        return self.feed_forward_residual.leave(x, z, layout, observer)


class EncoderLayer(_Layer):
    """Self-attention over the whole source, then the feed-forward network."""

    def __init__(self, config: Architecture) -> None:
        super().__init__(config, causal=False)

    def forward(self, x: Tensor, mask: Tensor, layout: Layout, observer: Observer) -> Tensor:
        x, _ = self._attend_to_self(x, None, mask, layout, observer)
        return self._feed_forward(x, layout, observer)


class DecoderLayer(_Layer):
    """Masked self-attention, attention over the encoder's output, then the feed-forward network."""

    def __init__(self, config: Architecture) -> None:
        super().__init__(config, causal=True)
        self.cross_attention = MultiHeadAttention.of(config)
        self.cross_attention_residual = Residual(config, causal=True)

    def forward(
        self,
        x: Tensor,
        past: KeysValues | None,  # of the target positions before x
        mask: Tensor,
        source: KeysValues,
        source_mask: Tensor,
        layout: Layout,
        observer: Observer,
    ) -> tuple[Tensor, KeysValues]:
        x, seen = self._attend_to_self(x, past, mask, layout, observer)
        x = self._attend_to_source(x, source, source_mask, layout, observer)
        return self._feed_forward(x, layout, observer), seen

    def _attend_to_source(
        self, x: Tensor, source: KeysValues, mask: Tensor, layout: Layout, observer: Observer
    ) -> Tensor:
        observer = observer.within("cross_attention")
        inputs = self.cross_attention_residual.enter(x, layout, observer)
        z = self.cross_attention(inputs, source, mask, layout=layout, observer=observer)
        return self.cross_attention_residual.leave(x, z, layout, observer)
