"""confidence.json: how to weigh the signs that a translation is good, as fitted on validation pairs."""

from typing import Literal

import msgspec

from zhuyi.config import Settings

CALIBRATION_FILE = "confidence.json"


class Calibration(Settings, frozen=True, kw_only=True):
    """Of one direction. Weights go by the names of translation/confidence/signs.py; a missing one is 0."""

    confidence: dict[str, float]
    least_confidence: float  # a sentence with less is doubtful
    omission: dict[str, float]  # a weighted sum above 0 means that something is left out


class Calibrations(Settings, frozen=True, kw_only=True):
    format: Literal[1] = 1
    directions: dict[str, Calibration] = msgspec.field(default_factory=dict)  # as en-zh
