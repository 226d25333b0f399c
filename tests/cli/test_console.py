"""What the commands share."""

import inspect

import pytest
from support import run_zhuyi, write_pairs

import zhuyi
from zhuyi.cli import console, evaluate, train, translate
from zhuyi.config import DecodingOptions


@pytest.mark.parametrize(
    ("command", "function", "own"),
    [
        (translate.translate, "load", translate._INPUT_AND_OUTPUT),
        (evaluate.evaluate, "evaluate", ("as_json",)),
        (train.train, "train", ()),
    ],
)
def test_every_option_is_a_keyword_of_the_commands_function(command, function, own):
    keywords = set(inspect.signature(getattr(zhuyi, function)).parameters)
    if "decoding" in keywords:
        keywords |= DecodingOptions.__annotations__.keys()
    options = dict.fromkeys(inspect.signature(command).parameters, "given")
    assert console.keywords(options, but=own).keys() <= keywords


def test_a_language_may_be_named_in_its_own_script_under_an_ascii_locale(tmp_path):
    data = write_pairs(tmp_path / "pairs.tsv", [("I am a student.", "我是学生。")])
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    result = run_zhuyi("data", "check", data, "--from", "en", "--to", "中文", env=ascii_only)
    assert "1 kept" in result.stdout, result.stderr
