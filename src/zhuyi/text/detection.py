"""Evidence of a text's language: its script, which is free, and a detector, which is slow to load."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

from zhuyi.text.languages import Language
from zhuyi.text.spans import blanked, find_spans

_UNICODE_SCRIPTS = {
    "Hans": ["Han"],
    "Hant": ["Han"],
    "Jpan": ["Han", "Hiragana", "Katakana"],
    "Kore": ["Hangul", "Han"],
}
_DETECTOR_CODES = {"nb": "no", "fil": "tl"}
_LONGEST_SAMPLE = 2000
_MANY_LANGUAGES = 40


@cache
def script_pattern(language: Language) -> regex.Pattern[str] | None:
    """Matches a letter of the script that `language` is written in; None if that is not known."""
    scripts = _UNICODE_SCRIPTS.get(language.usual_script, [language.usual_script])
    try:
        return regex.compile("[" + "".join(rf"\p{{Script={script}}}" for script in scripts) + "]")
    except regex.error:
        return None


def script_share(texts: Sequence[str], language: Language) -> float:
    """How much of the writing in `texts` is in the script of `language`, from 0 to 1."""
    pattern = script_pattern(language)
    letters = "".join(filter(str.isalpha, "".join(texts)[: _LONGEST_SAMPLE * 5]))
    if pattern is None or not letters:
        return 0.0
    return len("".join(pattern.findall(letters)).encode()) / len(letters.encode())


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def is_detectable(language: Language) -> bool:
    """Whether the detector knows `language`, in the script asked for."""
    usual = Language(language.code).usual_script
    same_script = language.usual_script == usual or language.code == "zh"
    return (
        bool(usual)
        and same_script
        and _DETECTOR_CODES.get(language.code, language.code) in _detector().labels
    )


def doubt(text: str, language: Language) -> float:
    """How much likelier, in nats, the likeliest language of `text` is than `language`. 0 if it is that."""
    ranking: list[tuple[str, float]] = _detector().rank(text[:_LONGEST_SAMPLE])
    return ranking[0][1] - dict(ranking)[_DETECTOR_CODES.get(language.code, language.code)]


@cache
def _word_pattern(language: Language) -> regex.Pattern[str]:
    letter = script_pattern(language)
    return regex.compile(letter.pattern + "+" * language.spaced if letter else r"\p{L}+")


def words_in_script(text: str, language: Language) -> int:
    """Where no spaces part the words, each character counts. A language of unknown script may use any."""
    return len(_word_pattern(language).findall(text))


def _evidence(text: str, language: Language) -> float:
    """About how many words are in this script. Any language quotes names, so capitals count for little."""
    pattern = _word_pattern(language)
    words = pattern.findall(text)
    opens = bool(pattern.match(next(filter(str.isalpha, text), "")))
    if language.spaced:
        return sum(0.25 if word[0].isupper() else 1 for word in words) + 0.5 * opens
    return 0.6 * len(words) + 0.5 * opens + bool(words and regex.search("[。，？！]", text))


def likeliest_languages(text: str, candidates: Sequence[Language]) -> list[Language]:
    """One of `candidates`, by script or else by the detector; several if neither can tell."""
    text = text[: _LONGEST_SAMPLE * 5]
    text = blanked(text, find_spans(text), " ")
    weights = {language: _evidence(text, language) for language in candidates}
    leaders = [language for language in candidates if weights[language] == max(weights.values())]
    if len({language.code for language in leaders}) == 1 or not any(map(str.isalpha, text)):
        return leaders[:1]
    detectable = list(filter(is_detectable, leaders))
    # Among a multilingual model's languages, the text is far likelier to be in one of the many known ones.
    if detectable and (detectable == leaders or len(candidates) >= _MANY_LANGUAGES):
        return [min(detectable, key=lambda language: doubt(text, language))]
    return leaders
