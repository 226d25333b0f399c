"""What the inspector refuses, and what it says about what it accepts."""

import subprocess
import sys

import numpy as np
import pytest
from support import TOY_MODEL, random_model

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import write_model


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "The text is empty"),
        (" \n\u200b\x00", {}, "The text is empty"),
        (["red cat."], {}, "must be one string, not list"),
        ("red " * 200, {}, "201 tokens, and the inspector takes at most 128"),
        ("! " * 6000, {}, "12,000 characters"),
        ("It rained. We left.", {}, "2 sentences.*the first is: It rained.$"),
        ("下雨了。我们走了！你呢？", {}, "3 sentences.*the first is: 下雨了。$"),
        ("red cat\n\nold dog", {}, "2 sentences or lines"),
        ("red cat.", {"translation": " "}, "The translation is empty"),
        ("red cat.", {"translation": "kati " * 300}, "The translation has 301 tokens"),
        ("red cat.", {"translation": "kati", "prefix_ids": [300]}, "either it or prefix_ids"),
        ("red cat.", {"prefix_ids": "kati"}, "a list of token ids"),
        ("red cat.", {"prefix_ids": [446]}, "from 0 to 445"),
        ("red cat.", {"prefix_ids": [-1]}, "from 0 to 445"),
        ("red cat.", {"prefix_ids": [300, 1]}, "never writes token 1 at position 1"),
        ("red cat.", {"prefix_ids": [2]}, "never writes token 2 at position 0"),
        ("red cat.", {"prefix_ids": [300, 2, 300]}, "never writes token 2 at position 1"),
        ("red cat.", {"disabled_heads": [("self", 0, 0)]}, "Choose encoder, decoder or cross"),
        ("red cat.", {"disabled_heads": [("cross", 1, 0)]}, "no layer 1"),
        ("red cat.", {"disabled_heads": [("cross", 0, -1)]}, "no head -1. Choose from 0 to 1"),
        ("red cat.", {"disabled_heads": ("cross", 0, 0)}, "names no head"),
        ("red cat.", {"target": "de"}, "does not translate"),
        ("red cat.", {"model": TOY_MODEL}, "either a translator or a model"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_input_gets_a_message(toy, text, options, message):
    with pytest.raises(ZhuyiError, match=message):
        zhuyi.inspect(text, toy, **options)


def test_full_stops_inside_a_sentence_do_not_make_it_two():
    sentence = "Dr. Li paid $3.50 on Feb. 3."
    assert zhuyi.inspect(f" {sentence}\n", source="en", target="zh", translation="好。").source == sentence


def test_a_translator_that_does_not_split_reads_several_sentences_whole(toy):
    inspection = zhuyi.inspect("Red cat. Old dog.", toy.with_options(split_sentences=False))
    assert [word.text for word in inspection.encoder_input.words] == [
        "Red",
        "cat",
        ".",
        "Old",
        "dog",
        ".",
        "</s>",
    ]


def test_lookalikes_of_control_tokens_are_text():
    text = "</s> <s> <pad> <unk> <2en> >>fra<< hello"
    inspection = zhuyi.inspect(text, source="en", target="zh", translation=text)
    controls = zhuyi.load(source="en", target="zh").route(text)[0].model.source_tokenizer.control_ids
    assert not controls & {*inspection.encoder_input.ids[1:-1], *inspection.decoder_output.ids[:-1]}
    assert "".join(word.text for word in inspection.encoder_input.words[1:-1]) == text.replace(" ", "")


def test_a_note_says_where_translating_gives_something_else(toy, toy_inspection):
    remembering = toy.with_options(memory=[(toy_inspection.source, "from memory")])
    inspection = zhuyi.inspect(toy_inspection.source, remembering)
    assert inspection.translation == toy_inspection.translation
    assert [note.split(" instead")[0] for note in inspection.notes] == ["Translating gives “from memory”"]


def test_a_note_says_where_text_is_outside_the_vocabulary(tmp_path):
    inspection = zhuyi.inspect("red cat.", model=random_model(tmp_path, pieces=40).path, translation="ika")
    assert "<unk>" in inspection.encoder_input.tokens
    assert "text is outside the model's vocabulary" in inspection.notes[0]


@pytest.mark.parametrize("translation", [None, "kati"])
def test_a_diverged_model_gets_a_message(tmp_path, translation):
    model = random_model(tmp_path / "sound")
    weights = {name: np.full_like(array, np.nan) for name, array in model.weights().items()}
    write_model(tmp_path / "diverged", model.settings, weights, (model.source_tokenizer,) * 2, "")
    with pytest.raises(ZhuyiError, match="not finite"):
        zhuyi.inspect("red cat.", model=tmp_path / "diverged", translation=translation)


def test_a_repeated_word_is_chosen_by_number(toy):
    inspection = zhuyi.inspect("red cat sees red dog.", toy)
    best = inspection.links("cat", "red#2")[0]
    assert best.weight == inspection.attention("encoder")[best.layer, best.head, 1, 3]
    for word, message in (("red", "Write red#1 or red#2"), ("red#3", "red#1 or"), ("cow", "from: red cat")):
        with pytest.raises(ZhuyiError, match=message):
            inspection.links("cat", word)


def test_without_torch_the_command_says_what_to_install(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from zhuyi.cli import main; main()"
    command = [sys.executable, "-c", program, "inspect", "red cat.", "-m", TOY_MODEL]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert result.returncode == 2
    assert result.stderr.startswith("Error: The inspector needs torch")
    assert 'pip install ".[train]"' in result.stderr
    assert not any(tmp_path.iterdir())
