"""The folder that a run writes: who may write there, and what goes in."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from torch import Tensor

from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import CARD_FILE, SETTINGS_FILE, WEIGHTS_FILE, ModelFolder, write_model
from zhuyi.models.weights import as_stored
from zhuyi.support.files import write_atomically
from zhuyi.training.optimisation.learner import section
from zhuyi.training.results.checkpoint import CHECKPOINT_FILE, Checkpoint, write_checkpoint
from zhuyi.training.results.report import model_card, report_page
from zhuyi.training.state import Model, Plan, State

METRICS_FILE = "metrics.jsonl"
REPORT_FILE = "report.html"
_OWN_FILES = (
    SETTINGS_FILE,
    WEIGHTS_FILE,
    CHECKPOINT_FILE,
    CARD_FILE,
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
            raise ZhuyiError(
                f"{folder} already holds {'a model' if found == SETTINGS_FILE else found}. Continue its "
                "training with --resume, replace it with --overwrite, or choose another -o."
            )
        for leftover in (*folder.glob(".*.partial"), *workplace.glob(".*.partial")):  # of a killed run
            if leftover.is_file():
                leftover.unlink()
        yield
    finally:
        lock.release()
        if created and not (folder / CHECKPOINT_FILE).exists():
            (workplace / "lock").unlink(missing_ok=True)
            for path in created:
                if not any(path.iterdir()):
                    path.rmdir()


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

    def forget_model(self) -> None:
        """Before overwriting: old settings beside new weights would pass for a model, and be none."""
        for name in (SETTINGS_FILE, CHECKPOINT_FILE):
            (self.path / name).unlink(missing_ok=True)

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
