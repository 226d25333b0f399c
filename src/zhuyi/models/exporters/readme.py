"""An export's README: the code that runs it, and the tags or prefix that each direction needs."""

from collections.abc import Callable, Sequence

from zhuyi.models.directions import between
from zhuyi.models.exporters.marian import text_prefix
from zhuyi.models.folder import CARD_FILE, ModelFolder
from zhuyi.models.settings import Direction, LanguageTag

_CTRANSLATE2 = """\
import ctranslate2
from sentencepiece import SentencePieceProcessor

translator = ctranslate2.Translator(folder)
source = SentencePieceProcessor(model_file=f"{{folder}}/source.spm")
target = SentencePieceProcessor(model_file=f"{{folder}}/target.spm")
pieces = {prefix!r} + source.encode(text, out_type=str)  # the model adds the end token itself
result = translator.translate_batch([pieces], {forcing}beam_size={beam}, length_penalty={penalty})
translation = target.decode_pieces(result[0].hypotheses[0]{own}).replace("\\u2581", " ").strip()
"""

_TRANSFORMERS = """\
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
"""
_AFTER_A_PREFIX = """\
output = model.generate(**tokenizer({prefix!r} + text, return_tensors="pt"))
translation = tokenizer.decode(output[0], skip_special_tokens=True)
"""
# `src_lang` would serve too, but not for a language that fine-tuning added.
_BETWEEN_TAGS = """\
source_tag, target_tag = tokenizer.convert_tokens_to_ids({tags!r})
ids = [source_tag, *tokenizer(text, add_special_tokens=False).input_ids, tokenizer.eos_token_id]
output = model.generate(torch.tensor([ids]), forced_bos_token_id=target_tag)
translation = tokenizer.decode(output[0, 2:], skip_special_tokens=True)
"""


def card(model: ModelFolder, usage: str) -> str:
    file, settings = model.path / CARD_FILE, model.settings
    original = f"\n---\n\n{file.read_text('utf-8-sig', 'replace')}" if file.is_file() else ""
    return f"# {settings.name}, exported by Zhuyi\n\n{usage}{original}"


def ctranslate2_usage(model: ModelFolder) -> str:
    way, decoding = _example(model), model.settings.decoding
    forced = [model.target_tokenizer.pieces[index] for index in way.target_prefix_ids]
    code = _CTRANSLATE2.format(
        prefix=_pieces(model, way.prefix_ids),
        forcing=f"[{forced!r}], min_decoding_length={len(forced) + 1}, " if forced else "",
        own=f"[{len(forced)}:]" if forced else "",
        beam=decoding.beam,
        penalty=decoding.length_penalty,
    )
    return _usage(model, code, lambda each: _pieces(model, each.prefix_ids))


def huggingface_usage(model: ModelFolder) -> str:
    def prefix(way: Direction | LanguageTag) -> str:
        if isinstance(way, Direction) and not model.settings.is_multilingual:
            return text_prefix(model, way)
        tag = "".join(_pieces(model, way.prefix_ids[-1:]))
        return f"{tag} " if tag and not model.settings.forced_length else tag

    way = _example(model)
    if way.target_prefix_ids:
        call = _BETWEEN_TAGS.format(tags=_pieces(model, way.prefix_ids + way.target_prefix_ids))
        return _usage(model, f"import torch\n{_TRANSFORMERS}{call}", prefix)
    return _usage(model, _TRANSFORMERS + _AFTER_A_PREFIX.format(prefix=prefix(way)), prefix)


def _pieces(model: ModelFolder, ids: Sequence[int]) -> list[str]:
    return [model.source_tokenizer.pieces[index] for index in ids]


def _example(model: ModelFolder) -> Direction:
    """The direction that it was last trained for; or else English to German, if it has those."""
    settings = model.settings
    if settings.directions:
        return settings.directions[0]
    written = max(settings.target_tags, key=lambda tag: tag.language == "de")
    others = (tag for tag in settings.source_tags if tag.language != written.language)
    return between(max(others, key=lambda tag: tag.language == "en"), written)


def _usage(model: ModelFolder, code: str, prefix: Callable[[Direction | LanguageTag], object]) -> str:
    settings, way = model.settings, _example(model)
    rows: list[tuple[str, str, Direction | LanguageTag]]
    rows = [(" ".join(each.sources), each.target, each) for each in settings.directions]
    rows += [(tag.language, "any", tag) for tag in settings.source_tags if tag.prefix_ids]
    rows += [("any", tag.language, tag) for tag in settings.target_tags]
    table = [["From", "To", "Put before the sentence", "Force as the first token"], ["---"] * 4]
    for source, target, each in rows:
        cells = prefix(each), "".join(_pieces(model, each.target_prefix_ids))
        table.append([source, target, *(f"`{cell!r}`" if cell else "" for cell in cells)])
    lines = "".join(f"| {' | '.join(row[: 4 if settings.forced_length else 3])} |\n" for row in table)
    return (
        f"This translates from {way.sources[0]} to {way.target}. `text` is one sentence, and `folder` is "
        f"this folder.\n\n```python\n{code}```\n\n{lines}"
    )
