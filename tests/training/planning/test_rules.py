import tomllib
from pathlib import Path

import pytest

from zhuyi.models.shapes import parameter_count
from zhuyi.training.budget import Budget
from zhuyi.training.planning.rules import choose_preset


def test_the_plan_grows_with_the_budget_and_is_held_back_by_a_small_corpus():
    def plan(seconds, tokens):
        return choose_preset(None, {}, Budget(seconds=seconds), 1e11, tokens, 100).architecture

    sizes = [parameter_count(plan(seconds, 1e8)) for seconds in (30, 600, 36_000)]
    assert sizes == sorted(set(sizes))
    assert parameter_count(plan(36_000, 1e5)) < sizes[1]
    assert plan(36_000, 1e5).dropout > plan(36_000, 1e8).dropout


def test_a_day_on_the_built_in_models_corpus_plans_much_what_its_recipe_says():
    asked = tomllib.loads((Path(__file__).parents[3] / "recipes/built-in/settings.toml").read_text("utf-8"))
    architecture, recipe = choose_preset(None, {}, Budget(seconds=20 * 3600), 1.5e11, 8e7, 6000)
    for name in ("encoder_layers", "decoder_layers", "d_model", "d_ff", "heads"):
        assert getattr(architecture, name) == asked["network"][name]
    for name in ("learning_rate", "muon_momentum", "weight_decay", "full_softmax_share", "batch_tokens"):
        assert getattr(recipe, name) == pytest.approx(asked["optimisation"][name], rel=0.25)


@pytest.mark.parametrize("steps", [10_000, 40_000, 80_000, 200_000])
@pytest.mark.parametrize(("name", "value"), [("d_model", 256), ("d_model", 512), ("heads", 6)])
def test_the_chosen_size_fits_a_width_or_heads_that_are_given(steps, name, value):
    architecture, _ = choose_preset(None, {name: str(value)}, Budget(steps=steps), 1, 1e8, 100)
    assert getattr(architecture, name) == value
    assert architecture.encoder_layers >= 4


def test_weights_forget_after_two_passes_unless_the_user_says_otherwise():
    def recipe(epoch_tokens, steps=1000, **settings):
        settings |= {"learning_rate": 0.005, "batch_tokens": 1000}
        return choose_preset(None, settings, Budget(steps=steps), 1, epoch_tokens, 100).recipe

    assert recipe(200_000).weight_decay == 1 / (0.005 * 400)
    assert recipe(200_000, steps=8000).weight_decay == 1 / (0.005 * 800)
    assert (recipe(1e8).weight_decay, recipe(100).weight_decay) == (0.1, 1)
    assert recipe(200_000, weight_decay=0).weight_decay == 0


def test_habits_are_taught_where_the_budget_and_the_corpus_allow():
    def recipe(steps, epoch_tokens, **settings):
        return choose_preset(None, settings, Budget(steps=steps), 1, epoch_tokens, 100).recipe

    assert recipe(10_000, 1e7).marker_rate > 0 < recipe(10_000, 1e7).joining_rate
    assert recipe(500, 1e7).marker_rate == recipe(10_000, 1e4).marker_rate == 0
    assert recipe(10_000, 1e7, share_embeddings=False).marker_rate == 0


def test_a_large_step_comes_in_parts_on_a_cpu_but_whole_on_a_gpu():
    def recipe(flops, **settings):
        return choose_preset(None, settings, Budget(seconds=7e15 / flops), flops, 1e8, 100).recipe

    cpu, gpu = recipe(1e11), recipe(1e13)
    assert (cpu.accumulate > 1, gpu.accumulate) == (True, 1)
    assert cpu.batch_tokens * cpu.accumulate == pytest.approx(gpu.batch_tokens, abs=10)
    assert recipe(1e11, batch_tokens=700).accumulate == 1
