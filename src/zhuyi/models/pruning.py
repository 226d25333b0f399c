"""Which rows of the output layer a model can do without.

Where both languages' pieces share one table, up to half of the rows that are scored at every step are pieces
of the source language. No training target held them, so the model never learned to write them. A model
trained here records which those are, for each direction. For OPUS-MT, its two tokenizers tell.
"""

from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

from zhuyi.models.folder import ModelFolder
from zhuyi.models.settings import ModelSettings


class Recorded:
    """The tokens that each direction writes, for a model whose settings have them."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._by_way = [frozenset(direction.written_ids) for direction in settings.directions]

    def enough_for(self, source: Sequence[int], prefix: Sequence[int]) -> frozenset[int] | None:
        """The only tokens that this search needs. None: the whole layer."""
        way = self._settings.way_of(source)
        return None if way is None or prefix else self._by_way[way]


def can_prune(settings: ModelSettings) -> bool:
    """Whether two SentencePiece models share one table of ids."""
    return settings.source.model != settings.target.model and settings.architecture.share_embeddings


def writable_ids(model: ModelFolder) -> list[int]:
    """Every id that the target's tokenizer can yield, from any text, and the control tokens."""
    tokenizer = model.target_tokenizer
    source_pieces, target_pieces = _own_pieces(model.source_tokenizer.model), _own_pieces(tokenizer.model)

    def is_writable(piece: str) -> bool:
        # SentencePiece hands back a run of characters that it doesn't know as one piece, and the table may
        # have that: it is how zh-en writes X and é, and quotes a Chinese word.
        is_unknown_run = target_pieces.isdisjoint(piece)
        return piece in target_pieces or is_unknown_run or piece not in source_pieces

    needed = {model.settings.start_id, model.settings.target.end_id, *tokenizer.control_ids}
    return [index for index, piece in enumerate(tokenizer.pieces) if index in needed or is_writable(piece)]


def _own_pieces(model: bytes) -> set[str]:
    processor = SentencePieceProcessor(model_proto=model)
    return set(processor.id_to_piece(list(range(len(processor)))))
