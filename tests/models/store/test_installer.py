"""A model is installed whole or not at all."""

import json
import subprocess
import sys

import pytest
from models.checkpoints import opened
from models.store.commands import EN_DE, choose, leftovers, models

from zhuyi.errors import ZhuyiError
from zhuyi.models.store.catalogue import installed_models
from zhuyi.models.store.lookup import BUILTIN, find_model


def start_pull():
    script = f"from zhuyi.models.store.installer import install_from_hub; install_from_hub({EN_DE!r})"
    return subprocess.Popen([sys.executable, "-u", "-c", script], stderr=subprocess.PIPE, text=True)


def test_two_processes_download_once_between_them(hub, publish, home):
    publish("en-de")
    hub.release.clear()
    with start_pull() as first:
        assert hub.weights_asked.wait(60)
        with start_pull() as second:
            said = second.stderr.readline()
            hub.release.set()
            assert (first.wait(), second.wait()) == (0, 0)
    assert said.startswith("Waiting for another process")
    assert sum(path.startswith("/store") for path in hub.requests) == 1
    assert leftovers(home) == ["helsinki-nlp--opus-mt-en-de"]


def test_a_killed_download_is_not_installed_and_is_swept_away(hub, publish, home):
    publish("en-de")
    hub.release.clear()
    with start_pull() as process:
        assert hub.weights_asked.wait(60)
        process.kill()
    hub.release.set()
    assert not installed_models()
    models("pull", EN_DE)
    assert leftovers(home) == ["helsinki-nlp--opus-mt-en-de"]


def test_a_damaged_model_is_reported_and_pulling_mends_it(publish):
    publish("en-de", "en-fr")
    models("pull", "en-fr")
    (opened(EN_DE).path / "model.json").write_text("{", "utf-8")
    notes = []
    assert choose("en", "fr", notes) == ["opus-mt-en-fr"]
    assert "zhuyi models remove opus-mt-en-de" in notes[0]
    models("pull", "en-de")
    (opened(EN_DE).path / "model.safetensors").write_bytes(b"")
    models("pull", "en-de")
    assert opened(EN_DE).weights()


def test_a_damaged_model_is_reported_once_when_another_is_downloaded(publish):
    publish("en-de", "en-fr")
    (opened(EN_DE).path / "model.json").write_text("{", "utf-8")
    notes = []
    assert choose("en", "fr", notes) == ["opus-mt-en-fr"]
    assert sum("zhuyi models remove" in note for note in notes) == 1


def test_a_folder_is_installed_listed_described_and_removed(home, marian_folder):
    models("pull", marian_folder)
    models("pull", opened(marian_folder).path, "--name", "Mine")
    with pytest.raises(ZhuyiError, match="installed already"):
        models("pull", marian_folder)
    assert [entry["name"] for entry in json.loads(models("list", "--json"))] == [
        "builtin",
        "mine",
        "tiny-marian",
    ]
    assert "en to ru" in models("list") and "2+2 post-norm layers" in models("info", "mine")
    for name in ("builtin", "..", marian_folder):
        with pytest.raises(ZhuyiError, match="nothing was removed"):
            models("remove", "mine", name)
    models("remove", "mine", "tiny-marian")
    assert not leftovers(home)
    assert (marian_folder / "config.json").exists()


def test_an_installed_copy_has_every_file_of_the_model(home):
    models("pull", BUILTIN, "--name", "copy")
    copy = find_model("copy").path
    for file in BUILTIN.iterdir():
        assert (copy / file.name).read_bytes() == file.read_bytes()
