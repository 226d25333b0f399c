"""`zhuyi.train`: from files of pairs to a model folder."""

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

import torch

from zhuyi.corpus.pairs import ReadOptions, counted
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import holds_model
from zhuyi.support.files import PathLike
from zhuyi.support.hardware import thread_count
from zhuyi.support.notices import listening, notify
from zhuyi.text.languages import Language, parse_language
from zhuyi.training.budget import format_duration, read_budget
from zhuyi.training.checkpoint import CHECKPOINT_FILE, read_checkpoint
from zhuyi.training.combinations import check_options
from zhuyi.training.data import DataFiles
from zhuyi.training.events import Monitor, Score, Validation, print_event
from zhuyi.training.job import Job
from zhuyi.training.output import REPORT_FILE, claimed, write_records
from zhuyi.training.overrides import read_overrides
from zhuyi.training.plan import check_preset
from zhuyi.training.scoring import score_after, score_teacher
from zhuyi.training.setup import resume_run, start_run
from zhuyi.training.teacher import teach
from zhuyi.training.team import assembled
from zhuyi.training.word_vectors import VectorFiles, by_side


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
    origin = monotonic() - spent
    check_preset(preset)
    if resume and overwrite:
        raise ZhuyiError("Give either --resume or --overwrite, not both.")
    if seed is not None and not 0 <= seed < 2**63:
        raise ZhuyiError(f"--seed must be from 0 to 2^63 - 1, not {seed}.")
    if not all(0 < weight < math.inf for weight in weights):
        raise ZhuyiError("--weights must be numbers above 0. To do without a corpus, leave it out.")
    files = DataFiles(
        training=[data] if isinstance(data, str | os.PathLike) else list(data),
        validation=valid,
        scored={name: path for name, path in (("test", test), ("general", general)) if path is not None},
        options=reading or ReadOptions(),
        weights=list(map(float, weights)),
    )
    languages = parse_language(source), parse_language(target)
    with assembled(device) as team, listening(monitor if team.is_leader else lambda note: None):
        job = Job(
            files=files,
            source=languages[0],
            target=languages[1],
            folder=Path(output),
            budget=read_budget(time, steps),
            both_ways=both_ways,
            preset=preset,
            overrides=read_overrides(config, settings),
            seed=seed,
            init=init,
            vectors=by_side(vectors, *languages),
            encoder=encoder,
            teacher=teacher,
            about=about,
            team=team,
            threads=thread_count(threads),
            monitor=monitor if team.is_leader else lambda event: None,
            origin=origin,
        )
        check_options(job)
        torch.set_num_threads(job.threads)
        resume = resume or team.from_leader(lambda: _was_restarted(job))
        with claimed(job.folder, may_replace=resume or overwrite) if team.is_leader else nullcontext():
            team.from_leader(lambda: None)  # no rank begins until the folder is known to be free
            if teacher is not None:
                job = _taught(job, teacher)
                # If it was the teacher who was interrupted, the student has yet to begin.
                resume = resume and team.from_leader(lambda: not _is_unused(job.folder))
            return _run(job, resume)


def _is_unused(folder: Path) -> bool:
    return not (holds_model(folder) or (folder / CHECKPOINT_FILE).exists())


def _was_restarted(job: Job) -> bool:
    """After a rank has died, torchrun repeats the command as it was first given: without --resume."""
    if not (job.team.restarts and (job.folder / CHECKPOINT_FILE).is_file()):
        return False
    run, _ = read_checkpoint(job.folder)
    return run.command == job.command() and job.budget in (None, run.budget)


def _taught(job: Job, teacher: PathLike) -> Job:
    """The job with the teacher's translations for its pairs, and a clock that stood still meanwhile."""
    started, languages = monotonic(), (job.source, job.target)
    translator = job.load(teacher, *languages)
    taught = [teach(translator, text, languages, job.files.options) for text in job.files.training]
    job.team.highest(0)  # waits for the slowest host
    return replace(job, files=replace(job.files, taught=taught), origin=job.origin + monotonic() - started)


def _run(job: Job, resume: bool) -> TrainingResult:
    loop, data = resume_run(job) if resume else start_run(job)
    loop.train()

    def finish() -> TrainingResult:
        run, encoder = loop.run, loop.keeper.encoder
        run.scores = score_after(job, run, data, encoder)
        run.seconds = loop.seconds
        if job.teacher is not None:
            run.scores += score_teacher(job, job.teacher, run, data)
        write_records(job.folder, run, encoder)
        return TrainingResult(job.folder, run.step, run.seconds, run.best, tuple(run.scores))

    result = job.team.from_leader(finish)
    for score in result.scores:
        job.monitor(score)
    notify(
        f"Trained for {counted(result.steps, 'step')} in {format_duration(result.seconds)}; "
        f"the learning curves are in {job.folder / REPORT_FILE}.\n"
        f"Try it: zhuyi translate -m {shlex.quote(str(job.folder))} TEXT"
    )
    return replace(result, rank=job.team.rank)
