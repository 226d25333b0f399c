"""What is written must be what SentencePiece reads, and what is read must be what its trainer wrote."""

import pytest
from models.checkpoints import ENGLISH, piece_model, pieces_of
from sentencepiece import SentencePieceProcessor

from zhuyi.models.sentencepiece_file import parsed, unigram_model, with_pieces

PIECES = [("<unk>", 0), ("</s>", 0), ("▁", -3), ("a", -3), ("b", -3), ("ab", -4), ("ba", -7)]


def test_a_written_model_cuts_by_its_scores_and_falls_back_on_bytes():
    pieces = [*PIECES, *((f"<0x{byte:02X}>", 0) for byte in range(256))]
    processor = SentencePieceProcessor(model_proto=unigram_model(pieces, 0, {0, 1}, byte_fallback=True))
    assert processor.encode("ab ba é", out_type=str) == ["▁", "ab", "▁", "b", "a", "▁", "<0xC3>", "<0xA9>"]
    assert processor.unk_id() == 0 and processor.is_control(1)


def character_map(model):
    return parsed(model).normalizer_spec.precompiled_charsmap


def test_a_trained_models_normalisation_carries_over():
    assert character_map(piece_model(ENGLISH, normalization_rule_name="identity")) == b""
    model = unigram_model(PIECES, 0, {1}, character_map(piece_model(ENGLISH)))
    assert SentencePieceProcessor(model_proto=model).encode("ａｂ", out_type=str) == ["▁", "ab"]


@pytest.mark.parametrize("kind", ["unigram", "bpe"])
def test_added_pieces_come_last(kind):
    model = piece_model(ENGLISH, model_type=kind)
    extended = with_pieces(model, ["猫", "é" * 100], -20)
    assert pieces_of(extended) == [*pieces_of(model), "猫", "é" * 100]
    processor = SentencePieceProcessor(model_proto=extended)
    assert processor.get_score(processor.encode("the 猫")[-1]) == -20
    assert parsed(extended).trainer_spec == parsed(model).trainer_spec
    assert with_pieces(model, [], -20) == model
