"""Whole texts, cut into sentences."""

SOURCE = "red cat sees fish."
TARGET = "ika kite kati ruba."


def test_repeated_sentences_are_translated_once(toy, decoded):
    lines = [f"{SOURCE}  {SOURCE}\n"] * 500
    assert {result.text for result in toy.translate_lines(lines)} == {f"{TARGET}  {TARGET}\n"}
    assert len(decoded) == 1


def test_unsplit_lines_keep_their_bullets_and_tabs(toy):
    whole_lines = toy.with_options(split_sentences=False)
    assert whole_lines.translate(f"- {SOURCE}\t{SOURCE}") == f"- {TARGET}\t{TARGET}"
