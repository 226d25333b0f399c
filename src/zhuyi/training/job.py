"""What one call of `train` was asked to do."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from zhuyi.support.files import PathLike
from zhuyi.text.languages import Language
from zhuyi.training.budget import Budget
from zhuyi.training.data import DataFiles
from zhuyi.training.events import Monitor
from zhuyi.training.overrides import Overrides
from zhuyi.training.team import Team
from zhuyi.training.word_vectors import BOTH
from zhuyi.translation import Translator, load


@dataclass(frozen=True)
class Job:
    files: DataFiles
    source: Language
    target: Language
    folder: Path
    budget: Budget | None
    both_ways: bool
    preset: str | None
    overrides: Overrides
    seed: int | None
    init: PathLike | None
    vectors: dict[str, Path]  # by side
    encoder: PathLike | None
    teacher: PathLike | None
    about: str
    team: Team
    threads: int
    monitor: Monitor
    origin: float  # the time.monotonic() at which the call began

    @property
    def ways(self) -> int:
        return 1 + self.both_ways

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def load(self, model: PathLike, source: Language, target: Language) -> Translator:
        device = "cpu" if self.team.device.type == "cpu" else "auto"
        return load(model, source=source, target=target, device=device, threads=self.threads)

    def choices(self) -> dict[str, str]:
        """The options that shape the run, as they are typed, with their values."""
        options: dict[str, object] = {"--from": self.source, "--to": self.target, "--preset": self.preset}
        for option, model in (
            ("--init", self.init),
            ("--encoder", self.encoder),
            ("--teacher", self.teacher),
        ):
            options[option] = _name(model) if model is not None and Path(model).exists() else model
        options |= {"--seed": self.seed, "--weights": ",".join(map(str, self.files.weights)) or None}
        options |= {
            f"--vectors {side}".removesuffix(f" {BOTH}"): _name(path) for side, path in self.vectors.items()
        }
        given = {option: str(value) for option, value in options.items() if value is not None}
        given |= {f"--set {key}": _as_typed(value) for key, value in self.overrides.items()}
        return given | ({"--both-ways": ""} if self.both_ways else {})

    def command(self) -> str:
        """The command, for the model's card. Cards get passed on, so it names files but not their folders."""
        files = {"valid": self.files.validation, **self.files.scored}
        words = ["zhuyi", "train", *map(_name, self.files.training)]
        words += [word for option, path in files.items() if path for word in (f"--{option}", _name(path))]
        for option, value in self.choices().items():
            words += f"{option}={value}".split(" ", 1) if " " in option else filter(None, [option, value])
        return shlex.join([*words, "-o", self.name])


def _name(path: PathLike) -> str:
    return Path(path).resolve().name


def _as_typed(value: object) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
