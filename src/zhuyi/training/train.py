"""`zhuyi.train`: from files of pairs to a model folder. `_train` is the list of stages."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from zhuyi.corpus.pairs import ReadOptions, counted
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import holds_model
from zhuyi.support.files import PathLike
from zhuyi.support.notices import listening, notify
from zhuyi.support.shell import command_line
from zhuyi.text.languages import Language, parse_language
from zhuyi.training.budget import format_duration, read_budget
from zhuyi.training.clock import Clock
from zhuyi.training.data.distillation import distilled
from zhuyi.training.data.loading import load_data, reload_data
from zhuyi.training.events import Monitor, Score, Validation, print_event
from zhuyi.training.initial_weights.initialise import initialised
from zhuyi.training.loop.trainer import Trainer
from zhuyi.training.options import DataOptions, ModelOptions, Options
from zhuyi.training.overrides import read_overrides
from zhuyi.training.planning.conflicts import check_options
from zhuyi.training.planning.planner import make_plan, resumed_plan
from zhuyi.training.planning.word_vectors import VectorFiles, by_side
from zhuyi.training.ranks import Ranks, joined_ranks
from zhuyi.training.results.checkpoint import CHECKPOINT_FILE, read_checkpoint
from zhuyi.training.results.folder import (
    REPORT_FILE,
    OutputFolder,
    claimed,
    replace_model,
    saved_model,
    working_folder,
)
from zhuyi.training.results.scoring import Scorer


@dataclass(frozen=True)
class TrainingResult:
    path: Path  # the model folder; `zhuyi.load` takes it
    steps: int
    seconds: float
    validation: Validation | None  # of the weights that were kept
    scores: tuple[Score, ...]
    rank: int = 0  # under torchrun every rank gets the result, and rank 0 has the folder

    def __fspath__(self) -> str:
        return str(self.path)


def train(
    data: PathLike | Sequence[PathLike],
    *,
    source: str | Language,
    target: str | Language,
    output: PathLike,
    valid: PathLike | None = None,
    test: PathLike | None = None,
    time: str | float | None = None,
    steps: int | None = None,
    both_ways: bool = False,
    preset: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    init: PathLike | None = None,
    vectors: VectorFiles | None = None,
    encoder: PathLike | None = None,
    teacher: PathLike | None = None,
    weights: Sequence[float] = (),
    general: PathLike | None = None,
    about: str = "",
    device: str = "auto",
    threads: int | None = None,
    reading: ReadOptions | None = None,
    monitor: Monitor = print_event,
    spent: float = 0,
) -> TrainingResult:
    """Train a model on `data` and leave it in `output`. The arguments are the options of `zhuyi train`.

    `settings` holds what --set does. `monitor` is called with each event. `spent` is the number of seconds
    of `time` that the caller has used already.
    """
    clock = Clock(spent)
    if resume and overwrite:
        raise ZhuyiError("Give either --resume or --overwrite, not both.")
    languages = parse_language(source), parse_language(target)
    options = Options(
        data=DataOptions(
            [data] if isinstance(data, str | os.PathLike) else list(data),
            *languages,
            both_ways=both_ways,
            validation=valid,
            scored={name: path for name, path in (("test", test), ("general", general)) if path is not None},
            reading=reading or ReadOptions(),
            weights=list(map(float, weights)),
        ),
        model=ModelOptions(
            preset=preset,
            overrides=read_overrides(config, settings),
            seed=seed,
            init=init,
            vectors=by_side(vectors, *languages),
            encoder=encoder,
            teacher=teacher,
        ),
        budget=read_budget(time, steps),
        folder=Path(output),
        about=about,
    )
    check_options(options)
    with joined_ranks(device, threads) as ranks:
        monitor = monitor if ranks.is_leader else lambda event: None
        resume = resume or ranks.from_leader(lambda: ranks.restarts > 0 and _has_begun(options))
        claim = claimed(options.folder, may_replace=resume or overwrite) if ranks.is_leader else nullcontext()
        with listening(monitor), claim:
            # No rank begins before this, and so not until the folder is known to be free.
            resume = ranks.from_leader(lambda: resume and not _was_only_teaching(options))
            return _train(options, resume, ranks, clock, monitor)


def _train(options: Options, resume: bool, ranks: Ranks, clock: Clock, monitor: Monitor) -> TrainingResult:
    """Every rank goes through this. The leader alone decides and writes."""
    files = options.data
    path = ranks.from_leader(lambda: working_folder(options.folder, resume))
    if options.model.teacher is not None:
        with clock.paused():
            files = distilled(files, options.model.teacher, ranks)

    if resume:
        checkpoint = ranks.from_leader(lambda: read_checkpoint(path))
        plan, state = resumed_plan(options, checkpoint.plan, checkpoint.state)
        data = reload_data(options, files, plan)
        model = ranks.from_leader(lambda: saved_model(path, checkpoint))
        clock.add(state.seconds)
    else:
        data = load_data(options, files, ranks)
        plan, planned = make_plan(options, data, ranks)
        model = ranks.from_leader(lambda: initialised(planned, plan, data, ranks))

    folder = OutputFolder(path, plan, model)
    scorer = Scorer(folder, data, ranks)
    trainer = Trainer(folder, data, ranks, clock, monitor)
    if resume:
        trainer.restore(checkpoint.tensors)
        notify(f"Resuming from step {state.step:,}, after {format_duration(state.seconds)}.")
    else:
        state = ranks.from_leader(lambda: trainer.begin(scorer))
    state = trainer.train(state, closing_seconds=scorer.expected_seconds(state))
    state = ranks.from_leader(lambda: scorer.finish(state, clock, options))
    if path != options.folder and ranks.is_leader:
        replace_model(options.folder, path)

    for score in state.scores:
        monitor(score)
    notify(
        f"Trained for {counted(state.step, 'step')} in {format_duration(state.seconds)}; "
        f"the learning curves are in {options.folder / REPORT_FILE}.\n"
        f"Try it: zhuyi translate -m {command_line(options.folder)} TEXT"
    )
    return TrainingResult(options.folder, state.step, state.seconds, state.best, state.scores, ranks.rank)


def _has_begun(options: Options) -> bool:
    """After a rank has died, torchrun repeats the command as it was first given: without --resume."""
    path = working_folder(options.folder, resume=True)
    if not (path / CHECKPOINT_FILE).is_file():
        return False
    plan = read_checkpoint(path).plan
    return plan.command == options.command() and options.budget in (None, plan.budget)


def _was_only_teaching(options: Options) -> bool:
    """If it was the teacher who was interrupted, the student has yet to begin."""
    is_used = holds_model(options.folder) or (options.folder / CHECKPOINT_FILE).exists()
    return options.model.teacher is not None and not is_used
