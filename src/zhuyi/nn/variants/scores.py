"""Score functions other than the dot product: how well a key suits a query (section 3.2.1)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from zhuyi.config import BUILT_IN_SCORES
from zhuyi.errors import ZhuyiError

# Called with the number of heads and d_k. Its module takes queries [B, H, T, d_k] and keys [B, H, S, d_k]
# to scores [B, H, T, S], each of which depends on one query and one key alone.
ScoreFactory = Callable[[int, int], nn.Module]


class AdditiveScore(nn.Module):
    """score(q, k) = v . tanh(q + k), with a v for each head (Bahdanau et al., 2015).

    Their W and U are the projections that made q and k.
    """

    def __init__(self, heads: int, d_k: int) -> None:
        super().__init__()
        self.vector = nn.Parameter(torch.randn(heads, d_k) * d_k**-0.5)

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        hidden = (queries[:, :, :, None] + keys[:, :, None]).tanh_()  # [B, H, T, S, d_k]: hence its cost
        return (hidden.flatten(2, 3) @ self.vector[:, :, None]).view(hidden.shape[:-1])


_factories: dict[str, ScoreFactory] = {"additive": AdditiveScore}


def register_score(name: str, factory: ScoreFactory) -> None:
    """Make `score=name` a setting. A model folder keeps the name and the weights, but never the code."""
    if name in BUILT_IN_SCORES or not name.isidentifier():
        raise ZhuyiError(f"A score cannot be called {name!r}. Choose a plain name that is not built in.")
    _factories[name] = factory


def check_score(name: str) -> None:
    if name not in (*BUILT_IN_SCORES, *_factories):
        raise ZhuyiError(
            f"score = {name} is none of {', '.join(BUILT_IN_SCORES)}. If it is a module of your own, "
            f"call zhuyi.nn.register_score({name!r}, ...) first, from Python."
        )


def make_score(name: str, heads: int, d_k: int) -> nn.Module | None:
    """None for the dot products, which have no weights."""
    check_score(name)
    return _factories[name](heads, d_k) if name in _factories else None
