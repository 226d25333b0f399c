"""Getting a run ready for its loop, whether it is new or resumed. Every rank goes through this."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor

from zhuyi.config import Architecture, Recipe
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.models.weights import Weights
from zhuyi.nn.network import Network
from zhuyi.nn.variants.kinds import build_network
from zhuyi.support.notices import notify, warn
from zhuyi.training import plan
from zhuyi.training.budget import Budget, format_duration
from zhuyi.training.checkpoint import Run, read_checkpoint
from zhuyi.training.data import Data, Loader
from zhuyi.training.examples import EncodedPairs, Encoder
from zhuyi.training.finetuning import start_from_model
from zhuyi.training.first_weights import first_weights
from zhuyi.training.frozen import RememberingTransformer
from zhuyi.training.job import Job
from zhuyi.training.keeper import Keeper
from zhuyi.training.learner import Learner, section
from zhuyi.training.loop import Loop
from zhuyi.training.output import forget_model
from zhuyi.training.overrides import overridden
from zhuyi.training.precision import uses_bfloat16
from zhuyi.training.report import describe
from zhuyi.training.scoring import score_before, scoring_seconds
from zhuyi.training.shortlist import Shortlister
from zhuyi.training.speed import is_bfloat16_faster, training_flops
from zhuyi.training.start import Start, epoch_tokens, start_afresh
from zhuyi.training.stream import BatchStream
from zhuyi.training.validation import Validator

# Of a time budget. The rest of a quarter is for starting up and learning the vocabulary.
_PREPARING_SHARE = 0.2


def start_run(job: Job) -> tuple[Loop, Data]:
    team, seconds = job.team, job.budget.seconds if job.budget else None
    loader = Loader(job.files, job.source, job.target)
    samples = team.from_leader(lambda: loader.affordable(seconds and _PREPARING_SHARE * seconds))
    data = loader.load(samples, fine_tuning=job.init is not None)
    bfloat16 = plan.may_try_bfloat16(job.budget, job.overrides) and is_bfloat16_faster(team.device)
    bfloat16 = overridden(Recipe(cpu_bfloat16=bfloat16), job.overrides).cpu_bfloat16
    flops = training_flops(team.device, bfloat16)

    def decide() -> tuple[Start, Run]:
        start, run = _plan_run(job, data, flops)
        if bfloat16 and plan.gains_from_bfloat16(start.settings.architecture):
            run.recipe = run.recipe.updated({"cpu_bfloat16": True})
        run.samples = samples
        tokens = plan.affordable_tokens(start.budget, flops, start.settings.architecture, start.recipe)
        return start._replace(weights=first_weights(start, data, run.seed, tokens, job.threads)), run

    start, run = team.from_leader(decide)
    if data.fingerprint != run.data_fingerprint:
        raise ZhuyiError(f"Rank {team.rank} has other data than rank 0. Give every host the same files.")
    rows = {name: torch.from_numpy(given.ids) for name, given in start.rows.items()}
    encoder = Encoder(start.settings, run.directions, start.tokenizers, job.threads)
    loop = _make_loop(job, run, data, encoder, start.weights, rows if run.recipe.freeze_embeddings else {})
    team.from_leader(lambda: _begin(job, loop, data))
    return loop, data


def _plan_run(job: Job, data: Data, flops: float) -> tuple[Start, Run]:
    together = flops * job.team.size
    start = (
        start_afresh(job, data, together)
        if job.init is None
        else start_from_model(job, job.init, data, together)
    )
    if job.budget is None:
        notify(f"No --time or --steps was given, so this run takes {start.budget}.")
    # Validation should not take more than a few percent of the run.
    tokens = plan.affordable_tokens(start.budget, flops, start.settings.architecture, start.recipe)
    affordable_pairs = round(0.03 * tokens / epoch_tokens(data, job.ways) * len(data.training))
    return start, Run(
        command=job.command(),
        about=job.about,
        choices=job.choices(),
        data_fingerprint=data.fingerprint,
        training_pairs=len(data.training),
        validation_pairs=min(len(data.validation), max(200, affordable_pairs), 3000),
        directions=start.directions,
        recipe=start.recipe,
        seed=1 if job.seed is None else job.seed,
        budget=start.budget,
    )


def _begin(job: Job, loop: Loop, data: Data) -> None:
    run = loop.run
    forget_model(job.folder)
    loop.keeper.begin(run, loop.seconds)
    if run.fine_tuning:
        score_before(job, run, data)
    run.preparation_seconds = loop.seconds
    loop.keeper.save(run, loop.seconds)
    flops = training_flops(job.team.device)  # scoring gains nothing from cpu_bfloat16
    loop.closing_seconds = scoring_seconds(run, data, loop.keeper.encoder.settings, flops)
    if run.budget.seconds is not None and loop.seconds + loop.closing_seconds > run.budget.seconds / 2:
        warn(
            f"Preparing and scoring take {format_duration(loop.seconds + loop.closing_seconds)}, "
            f"which leaves little of {run.budget} for learning. Give more time.",
        )


def resume_run(job: Job) -> tuple[Loop, Data]:
    run, tensors = job.team.from_leader(lambda: read_checkpoint(job.folder))
    for option, value in job.choices().items():
        if run.choices.get(option, str(run.seed) if option == "--seed" else None) != value:
            raise ZhuyiError(
                f"{option} differs from how the run in {job.folder} began, which was: {run.command}. "
                "Resume with those options, or start a new run."
            )
    _extend(run, job.budget)
    weights = [float(weight) for weight in run.choices.get("--weights", "").split(",") if weight]
    loader = Loader(replace(job.files, weights=weights), job.source, job.target)
    data = loader.load(run.samples, fine_tuning=run.fine_tuning)
    if data.fingerprint != run.data_fingerprint:
        raise ZhuyiError(
            f"The data changed since the run in {job.folder} began, which was: {run.command}. "
            "Resume with the same training, validation and test files, "
            f"or learn the new ones with --init {job.folder} and a new -o."
        )
    run.about = job.about or run.about

    def saved() -> Start:
        model = ModelFolder(job.folder)
        tokenizers = model.source_tokenizer, model.target_tokenizer
        return Start(model.settings, run.directions, tokenizers, run.recipe, run.budget, model.weights())

    start = job.team.from_leader(saved)
    encoder = Encoder(start.settings, run.directions, start.tokenizers, job.threads)
    job = replace(job, origin=job.origin - run.seconds)
    loop = _make_loop(job, run, data, encoder, start.weights, section(tensors, "fixed"))
    loop.restore(tensors)
    flops = training_flops(job.team.device)
    loop.closing_seconds = scoring_seconds(run, data, start.settings, flops)
    notify(f"Resuming from step {run.step:,}, after {format_duration(run.seconds)}.")
    return loop, data


def _extend(run: Run, budget: Budget | None) -> None:
    """A budget given on resuming is the whole run's, the part already spent included."""
    if budget is None or budget == run.budget:
        return
    if run.step >= budget.steps if budget.steps else run.seconds >= (budget.seconds or 0):
        raise ZhuyiError(
            f"The run has had {run.step:,} steps and {format_duration(run.seconds)}, so {budget} is spent "
            "already. A budget counts from the run's beginning: give a larger one."
        )
    run.budget, run.finished = budget, False


