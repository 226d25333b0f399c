"""The training loop: step, validate, save, and stop on time."""

import math
import signal
import statistics
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor

from zhuyi.corpus.batches import Example
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import notify, warn
from zhuyi.training.budget import format_duration
from zhuyi.training.clock import Clock
from zhuyi.training.data.examples import ExampleEncoder, usable_pairs
from zhuyi.training.data.loading import Data
from zhuyi.training.data.stream import BatchStream, Position
from zhuyi.training.events import Monitor, Progress
from zhuyi.training.loop.checkpointer import Checkpointer
from zhuyi.training.loop.pacing import Pace
from zhuyi.training.loop.validation import Validator
from zhuyi.training.optimisation.learner import learner_for, section
from zhuyi.training.optimisation.objective import target_tokens
from zhuyi.training.optimisation.sampled_softmax import CandidateSampler
from zhuyi.training.optimisation.schedule import averaging_weight, learning_rate
from zhuyi.training.ranks import LostContact, Ranks
from zhuyi.training.results.checkpoint import read_checkpoint
from zhuyi.training.results.folder import OutputFolder
from zhuyi.training.results.report import announcement
from zhuyi.training.results.scoring import Scorer
from zhuyi.training.state import Restart, State

_LEAST_RATE_FACTOR = 2e-5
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


