"""From the user's files to clean training pairs, and the pairs that are kept apart from them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from zhuyi.corpus.cleaning import clean_pairs
from zhuyi.corpus.holdout import hold_out, without_overlap
from zhuyi.corpus.locating import distinct_corpora
from zhuyi.corpus.pairs import Pair, ReadOptions
from zhuyi.corpus.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.files import PathLike
from zhuyi.text.chinese import to_script
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.training.events import Monitor, Note

_USEFUL_PAIRS = 2000
_USEFUL_PAIRS_TO_FINE_TUNE = 100
_MOST_HELD_OUT = 1000


@dataclass(frozen=True)
class DataFiles:
    training: Sequence[PathLike]
    validation: PathLike | None
    scored: dict[str, PathLike]  # by name: test, general
    options: ReadOptions


@dataclass(frozen=True)
class Data:
    source: Language  # for Chinese, with the script that the cleaned text is in
    target: Language
    training: list[Pair]
    validation: list[Pair]
    scored: dict[str, list[Pair]]  # untouched, as `evaluate` reads them
    fingerprint: str  # of the pairs as they were read, so that it outlives changes to the cleaning

    def texts(self) -> list[str]:
        return [text for pair in self.training for text in (pair.source, pair.target)]

    def validation_sample(self, count: int) -> list[Pair]:
        """`count` of the validation pairs, evenly spread."""
        return [self.validation[index * len(self.validation) // count] for index in range(count)]

    def languages(self, way: int) -> tuple[Language, Language]:
        return (self.target, self.source) if way else (self.source, self.target)


def in_script_of(language: Language, text: str) -> str:
    return to_script(text, language.script) if language.code == "zh" and language.script else text


def load_data(
    files: DataFiles, source: Language, target: Language, *, fine_tuning: bool, monitor: Monitor
) -> Data:
    def read(path: PathLike) -> list[Pair]:
        pairs = list(
            read_pairs(path, source, target, options=files.options, notify=lambda t: monitor(Note(t)))
        )
        if not any(pair.source.strip() and pair.target.strip() for pair in pairs):
            raise ZhuyiError(
                f"{path} holds no sentence pairs. Each line needs a sentence and its translation."
            )
        return pairs

    held_out = {name: read(path) for name, path in files.scored.items()}
    if files.validation is not None:
        held_out["validation"] = read(files.validation)
    raw = [pair for path in distinct_corpora(files.training, source, target) for pair in read(path)]
    fingerprint = [_digest(raw), _digest(held_out.get("validation", []))]
    cleaned = clean_pairs(raw, source, target)
    for line in cleaned.report.summary():
        monitor(Note(line))
    source, target = (
        Language(language.code, script or language.script, language.region)
        for language, script in zip((source, target), cleaned.scripts, strict=True)
    )

    training = cleaned.pairs
    for name, pairs in held_out.items():
        kept = without_overlap(training, pairs)
        if overlap := len(training) - len(kept):
            monitor(Note(f"Left out {overlap:,} training pairs that share a sentence with the {name} set."))
            fingerprint.append(f"{name}:{overlap}")
        training = kept
    if files.validation is None:
        # The seed is fixed so that runs on one corpus can be compared, whatever their own seeds.
        count = min(_MOST_HELD_OUT, max(1, len(training) // 20, min(100, len(training) // 10)))
        total = len(training)
        training, validation = hold_out(training, count, seed=0)
        if siblings := total - len(training) - len(validation):
            monitor(
                Note(f"Left out {siblings:,} training pairs that share a sentence with the held-out ones.")
            )
    else:
        validation = _tidy(held_out.pop("validation"), source, target, monitor)
    if not training:
        raise ZhuyiError(
            "No pairs are left to train on after cleaning and setting aside the validation and test "
            "sentences. Give more pairs, and validation and test sets that differ from them."
        )
    monitor(Note(f"{len(training):,} pairs to train on, {len(validation):,} to validate on."))
    useful = _USEFUL_PAIRS_TO_FINE_TUNE if fine_tuning else _USEFUL_PAIRS
    if len(cleaned.pairs) < useful:
        advice = "Collect more" if fine_tuning else "Collect many thousands, or fine-tune a model with --init"
        monitor(Note(f"{len(cleaned.pairs):,} pairs are too few to be useful. {advice}.", is_warning=True))
    return Data(source, target, training, validation, held_out, " ".join(fingerprint))


def _digest(pairs: list[Pair]) -> str:
    digest = hashlib.sha256()
    for pair in pairs:
        digest.update(f"{pair.source}\0{pair.target}\0".encode(errors="replace"))
    return digest.hexdigest()


def _tidy(pairs: list[Pair], source: Language, target: Language, monitor: Monitor) -> list[Pair]:
    """Validation pairs in the form of the training pairs."""
    tidied = [
        Pair(
            in_script_of(source, normalise(pair.source)),
            in_script_of(target, normalise(pair.target)),
            pair.line,
        )
        for pair in pairs
    ]
    complete = [pair for pair in tidied if pair.source and pair.target]
    if len(complete) < len(pairs):
        monitor(Note(f"Left out {len(pairs) - len(complete):,} validation pairs with an empty side."))
    return complete
