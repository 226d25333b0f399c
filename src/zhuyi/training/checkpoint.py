"""All that a run needs to go on, in one safetensors file, so that one rename saves it whole."""

from pathlib import Path

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from zhuyi.config import Recipe
from zhuyi.corpus.store.sampling import Sample
from zhuyi.errors import ZhuyiError
from zhuyi.models.settings import Direction
from zhuyi.support.files import write_atomically
from zhuyi.training.budget import Budget
from zhuyi.training.events import Progress, Score, Validation

FORMAT = 1
CHECKPOINT_FILE = Path("training", "checkpoint.safetensors")


class Run(msgspec.Struct, kw_only=True):
    """The checkpoint's metadata. A new field needs a default, so that saved runs still resume."""

    format: int = FORMAT
    # What was asked for.
    command: str  # without its budget
    about: str = ""
    choices: dict[str, str]  # the options that a resumed run may not change
    data_fingerprint: str
    training_pairs: int
    validation_pairs: int
    directions: tuple[Direction, ...]  # those being trained
    recipe: Recipe
    seed: int
    budget: Budget
    samples: list[Sample] = []  # how much of each corpus there was time to prepare; none: all
    # How far it has come.
    step: int = 0
    position: tuple[int, int] = (0, 0)  # in the stream of batches
    seconds: float = 0
    preparation_seconds: float = 0
    rate_factor: float = 1  # lowered after a divergence
    first_loss: float = 0
    checkpoints_averaged: int = 0
    finished: bool = False
    best: Validation | None = None
    history: list[Progress | Validation] = []
    scores: list[Score] = []
    scores_before: list[Score] = []  # of the model that fine-tuning began with
    scoring_seconds: float = 0

    @property
    def fine_tuning(self) -> bool:
        return "--init" in self.choices

    @property
    def distilling(self) -> bool:
        return "--teacher" in self.choices

    @property
    def validations(self) -> list[Validation]:
        return [event for event in self.history if isinstance(event, Validation)]


def write_checkpoint(folder: Path, run: Run, tensors: dict[str, Tensor]) -> None:
    on_cpu = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(
        folder / CHECKPOINT_FILE, save(on_cpu, metadata={"run": msgspec.json.encode(run).decode()})
    )


def read_checkpoint(folder: Path) -> tuple[Run, dict[str, Tensor]]:
    path = folder / CHECKPOINT_FILE
    if not path.is_file():
        raise ZhuyiError(
            f"There is no run to resume: {path} does not exist. Leave out --resume, "
            "or go on from a model's weights with --init."
        )
    try:
        with safe_open(path, framework="pt") as file:
            record = msgspec.json.decode(file.metadata()["run"])
            if record["format"] > FORMAT:
                raise ZhuyiError(f"{path} is from a newer Zhuyi. Upgrade Zhuyi to resume it.")
            names = file.keys()
            # Copies, so that nothing keeps the file mapped when it is next replaced.
            return msgspec.convert(record, Run), {name: file.get_tensor(name).clone() for name in names}
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ZhuyiError(
            f"{path} is damaged: {error}. Go on from the saved weights with --init {folder} and a new -o."
        ) from None
