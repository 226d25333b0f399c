"""Frozen, validated settings: the network's shape, how it is trained, and how it is decoded."""

import difflib
from collections.abc import Mapping
from typing import Literal, Self, TypedDict

import msgspec

from zhuyi.errors import ZhuyiError

BUILT_IN_SCORES = ("scaled_dot", "dot", "additive")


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
    """The network. The defaults are the paper's base model; imported models differ from it only here."""

    kind: Literal["transformer", "rnn", "attention_only"] = "transformer"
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
    score: str = "scaled_dot"  # one of BUILT_IN_SCORES, or a name given to zhuyi.nn.register_score
    # The paper interleaves sines and cosines; Marian and fairseq put all sines first; T5 learns a bias.
    positions: Literal[
        "sinusoidal", "sinusoidal_halves", "sinusoidal_fairseq", "learned", "rotary", "relative", "none"
    ] = "sinusoidal"
    position_mode: Literal["add", "concat"] = "add"
    position_width: int | None = None  # of concatenated positions; None: a quarter of d_model
    max_positions: int = 1024  # rows of a learned table
    relative_buckets: int = 32
    relative_max_distance: int = 128
    norm: Literal["layer", "rms", "batch", "instance", "group"] = "layer"
    norm_position: Literal["post", "pre"] = "post"
    norm_epsilon: float = 1e-5
    norm_groups: int = 4
    residual: bool = True
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    gated: bool = False
    attention_bias: bool = False
    feed_forward_bias: bool = True
    output_bias: bool = False
    scale_embeddings: bool = True  # by sqrt(d_model), on the way in
    scale_output: bool = False  # by 1 / sqrt(d_model), before the output layer, as the first T5 does
    share_embeddings: bool = True  # one table for source and target
    tie_output: bool = True  # the output layer is the target table
    # Of the tables, where that is not the network's own width. A linear layer then joins them to it.
    source_embedding_width: int | None = None
    target_embedding_width: int | None = None
    embedding_norm: bool = False  # a LayerNorm on the input, as in BERT
    cell: Literal["lstm", "gru"] = "lstm"  # of an RNN
    attention: bool = True  # only an RNN can do without
    encoder: "Architecture | None" = None  # a pretrained encoder's own settings

    def __post_init__(self) -> None:
        self._require_positive("source_vocab_size", "target_vocab_size", "encoder_layers", "decoder_layers")
        self._require_positive("d_model", "d_ff", "heads", "d_k", "d_v", "norm_epsilon", "norm_groups")
        self._require_positive("source_embedding_width", "target_embedding_width")
        self._require_fraction("dropout")
        self._require(f"{', '.join(BUILT_IN_SCORES)} or a name", self.score.isidentifier(), "score")
        if self.d_k is None:
            divides = self.d_model % self.heads == 0
            self._require(f"a divisor of d_model ({self.d_model}) unless d_k is set", divides, "heads")
        if self.norm == "group":
            fits = self.d_model % self.norm_groups == 0 and self.d_model > self.norm_groups
            self._require(f"a divisor of d_model ({self.d_model}) below it", fits, "norm_groups")
        self._check_kind()
        self._check_positions()
        if self.share_embeddings:
            alike = (self.source_vocab_size, self.source_width) == (self.target_vocab_size, self.target_width)
            self._require("false for tables of two sizes", alike and not self.encoder, "share_embeddings")

    def _check_kind(self) -> None:
        self._require("true unless kind = rnn", self.attention or self.kind == "rnn", "attention")
        self._require(
            "transformer under a pretrained encoder", self.is_transformer or not self.encoder, "kind"
        )
        if self.kind == "rnn":
            self._require("even, for the encoder's two directions", self.d_model % 2 == 0, "d_model")
        if self.kind == "attention_only":
            self._require("1 where kind = attention_only", self.heads == 1, "heads")
        if not self.is_transformer:
            rule = f"a table or none where kind = {self.kind}, which has no self-attention"
            self._require(rule, self.positions not in ("rotary", "relative"), "positions")

    def _check_positions(self) -> None:
        self._require_positive("position_width", "max_positions")
        self._require("4 or more", self.relative_buckets >= 4, "relative_buckets")
        self._require(
            "above half of relative_buckets",
            self.relative_max_distance > self.relative_buckets // 2,
            "relative_max_distance",
        )
        concatenates = self.position_mode == "concat"
        if concatenates:
            rule = f"add where positions = {self.positions}, which has no table to concatenate"
            self._require(rule, self.has_position_table, "position_mode")
            self._require(f"below d_model ({self.d_model})", self.token_width > 0, "position_width")
        if self.positions.startswith("sinusoidal"):
            name = "position_width" if concatenates else "d_model"
            self._require("even, to hold pairs of sine and cosine", self.table_width % 2 == 0, name)
        if self.positions == "rotary" and self.key_width % 2:
            raise ZhuyiError(f"d_k must be even for rotary positions, not {self.key_width}.")

    @property
    def is_transformer(self) -> bool:
        return self.kind == "transformer"

    @property
    def encoder_side(self) -> "Architecture":
        return self.encoder or self

    @property
    def key_width(self) -> int:
        return self.d_k or self.d_model // self.heads

    @property
    def value_width(self) -> int:
        return self.d_v or self.key_width

    @property
    def has_position_table(self) -> bool:
        return self.positions.startswith("sinusoidal") or self.positions == "learned"

    @property
    def table_width(self) -> int:
        """Of the position table."""
        if self.position_mode == "add":
            return self.d_model
        return self.position_width or max(2, self.d_model // 8 * 2)

    @property
    def token_width(self) -> int:
        """How many of the input's features the token has."""
        return self.d_model - (self.table_width if self.position_mode == "concat" else 0)

    @property
    def source_width(self) -> int:
        return self.source_embedding_width or self.encoder_side.token_width

    @property
    def target_width(self) -> int:
        return self.target_embedding_width or self.token_width

    @property
    def output_width(self) -> int:
        """Of what the decoder gives."""
        return self.value_width if self.kind == "attention_only" else self.d_model

    def attention_shape(self, kind: str) -> tuple[int, int]:
        """The layers that have `encoder`, `decoder` or `cross` attention, and the heads in each."""
        if not self.is_transformer:
            return int(kind == "cross" and self.attention), self.heads
        if kind == "encoder":
            return self.encoder_side.encoder_layers, self.encoder_side.heads
        return self.decoder_layers, self.heads


class Recipe(Settings, frozen=True, kw_only=True):
    """How a network is trained. training/planning/rules.py chooses for each run, and has the paper's too.

    Checkpoints store this record, so a new field's default must mean "as before".
    """

    tokens: Literal["subwords", "words"] = "subwords"
    vocab_size: int = 4000
    max_length: int = 200  # longer pairs are left out, and counted
    min_faithfulness: float = 0  # pairs whose sides agree less in meaning are left out; 0: none are
    batch_tokens: int = 2000  # on the longer side of each pair
    accumulate: int = 1  # batches per step
    first_weights: Literal["random", "counted"] = "random"
    optimizer: Literal["muon", "normuon", "adam"] = "muon"
    muon_momentum: float = 0.95
    learning_rate: float | None = 5e-3  # at its peak; None: the paper's (d_model * warmup_steps)^-0.5
    embedding_rate: float = 1.0  # the embeddings' share of it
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
    softmax_samples: int = 0  # the tokens that a step scores besides its own; 0: all
    full_softmax_share: float = 0.1  # the last so much of the run scores all in any case
    averaging: Literal["exponential", "checkpoints"] = "exponential"
    average_decay: float = 0.98
    average_checkpoints: int = 5
    checkpoint_spacing: float = 1 / 72  # between averaged checkpoints, as a share of the budget
    typing_variation: float = 0.15  # the share of sources whose final punctuation is dropped
    headline_rate: float = 0  # the share of short sources that are put in Title Case or capitals
    placeholder_rate: float = 0.12  # the share of pairs in which words are swapped for placeholders
    marker_rate: float = 0  # the share with inline tags; as many have a term given, and a near match
    joining_rate: float = 0  # the share that is made long by joining several
    freeze_embeddings: bool = False  # with word vectors, only the rows that those gave
    freeze_encoder: bool = False
    encoder_rate: float = 0.01  # a pretrained encoder's share of the learning rate
    validate_every: int | None = None  # steps; None: chosen from the budget
    cpu_bfloat16: bool = False  # matrix products, on a CPU that has the instructions
    weights_dtype: Literal["float16", "float32", "int8"] = "float16"

    def __post_init__(self) -> None:
        self._require_positive("vocab_size", "max_length", "batch_tokens", "accumulate", "learning_rate")
        self._require_positive("warmup_steps", "adam_epsilon", "average_checkpoints", "checkpoint_spacing")
        self._require_positive("validate_every", "encoder_rate", "embedding_rate")
        self._require("at most a million", self.vocab_size <= 1_000_000, "vocab_size")
        self._require_not_negative("weight_decay", "clip_norm", "softmax_samples")
        self._require_fraction("decay_start", "adam_beta1", "adam_beta2", "label_smoothing", "average_decay")
        self._require_fraction("typing_variation", "placeholder_rate", "marker_rate", "joining_rate")
        self._require_fraction("muon_momentum", "headline_rate", "min_faithfulness", "full_softmax_share")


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
