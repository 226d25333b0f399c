"""A pool sends its workers the translator along with every task. Each opens the model only once."""

from collections.abc import Callable
from dataclasses import dataclass

from zhuyi.engines.protocol import Engine
from zhuyi.models.folder import ModelFolder
from zhuyi.support.forks import in_forked_children

Opener = Callable[[ModelFolder], Engine]

_MOST_KEPT = 4
_kept: dict[object, Engine] = {}
in_forked_children(_kept.clear)


@dataclass(frozen=True)
class _Reusing:
    open_engine: Opener

    def __call__(self, model: ModelFolder) -> Engine:
        key = model.weights_hash(), model.settings, repr(self.open_engine)
        engine = _kept.pop(key, None) or self.open_engine(model)
        _kept[key] = engine
        for oldest in list(_kept)[:-_MOST_KEPT]:
            _kept.pop(oldest, None)
        return engine


def reusing(open_engine: Opener) -> Opener:
    return open_engine if isinstance(open_engine, _Reusing) else _Reusing(open_engine)
