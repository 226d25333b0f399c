"""The folder that a run writes: who may write there, and what goes in."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from torch import Tensor

from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import (
    CARD_FILE,
    INCOMING,
    OPTIONAL_FILES,
    SETTINGS_FILE,
    WEIGHTS_FILE,
    ModelFolder,
    holds_model,
    write_model,
)
from zhuyi.models.weights import as_stored
from zhuyi.support.files import atomic_file, rename, write_atomically, writing
from zhuyi.support.notices import notify
from zhuyi.training.optimisation.learner import section
from zhuyi.training.results.checkpoint import CHECKPOINT_FILE, Checkpoint, write_checkpoint
from zhuyi.training.results.report import model_card, report_page
from zhuyi.training.state import Model, Plan, State

METRICS_FILE = "metrics.jsonl"
REPORT_FILE = "report.html"
INITIAL_WEIGHTS = Path(CHECKPOINT_FILE.parent, "initial.safetensors")  # of fine-tuning
_REPLACEMENT = Path(CHECKPOINT_FILE.parent, "replacement")
_OWN_FILES = (
    SETTINGS_FILE,
    WEIGHTS_FILE,
    CHECKPOINT_FILE,
    INITIAL_WEIGHTS,
    *OPTIONAL_FILES,
    METRICS_FILE,
    REPORT_FILE,
    "vocabulary.json",
    "tokenizer.spm",
    "source.spm",
    "source.wordpiece.json",
    "source_vocabulary.json",
)


@contextmanager
def claimed(folder: Path, *, may_replace: bool) -> Iterator[None]:
    """Hold `folder` for one run. A run that fails before it has saved anything leaves no folder behind."""
    workplace = folder / CHECKPOINT_FILE.parent
    created = [path for path in (workplace, folder) if not path.exists()]
    lock = FileLock(workplace / "lock", timeout=0)
    try:
        workplace.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ZhuyiError(
            f"Another run is training into {folder}. Wait for it, or choose another -o."
        ) from None
    except OSError as error:
        raise ZhuyiError(f"Could not write to {folder}: {error.strerror}. Choose another -o.") from None
    try:
        found = next((name for name in _OWN_FILES if (folder / name).exists()), None)
        if found and not may_replace:
            can_resume = (working_folder(folder, resume=True) / CHECKPOINT_FILE).is_file()
            raise ZhuyiError(
                f"{folder} already holds {'a model' if found == SETTINGS_FILE else found}. "
                + ("Continue its training with --resume, replace" if can_resume else "Replace")
                + " it with --overwrite, or choose another -o."
            )
        for leftover in (*folder.glob(".*.partial"), *workplace.rglob(".*.partial")):  # of a killed run
            if leftover.is_file():
                leftover.unlink()
        _move_in(folder)
        yield
    finally:
        lock.release()
        if created and not (folder / CHECKPOINT_FILE).exists():
            (workplace / "lock").unlink(missing_ok=True)
            for path in created:
                if not any(path.iterdir()):
                    path.rmdir()


def working_folder(folder: Path, resume: bool) -> Path:
    """Where a run writes. One that will replace a model keeps apart from it until it has finished."""
    replacement = folder / _REPLACEMENT
    if resume:
        return replacement if (replacement / CHECKPOINT_FILE).is_file() else folder
    shutil.rmtree(replacement, ignore_errors=True)
    if not holds_model(folder):
        return folder
    notify(f"The model in {folder} stays until this run has finished.")
    return replacement


def replace_model(folder: Path, finished: Path) -> None:
    with writing(folder):
        rename(finished, folder / INCOMING)  # from here on, it is the folder's model
    _move_in(folder)


def _move_in(folder: Path) -> None:
    """This may be cut short at any point, and done again."""
    incoming = folder / INCOMING
    if holds_model(incoming):
        with writing(folder):
            for name in _OWN_FILES:
                if (incoming / name).exists():
                    with (incoming / name).open("rb") as new, atomic_file(folder / name) as old:
                        shutil.copyfileobj(new, old)
                else:
                    (folder / name).unlink(missing_ok=True)
            (incoming / SETTINGS_FILE).unlink()
    shutil.rmtree(incoming, ignore_errors=True)


def saved_model(folder: Path, checkpoint: Checkpoint) -> Model:
    saved = ModelFolder(folder)
    rows = {table: ids.numpy() for table, ids in section(checkpoint.tensors, "fixed").items()}
    return Model(saved.settings, (saved.source_tokenizer, saved.target_tokenizer), saved.weights(), {}, rows)


@dataclass(frozen=True)
class OutputFolder:
    """Only the leader writes to it."""

    path: Path
    plan: Plan
    model: Model

    def prepare(self) -> None:
        """For a new run."""
        (self.path / CHECKPOINT_FILE).unlink(missing_ok=True)  # of a run that left no model
        for name, content in self.model.files.items():
            write_atomically(self.path / name, content)

    def publish(self, state: State, weights: Mapping[str, Tensor]) -> None:
        """Make `weights` the folder's model."""
        arrays = {name: tensor.cpu().numpy() for name, tensor in weights.items()}
        arrays = as_stored(arrays, self.plan.recipe.weights_dtype)
        settings = self.model.settings
        write_model(
            self.path, settings, arrays, self.model.tokenizers, model_card(self.plan, state, settings)
        )

    def save(self, state: State, tensors: dict[str, Tensor]) -> None:
        write_checkpoint(self.path, Checkpoint(self.plan, state, tensors))
        self.write_records(state)

    def write_records(self, state: State) -> None:
        events = msgspec.json.Encoder().encode_lines([*state.history, *state.scores])
        write_atomically(self.path / METRICS_FILE, events)
        write_atomically(self.path / REPORT_FILE, report_page(self.plan, state, self.model.settings))
        write_atomically(self.path / CARD_FILE, model_card(self.plan, state, self.model.settings))
