"""Scoring the saved model as `zhuyi evaluate` would: through the whole translator, on the default engine."""

import random
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from zhuyi.corpus.pairs import Pair, counted
from zhuyi.evaluation.scores import corpus_scores
from zhuyi.models.calibration import CALIBRATION_FILE, Calibrations
from zhuyi.models.folder import SETTINGS_FILE, WEIGHTS_FILE, ModelFolder, write_record, write_settings
from zhuyi.models.lexicon_file import LEXICON_FILE
from zhuyi.models.shapes import parameter_count
from zhuyi.models.shortlist import FEWEST_PIECES, SHORTLIST_FILE
from zhuyi.support.files import PathLike, write_atomically
from zhuyi.support.notices import notify, warn
from zhuyi.training.clock import Clock
from zhuyi.training.data.examples import ExampleEncoder, oriented
from zhuyi.training.data.loading import Data, estimate_tokens
from zhuyi.training.events import Score
from zhuyi.training.options import Options
from zhuyi.training.planning.speed import training_flops
from zhuyi.training.ranks import Ranks
from zhuyi.training.results import lexicon, shortlist
from zhuyi.training.results.calibration import calibrated
from zhuyi.training.results.folder import INITIAL_WEIGHTS, OutputFolder
from zhuyi.training.results.search_tuning import FEWEST_PAIRS, LENGTH_PENALTIES, tune_search
from zhuyi.training.state import State
from zhuyi.translation import Translator, load

_LEAST_BLEU = 1  # of a model that has learned anything
_TOKENS_PER_COUNTED_PAIR = 30  # of those trained on
_MOST_COUNTING_SHARE = 0.05  # of the budget, that counting then takes
_COUNTED_PAIRS_PER_SECOND = 4000  # for both the lexicon and the shortlists


