"""`zhuyi.train`: from files of pairs to a model folder."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from zhuyi.corpus.pairs import ReadOptions
from zhuyi.errors import ZhuyiError
from zhuyi.files import PathLike
from zhuyi.hardware import thread_count, torch_device
from zhuyi.text.languages import Language, parse_language
from zhuyi.training.budget import format_duration, read_budget
from zhuyi.training.data import DataFiles
from zhuyi.training.events import Monitor, Note, Score, Validation, print_event
from zhuyi.training.job import Job
from zhuyi.training.output import REPORT_FILE, claimed, write_records
from zhuyi.training.overrides import read_overrides
from zhuyi.training.plan import check_preset
from zhuyi.training.scoring import score_after
from zhuyi.training.setup import resume_run, start_run


@dataclass(frozen=True)
class TrainingResult:
    path: Path  # the model folder; `zhuyi.load` takes it
    steps: int
    seconds: float
    validation: Validation | None  # of the weights that were kept
    scores: tuple[Score, ...]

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
    if init is not None and preset is not None:
        raise ZhuyiError("--preset cannot change the network that --init brings. Leave one of them out.")
    files = DataFiles(
        training=[data] if isinstance(data, str | os.PathLike) else list(data),
        validation=valid,
        scored={name: path for name, path in (("test", test), ("general", general)) if path is not None},
        options=reading or ReadOptions(),
    )
    job = Job(
        files=files,
        source=parse_language(source),
        target=parse_language(target),
        folder=Path(output),
        budget=read_budget(time, steps),
        both_ways=both_ways,
        preset=preset,
        overrides=read_overrides(config, settings),
        seed=seed,
        init=init,
        about=about,
        device=torch_device(device),
        threads=thread_count(threads),
        monitor=monitor,
        origin=origin,
    )
    with claimed(job.folder, may_replace=resume or overwrite):
        loop, pairs = resume_run(job) if resume else start_run(job)
        loop.train()
        run = loop.run
        run.scores = score_after(job, loop, pairs)
        run.seconds = loop.seconds
        write_records(job.folder, run, loop.encoder)
    for score in run.scores:
        monitor(score)
    monitor(
        Note(
            f"Trained for {run.step:,} steps in {format_duration(run.seconds)}; the learning curves are in "
            f"{job.folder / REPORT_FILE}.\nTry it: zhuyi translate -m {shlex.quote(str(job.folder))} TEXT"
        )
    )
    return TrainingResult(job.folder, run.step, run.seconds, run.best, tuple(run.scores))
