"""BERT's WordPiece, behind the same face as SentencePiece."""

from collections.abc import Sequence
from typing import Any

from zhuyi.errors import require_extra
from zhuyi.text.chinese import HAN
from zhuyi.text.tokenizer import WORD_START, Offsets, Tokenizer


def our_spelling(piece: str) -> str:
    """WordPiece marks the pieces that continue a word, and SentencePiece those that begin one."""
    if piece.startswith("##") and piece != "##":
        return piece[2:]
    return piece if HAN.match(piece) or not piece[:1].isalnum() else WORD_START + piece


class WordPiece(Tokenizer):
    """Its `model` is a `tokenizer.json` with no special tokens, so that no text can pass for one."""

    def _open(self) -> Any:
        require_extra("train", "tokenizers", "A BERT encoder")
        import tokenizers

        return tokenizers.Tokenizer.from_buffer(self.model)

    def encode(self, text: str) -> list[int]:
        return self.encode_with_offsets(text)[0]

    def encode_many(self, texts: Sequence[str], threads: int = 1) -> list[list[int]]:
        return list(map(self.encode, texts))

    def encode_with_offsets(self, text: str) -> tuple[list[int], Offsets]:
        encoded = self._processor.encode(text)
        return encoded.ids, encoded.offsets

    def knows(self, text: str) -> bool:
        return self.unknown_id not in self.encode(text)
