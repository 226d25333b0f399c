"""`zhuyi.inspect`: check what was asked, find the translation, and record the pass that gives it."""

from collections.abc import Iterable, Iterator, Sequence

from zhuyi.engines.protocol import Request, length_limit
from zhuyi.errors import ZhuyiError, require_extra
from zhuyi.files import PathLike
from zhuyi.inspection.heads import checked_heads, is_index
from zhuyi.inspection.result import Inspection, Tokens
from zhuyi.inspection.steps import steps_of
from zhuyi.inspection.words import words_of
from zhuyi.models.settings import ModelSettings
from zhuyi.text.languages import Language, parse_language
from zhuyi.text.normalise import normalise
from zhuyi.text.sentences import split_lines
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.translation.leg import Leg
from zhuyi.translation.routing import Router
from zhuyi.translation.sentence import SentenceTranslator
from zhuyi.translation.tasks import Question
from zhuyi.translation.translator import Translator

# Attention grows with the square of the length, and all of it is kept.
MAX_SOURCE_TOKENS = 128
MAX_TARGET_TOKENS = 256
_MAX_CHARACTERS = 10_000


def inspect(
    text: str,
    translator: Translator | None = None,
    *,
    model: PathLike | None = None,
    source: str | Language | None = None,
    target: str | Language | None = None,
    translation: str | None = None,
    prefix_ids: Sequence[int] = (),
    disabled_heads: Iterable[Sequence[str | int]] = (),
) -> Inspection:
    """Follow `text` through the model of `translator`, or else the one that `zhuyi.load` would choose.

    `translation` is scored in place of the model's own. `prefix_ids` are target tokens that the translation
    must begin with. `disabled_heads` are switched off: each is (kind, layer, head), counted from 0, and the
    kinds are `encoder`, `decoder` and `cross`.
    """
    require_extra("train", "torch", "The inspector")
    from zhuyi.inspection.tracing import Tracer

    sentence = _checked_text(text, "text")
    leg = _only_leg(sentence, translator, model, source, target)
    settings = leg.model.settings
    heads = checked_heads(disabled_heads, settings.architecture)
    prefix = _checked_prefix(prefix_ids, settings)
    source_ids = _within(leg.source_ids(sentence), MAX_SOURCE_TOKENS, "text")
    tracer = Tracer(leg.model, heads)
    if translation is None:
        limit = min(max(length_limit(len(source_ids), leg.direction), len(prefix) + 1), MAX_TARGET_TOKENS)
        found = tracer.search(Request(source_ids, limit, prefix))
        written = leg._candidate(sentence, found).text
        target_ids = [*found.tokens, settings.target.end_id] if found.finished else found.tokens
    elif prefix:
        raise ZhuyiError("A given translation fixes every token. Leave out either it or prefix_ids.")
    else:
        written = _checked_text(translation, "translation")
        prefix = [*leg.target_ids(written), settings.target.end_id]
        target_ids = _within(prefix, MAX_TARGET_TOKENS, "translation")
    shifted = [settings.start_id, *target_ids[:-1]]
    tensors = tracer.record(source_ids, shifted)
    return Inspection(
        model=settings.name,
        architecture=settings.architecture,
        decoding=settings.decoding,
        source_language=str(leg.source),
        target_language=str(leg.target),
        source=sentence,
        translation=written,
        scored=translation is not None,
        encoder_input=_tokens(source_ids, leg.model.source_tokenizer),
        decoder_input=_tokens(shifted, leg.model.target_tokenizer),
        steps=steps_of(tensors["logits"], target_ids, len(prefix), leg.model),
        disabled_heads=heads,
        notes=tuple(_notes(text, leg, source_ids, target_ids)),
        tensors=tensors,
    )


def _only_leg(
    text: str,
    translator: Translator | None,
    model: PathLike | None,
    source: str | Language | None,
    target: str | Language | None,
) -> Leg:
    from zhuyi.inspection.tracing import shared_engine

    if translator is None:
        start, end = (None if language is None else parse_language(language) for language in (source, target))
        translator = Translator(Router(model, start, end, shared_engine), start, end)
    elif not isinstance(translator, Translator):
        raise ZhuyiError("translator must come from zhuyi.load. To name a model, write model=.")
    elif model is not None:
        raise ZhuyiError("Give either a translator or a model, not both.")
    leg, *others = translator.with_options(source=source, target=target).legs(text)
    if others:
        raise ZhuyiError(
            f"{leg.source.name} to {others[0].target.name} goes through English, by two models, and the "
            f"inspector looks inside one. Inspect {leg.source} to en, and then en to {others[0].target}."
        )
    return leg


def _checked_text(text: object, role: str) -> str:
    if not isinstance(text, str):
        raise ZhuyiError(f"The {role} must be one string, not {type(text).__name__}.")
    if len(text) > _MAX_CHARACTERS:
        raise ZhuyiError(f"The {role} has {len(text):,} characters. Inspect one sentence at a time.")
    if not (tidy := normalise(text)):
        raise ZhuyiError(f"The {role} is empty. Give a sentence.")
    return tidy


def _within(ids: list[int], most: int, role: str) -> list[int]:
    if len(ids) > most:
        raise ZhuyiError(
            f"The {role} has {len(ids):,} tokens, and the inspector takes at most {most}. "
            "Inspect one sentence at a time."
        )
    return ids


def _checked_prefix(prefix_ids: object, settings: ModelSettings) -> list[int]:
    if isinstance(prefix_ids, str | bytes) or not isinstance(prefix_ids, Iterable):
        raise ZhuyiError("prefix_ids must be a list of token ids.")
    ids = _within(list(prefix_ids), MAX_TARGET_TOKENS, "prefix")
    size, suppressed = settings.architecture.target_vocab_size, set(settings.suppressed_ids)
    for position, token in enumerate(ids):
        if not is_index(token, size):
            raise ZhuyiError(f"prefix_ids holds {token!r}. Give token ids from 0 to {size - 1}.")
        ends_out_of_place = token == settings.target.end_id and not 0 < position == len(ids) - 1
        if token in suppressed or ends_out_of_place:
            raise ZhuyiError(f"The model never writes token {token} at position {position}. Choose another.")
    return list(map(int, ids))


def _tokens(ids: Sequence[int], tokenizer: Tokenizer) -> Tokens:
    return Tokens(tuple(ids), tuple(tokenizer.pieces[index] for index in ids), words_of(ids, tokenizer))


def _notes(text: str, leg: Leg, source_ids: Sequence[int], target_ids: Sequence[int]) -> Iterator[str]:
    settings = leg.model.settings
    # A sentence's task begins by asking the model. Its first question shows whether it would ask as we did.
    task = SentenceTranslator(leg, settings.decoding, None, protects=False, aligns=False).translate(text)
    asked = [question.text for question in next(task, ()) if isinstance(question, Question)]
    if not asked:
        yield (
            f"Translating would leave this text as it is, finding no {leg.source.name} in it. "
            "Here the model reads it all the same."
        )
    elif asked != [text] or len(list(split_lines(text))) > 1:
        yield (
            "Translating would split or mask this text, for its length, its lines or its inline codes. "
            "Here the model reads it whole, so the result may differ."
        )
    for role, ids, side in (
        ("text", source_ids, settings.source),
        ("translation", target_ids, settings.target),
    ):
        if side.unknown_id in ids:
            yield f"Part of the {role} is outside the model's vocabulary, and is read as the unknown token."
    if target_ids[-1] != settings.target.end_id:
        yield f"The model wrote no end token, and was stopped after {len(target_ids)} tokens."
