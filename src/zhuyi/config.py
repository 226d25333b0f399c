"""Frozen, validated settings: the network's shape, how it is trained, and how it is decoded."""

import difflib
from collections.abc import Mapping
from typing import Literal, Self, TypedDict

import msgspec

from zhuyi.errors import ZhuyiError


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A record that refuses unknown keys and wrong types."""

    def updated(self, changes: Mapping[str, object]) -> Self:
        """A copy with `changes` applied. Strings are read as numbers or booleans where those are due."""
        for key in changes:
            if key not in self.__struct_fields__:
                raise unknown_setting(key, self.__struct_fields__)
        try:
            return msgspec.convert({**msgspec.structs.asdict(self), **changes}, type(self), strict=False)
        except msgspec.ValidationError as error:
            reason = str(error).replace("- at `$.", "for `")
            raise ZhuyiError(f"Bad setting: {reason}. See docs/settings.md for the choices.") from None

    def _require(self, rule: str, holds: bool, name: str) -> None:
        if not holds:
            raise ZhuyiError(f"{name} must be {rule}, not {getattr(self, name)}.")

    def _require_positive(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            self._require("above 0", value is None or 0 < value < float("inf"), name)

    def _require_not_negative(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            self._require("0 or more", value is None or 0 <= value < float("inf"), name)

    def _require_fraction(self, *names: str) -> None:
        for name in names:
            self._require("at least 0 and below 1", 0 <= getattr(self, name) < 1, name)


def unknown_setting(key: str, known: tuple[str, ...]) -> ZhuyiError:
    close = difflib.get_close_matches(key, known, n=1)
    remedy = f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(sorted(known))}."
    return ZhuyiError(f"There is no setting called {key!r}. {remedy}")


class Architecture(Settings, frozen=True, kw_only=True):
    """The network. The defaults are the paper's base model; Marian and T5 differ from it only here."""

    kind: Literal["transformer"] = "transformer"
    source_vocab_size: int = 37_000
    target_vocab_size: int = 37_000
    encoder_layers: int = 6
    decoder_layers: int = 6
    d_model: int = 512
    d_ff: int = 2048
    heads: int = 8
    d_k: int | None = None  # None: d_model / heads
    d_v: int | None = None  # None: d_k
    dropout: float = 0.1
    score: Literal["scaled_dot", "dot"] = "scaled_dot"
    # The paper interleaves sines and cosines; Marian puts all sines first; T5 learns a bias per distance.
    positions: Literal["sinusoidal", "sinusoidal_halves", "relative"] = "sinusoidal"
    relative_buckets: int = 32
    relative_max_distance: int = 128
    norm: Literal["layer", "rms"] = "layer"
    norm_position: Literal["post", "pre"] = "post"
    norm_epsilon: float = 1e-5
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    gated: bool = False
    attention_bias: bool = False
    feed_forward_bias: bool = True
    output_bias: bool = False
    scale_embeddings: bool = True  # by sqrt(d_model), on the way in
    scale_output: bool = False  # by 1 / sqrt(d_model), before the output layer, as the first T5 does
    share_embeddings: bool = True  # one table for source and target
    tie_output: bool = True  # the output layer is the target table

    def __post_init__(self) -> None:
        self._require_positive("source_vocab_size", "target_vocab_size", "encoder_layers", "decoder_layers")
        self._require_positive("d_model", "d_ff", "heads", "d_k", "d_v", "norm_epsilon")
        self._require_fraction("dropout")
        self._require("4 or more", self.relative_buckets >= 4, "relative_buckets")
        self._require(
            "above half of relative_buckets",
            self.relative_max_distance > self.relative_buckets // 2,
            "relative_max_distance",
        )
        if self.d_k is None:
            self._require(f"a divisor of d_model ({self.d_model})", self.d_model % self.heads == 0, "heads")
        if self.positions != "relative":
            self._require("even, to hold pairs of sine and cosine", self.d_model % 2 == 0, "d_model")
        if self.share_embeddings:
            same_size = self.source_vocab_size == self.target_vocab_size
            self._require("false for vocabularies of two sizes", same_size, "share_embeddings")

    @property
    def key_width(self) -> int:
        return self.d_k or self.d_model // self.heads

    @property
    def value_width(self) -> int:
        return self.d_v or self.key_width


