"""The encoder-decoder (section 3, figure 1)."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from zhuyi.config import Architecture
from zhuyi.nn.attention import KeysValues, causal_mask
from zhuyi.nn.embeddings import RelativePositions, embed
from zhuyi.nn.layers import DecoderLayer, EncoderLayer, make_norm
from zhuyi.nn.layout import PADDED, Layout
from zhuyi.nn.observer import UNOBSERVED, Observer


@dataclass(frozen=True)
class DecoderState:
    """All that decoding remembers: a value handed in and out, so one network can serve many searches.

    Each source may have several hypotheses: the same number for all, in consecutive rows.
    """

    source: tuple[KeysValues, ...]  # per layer, a row per source
    source_mask: Tensor  # [B, 1, 1, S]
    past: tuple[KeysValues, ...] = ()  # per layer, a row per hypothesis

    @property
    def length(self) -> int:
        """How many target positions have been read."""
        return self.past[0].keys.shape[2] if self.past else 0

    def select(self, hypotheses: Tensor, sources: Tensor | None = None) -> "DecoderState":
        """Go on with these rows of hypotheses and, if some sentences are done, only these sources."""
        state = replace(self, past=tuple(layer.select(hypotheses) for layer in self.past))
        if sources is None:
            return state
        source = tuple(layer.select(sources) for layer in self.source)
        return replace(state, source=source, source_mask=self.source_mask[sources])


class _Stack(nn.Module):
    """What goes before and after the layers, alike in the encoder and the decoder."""

    def __init__(self, config: Architecture, *, bidirectional: bool) -> None:
        super().__init__()
        relative = config.positions == "relative"
        self.relative_positions = RelativePositions(config, bidirectional=bidirectional) if relative else None
        self.dropout = nn.Dropout(config.dropout)
        # Pre-norm layers leave their last sum unnormalised.
        self.norm = make_norm(config) if config.norm_position == "pre" else nn.Identity()

    def _score_offsets(self, allowed: Tensor, queries: int, like: Tensor) -> Tensor:
        offsets = _as_offsets(allowed, like)
        if self.relative_positions is not None:
            offsets = offsets + self.relative_positions(queries, allowed.shape[-1])
        return offsets


def _as_offsets(allowed: Tensor, like: Tensor) -> Tensor:
    """A mask as numbers to add to the scores, 0 or -inf: made once, for all the layers."""
    return like.new_zeros(allowed.shape).masked_fill(~allowed, -math.inf)


class Encoder(_Stack):
    def __init__(self, config: Architecture) -> None:
        super().__init__(config, bidirectional=True)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))

    def forward(self, x: Tensor, is_real: Tensor, layout: Layout, observer: Observer) -> Tensor:
        mask = self._score_offsets(is_real[:, None, None, :], is_real.shape[1], like=x)
        x = self.dropout(x)
        for index, layer in enumerate(self.layers):
            x = layer(x, mask, layout, observer.within(index))
        return observer("output", self.norm(x))


class Decoder(_Stack):
    def __init__(self, config: Architecture) -> None:
        super().__init__(config, bidirectional=False)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))

    def forward(
        self, x: Tensor, length: int, state: DecoderState, layout: Layout, observer: Observer
    ) -> tuple[Tensor, DecoderState]:
        # Padding follows the real tokens, so hiding later positions hides it too.
        mask = self._score_offsets(causal_mask(length, past=state.length, device=x.device), length, like=x)
        x = self.dropout(x)
        seen = []
        for index, layer in enumerate(self.layers):
            past = state.past[index] if state.past else None
            source = state.source[index]
            x, keys_values = layer(x, past, mask, source, state.source_mask, layout, observer.within(index))
            seen.append(keys_values)
        return observer("output", self.norm(x)), replace(state, past=tuple(seen))


class Transformer(nn.Module):
    """Token ids in, logits for each next target token out.

    >>> model = Transformer(Architecture(source_vocab_size=100, target_vocab_size=100))
    >>> model(torch.tensor([[5, 6, 7]]), torch.tensor([[1, 8]])).shape
    torch.Size([1, 2, 100])
    """

    def __init__(self, config: Architecture | None = None) -> None:
        super().__init__()
        self.config = config = config or Architecture()
        width, vocabulary = config.d_model, config.target_vocab_size
        # In the paper one matrix embeds the source, embeds the target and scores the output (section 3.4).
        self.embedding = nn.Embedding(vocabulary, width)
        shared, tied = config.share_embeddings, config.tie_output
        self.source_embedding = None if shared else nn.Embedding(config.source_vocab_size, width)
        self.output = None if tied else nn.Linear(width, vocabulary, bias=False)
        self.output_bias = nn.Parameter(torch.zeros(vocabulary)) if config.output_bias else None
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        self.apply(self._initialise)

    def _initialise(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            # Times sqrt(d_model), an embedding is then about as loud as a position.
            nn.init.normal_(module.weight, std=self.config.d_model**-0.5)
        elif isinstance(module, nn.Linear):
            nn.init.xavier_uniform_(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)

    def forward(
        self,
        source: Tensor,  # [B, S] ids
        target: Tensor,  # [B, T] ids, shifted right: the start token, then all but the last
        source_mask: Tensor | None = None,  # [B, S], False on padding
        *,
        observer: Observer = UNOBSERVED,
    ) -> Tensor:
        """Logits [B, T, V]; their softmax is P(next token | source, target so far)."""
        logits, _ = self.step(target, self.encode(source, source_mask, observer=observer), observer=observer)
        return logits

    def encode(
        self,
        source: Tensor,
        source_mask: Tensor | None = None,
        *,
        layout: Layout = PADDED,
        observer: Observer = UNOBSERVED,
    ) -> DecoderState:
        """Read the source once, and prepare the keys and values that each decoder layer will attend to."""
        observer = observer.within("encoder")
        is_real = torch.ones_like(source, dtype=torch.bool) if source_mask is None else source_mask
        x = embed(source, self.source_embedding or self.embedding, self.config, 0, layout, observer)
        memory = self.encoder(x, is_real, layout, observer)
        attentions = (
            layer.cross_attention for layer in self.decoder.modules() if type(layer) is DecoderLayer
        )
        keys_values = tuple(attention.keys_values(memory, layout) for attention in attentions)
        return DecoderState(keys_values, _as_offsets(is_real[:, None, None, :], like=memory))

    def step(
        self, target: Tensor, state: DecoderState, *, observer: Observer = UNOBSERVED
    ) -> tuple[Tensor, DecoderState]:
        """Read more target tokens [B, T]. Returns the logits [B, T, V] after each, and the new state."""
        states, state = self.decode(target, state, observer=observer)
        return observer("logits", functional.linear(states, self.output_weight, self.output_bias)), state

    def decode(
        self, target: Tensor, state: DecoderState, *, layout: Layout = PADDED, observer: Observer = UNOBSERVED
    ) -> tuple[Tensor, DecoderState]:
        """`step` without the output layer, which training fuses with its loss."""
        observer = observer.within("decoder")
        x = embed(target, self.embedding, self.config, state.length, layout, observer)
        x, state = self.decoder(x, target.shape[1], state, layout, observer)
        return (x / math.sqrt(self.config.d_model) if self.config.scale_output else x), state

    @property
    def output_weight(self) -> Tensor:
        """[V, D]"""
        return (self.output or self.embedding).weight
