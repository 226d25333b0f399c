import html
import re

import pytest
from documents.stand_ins import (
    HOSTILE,
    Rewriter,
    Shuffler,
    segments_of,
    translate,
    upper,
    warnings_of,
    writing,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.documents import translate_bytes
from zhuyi.errors import ZhuyiError


def srt(*texts, step=2):
    cues = (
        f"{index + 1}\n00:00:{index * step:02},000 --> 00:00:{index * step + 2:02},000\n{text}\n"
        for index, text in enumerate(texts)
    )
    return "\n".join(cues)


def vtt(*texts):
    return "WEBVTT\n\n" + srt(*texts).replace(",000", ".000")


def cue_texts(text):
    return [block.split("\n", 2)[2].rstrip("\n") for block in text.split("\n\n") if "-->" in block]


def test_a_sentence_over_cues_is_translated_whole_and_shared_out():
    source = srt("If it rains\ntomorrow,", "<i>we stay at home.</i>", "Good.")
    assert segments_of(source, "a.srt") == ["If it rains tomorrow, we stay at home.", "Good."]
    words = {"If it rains tomorrow, we stay at home.": "如果明天下雨，我们就待在家里。", "Good.": "好。"}
    assert translate(Rewriter(words.get), source, "a.srt") == srt(
        "如果明天下雨，", "<i>我们就待在家里。</i>", "好。"
    )


def test_a_pause_or_a_new_speaker_ends_a_sentence():
    assert segments_of(srt("I was", "going.", step=10), "a.srt") == ["I was", "going."]
    assert segments_of(srt("- I was\n- No.", "[door slams]", "It is", "Tom."), "a.srt") == [
        *("I was", "No.", "[door slams]", "It is Tom.")
    ]
    assert segments_of(vtt("<v Ann>I was", "<v Bo>going."), "a.vtt") == ["I was", "going."]


def test_cues_without_any_full_stops_stand_alone():
    assert segments_of(srt("下雨了", "我们走吧", "好的"), "a.srt") == ["下雨了", "我们走吧", "好的"]


def test_dashes_positions_and_styles_stay():
    source = srt("{\\an8}<i>- Who is it?\n- The <b>post</b>.</i>", "♪ La la ♪")
    assert translate(upper(), source, "a.srt") == srt(
        "{\\an8}<i>- WHO IS IT?\n- THE <b>POST</b>.</i>", "♪ LA LA ♪"
    )


def test_a_style_that_spans_a_cut_is_opened_again():
    words = {"It is ": "Es ist ", "red": "sehr sehr sehr rot", " and big.": "."}
    output = translate(Rewriter(words.get), srt("It is <b>red</b>", "and big."), "a.srt")
    assert cue_texts(output) == ["Es ist <b>sehr</b>", "<b>sehr sehr rot</b>."]


def test_a_long_translation_is_wrapped():
    output = translate(
        writing("Das ist eine recht lange Zeile, die nicht auf den Schirm passt."), srt("Hi."), "a.srt"
    )
    assert cue_texts(output) == ["Das ist eine recht lange Zeile,\ndie nicht auf den Schirm passt."]


def test_only_cue_text_changes_in_webvtt():
    source = (
        "WEBVTT - a film\nLanguage: {}\n\nSTYLE\n::cue {{ color: red }}\n\nNOTE a remark\nthat goes on\n\n"
        "opening scene\n00:01.000 --> 00:02.000 align:start\n<v Ann Lee>{}\n"
    )
    output = translate(upper(), source.format("en", "Fish &amp; chips."), "a.vtt")
    assert output == source.format("de", "FISH &amp; CHIPS.")


def test_time_stamps_keep_their_order():
    output = translate(Shuffler(), vtt("One <00:00.500>two <00:01.000>three."), "a.vtt")
    assert re.findall("<.*?>", output) == ["<00:00.500>", "<00:01.000>"]


def test_untidy_subrip():
    source = "1\n0:0:1,0 --> 0:0:2,0\nOne.\n2\n00:03.000-->00:04.000\n\nTwo.\n\n\n0:05,0 --> 0:06,0\n42"
    assert translate(upper(), source, "a.srt") == source.upper()


def test_what_is_no_cue_is_reported():
    assert warnings_of(upper(), vtt("Hi.") + "\nstray text\n", "a.vtt") == [("malformed", 7)]
    with pytest.raises(ZhuyiError, match="no cue timings"):
        translate(upper(), "Just text.", "a.srt")


@pytest.mark.parametrize("hostile", [*HOSTILE, "a\n\n9\n00:00:01,000 --> 00:00:02,000\nb"])
def test_model_output_stays_text(hostile):
    (cue,) = cue_texts(translate(writing(hostile), vtt("Hi."), "a.vtt"))
    assert html.unescape(cue).split() == hostile.split()
    assert not re.search("<|-->", cue)
    (cue,) = cue_texts(translate(writing(hostile), srt("Hi."), "a.srt"))
    assert not re.search(r"<[/\w]|-->|\{\\", cue)


LINES = st.sampled_from(
    ["it goes on", "And on,", "<i>so far</i>", "a <b>bold</b> end.", "- Yes.\n- No", "你好", "42"]
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(LINES, min_size=1, max_size=8), st.sampled_from(["Ja", "好", "我们走吧。", "ein Wort " * 9]))
def test_no_cue_is_left_empty(texts, translation):
    source = srt(*texts)
    assert translate(Rewriter(), source, "a.srt") == source
    output = translate(Shuffler(lambda words: translation, seed=1), source, "a.srt")
    assert re.findall(".*-->.*", output) == re.findall(".*-->.*", source)
    cues = cue_texts(output)
    assert len(cues) == len(texts)
    for cue in cues:
        assert re.search(r"\w", re.sub("<.*?>", "", cue))
        assert (cue.count("<i>"), cue.count("<b>")) == (cue.count("</i>"), cue.count("</b>"))


@pytest.mark.parametrize(
    ("cues", "sentences"),
    [
        (("Where is Mr.", "Smith going?"), ["Where is Mr. Smith going?"]),
        (("I think that...", "...you are right."), ["I think that you are right."]),
        (("I wonder...", "Never mind."), ["I wonder...", "Never mind."]),
    ],
)
def test_a_dot_need_not_end_the_sentence(cues, sentences):
    assert segments_of(srt(*cues), "a.srt") == sentences


def test_ruby_goes_with_the_words_that_it_spells():
    source = vtt("我是<ruby>学<rt>xué</rt>生<rt>shēng</ruby>。")
    assert segments_of(source, "a.vtt") == ["我是学生。"]
    assert translate(writing("Hi."), source, "a.vtt") == vtt("Hi.")


def test_a_bilingual_cue_repeats_neither_its_voice_nor_its_time_stamps():
    source = vtt("<v Ann>One <00:00.500><b>two</b>.").encode()
    output = translate_bytes(upper(), source, "a.vtt", bilingual=True)[0].decode()
    assert cue_texts(output) == ["<v Ann>One <00:00.500><b>two</b>.\nONE <b>TWO</b>."]
