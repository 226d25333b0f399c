"""Finding the model that a user named, or one for the languages that they asked for."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import language_pairs
from zhuyi.models.folder import SETTINGS_FILE, ModelFolder, holds_model
from zhuyi.models.store.catalogue import ENGLISH, best_model, find_installed, installed_models, installed_name
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language

BUILTIN = Path(__file__).resolve().parents[2] / "builtin" / "en-zh"
BUILTIN_NAME = "builtin"

_BUILTIN_PARTNER = {"en": Language("zh"), "zh": ENGLISH}
_HUB_ID = re.compile(r"[A-Za-z0-9][\w-]*/\w[\w.-]*", re.ASCII)


def find_model(
    model: PathLike, *, download: bool = True, source: Language | None = None, target: Language | None = None
) -> ModelFolder:
    """Open a model folder, an installed model, a Hugging Face folder or a Hugging Face id.

    The languages matter only when importing a checkpoint that does not name its own.
    """
    name, path = os.fspath(model), _expanded(model)
    if not name.strip():
        raise ZhuyiError("The model's name is empty. Give a model folder, or a name from: zhuyi models list")
    if holds_model(path):
        return ModelFolder(path)
    if is_checkpoint(path):
        from zhuyi.models.store.installer import converted_copy

        return converted_copy(path, source, target)
    if name == BUILTIN_NAME:
        return ModelFolder(BUILTIN)
    if installed := find_installed(name):
        return ModelFolder(installed)
    if not is_hub_id(model):
        raise no_such_model(name)
    if not download:
        raise ZhuyiError(f"{name} is not installed. To download it, run: zhuyi models pull {name}")
    from zhuyi.models.store.installer import install_from_hub

    try:
        return install_from_hub(name, (source, target))
    except ZhuyiError as error:  # it may as well have been meant as a path
        raise ZhuyiError(
            f"There is no folder {name}, so it was taken for a Hugging Face id. {error}"
        ) from None


def _expanded(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for ~name, with no such user)


def is_checkpoint(path: Path) -> bool:
    """Whether `path` is a model in Hugging Face's layout."""
    return (path / "config.json").is_file()


def is_hub_id(model: PathLike) -> bool:
    """`owner/name` is a mistyped path, not an id, where there is a folder called `owner`."""
    return isinstance(model, str) and bool(_HUB_ID.fullmatch(model)) and not Path(model).parent.exists()


def no_such_model(name: str) -> ZhuyiError:
    path = _expanded(name)
    if path.is_dir():
        return ZhuyiError(
            f"The folder {path} holds no model: it has neither Zhuyi's {SETTINGS_FILE} nor Hugging Face's "
            "config.json. Give the folder that holds one of those."
        )
    if path.exists():
        return ZhuyiError(f"{path} is a file, but a model is a folder. Give the folder that holds the model.")
    if path.name != name:
        return ZhuyiError(f"There is no folder {path.absolute()}. Check the model's path.")
    names = ", ".join([BUILTIN_NAME, *(installed_name(model.path) for model in installed_models())])
    return ZhuyiError(
        f"There is no folder or installed model called {name}. Installed: {names}. "
        "A Hugging Face id needs its owner too, as in Helsinki-NLP/opus-mt-en-de."
    )


def find_models(
    model: PathLike | None, source: Language | None, target: Language | None, *, download: bool = True
) -> list[ModelFolder]:
    """One model, or two where the way leads through English. With no `model`, the languages choose."""
    if model is not None:
        return [find_model(model, download=download, source=source, target=target)]
    given = [language for language in (source, target) if language]
    if not given:
        return [ModelFolder(BUILTIN)]
    installed = installed_models()
    if source and target and source.code == target.code and not best_model(installed, source, target):
        raise ZhuyiError(
            f"--from and --to are both {Language(source.code).name}. Give two different languages."
        )
    if all(language.code in _BUILTIN_PARTNER for language in given):
        partner = _BUILTIN_PARTNER[given[0].code]
        return [best_model(installed, source or partner, target or partner) or ModelFolder(BUILTIN)]
    if source is None or target is None:
        return [_only_choice(installed, source, target)]
    if direct := best_model(installed, source, target):
        return [direct]
    route = [*filter(None, (best_model(installed, source, ENGLISH), best_model(installed, ENGLISH, target)))]
    if len(route) < 2:
        if not download:
            raise ZhuyiError(
                f"No installed model translates {source.name} to {target.name}. "
                f"To download one, run: zhuyi models pull --from {source} --to {target}"
            )
        from zhuyi.models.store.opus_mt import install_pair

        route = install_pair(source, target)
    if len(route) > 1:
        notify(
            f"Translating {source.name} to {target.name} through English, with {route[0].settings.name} and "
            f"{route[1].settings.name}, because no installed model does it directly."
        )
    return route


def _only_choice(
    installed: Sequence[ModelFolder], source: Language | None, target: Language | None
) -> ModelFolder:
    """With one language given, the installed models must leave no doubt about the other."""
    pairs = {
        (read.code, written.code): (source or read, target or written)
        for model in installed
        if not model.settings.is_multilingual  # which would always leave one
        for read, written in language_pairs(model.settings, source, target)
    }
    if len(pairs) == 1 and (model := best_model(installed, *pairs.popitem()[1])):
        return model
    missing = "the text is in, with --from" if source is None else "to translate into, with --to"
    raise ZhuyiError(f"Say which language {missing}, so that a model can be chosen.")
