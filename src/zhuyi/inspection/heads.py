"""How attention heads are named: a kind, a layer and a head, both counted from 0."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from zhuyi.config import Architecture
from zhuyi.errors import ZhuyiError

KIND_NAMES = {
    "encoder": "encoder self-attention",
    "decoder": "masked decoder self-attention",
    "cross": "cross-attention",
}


class Head(NamedTuple):
    kind: str
    layer: int
    head: int


def sublayer_path(kind: str, layer: int) -> str:
    """What the names of this attention's tensors begin with."""
    stack = "encoder" if kind == "encoder" else "decoder"
    return f"{stack}.{layer}.{'cross' if kind == 'cross' else 'self'}_attention"


def layers_and_heads(kind: object, architecture: Architecture, *, needed: bool = True) -> tuple[int, int]:
    if not isinstance(kind, str) or kind not in KIND_NAMES:
        raise ZhuyiError(f"There is no kind of attention called {kind!r}. Choose encoder, decoder or cross.")
    layers, heads = architecture.attention_shape(kind)
    if needed and not layers:
        remedy = "Choose cross" if architecture.attention else "Choose a model with attention"
        raise ZhuyiError(f"This model has no {KIND_NAMES[kind]}. {remedy}.")
    return layers, heads


def is_index(value: object, count: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) < count


def checked_head(head: Any, architecture: Architecture) -> Head:
    if isinstance(head, str) or not isinstance(head, Sequence) or len(head) != 3:
        raise ZhuyiError(f"{head!r} names no head. Give its kind, layer and number, as in ('cross', 0, 1).")
    kind, layer, number = head
    layers, heads = layers_and_heads(kind, architecture)
    for name, value, count in (("layer", layer, layers), ("head", number, heads)):
        if not is_index(value, count):
            raise ZhuyiError(
                f"This model's {KIND_NAMES[kind]} has no {name} {value!r}. Choose from 0 to {count - 1}."
            )
    return Head(kind, int(layer), int(number))


def checked_heads(heads: object, architecture: Architecture) -> tuple[Head, ...]:
    if not isinstance(heads, Iterable):
        raise ZhuyiError("disabled_heads must be a list of heads, as in [('cross', 0, 1)].")
    return tuple(dict.fromkeys(checked_head(head, architecture) for head in heads))
