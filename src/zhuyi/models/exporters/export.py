"""Writing a model in another library's format, with a README that shows how to run it there."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from zhuyi.config import Architecture
from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters import ctranslate2_format, huggingface, marian
from zhuyi.models.exporters.ctranslate2_cache import convert_without_torch
from zhuyi.models.folder import CARD_FILE, ModelFolder
from zhuyi.models.settings import Direction
from zhuyi.support.files import atomic_folder, write_atomically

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


def _write_ctranslate2(model: ModelFolder, folder: Path, precision: str) -> None:
    convert_without_torch(
        model, folder, ctranslate2_format.Conversion(quantization=precision, standalone=True)
    )
    shutil.copyfile(model.path / model.settings.source.model, folder / "source.spm")
    shutil.copyfile(model.path / model.settings.target.model, folder / "target.spm")


class Format(NamedTuple):
    precisions: tuple[str, ...]  # the default first
    setting_in_the_way: Callable[[Architecture], str | None]
    write: Callable[[ModelFolder, Path, str], None]
    prefix: Callable[[ModelFolder, Direction], object]  # what its users put before a sentence
    example: str


FORMATS = {
    "ctranslate2": Format(
        precisions=("int8", "float16", "float32"),
        setting_in_the_way=ctranslate2_format.setting_in_the_way,
        write=_write_ctranslate2,
        prefix=lambda model, way: [model.source_tokenizer.pieces[index] for index in way.prefix_ids],
        example=_CTRANSLATE2_USE,
    ),
    "huggingface": Format(
        precisions=("float32",),
        setting_in_the_way=huggingface.setting_in_the_way,
        write=lambda model, folder, _: huggingface.write_huggingface(model, folder),
        prefix=marian.text_prefix,
        example=_HUGGINGFACE_USE,
    ),
}


def export_model(model: ModelFolder, destination: Path, library: str, precision: str | None = None) -> None:
    """Write the new folder `destination`, which `library` can load without Zhuyi."""
    if library not in FORMATS:
        raise ZhuyiError(f"There is no export format {library!r}. Choose {' or '.join(FORMATS)}.")
    form = FORMATS[library]
    if precision not in (None, *form.precisions):
        choices = ", ".join(form.precisions)
        raise ZhuyiError(f"A {library} export cannot be in {precision}. Choose from: {choices}.")
    if obstacle := form.setting_in_the_way(model.settings.architecture):
        raise ZhuyiError(
            f"The {library} format cannot express {model.settings.name}, because of {obstacle}. "
            "Try the other format, or train a model without that setting."
        )
    destination = destination.resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise ZhuyiError(f"{destination} already holds something. Give -o a new or empty folder.")
    with atomic_folder(destination) as folder:
        form.write(model, folder, precision or form.precisions[0])
        write_atomically(folder / CARD_FILE, _card(model, form))


def _card(model: ModelFolder, form: Format) -> str:
    settings, decoding = model.settings, model.settings.decoding
    prefixes = [form.prefix(model, direction) for direction in settings.directions]
    code = form.example.format(prefix=prefixes[0], beam=decoding.beam, penalty=decoding.length_penalty)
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
