"""What is done for a sentence that is too long, or that the model gets wrong."""

import numpy as np
import pytest
from support import TOY_MODEL, toy_pairs

import zhuyi
from zhuyi.models.folder import ModelFolder, write_model
from zhuyi.text.edits import Edit
from zhuyi.translation.checks.numbers import NumberCheck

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
