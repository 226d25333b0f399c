"""Text to token ids and back: SentencePiece cuts the pieces, and a table of the model's own numbers them."""

import codecs
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

from sentencepiece import SentencePieceProcessor

WORD_START = "\u2581"  # SentencePiece's sign for "a space comes first"

Offsets = list[tuple[int, int]]  # each token's [start, end) in characters

_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
# A model can spell anything in bytes. Nothing that ends a line, or that XML forbids, may get out.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffd-\uffff]")


class Tokenizer:
    """One side's vocabulary. Text never encodes to one of `control_ids`, and they decode to nothing."""

    def __init__(
        self, model: bytes, pieces: Sequence[str], unknown_id: int, control_ids: Collection[int]
    ) -> None:
        self.model = model  # a serialised SentencePiece model
        self.pieces = pieces  # by id
        self.unknown_id = unknown_id
        self.control_ids = frozenset({unknown_id, *control_ids})
        self._processor = self._open()
        self._ids = {piece: index for index, piece in enumerate(pieces) if index not in self.control_ids}

    def _open(self) -> Any:
        return SentencePieceProcessor(model_proto=self.model)

    @cached_property
    def _numbers_alike(self) -> bool:
        """Whether the table is SentencePiece's own, as it is in a model trained here."""
        processor = self._processor
        is_never_text = all(
            processor.is_control(i) or i == processor.unk_id() for i in self.control_ids if i < len(processor)
        )
        return is_never_text and processor.id_to_piece(list(range(len(processor)))) == list(self.pieces)

    def __len__(self) -> int:
        return len(self.pieces)

    def encode(self, text: str) -> list[int]:
        return self.piece_ids(self._processor.encode_as_pieces(text))

    def encode_many(self, texts: Sequence[str], threads: int = 1) -> list[list[int]]:
        if len(texts) > 1000 and self._numbers_alike:
            ids: list[list[int]] = self._processor.encode(list(texts), num_threads=threads)
            return ids
        cut = self._processor.encode(list(texts), out_type=str, num_threads=threads) if texts else []
        return [self.piece_ids(pieces) for pieces in cut]

    def encode_with_offsets(self, text: str) -> tuple[list[int], Offsets]:
        encoded = self._processor.encode_as_offset_mapping(text)
        return self.piece_ids(encoded["pieces"]), encoded["offsets"]

    def piece_ids(self, pieces: Iterable[str]) -> list[int]:
        ids, unknown = self._ids, self.unknown_id
        return [ids.get(piece, unknown) for piece in pieces]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self.pieces[index] for index in ids if index not in self.control_ids]
        text = "".join(pieces).replace(WORD_START, " ")
        is_plain = "<0x" not in text and "  " not in text and not _UNWRITABLE.search(text)
        return text.strip(" ") if is_plain else self.decode_with_offsets(ids)[0]

    def decode_with_offsets(self, ids: Iterable[int]) -> tuple[str, Offsets]:
        """The text, with single spaces and none at its ends. Broken UTF-8 is dropped."""
        utf8 = codecs.getincrementaldecoder("utf-8")("ignore")
        text, offsets = "", []
        for index in ids:
            piece = "" if index in self.control_ids else self.pieces[index]
            if byte := _BYTE_PIECE.fullmatch(piece):
                piece = utf8.decode(bytes.fromhex(byte[1]))
            else:
                utf8.reset()
            piece = _UNWRITABLE.sub("", piece.replace(WORD_START, " "))
            if not text or text[-1] == " ":
                piece = piece.lstrip(" ")
            offsets.append((len(text), len(text) + len(piece)))
            text += piece
        if text.endswith(" "):
            text = text.rstrip(" ")
            offsets = [(min(start, len(text)), min(end, len(text))) for start, end in offsets]
        return text, offsets

    def knows(self, text: str) -> bool:
        """Whether `text` is spelled wholly in learned pieces, with no unknown token and no raw bytes."""
        pieces = self._processor.encode_as_pieces(text)
        return all(piece in self._ids and not _BYTE_PIECE.fullmatch(piece) for piece in pieces)
