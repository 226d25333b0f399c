"""The step from the RNN to the Transformer: attention, with no recurrence and nothing else."""

from torch import Tensor, nn

from zhuyi.config import Architecture
from zhuyi.nn.attention import MultiHeadAttention, as_offsets
from zhuyi.nn.dropout import Dropout
from zhuyi.nn.layout import Layout
from zhuyi.nn.network import DecoderState, Network
from zhuyi.nn.observer import Observer


class Attention(nn.Module):
    """C = Attention(X, X'), one head. X gives the keys and values, and X' the queries:

    c_j = sum_i softmax_i(score(W_Q x'_j, W_K x_i)) W_V x_i
    """

    def __init__(
        self, d_model: int, *, d_k: int | None = None, d_v: int | None = None, score: str = "scaled_dot"
    ) -> None:
        super().__init__()
        self.head = MultiHeadAttention(d_model, 1, d_k=d_k, d_v=d_v, score=score, project=False)

    def forward(self, x: Tensor, x_prime: Tensor, mask: Tensor | None = None) -> Tensor:
        """From x [B, S, D] and x_prime [B, T, D] to [B, T, d_v]. The B may be left out."""
        if x.dim() == 2:
            return self.forward(x[None], x_prime[None], mask)[0]
        context: Tensor = self.head(x_prime, x, mask)
        return context


class SelfAttention(nn.Module):
    """C = SelfAttention(X) = Attention(X, X)."""

    def __init__(
        self, d_model: int, *, d_k: int | None = None, d_v: int | None = None, score: str = "scaled_dot"
    ) -> None:
        super().__init__()
        self.attention = Attention(d_model, d_k=d_k, d_v=d_v, score=score)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        context: Tensor = self.attention(x, x, mask)
        return context


class AttentionOnly(Network):
    """P(next token) = softmax(c_j E^T), with C = Attention(the encoder's inputs, the decoder's inputs).

    Of the translation so far it knows only the last token and its position.
    """

    def __init__(self, config: Architecture) -> None:
        super().__init__(config, "attention_only")
        self.attention = MultiHeadAttention.of(config, project=False)
        self.dropout = Dropout(config.dropout)
        self._initialise()

    def first_state(self, memory: Tensor, is_real: Tensor, layout: Layout) -> DecoderState:
        source = self.attention.keys_values(self.dropout(memory), layout)
        return DecoderState((source,), as_offsets(is_real[:, None, None, :], like=memory))

    def _decode(
        self, x: Tensor, length: int, state: DecoderState, layout: Layout, observer: Observer
    ) -> tuple[Tensor, DecoderState]:
        within = observer.within(0).within("cross_attention")
        context = self.attention(
            self.dropout(x), state.source[0], state.source_mask, layout=layout, observer=within
        )
        return observer("output", context), state
