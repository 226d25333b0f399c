"""Scoring the saved model as `zhuyi evaluate` would: through the whole translator, on the default engine."""

import time
from pathlib import Path

import msgspec
from safetensors.torch import load

from zhuyi import translation
from zhuyi.config import Architecture
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.files import write_atomically
from zhuyi.models.folder import WEIGHTS_FILE
from zhuyi.training.checkpoint import CHECKPOINT_FILE, Run
from zhuyi.training.data import Data
from zhuyi.training.events import Score
from zhuyi.training.job import Job
from zhuyi.training.loop import Loop
from zhuyi.training.output import publish
from zhuyi.training.plan import estimate_tokens, parameter_count
from zhuyi.training.stream import oriented

_INITIAL_WEIGHTS = Path(CHECKPOINT_FILE.parent, "initial.safetensors")


def _score(job: Job, run: Run, data: Data) -> list[Score]:
    sets = {"validation": data.validation_sample(run.validation_pairs)} if run.fine_tuning else {}
    sets |= data.scored
    scores = []
    for way in range(len(run.directions) if sets else 0):
        source, target = data.languages(way)
        translator = translation.load(job.folder, source=source, target=target, threads=job.threads)
        for name, pairs in sets.items():
            sources, references = zip(*(oriented(pair, way) for pair in pairs), strict=True)
            result = corpus_scores(translator.translate(list(sources)), references, target)
            score = Score(
                name=name,
                source=str(source),
                target=str(target),
                pairs=len(pairs),
                bleu=result.bleu,
                chrf=result.chrf,
                signature=result.bleu_signature,
            )
            scores.append(score)
    return scores


def scoring_seconds(run: Run, data: Data, architecture: Architecture, flops: float) -> float:
    """How much of a time budget to keep back for `score_after`."""
    if run.scoring_seconds or not data.scored:
        return 1.2 * run.scoring_seconds
    tokens = estimate_tokens([pair.target for pairs in data.scored.values() for pair in pairs])
    return 1 + len(run.directions) * (1 + tokens * 8 * parameter_count(architecture) / flops)


def score_before(job: Job, loop: Loop, data: Data) -> None:
    """Score the model that fine-tuning begins with, and keep its weights in case it stays the best."""
    started = time.monotonic()
    write_atomically(job.folder / _INITIAL_WEIGHTS, (job.folder / WEIGHTS_FILE).read_bytes())
    loop.run.scores_before = _score(job, loop.run, data)
    loop.run.scoring_seconds = time.monotonic() - started
    for score in loop.run.scores_before:
        job.say(f"Before fine-tuning, {score}")


def score_after(job: Job, loop: Loop, data: Data) -> list[Score]:
    run = loop.run
    before = {(score.name, score.target): (score.bleu, score.chrf) for score in run.scores_before}

    def compared(scores: list[Score]) -> list[Score]:
        return [
            msgspec.structs.replace(score, before=before.get((score.name, score.target))) for score in scores
        ]

    scores = compared(_score(job, run, data))
    got_worse = any(
        score.name == "validation"
        and score.before
        and (score.bleu < score.before[0] or score.chrf < score.before[1])
        for score in scores
    )
    if got_worse:
        publish(job.folder, run, loop.encoder, load((job.folder / _INITIAL_WEIGHTS).read_bytes()))
        run.best = next(event for event in run.validations if event.step == 0)
        scores = compared(run.scores_before)
    if run.fine_tuning and run.best and run.best.step == 0:
        job.say(
            "Fine-tuning did not improve the validation scores, so the model keeps the weights that it began "
            "with. Try more pairs, more time, or a lower --set learning_rate=...",
            is_warning=True,
        )
    return scores
