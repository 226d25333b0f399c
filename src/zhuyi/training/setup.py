"""Getting a run ready for its loop, whether it is new or resumed."""

from dataclasses import replace

import torch

from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.nn import Transformer
from zhuyi.training import plan
from zhuyi.training.budget import Budget, format_duration
from zhuyi.training.checkpoint import Run, read_checkpoint
from zhuyi.training.data import Data, load_data
from zhuyi.training.finetuning import start_from_model
from zhuyi.training.job import Job
from zhuyi.training.learner import Learner, uses_bfloat16
from zhuyi.training.loop import Loop
from zhuyi.training.output import forget_model
from zhuyi.training.report import describe
from zhuyi.training.scoring import score_before, scoring_seconds
from zhuyi.training.start import epoch_tokens, start_afresh
from zhuyi.training.stream import BatchStream, Encoder
from zhuyi.training.validation import Validator


def start_run(job: Job) -> tuple[Loop, Data]:
    torch.set_num_threads(job.threads)
    if job.both_ways and job.source == job.target:
        raise ZhuyiError("--both-ways needs two languages, but --from and --to are the same.")
    data = load_data(job.files, job.source, job.target, fine_tuning=job.init is not None, monitor=job.monitor)
    flops = plan.training_flops(job.device)
    start = (
        start_afresh(job, data, flops) if job.init is None else start_from_model(job, job.init, data, flops)
    )
    if job.budget is None:
        job.say(f"No --time or --steps was given, so this run takes {start.budget}.")
    # Validation should not take more than a few percent of the run.
    tokens = plan.affordable_tokens(start.budget, flops, start.settings.architecture, start.recipe)
    affordable_pairs = round(0.03 * tokens / epoch_tokens(data, job.ways) * len(data.training))
    run = Run(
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
    torch.manual_seed(run.seed)
    network = Transformer(start.settings.architecture)
    if start.weights is not None:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in start.weights.items()})
    loop = _make_loop(
        job, run, data, network, Encoder(start.settings, run.directions, start.tokenizers, job.threads)
    )
    forget_model(job.folder)
    loop.begin()
    if run.fine_tuning:
        score_before(job, loop, data)
    run.preparation_seconds = loop.seconds
    loop.save()
    loop.closing_seconds = scoring_seconds(run, data, start.settings.architecture, flops)
    if run.budget.seconds is not None and loop.seconds + loop.closing_seconds > run.budget.seconds / 2:
        job.say(
            f"Preparing and scoring take {format_duration(loop.seconds + loop.closing_seconds)}, "
            f"which leaves little of {run.budget} for learning. Give more time.",
            is_warning=True,
        )
    return loop, data


def resume_run(job: Job) -> tuple[Loop, Data]:
    torch.set_num_threads(job.threads)
    run, tensors = read_checkpoint(job.folder)
    for option, value in job.choices().items():
        if run.choices.get(option, str(run.seed) if option == "--seed" else None) != value:
            raise ZhuyiError(
                f"{option} differs from how the run in {job.folder} began, which was: {run.command}. "
                "Resume with those options, or start a new run."
            )
    _extend(run, job.budget)
    data = load_data(job.files, job.source, job.target, fine_tuning=run.fine_tuning, monitor=job.monitor)
    if data.fingerprint != run.data_fingerprint:
        raise ZhuyiError(
            f"The data changed since the run in {job.folder} began, which was: {run.command}. "
            "Resume with the same training, validation and test files, "
            f"or learn the new ones with --init {job.folder} and a new -o."
        )
    run.about = job.about or run.about
    model = ModelFolder(job.folder)
    encoder = Encoder(
        model.settings, run.directions, (model.source_tokenizer, model.target_tokenizer), job.threads
    )
    job = replace(job, origin=job.origin - run.seconds)
    loop = _make_loop(job, run, data, Transformer(model.settings.architecture), encoder)
    loop.restore(tensors)
    loop.closing_seconds = scoring_seconds(
        run, data, model.settings.architecture, plan.training_flops(job.device)
    )
    job.say(f"Resuming from step {run.step:,}, after {format_duration(run.seconds)}.")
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


def _make_loop(job: Job, run: Run, data: Data, network: Transformer, encoder: Encoder) -> Loop:
    recipe = run.recipe
    pairs = encoder.within(data.training, recipe.max_length)
    if overlong := len(data.training) - len(pairs):
        job.say(
            f"Left out {overlong:,} pairs of over {recipe.max_length} tokens; --set max_length=N keeps them."
        )
    validation = encoder.within(data.validation_sample(run.validation_pairs), recipe.max_length)
    if not (pairs and validation):
        raise ZhuyiError(
            f"The {'validation' if pairs else 'training'} pairs all have over {recipe.max_length} tokens. "
            "Split them into sentences, or --set max_length higher."
        )
    if len(validation) < len(data.validation):
        job.say(f"Progress is checked on {len(validation):,} of the validation pairs, to save time.")
    precision = "bfloat16" if uses_bfloat16(job.device) else "float32"
    job.say(f"Network: {describe(network.config)}, dropout {network.config.dropout:g}.")
    job.say(
        f"Recipe: {recipe.optimizer}, {recipe.schedule} schedule, "
        f"learning rate {recipe.learning_rate or 'as in the paper'}, "
        f"{recipe.batch_tokens * recipe.accumulate:,} tokens a step, {run.budget}, "
        f"on {job.device} in {precision} with {job.threads} thread{'s' * (job.threads > 1)}."
    )
    return Loop(
        folder=job.folder,
        run=run,
        learner=Learner(network.to(job.device), encoder.settings, recipe),
        encoder=encoder,
        stream=BatchStream(pairs, encoder, recipe, run.seed),
        # Fine-tuning judges by loss; it translates a few sentences only to show them.
        validator=Validator(validation, encoder, most_decoded=50 if run.fine_tuning else 1200),
        monitor=job.monitor,
        origin=job.origin,
    )
