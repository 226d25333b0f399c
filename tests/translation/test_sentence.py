"""What is done for a sentence that is too long, or that the model gets wrong."""

import numpy as np
import pytest
from support import TOY_MODEL, toy_pairs

import zhuyi
from zhuyi.models.folder import ModelFolder, write_model
from zhuyi.text.edits import Edit
from zhuyi.translation.batching import Candidate
from zhuyi.translation.checks.numbers import NumberCheck
from zhuyi.translation.one_way import OneWayModel

TOY = ModelFolder(TOY_MODEL)
SOURCE = "red cat sees fish."
TARGET = "ika kite kati ruba."


def test_an_overlong_sentence_is_split_at_its_clauses(toy):
    clauses = [source for source, _ in toy_pairs(8, seed=4)]
    result = toy.translate_detailed(", ".join(clause[:-1] for clause in clauses) + ".")
    assert [warning.kind for warning in result.warnings].count("split") == 1
    assert result.text.count(",") >= 2
    assert result.text.count(".") == 1


def test_a_word_of_any_length_is_answered(toy):
    assert toy.translate(f"red cat{chr(0x301) * 700}\n{SOURCE}").endswith(f"\n{TARGET}")


def test_a_retry_mends_a_lost_number(toy):
    source = "red cat sees 417."
    assert "417" not in toy.with_options(protect=False).translate(source)
    result = toy.translate_detailed(source)
    assert (result.text, result.warnings) == ("417 kite kati ruba.", ())


def test_a_retry_looks_through_the_first_beam_without_searching_again(toy, decoded):
    toy.translate("red cat sees 417.")
    assert len({tuple(request.source) for request in decoded}) == len(decoded) == 2


def test_the_built_in_model_gets_a_large_amount_right_at_once(decoded):
    assert "283.8万" in zhuyi.load("builtin").translate("The city has 2.838 million people.")
    assert len(decoded) == 1


def test_a_retry_is_kept_only_if_its_numbers_pass(toy, monkeypatch):
    monkeypatch.setattr(NumberCheck, "mends", lambda self: [[Edit(13, 16, "471")]])
    result = toy.translate_detailed("red cat sees 417.")
    assert "471" not in result.text
    assert "number" in [warning.kind for warning in result.warnings]


def answering(monkeypatch, beams):
    """Whatever the weights, the built-in model gives these beams, in turn. Returns what it was asked."""
    asked, waiting = [], iter(beams)

    def answer(self, questions, **_):
        asked.extend(question.text for question in questions)
        return [[Candidate(text, -0.3) for text in next(waiting)] for _ in questions]

    monkeypatch.setattr(OneWayModel, "answer", answer)
    return asked


@pytest.mark.parametrize(
    ("beams", "expected"),
    [
        ([["我们见到了厄dogan。", "我们见到了埃尔多安。"]], "我们见到了埃尔多安。"),
        ([["我们见到了厄dogan。"], ["我们见到了厄dogan。"], ["我们见到了\ue000。"]], "我们见到了Erdogan。"),
    ],
)
def test_a_name_is_translated_or_kept_but_never_half_of_each(monkeypatch, beams, expected):
    asked = answering(monkeypatch, beams)
    result = zhuyi.load("builtin").translate_detailed("We have met Erdogan.")
    assert (result.text, len(asked)) == (expected, len(beams))
    assert "fragment" not in [warning.kind for warning in result.warnings]


def test_chinese_that_is_left_in_an_english_sentence_is_reported(monkeypatch):
    answering(monkeypatch, [["He lives in Con沃尔."]])
    result = zhuyi.load("builtin").translate_detailed("他住在康沃尔。")
    assert "fragment" in [warning.kind for warning in result.warnings]


def test_a_year_in_words_is_shown_in_digits_before_it_is_hidden(monkeypatch):
    asked = answering(monkeypatch, [["She was born in 198."], ["She was born in 1980."]])
    assert zhuyi.load("builtin").translate("她出生于一九八〇年。") == "She was born in 1980."
    assert asked[1] == "她出生于1980年。"


@pytest.mark.parametrize(
    ("text", "is_chinese"),
    [
        ("多进程训练只在一台机器上用 gloo 运行过。", True),
        ("Zhuyi 只在 Linux 的 CPU 上运行过。", True),
        ("使用 pip install 命令安装", True),
        ("按 CC BY 许可使用", True),
        ("See 红楼梦", False),
        ("He said: 我今天很高兴见到你们。", False),
        ("中华人民共和国 is large.", False),
        ("注意 means that you must take care", False),
    ],
)
def test_a_chinese_sentence_in_an_english_text_keeps_its_latin_words(text, is_chinese):
    result = zhuyi.load("builtin", source="en", target="zh").translate_detailed(text)
    assert (result.text == text) == is_chinese
    assert ("untranslated" in [warning.kind for warning in result.warnings]) == is_chinese


def biased_model(folder, token, **changes):
    """The toy model, with a bias that makes it write this token whenever it may."""
    bias = np.zeros(len(TOY.target_tokenizer), np.float32)
    bias[token] = 30
    changes["architecture"] = TOY.settings.architecture.updated({"output_bias": True})
    tokenizers = TOY.source_tokenizer, TOY.target_tokenizer
    write_model(folder, TOY.settings.updated(changes), TOY.weights() | {"output_bias": bias}, tokenizers, "")
    return folder


@pytest.mark.parametrize(("retries", "loops"), [(True, False), (False, True)], ids=["mended", "reported"])
def test_a_loop_is_mended_or_reported(tmp_path, retries, loops):
    looping = biased_model(tmp_path, *TOY.target_tokenizer.encode("kati"))
    result = zhuyi.load(looping, protect=retries).translate_detailed(SOURCE)
    assert ("kati kati kati" in result.text) == loops
    assert ("loop" in [warning.kind for warning in result.warnings]) == loops


def test_an_unknown_token_leaves_a_warning_and_no_mark(tmp_path):
    model = biased_model(tmp_path, TOY.settings.target.unknown_id, writes_unknown=True)
    result = zhuyi.load(model, protect=False, prune=False).translate_detailed(SOURCE)
    assert result.text == ""
    assert "unwritable" in [warning.kind for warning in result.warnings]
