"""Which words came from which."""

SOURCE = "red cat sees fish."


def test_the_alignment_links_each_word_to_its_source(toy):
    (sentence,) = toy.translate_detailed(f"  {SOURCE}", alignment=True).sentences
    alignment = sentence.alignment
    origins = [sentence.source[slice(*alignment.source[row.argmax()])] for row in alignment.weights]
    assert origins[:4] == ["fish", "sees", "cat", "red"]
