"""Reading and writing a serialised SentencePiece model, for what its processor and trainer do not offer."""

import re
from collections.abc import Sequence
from typing import Any


def parsed(serialised: bytes = b"") -> Any:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # slow, and translating never needs it

    return ModelProto.FromString(serialised)


def unigram_model(
    pieces: Sequence[tuple[str, float]],
    unknown_id: int,
    control_ids: set[int],
    character_map: bytes = b"",
    *,
    byte_fallback: bool = False,
) -> bytes:
    """A serialised model with these pieces and scores, and SentencePiece's usual handling of spaces."""
    model = parsed()
    for index, (piece, score) in enumerate(pieces):
        entry = model.pieces.add(piece=piece, score=score)
        if index == unknown_id:
            entry.type = entry.UNKNOWN
        elif index in control_ids:
            entry.type = entry.CONTROL
        elif byte_fallback and re.fullmatch(r"<0x[0-9A-F]{2}>", piece):
            entry.type = entry.BYTE
    if byte_fallback:
        model.trainer_spec.byte_fallback = True
    model.normalizer_spec.precompiled_charsmap = character_map
    return bytes(model.SerializeToString())


def with_pieces(model: bytes, pieces: list[str], score: float) -> bytes:
    """`model` with `pieces` after its own, which keep their ids."""
    added = parsed()
    for piece in pieces:
        added.pieces.add(piece=piece, score=score)
    return model + bytes(added.SerializeToString())  # protobuf reads two messages in a row as one
