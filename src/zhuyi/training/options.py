"""What one call of `train` was asked to do."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from zhuyi.corpus.pairs import ReadOptions
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import PathLike
from zhuyi.text.languages import Language
from zhuyi.training.budget import Budget
from zhuyi.training.overrides import Overrides
from zhuyi.training.state import BOTH, Choices


@dataclass(frozen=True)
class DataOptions:
    training: Sequence[PathLike]
    source: Language
    target: Language
    both_ways: bool = False
    validation: PathLike | None = None
    scored: Mapping[str, PathLike] = field(default_factory=dict)  # by name: test, general
    reading: ReadOptions = field(default_factory=ReadOptions)
    weights: Sequence[float] = ()  # each corpus's share of training; none: by their sizes
    is_taught: bool = False  # whether `training` is a teacher's output, to which `reading` does not apply

    def __post_init__(self) -> None:
        if not all(0 < weight < math.inf for weight in self.weights):
            raise ZhuyiError("--weights must be numbers above 0. To do without a corpus, leave it out.")


@dataclass(frozen=True)
class ModelOptions:
    preset: str | None
    overrides: Overrides
    seed: int | None
    init: PathLike | None
    vectors: Mapping[str, Path]  # under `source` and `target`, or else under BOTH
    encoder: PathLike | None
    teacher: PathLike | None

    def __post_init__(self) -> None:
        if self.seed is not None and not 0 <= self.seed < 2**63:
            raise ZhuyiError(f"--seed must be from 0 to 2^63 - 1, not {self.seed}.")

    @property
    def has_vectors_by_side(self) -> bool:
        return bool(self.vectors.keys() - {BOTH})


@dataclass(frozen=True)
class Options:
    data: DataOptions
    model: ModelOptions
    budget: Budget | None
    folder: Path
    about: str

    @property
    def name(self) -> str:
        return _name(self.folder)

    def choices(self) -> Choices:
        data, model = self.data, self.model
        return Choices(
            source=str(data.source),
            target=str(data.target),
            preset=model.preset,
            init=_model_name(model.init),
            encoder=_model_name(model.encoder),
            teacher=_model_name(model.teacher),
            seed=model.seed,
            weights=tuple(data.weights),
            vectors={side: _name(path) for side, path in model.vectors.items()},
            settings={key: _as_typed(value) for key, value in model.overrides.items()},
            both_ways=data.both_ways,
        )

    def command(self) -> str:
        """The command, for the model's card. Cards get passed on, so it names files but not their folders."""
        files = {"valid": self.data.validation, **self.data.scored}
        words = ["zhuyi", "train", *map(_name, self.data.training)]
        words += [word for option, path in files.items() if path for word in (f"--{option}", _name(path))]
        for option, value in self.choices().as_typed().items():
            words += f"{option}={value}".split(" ", 1) if " " in option else filter(None, [option, value])
        return shlex.join([*words, "-o", self.name])


def _name(path: PathLike) -> str:
    return Path(path).resolve().name


def _model_name(model: PathLike | None) -> str | None:
    return None if model is None else _name(model) if Path(model).exists() else str(model)


def _as_typed(value: object) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
