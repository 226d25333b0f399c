"""From the signs of a translation to its confidence, and the warnings `doubtful` and `omitted`.

    confidence = sigmoid(weights . signs)

The weights are fitted so that this is the chrF to be expected, as a share of what a good translation gets.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from zhuyi.models.calibration import Calibration
from zhuyi.text.sentences import Range
from zhuyi.text.spans import blanked, find_spans
from zhuyi.translation.confidence.signs import Signs, Text, measure, widest_gap
from zhuyi.translation.confidence.support import Witness
from zhuyi.translation.results import TranslationWarning

# For a model that was never calibrated, and as the starting point for one that is.
USUAL = Calibration(
    confidence={
        "constant": 1.4,
        "score": 1.3,
        "lacking": -0.8,
        "invented": -0.8,
        "excess": -0.8,
        "rarity": -1,
        "growth": 0,
        "copied": -1,
        **dict.fromkeys(("support", "unrelated", "digits", "word_size", "sureness", "length"), 0),
    },
    least_confidence=0.45,
    omission={
        "constant": -4.0,
        "gap": 3.0,
        "lacking": 3.0,
        "invented": -3.0,
        "growth": -6.0,
        **dict.fromkeys(("clause", "length", "token_growth", "content_growth"), 0),
    },
)
_LEAST_GAP = 0.14  # less is no clause, and leaves nothing to quote
_LONGEST_QUOTE = 80
_REMEMBERED = 4000

Encode = Callable[[str], list[int]]


class Verdict(NamedTuple):
    signs: Signs
    confidence: float
    warnings: tuple[TranslationWarning, ...]

    @property
    def omits(self) -> bool:
        return any(warning.kind == "omitted" for warning in self.warnings)


class Judge:
    def __init__(
        self, encoders: tuple[Encode, Encode], witness: Witness | None, calibration: Calibration | None
    ) -> None:
        # A sentence is judged once for a retry, and again at the end.
        self.verdict = lru_cache(_REMEMBERED)(partial(_verdict, encoders, witness, calibration or USUAL))


def _verdict(
    encoders: tuple[Encode, Encode],
    witness: Witness | None,
    calibration: Calibration,
    source: str,
    translation: str,
    score: float,
) -> Verdict:
    prose = [blanked(text, find_spans(text), " ") for text in (source, translation)]
    words = witness(*prose) if witness else ([], [])
    read, written = (
        Text(text, len(encode(text)), own) for text, encode, own in zip(prose, encoders, words, strict=True)
    )
    signs = measure(read, written, score)
    confidence = 1 / (1 + math.exp(-signs.weighed(calibration.confidence)))
    warnings = []
    if confidence < calibration.least_confidence:
        message = f"The translation may be wrong: its confidence is only {confidence:.2f}."
        warnings.append(TranslationWarning("doubtful", message))
    if signs.weighed(calibration.omission) > 0 and signs.gap >= _LEAST_GAP:
        message = f"The translation seems to leave out “{_quoted(source, widest_gap(read.words)[1])}”."
        warnings.append(TranslationWarning("omitted", message))
    return Verdict(signs, confidence, tuple(warnings))


def _quoted(source: str, gap: Range) -> str:
    words = "".join(character if character.isprintable() else "…" for character in source[slice(*gap)])
    half = _LONGEST_QUOTE // 2
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:half]}…{words[-half:]}"