class Recipe(Settings, frozen=True, kw_only=True):
    """How a network is trained. The defaults learn most in minutes; the presets hold the paper's values."""

    vocab_size: int = 4000
    max_length: int = 200  # longer pairs are left out, and counted
    batch_tokens: int = 2000  # on the longer side of each pair
    accumulate: int = 1  # batches per step
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: float | None = 5e-3  # at its peak; None: the paper's (d_model * warmup_steps)^-0.5
    relative_rate: bool = False  # Adam's rate for each tensor is times the root mean square of its weights
    schedule: Literal["linear", "inverse_sqrt"] = "linear"
    warmup_steps: int = 100
    decay_start: float = 0.3  # the share of the budget after which the linear schedule falls
    adam_beta1: float = 0.9
    adam_beta2: float = 0.98
    adam_epsilon: float = 1e-9
    weight_decay: float = 0.1
    clip_norm: float = 1.0  # 0: no clipping
    label_smoothing: float = 0.1
    averaging: Literal["exponential", "checkpoints"] = "exponential"
    average_decay: float = 0.98
    average_checkpoints: int = 5
    checkpoint_spacing: float = 1 / 72  # between averaged checkpoints, as a share of the budget
    typing_variation: float = 0.15  # the share of sources whose final punctuation is dropped
    placeholder_rate: float = 0.12  # the share of pairs in which words are swapped for placeholders
    freeze_embeddings: bool = False
    validate_every: int | None = None  # steps; None: chosen from the budget
    weights_dtype: Literal["float16", "float32"] = "float16"

    def __post_init__(self) -> None:
        self._require_positive("vocab_size", "max_length", "batch_tokens", "accumulate", "learning_rate")
        self._require_positive("warmup_steps", "adam_epsilon", "average_checkpoints", "checkpoint_spacing")
        self._require_positive("validate_every")
        self._require("at most a million", self.vocab_size <= 1_000_000, "vocab_size")
        self._require_not_negative("weight_decay", "clip_norm")
        self._require_fraction("decay_start", "adam_beta1", "adam_beta2", "label_smoothing", "average_decay")
        self._require_fraction("typing_variation", "placeholder_rate")


class Decoding(Settings, frozen=True, kw_only=True):
    """How translations are searched for."""

    beam: int = 4  # 1: greedy
    length_penalty: float = 1.0  # alpha in: score = sum of log-probabilities / length^alpha
    n_best: int = 1
    sample: bool = False
    temperature: float = 1.0
    top_k: int = 0  # 0: no limit
    top_p: float = 1.0
    seed: int | None = None
    no_repeat_ngram: int = 0  # 0: anything may repeat

    def __post_init__(self) -> None:
        self._require_positive("temperature")
        self._require_not_negative("length_penalty", "top_k", "seed", "no_repeat_ngram")
        self._require("above 0 and at most 1", 0 < self.top_p <= 1, "top_p")
        for name in ("beam", "n_best"):
            self._require("from 1 to 64", 1 <= getattr(self, name) <= 64, name)

    @property
    def width(self) -> int:
        """How many hypotheses are kept alive for each sentence."""
        return self.n_best if self.sample else max(self.beam, self.n_best)


class DecodingOptions(TypedDict, total=False):
    """`Decoding`'s fields, as keyword arguments."""

    beam: int
    length_penalty: float
    n_best: int
    sample: bool
    temperature: float
    top_k: int
    top_p: float
    seed: int | None
    no_repeat_ngram: int
