"""The training loop: step, validate, save, and stop on time."""

import math
import signal
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from zhuyi.errors import ZhuyiError
from zhuyi.training.checkpoint import Run, read_checkpoint, write_checkpoint
from zhuyi.training.events import Monitor, Note, Progress, Validation
from zhuyi.training.learner import Learner, section, target_tokens
from zhuyi.training.output import publish, write_records
from zhuyi.training.schedule import averaging_weight, learning_rate
from zhuyi.training.stream import BatchStream, Encoder
from zhuyi.training.validation import Validator

_VALIDATIONS = 8
_LEAST_RATE_FACTOR = 2e-5
_EXIT_SECONDS = 1.5


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects a Ctrl-C or SIGTERM, so that the loop can stop between steps. A second Ctrl-C acts at once."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@dataclass
class Loop:
    folder: Path
    run: Run
    learner: Learner
    encoder: Encoder
    stream: BatchStream
    validator: Validator
    monitor: Monitor
    origin: float  # the time.monotonic() at which the run's working time was zero
    closing_seconds: float = 0  # what must be left over for the work that follows the loop
    _best_weights: dict[str, Tensor] = field(default_factory=dict)
    _saving_seconds: float = 0  # how long the last validation and save took
    _tokens: int = 0
    _busy_seconds: float = 0
    _steps: int = 0
    _unreported: list[float] = field(default_factory=list)  # losses
    _reported_at: float = -math.inf

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.origin

    def begin(self) -> None:
        """Make the weights of step 0 the folder's model."""
        if self.run.fine_tuning:  # the model that we began with is the one to beat
            self._validate()
        publish(self.folder, self.run, self.encoder, self.learner.average.state_dict())

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.learner.restore(tensors)
        self._best_weights = section(tensors, "best")

    def save(self) -> None:
        self.run.seconds = self.seconds
        best = {f"best.{name}": tensor for name, tensor in self._best_weights.items()}
        write_checkpoint(self.folder, self.run, self.learner.state() | best)
        write_records(self.folder, self.run, self.encoder)

    def train(self) -> None:
        """Spend the budget. After a signal, save and raise KeyboardInterrupt or SystemExit."""
        with _deferred_signals() as received:
            while not self._train_until_diverged(received):
                self._recover()
            if received and not self.run.finished:
                self._save_interrupted()
        if received:
            raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])

    def _train_until_diverged(self, received: list[int]) -> bool:
        run, recipe = self.run, self.run.recipe
        width = self.encoder.settings.architecture.d_model
        stream = self.stream.batches(run.position)
        saved_at = self.seconds
        while not (received or run.finished):
            started = time.monotonic()
            batches, positions = zip(*islice(stream, recipe.accumulate), strict=True)
            rate = run.rate_factor * learning_rate(recipe, width, run.step + 1, self._fraction())
            torch.manual_seed(hash((run.seed, run.step)))  # dropout then repeats after a resume
            loss = self.learner.update(batches, rate)
            run.first_loss = run.first_loss or loss
            if self._has_diverged(loss):
                return False
            run.step, run.position = run.step + 1, positions[-1]
            self._steps += 1
            self._tokens += sum(map(target_tokens, batches))
            self._busy_seconds += time.monotonic() - started
            fraction = self._fraction()
            weight, run.checkpoints_averaged = averaging_weight(
                recipe, run.step, fraction, run.checkpoints_averaged
            )
            self.learner.move_average(weight)
            run.finished = fraction == 1
            self._report(loss, rate, fraction)
            if run.finished or self._is_validation_due(self.seconds - saved_at, fraction):
                if not self._validate_and_save():
                    return False
                saved_at = self.seconds
        return True

    def _fraction(self) -> float:
        """The share of the budget that is spent. Under a time budget it is 1 when no further step fits."""
        run = self.run
        if run.budget.seconds is None:
            return min(1, run.step / (run.budget.steps or 1))
        step_seconds = self._busy_seconds / max(1, self._steps)
        # Until one has been timed: validating a token takes about as long as training on it.
        saving = self._saving_seconds or self.validator.tokens * self._busy_seconds / max(1, self._tokens)
        end = run.budget.seconds - self.closing_seconds - _EXIT_SECONDS - 1.2 * saving - step_seconds
        if self.seconds >= end:
            return 1
        return (self.seconds - run.preparation_seconds) / (end - run.preparation_seconds)

    def _is_validation_due(self, seconds_since: float, fraction: float) -> bool:
        run = self.run
        if run.recipe.validate_every or run.budget.seconds is None:
            usual = min(2000, max(50, math.ceil((run.budget.steps or 0) / _VALIDATIONS)))
            return run.step % (run.recipe.validate_every or usual) == 0
        interval = max(min(600, run.budget.seconds / _VALIDATIONS), 20 * self._saving_seconds, 10)
        return seconds_since >= interval and (1 - fraction) * run.budget.seconds > interval / 3

    def _report(self, loss: float, rate: float, fraction: float) -> None:
        self._unreported.append(loss)
        if self.seconds - self._reported_at < min(60, max(2, self.seconds / 100)) and fraction < 1:
            return
        budget, seconds = self.run.budget, self.seconds
        steps_left = (budget.steps or 0) - self.run.step
        progress = Progress(
            step=self.run.step,
            seconds=seconds,
            loss=statistics.fmean(self._unreported),
            learning_rate=rate,
            tokens_per_second=self._tokens / self._busy_seconds,
            fraction=fraction,
            seconds_left=budget.seconds - seconds
            if budget.seconds
            else steps_left * self._busy_seconds / self._steps,
        )
        self._unreported.clear()
        self._reported_at = seconds
        self.run.history.append(progress)
        self.monitor(progress)

    def _has_diverged(self, loss: float) -> bool:
        """Far worse than at the start and than blind guessing, or not a number at all."""
        guessing = math.log(self.encoder.settings.architecture.target_vocab_size)
        return not loss < 2 * max(guessing, self.run.first_loss)

    def _recover(self) -> None:
        failed_at, factor = self.run.step + 1, self.run.rate_factor / 10
        budget = self.run.budget
        self.run, tensors = read_checkpoint(self.folder)
        self.run.budget, self.run.rate_factor, self.run.finished = budget, factor, False
        self.restore(tensors)
        self._unreported.clear()
        cause = f"The loss blew up at step {failed_at}, most likely because the learning rate is too high."
        if factor < _LEAST_RATE_FACTOR:
            raise ZhuyiError(
                f"{cause} Lowering it did not help; {self.folder} keeps the last good weights. "
                "Train again with a far lower --set learning_rate=..."
            )
        self.monitor(Note(f"{cause} Going back to step {self.run.step} at {factor:g} times the rate.", True))

    def _is_best(self, validation: Validation) -> bool:
        best = self.run.best
        if best is None:
            return True
        # Loss is steadier than chrF. But late in a run from nothing it rises while translations improve.
        if self.run.fine_tuning:
            return validation.loss < best.loss
        return (validation.chrf, -validation.loss) > (best.chrf, -best.loss)

    def _validate(self) -> Validation:
        validation = self.validator(self.learner.average, self.run.step, self.seconds)
        if math.isfinite(validation.loss):
            self.monitor(validation)
            self.run.history.append(validation)
            if self._is_best(validation):
                self.run.best = validation
                weights = self.learner.average.state_dict()
                self._best_weights = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}
        return validation

    def _validate_and_save(self) -> bool:
        """False if the last step ruined the weights, which are then not saved."""
        started = time.monotonic()
        if self._has_diverged(self._validate().loss):
            return False
        publish(self.folder, self.run, self.encoder, self._best_weights)
        self.save()
        self._saving_seconds = time.monotonic() - started
        return True

    def _save_interrupted(self) -> None:
        self.save()
        self.monitor(Note(f"Stopped at step {self.run.step}. Add --resume to the command to go on."))
        # Off the record, so that a resumed run ends with the very weights of an uninterrupted one.
        if self._is_best(self.validator(self.learner.average, self.run.step, self.seconds)):
            publish(self.folder, self.run, self.encoder, self.learner.average.state_dict())
        self.monitor(Note(f"The best model so far is in {self.folder}."))