class Scorer:
    def __init__(self, folder: OutputFolder, data: Data, ranks: Ranks) -> None:
        self._folder, self._data, self._ranks, plan = folder, data, ranks, folder.plan
        validation = data.validation_sample(plan.validation_pairs)
        scores_validation = plan.fine_tuning or (plan.distilling and not data.scored)
        self._sets = ({"validation": validation} if scores_validation else {}) | data.scored
        self._tuning_pairs = validation if len(validation) >= FEWEST_PAIRS else []
        self._ways = range(len(plan.directions))
        self._tuned_files = folder.path / SETTINGS_FILE, folder.path / CALIBRATION_FILE

    def expected_seconds(self, state: State) -> float:
        """How much of a time budget to keep back for `finish`."""
        scored = _tokens([pair for pairs in self._sets.values() for pair in pairs])
        tokens = scored + _tokens(self._tuning_pairs)
        if state.scoring_seconds:
            return 1.2 * state.scoring_seconds * tokens / scored
        operations = tokens * 8 * parameter_count(self._folder.model.settings.architecture)
        flops = training_flops(self._ranks.device)  # scoring gains nothing from cpu_bfloat16
        guess = 1 + len(self._ways) * (1 + operations / flops) if tokens else 0
        seconds = self._folder.plan.budget.seconds or 0
        guess = min(guess, (0.3 if scored else 0.1) * seconds)  # it may be far off
        counting = min(len(self._data.training), lexicon.MOST_PAIRS) / _COUNTED_PAIRS_PER_SECOND
        return guess + (0 if self._folder.plan.fine_tuning else min(_MOST_COUNTING_SHARE * seconds, counting))

    def score_before(self, state: State) -> State:
        """Score the model that fine-tuning begins with, and keep its weights in case it stays the best."""
        clock, path = Clock(), self._folder.path
        write_atomically(path / INITIAL_WEIGHTS, (path / WEIGHTS_FILE).read_bytes())
        scores = self._scores(path, self._ways, "student" * self._folder.plan.distilling)
        for score in scores:
            notify(f"Before fine-tuning, {score}")
        return replace(state, scores_before=scores, scoring_seconds=clock.seconds)

    def finish(self, state: State, clock: Clock, options: Options) -> State:
        """Count the lexicon, tune, score, and write the records."""
        self._count_translations(state)
        untuned = {file: file.read_bytes() for file in self._tuned_files if file.is_file()}
        self._tune()
        state = replace(self._scored(state, untuned), seconds=clock.seconds)
        if (teacher := options.model.teacher) is not None:  # on the same sentences, by the same engine
            if options.data.validation is None and not self._data.scored:
                notify(
                    "These scores only show how closely the student copies. Give --test for human references."
                )
            state = replace(state, scores=state.scores + self._scores(teacher, [0], "teacher"))
        self._folder.write_records(state)
        return state

    def _scored(self, state: State, untuned: Mapping[Path, bytes]) -> State:
        """Fine-tuning that has made the model worse is undone, with all that was fitted to its weights."""
        folder = self._folder
        before = {(score.name, score.target): (score.bleu, score.chrf) for score in state.scores_before}

        def compared(scores: Iterable[Score]) -> tuple[Score, ...]:
            return tuple(replace(score, before=before.get((score.name, score.target))) for score in scores)

        scores = compared(self._scores(folder.path, self._ways, "student" * folder.plan.distilling))
        if any(map(_got_worse, scores)):
            write_atomically(folder.path / WEIGHTS_FILE, (folder.path / INITIAL_WEIGHTS).read_bytes())
            for file in self._tuned_files:
                if file in untuned:
                    write_atomically(file, untuned[file])
                else:
                    file.unlink(missing_ok=True)
            state = replace(state, best=next(event for event in state.validations if event.step == 0))
            scores = compared(state.scores_before)
        if folder.plan.fine_tuning and state.best and state.best.step == 0:
            warn(
                "Fine-tuning did not improve the validation scores, so the model keeps the weights that it "
                "began with. Try more pairs, more time, or a lower --set learning_rate=..."
            )
        elif not folder.plan.fine_tuning and state.best and state.best.bleu < _LEAST_BLEU:
            warn(
                f"The model has learned next to nothing in {counted(state.step, 'step')}: its "
                f"validation BLEU is {state.best.bleu:.1f}. Give it more time or pairs, or a quieter machine."
            )
        return replace(state, scores=scores)

    def _count_translations(self, state: State) -> None:
        """The lexicon and the shortlists, from as many pairs as take a small share of the run. A
        fine-tuned model has inherited them."""
        data, plan, model = self._data, self._folder.plan, self._folder.model
        tokens = state.step * plan.recipe.batch_tokens * plan.recipe.accumulate
        count = min(tokens // _TOKENS_PER_COUNTED_PAIR, len(data.training), lexicon.MOST_PAIRS)
        if count < lexicon.FEWEST_PAIRS or plan.fine_tuning or data.source.code == data.target.code:
            return
        pairs = data.training.take(data.training.sample(count, weights=data.weights))
        random.Random(0).shuffle(pairs)
        content = lexicon.counted_lexicon(pairs, data.source.code, data.target.code)
        write_atomically(self._folder.path / LEXICON_FILE, content)
        if count >= shortlist.FEWEST_PAIRS and len(model.tokenizers[1]) >= FEWEST_PIECES:
            encoder = ExampleEncoder(model.settings, plan.directions, model.tokenizers, self._ranks.threads)
            examples = encoder.bare([oriented(pair, 0) for pair in pairs[: shortlist.MOST_PAIRS]])
            content = shortlist.counted_shortlists(examples, model.settings, plan.recipe.label_smoothing)
            write_atomically(self._folder.path / SHORTLIST_FILE, content)

    def _tune(self) -> None:
        """Store the search, and the weights for confidence, that suit the saved model."""
        if not self._tuning_pairs:
            return
        path, settings = self._folder.path, self._folder.model.settings
        ways = [
            (self._translator(path, way).route("")[0], [oriented(pair, way) for pair in self._tuning_pairs])
            for way in self._ways
        ]
        # The search is left alone where the user has chosen it, or where there is no beam to choose from.
        usual = settings.decoding
        is_open = "length_penalty" not in self._folder.plan.choices.settings and usual.beam > 1
        decoding, bleu, bleu_before, translations = tune_search(ways, usual, LENGTH_PENALTIES * is_open)
        calibrations = ModelFolder(path).calibrations.directions | {
            model.name_of_direction: calibrated(model, texts, found)
            for (model, texts), found in zip(ways, translations, strict=True)
        }
        write_record(path / CALIBRATION_FILE, Calibrations(directions=calibrations))
        if is_open:
            write_settings(path, settings.updated({"decoding": decoding}))
            change = "" if decoding == usual else f", against {bleu_before:.1f} with {usual.length_penalty:g}"
            notify(
                f"Search: beam {decoding.beam} with length penalty {decoding.length_penalty:g} gives "
                f"BLEU {bleu:.1f} on the validation pairs{change}."
            )

    def _scores(self, model: PathLike, ways: Iterable[int], role: str) -> tuple[Score, ...]:
        translators = ((way, self._translator(model, way)) for way in ways if self._sets)
        return tuple(
            _score_set(translator, name, [oriented(pair, way) for pair in pairs], role)
            for way, translator in translators
            for name, pairs in self._sets.items()
        )

    def _translator(self, model: PathLike, way: int) -> Translator:
        (source, target), ranks = self._data.languages(way), self._ranks
        return load(model, source=source, target=target, device=ranks.engine_device, threads=ranks.threads)


def _got_worse(score: Score) -> bool:
    if score.name != "validation" or score.before is None:
        return False
    return score.bleu < score.before[0] or score.chrf < score.before[1]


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


def _tokens(pairs: list[Pair]) -> float:
    return estimate_tokens(len("".join(pair.target for pair in pairs).encode(errors="replace")), len(pairs))
