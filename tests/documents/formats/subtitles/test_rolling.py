import re

import pytest
from documents.stand_ins import Rewriter, Shuffler, segments_of, translate, upper, writing

ROLLING = """\
WEBVTT

00:00:00.500 --> 00:00:03.000 align:start position:0%
\x20
i<00:00:01.000><c> like</c><00:00:01.500><c> my</c><00:00:02.000><c> dog</c>

00:00:03.000 --> 00:00:03.010 align:start position:0%
i like my dog
\x20

00:00:03.010 --> 00:00:05.000 align:start position:0%
i like my dog
we<c.colorE5E5E5><00:00:03.500><c> go</c><00:00:04.000><c> to</c></c><00:00:04.500><c> school</c>

00:00:05.000 --> 00:00:05.010 align:start position:0%
we go to school
\x20

00:00:05.010 --> 00:00:07.000 align:start position:0%
we go to school
it<00:00:05.500><c> is</c><00:00:06.000><c> cold</c>
"""
LINES = ["i like my dog", "we go to school", "it is cold"]


def srt(*texts):
    return "\n".join(
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n" for n, text in enumerate(texts)
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["a.vtt", "a.srt"])
def test_a_line_is_translated_once_and_shown_wherever_it_was(name, newline):
    source = ROLLING
    if name == "a.srt":
        source = re.sub(r"<.*?>| align.*|WEBVTT\n\n|(?<=\n) (?=\n)", "", source).replace(".", ",")
    source = source.replace("\n", newline)
    assert segments_of(source, name) == LINES
    expected = re.sub("|".join(LINES), lambda line: line[0].upper(), re.sub("<.*?>", "", source))
    assert translate(upper(), source, name) == expected


def test_a_sentence_is_shared_out_over_its_rolling_lines():
    source = srt(">> If it rains,", ">> If it rains,\nwe stay.", "we stay.\nNo.", "No.\nNo.", "No.\nGood.")
    words = {"If it rains, we stay.": "如果下雨，就不走。", "No.": "不。", "Good.": "好。"}
    assert translate(Rewriter(words.get), source, "a.srt") == srt(
        ">> 如果下雨，", ">> 如果下雨，\n就不走。", "就不走。\n不。", "不。\n不。", "不。\n好。"
    )


def test_a_line_that_grows_word_by_word_is_one_line():
    cues = ["one", "one two", "one two six", "one two six\nten", "one two six\nten men"]
    assert segments_of(srt(*cues), "a.srt") == ["one two six", "ten men"]
    assert translate(upper(), srt(*cues), "a.srt") == srt(*cues).upper()


def test_a_long_rolling_line_is_not_wrapped():
    assert translate(writing("lang " * 20), ROLLING, "a.vtt").count("\n") == ROLLING.count("\n")


def test_words_that_are_said_twice_do_not_roll():
    assert segments_of(srt("Go, go,", "Go, go,", "go home."), "a.srt") == ["Go, go, Go, go, go home."]
    assert segments_of(srt("No.", "No. Never."), "a.srt") == ["No.", "No. Never."]


def test_no_time_stamp_lands_in_another_cue():
    source = (
        "WEBVTT\n\n00:00.000 --> 00:02.000\nIf <00:01.000>so,\n\n00:02.000 --> 00:04.000\nwe <00:03.000>go.\n"
    )
    assert "<" not in translate(Shuffler(), source, "a.vtt")


def test_no_words_move_into_a_cue_too_short_to_read():
    source = "WEBVTT\n\n00:00.000 --> 00:02.000\nIf so,\n\n00:02.000 --> 00:02.010\nwell,\n"
    assert segments_of(source, "a.vtt") == ["If so,", "well,"]
