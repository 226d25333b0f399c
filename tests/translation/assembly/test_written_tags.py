"""Markup in plain text, on the toy model, which turns each word into a known one and reverses their order."""

import pytest

from zhuyi.text.languages import parse_language
from zhuyi.translation.assembly.written_tags import TaggedText, markup_spans
from zhuyi.translation.results import Sentence, Translation

SOURCE = "red cat sees fish."
TARGET = "ika kite kati ruba."


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<g0>", "</g0>"),
        ("<color=#ff0000>", "</color>"),
        ("<Bold>", "</>"),
        ("[i]", "[/i]"),
        ("[url=https://a.org/x]", "[/url]"),
        ("{color=#f00}", "{/color}"),
        ("§c§l", "§r"),
        ("\\C[2]", "\\C[0]"),
        ("**", "**"),
        ("[", "](../book/intro)"),
        ("`", " <https://a.org/h>`_"),
        ("[[Help:Cats|", "]]"),
        ("<b>[i]", "[/i]</b>"),
    ],
)
def test_a_pair_stays_round_its_words(toy, opening, closing):
    result = toy.translate_detailed(f"{opening}red cat{closing} sees fish.")
    assert (result.text, result.warnings) == (f"ika kite {opening}kati ruba{closing}.", ())


def test_a_pair_may_hold_several_sentences(toy):
    result = toy.translate_detailed(f"<b>{SOURCE} {SOURCE}</b> {SOURCE}")
    assert result.text == f"<b>{TARGET} {TARGET}</b> {TARGET}"
    assert [sentence.text for sentence in result.sentences] == [f"<b>{TARGET}", f"{TARGET}</b>", TARGET]


@pytest.mark.parametrize(
    "template",
    ["{} [7].", "{}¹.", "{}【3】.", "{}.[7][8] {}.", "{} [@lee, p. 3].", '[gallery ids="1,2"] {}.'],
)
def test_a_citation_or_shortcode_is_no_word_of_the_sentence(toy, template):
    assert toy.translate(template.replace("{}", SOURCE[:-1])) == template.replace("{}", TARGET[:-1])


def test_a_pair_that_is_left_without_words_is_reported():
    tagged = TaggedText(source := "<b>red</b> cat.", markup_spans(source))
    sentence = Sentence(tagged.text, "...", (0, len(tagged.text)), (0, 3), 0)
    english = parse_language("en")
    result = tagged.restored(Translation(tagged.text, "...", english, english, (sentence,)), None)
    assert [warning.kind for warning in result.warnings] == ["placement"]


def test_the_memory_keeps_its_own_markup(toy):
    remembering = toy.with_options(memory={"<b>red</b> cat.": "Katze, <b>rot</b>."})
    assert (
        remembering.translate(f"<b>red</b>\xa0cat. <i>{SOURCE}</i>") == f"Katze, <b>rot</b>. <i>{TARGET}</i>"
    )
