"""`zhuyi.inspect`: find the translation, and record the pass that gives it."""

from collections.abc import Iterable, Sequence

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Request, length_limit
from zhuyi.errors import ZhuyiError, require_extra
from zhuyi.inspection.checks import (
    MAX_SOURCE_TOKENS,
    MAX_TARGET_TOKENS,
    check_one_sentence,
    checked_length,
    checked_prefix,
    checked_text,
)
from zhuyi.inspection.heads import checked_heads
from zhuyi.inspection.notes import not_first_choice, token_notes, translating_differs
from zhuyi.inspection.result import Inspection
from zhuyi.inspection.steps import step_of
from zhuyi.inspection.tokens import tokens_of
from zhuyi.support.files import PathLike
from zhuyi.text.languages import Language, parse_language
from zhuyi.text.normalise import normalise
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.routing import Router
from zhuyi.translation.translator import Translator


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
    """Follow one sentence through the model of `translator`, or else the one that `zhuyi.load` would choose.

    `translation` is scored in place of the model's own, with a note if the two differ. `prefix_ids` are
    target tokens that the translation must begin with. `disabled_heads` are switched off: each is (kind,
    layer, head), counted from 0, and the kinds are `encoder`, `decoder` and `cross`.
    """
    require_extra("train", "torch", "The inspector")
    sentence = checked_text(text, "text")
    from zhuyi.inspection.tracing import Tracer  # imports torch, which bad input need not wait for

    translator = _translator_for(translator, model, source, target)
    one_way = _only_model(translator, sentence)
    pipeline = translator._one_way((one_way.source, one_way.target))
    check_one_sentence(text, one_way.source, splits=pipeline.splits)
    settings, decoding = one_way.model.settings, pipeline.options[0]
    heads = checked_heads(disabled_heads, settings.architecture)
    forced = one_way.direction.target_prefix_ids
    given = checked_prefix(prefix_ids, settings, forced)
    source_ids = checked_length(one_way.source_ids(sentence), MAX_SOURCE_TOKENS, "text")
    tracer = Tracer(one_way, heads)

    def search(prefix: list[int], options: Decoding) -> tuple[str, list[int]]:
        limit = min(max(length_limit(len(source_ids), one_way.direction), len(prefix) + 1), MAX_TARGET_TOKENS)
        found = tracer.search(Request(source_ids, limit, prefix), options)
        ids = [*found.tokens, settings.target.end_id] if found.finished else found.tokens
        return one_way.candidate(sentence, found).text, ids

    if translation is None:
        written, target_ids = search(given, decoding)
    elif len(given) > len(forced):
        raise ZhuyiError("A given translation fixes every token. Leave out either it or prefix_ids.")
    else:
        written = checked_text(translation, "translation")
        given = [*forced, *one_way.target_ids(written), settings.target.end_id]
        target_ids = checked_length(given, MAX_TARGET_TOKENS, "translation")
    shifted = [settings.start_id, *target_ids[:-1]]
    tensors = tracer.record(source_ids, shifted)
    steps = (
        step_of(logits, taken, position, position < len(given), one_way.model)
        for position, (logits, taken) in enumerate(zip(tensors["logits"], target_ids, strict=True))
    )
    is_forced = len(given) > len(forced)
    own = search([*forced], decoding.updated({"sample": False}))[0] if is_forced else written
    notes = list(token_notes(source_ids, target_ids, settings))
    if translation is not None and written != normalise(own):
        notes.append(not_first_choice(own))
    if not (is_forced or heads or decoding.sample) and (usual := translator.translate(sentence)) != written:
        notes.append(translating_differs(usual))
    return Inspection(
        model=settings.name,
        architecture=settings.architecture,
        decoding=decoding,
        source_language=str(one_way.source),
        target_language=str(one_way.target),
        source=sentence,
        translation=written,
        scored=translation is not None,
        prompt_length=len(one_way.direction.prefix_ids),
        encoder_input=tokens_of(source_ids, one_way.model.source_tokenizer),
        decoder_input=tokens_of(shifted, one_way.model.target_tokenizer),
        decoder_output=tokens_of(target_ids, one_way.model.target_tokenizer),
        steps=tuple(steps),
        disabled_heads=heads,
        notes=tuple(note.english for note in notes),
        tensors=tensors,
        forced_length=len(forced),
        own_translation=own,
        chinese_notes=tuple(note.chinese for note in notes),
    )


def _translator_for(
    translator: Translator | None,
    model: PathLike | None,
    source: str | Language | None,
    target: str | Language | None,
) -> Translator:
    from zhuyi.inspection.tracing import shared_engine

    if translator is None:
        start, end = (None if language is None else parse_language(language) for language in (source, target))
        return Translator(Router(model, start, end, shared_engine), start, end)
    if not isinstance(translator, Translator):
        raise ZhuyiError("translator must come from zhuyi.load. To name a model, write model=.")
    if model is not None:
        raise ZhuyiError("Give either a translator or a model, not both.")
    return translator.with_options(source=source, target=target)


def _only_model(translator: Translator, sentence: str) -> OneWayModel:
    one_way, *others = translator.route(sentence)
    if others:
        raise ZhuyiError(
            f"{one_way.source.name} to {others[0].target.name} goes through English, by two models, and the "
            f"inspector looks inside one. Inspect {one_way.source} to en, and then en to {others[0].target}."
        )
    return one_way
