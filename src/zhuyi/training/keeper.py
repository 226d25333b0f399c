"""The leader's part of the loop: validating, keeping the best weights, and writing the folder."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor

from zhuyi.support.notices import notify
from zhuyi.training.checkpoint import Run, write_checkpoint
from zhuyi.training.events import Monitor, Validation
from zhuyi.training.examples import Encoder
from zhuyi.training.learner import Learner
from zhuyi.training.output import publish, write_records
from zhuyi.training.validation import Validator


@dataclass
class Keeper:
    folder: Path
    learner: Learner
    encoder: Encoder
    validator: Validator
    monitor: Monitor
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def begin(self, run: Run, seconds: float) -> None:
        """Make the weights of step 0 the folder's model."""
        if run.fine_tuning:  # the model that we began with is the one to beat
            self.validate(run, seconds)
        self._publish_average(run)

    def validate(self, run: Run, seconds: float) -> Validation:
        validation = self.validator(self.learner.average, run.step, seconds)
        if math.isfinite(validation.loss):
            self.monitor(validation)
            run.history.append(validation)
            if _is_best(validation, run):
                run.best = validation
                weights = self.learner.learned(self.learner.average)
                self.best_weights = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}
        return validation

    def publish_best(self, run: Run) -> None:
        publish(self.folder, run, self.encoder, self.learner.completed(self.best_weights))

    def save(self, run: Run, seconds: float) -> None:
        run.seconds = seconds
        best = {f"best.{name}": tensor for name, tensor in self.best_weights.items()}
        write_checkpoint(self.folder, run, self.learner.state() | best)
        write_records(self.folder, run, self.encoder)

    def save_interrupted(self, run: Run, seconds: float) -> None:
        self.save(run, seconds)
        notify(f"Stopped at step {run.step}. Add --resume to the command to go on.")
        # Off the record, so that a resumed run ends with the very weights of an uninterrupted one.
        if _is_best(self.validator(self.learner.average, run.step, seconds), run):
            self._publish_average(run)
        notify(f"The best model so far is in {self.folder}.")

    def _publish_average(self, run: Run) -> None:
        publish(self.folder, run, self.encoder, self.learner.average.state_dict())


def _is_best(validation: Validation, run: Run) -> bool:
    if run.best is None:
        return True
    # Loss is steadier than chrF. But late in a run from nothing it rises while translations improve.
    if run.fine_tuning:
        return validation.loss < run.best.loss
    return (validation.chrf, -validation.loss) > (run.best.chrf, -run.best.loss)
