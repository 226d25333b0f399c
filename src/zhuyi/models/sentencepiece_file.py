"""The few fields of a SentencePiece model that differ from, or are missing in, a `tokenizer.json`.

The file is a protocol buffer (sentencepiece_model.proto): numbered fields, each an integer or bytes.
"""

import re
import struct
from collections.abc import Iterator, Sequence

_PIECES, _TRAINER, _NORMALISER = 1, 2, 3  # fields of the model
_TEXT, _SCORE, _TYPE = 1, 2, 3  # of a piece
_MODEL_TYPE, _BYTE_FALLBACK = 3, 35  # of the trainer's settings
_CHARACTER_MAP = 2  # of the normaliser's
_UNIGRAM, _UNKNOWN_PIECE, _CONTROL_PIECE, _BYTE_PIECE = 1, 2, 3, 6
_INTEGER, _EIGHT_BYTES, _BYTES, _FOUR_BYTES = 0, 1, 2, 5  # how a field is written


def unigram_model(
    pieces: Sequence[tuple[str, float]],
    unknown_id: int,
    control_ids: set[int],
    character_map: bytes = b"",
    *,
    byte_fallback: bool = False,
) -> bytes:
    """A serialised model with these pieces and scores, and SentencePiece's usual handling of spaces."""
    fields = []
    for index, (piece, score) in enumerate(pieces):
        entry = _bytes_field(_TEXT, piece.encode()) + _key(_SCORE, _FOUR_BYTES) + struct.pack("<f", score)
        if index == unknown_id or index in control_ids:
            entry += _key(_TYPE, _INTEGER) + _varint(
                _UNKNOWN_PIECE if index == unknown_id else _CONTROL_PIECE
            )
        elif byte_fallback and re.fullmatch(r"<0x[0-9A-F]{2}>", piece):
            entry += _key(_TYPE, _INTEGER) + _varint(_BYTE_PIECE)
        fields.append(_bytes_field(_PIECES, entry))
    if byte_fallback:
        fields.append(_bytes_field(_TRAINER, _key(_BYTE_FALLBACK, _INTEGER) + _varint(1)))
    return b"".join([*fields, _bytes_field(_NORMALISER, _bytes_field(_CHARACTER_MAP, character_map))])


def character_map(model: bytes) -> bytes:
    """The model's compiled normalisation rules; empty if it has none."""
    return _setting(model, _NORMALISER, _CHARACTER_MAP) or b""


def is_unigram(model: bytes) -> bool:
    return _setting(model, _TRAINER, _MODEL_TYPE) in (None, _varint(_UNIGRAM))


def _setting(model: bytes, section: int, field: int) -> bytes | None:
    return dict(_fields(b"".join(value for number, value in _fields(model) if number == section))).get(field)


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(message):
        key, start = _read_varint(message, position)
        if key & 7 == _INTEGER:
            _, position = _read_varint(message, start)
        elif key & 7 == _BYTES:
            length, start = _read_varint(message, start)
            position = start + length
        else:
            position = start + (8 if key & 7 == _EIGHT_BYTES else 4)
        yield key >> 3, message[start:position]


def _read_varint(message: bytes, start: int) -> tuple[int, int]:
    """Seven bits to a byte, the lowest first; a byte's top bit says that more follow."""
    end = start
    while message[end] & 0x80:
        end += 1
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(message[start : end + 1])), end + 1


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _key(field: int, layout: int) -> bytes:
    return _varint(field << 3 | layout)


def _bytes_field(field: int, content: bytes) -> bytes:
    return _key(field, _BYTES) + _varint(len(content)) + content
