"""What every translating network has: embeddings at one end, and the output layer at the other (3.4)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from zhuyi.config import Architecture
from zhuyi.nn.attention import KeysValues
from zhuyi.nn.embeddings import Input, adapter
from zhuyi.nn.layout import PADDED, Layout
from zhuyi.nn.observer import UNOBSERVED, Observer


@dataclass(frozen=True)
class DecoderState:
    """All that decoding remembers: a value handed in and out, so one network can serve many searches.

    Each source may have several hypotheses: the same number for all, in consecutive rows.
    """

    source: tuple[KeysValues, ...]  # per layer, a row per source
    source_mask: Tensor  # [B, 1, 1, S]
    length: int = 0  # how many target positions have been read
    past: tuple[KeysValues, ...] = ()  # per layer, a row per hypothesis
    carried: Mapping[object, Tensor] = field(default_factory=dict)  # likewise, such as an RNN's state

    def select(self, hypotheses: Tensor, sources: Tensor | None = None) -> "DecoderState":
        """Go on with these rows of hypotheses and, if some sentences are done, only these sources."""
        carried = {key: rows.index_select(0, hypotheses) for key, rows in self.carried.items()}
        state = replace(self, past=tuple(layer.select(hypotheses) for layer in self.past), carried=carried)
        if sources is None:
            return state
        source = tuple(layer.select(sources) for layer in self.source)
        return replace(state, source=source, source_mask=self.source_mask[sources])


class Network(nn.Module):
    """Token ids in, logits for each next target token out. A subclass supplies what lies between."""

    def __init__(self, config: Architecture, kind: str) -> None:
        super().__init__()
        if config.kind != kind:
            raise ValueError(f"{type(self).__name__} needs an Architecture of kind {kind!r}.")
        self.config = config
        width, vocabulary = config.target_width, config.target_vocab_size
        # In the paper one matrix embeds the source, embeds the target and scores the output.
        self.embedding = nn.Embedding(vocabulary, width)
        shared, tied = config.share_embeddings, config.tie_output
        self.source_embedding = (
            None if shared else nn.Embedding(config.source_vocab_size, config.source_width)
        )
        self.output = None if tied else nn.Linear(width, vocabulary, bias=False)
        self.output_bias = nn.Parameter(torch.zeros(vocabulary)) if config.output_bias else None
        self.source_input = Input(config.encoder_side, config.source_width)
        self.target_input = Input(config, width)
        self.output_projection = adapter(config.output_width, width)

    def _initialise(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                # Times sqrt(d_model), an embedding is then about as loud as a position.
                nn.init.normal_(module.weight, std=module.embedding_dim**-0.5)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear) and ".score" not in name:  # a user's module knows best
                nn.init.xavier_uniform_(module.weight)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    def forward(
        self,
        source: Tensor,  # [B, S] ids
        target: Tensor,  # [B, T] ids, shifted right: the start token, then all but the last
        source_mask: Tensor | None = None,  # [B, S], False on padding
        *,
        target_mask: Tensor | None = None,  # [B, T]; only batch norm, in training, needs it
        observer: Observer = UNOBSERVED,
    ) -> Tensor:
        """Logits [B, T, V]; their softmax is P(next token | source, target so far)."""
        state = self.encode(source, source_mask, observer=observer)
        states, _ = self.decode(target, state, layout=Layout(target_mask), observer=observer)
        return self._logits(states, observer)

    def encode(
        self,
        source: Tensor,
        source_mask: Tensor | None = None,
        *,
        layout: Layout = PADDED,
        observer: Observer = UNOBSERVED,
    ) -> DecoderState:
        """Read the source once, and prepare the keys and values that the decoder will attend to."""
        is_real = torch.ones_like(source, dtype=torch.bool) if source_mask is None else source_mask
        layout = replace(layout, is_real=is_real)
        memory = self.read(source, is_real, layout, observer.within("encoder"))
        return self.first_state(memory, is_real, layout)

    def step(
        self, target: Tensor, state: DecoderState, *, observer: Observer = UNOBSERVED
    ) -> tuple[Tensor, DecoderState]:
        """Read more target tokens [B, T]. Returns the logits [B, T, V] after each, and the new state."""
        states, state = self.decode(target, state, observer=observer)
        return self._logits(states, observer), state

    def decode(
        self, target: Tensor, state: DecoderState, *, layout: Layout = PADDED, observer: Observer = UNOBSERVED
    ) -> tuple[Tensor, DecoderState]:
        """`step` without the output layer, which training fuses with its loss."""
        observer = observer.within("decoder")
        x = self.target_input(target, self.embedding, state.length, layout, observer)
        x, state = self._decode(x, target.shape[1], state, layout, observer)
        x = x / math.sqrt(self.config.d_model) if self.config.scale_output else x
        return self.output_projection(x), replace(state, length=state.length + target.shape[1])

    def _logits(self, states: Tensor, observer: Observer) -> Tensor:
        return observer("logits", functional.linear(states, self.output_weight, self.output_bias))

    @property
    def output_weight(self) -> Tensor:
        """[V, D]"""
        return (self.output or self.embedding).weight

    def read(self, source: Tensor, is_real: Tensor, layout: Layout, observer: Observer) -> Tensor:
        """A vector for each source token. Here they are only embedded; an encoder goes on from that."""
        x: Tensor = self.source_input(source, self.source_embedding or self.embedding, 0, layout, observer)
        return x

    def first_state(self, memory: Tensor, is_real: Tensor, layout: Layout) -> DecoderState:
        """From the encoder's vectors, what the decoder begins with."""
        raise NotImplementedError

    def _decode(
        self, x: Tensor, length: int, state: DecoderState, layout: Layout, observer: Observer
    ) -> tuple[Tensor, DecoderState]:
        raise NotImplementedError
