"""Inline markup goes where its words went."""

from zhuyi.text.markup import Close, Open


def test_tags_follow_their_words(toy):
    segment = (Open(1), "red ", Open(2), "cat", Close(2), Close(1), " sees ", Open(3), "fish", Close(3), ".")
    (result,) = toy.translate_segments([segment])
    assert result.content == (
        *(Open(3), "ika", Close(3), " kite "),
        *(Open(1), Open(2), "kati", Close(2), " ruba", Close(1), "."),
    )
