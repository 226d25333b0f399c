"""Installing and removing models. Each is built aside, under a lock, and appears whole or not at all."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction
from zhuyi.models.exporters.ctranslate2_cache import forget_converted
from zhuyi.models.folder import OPTIONAL_FILES, SETTINGS_FILE, WEIGHTS_FILE, ModelFolder, holds_model
from zhuyi.models.importers.checkpoint import Checkpoint
from zhuyi.models.importers.families import IMPORTER_VERSION, convert, files_of
from zhuyi.models.store.catalogue import find_installed, installed_path
from zhuyi.support.caches import built_once, digest, writable_cache
from zhuyi.support.files import rename, scratch_folder
from zhuyi.support.notices import notify
from zhuyi.support.shell import command_line
from zhuyi.text.languages import Language

Languages = tuple[Language | None, Language | None]


def _files(model: ModelFolder) -> set[str]:
    sides = (model.settings.source, model.settings.target)
    return {SETTINGS_FILE, WEIGHTS_FILE, *(name for side in sides for name in (side.model, side.vocabulary))}


def is_whole(path: Path) -> bool:
    try:
        model = ModelFolder(path)
        return bool(model.weights_hash()) and all((path / name).is_file() for name in _files(model))
    except ZhuyiError:
        return False


def _install(destination: Path, build: Callable[[Path], object]) -> ModelFolder:
    """Unless a whole model is there, have `build` write one in a scratch folder, and move it into place."""
    with scratch_folder(destination) as scratch:
        if not is_whole(destination):
            build(scratch / "model")
            if destination.exists():
                rename(destination, scratch / "replaced")
            rename(scratch / "model", destination)
    return ModelFolder(destination)


def install_from_hub(repository: str, languages: Languages = (None, None)) -> ModelFolder:
    """Nothing is downloaded if all of the model is in Hugging Face's cache."""
    from zhuyi.models.store import hub

    def build(model: Path) -> None:
        folder = hub.cached(repository, files_of) or hub.download(
            repository, files_of, model.with_name("hub")
        )
        notify(f"Converting {repository}. This is done once; from then on it works offline.")
        convert(Checkpoint(folder, repository, *languages), model)

    return _install(installed_path(repository), build)


def _origin(folder: Path) -> str:
    """A folder's name; in Hugging Face's cache, where that is a hash, the model's id."""
    cached = re.search(r"models--([^/]+)--([^/]+)/snapshots/\w+$", folder.as_posix())
    return f"{cached[1]}/{cached[2]}" if cached else folder.name


def converted_copy(folder: Path, source: Language | None, target: Language | None) -> ModelFolder:
    """A Hugging Face folder as a model folder, which is cached until one of its files changes."""
    folder = folder.resolve()
    stats = [(file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file()]
    version = digest(IMPORTER_VERSION, *((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats))
    path = writable_cache("imported") / f"{digest(folder)}-{version}"

    def build(model: Path) -> None:
        convert(Checkpoint(folder, _origin(folder), source, target), model)
        notify(f"Converted {folder}. This is done again only if its files change.")
        for outdated in path.parent.glob(f"{digest(folder)}-*"):
            shutil.rmtree(outdated, ignore_errors=True)

    existed, will_do = path.exists(), is_whole(path)
    if will_do and source and target:  # a checkpoint that names no languages was given an earlier request's
        will_do = find_direction(ModelFolder(path).settings, source, target) is not None
    return ModelFolder(built_once(path, build, rebuild=existed and not will_do))


def install_from_folder(folder: Path, name: str | None, languages: Languages) -> ModelFolder:
    """Install a copy of a model folder, or a Hugging Face folder's conversion."""
    folder = folder.resolve()
    name = name or _origin(folder)
    if not re.fullmatch(r"\w[\w. -]*(/\w[\w.-]*)?", name) or name.lower() == "builtin":
        raise ZhuyiError(f"A model cannot be called {name!r}. Give --name, in letters, digits and hyphens.")
    destination = installed_path(name)
    if is_whole(destination):
        raise ZhuyiError(
            f"A model called {name} is installed already. Give this one another --name, "
            f"or first run: zhuyi models remove {command_line(name)}"
        )

    def build(model: Path) -> None:
        if not holds_model(folder):
            convert(Checkpoint(folder, _origin(folder), *languages), model)
            return
        original = ModelFolder(folder)
        original.weights()  # checks them against their hash
        model.mkdir()
        for name in _files(original) | {name for name in OPTIONAL_FILES if (folder / name).is_file()}:
            shutil.copyfile(folder / name, model / name)

    return _install(destination, build)


def remove_installed(names: Sequence[str]) -> None:
    """Only what was pulled can be removed: never the built-in model, nor a folder of the user's."""
    paths = {}
    for name in names:
        if (path := find_installed(name)) is None:
            cause = "is part of Zhuyi" if name == "builtin" else "is not an installed model"
            raise ZhuyiError(f"{name} {cause}, so nothing was removed. For the names, run: zhuyi models list")
        paths[path] = name
    for path, name in paths.items():
        with scratch_folder(path) as scratch:
            with suppress(ZhuyiError):  # a damaged model must be removable too
                forget_converted(ModelFolder(path))
            rename(path, scratch / "removed")  # first out of sight, so that half a model is never found
        notify(f"Removed {name}.")
