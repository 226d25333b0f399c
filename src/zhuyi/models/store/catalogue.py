"""The models that have been pulled: where they lie, and which of them suits a pair of languages."""

from collections.abc import Sequence
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction
from zhuyi.models.folder import ModelFolder
from zhuyi.support.files import data_home
from zhuyi.support.notices import notify
from zhuyi.support.shell import command_line
from zhuyi.text.languages import Language

ENGLISH = Language("en")


def _folder_name(name: str) -> str:
    return name.replace("/", "--").lower()  # the hub, like some file systems, ignores case


def installed_path(name: str) -> Path:
    """Where the model of this name, or of this Hugging Face id, is or would be installed."""
    return data_home() / "models" / _folder_name(name)


def installed_name(path: Path) -> str:
    """What to call an installed model: without its publisher, unless another has the same name."""
    short = path.name.split("--", 1)[-1]
    namesakes = [other for other in installed_paths() if other.name.split("--", 1)[-1] == short]
    return short if len(namesakes) == 1 else path.name.replace("--", "/", 1)


def installed_paths() -> list[Path]:
    home = data_home() / "models"
    entries = sorted(home.iterdir()) if home.is_dir() else []
    return [path for path in entries if path.is_dir() and not path.name.startswith(".")]


def installed_models() -> list[ModelFolder]:
    """The models that were pulled, without the built-in one. A damaged one must not hide the others."""
    models = []
    for path in installed_paths():
        try:
            models.append(ModelFolder(path))
        except ZhuyiError as error:
            notify(f"{error} To delete it, run: zhuyi models remove {command_line(installed_name(path))}")
    return models


def find_installed(name: str) -> Path | None:
    """The installed model with this Hugging Face id, or with this name after the id's slash."""
    wanted, paths = _folder_name(name), installed_paths()
    matches = [path for path in paths if path.name == wanted]
    matches = matches or [path for path in paths if path.name.partition("--")[2] == wanted]
    if len(matches) > 1:
        choices = ", ".join(map(installed_name, matches))
        raise ZhuyiError(f"Several installed models are called {name}. Choose from: {choices}.")
    return matches[0] if matches else None


def is_general(model: ModelFolder) -> bool:
    """Whether it does many tasks, and is told in words to translate, as T5 is."""
    settings = model.settings
    return not settings.is_multilingual and any(len(way.prefix_ids) > 1 for way in settings.directions)


def best_model(models: Sequence[ModelFolder], source: Language, target: Language) -> ModelFolder | None:
    """Of the models for this direction, a dedicated one before a general one; then that of fewest pairs."""

    def breadth(model: ModelFolder) -> tuple[bool, int]:
        settings = model.settings
        listed = {
            (read.code, way.target_language.code)
            for way in settings.directions
            for read in way.source_languages
        }
        return is_general(model), len(listed) + len(settings.source_tags) * len(settings.target_tags)

    able = [model for model in models if find_direction(model.settings, source, target)]
    return min(able, key=breadth, default=None)
