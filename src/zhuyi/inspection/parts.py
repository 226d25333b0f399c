"""`zhuyi.load_parts`: a model's network and tokenizer, for those who want to run it themselves."""

from collections.abc import Sequence

from zhuyi.errors import require_extra
from zhuyi.support.files import PathLike
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.translator import load


class ModelParts:
    def __init__(self, one_way: OneWayModel) -> None:
        from zhuyi.inspection.tracing import network_of  # imports torch

        self._one_way = one_way
        self.network = network_of(one_way)
        self.start_id = one_way.model.settings.start_id  # the decoder's first input
        self.target_prefix_ids = one_way.direction.target_prefix_ids  # its next: a language tag, or none
        self.end_id = one_way.model.settings.target.end_id

    def source_ids(self, text: str) -> list[int]:
        """All that the encoder reads: any language tag, the text's tokens and the end token."""
        return self._one_way.source_ids(text)

    def target_text(self, ids: Sequence[int]) -> str:
        """What the decoder's tokens spell, before any of the tidying that translating does."""
        return self._one_way.model.target_tokenizer.decode(ids)


def load_parts(model: PathLike, *, source: str, target: str) -> ModelParts:
    """`model` in float32 on the CPU. The network is the caller's own copy, to hook, alter or train."""
    require_extra("train", "torch", "zhuyi.load_parts")
    translator = load(model, source=source, target=target, engine="torch", precision="float32", device="cpu")
    return ModelParts(translator.route("")[0])
