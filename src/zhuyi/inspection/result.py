"""What `inspect` returns.

Shapes:  S source tokens   T target tokens   L layers   H heads
"""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from zhuyi.config import Architecture, Decoding
from zhuyi.inspection import packing, page, svg
from zhuyi.inspection.departures import Departure, departures_of
from zhuyi.inspection.heads import KIND_NAMES, Head, checked_head, layers_and_heads, sublayer_path
from zhuyi.inspection.steps import Step
from zhuyi.inspection.tokens import Tokens, find_tokens

_NOT_SUMMARISED = ("tensors", "chinese_notes")


@dataclass(frozen=True)
class Link:
    """How much one head attends from one word to another."""

    kind: str
    layer: int
    head: int
    weight: float  # summed over the second word's tokens, and averaged over the first's
    strongest: bool  # whether the head gives no other word more


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """One sentence's way through one model. docs/inspector.md lists the tensors and their shapes."""

    model: str
    architecture: Architecture
    decoding: Decoding
    source_language: str
    target_language: str
    source: str
    translation: str
    scored: bool  # True where the translation was given, not searched for
    prompt_length: int  # how many of the encoder's first tokens are a language tag, or T5's task prefix
    encoder_input: Tokens  # [S]
    decoder_input: Tokens  # [T] the start token, then each token that was written but the last
    decoder_output: Tokens  # [T] each token that was written
    steps: tuple[Step, ...]  # [T]
    disabled_heads: tuple[Head, ...]
    notes: tuple[str, ...]
    tensors: Mapping[str, NDArray[np.float32]] = field(repr=False)
    forced_length: int = 0  # how many of the first steps are the target's tag, which the decoder is given
    own_translation: str = ""  # what the model writes with the same heads off, and no token forced
    chinese_notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Inspection of {self.model}: {self.source!r} -> {self.translation!r}>"

    @property
    def score(self) -> float:
        """The mean log-probability of the translation's tokens, the end token among them."""
        return statistics.fmean(step.log_probability for step in self.steps[self.forced_length :])

    @property
    def departures(self) -> tuple[Departure, ...]:
        """Where the model differs from the paper's."""
        return departures_of(self.architecture)

    def attention(self, kind: str) -> NDArray[np.float32]:
        """The weights of `encoder` [L, H, S, S], `decoder` [L, H, T, T] or `cross` [L, H, T, S] attention."""
        layers, heads = layers_and_heads(kind, self.architecture, needed=False)
        weights = [self.tensors[f"{sublayer_path(kind, layer)}.weights"] for layer in range(layers)]
        return np.array(weights, np.float32).reshape(
            layers, heads, *(len(axis.ids) for axis in self._axes(kind))
        )

    def links(self, word: str, other: str, kind: str = "encoder") -> list[Link]:
        """All the heads of this kind, ranked by how much `word` attends to `other`."""
        layers_and_heads(kind, self.architecture)
        weights = self.attention(kind)
        queries, keys = self._axes(kind)
        rows = weights[:, :, find_tokens(word, queries.words)].mean(2)  # [L, H, keys]
        linking = rows[:, :, find_tokens(other, keys.words)].sum(2)
        best = np.max([rows[:, :, rival.start : rival.end].sum(2) for rival in keys.words], axis=0)
        links = (
            Link(kind, layer, head, float(weight), bool(weight >= best[layer, head]))
            for (layer, head), weight in np.ndenumerate(linking)
        )
        return sorted(links, key=lambda link: -link.weight)

    def svg(self, kind: str, layer: int, head: int | None = None) -> str:
        """One head's heatmap; with no `head`, the mean of the layer's heads."""
        checked_head((kind, layer, 0 if head is None else head), self.architecture)
        weights = self.tensors[f"{sublayer_path(kind, layer)}.weights"]
        queries, keys = self._axes(kind)
        which = "mean of the heads" if head is None else f"head {head}"
        return svg.heatmap(
            weights.mean(0) if head is None else weights[head],
            queries.tokens,
            keys.tokens,
            f"{KIND_NAMES[kind].capitalize()}, layer {layer}, {which}",
            causal=kind == "decoder",
        )

    def to_dict(self, *, tensors: bool = False) -> dict[str, Any]:
        """What `zhuyi inspect --json` prints: plain lists, with the arrays rounded to 6 decimals."""
        plain = self._summary() | {"attention": {kind: _listed(self.attention(kind)) for kind in KIND_NAMES}}
        if tensors:
            plain["tensors"] = {name: _listed(array) for name, array in self.tensors.items()}
        return plain

    def to_json(self) -> str:
        """The data that the page draws. Its compact form may change in any release; `to_dict`'s does not."""
        arrays = packing.packed(self.tensors, self.architecture)
        shapes = {kind: self.architecture.attention_shape(kind) for kind in KIND_NAMES}
        chinese = {"notes": self.chinese_notes, "departures": departures_of(self.architecture, chinese=True)}
        for_page = {"arrays": arrays, "attention_shapes": shapes, "chinese": chinese}
        return msgspec.json.encode(self._summary() | for_page).decode()

    def html(self, live_url: str | None = None, api_key: str | None = None) -> str:
        """The self-contained page. With `live_url`, it posts there to switch off heads or change tokens."""
        return page.page(self.source, self.to_json(), live_url, api_key)

    def _repr_html_(self) -> str:
        return page.framed(self.html())

    def _axes(self, kind: str) -> tuple[Tokens, Tokens]:
        """Who asks, and who is attended to.

        Cross-attention looks for what to write next, so its rows are named after the tokens written.
        """
        if kind == "cross":
            return self.decoder_output, self.encoder_input
        tokens = self.encoder_input if kind == "encoder" else self.decoder_input
        return tokens, tokens

    def _summary(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name not in _NOT_SUMMARISED}
        summary = fields | {"score": self.score, "departures": self.departures}
        return msgspec.json.decode(msgspec.json.encode(summary), type=dict[str, Any])


def _listed(array: NDArray[np.float32]) -> Any:
    return array.astype(np.float64).round(6).tolist()
