"""What holds for every subtitle format."""

from itertools import accumulate

import pysubs2
import pytest
from documents.stand_ins import Rewriter, segments_of, translate, upper, writing

from zhuyi.documents import translate_bytes

pytestmark = pytest.mark.parametrize("kind", ["srt", "vtt", "ass", "ssa"])


def subtitles(kind, *texts):
    file = pysubs2.SSAFile()
    file += [
        pysubs2.SSAEvent(start=2000 * index, end=2000 * index + 2000, text=text.replace("\n", r"\N"))
        for index, text in enumerate(texts)
    ]
    return file.to_string(kind)


def cue_texts(text, kind):
    return [event.plaintext for event in pysubs2.SSAFile.from_string(text, kind)]


@pytest.mark.parametrize(
    "words",
    [
        "我 明天 想 跟 朋友 一起 去 公园。",
        "我們 明天 想 跟 朋友們 一起 去 圖書館 學習。",
        "第3 天 孩子们 在 波士顿 买了 一百万元 的确良 衬衫。",
        "如果 明天 早上 天气 晴朗 我们 打算 带领 所有 学生 参观 历史 博物馆 然后 返回 学校 继续 讨论 问题。",
    ],
)
def test_a_chinese_word_is_never_cut(kind, words):
    translation, places = words.replace(" ", ""), set(accumulate(map(len, words.split())))
    for length in range(8):
        for cues in (
            ["So " + "long " * length + "a", "story to tell."],
            ["It is", "a" * (length + 1), "tale."],
            ["Hi."],
        ):
            output = translate(writing(translation), subtitles(kind, *cues), f"a.{kind}")
            lines = "\n".join(cue_texts(output, kind)).split("\n")
            assert "".join(lines) == translation
            assert set(accumulate(map(len, lines))) <= places


CAPTIONS = [
    "so today we",
    "are going to",
    "look at how",
    "bread is made",
    "and then we",
    "bake some",
    "of it",
]


@pytest.mark.parametrize("others", [[], ["[Music]"] * 4, ["Hello there."] * 4])
def test_captions_without_punctuation_stay_at_their_times(kind, others):
    texts = segments_of(subtitles(kind, *others, *CAPTIONS), f"a.{kind}")
    assert texts[-7:] == CAPTIONS


def test_a_long_sentence_is_parted_at_its_commas(kind):
    cues = ["If it", "is warm,", "and if", "you can", "come,", "we will", "go out."]
    assert segments_of(subtitles(kind, *cues), f"a.{kind}") == [
        *("If it is warm,", "and if you can come,", "we will go out.")
    ]


def test_lines_translates_cue_by_cue(kind):
    translator = Rewriter()
    translator.splits_sentences = False
    translate(translator, subtitles(kind, "If it\nrains,", "we stay."), f"a.{kind}")
    assert translator.texts == ["If it rains,", "we stay."]


def test_bilingual_cues_show_the_source_above_its_translation(kind):
    source = subtitles(kind, "If it rains,", "we stay.", "- Why?\n- So.", "42").encode()
    output = translate_bytes(upper(), source, f"a.{kind}", bilingual=True)[0].decode()
    assert cue_texts(output, kind) == [
        *("If it rains,\nIF IT RAINS,", "we stay.\nWE STAY.", "- Why?\n- So.\n- WHY?\n- SO.", "42")
    ]
    assert translate_bytes(Rewriter(), source, f"a.{kind}", bilingual=True)[0] == source
