"""Reading and writing a serialised SentencePiece model, for what its processor and trainer do not offer."""

import base64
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


def from_tokenizer_json(described: dict[str, Any]) -> bytes:
    """The SentencePiece model that a tokenizer.json was made from."""
    model, normaliser = described["model"], described["normalizer"] or {}
    steps = normaliser.get("normalizers", [normaliser])
    rules = next((step["precompiled_charsmap"] for step in steps if step.get("type") == "Precompiled"), "")
    kind = model.get("type", "Unigram")
    if kind == "BPE":  # SentencePiece makes the merge whose result has the highest score
        merged = ["".join(pair.split(" ") if isinstance(pair, str) else pair) for pair in model["merges"]]
        scores = {piece: -rank for rank, piece in reversed(list(enumerate(merged)))}
        spelled = sorted(model["vocab"], key=model["vocab"].get)
        pieces = [(piece, scores.get(piece, -len(merged))) for piece in spelled]
        unknown_id = spelled.index(model["unk_token"])
    elif kind == "Unigram":
        pieces = model["vocab"]
        # `transformers` saves every T5's unk_id as 2, which is MADLAD's end token.
        unknown_id = next(
            (index for index, (piece, _) in enumerate(pieces) if piece == "<unk>"), model["unk_id"]
        )
    else:
        raise ValueError(f"it is a {kind} tokenizer, which SentencePiece cannot follow")
    special = {token["id"] for token in described["added_tokens"] if token["special"]}
    has_bytes = bool(model.get("byte_fallback"))
    made = parsed(
        unigram_model(pieces, unknown_id, special, base64.b64decode(rules or ""), byte_fallback=has_bytes)
    )
    if kind == "BPE":
        made.trainer_spec.model_type = made.trainer_spec.BPE
    return bytes(made.SerializeToString())


def with_pieces(model: bytes, pieces: list[str], score: float) -> bytes:
    """`model` with `pieces` after its own, which keep their ids."""
    added = parsed()
    for piece in pieces:
        added.pieces.add(piece=piece, score=score)
    return model + bytes(added.SerializeToString())  # protobuf reads two messages in a row as one
