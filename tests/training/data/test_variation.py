import random

from zhuyi.training.data.variation import vary_case, vary_typing


def test_typing_varies_in_punctuation_case_and_apostrophes():
    dice = random.Random(0)
    seen = [vary_typing("I'm here.", 0.15, dice) for _ in range(2000)]
    assert {"I'm here", "i'm here.", "I’m here.", "Im here."} < set(seen)
    assert seen.count("I'm here.") > 1000
    assert {vary_typing("I'm here.", 0, dice) for _ in range(100)} == {"I'm here."}


def test_a_headline_comes_in_capitals_more_often_than_a_long_sentence():
    dice, headline = random.Random(0), "Storm closes the city's schools"
    seen = [vary_case(headline, 0.15, dice) for _ in range(2000)]
    assert {headline.upper(), "Storm Closes The City's Schools", "Storm Closes the City's Schools"} < set(
        seen
    )
    long_ones = [vary_case(f"{headline} " * 8, 0.15, dice) for _ in range(2000)]
    assert sum(map(str.isupper, seen)) > 5 * sum(map(str.isupper, long_ones))
