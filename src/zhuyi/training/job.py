"""What one call of `train` was asked to do."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import torch

from zhuyi.files import PathLike
from zhuyi.text.languages import Language
from zhuyi.training.budget import Budget
from zhuyi.training.data import DataFiles
from zhuyi.training.events import Monitor, Note
from zhuyi.training.overrides import Overrides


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
    about: str
    device: torch.device
    threads: int
    monitor: Monitor
    origin: float  # the time.monotonic() at which the call began

    @property
    def ways(self) -> int:
        return 1 + self.both_ways

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def say(self, text: str, *, is_warning: bool = False) -> None:
        self.monitor(Note(text, is_warning))

    def choices(self) -> dict[str, str]:
        """The options that shape the run, as they are typed, with their values."""
        init = None if self.init is None else _name(self.init) if Path(self.init).exists() else self.init
        options = {"--from": self.source, "--to": self.target, "--preset": self.preset, "--init": init}
        options["--seed"] = None if self.seed is None else str(self.seed)
        given = {option: str(value) for option, value in options.items() if value is not None}
        given |= {f"--set {key}": _as_typed(value) for key, value in self.overrides.items()}
        return given | ({"--both-ways": ""} if self.both_ways else {})

    def command(self) -> str:
        """The command, for the model's card. Cards get passed on, so it names files but not their folders."""
        files = {"valid": self.files.validation, **self.files.scored}
        words = ["zhuyi", "train", *map(_name, self.files.training)]
        words += [word for option, path in files.items() if path for word in (f"--{option}", _name(path))]
        for option, value in self.choices().items():
            words += (
                f"{option}={value}".split(" ", 1)
                if option.startswith("--set")
                else filter(None, [option, value])
            )
        return shlex.join([*words, "-o", self.name])


def _name(path: PathLike) -> str:
    return Path(path).resolve().name


def _as_typed(value: object) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
