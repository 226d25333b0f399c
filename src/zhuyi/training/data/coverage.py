"""How much of the user's text a model's tokenizers can spell, and new pieces for the rest."""

import math
from collections import Counter
from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

from zhuyi.corpus.pairs import counted
from zhuyi.models.folder import ModelFolder
from zhuyi.models.sentencepiece_file import with_pieces
from zhuyi.support.notices import notify
from zhuyi.text.tokenizer import Tokenizer
from zhuyi.text.wordpiece import WordPiece
from zhuyi.training.data.loading import Data

# A tokenizer with byte fallback can spell anything, so only a character that recurs is worth a new piece.
_LEAST_COUNT_WITH_BYTES = 3
_RARE = -20  # a new piece's log-probability


def cover(model: ModelFolder, data: Data) -> tuple[Tokenizer, Tokenizer]:
    """The model's tokenizers, extended by the characters that they lack. Old pieces keep their ids."""
    sources, targets = data.texts(0), data.texts(1)
    old = model.source_tokenizer, model.target_tokenizer
    texts = [sources + targets] * 2 if data.ways == 2 else [sources, targets]
    extensions = [_extension(tokenizer, side) for tokenizer, side in zip(old, texts, strict=True)]
    for side, (_, pieces, share) in zip(("source", "target"), extensions, strict=True):
        added = f" Added {counted(len(pieces), 'piece')}, such as {' '.join(pieces[:8])}" if pieces else ""
        at_least = math.floor(share * 1e4) / 1e4  # 100% only where nothing is missing
        notify(f"The tokenizer covers {at_least:.2%} of the {side} text's characters.{added}")

    (source_characters, source_pieces, _), (target_characters, target_pieces, _) = extensions
    settings = model.settings
    if settings.source.model == settings.target.model:
        source_characters = target_characters = source_characters + target_characters
    if settings.architecture.share_embeddings or settings.source.vocabulary == settings.target.vocabulary:
        source_pieces = target_pieces = source_pieces + target_pieces
    reader = _extended(old[0], source_characters, source_pieces)
    return reader, _extended(old[1], target_characters, target_pieces)


def _extension(tokenizer: Tokenizer, texts: Sequence[str]) -> tuple[list[str], list[str], float]:
    """The characters that SentencePiece lacks, the pieces that the id table lacks, and the share covered."""
    if isinstance(tokenizer, WordPiece):  # a pretrained encoder's, which stays as it is
        ids = [index for encoded in tokenizer.encode_many(texts) for index in encoded]
        return [], [], 1 - ids.count(tokenizer.unknown_id) / max(1, len(ids))
    processor = SentencePieceProcessor(model_proto=tokenizer.model)
    counts = Counter("".join(map(processor.normalize, texts)))
    unknown = [
        character for character, _ in counts.most_common() if processor.is_unknown(processor[character])
    ]
    least = _LEAST_COUNT_WITH_BYTES if processor.is_byte(processor["<0x00>"]) else 1
    characters = [character for character in unknown if counts[character] >= least]
    # Marian's id table is not SentencePiece's own, and may lack what that has, or the reverse.
    extended = SentencePieceProcessor(model_proto=with_pieces(tokenizer.model, characters, _RARE))
    used = Counter(piece for pieces in extended.encode(list(texts), out_type=str) for piece in pieces)
    numbered = set(tokenizer.pieces)
    pieces = [piece for piece, _ in used.most_common() if piece not in numbered]
    missed = sum(len(piece) * used[piece] for piece in pieces)
    missed += sum(counts[character] for character in unknown if counts[character] < least)
    return characters, pieces, 1 - missed / counts.total()


def _extended(tokenizer: Tokenizer, characters: list[str], pieces: list[str]) -> Tokenizer:
    model = with_pieces(tokenizer.model, list(dict.fromkeys(characters)), _RARE)
    table = [*tokenizer.pieces, *dict.fromkeys(pieces)]
    return type(tokenizer)(model, table, tokenizer.unknown_id, tokenizer.control_ids)
