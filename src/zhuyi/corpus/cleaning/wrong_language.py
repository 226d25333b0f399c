"""Lines that are clearly not in the language of their side of a corpus."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from zhuyi.text import detection
from zhuyi.text.languages import Language

_FEWEST_WORDS = 4
_COMMON_WORDS = 200
_BATCH = 400
_SLIGHT_DOUBT = 5.0
_MOST_MISFIT_SHARE = 0.5

# The detector's doubt must pass both: a floor in nats, and a multiple of the root of the line's length.
_LEAST_DOUBT = 20.0
_DOUBT_PER_ROOT_CHARACTER = 4.0

_LOWER_CASE_WORD = regex.compile(r"(?<!\S)\p{Ll}[\p{Ll}\p{M}'’]*[.,!?]?(?!\S)")
_CASELESS_LETTER = regex.compile(r"\p{Lo}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def is_prose(text: str) -> bool:
    """False for what is rightly the same in any language: a name, a number, a code, a lone word."""
    return (" " in text and bool(_LOWER_CASE_WORD.search(text))) or len(_CASELESS_LETTER.findall(text)) > 3


def fits_badly(sample: Sequence[str], language: Language) -> bool:
    """Whether a side as a whole is something else: mislabelled, made up, or a variety the detector lacks."""
    script = detection.script_pattern(language)
    prose = list(filter(is_prose, sample))
    if script is None or not prose or not detection.is_detectable(language):
        return False
    misfits = sum(
        not script.search(text) or (language.spaced and detection.doubt(text, language) > _SLIGHT_DOUBT)
        for text in prose
    )
    return misfits > len(prose) * _MOST_MISFIT_SHARE


def find_wrong_language(texts: Sequence[str], language: Language, *, thorough: bool) -> list[int]:
    """The places of such lines. A language that the detector does not know has none."""
    script = detection.script_pattern(language)
    if script is None:
        return []
    wrong = {place for place, text in enumerate(texts) if not script.search(text) and is_prose(text)}
    if language.code == "zh":  # the detector confuses Chinese with its neighbours; kana are proof
        wrong.update(place for place, text in enumerate(texts) if len(_KANA.findall(text)) * 3 > len(text))
    suspects = _least_typical_first(texts) if language.spaced else []
    if not (wrong or suspects) or not detection.is_detectable(language):
        return []
    wrong.update(_detect(texts, suspects, language, thorough))
    return sorted(wrong)


def _least_typical_first(texts: Sequence[str]) -> list[int]:
    """Lines long enough to judge, by their share of this corpus's commonest words."""
    sample = " ".join(texts[:: len(texts) // 5000 + 1]).split()
    common = {word for word, _ in Counter(sample).most_common(_COMMON_WORDS)}
    shares = {
        place: len(common.intersection(words)) / len(words)
        for place, text in enumerate(texts)
        if len(words := text.split()) >= _FEWEST_WORDS and not text.istitle()
    }
    return sorted(shares, key=shares.__getitem__)


def _detect(texts: Sequence[str], suspects: list[int], language: Language, thorough: bool) -> Iterator[int]:
    """Unless `thorough`, stop at the first batch that is all but clean: those after it are more typical."""
    for start in range(0, len(suspects), _BATCH):
        wrong = [place for place in suspects[start : start + _BATCH] if _is_foreign(texts[place], language)]
        yield from wrong
        if not thorough and len(wrong) <= _BATCH // 100:
            return


def _is_foreign(text: str, language: Language) -> bool:
    needed = max(_LEAST_DOUBT, _DOUBT_PER_ROOT_CHARACTER * math.sqrt(len(text)))
    return is_prose(text) and detection.doubt(text, language) > needed
