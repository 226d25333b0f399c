"""The converted copies that the fast engine runs. Deleting them loses nothing."""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters.ctranslate2_format import CONVERTER_VERSION, Conversion, write_ctranslate2
from zhuyi.models.folder import ModelFolder
from zhuyi.support.caches import built_once, mark_used, writable_cache
from zhuyi.support.files import cache_home

# ctranslate2.specs imports torch wherever it is installed. That takes seconds, and on Windows and Intel
# Macs the two libraries' OpenMP runtimes can abort the process; so it runs in a child with torch hidden.
_CHILD = """
import sys
sys.modules["torch"] = None
from zhuyi.models.exporters.ctranslate2_cache import convert_as_child
convert_as_child(*sys.argv[1:])
"""


def converted(model: ModelFolder, quantization: str, *, pruned: bool = False, rebuild: bool = False) -> Path:
    """The folder that holds `model` in CTranslate2's format, each token being named by its id."""
    conversion = Conversion(quantization=quantization, pruned=pruned)
    # What pruning keeps depends on the tokenizers.
    tokenizers = [model.source_tokenizer.model, model.target_tokenizer.model] if pruned else []
    identity = msgspec.msgpack.encode([model.settings, conversion, tokenizers, CONVERTER_VERSION])
    name = f"{_family(model)}-{hashlib.sha256(identity).hexdigest()[:16]}"
    path = cache_home() / "ctranslate2" / name
    if path.is_dir() and not rebuild:
        mark_used(path)
        return path
    return built_once(
        writable_cache("ctranslate2") / name,
        lambda folder: convert_without_torch(model, folder, conversion),
        rebuild=rebuild,
    )


def forget_converted(model: ModelFolder) -> None:
    for path in (cache_home() / "ctranslate2").glob(f"{_family(model)}-*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)  # its lock


def _family(model: ModelFolder) -> str:
    """How the names of all copies of these weights begin."""
    return hashlib.sha256(model.weights_hash().encode()).hexdigest()[:16]


def convert_without_torch(model: ModelFolder, destination: Path, conversion: Conversion) -> None:
    if "torch" in sys.modules or importlib.util.find_spec("torch") is None or hasattr(sys, "frozen"):
        write_ctranslate2(model, destination, conversion)
        return
    described = msgspec.json.encode(conversion).decode()
    child = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-c", _CHILD, model.path, destination, described],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if child.returncode:
        reason = child.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise ZhuyiError(*reason or [f"Converting {model.path} was cut short. Is there enough memory?"])


def convert_as_child(model: str, destination: str, conversion: str) -> None:
    try:
        write_ctranslate2(
            ModelFolder(model), Path(destination), msgspec.json.decode(conversion, type=Conversion)
        )
    except ZhuyiError as error:
        sys.exit(str(error))
