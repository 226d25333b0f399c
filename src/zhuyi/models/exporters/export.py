"""Writing a model in another library's format, with a README that shows how to run it there."""

import shutil
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters import ctranslate2_format
from zhuyi.models.exporters import huggingface as export_huggingface
from zhuyi.models.exporters.ctranslate2_cache import convert_without_torch
from zhuyi.models.folder import CARD_FILE, ModelFolder
from zhuyi.support.files import atomic_folder, write_atomically

_OBSTACLES = {
    "ctranslate2": ctranslate2_format.setting_in_the_way,
    "huggingface": export_huggingface.setting_in_the_way,
}
_PRECISIONS = {
    "ctranslate2": ("int8", "float16", "float32"),
    "huggingface": ("float32",),
}  # the default first

_CTRANSLATE2_USE = """\
import ctranslate2
from sentencepiece import SentencePieceProcessor

translator = ctranslate2.Translator(folder)
source = SentencePieceProcessor(model_file=f"{{folder}}/source.spm")
target = SentencePieceProcessor(model_file=f"{{folder}}/target.spm")
pieces = {prefix!r} + source.encode(text, out_type=str)  # the model adds the end token itself
result = translator.translate_batch([pieces], beam_size={beam}, length_penalty={penalty})
translation = target.decode_pieces(result[0].hypotheses[0]).replace("\\u2581", " ").strip()
"""

_HUGGINGFACE_USE = """\
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
output = model.generate(**tokenizer({prefix!r} + text, return_tensors="pt"))
translation = tokenizer.decode(output[0], skip_special_tokens=True)
"""


def export_model(model: ModelFolder, destination: Path, library: str, precision: str | None = None) -> None:
    """Write the new folder `destination`, which `library` can load without Zhuyi."""
    if library not in _OBSTACLES:
        raise ZhuyiError(f"There is no export format {library!r}. Choose {' or '.join(_OBSTACLES)}.")
    precisions = _PRECISIONS[library]
    if precision not in (None, *precisions):
        raise ZhuyiError(
            f"A {library} export cannot be in {precision}. Choose from: {', '.join(precisions)}."
        )
    if obstacle := _OBSTACLES[library](model.settings.architecture):
        raise ZhuyiError(
            f"The {library} format cannot express {model.settings.name}, because of {obstacle}. "
            "Try the other format, or train a model without that setting."
        )
    destination = destination.resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise ZhuyiError(f"{destination} already holds something. Give -o a new or empty folder.")
    with atomic_folder(destination) as folder:
        if library == "huggingface":
            export_huggingface.write_huggingface(model, folder)
        else:
            conversion = ctranslate2_format.Conversion(
                quantization=precision or precisions[0], standalone=True
            )
            convert_without_torch(model, folder, conversion)
            shutil.copyfile(model.path / model.settings.source.model, folder / "source.spm")
            shutil.copyfile(model.path / model.settings.target.model, folder / "target.spm")
        write_atomically(folder / CARD_FILE, _card(model, library))


def _card(model: ModelFolder, library: str) -> str:
    settings, pieces = model.settings, model.source_tokenizer.pieces
    prefixes = [
        export_huggingface.text_prefix(model, direction)
        if library == "huggingface"
        else [pieces[index] for index in direction.prefix_ids]
        for direction in settings.directions
    ]
    use = _HUGGINGFACE_USE if library == "huggingface" else _CTRANSLATE2_USE
    code = use.format(
        prefix=prefixes[0], beam=settings.decoding.beam, penalty=settings.decoding.length_penalty
    )
    rows = (
        f"| {' '.join(direction.sources)} | {direction.target} | `{prefix!r}` |\n"
        for direction, prefix in zip(settings.directions, prefixes, strict=True)
    )
    card = model.path / CARD_FILE
    original = f"\n---\n\n{card.read_text('utf-8-sig', 'replace')}" if card.is_file() else ""
    return (
        f"# {settings.name}, exported by Zhuyi\n\n`text` is one sentence, and `folder` is this folder.\n\n"
        f"```python\n{code}```\n\n"
        f"| From | To | Put before the sentence |\n|---|---|---|\n{''.join(rows)}{original}"
    )
