"""Making the model use a term."""

SOURCE = "red cat sees fish."


def test_a_term_takes_the_place_of_its_word(toy):
    result = toy.with_options(glossary={"cat": "Miez"}).translate_detailed(SOURCE)
    assert (result.text, result.warnings) == ("ika kite Miez ruba.", ())


def test_a_term_may_lose_its_digits(toy):
    result = toy.with_options(glossary={"Route 66": "Landweg"}).translate_detailed("red cat sees Route 66.")
    assert (result.text, result.warnings) == ("Landweg kite kati ruba.", ())


def test_a_term_that_the_source_has_twice_is_written_twice(toy):
    text = toy.with_options(glossary={"cat": "kati", "fish": "kati"}).translate(SOURCE)
    assert text == "kati kite kati ruba."
