"""Installing and removing models. Each is built aside, under a lock, and appears whole or not at all."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

from filelock import FileLock, Timeout

from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction
from zhuyi.models.exporters.ctranslate2_cache import forget_converted
from zhuyi.models.folder import CARD_FILE, SETTINGS_FILE, WEIGHTS_FILE, ModelFolder, holds_model
from zhuyi.models.importers.checkpoint import CONFIG_FILE, Checkpoint
from zhuyi.models.importers.families import IMPORTER_VERSION, adapter_for, convert, gather_files
from zhuyi.models.store.catalogue import find_installed, installed_path
from zhuyi.support.caches import writable_cache
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language

Languages = tuple[Language | None, Language | None]


@contextmanager
def _workshop(destination: Path) -> Iterator[Path]:
    """An empty hidden folder beside `destination`, which no other process touches meanwhile."""
    scratch = destination.with_name(f".{destination.name}.partial")
    lock = FileLock(destination.with_name(f".{destination.name}.lock"))
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            notify(f"Waiting for another process that is working on {destination}.")
            lock.acquire()
        try:
            shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.release()
    except OSError as error:
        raise ZhuyiError(
            f"Could not write in {destination.parent}: {error.strerror or error}. "
            "Check that the disk has room, or set ZHUYI_HOME to a folder where you may write."
        ) from error


def is_whole(path: Path) -> bool:
    try:
        model = ModelFolder(path)
        sides = (model.settings.source, model.settings.target)
        files = [path / name for side in sides for name in (side.model, side.vocabulary)]
        return bool(model.weights_hash()) and all(map(Path.is_file, files))
    except ZhuyiError:
        return False


def _build_once(
    destination: Path,
    build: Callable[[Path, Path], object],
    will_do: Callable[[Path], bool] = is_whole,
) -> ModelFolder:
    """Unless the model there will do, have `build(model, scratch)` write one, and move it into place."""
    with _workshop(destination) as scratch:
        if not will_do(destination):
            build(scratch / "model", scratch)
            if destination.exists():
                destination.rename(scratch / "replaced")
            (scratch / "model").rename(destination)
    return ModelFolder(destination)


def pull_model(repository: str, languages: Languages = (None, None)) -> ModelFolder:
    """Install a model from the hub, or from Hugging Face's cache if all of it is there."""
    from zhuyi.models.store import hub

    def build(model: Path, scratch: Path) -> None:
        snapshot = hub.cached_snapshot(repository)
        checkpoint = Checkpoint(snapshot or scratch, repository, *languages)
        if snapshot is None or gather_files(checkpoint, checkpoint.has):
            checkpoint = Checkpoint(scratch, repository, *languages)
            download(checkpoint)
        notify(f"Converting {repository}. This is done once; from then on it works offline.")
        convert(checkpoint, model)

    return _build_once(installed_path(repository), build)


def download(checkpoint: Checkpoint, reader: Callable[[Checkpoint], ModuleType] = adapter_for) -> None:
    from zhuyi.models.store import hub

    repository = hub.Repository(checkpoint.origin)

    def obtain(name: str) -> bool:
        try:
            repository.download(name, checkpoint.path / name)
        except hub.NotServed:
            (checkpoint.path / name).unlink()
            return False
        return True

    repository.download(CONFIG_FILE, checkpoint.path / CONFIG_FILE)
    notify(f"Downloading {repository.name} from {hub.server_name()}.")
    if lacking := gather_files(checkpoint, obtain, reader):
        raise ZhuyiError(f"{hub.server_name()} has no {lacking} for {repository.name}. {hub.OTHER_ROUTES}")


def _origin(folder: Path) -> str:
    """A folder's name; in Hugging Face's cache, where that is a hash, the model's id."""
    cached = re.search(r"models--([^/]+)--([^/]+)/snapshots/\w+$", folder.as_posix())
    return f"{cached[1]}/{cached[2]}" if cached else folder.name


def import_local(folder: Path, languages: Languages = (None, None)) -> ModelFolder:
    """A Hugging Face folder's converted copy, which is cached until one of its files changes."""
    folder = folder.resolve()
    stats = [(file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file()]
    state = [IMPORTER_VERSION, *((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)]
    place, version = (hashlib.sha256(ascii(key).encode()).hexdigest()[:16] for key in (str(folder), state))
    destination = writable_cache("imported") / f"{place}-{version}"

    def is_current(path: Path) -> bool:
        # A checkpoint that names no languages was given those of an earlier request.
        source, target = languages
        return is_whole(path) and (
            not source or not target or bool(find_direction(ModelFolder(path).settings, source, target))
        )

    if is_current(destination):
        return ModelFolder(destination)

    def build(model: Path, _: Path) -> None:
        convert(Checkpoint(folder, _origin(folder), *languages), model)
        notify(f"Converted {folder}. This is done again only if its files change.")
        for outdated in destination.parent.glob(f"{place}-*"):
            shutil.rmtree(outdated, ignore_errors=True)

    return _build_once(destination, build, is_current)


def install_local(folder: Path, name: str | None, languages: Languages) -> ModelFolder:
    """Install a copy of a model folder, or a Hugging Face folder's conversion."""
    folder = folder.resolve()
    name = name or _origin(folder)
    if not re.fullmatch(r"\w[\w. -]*(/\w[\w.-]*)?", name) or name.lower() == "builtin":
        raise ZhuyiError(f"A model cannot be called {name!r}. Give --name, in letters, digits and hyphens.")
    destination = installed_path(name)
    if is_whole(destination):
        raise ZhuyiError(
            f"A model called {name} is installed already. Give this one another --name, "
            f"or first run: zhuyi models remove {name}"
        )

    def build(model: Path, _: Path) -> None:
        if not holds_model(folder):
            convert(Checkpoint(folder, _origin(folder), *languages), model)
            return
        original = ModelFolder(folder)
        original.weights()  # checks them against their hash
        sides = (original.settings.source, original.settings.target)
        names = {
            SETTINGS_FILE,
            WEIGHTS_FILE,
            *(name for side in sides for name in (side.model, side.vocabulary)),
        }
        model.mkdir()
        for name in names | ({CARD_FILE} if (folder / CARD_FILE).is_file() else set()):
            shutil.copyfile(folder / name, model / name)

    return _build_once(destination, build)


def remove_installed(names: Sequence[str]) -> None:
    """Only what was pulled can be removed: never the built-in model, nor a folder of the user's."""
    paths = {}
    for name in names:
        if (path := find_installed(name)) is None:
            cause = "is part of Zhuyi" if name == "builtin" else "is not an installed model"
            raise ZhuyiError(f"{name} {cause}, so nothing was removed. For the names, run: zhuyi models list")
        paths[path] = name
    for path, name in paths.items():
        with _workshop(path) as scratch:
            with suppress(ZhuyiError):  # a damaged model must be removable too
                forget_converted(ModelFolder(path))
            path.rename(scratch / "removed")  # first out of sight, so that half a model is never found
        notify(f"Removed {name}.")
