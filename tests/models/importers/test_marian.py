import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from models.checkpoints import (
    SENTENCES,
    assert_same_logits,
    edit_json,
    opened,
    save_marian,
    source_ids,
    write_json,
)
from safetensors.numpy import load_file, save_file

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction, language_pairs
from zhuyi.text.languages import parse_language


def assert_agrees(model, reference):
    assert_same_logits(model, reference, source_ids(model, SENTENCES[0]), [5, 9, 3, 12, 7])


def pairs(model):
    return {f"{source}>{target}" for source, target in language_pairs(model.settings)}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"separate": True},
        {"tie_word_embeddings": False},
        {"separate": True, "tie_word_embeddings": False},
        {"activation_function": "relu", "scale_embedding": False, "decoder_layers": 1},
        {"activation_function": "gelu"},
    ],
    ids=str,
)
def test_logits_equal_those_of_transformers(tmp_path, options):
    reference = save_marian(tmp_path / "model", **options)
    assert_agrees(opened(tmp_path / "model"), reference)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("layout", ["zip", "legacy", "sharded pickles", "sharded safetensors"])
def test_every_kind_of_weights_file_gives_the_same_model(marian_original, marian_folder, layout, dtype):
    network = copy.deepcopy(marian_original[1]).to(dtype)
    state = network.state_dict()  # with the tied tables under all their names, and the positions
    (marian_folder / "model.safetensors").unlink()
    if layout == "sharded safetensors":
        network.save_pretrained(marian_folder, max_shard_size="8KB")
        assert len(list(marian_folder.glob("*.safetensors"))) > 1
    elif layout == "sharded pickles":
        shards = {name: f"part-{index % 2}.bin" for index, name in enumerate(state)}
        for shard in set(shards.values()):
            torch.save({name: state[name] for name in state if shards[name] == shard}, marian_folder / shard)
        write_json(marian_folder / "pytorch_model.bin.index.json", {"weight_map": shards})
    else:
        torch.save(state, marian_folder / "pytorch_model.bin", _use_new_zipfile_serialization=layout == "zip")
    expected, found = opened(marian_original[0]).weights(), opened(marian_folder).weights()
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], torch.from_numpy(array).to(dtype).float().numpy())


