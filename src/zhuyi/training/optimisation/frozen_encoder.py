"""A frozen encoder always says the same of a sentence, so on the CPU it is asked only once."""

import torch
from torch import Tensor

from zhuyi.config import Architecture
from zhuyi.nn import Observer, Transformer
from zhuyi.nn.layout import Layout

_MOST_BYTES = 2_000_000_000


class _Remembered(dict[tuple[int, ...], Tensor]):
    """States [length, D] by the sentence's ids. The network and its running average share them."""

    size = 0

    def __deepcopy__(self, memo: object) -> "_Remembered":
        return self


class RememberingTransformer(Transformer):
    def __init__(self, config: Architecture) -> None:
        super().__init__(config)
        self._remembered = _Remembered()

    def read(self, source: Tensor, is_real: Tensor, layout: Layout, observer: Observer) -> Tensor:
        lengths = is_real.sum(1).tolist()
        sentences = [tuple(ids[:length]) for ids, length in zip(source.tolist(), lengths, strict=True)]
        known = {sentence: self._remembered.get(sentence) for sentence in sentences}
        if new := [row for row, sentence in enumerate(sentences) if known[sentence] is None]:
            with torch.no_grad():
                states = super().read(source[new], is_real[new], Layout.packed(is_real[new]), observer)
            for row, own in zip(new, torch.split(states, [lengths[row] for row in new]), strict=True):
                known[sentences[row]] = rounded = own.half()  # whether kept or not, so that both agree
                if self._remembered.size < _MOST_BYTES:
                    self._remembered[sentences[row]] = rounded
                    self._remembered.size += rounded.nbytes
        packed = torch.cat([known[sentence].float() for sentence in sentences])  # type: ignore[union-attr]
        return layout.pack(Layout.packed(is_real).pad(packed))
