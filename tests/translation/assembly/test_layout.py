"""A text keeps its own ending."""

TARGET = "ika kite kati ruba."


def test_a_label_in_a_document_gains_no_full_stop(toy):
    assert toy.translate("red cat sees fish") == TARGET
    assert toy.translate_segments([("red cat sees fish",)])[0].content == ("ika kite kati ruba",)


def test_a_colon_an_ellipsis_and_quoted_spans_are_kept(toy):
    assert toy.translate(["red cat sees fish:", "red cat sees fish..."]) == [f"{TARGET[:-1]}:", f"{TARGET}.."]
    assert toy.translate("red '%s' sees fish.") == "ika kite '%s' ruba."
