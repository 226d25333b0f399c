import re

import pysubs2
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


def script(*cues, kind="ass"):
    """A cue is its text, or the arguments of an event."""
    subtitles = pysubs2.SSAFile()
    subtitles.info["Title"] = "A film"
    subtitles.styles["Song"] = pysubs2.SSAStyle(italic=True)
    for index, cue in enumerate(cues):
        given = {"text": cue} if isinstance(cue, str) else cue
        subtitles.append(pysubs2.SSAEvent(**{"start": 2000 * index, "end": 2000 * index + 2000} | given))
    return subtitles.to_string(kind)


def texts(text):
    return [event.text for event in pysubs2.SSAFile.from_string(text)]


@pytest.mark.parametrize("kind", ["ass", "ssa"])
@pytest.mark.parametrize(
    "cue",
    [
        r"«Well, yes, it is.»",
        r"{\an8\fnTimes New Roman}«It is» {\i1}«red»{\i0}«.»{a remark}",
        r"- «Who is it?»\N- {\b1}«Me.»{\b0}",
        r"{\pos(10,20)}«The Title»\N{\fs20}«A Story»",
        r"{\p1}m 0 0 l 100 0 100 100{\p0}«A square»",
        r"{\pos(1,2)\p4}m 0 0 b 1 2 3 4 5 6",
        r"{\k20}«La »{\kf30}«la »{\k10}«land»",
        r"\h\h«Up.»\N\N«Down.»\N",
        r"♪ «La la» ♪",
    ],
)
def test_only_the_words_change(cue, kind):
    if kind == "ssa" and r"\p" in cue.replace(r"\pos", ""):
        kind = "ass"  # only that has drawings
    comment = {"text": "A comment.", "type": "Comment"}
    source = script(re.sub("[«»]", "", cue), comment, kind=kind)
    assert translate(Rewriter(), source, f"a.{kind}") == source
    expected = script(re.sub("«(.*?)»", lambda words: words[1].upper(), cue), comment, kind=kind)
    assert translate(upper(), source, f"a.{kind}") == expected


def test_a_sentence_is_shared_out_within_its_style():
    source = script(r"If it rains\Ntomorrow,", {"text": "la la", "style": "Song"}, r"{\i1}we stay.{\i0}")
    words = {"If it rains tomorrow, we stay.": "如果明天下雨，我们就不走。", "la la": "啦啦"}
    assert texts(translate(Rewriter(words.get), source, "a.ass")) == [
        *("如果明天下雨，", "啦啦", r"{\i1}我们就不走。{\i0}")
    ]


@pytest.mark.parametrize(
    "cues",
    [
        ({"text": "I was", "name": "Ann"}, {"text": "going.", "name": "Bo"}),
        (r"{\pos(1,2)}I was", "going."),
        ({"text": "I was", "layer": 1}, "going."),
    ],
)
def test_no_words_move_to_another_speaker_place_or_layer(cues):
    assert segments_of(script(*cues), "a.ass") == ["I was", "going."]


@pytest.mark.parametrize("end", [r"{\c}", r"{\r}", r"{\c&HFFFFFF&}"])
def test_a_colour_follows_its_words(end):
    source = script(r"The {\c&H0000FF&}red" + end + " lamp")
    assert texts(translate(Shuffler(), source, "a.ass")) == [r"LAMP{\c&H0000FF&}RED" + end + "THE"]


def test_the_fields_are_where_the_format_line_says():
    source = "[Events]\r\nFormat: End, Start, Text\r\nDialogue: 0:00:02.00,0:00:01.00,{}\r\n"
    assert translate(upper(), source.format("Yes, sir."), "a.ass") == source.format("YES, SIR.")


def test_what_is_left_is_reported():
    source = script({"text": "la", "effect": "fx"}) + "Dialogue: 0,soon,Hello.\n"
    last = source.count("\n")
    assert warnings_of(upper(), source, "a.ass") == [("untranslated", last - 1), ("malformed", last)]
    with pytest.raises(ZhuyiError, match=r"no \[Events\] section"):
        translate(upper(), "Just text.", "a.ass")


@pytest.mark.parametrize("hostile", [*HOSTILE, r"a\Nb {\p1} \h", "a\nDialogue: b"])
def test_model_output_stays_text(hostile):
    (event,) = pysubs2.SSAFile.from_string(translate(writing(hostile), script(r"{\i1}Hi.{\i0}"), "a.ass"))
    assert event.plaintext.translate(str.maketrans("｛｝＼", "{}\\")).split() == hostile.split()


def test_bilingual():
    cues = [r"{\an8}Hello.", r"{\k10}La {\k20}la", r"{\i1}- Yes.\N- No.", r"Box{\p1}m 0 0 l 1 1", "42"]
    output = translate_bytes(upper(), script(*cues).encode(), "a.ass", bilingual=True)[0].decode()
    assert texts(output) == [
        r"{\an8}Hello.\NHELLO.",
        r"{\k10}La {\k20}la\N{\r}LA LA",
        r"{\i1}- Yes.\N- No.\N{\r}{\i1}- YES.\N- NO.",
        r"Box{\p1}m 0 0 l 1 1{\p0}\N{\r}BOX",
        "42",
    ]


PARTS = ["one ", "Two.", "你好", r"\N", r"\h", "- ", r"{\k9}", r"{\fs9}", r"{\r}", "{x}", r"{\p1}m 0 0{\p0}"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=8).map("".join), min_size=1, max_size=4))
def test_each_cue_keeps_its_tags(cues):
    source = script(*cues)
    assert translate(Rewriter(), source, "a.ass") == source
    output = translate(Shuffler(lambda words: "我们走吧", seed=1), source, "a.ass")
    for before, after in zip(cues, texts(output), strict=True):
        assert sorted(re.findall(r"\{.*?\}|m 0 0", after)) == sorted(re.findall(r"\{.*?\}|m 0 0", before))
