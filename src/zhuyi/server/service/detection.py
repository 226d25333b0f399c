"""Which of the served languages a text is in, and how sure that is."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

from zhuyi.text.chinese import script_of
from zhuyi.text.detection import doubt, is_detectable, likeliest_languages, script_share
from zhuyi.text.languages import Language
from zhuyi.text.spans import blanked, find_spans

_SAMPLE_CHARACTERS = 2000
# The detector takes 90 MB and is loaded on first use. A crowd of first requests must not load one each.
_lock = threading.Lock()


class Detection(NamedTuple):
    language: Language
    confidence: float  # from 0 to 1


def detect(text: str, candidates: Sequence[Language]) -> Language:
    if len(candidates) == 1:
        return candidates[0]
    with _lock:
        language = likeliest_languages(text, candidates)[0]
    return Language("zh", script_of(text) or "Hans") if language.code == "zh" else language


def detection_of(texts: Sequence[str], candidates: Sequence[Language]) -> Detection:
    """A batch has one language, found from the opening of each text."""
    share = max(_SAMPLE_CHARACTERS // len(texts), 40)
    sample = "\n".join(text.strip()[:share] for text in texts)[:_SAMPLE_CHARACTERS]
    language = detect(sample, candidates)
    return Detection(language, _confidence(sample, language))


def _confidence(text: str, language: Language) -> float:
    """It falls with writing in other scripts, and as any other language, served or not, is likelier."""
    prose = blanked(text, find_spans(text), " ")
    share = script_share([prose], language)
    with _lock:
        if share and is_detectable(language):
            # The detector's own way to turn its scores into probabilities: a temperature of sqrt(bytes).
            share *= math.exp(-doubt(prose, language) / math.sqrt(len(prose.encode())))
    return share
