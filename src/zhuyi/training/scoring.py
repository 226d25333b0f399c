"""Scoring the saved model as `zhuyi evaluate` would: through the whole translator, on the default engine."""

import time
from pathlib import Path

import msgspec
from safetensors.torch import load

from zhuyi.config import Decoding
from zhuyi.corpus.pairs import Pair
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.models.folder import WEIGHTS_FILE, write_settings
from zhuyi.models.settings import ModelSettings
from zhuyi.models.shapes import parameter_count
from zhuyi.support.files import PathLike, write_atomically
from zhuyi.support.notices import notify, warn
from zhuyi.training.checkpoint import CHECKPOINT_FILE, Run
from zhuyi.training.data import Data
from zhuyi.training.events import Score
from zhuyi.training.examples import Encoder, oriented
from zhuyi.training.job import Job
from zhuyi.training.output import publish
from zhuyi.training.plan import estimate_tokens
from zhuyi.training.tuning import FEWEST_PAIRS, tune_search
from zhuyi.translation import Translator

_INITIAL_WEIGHTS = Path(CHECKPOINT_FILE.parent, "initial.safetensors")


def _sets(run: Run, data: Data) -> dict[str, list[Pair]]:
    needs_validation = run.fine_tuning or (run.distilling and not data.scored)
    return (
        {"validation": data.validation_sample(run.validation_pairs)} if needs_validation else {}
    ) | data.scored


def _score_set(translator: Translator, name: str, texts: list[tuple[str, str]], role: str) -> Score:
    sources, references = zip(*texts, strict=True)
    (source, target), started = (translator.source, translator.target), time.perf_counter()
    translations = translator.translate(list(sources))
    seconds = time.perf_counter() - started
    assert target is not None
    result = corpus_scores(translations, references, target)
    return Score(
        name=name,
        source=str(source),
        target=str(target),
        pairs=len(texts),
        bleu=result.bleu,
        chrf=result.chrf,
        signature=result.bleu_signature,
        role=role,
        sentences_per_second=len(texts) / seconds if role else None,
    )


def _score(job: Job, run: Run, data: Data) -> list[Score]:
    sets, role = _sets(run, data), "student" * run.distilling
    scores = []
    for way in range(len(run.directions) if sets else 0):
        translator = job.load(job.folder, *data.languages(way))
        for name, pairs in sets.items():
            scores.append(_score_set(translator, name, [oriented(pair, way) for pair in pairs], role))
    return scores


def score_teacher(job: Job, teacher: PathLike, run: Run, data: Data) -> list[Score]:
    """On the sentences that the student was scored on, by the same engine."""
    translator = job.load(teacher, data.source, data.target)
    if job.files.validation is None and not data.scored:
        notify("These scores only show how closely the student copies. Give --test for human references.")
    sets = _sets(run, data).items()
    return [
        _score_set(translator, name, [oriented(pair, 0) for pair in pairs], "teacher") for name, pairs in sets
    ]


def _tuning_pairs(run: Run, data: Data, decoding: Decoding) -> list[Pair]:
    """None where the user has chosen, or where there is no beam to choose from."""
    is_open = "--set length_penalty" not in run.choices and decoding.beam > 1
    return (
        data.validation_sample(run.validation_pairs)
        if is_open and run.validation_pairs >= FEWEST_PAIRS
        else []
    )


def scoring_seconds(run: Run, data: Data, settings: ModelSettings, flops: float) -> float:
    """How much of a time budget to keep back for `score_after`."""
    scored = _tokens([pair for pairs in _sets(run, data).values() for pair in pairs])
    tokens = scored + _tokens(_tuning_pairs(run, data, settings.decoding))
    if run.scoring_seconds:
        return 1.2 * run.scoring_seconds * tokens / scored
    operations = tokens * 8 * parameter_count(settings.architecture)
    return 1 + len(run.directions) * (1 + operations / flops) if tokens else 0


def _tokens(pairs: list[Pair]) -> float:
    return estimate_tokens(len("".join(pair.target for pair in pairs).encode(errors="replace")), len(pairs))


def _tune(job: Job, run: Run, data: Data, encoder: Encoder) -> None:
    """Make the search that suits the saved weights the model's default."""
    usual = encoder.settings.decoding
    if not (pairs := _tuning_pairs(run, data, usual)):
        return
    ways = [
        (job.load(job.folder, *data.languages(way)).route("")[0], [oriented(pair, way) for pair in pairs])
        for way in range(len(run.directions))
    ]
    decoding, bleu, bleu_before = tune_search(ways, usual)
    write_settings(job.folder, encoder.settings.updated({"decoding": decoding}))
    change = "" if decoding == usual else f", against {bleu_before:.1f} with {usual.length_penalty:g}"
    notify(
        f"Search: beam {decoding.beam} with length penalty {decoding.length_penalty:g} gives "
        f"BLEU {bleu:.1f} on the validation pairs{change}."
    )


def score_before(job: Job, run: Run, data: Data) -> None:
    """Score the model that fine-tuning begins with, and keep its weights in case it stays the best."""
    started = time.monotonic()
    write_atomically(job.folder / _INITIAL_WEIGHTS, (job.folder / WEIGHTS_FILE).read_bytes())
    run.scores_before = _score(job, run, data)
    run.scoring_seconds = time.monotonic() - started
    for score in run.scores_before:
        notify(f"Before fine-tuning, {score}")


def score_after(job: Job, run: Run, data: Data, encoder: Encoder) -> list[Score]:
    """Tune the search, then score. Fine-tuning that has made the model worse is undone."""
    _tune(job, run, data, encoder)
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
        publish(job.folder, run, encoder, load((job.folder / _INITIAL_WEIGHTS).read_bytes()))
        run.best = next(event for event in run.validations if event.step == 0)
        scores = compared(run.scores_before)
    if run.fine_tuning and run.best and run.best.step == 0:
        warn(
            "Fine-tuning did not improve the validation scores, so the model keeps the weights that it began "
            "with. Try more pairs, more time, or a lower --set learning_rate=...",
        )
    return scores
