"""Zhuyi: the Transformer of "Attention Is All You Need" as a complete translation tool.

The names are imported when first used, so that translating never pays for torch.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from zhuyi.corpus.pairs import ReadOptions as ReadOptions
    from zhuyi.errors import ZhuyiError as ZhuyiError
    from zhuyi.evaluation import evaluate as evaluate
    from zhuyi.inspection import inspect as inspect
    from zhuyi.inspection import load_parts as load_parts
    from zhuyi.training.train import train as train
    from zhuyi.translation import Translation as Translation
    from zhuyi.translation import Translator as Translator
    from zhuyi.translation import load as load

_HOMES = {
    "ReadOptions": "zhuyi.corpus.pairs",
    "Translation": "zhuyi.translation",
    "Translator": "zhuyi.translation",
    "ZhuyiError": "zhuyi.errors",
    "evaluate": "zhuyi.evaluation",
    "inspect": "zhuyi.inspection",
    "load": "zhuyi.translation",
    "load_parts": "zhuyi.inspection",
    "train": "zhuyi.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'zhuyi' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