def test_a_pickled_checkpoint_translates_where_torch_is_absent(marian_original, marian_folder):
    (marian_folder / "model.safetensors").unlink()
    torch.save(marian_original[1].state_dict(), marian_folder / "pytorch_model.bin")
    script = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None\n"
        "import zhuyi; print(ascii(zhuyi.load(sys.argv[1]).translate('the river')))"
    )
    run = subprocess.run([sys.executable, "-c", script, marian_folder], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.strip() == ascii(zhuyi.load(marian_original[0]).translate("the river")) != "''"


def test_real_settings_give_the_logits_of_transformers(opus_mt):
    _, reference, model = opus_mt
    assert_agrees(model, reference)
    assert 65000 in model.settings.suppressed_ids


def test_real_tokenizers_give_the_ids_of_transformers(opus_mt, test_sets):
    folder, _, model = opus_mt
    reference = transformers.MarianTokenizer.from_pretrained(folder)
    texts = [text for language in test_sets.values() for text in language]
    end = [model.settings.source.end_id]
    assert [ids + end for ids in model.source_tokenizer.encode_many(texts)] == reference(texts).input_ids
    expected = reference(text_target=texts).input_ids
    assert [ids + end for ids in model.target_tokenizer.encode_many(texts)] == expected


def test_the_target_language_chooses_the_tag(opus_mt):
    folder, _, model = opus_mt
    if folder.name.endswith("zh-en"):
        assert pairs(model) == {"zh>en"}
        assert model.settings.directions[0].prefix_ids == ()
        return
    for asked, tag in {"zh": "cmn_Hans", "zh-CN": "cmn_Hans", "zh-TW": "cmn_Hant", "yue": "yue_Hant"}.items():
        direction = find_direction(model.settings, parse_language("en"), parse_language(asked))
        assert [model.source_tokenizer.pieces[index] for index in direction.prefix_ids] == [f">>{tag}<<"]


def test_the_language_in_a_models_name_is_its_default(opus_mt):
    assert zhuyi.load(opus_mt[0]).target.code == opus_mt[0].name[-2:]


def test_separate_vocabularies_give_the_ids_of_transformers(tmp_path):
    save_marian(tmp_path / "model", separate=True)
    model, reference = (
        opened(tmp_path / "model"),
        transformers.MarianTokenizer.from_pretrained(tmp_path / "model"),
    )
    expected = reference(SENTENCES[0], text_target="кот видит дом")
    assert source_ids(model, SENTENCES[0]) == expected.input_ids
    assert model.target_tokenizer.encode("кот видит дом") == expected.labels[:-1]


@pytest.mark.parametrize(
    ("name", "options", "card", "expected"),
    [
        ("opus-mt-de-fr", {"languages": ()}, "", {"de>fr"}),
        (
            "a",
            {"languages": ("eng", "sla"), "tags": (">>rus<<", ">>srp_Latn<<")},
            "",
            {"en>ru", "en>sr-Latn"},
        ),
        ("a", {"languages": ("eng", "por"), "tags": (">>por<<", ">>pob<<")}, "", {"en>pt", "en>pt-BR"}),
        ("a", {"languages": ("rus", "eng"), "tags": (">>rus<<",)}, "", {"ru>en"}),
        ("a", {"languages": ("fr+pt_BR", "en")}, "", {"fr>en", "pt-BR>en"}),
        ("a", {"languages": ("roa", "eng")}, "* source language(s): fra ita\n", {"fr>en", "it>en"}),
    ],
)
def test_languages_come_from_the_tokenizer_the_name_or_the_card(tmp_path, name, options, card, expected):
    save_marian(tmp_path / name, **options)
    (tmp_path / name / "README.md").write_text(card, "utf-8")
    assert pairs(opened(tmp_path / name)) == expected


def test_a_checkpoint_that_names_no_languages_takes_the_users(tmp_path):
    save_marian(tmp_path / "mine", languages=())
    with pytest.raises(ZhuyiError, match="--from and --to"):
        opened(tmp_path / "mine")
    for target in ("uk", "ru"):  # a mistake the first time must not stick
        model = opened(tmp_path / "mine", source=parse_language("en"), target=parse_language(target))
        assert pairs(model) == {f"en>{target}"}


def test_a_folder_is_converted_once_and_again_when_it_changes(marian_folder, home):
    first = opened(marian_folder)
    written = (first.path / "model.json").stat().st_mtime_ns
    assert (opened(marian_folder).path / "model.json").stat().st_mtime_ns == written
    edit_json(marian_folder / "config.json", activation_function="relu")
    assert opened(marian_folder).settings.architecture.activation == "relu"
    assert not first.path.exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "nllb-moe"}, "type 'nllb-moe'"),
        ({"model_type": None}, "no model_type"),
        ({"activation_function": "mish"}, "activation, mish"),
        ({"decoder_attention_heads": 4}, "decoder_attention_heads"),
        ({"normalize_before": True}, "normalize_before"),
        ({"encoder_layers": 1}, r"no place for, model\.encoder\.layers\.1"),
        ({"encoder_layers": 3}, r"lack model\.encoder\.layers\.2"),
        ({"d_model": 32}, "do not fit its config.json"),
        ({"d_model": None}, "lacks 'd_model'"),
    ],
)
def test_settings_that_cannot_be_followed_are_named(marian_folder, changes, message):
    edit_json(marian_folder / "config.json", **changes)
    with pytest.raises(ZhuyiError, match=message):
        opened(marian_folder)


def test_learned_positions_are_refused(marian_folder):
    tensors = load_file(marian_folder / "model.safetensors")
    tensors["model.encoder.embed_positions.weight"] = np.ones((64, 16), np.float32)
    save_file(tensors, marian_folder / "model.safetensors")
    with pytest.raises(ZhuyiError, match="learned positions"):
        opened(marian_folder)


@pytest.mark.parametrize(
    "name", ["config.json", "vocab.json", "source.spm", "target.spm", "model.safetensors"]
)
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "pointer"])
def test_a_damaged_file_is_named(marian_folder, name, damage):
    file = marian_folder / name
    contents = {
        "empty": b"",
        "cut": file.read_bytes()[:99],
        "pointer": b"version https://git-lfs.github.com/",
    }
    file.unlink() if damage == "missing" else file.write_bytes(contents[damage])
    with pytest.raises(ZhuyiError, match=f"{name}.*LFS" if damage == "pointer" else name):
        opened(marian_folder)


def test_a_shard_outside_the_folder_is_refused(marian_folder):
    (marian_folder / "model.safetensors").rename(marian_folder.parent / "elsewhere.safetensors")
    write_json(
        marian_folder / "model.safetensors.index.json", {"weight_map": {"a": "../elsewhere.safetensors"}}
    )
    with pytest.raises(ZhuyiError, match="outside the model's folder"):
        opened(marian_folder)
