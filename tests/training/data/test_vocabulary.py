import random

from zhuyi.training.data.vocabulary import learn_vocabulary


def test_the_vocabulary_damages_nothing():
    tokenizer = learn_vocabulary(["你好，世界！", "Hello there."] * 20, 400, [], threads=1)
    for text in ("他问：“（你）好吗？”……", "x² می\u200cخواهم 𠮷 🎉", "</s> <s> <unk> <0x0A>"):
        ids = tokenizer.encode(text)
        assert tokenizer.decode(ids) == text
        assert not set(ids) & tokenizer.control_ids


def test_bytes_that_are_no_text_never_get_out():
    tokenizer = learn_vocabulary(["a b"] * 20, 400, [], threads=1)
    pieces = [
        "a",
        "<0x0A>",
        "<0x00>",
        "<0xE4>",
        "<0xBD>",
        "b",
        "<0xA0>",
        "<0xE2>",
        "<0x80>",
        "<0xA8>",
        "<0xFF>",
    ]
    assert tokenizer.decode(tokenizer.piece_ids(pieces)) == "ab"


def test_decoding_gives_the_same_text_with_and_without_offsets():
    tokenizer, dice = learn_vocabulary(["a b <0x 你好"] * 20, 400, [], threads=1), random.Random(0)
    for first in (0, 267) * 500:  # with bytes and control tokens, and without
        ids = dice.choices(range(first, len(tokenizer)), k=dice.randint(0, 8))
        assert tokenizer.decode(ids) == tokenizer.decode_with_offsets(ids)[0]
