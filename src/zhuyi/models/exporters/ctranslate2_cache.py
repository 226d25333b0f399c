"""The converted copies that the fast engine runs. Deleting them loses nothing."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters.ctranslate2_format import CONVERTER_VERSION, Conversion, write_ctranslate2
from zhuyi.models.folder import ModelFolder
from zhuyi.support.caches import built_once, digest, mark_used, writable_cache
from zhuyi.support.files import cache_home

# ctranslate2.specs imports torch wherever it is installed. That takes seconds, and on Windows and Intel
# Macs the two libraries' OpenMP runtimes can abort the process; so it runs in a child with torch hidden.
_CHILD = """
import pickle, sys
from zhuyi.errors import ZhuyiError
sys.modules["torch"] = None
try:
    pickle.load(sys.stdin.buffer)()
except (OSError, ZhuyiError) as error:
    pickle.dump(error, sys.stdout.buffer)
    sys.exit(3)
"""


def converted(model: ModelFolder, quantization: str, *, pruned: bool = False, rebuild: bool = False) -> Path:
    """The folder that holds `model` in CTranslate2's format, each token being named by its id."""
    conversion = Conversion(quantization=quantization, pruned=pruned)
    # What pruning keeps depends on the tokenizers.
    tokenizers = [model.source_tokenizer.model, model.target_tokenizer.model] if pruned else []
    name = f"{_family(model)}-{digest(model.settings, conversion, CONVERTER_VERSION, *tokenizers)[:16]}"
    path = cache_home() / "ctranslate2" / name
    if path.is_dir() and not rebuild:
        mark_used(path)
        return path
    build = partial(convert_without_torch, model, conversion=conversion)
    return built_once(writable_cache("ctranslate2") / name, build, rebuild=rebuild)


def forget_converted(model: ModelFolder) -> None:
    for path in (cache_home() / "ctranslate2").glob(f"{_family(model)}-*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)  # its lock


def _family(model: ModelFolder) -> str:
    """How the names of all copies of these weights begin."""
    return digest(model.weights_hash())[:16]


def convert_without_torch(model: ModelFolder, destination: Path, conversion: Conversion) -> None:
    if "torch" in sys.modules or importlib.util.find_spec("torch") is None or hasattr(sys, "frozen"):
        write_ctranslate2(model, destination, conversion)
        return
    child = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-c", _CHILD],
        input=pickle.dumps(partial(write_ctranslate2, ModelFolder(model.path), destination, conversion)),
        capture_output=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if child.returncode == 3 and child.stdout:
        raise pickle.loads(child.stdout)
    if child.returncode:
        reason = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ZhuyiError(reason or f"Converting {model.path} was cut short. Is there enough memory?")
