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

import numpy as np
import torch
from torch import Tensor

from zhuyi.corpus.batches import Example
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import warn
from zhuyi.training.checkpoint import Run, read_checkpoint
from zhuyi.training.events import Monitor, Progress
from zhuyi.training.keeper import Keeper
from zhuyi.training.learner import Learner, section
from zhuyi.training.objective import target_tokens
from zhuyi.training.schedule import averaging_weight, learning_rate
from zhuyi.training.shortlist import SAMPLED_SHARE, Shortlister
from zhuyi.training.stream import BatchStream, Position
from zhuyi.training.team import LostContact, Team

_VALIDATIONS = 8
_LEAST_RATE_FACTOR = 2e-5
_EXIT_SECONDS = 1.5
# Reading a loss waits for the device. A GPU is kept busy by reading those of several steps together.
_STEPS_AHEAD = {"cuda": 16}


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
    """Every rank runs it in step. Only the leader's clock counts, and only its keeper is used."""

    run: Run
    team: Team
    learner: Learner
    keeper: Keeper
    stream: BatchStream
    shortlister: Shortlister | None
    monitor: Monitor
    origin: float  # the time.monotonic() at which the run's working time was zero
    closing_seconds: float = 0  # what must be left over for the work that follows the loop
    _saving_seconds: float = 0  # how long the last validation and save took
    _saved_at: float = 0
    _tokens: int = 0
    _busy_seconds: float = 0
    _steps: int = 0
    _unread: list[Tensor] = field(default_factory=list)  # losses that are still on the device
    _unreported: list[float] = field(default_factory=list)
    _reported_at: float = -math.inf

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.origin

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.learner.restore(tensors)
        self.keeper.best_weights = section(tensors, "best")

    def train(self) -> None:
        """Spend the budget. After a signal, save and raise KeyboardInterrupt or SystemExit."""
        with _deferred_signals() as received:
            try:
                while not self._train_until_diverged(received):
                    self._recover()
            except LostContact:
                # The update that failed changed nothing, so this is as good a checkpoint as any.
                if self.team.is_leader and not self._unread:
                    self.keeper.save(self.run, self.seconds)
                raise
            if received and not self.run.finished and self.team.is_leader:
                self.keeper.save_interrupted(self.run, self.seconds)
        if received:
            raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])

    def _train_until_diverged(self, received: list[int]) -> bool:
        run, recipe = self.run, self.run.recipe
        stream = self.stream.batches(run.position)
        self._saved_at = self.seconds
        fraction, _, stops = self._agree(received)
        while not (stops or run.finished):
            rate = run.rate_factor * learning_rate(
                recipe, self.learner.network.config.d_model, run.step + 1, fraction
            )
            self._step(stream, rate, fraction)
            fraction, is_due, stops = self._agree(received)
            weight, run.checkpoints_averaged = averaging_weight(
                recipe, run.step, fraction, run.checkpoints_averaged
            )
            self.learner.move_average(weight)
            run.finished = fraction == 1
            if is_due or stops or len(self._unread) >= _STEPS_AHEAD.get(self.team.device.type, 1):
                if not self._read_losses():
                    return False
                self._report(rate, fraction)
            if is_due and not self.team.from_leader(self._validate_and_save):
                return False
        return True

    def _step(self, stream: Iterator[tuple[list[Example], Position]], rate: float, fraction: float) -> None:
        run, started = self.run, time.monotonic()
        batches, positions = zip(*islice(stream, run.recipe.accumulate), strict=True)
        torch.manual_seed(hash((run.seed, run.step)) ^ self.team.rank)  # dropout then repeats after a resume
        shortlist = None
        if self.shortlister and fraction < SAMPLED_SHARE:  # the same one on every rank
            shortlist = self.shortlister.draw(batches, np.random.default_rng([run.seed, run.step]))
        self._unread.append(self.learner.update(batches, rate, shortlist))
        run.step, run.position = run.step + 1, positions[-1]
        self._steps += 1
        self._tokens += sum(map(target_tokens, batches))
        self._busy_seconds += time.monotonic() - started

    def _agree(self, received: list[int]) -> tuple[float, bool, bool]:
        """The share of the budget spent, whether to validate, and whether any rank was told to stop."""
        fraction = self._fraction() if self.team.is_leader else 0
        is_due = self.team.is_leader and (fraction == 1 or self._is_validation_due(fraction))
        fraction, due, number = self.team.highest(fraction, is_due, received[0] if received else 0)
        if number and not received:
            received.append(int(number))
        return fraction, bool(due), bool(number)

    def _read_losses(self) -> bool:
        """False if one of them shows that training has diverged."""
        started = time.monotonic()
        losses = torch.stack(self._unread).tolist()
        self._busy_seconds += time.monotonic() - started
        self._unread.clear()
        self._unreported += losses
        self.run.first_loss = self.run.first_loss or losses[0]
        return not any(map(self._has_diverged, losses))

    def _fraction(self) -> float:
        """The share of the budget that is spent. Under a time budget it is 1 when no further step fits."""
        run = self.run
        if run.budget.seconds is None:
            return min(1, run.step / (run.budget.steps or 1))
        step_seconds = self._busy_seconds / max(1, self._steps)
        saving = self._saving_seconds or self._guessed_saving_seconds()
        end = run.budget.seconds - self.closing_seconds - _EXIT_SECONDS - 1.2 * saving - step_seconds
        if self.seconds >= end:
            return 1
        return (self.seconds - run.preparation_seconds) / (end - run.preparation_seconds)

    def _guessed_saving_seconds(self) -> float:
        """Until one has been timed: validating a token takes about twice as long as training on it."""
        return 2 * self.keeper.validator.tokens * self.team.size * self._busy_seconds / max(1, self._tokens)

    def _is_validation_due(self, fraction: float) -> bool:
        run = self.run
        if run.recipe.validate_every or run.budget.seconds is None:
            usual = min(2000, max(50, math.ceil((run.budget.steps or 0) / _VALIDATIONS)))
            return run.step % (run.recipe.validate_every or usual) == 0
        # Validating should take a small share of the time, yet the first checkpoint must not wait for long.
        affordable = 40 * self._saving_seconds or min(600, 20 * self._guessed_saving_seconds())
        interval = max(min(600, run.budget.seconds / _VALIDATIONS), affordable, 10)
        has_waited = self.seconds - self._saved_at >= interval
        return has_waited and (1 - fraction) * run.budget.seconds > interval / 3

    def _report(self, rate: float, fraction: float) -> None:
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
        guessing = math.log(self.learner.network.config.target_vocab_size)
        return not loss < 2 * max(guessing, self.run.first_loss)

    def _recover(self) -> None:
        failed_at, factor = self.run.step, self.run.rate_factor / 10
        budget, folder = self.run.budget, self.keeper.folder
        self.run, tensors = self.team.from_leader(lambda: read_checkpoint(folder))
        self.run.budget, self.run.rate_factor, self.run.finished = budget, factor, False
        self.restore(tensors)
        self._unreported.clear()
        cause = f"The loss blew up at step {failed_at}, most likely because the learning rate is too high."
        if factor < _LEAST_RATE_FACTOR:
            raise ZhuyiError(
                f"{cause} Lowering it did not help; {folder} keeps the last good weights. "
                "Train again with a far lower --set learning_rate=..."
            )
        warn(f"{cause} Going back to step {self.run.step} at {factor:g} times the rate.")

    def _validate_and_save(self) -> bool:
        """False if the last step ruined the weights, which are then not saved."""
        started = time.monotonic()
        if self._has_diverged(self.keeper.validate(self.run, self.seconds).loss):
            return False
        self.keeper.publish_best(self.run)
        self.keeper.save(self.run, self.seconds)
        self._saving_seconds, self._saved_at = time.monotonic() - started, self.seconds
        return True
