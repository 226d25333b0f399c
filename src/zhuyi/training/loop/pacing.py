"""How much of the budget is spent, and when to validate and to report, by how long things have taken."""

import math
from dataclasses import dataclass

from zhuyi.training.clock import Clock
from zhuyi.training.state import Plan, State

_VALIDATIONS = 8
_EXIT_SECONDS = 1.5
_MOST_KEPT_BACK = 0.1  # of the budget, for the last step and save; one slow moment must not end a run


@dataclass
class Pace:
    plan: Plan
    clock: Clock
    validation_tokens: int  # times the number of ranks, since the leader validates alone
    closing_seconds: float = 0  # what must be left over for the work that follows the loop
    steps: int = 0  # this and the next two: since the run began or was resumed
    tokens: int = 0
    busy_seconds: float = 0
    saving_seconds: float = 0  # how long the last validation and save took
    saved_at: float = 0
    reported_at: float = -math.inf

    def fraction(self, state: State) -> float:
        """The share of the budget that is spent. Under a time budget it is 1 when no further step fits."""
        budget = self.plan.budget
        if budget.seconds is None:
            return min(1, state.step / (budget.steps or 1))
        saving = self.saving_seconds or self._guessed_saving_seconds
        kept_back = min(_EXIT_SECONDS + 1.2 * saving + self._step_seconds, _MOST_KEPT_BACK * budget.seconds)
        end = budget.seconds - self.closing_seconds - kept_back
        now = self.clock.seconds
        return 1 if now >= end else (now - state.preparation_seconds) / (end - state.preparation_seconds)

    def seconds_left(self, state: State) -> float:
        budget = self.plan.budget
        if budget.seconds:
            return budget.seconds - self.clock.seconds
        return ((budget.steps or 0) - state.step) * self._step_seconds

    def is_validation_due(self, state: State, fraction: float) -> bool:
        budget, every = self.plan.budget, self.plan.recipe.validate_every
        if every or budget.seconds is None:
            usual = min(2000, max(50, math.ceil((budget.steps or 0) / _VALIDATIONS)))
            return state.step % (every or usual) == 0
        # Validating should take a small share of the time, yet the first checkpoint must not wait for long.
        affordable = 40 * self.saving_seconds or min(600, 20 * self._guessed_saving_seconds)
        interval = max(min(600, budget.seconds / _VALIDATIONS), affordable, 10)
        has_waited = self.clock.seconds - self.saved_at >= interval
        return has_waited and (1 - fraction) * budget.seconds > interval / 3

    def is_report_due(self) -> bool:
        return self.clock.seconds - self.reported_at >= min(60, max(2, self.clock.seconds / 100))

    @property
    def _step_seconds(self) -> float:
        return self.busy_seconds / max(1, self.steps)

    @property
    def _guessed_saving_seconds(self) -> float:
        """Until one has been timed: validating a token takes about twice as long as training on it."""
        return 2 * self.validation_tokens * self.busy_seconds / max(1, self.tokens)
