import numpy as np
import pytest

from zhuyi.config import Recipe
from zhuyi.training.optimisation.schedule import averaging_weight, learning_rate
from zhuyi.training.planning.rules import PRESETS


@pytest.mark.parametrize("step", [1, 100, 4000, 4001, 100_000])
def test_the_base_schedule_is_the_papers_formula(step):
    expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
    assert learning_rate(PRESETS["base"].recipe, 512, step, 0.5) == pytest.approx(expected)


def test_checkpoint_averaging_is_the_mean_of_the_last_checkpoints():
    recipe = Recipe(averaging="checkpoints", average_checkpoints=5, checkpoint_spacing=0.1)
    weights = np.random.default_rng(0).random(101)
    average, count = 0, 0
    for step in range(1, 101):
        share, count = averaging_weight(recipe, step, step / 100, count)
        average += share * (weights[step] - average)
    assert average == pytest.approx(weights[[60, 70, 80, 90, 100]].mean())
