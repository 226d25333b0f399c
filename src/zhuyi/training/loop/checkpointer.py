"""The leader's part of the loop: validating, keeping the best weights, and saving."""

import math
from dataclasses import dataclass, field

from msgspec.structs import replace
from torch import Tensor

from zhuyi.support.notices import notify
from zhuyi.training.clock import Clock
from zhuyi.training.events import Monitor, Validation
from zhuyi.training.loop.validation import Validator
from zhuyi.training.optimisation.learner import Learner
from zhuyi.training.results.folder import OutputFolder
from zhuyi.training.state import State


@dataclass
class Checkpointer:
    folder: OutputFolder
    learner: Learner
    validator: Validator
    clock: Clock
    monitor: Monitor
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def validate(self, state: State) -> Validation:
        return self.validator(self.learner.average, state.step, self.clock.seconds)

    def record(self, state: State, validation: Validation) -> State:
        if not math.isfinite(validation.loss):
            return state
        self.monitor(validation)
        if self._is_best(validation, state):
            state = replace(state, best=validation)
            weights = self.learner.learned(self.learner.average)
            self.best_weights = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}
        return replace(state, history=(*state.history, validation))

    def publish_best(self, state: State) -> None:
        self.folder.publish(state, self.learner.completed(self.best_weights))

    def publish_average(self, state: State) -> None:
        self.folder.publish(state, self.learner.average.state_dict())

    def save(self, state: State) -> State:
        state = replace(state, seconds=self.clock.seconds)
        best = {f"best.{name}": tensor for name, tensor in self.best_weights.items()}
        self.folder.save(state, self.learner.state() | best)
        return state

    def save_interrupted(self, state: State) -> None:
        state = self.save(state)
        notify(f"Stopped at step {state.step}. Add --resume to the command to go on.")
        # Off the record, so that a resumed run ends with the very weights of an uninterrupted one.
        if self._is_best(self.validate(state), state):
            self.publish_average(state)
        notify(f"The best model so far is in {self.folder.path}.")

    def _is_best(self, validation: Validation, state: State) -> bool:
        if state.best is None:
            return True
        # Loss is steadier than chrF. But late in a run from nothing it rises while translations improve.
        if self.folder.plan.fine_tuning:
            return validation.loss < state.best.loss
        return (validation.chrf, -validation.loss) > (state.best.chrf, -state.best.loss)
