"""A way to watch, or alter, the numbers inside one call of the network."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Observer:
    """Calls `callback(name, tensor)` at each stage; a tensor that it returns takes the original's place.

    Names are paths such as `decoder.1.cross_attention.weights`.
    """

    callback: Callable[[str, Tensor], Tensor | None] | None = None
    path: str = ""

    def within(self, part: str | int) -> "Observer":
        return Observer(self.callback, f"{self.path}{part}.") if self.callback else self

    def __call__(self, name: str, tensor: Tensor) -> Tensor:
        replacement = self.callback(self.path + name, tensor) if self.callback else None
        return tensor if replacement is None else replacement


UNOBSERVED = Observer()
