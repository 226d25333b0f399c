"""Inline markup goes where its words went."""

from zhuyi.text.markup import Close, Open


def test_tags_follow_their_words(toy):
    segment = (Open(1), "red ", Open(2), "cat", Close(2), Close(1), " sees ", Open(3), "fish", Close(3), ".")
    (result,) = toy.translate_segments([segment])
    assert result.content == (
        *(Open(3), "ika", Close(3), " kite "),
        *(Open(1), Open(2), "kati", Close(2), " ruba", Close(1), "."),
    )


def test_attention_is_asked_only_for_a_sentence_with_a_tag_inside(toy, monkeypatch):
    (model,) = toy.route("")
    answer, aligned = model.answer, []

    def watched(questions, **options):
        aligned.extend(question.text for question in questions if question.aligned)
        return answer(questions, **options)

    monkeypatch.setattr(model, "answer", watched)
    whole, inside = (Open(1), "cat sees fish.", Close(1)), ("\ndog likes ", Open(2), "tree", Close(2), ".")
    (result,) = toy.translate_segments([("bird sees house.\n", *whole, *inside)])
    assert aligned == ["dog likes tree."]
    assert result.content == (
        *("doma kite manu.\n", Open(1), "ika kite kati.", Close(1)),
        *("\n", Open(2), "puna", Close(2), " ama kuri."),
    )