class Trainer:
    """Every rank runs it in step. Only the leader's clock counts, and only the leader saves."""

    def __init__(
        self, folder: OutputFolder, data: Data, ranks: Ranks, clock: Clock, monitor: Monitor
    ) -> None:
        plan, model = folder.plan, folder.model
        self._folder, self._plan = folder, plan
        self._ranks, self._clock, self._monitor = ranks, clock, monitor
        self._architecture = model.settings.architecture
        encoder = ExampleEncoder(model.settings, plan.directions, model.tokenizers, ranks.threads)
        training, validation = usable_pairs(data, encoder, plan)
        for line in announcement(plan, self._architecture, ranks):
            notify(line)
        self._learner = learner_for(model, plan.recipe, ranks)
        # Fine-tuning judges by loss; it translates a few sentences only to show them.
        validator = Validator(validation, encoder, most_decoded=50 if plan.fine_tuning else 1200)
        self._checkpointer = Checkpointer(folder, self._learner, validator, clock, monitor)
        self._stream = BatchStream(training, encoder, plan)
        self._sampler = None
        if samples := plan.recipe.softmax_samples:
            settings = model.settings
            may_copy = settings.architecture.share_embeddings and not settings.records_written
            self._sampler = CandidateSampler(
                self._stream.target_counts(), samples, settings.target.end_id, may_copy
            )
        self._pace = Pace(plan, clock, validator.tokens * ranks.size)
        self._unread: list[Tensor] = []  # losses that are still on the device
        self._unreported: list[float] = []

    def begin(self, scorer: Scorer) -> State:
        """Make the weights of step 0 the folder's model, and its first checkpoint."""
        state, checkpointer, budget = State(), self._checkpointer, self._plan.budget
        self._folder.prepare()
        if self._plan.fine_tuning:  # the model that we began with is the one to beat
            state = checkpointer.record(state, checkpointer.validate(state))
        checkpointer.publish_average(state)
        if self._plan.fine_tuning:
            state = scorer.score_before(state)
        state = checkpointer.save(replace(state, preparation_seconds=self._clock.seconds))
        if budget.seconds and (other := state.seconds + scorer.expected_seconds(state)) > budget.seconds / 2:
            warn(
                f"Preparing and scoring take {format_duration(other)}, "
                f"which leaves little of {budget} for learning. Give more time."
            )
        return state

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self._learner.restore(tensors)
        self._checkpointer.best_weights = section(tensors, "best")

    def train(self, state: State, closing_seconds: float) -> State:
        """Spend the budget. After a signal, save and raise KeyboardInterrupt or SystemExit."""
        self._pace.closing_seconds = closing_seconds
        with _deferred_signals() as received:
            state, has_diverged = self._run(state, received)
            while has_diverged:
                state, has_diverged = self._run(self._recovered(state), received)
            if received and not state.finished and self._ranks.is_leader:
                self._checkpointer.save_interrupted(state)
        if received:
            raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])
        return state

    def _run(self, state: State, received: list[int]) -> tuple[State, bool]:
        """Until the end, a signal or a divergence. Returns the last state, and whether it has diverged."""
        recipe, d_model = self._plan.recipe, self._architecture.d_model
        stream = self._stream.batches(state.position)
        self._pace.saved_at = self._clock.seconds
        try:
            fraction, _, stops = self._agree(state, received)
            while not (stops or state.finished):
                rate = state.rate_factor * learning_rate(recipe, d_model, state.step + 1, fraction)
                state = self._step(state, stream, rate, fraction)
                fraction, is_due, stops = self._agree(state, received)
                weight, averaged = averaging_weight(recipe, state.step, fraction, state.checkpoints_averaged)
                self._learner.move_average(weight)
                state = replace(state, checkpoints_averaged=averaged, finished=fraction == 1)
                if (checked := self._checked(state, rate, fraction, is_due, stops)) is None:
                    return state, True
                state = checked
        except LostContact:
            # At worst, the update that failed has moved only some of the weights, which does no harm.
            if self._ranks.is_leader and not self._unread:
                self._checkpointer.save(state)
            raise
        return state, False

    def _step(
        self, state: State, stream: Iterator[tuple[list[Example], Position]], rate: float, fraction: float
    ) -> State:
        started, seed = self._clock.seconds, self._plan.seed
        batches, positions = zip(*islice(stream, self._plan.recipe.accumulate), strict=True)
        torch.manual_seed(hash((seed, state.step)) ^ self._ranks.rank)  # dropout then repeats after a resume
        candidates = None
        if self._sampler and fraction < 1 - self._plan.recipe.full_softmax_share:
            dice = np.random.default_rng([seed, state.step])  # the same on every rank
            candidates = [self._sampler.draw(batch, dice) for batch in batches]
        self._unread.append(self._learner.update(batches, rate, candidates))
        self._pace.steps += 1
        self._pace.tokens += sum(map(target_tokens, batches))
        self._pace.busy_seconds += self._clock.seconds - started
        return replace(state, step=state.step + 1, position=positions[-1])

    def _agree(self, state: State, received: list[int]) -> tuple[float, bool, bool]:
        """The share of the budget spent, whether to validate, and whether any rank was told to stop."""
        fraction = self._pace.fraction(state) if self._ranks.is_leader else 0
        is_due = self._ranks.is_leader and (fraction == 1 or self._pace.is_validation_due(state, fraction))
        fraction, due, number = self._ranks.highest(fraction, is_due, received[0] if received else 0)
        if number and not received:
            received.append(int(number))
        return fraction, bool(due), bool(number)

    def _checked(self, state: State, rate: float, fraction: float, is_due: bool, stops: bool) -> State | None:
        """Read the losses, report and validate, as each falls due. None, if training has diverged."""
        if not (is_due or stops or len(self._unread) >= _STEPS_AHEAD.get(self._ranks.device.type, 1)):
            return state
        started = self._clock.seconds
        losses = torch.stack(self._unread).tolist()
        self._pace.busy_seconds += self._clock.seconds - started
        self._unread.clear()
        self._unreported += losses
        state = replace(state, first_loss=state.first_loss or losses[0])
        if any(self._has_diverged(loss, state) for loss in losses):
            return None
        if state.finished or self._pace.is_report_due():
            state = self._reported(state, rate, fraction)
        return self._ranks.from_leader(lambda: self._validated_and_saved(state)) if is_due else state

    def _reported(self, state: State, rate: float, fraction: float) -> State:
        progress = Progress(
            step=state.step,
            seconds=self._clock.seconds,
            loss=statistics.fmean(self._unreported),
            learning_rate=rate,
            tokens_per_second=self._pace.tokens / self._pace.busy_seconds,
            fraction=fraction,
            seconds_left=self._pace.seconds_left(state),
        )
        self._unreported.clear()
        self._pace.reported_at = progress.seconds
        self._monitor(progress)
        return replace(state, history=(*state.history, progress))

    def _validated_and_saved(self, state: State) -> State | None:
        """None if the last step ruined the weights, which are then not saved."""
        started, validation = self._clock.seconds, self._checkpointer.validate(state)
        state = self._checkpointer.record(state, validation)
        if self._has_diverged(validation.loss, state):
            return None
        self._checkpointer.publish_best(state)
        state = self._checkpointer.save(state)
        self._pace.saving_seconds, self._pace.saved_at = self._clock.seconds - started, self._clock.seconds
        return state

    def _has_diverged(self, loss: float, state: State) -> bool:
        """Far worse than at the start and than blind guessing, or not a number at all."""
        guessing = math.log(self._architecture.target_vocab_size)
        return not loss < 2 * max(guessing, state.first_loss)

    def _recovered(self, failed: State) -> State:
        """The last checkpoint, at a tenth of the rate."""
        factor, folder = failed.rate_factor / 10, self._folder.path
        _, state, tensors = self._ranks.from_leader(lambda: read_checkpoint(folder))
        self.restore(tensors)
        self._unreported.clear()
        gives_up = factor < _LEAST_RATE_FACTOR
        restart = Restart(
            step=failed.step,
            back_to=state.step,
            rate_factor=None if gives_up else factor,
            abandoned=tuple(
                each for each in failed.history[len(state.history) :] if isinstance(each, Progress)
            ),
        )
        state = replace(state, rate_factor=factor, finished=False, restarts=(*failed.restarts, restart))
        self._ranks.from_leader(lambda: self._folder.write_records(state))
        cause = f"The loss blew up at step {failed.step}, most likely because the learning rate is too high."
        if gives_up:
            raise ZhuyiError(
                f"{cause} Lowering it did not help; {folder} keeps the last good weights. "
                "Train again with a far lower --set learning_rate=..."
            )
        warn(f"{cause} Going back to step {state.step} at {factor:g} times the rate.")
        return state
