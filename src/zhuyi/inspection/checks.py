"""What the inspector accepts: one sentence of bounded length, and tokens that the model can write."""

from collections.abc import Iterable

from zhuyi.errors import ZhuyiError
from zhuyi.inspection.heads import is_index
from zhuyi.models.settings import ModelSettings
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise
from zhuyi.text.sentences import split_lines, split_sentences
from zhuyi.text.spans import has_prose

# Attention grows with the square of the length, and all of it is kept.
MAX_SOURCE_TOKENS = 128
MAX_TARGET_TOKENS = 256
_MAX_CHARACTERS = 10_000
_QUOTED_CHARACTERS = 80


def checked_text(text: object, role: str) -> str:
    if not isinstance(text, str):
        raise ZhuyiError(f"The {role} must be one string, not {type(text).__name__}.")
    if len(text) > _MAX_CHARACTERS:
        raise ZhuyiError(f"The {role} has {len(text):,} characters. Give one short sentence.")
    if not (tidy := normalise(text)):
        raise ZhuyiError(f"The {role} is empty. Give a sentence.")
    return tidy


def check_one_sentence(text: str, language: Language, *, splits: bool) -> None:
    """Translating shows the model one sentence at a time, so it never reads several together."""
    parts = [normalise(text[start:end]) for start, end in split_lines(text)]
    if splits:
        parts = [line[start:end] for line in parts for start, end in split_sentences(line, language)]
    sentences = list(filter(has_prose, parts))
    if len(sentences) > 1:
        first = sentences[0]
        quoted = first if len(first) <= _QUOTED_CHARACTERS else f"{first[:_QUOTED_CHARACTERS]}…"
        raise ZhuyiError(
            f"The text has {len(sentences)} sentences or lines, and the inspector follows one. "
            f"Give them one at a time; the first is: {quoted}"
        )


def checked_length(ids: list[int], most: int, role: str) -> list[int]:
    if len(ids) > most:
        raise ZhuyiError(
            f"The {role} has {len(ids):,} tokens, and the inspector takes at most {most}. Give a shorter one."
        )
    return ids


def checked_prefix(prefix_ids: object, settings: ModelSettings, forced: tuple[int, ...]) -> list[int]:
    """The `forced` language tag and then `prefix_ids`, which may itself begin with that tag."""
    if isinstance(prefix_ids, str | bytes) or not isinstance(prefix_ids, Iterable):
        raise ZhuyiError("prefix_ids must be a list of token ids.")
    ids = checked_length(list(prefix_ids), MAX_TARGET_TOKENS, "prefix")
    ids = ids[len(forced) :] if tuple(ids[: len(forced)]) == forced else ids
    size, suppressed = settings.architecture.target_vocab_size, set(settings.suppressed_ids)
    for position, token in enumerate(ids):
        if not is_index(token, size):
            raise ZhuyiError(f"prefix_ids holds {token!r}. Give token ids from 0 to {size - 1}.")
        ends_out_of_place = token == settings.target.end_id and not 0 < position == len(ids) - 1
        if token in suppressed or ends_out_of_place:
            raise ZhuyiError(f"The model never writes token {token} at position {position}. Choose another.")
    return [*forced, *map(int, ids)]
