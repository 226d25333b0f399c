"""The converted copies that the fast engine runs. Deleting them loses nothing."""

import atexit
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from zhuyi.errors import ZhuyiError
from zhuyi.files import atomic_folder, cache_home
from zhuyi.models.ctranslate2_format import CONVERTER_VERSION, write_ctranslate2
from zhuyi.models.folder import ModelFolder

_KEEP_UNUSED_SECONDS = 30 * 24 * 3600

# ctranslate2.specs imports torch wherever it is installed. That takes seconds, and on Windows and Intel
# Macs the two libraries' OpenMP runtimes can abort the process; so it runs in a child with torch hidden.
_CHILD = """
import sys
sys.modules["torch"] = None
from zhuyi.models.ctranslate2_cache import convert_as_child
convert_as_child(*sys.argv[1:])
"""


def converted(model: ModelFolder, quantization: str, *, rebuild: bool = False) -> Path:
    """The folder that holds `model` in CTranslate2's format, each token being named by its id."""
    identity = msgspec.json.encode([model.weights_hash(), model.settings, quantization, CONVERTER_VERSION])
    name = hashlib.sha256(identity).hexdigest()[:32]
    path = cache_home() / "ctranslate2" / name
    if path.is_dir() and not rebuild:
        with suppress(OSError):
            os.utime(path)  # marks it as in use
        return path
    from filelock import FileLock

    if not _is_writable(path.parent):
        path = _temporary_cache() / name
    with FileLock(path.parent / "lock"):
        if rebuild:
            shutil.rmtree(path, ignore_errors=True)
        if not path.is_dir():  # another process may have built it while this one waited
            _remove_unused(path.parent)
            with atomic_folder(path) as partial:
                _convert_without_torch(model, partial, quantization)
    return path


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def _temporary_cache() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="zhuyi-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _remove_unused(folder: Path) -> None:
    for entry in folder.iterdir():
        if entry.is_dir() and entry.stat().st_mtime < time.time() - _KEEP_UNUSED_SECONDS:
            shutil.rmtree(entry, ignore_errors=True)


def _convert(model: ModelFolder, destination: Path, quantization: str) -> None:
    config = model.settings.architecture
    source_names = [str(index) for index in range(config.source_vocab_size)]
    target_names = [str(index) for index in range(config.target_vocab_size)]
    write_ctranslate2(model, destination, quantization, source_names, target_names)


def _convert_without_torch(model: ModelFolder, destination: Path, quantization: str) -> None:
    if "torch" in sys.modules or importlib.util.find_spec("torch") is None or hasattr(sys, "frozen"):
        _convert(model, destination, quantization)
        return
    child = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-c", _CHILD, model.path, destination, quantization],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if child.returncode:
        reason = child.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise ZhuyiError(*reason or [f"Converting {model.path} was cut short. Is there enough memory?"])


def convert_as_child(model: str, destination: str, quantization: str) -> None:
    try:
        _convert(ModelFolder(model), Path(destination), quantization)
    except ZhuyiError as error:
        sys.exit(str(error))
