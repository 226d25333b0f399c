"""Which model serves a request, and how it gets here. The only server is the mock."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from huggingface_hub import hf_hub_download
from pretrained.checkpoints import edit_json, opened, save_marian, save_t5
from pretrained.mock_hub import COMMIT
from typer.testing import CliRunner

from zhuyi.cli.models import app
from zhuyi.errors import ZhuyiError
from zhuyi.models.store.catalogue import installed_models
from zhuyi.models.store.lookup import BUILTIN, find_models
from zhuyi.models.store.opus_mt import parse_pair
from zhuyi.support.notices import listening
from zhuyi.text.languages import parse_language

EN_DE = "Helsinki-NLP/opus-mt-en-de"


@pytest.fixture
def publish(hub, marian_original, tmp_path):
    def publish(*pairs):
        for pair in pairs:
            folder = shutil.copytree(marian_original[0], tmp_path / "published" / pair)
            source, target = pair.split("-")[-2:]
            edit_json(folder / "tokenizer_config.json", source_lang=source, target_lang=target)
            hub.folders[f"Helsinki-NLP/opus-mt-{pair}"] = folder

    return publish


def choose(source, target, notes=None, **options):
    languages = (code and parse_language(code) for code in (source, target))
    with listening(lambda note: notes is None or notes.append(note.text)):
        models = find_models(None, *languages, **options)
    return ["builtin" if model.path == BUILTIN else model.settings.name for model in models]


def models(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def leftovers(home):
    return [path.name for path in home.glob("models/*") if path.suffix != ".lock"]


def test_a_pair_is_downloaded_once_from_one_commit(hub, publish):
    publish("en-de")
    notes = []
    assert choose("en", "de", notes) == ["opus-mt-en-de"]
    assert f"Downloading {EN_DE} from {hub.url}." in notes
    assert f"/{EN_DE}/resolve/{COMMIT}/model.safetensors" in hub.requests
    hub.requests.clear()
    assert choose("English", "de-AT") == choose(None, "de") == ["opus-mt-en-de"]
    assert opened(EN_DE).path == opened("opus-mt-en-de").path
    assert not hub.requests


def test_a_big_model_serves_where_there_is_no_other(publish):
    publish("tc-big-en-tr")
    assert choose("en", "tr") == ["opus-mt-tc-big-en-tr"]


@pytest.mark.parametrize("absence", [None, (404, {})])
def test_a_missing_pair_goes_through_english_and_says_so(hub, publish, absence):
    hub.absence = absence or hub.absence
    publish("fi-en", "en-de")
    for asks_the_hub in (True, False):
        notes = []
        hub.requests.clear()
        assert choose("fi", "de", notes) == ["opus-mt-fi-en", "opus-mt-en-de"]
        assert "Finnish to German through English" in notes[-1]
        assert bool(hub.requests) == asks_the_hub
    publish("fi-de")
    models("pull", "fi-de")
    assert choose("fi", "de") == ["opus-mt-fi-de"]


def test_half_a_way_through_english_is_not_downloaded(publish, home):
    publish("fi-en")
    with pytest.raises(ZhuyiError, match="OPUS-MT has no model"):
        choose("fi", "de")
    assert not leftovers(home)


def test_a_pulled_model_takes_over_from_the_built_in_one(hub, publish):
    publish("en-zh")
    assert choose("en", "zh") == choose(None, None) == choose(None, "zh-TW") == ["builtin"]
    assert not hub.requests
    models("pull", "en-zh")
    assert choose("en", "zh") == choose(None, "zh-TW") == choose("en", None) == ["opus-mt-en-zh"]
    assert choose("zh", "en") == ["builtin"]
    models("remove", "opus-mt-en-zh")
    assert choose("en", "zh") == ["builtin"]


def test_a_dedicated_model_beats_a_general_one(publish, tmp_path):
    save_t5(tmp_path / "a-t5")
    models("pull", tmp_path / "a-t5")
    assert choose("en", "de") == ["a-t5"]
    publish("en-de")
    models("pull", "--from", "en", "--to", "German")
    assert choose("en", "de") == ["opus-mt-en-de"]


def test_nothing_is_downloaded_unless_allowed_and_clear(hub, publish):
    publish("en-de")
    with pytest.raises(ZhuyiError, match="zhuyi models pull --from en --to de"):
        choose("en", "de", download=False)
    with pytest.raises(ZhuyiError, match="with --from"):
        choose(None, "de")
    with pytest.raises(ZhuyiError, match="not installed"):
        models("info", EN_DE)
    assert not hub.requests


def assert_fails_with_remedies(home, cause):
    with pytest.raises(ZhuyiError, match=cause) as caught:
        choose("en", "de")
    message = str(caught.value)
    assert "HF_ENDPOINT" in message and "-m FOLDER" in message
    assert "OPUS-MT has no" not in message
    assert not leftovers(home)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {}), "401"),
        ((403, {}), "403"),
        ((404, {}), "404"),
        ((429, {"Retry-After": "3600"}), "429"),
        ((503, {}), "503"),
        ((401, {"X-Error-Code": "GatedRepo"}), "HF_TOKEN"),
        ((200, {"Content-Type": "text/html"}), "web page"),
    ],
)
def test_a_refusal_is_never_taken_for_a_missing_pair(hub, home, answer, cause):
    hub.answer = answer
    assert_fails_with_remedies(home, cause)
    assert len(hub.requests) <= 2


@pytest.mark.parametrize(("listens", "cause"), [(False, "could not be made"), (True, "timed out")])
def test_an_unreachable_or_silent_mirror(hub, home, monkeypatch, listens, cause):
    monkeypatch.setattr("zhuyi.models.store.hub.TIMEOUT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        monkeypatch.setenv("HF_ENDPOINT", f"http://ann:secret@127.0.0.1:{ours.getsockname()[1]}")
        assert_fails_with_remedies(home, rf"from http://127\.0\.0\.1.*{cause}")


def test_offline_mode_is_honoured(hub, home, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert_fails_with_remedies(home, "HF_HUB_OFFLINE")
    assert not hub.requests


def test_a_mirror_without_its_scheme_is_explained(hub, home, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", hub.url.removeprefix("http://"))
    assert_fails_with_remedies(home, "https://")


def test_a_download_leaves_no_second_copy(publish, home, tmp_path):
    publish("en-de")
    model = opened(EN_DE)
    assert list(home.rglob("*.safetensors")) == [model.path / "model.safetensors"]
    assert not list((tmp_path / "hub-cache").rglob("*"))


def test_hugging_faces_own_cache_serves_offline_and_is_left_whole(hub, publish, monkeypatch):
    publish("en-de")
    files = [hf_hub_download(EN_DE, file.name, endpoint=hub.url) for file in hub.folders[EN_DE].iterdir()]
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert choose("en", "de") == ["opus-mt-en-de"]
    assert all(Path(file).is_file() for file in files)


def test_a_cut_download_is_resumed_or_leaves_nothing(hub, publish, home, marian_original, monkeypatch):
    publish("en-de")
    monkeypatch.setattr("huggingface_hub.file_download.time", Mock(wraps=time, sleep=Mock()))
    hub.cut_after, hub.resumes = 20_000, False
    assert_fails_with_remedies(home, "cut off during model.safetensors")
    hub.resumes = True
    monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 1000)  # only whole chunks are kept
    assert opened(EN_DE).weights_hash() == opened(marian_original[0]).weights_hash()


def test_damaged_or_absent_weights_are_not_installed(hub, publish, home):
    publish("en-de")
    hub.corrupts = True
    assert_fails_with_remedies(home, "arrived damaged")
    (hub.folders[EN_DE] / "model.safetensors").unlink()
    assert_fails_with_remedies(home, "no model.safetensors or pytorch_model.bin")


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(hub, publish):
    publish("en-de")
    edit_json(hub.folders[EN_DE] / "config.json", model_type="bart")
    with pytest.raises(ZhuyiError, match="'bart'"):
        opened(EN_DE)
    assert {path.rpartition("/")[2] for path in hub.requests} == {"config.json"}


def test_shards_are_downloaded(hub, tmp_path):
    folder = hub.folders["someone/sharded"] = tmp_path / "sharded"
    save_marian(folder).save_pretrained(folder, max_shard_size="8KB")
    (folder / "model.safetensors").unlink(missing_ok=True)
    assert opened("someone/sharded").weights_hash() == opened(folder).weights_hash()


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


def test_finding_an_installed_model_loads_no_network_library(publish):
    publish("en-de")
    models("pull", "opus-mt-en-de")
    script = (
        "import sys; from zhuyi.models.store.lookup import *; from zhuyi.text.languages import Language\n"
        "find_models(None, Language('en'), Language('de'))\n"
        "find_model('builtin')\n"
        "assert not sys.modules.keys() & {'huggingface_hub', 'httpx2', 'torch'}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("runs/typo", "There is no folder"),
        ("./typo", "There is no folder"),
        ("a/b/c", "There is no folder"),
        (Path("absent/typo"), "There is no folder"),
        ("typo", "no folder or installed model called typo"),
        ("runs", "holds no model"),
        ("runs/notes.txt", "is a file"),
        ("", "empty"),
    ],
)
def test_a_mistyped_path_is_not_sought_on_the_hub(hub, tmp_path, monkeypatch, name, message):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/notes.txt").touch()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ZhuyiError, match=message):
        opened(name)
    assert not hub.requests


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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("en-zh", "en zh"),
        ("zh-TW-en", "zh-Hant en"),
        ("en-zh-Hant", "en zh-Hant"),
        ("en-GB-de", "en-GB de"),
        ("en-pt-BR", "en pt-BR"),
        ("English-German", "en de"),
        ("t5-small", ""),
        ("opus-mt-en-de", ""),
    ],
)
def test_spellings_of_a_pair(text, expected):
    assert " ".join(map(str, parse_pair(text) or ())) == expected
