"""Engines run a model: CTranslate2 for speed, torch for every architecture and as the reference."""

import platform
import sys

from zhuyi.engines.protocol import Engine
from zhuyi.errors import ZhuyiError, require_extra
from zhuyi.models.exporters.ctranslate2_format import setting_in_the_way
from zhuyi.models.folder import ModelFolder
from zhuyi.support.hardware import thread_count


def open_engine(
    model: ModelFolder,
    engine: str = "auto",
    *,
    precision: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    prune: bool = True,
) -> Engine:
    """The named engine; for `auto`, CTranslate2 wherever it can run this model on this device."""
    obstacle = setting_in_the_way(model.settings.architecture)
    if engine == "auto":
        needs_torch = obstacle or device == "mps" or (precision is None and _openmp_may_clash())
        engine = "torch" if needs_torch else "ctranslate2"
    if engine == "torch":
        require_extra("train", "torch", "The torch engine")
        from zhuyi.engines.torch_engine import TorchEngine

        return TorchEngine.open(model, precision or "float32", device, threads, prune)
    if engine != "ctranslate2":
        raise ZhuyiError(f"There is no engine {engine!r}. Choose auto, ctranslate2 or torch.")
    if obstacle:
        raise ZhuyiError(f"CTranslate2 cannot run this model, because of {obstacle}. Use --engine torch.")
    from zhuyi.engines.ctranslate2_engine import CTranslate2Engine

    return CTranslate2Engine(model, precision or "int8", device, thread_count(threads), prune)


def _openmp_may_clash() -> bool:
    """On Windows and Intel Macs, loading CTranslate2's OpenMP runtime beside torch's can abort."""
    intel_mac = sys.platform == "darwin" and platform.machine() == "x86_64"
    return "torch" in sys.modules and (intel_mac or platform.system() == "Windows")
