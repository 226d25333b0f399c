"""What changes as a run goes on: the learning rate, and the averaging of weights."""

import math

from zhuyi.config import Recipe


def learning_rate(recipe: Recipe, d_model: int, step: int, progress: float) -> float:
    """The rate of update number `step`, from 1, when the share `progress` of the budget has been spent.

    The paper's (section 5.3):   d_model^-0.5 * min(step^-0.5, step * warmup^-1.5)
    The linear schedule warms up alike, stays flat, and falls to zero as the budget ends.
    """
    peak = recipe.learning_rate or (d_model * recipe.warmup_steps) ** -0.5
    rising = step / recipe.warmup_steps
    if recipe.schedule == "inverse_sqrt":
        return float(peak * min(rising, rising**-0.5))
    return float(peak * min(rising, 1, max(0.01, (1 - progress) / (1 - recipe.decay_start))))


def averaging_weight(recipe: Recipe, step: int, progress: float, averaged: int) -> tuple[float, int]:
    """The w of  average <- average + w * (weights - average),  and how many checkpoints it then holds.

    The paper averages its last few checkpoints (section 6.1). Since the budget tells when those fall,
    a running mean gives the same result without keeping them.
    """
    if recipe.averaging == "exponential":
        return max(1 - recipe.average_decay, 10 / (9 + step)), 0  # early weights are soon outdated
    due = recipe.average_checkpoints - math.ceil((1 - progress) / recipe.checkpoint_spacing - 1e-9)
    if due <= 0:
        return 1, 0
    return (1 / (averaged + 1), averaged + 1) if due > averaged else (0, averaged)
