"""The encoder-decoder (section 3, figure 1)."""

from dataclasses import replace

from torch import Tensor, nn

from zhuyi.config import Architecture
from zhuyi.nn.attention import as_offsets, causal_mask
from zhuyi.nn.dropout import Dropout
from zhuyi.nn.embeddings import adapter
from zhuyi.nn.layers import DecoderLayer, EncoderLayer
from zhuyi.nn.layout import Layout
from zhuyi.nn.network import DecoderState, Network
from zhuyi.nn.observer import Observer
from zhuyi.nn.variants.norms import make_norm
from zhuyi.nn.variants.positions import RelativePositions


class _Stack(nn.Module):
    """What goes before and after the layers, alike in the encoder and the decoder."""

    def __init__(self, config: Architecture, *, causal: bool) -> None:
        super().__init__()
        relative = config.positions == "relative"
        self.relative_positions = RelativePositions(config, bidirectional=not causal) if relative else None
        self.dropout = Dropout(config.dropout)
        # Pre-norm layers leave their last sum unnormalised.
        self.norm = make_norm(config, causal=causal) if config.norm_position == "pre" else None

    def _score_offsets(self, allowed: Tensor, queries: int, like: Tensor) -> Tensor:
        offsets = as_offsets(allowed, like)
        if self.relative_positions is not None:
            offsets = offsets + self.relative_positions(queries, allowed.shape[-1])[None]
        return offsets

    def _output(self, x: Tensor, layout: Layout, observer: Observer) -> Tensor:
        return observer("output", self.norm(x, layout) if self.norm else x)


class Encoder(_Stack):
    def __init__(self, config: Architecture) -> None:
        super().__init__(config, causal=False)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))

    def forward(self, x: Tensor, is_real: Tensor, layout: Layout, observer: Observer) -> Tensor:
        mask = self._score_offsets(is_real[:, None, None, :], is_real.shape[1], like=x)
        x = self.dropout(x)
        for index, layer in enumerate(self.layers):
            x = layer(x, mask, layout, observer.within(index))
        return self._output(x, layout, observer)


class Decoder(_Stack):
    def __init__(self, config: Architecture) -> None:
        super().__init__(config, causal=True)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))

    def forward(
        self, x: Tensor, length: int, state: DecoderState, layout: Layout, observer: Observer
    ) -> tuple[Tensor, DecoderState]:
        # Padding follows the real tokens, so hiding later positions hides it too.
        mask = self._score_offsets(causal_mask(length, past=state.length, device=x.device), length, like=x)
        carried = dict(state.carried)
        layout = replace(layout, carried=carried)
        x = self.dropout(x)
        seen = []
        for index, layer in enumerate(self.layers):
            past = state.past[index] if state.past else None
            source = state.source[index]
            x, keys_values = layer(x, past, mask, source, state.source_mask, layout, observer.within(index))
            seen.append(keys_values)
        return self._output(x, layout, observer), replace(state, past=tuple(seen), carried=carried)


class Transformer(Network):
    """Token ids in, logits for each next target token out.

    >>> model = Transformer(Architecture(source_vocab_size=100, target_vocab_size=100))
    >>> model(torch.tensor([[5, 6, 7]]), torch.tensor([[1, 8]])).shape
    torch.Size([1, 2, 100])
    """

    def __init__(self, config: Architecture | None = None) -> None:
        super().__init__(config := config or Architecture(), "transformer")
        self.encoder = Encoder(config.encoder_side)
        self.bridge = adapter(config.encoder_side.d_model, config.d_model)  # from BERT's width
        self.decoder = Decoder(config)
        self._initialise()

    def read(self, source: Tensor, is_real: Tensor, layout: Layout, observer: Observer) -> Tensor:
        x = super().read(source, is_real, layout, observer)
        memory: Tensor = self.encoder(x, is_real, layout, observer)
        return memory

    def first_state(self, memory: Tensor, is_real: Tensor, layout: Layout) -> DecoderState:
        memory = self.bridge(memory)
        layers = (layer for layer in self.decoder.layers if isinstance(layer, DecoderLayer))
        keys_values = tuple(layer.cross_attention.keys_values(memory, layout) for layer in layers)
        return DecoderState(keys_values, as_offsets(is_real[:, None, None, :], like=memory))

    def _decode(
        self, x: Tensor, length: int, state: DecoderState, layout: Layout, observer: Observer
    ) -> tuple[Tensor, DecoderState]:
        decoded: tuple[Tensor, DecoderState] = self.decoder(x, length, state, layout, observer)
        return decoded
