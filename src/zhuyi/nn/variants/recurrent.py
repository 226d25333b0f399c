"""What the Transformer replaced: a recurrent encoder and decoder, with attention between them or without."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from zhuyi.config import Architecture
from zhuyi.nn.attention import MultiHeadAttention, as_offsets
from zhuyi.nn.dropout import Dropout
from zhuyi.nn.layout import Layout
from zhuyi.nn.network import DecoderState, Network
from zhuyi.nn.observer import Observer


def _cells(config: Architecture, width: int, layers: int) -> nn.RNNBase:
    cell = nn.LSTM if config.cell == "lstm" else nn.GRU
    return cell(config.d_model, width, layers, batch_first=True, dropout=config.dropout * (layers > 1))


def _last(states: Tensor, is_real: Tensor) -> Tensor:
    """[B, D]: each sentence's last real row of `states` [B, S, D]."""
    return states.take_along_dim(is_real.sum(1)[:, None, None] - 1, dim=1).squeeze(1)


def _reversed(x: Tensor, is_real: Tensor) -> Tensor:
    """Each sentence of `x` [B, S, D] back to front. Padding stays at the end, where it is read last."""
    places = is_real.sum(1, keepdim=True) - 1 - torch.arange(x.shape[1], device=x.device)
    return x.take_along_dim(places.clamp(min=0)[:, :, None], dim=1)


class Recurrent(Network):
    """The encoder reads the source both ways, and h_i is its two states at token i, side by side.

        s_j = RNN(s_{j-1}, x'_j)                        s_0 is made from the encoder's two last states
        c_j = sum_i softmax_i(score(W_Q s_j, W_K h_i)) W_V h_i
        y_j = tanh(W [s_j; c_j])                        which goes to the output layer (Luong et al., 2015)

    Without attention there is no c_j, and all that the decoder knows of the source must pass through s_0.
    """

    def __init__(self, config: Architecture) -> None:
        super().__init__(config, "rnn")
        width = config.d_model
        self.forwards = _cells(config, width // 2, config.encoder_layers)
        self.backwards = _cells(config, width // 2, config.encoder_layers)
        self.bridge = nn.Linear(width, config.decoder_layers * width)
        self.decoder = _cells(config, width, config.decoder_layers)
        self.attention = MultiHeadAttention.of(config, project=False) if config.attention else None
        self.combine = nn.Linear(width + config.attention * config.heads * config.value_width, width)
        self.dropout = Dropout(config.dropout)
        self._initialise()

    def read(self, source: Tensor, is_real: Tensor, layout: Layout, observer: Observer) -> Tensor:
        x = layout.pad(self.dropout(super().read(source, is_real, layout, observer)))  # [B, S, D]
        forwards, _ = self.forwards(x)
        backwards, _ = self.backwards(_reversed(x, is_real))
        return observer("output", layout.pack(torch.cat([forwards, _reversed(backwards, is_real)], dim=-1)))

    def first_state(self, memory: Tensor, is_real: Tensor, layout: Layout) -> DecoderState:
        forwards, backwards = layout.pad(memory).chunk(2, dim=-1)
        summary = torch.cat([_last(forwards, is_real), backwards[:, 0]], dim=-1)
        hidden = self.bridge(summary).tanh().unflatten(-1, (self.config.decoder_layers, -1))  # [B, L, D]
        # An LSTM's state has a second part, its cell.
        parts = [hidden, torch.zeros_like(hidden)] if self.config.cell == "lstm" else [hidden]
        source = (self.attention.keys_values(memory, layout),) if self.attention else ()
        mask = as_offsets(is_real[:, None, None, :], like=memory)
        return DecoderState(source, mask, carried=dict(enumerate(parts)))

    def _decode(
        self, x: Tensor, length: int, state: DecoderState, layout: Layout, observer: Observer
    ) -> tuple[Tensor, DecoderState]:
        is_lstm = self.config.cell == "lstm"
        before = tuple(part.transpose(0, 1).contiguous().to(x.dtype) for part in state.carried.values())
        states, after = self.decoder(layout.pad(self.dropout(x)), before if is_lstm else before[0])
        known = [observer("states", layout.pack(states))]
        if self.attention:
            within = observer.within(0).within("cross_attention")
            known.append(
                self.attention(known[0], state.source[0], state.source_mask, layout=layout, observer=within)
            )
        output = observer("output", self.combine(self.dropout(torch.cat(known, dim=-1))).tanh())
        parts = (part.transpose(0, 1) for part in (after if is_lstm else [after]))
        return output, replace(state, carried=dict(enumerate(parts)))
