import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import TINY, TOY_LANGUAGES, TOY_MODEL, toy_pairs, write_pairs

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.models.weights import as_stored, write_weights


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path / "home"))
    return shutil.copytree(TOY_MODEL, tmp_path / "模型")


@pytest.mark.parametrize("engine", ["ctranslate2", "torch"])
def test_format_1_still_translates(engine):
    translator = zhuyi.load(TOY_MODEL, engine=engine, precision="float32")
    assert translator.translate(["red cat sees fish.", "old dog likes new house."]) == [
        "ika kite kati ruba.",
        "doma novi ama kuri vana.",
    ]


def test_a_format_1_checkpoint_still_resumes(folder, tmp_path):
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(3000))
    result = zhuyi.train(data, **TOY_LANGUAGES, output=folder, resume=True, steps=805)
    assert result.steps == 805
    assert result.validation.bleu > 90


@pytest.mark.parametrize("name", ["model.json", "model.safetensors", "tokenizer.spm", "vocabulary.json"])
@pytest.mark.parametrize("kept", [0, 0.5, None], ids=["empty", "cut", "missing"])
def test_a_damaged_file_is_named(folder, name, kept):
    zhuyi.load(folder)  # a warm cache must not hide it
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if kept is not None:
        (folder / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ZhuyiError, match=name):
        zhuyi.load(folder)


def test_a_flipped_bit_in_the_weights_is_found(folder):
    content = bytearray((folder / "model.safetensors").read_bytes())
    content[-100] ^= 1
    (folder / "model.safetensors").write_bytes(content)
    with pytest.raises(ZhuyiError, match=r"model\.safetensors.*hash"):
        zhuyi.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda settings: settings.update(format=2, novelty=1), r"model\.json is in format 2.*Upgrade"),
        (lambda settings: settings["architecture"].update(d_ff=7), r"model\.safetensors.*should be"),
        (lambda settings: settings["architecture"].update(heads=0), r"model\.json.*heads"),
        (lambda settings: settings["source"].update(model="../secret"), r"model\.json.*plain file name"),
        (lambda settings: settings.update(start_id=10**6), r"model\.json.*start_id"),
    ],
)
def test_wrong_settings_are_named(folder, change, message):
    settings = json.loads((folder / "model.json").read_text("utf-8"))
    change(settings)
    (folder / "model.json").write_text(json.dumps(settings), "utf-8")
    with pytest.raises(ZhuyiError, match=message):
        zhuyi.load(folder)


def test_new_weights_are_never_served_from_the_old_cache(folder):
    before = zhuyi.load(folder).translate("red cat sees fish.")
    weights = load_file(folder / "model.safetensors")
    weights["embedding.weight"] = np.ascontiguousarray(weights["embedding.weight"][::-1])
    save_file(weights, folder / "model.safetensors")
    assert zhuyi.load(folder).translate("red cat sees fish.") != before


def test_a_damaged_cache_is_rebuilt(folder, tmp_path):
    before = zhuyi.load(folder).translate("red cat sees fish.")
    (cached,) = (tmp_path / "home").rglob("model.bin")
    cached.write_bytes(cached.read_bytes()[:1000])
    assert zhuyi.load(folder).translate("red cat sees fish.") == before


def test_a_home_that_cannot_be_written_is_no_obstacle(tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path / "a-file" / "home"))
    assert zhuyi.load(TOY_MODEL).translate("red cat sees fish.") == "ika kite kati ruba."


def test_int8_weights_are_half_the_size_and_the_same_to_the_fast_engine(folder):
    model, texts = ModelFolder(folder), [source for source, _ in toy_pairs(30)]
    before, size = model.weights(), (folder / "model.safetensors").stat().st_size
    expected = zhuyi.load(folder).translate(texts)
    write_weights(folder / "model.safetensors", as_stored(before, "int8"))
    assert (folder / "model.safetensors").stat().st_size < 0.75 * size
    for name, array in model.weights().items():
        assert np.abs(array - before[name]).max() <= np.abs(before[name]).max() / 253
        np.testing.assert_array_equal(model.tensor(name), array)
    assert (
        zhuyi.load(folder).translate(texts) == expected == zhuyi.load(folder, engine="torch").translate(texts)
    )


def test_a_run_that_stores_int8_resumes_and_can_be_fine_tuned(tmp_path):
    data, options = write_pairs(tmp_path / "toy.tsv", toy_pairs(300)), TOY_LANGUAGES | {"steps": 2}
    settings = TINY | {"weights_dtype": "int8", "freeze_embeddings": True}
    first = ModelFolder(zhuyi.train(data, output=tmp_path / "a", settings=settings, **options)).weights()
    result = zhuyi.train(data, output=tmp_path / "a", resume=True, **options | {"steps": 4})
    assert load_file(tmp_path / "a/model.safetensors")["embedding.weight"].dtype == np.int8
    np.testing.assert_allclose(
        ModelFolder(result).tensor("embedding.weight"), first["embedding.weight"], rtol=1e-6
    )
    assert zhuyi.train(data, output=tmp_path / "b", init=result, **options).steps == 2
