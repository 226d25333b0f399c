"""The plan of a run, whether it is new or resumed."""

from msgspec.structs import replace

from zhuyi.config import Recipe
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import notify
from zhuyi.training.budget import format_duration
from zhuyi.training.data.loading import Data
from zhuyi.training.options import Options
from zhuyi.training.overrides import overridden
from zhuyi.training.planning import rules
from zhuyi.training.planning.fine_tuning import design_from_model
from zhuyi.training.planning.from_scratch import design_from_scratch
from zhuyi.training.planning.speed import is_bfloat16_faster, training_flops
from zhuyi.training.ranks import Ranks
from zhuyi.training.state import Mix, Model, Plan, State

_VALIDATING_SHARE = 0.03  # of the tokens that a run trains on


def make_plan(options: Options, data: Data, ranks: Ranks) -> tuple[Plan, Model]:
    overrides = options.model.overrides
    bfloat16 = rules.may_try_bfloat16(options.budget, overrides) and is_bfloat16_faster(ranks.device)
    bfloat16 = overridden(Recipe(cpu_bfloat16=bfloat16), overrides).cpu_bfloat16
    flops = training_flops(ranks.device, bfloat16)  # timed while all the ranks are busy, as they will be
    plan, model = ranks.from_leader(lambda: _decide(options, data, ranks, flops, bfloat16))
    if data.fingerprint != plan.data_fingerprint:
        raise ZhuyiError(f"Rank {ranks.rank} has other data than rank 0. Give every host the same files.")
    return plan, model


def _decide(options: Options, data: Data, ranks: Ranks, flops: float, bfloat16: bool) -> tuple[Plan, Model]:
    model, directions, recipe, budget = (
        design_from_scratch(options, data, flops * ranks.size, ranks.threads)
        if options.model.init is None
        else design_from_model(options, options.model.init, data, flops * ranks.size)
    )
    architecture = model.settings.architecture
    if bfloat16 and rules.gains_from_bfloat16(architecture):
        recipe = recipe.updated({"cpu_bfloat16": True})
    if options.budget is None:
        notify(f"No --time or --steps was given, so this run takes {budget}.")
    epochs = rules.affordable_tokens(budget, flops, architecture, recipe) / data.epoch_tokens
    affordable_pairs = round(_VALIDATING_SHARE * epochs * len(data.training))
    plan = Plan(
        command=options.command(),
        about=options.about,
        choices=options.choices(),
        data_fingerprint=data.fingerprint,
        samples=data.samples,
        training_pairs=len(data.training),
        validation_pairs=min(len(data.validation), max(200, affordable_pairs), 3000),
        directions=directions,
        recipe=recipe.updated({"min_faithfulness": data.min_faithfulness}),
        seed=1 if options.model.seed is None else options.model.seed,
        budget=budget,
    )
    return plan, model


def resumed_plan(options: Options, plan: Plan, state: State) -> tuple[Plan, State]:
    """Options may be left out on resuming. A budget is the whole run's, the part already spent included."""
    mixed, moved_on = _with_weights(plan, state, options.choices().weights)
    before = replace(mixed.choices, seed=plan.seed).as_typed()
    for option, value in options.choices().as_typed().items():
        if before.get(option) != value:
            raise ZhuyiError(
                f"{option} differs from how the run in {options.folder} began, which was: {plan.command}. "
                "Resume with those options, or start a new run."
            )
    budget = options.budget or plan.budget
    if budget != plan.budget or not state.finished:  # or no step is left for the new weights
        plan, state = mixed, moved_on
    plan = replace(plan, about=options.about or plan.about)
    if budget == plan.budget:
        return plan, state
    if state.step >= budget.steps if budget.steps else state.seconds >= (budget.seconds or 0):
        raise ZhuyiError(
            f"The run has had {state.step:,} steps and {format_duration(state.seconds)}, so {budget} is "
            "spent already. A budget counts from the run's beginning: give a larger one."
        )
    return replace(plan, budget=budget), replace(state, finished=False)


def _with_weights(plan: Plan, state: State, weights: tuple[float, ...]) -> tuple[Plan, State]:
    """The mix of corpora may change, since a model takes its style from the text that it sees last.

    A run that began without weights cannot gain them, because they decide which pairs are held out.
    """
    if len(weights) != len(plan.choices.weights) or weights == plan.choices.weights:
        return plan, state
    choices = replace(plan.choices, weights=weights)
    change = f"# From step {state.step:,}: --resume --weights {choices.as_typed()['--weights']}"
    next_pool = state.position[0] + 1  # the one in hand was mixed the old way
    plan = replace(
        plan,
        choices=choices,
        command=f"{plan.command} {plan.budget}\n{change}",
        earlier_mixes=(*plan.earlier_mixes, Mix(plan.choices.weights, next_pool)),
    )
    return plan, replace(state, position=(next_pool, 0))
