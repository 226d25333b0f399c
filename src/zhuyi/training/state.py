"""The values that the stages of training hand on. None of them is ever changed in place.

A checkpoint stores `Plan` and `State`, so a new field of theirs needs a default that means "as before".
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from zhuyi.config import Recipe
from zhuyi.corpus.store.sampling import Sample
from zhuyi.models.settings import Direction, ModelSettings
from zhuyi.models.weights import Weights
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.training.budget import Budget
from zhuyi.training.events import Progress, Score, Validation

BOTH = "both"  # the side of word vectors that serve the source and the target


class Choices(msgspec.Struct, frozen=True, kw_only=True):
    """The options that shape a run. A resume may change none but `weights`. Files go by their names alone."""

    source: str
    target: str
    preset: str | None = None
    init: str | None = None
    encoder: str | None = None
    teacher: str | None = None
    seed: int | None = None
    weights: tuple[float, ...] = ()
    vectors: dict[str, str] = {}  # by side
    settings: dict[str, str] = {}
    both_ways: bool = False

    def as_typed(self) -> dict[str, str]:
        """For people to read: each option that was given, with its value."""
        options = {
            "--from": self.source,
            "--to": self.target,
            "--preset": self.preset,
            "--init": self.init,
            "--encoder": self.encoder,
            "--teacher": self.teacher,
            "--seed": self.seed,
            "--weights": ",".join(map(str, self.weights)) or None,
            **{f"--vectors {side}".removesuffix(f" {BOTH}"): name for side, name in self.vectors.items()},
            **{f"--set {key}": value for key, value in self.settings.items()},
            "--both-ways": "" if self.both_ways else None,
        }
        return {option: str(value) for option, value in options.items() if value is not None}


class Mix(msgspec.Struct, frozen=True):
    """Weights of the corpora that a resume replaced."""

    weights: tuple[float, ...]
    until_pool: int  # the first pool of examples that they did not mix


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """All that is decided before the first step, but for the model itself."""

    command: str  # without its budget
    about: str = ""
    choices: Choices
    data_fingerprint: str
    samples: tuple[Sample, ...] = ()  # how much of each corpus there was time to prepare; none: all
    training_pairs: int
    validation_pairs: int
    directions: tuple[Direction, ...]  # those being trained
    recipe: Recipe
    seed: int
    budget: Budget
    earlier_mixes: tuple[Mix, ...] = ()

    @property
    def fine_tuning(self) -> bool:
        return self.choices.init is not None

    @property
    def distilling(self) -> bool:
        return self.choices.teacher is not None


class Restart(msgspec.Struct, frozen=True, kw_only=True):
    """The loss blew up, and the run went back to its last checkpoint."""

    step: int
    back_to: int
    rate_factor: float | None  # from then on; None: the run gave up
    abandoned: tuple[Progress, ...] = ()  # what was reported between the two steps


class State(msgspec.Struct, frozen=True, kw_only=True):
    """How far a run has come."""

    step: int = 0
    position: tuple[int, int] = (0, 0)  # in the stream of batches
    seconds: float = 0
    preparation_seconds: float = 0
    rate_factor: float = 1  # lowered after a divergence
    restarts: tuple[Restart, ...] = ()
    first_loss: float = 0
    checkpoints_averaged: int = 0
    finished: bool = False
    best: Validation | None = None
    history: tuple[Progress | Validation, ...] = ()
    scores: tuple[Score, ...] = ()
    scores_before: tuple[Score, ...] = ()  # of the model that fine-tuning began with
    scoring_seconds: float = 0

    @property
    def validations(self) -> list[Validation]:
        return [event for event in self.history if isinstance(event, Validation)]


class GivenRows(NamedTuple):
    """The rows of an embedding table that word vectors fill."""

    ids: NDArray[np.int64]
    values: NDArray[np.float32]  # [ids, width]


@dataclass(frozen=True)
class Model:
    """The model that a run starts from. Planning gives it only the weights that are pretrained."""

    settings: ModelSettings
    tokenizers: tuple[Tokenizer, Tokenizer]
    weights: Weights = field(default_factory=dict)
    given_rows: Mapping[str, GivenRows] = field(default_factory=dict)  # by table
    frozen_rows: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)  # likewise
    files: Mapping[str, bytes] = field(default_factory=dict)  # for its folder, by name
