"""Writing a model in another library's format, with a README that shows how to run it there."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters import ctranslate2_format, huggingface, readme
from zhuyi.models.exporters.ctranslate2_cache import convert_without_torch
from zhuyi.models.folder import CARD_FILE, ModelFolder
from zhuyi.models.settings import ModelSettings
from zhuyi.support.files import atomic_folder, write_atomically


def _write_ctranslate2(model: ModelFolder, folder: Path, precision: str) -> None:
    convert_without_torch(
        model, folder, ctranslate2_format.Conversion(quantization=precision, standalone=True)
    )
    shutil.copyfile(model.path / model.settings.source.model, folder / "source.spm")
    shutil.copyfile(model.path / model.settings.target.model, folder / "target.spm")


class Format(NamedTuple):
    precisions: tuple[str, ...]  # the default first
    setting_in_the_way: Callable[[ModelSettings], str | None]
    write: Callable[[ModelFolder, Path, str], None]
    usage: Callable[[ModelFolder], str]  # for its README


FORMATS = {
    "ctranslate2": Format(
        precisions=("int8", "float16", "float32"),
        setting_in_the_way=lambda settings: ctranslate2_format.setting_in_the_way(settings.architecture),
        write=_write_ctranslate2,
        usage=readme.ctranslate2_usage,
    ),
    "huggingface": Format(
        precisions=("float32",),
        setting_in_the_way=huggingface.setting_in_the_way,
        write=lambda model, folder, _: huggingface.write_huggingface(model, folder),
        usage=readme.huggingface_usage,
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
    if obstacle := form.setting_in_the_way(model.settings):
        raise ZhuyiError(
            f"The {library} format cannot express {model.settings.name}, because of {obstacle}. "
            "Try the other format, or train a model without that setting."
        )
    destination = destination.resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise ZhuyiError(f"{destination} already holds something. Give -o a new or empty folder.")
    with atomic_folder(destination) as folder:
        form.write(model, folder, precision or form.precisions[0])
        write_atomically(folder / CARD_FILE, readme.card(model, form.usage(model)))