def _network(config: Architecture, recipe: Recipe, weights: Weights, device: torch.device) -> Network:
    is_constant = recipe.freeze_encoder and config.encoder is not None and not config.encoder.dropout
    network = (
        RememberingTransformer(config) if is_constant and device.type == "cpu" else build_network(config)
    )
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return network.to(device)


def _make_loop(
    job: Job, run: Run, data: Data, encoder: Encoder, weights: Weights, fixed_rows: Mapping[str, Tensor]
) -> Loop:
    recipe, config, team = run.recipe, encoder.settings.architecture, job.team
    encoded = EncodedPairs(data.training, encoder, recipe.max_length)
    if overlong := len(data.training) - len(encoded.pairs):
        notify(
            f"Left out {overlong:,} pairs of over {recipe.max_length} tokens; --set max_length=N keeps them."
        )
    validation = encoder.within(data.validation_sample(run.validation_pairs), recipe.max_length)
    if not (len(encoded.pairs) and validation):
        raise ZhuyiError(
            f"The {'validation' if len(encoded.pairs) else 'training'} pairs all have over "
            f"{recipe.max_length} tokens. Split them into sentences, or --set max_length higher."
        )
    if data.weights and not all(map(len, encoded.pairs.by_store())):
        raise ZhuyiError("One of the corpora has no pairs of its own left. Leave it and its weight out.")
    if len(validation) < len(data.validation):
        notify(f"Progress is checked on {len(validation):,} of the validation pairs, to save time.")
    precision = "bfloat16" if uses_bfloat16(team.device, recipe.cpu_bfloat16) else "float32"
    notify(f"Network: {describe(config)}, dropout {config.dropout:g}.")
    notify(
        f"Recipe: {recipe.optimizer}, {recipe.schedule} schedule, "
        f"learning rate {recipe.learning_rate or 'as in the paper'}, "
        f"weight decay {recipe.weight_decay:g}, "
        f"{recipe.batch_tokens * recipe.accumulate:,} tokens a step, {run.budget}, "
        f"on {team.device} in {precision} with {job.threads} thread{'s' * (job.threads > 1)}"
        f"{f', in each of {team.size} ranks' * (team.size > 1)}."
    )
    network = _network(config, recipe, weights, team.device)
    learner = Learner(network, encoder.settings, recipe, team, fixed_rows)
    # Fine-tuning judges by loss; it translates a few sentences only to show them.
    validator = Validator(validation, encoder, most_decoded=50 if run.fine_tuning else 1200)
    stream = BatchStream(encoded, encoder, recipe, run.seed, data.weights)
    end_id, samples = encoder.settings.target.end_id, recipe.softmax_samples
    return Loop(
        run=run,
        team=team,
        learner=learner,
        keeper=Keeper(job.folder, learner, encoder, validator, job.monitor),
        stream=stream,
        shortlister=Shortlister(stream.target_counts(), samples, end_id) if samples else None,
        monitor=job.monitor,
        origin=job.origin,
    )
