"""Which of the served languages a text is in, and how sure that is."""

import math
from collections.abc import Sequence

from zhuyi.text.chinese import script_of
from zhuyi.text.detection import doubt, is_detectable, likeliest_languages, script_share
from zhuyi.text.languages import Language
from zhuyi.text.spans import blanked, find_spans

_SAMPLE_CHARACTERS = 2000


def sample_of(texts: Sequence[str]) -> str:
    """The opening of each text, since a batch has one language."""
    share = max(_SAMPLE_CHARACTERS // len(texts), 40)
    return "\n".join(text.strip()[:share] for text in texts)[:_SAMPLE_CHARACTERS]


def detect(text: str, candidates: Sequence[Language]) -> Language:
    language = likeliest_languages(text, candidates)[0]
    return Language("zh", script_of(text) or "Hans") if language.code == "zh" else language


def confidence(text: str, language: Language) -> float:
    """From 0 to 100. It falls with writing in other scripts, and as any other language that the detector
    knows, served or not, is likelier."""
    prose = blanked(text, find_spans(text), " ")
    share = script_share([prose], language)
    if share and is_detectable(language):
        # The detector's own way to turn its scores into probabilities: a temperature of sqrt(bytes).
        share *= math.exp(-doubt(prose, language) / math.sqrt(len(prose.encode())))
    return float(round(100 * share))
