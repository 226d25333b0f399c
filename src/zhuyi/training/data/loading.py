"""From the user's files to clean training pairs, and the pairs that are kept apart from them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from zhuyi.config import Recipe
from zhuyi.corpus.pairs import USUAL_FAITHFULNESS, Pair, ReadOptions, Request, counted
from zhuyi.corpus.readers.locating import distinct_corpora
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.corpus.store.holdout import Hashes, choose_held_out, overlapping
from zhuyi.corpus.store.prepared import Corpus, PairSet, Store, fingerprinted, first_occurrences
from zhuyi.corpus.store.rows import Indices
from zhuyi.corpus.store.sampling import WHOLE, Sample, affordable_sample
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify, recording, warn
from zhuyi.text.chinese import to_script
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.training.options import DataOptions, Options
from zhuyi.training.overrides import overridden
from zhuyi.training.ranks import Ranks
from zhuyi.training.state import Plan

_USEFUL_PAIRS = 2000
_USEFUL_PAIRS_TO_FINE_TUNE = 100
_MOST_HELD_OUT = 1000
_BYTES_PER_TOKEN = 4.5
# Of a time budget. The rest of a quarter is for starting up and learning the vocabulary.
_PREPARING_SHARE = 0.2
_LEAST_SECONDS_TO_FILTER = 300  # a shorter run gains more from spending that time on steps
_SAMPLE_BYTES = 20_000_000  # of text to learn a vocabulary from; more would only take longer


@dataclass(frozen=True)
class Data:
    source: Language  # for Chinese, with the script that the cleaned text is in
    target: Language
    training: PairSet
    validation: list[Pair]
    scored: dict[str, list[Pair]]  # untouched, as `evaluate` reads them
    fingerprint: str
    weights: Sequence[float]
    samples: tuple[Sample, ...]  # how much of each corpus was prepared
    min_faithfulness: float
    ways: int  # 2, to learn both directions

    @cached_property
    def size(self) -> int:
        """Of the training text, in bytes."""
        return self.training.size()

    @property
    def epoch_tokens(self) -> float:
        """About how many target tokens one pass over the corpus has."""
        return self.ways / 2 * estimate_tokens(self.size, 2 * len(self.training))

    @cached_property
    def sample(self) -> list[Pair]:
        """The training pairs, or as many as are needed to learn what they are like."""
        pairs = self.training
        return pairs.take(pairs.sample(max(1, _SAMPLE_BYTES * len(pairs) // self.size), weights=self.weights))

    def texts(self, side: int | None = None) -> list[str]:
        """Of the sample: one side, or both."""
        return [text for pair in self.sample for at, text in enumerate(pair[:2]) if side in (None, at)]

    def validation_sample(self, count: int) -> list[Pair]:
        """`count` of the validation pairs, evenly spread."""
        return [self.validation[index * len(self.validation) // count] for index in range(count)]

    def languages(self, way: int) -> tuple[Language, Language]:
        return (self.target, self.source) if way else (self.source, self.target)


def estimate_tokens(size: int, sentences: int) -> float:
    """Before there is a vocabulary, from the size in bytes: across scripts, that is fairer than words."""
    return size / _BYTES_PER_TOKEN + sentences


def load_data(options: Options, files: DataOptions, ranks: Ranks) -> Data:
    """As much of the corpora as there is time to prepare."""
    loader, seconds = Loader(files), options.budget.seconds if options.budget else None
    samples = ranks.from_leader(lambda: loader.affordable(seconds and _PREPARING_SHARE * seconds))
    usual = USUAL_FAITHFULNESS if seconds is None or seconds >= _LEAST_SECONDS_TO_FILTER else 0
    least = overridden(Recipe(min_faithfulness=usual), options.model.overrides).min_faithfulness
    return loader.load(samples, least, fine_tuning=options.model.init is not None)


def reload_data(options: Options, files: DataOptions, plan: Plan) -> Data:
    """The very data that the run began with."""
    data = Loader(replace(files, weights=plan.choices.weights)).load(
        plan.samples, plan.recipe.min_faithfulness, fine_tuning=plan.fine_tuning
    )
    if data.fingerprint != plan.data_fingerprint:
        raise ZhuyiError(
            f"The data changed since the run in {options.folder} began, which was: {plan.command}. "
            "Resume with the same training, validation and test files, "
            f"or learn the new ones with --init {options.folder} and a new -o."
        )
    return data


def in_script_of(language: Language, text: str) -> str:
    return to_script(text, language.script) if language.code == "zh" and language.script else text


class Loader:
    def __init__(self, files: DataOptions) -> None:
        source, target = files.source, files.target
        self._files, self._languages = files, (source, target)
        self._held_out = {name: self._read(path) for name, path in files.scored.items()}
        if files.validation is not None:
            self._held_out["validation"] = self._read(files.validation)
        names = distinct_corpora(files.training, source, target)
        if files.weights and len(files.weights) != len(names):
            raise ZhuyiError(
                f"--weights gives {len(files.weights)} numbers for {len(names)} different corpora. "
                "Give one for each, in the same order."
            )
        request = Request(source, target, ReadOptions("utf-8") if files.is_taught else files.reading)
        self._corpora = [Corpus(name, request) for name in names]

    def affordable(self, seconds: float | None) -> list[Sample]:
        """How much of each corpus can be prepared in that time. The small go first, and leave theirs over."""
        samples = dict.fromkeys(self._corpora, WHOLE)
        if seconds is not None:
            waiting = [corpus for corpus in self._corpora if not corpus.is_piped]
            waiting.sort(key=lambda corpus: sum(file.stat().st_size for file in corpus.files))
            for done, corpus in enumerate(waiting):
                # Of a cleaned corpus, at worst the encoding is left to do, and that is about a third.
                left_to_do = 1 / 3 if corpus.is_prepared() else 1
                share = seconds / (len(waiting) - done) / left_to_do
                with recording(quietly=True):  # preparing will say it again
                    samples[corpus], cost = affordable_sample(
                        corpus.pairs(), corpus.files, self._languages, share
                    )
                seconds -= cost * left_to_do
        return list(samples.values())

    def load(self, samples: Sequence[Sample], min_faithfulness: float = 0, *, fine_tuning: bool) -> Data:
        stores, (source, target) = self._prepare(samples)
        held_out = dict(self._held_out)
        fingerprint = [store.facts.fingerprint for store in stores]
        fingerprint.append(_digest(held_out.get("validation", [])))
        rows, known = self._distinct(stores)
        if min_faithfulness:
            is_kept = _faithful(PairSet(stores, rows), min_faithfulness)
            rows, known = rows[is_kept], known[is_kept]
        cleaned = len(rows)

        def leave_out(pairs: list[Pair], what: str, expected: int = 0) -> int:
            nonlocal rows, known
            is_kept = ~overlapping(known, pairs)
            rows, known = rows[is_kept], known[is_kept]
            if overlap := len(is_kept) - len(rows) - expected:
                these, share = counted(overlap, "training pair"), "shares" if overlap == 1 else "share"
                notify(f"Left out {these} that {share} a sentence with the {what}.")
            return overlap

        for name, pairs in held_out.items():
            if overlap := leave_out(pairs, f"{name} set"):
                fingerprint.append(f"{name}:{overlap}")
        if "validation" in held_out:
            validation = self._tidy(held_out.pop("validation"), source, target)
        else:
            # In a mix the first corpus is the one that matters; the others may be synthetic.
            among = len(PairSet(stores, rows).by_store()[0] if self._files.weights else rows)
            count = min(_MOST_HELD_OUT, max(1, among // 20, min(100, among // 10)))
            validation = PairSet(stores, rows).take(rows[choose_held_out(known, count, among)])
            leave_out(validation, "held-out ones", expected=len(validation))
        if not len(rows):
            raise ZhuyiError(
                "No pairs are left to train on after cleaning and setting aside the validation and test "
                "sentences. Give more pairs, and validation and test sets that differ from them."
            )
        notify(f"{len(rows):,} pairs to train on, {len(validation):,} to validate on.")
        if cleaned < (_USEFUL_PAIRS_TO_FINE_TUNE if fine_tuning else _USEFUL_PAIRS):
            advice = (
                "Collect more" if fine_tuning else "Collect many thousands, or fine-tune a model with --init"
            )
            warn(f"{cleaned:,} pairs are too few to be useful. {advice}.")
        return Data(
            source=source,
            target=target,
            training=PairSet(stores, rows),
            validation=validation,
            scored=held_out,
            fingerprint=" ".join(fingerprint),
            weights=self._files.weights,
            samples=tuple(samples),
            min_faithfulness=min_faithfulness,
            ways=1 + self._files.both_ways,
        )

    def _read(self, path: PathLike) -> list[Pair]:
        pairs = list(read_pairs(path, *self._languages, options=self._files.reading))
        if not any(pair.source.strip() and pair.target.strip() for pair in pairs):
            raise _no_pairs(path)
        return pairs

    def _prepare(self, samples: Sequence[Sample]) -> tuple[list[Store], list[Language]]:
        """The cleaned corpora, and their languages with the script that any Chinese is in."""
        chosen = list(zip(self._corpora, chain(samples, repeat(WHOLE)), strict=False))
        for corpus, sample in chosen:
            if sample != WHOLE:
                notify(
                    f"Preparing all of {corpus.data} would take over a quarter of --time, so this run uses "
                    f"{sample}. A longer run, or one by --steps, uses them all."
                )
        stores = [corpus.prepared(sample) for corpus, sample in chosen]
        if max(len(_scripts(stores, side)) for side in (0, 1)) > 1 and not any(c.is_piped for c, _ in chosen):
            stores = [corpus.prepared(sample, unify=True) for corpus, sample in chosen]
        for (corpus, _), store in zip(chosen, stores, strict=True):
            if not store.is_new:
                notify(f"{corpus.data} was prepared before, in {store.path}.")
                for remark in store.facts.remarks:
                    notify(remark)
            for note in store.facts.notes:
                notify(f"{corpus.data}: {note}" if len(stores) > 1 else note)
            if not store.facts.rows:
                raise _no_pairs(corpus.data)
        return stores, [
            Language(language.code, min(_scripts(stores, side)) or language.script, language.region)
            for side, language in enumerate(self._languages)
        ]

    def _distinct(self, stores: Sequence[Store]) -> tuple[Indices, Hashes]:
        """The rows that repeat no earlier one, and their sides' identities."""
        each = [store.hashes() for store in stores]
        hashes = np.concatenate(each) if len(each) > 1 else each[0]
        rows = np.flatnonzero(first_occurrences(hashes[:, 0]))
        if len(each) > 1 and (shared := sum(len(np.unique(own[:, 0])) for own in each) - len(rows)):
            notify(f"Left out {shared:,} pairs that an earlier corpus has too.")
        return rows, hashes[rows, 1:]

    def _tidy(self, pairs: list[Pair], source: Language, target: Language) -> list[Pair]:
        """Validation pairs in the form of the training pairs."""
        tidied = [
            Pair(in_script_of(source, normalise(one)), in_script_of(target, normalise(other)), line)
            for one, other, line in pairs
        ]
        complete = [pair for pair in tidied if pair.source and pair.target]
        if len(complete) < len(pairs):
            notify(f"Left out {len(pairs) - len(complete):,} validation pairs with an empty side.")
        return complete


def _faithful(pairs: PairSet, least: float) -> NDArray[np.bool_]:
    is_kept = pairs.faithfulness() >= least
    if left_out := len(pairs) - int(is_kept.sum()):
        notify(
            f"Left out {counted(left_out, 'pair')} whose sides seem to differ in meaning; "
            "--set min_faithfulness=0 keeps them."
        )
    return is_kept


def _scripts(stores: Sequence[Store], side: int) -> set[str]:
    return {script for store in stores for script in store.facts.scripts[side]}


def _no_pairs(path: PathLike) -> ZhuyiError:
    return ZhuyiError(f"{path} holds no sentence pairs. Each line needs a sentence and its translation.")


def _digest(pairs: list[Pair]) -> str:
    digest = hashlib.sha256()
    for _ in fingerprinted(pairs, digest):
        pass
    return digest.hexdigest()
