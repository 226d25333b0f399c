"""Downloads, and each way that they fail. The only server is the mock."""

import base64
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from huggingface_hub import close_session, hf_hub_download
from models.checkpoints import edit_json, opened, save_marian
from models.store.commands import EN_DE, choose, leftovers
from models.store.mock_hub import COMMIT, MockHub
from socks_proxy import socks_proxy

from zhuyi.errors import ZhuyiError
from zhuyi.models.store.encoders import load_encoder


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


def test_only_the_models_files_are_asked_for_and_nothing_is_told(hub, publish, tmp_path, monkeypatch):
    publish("en-de")
    for switch in ("HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK"):
        monkeypatch.delenv(switch, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf-home"))
    subprocess.run([sys.executable, "-m", "zhuyi", "models", "pull", EN_DE], check=True)
    assert all(f"/{EN_DE}/resolve/" in path for path in hub.requests)
    assert not any("torch" in headers["User-Agent"] for headers in hub.headers)


def test_a_mirrors_password_is_sent_but_never_printed(hub, publish, monkeypatch):
    publish("en-de")
    monkeypatch.setenv("HF_ENDPOINT", hub.url.replace("//", "//ann:secret%2F1@"))
    monkeypatch.setattr("huggingface_hub.file_download.time", Mock(wraps=time, sleep=Mock()))
    monkeypatch.setattr("huggingface_hub.file_download.logger.warning", warning := Mock())
    hub.cut_after, hub.resumes = 20_000, False
    with pytest.raises(ZhuyiError, match="cut off") as caught:
        opened(EN_DE)
    assert hub.url in str(warning.mock_calls) and "secret" not in f"{warning.mock_calls} {caught.value}"
    login = base64.b64encode(b"ann:secret/1").decode()
    assert {headers["Authorization"] for headers in hub.headers} == {f"Basic {login}"}


def test_damaged_or_absent_weights_are_not_installed(hub, publish, home):
    publish("en-de")
    hub.corrupts = True
    assert_fails_with_remedies(home, "arrived damaged")
    (hub.folders[EN_DE] / "model.safetensors").unlink()
    assert_fails_with_remedies(home, "no model.safetensors or pytorch_model.bin")


def test_the_hash_is_checked_behind_one_more_redirect(hub, publish, home):
    publish("en-de")
    with MockHub() as hub.detour:
        hub.detour.folders, hub.detour.corrupts = hub.folders, True
        assert_fails_with_remedies(home, "arrived damaged")
        assert not any("Authorization" in headers for headers in hub.detour.headers)
        hub.detour.corrupts, hub.detour.hash_header, notes = False, "X-Other", []
        choose("en", "de", notes)
    assert f"{hub.url} gave no SHA-256 for model.safetensors, so only its size was checked." in notes


@pytest.mark.parametrize("token", ["hf_secret", "hf_secret”", "hf secret"])
def test_a_bad_token_is_blamed_and_not_printed(hub, monkeypatch, token):
    hub.answer = (401, {"X-Error-Message": "Invalid credentials in Authorization header"})
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(ZhuyiError, match=r"token in HF_TOKEN.*unset it") as caught:
        choose("en", "de")
    assert "secret" not in str(caught.value) and "mirror" not in str(caught.value)


def test_a_socks_proxy_is_used_or_blamed(hub, publish, home, monkeypatch):
    publish("en-de")
    with socks_proxy(monkeypatch, hub.server_port) as proxy:
        for scheme, proxy.refuses, cause in [
            ("socks", False, "socks5://"),
            ("socks5", True, "proxy refused"),
        ]:
            monkeypatch.setenv("all_proxy", f"{scheme}://{proxy.address}")
            close_session()  # which reads the variables once
            with pytest.raises(ZhuyiError, match=cause):
                choose("en", "de")
        proxy.refuses = False
        assert choose("en", "de") == ["opus-mt-en-de"]
        assert proxy.connections == len(hub.requests)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("all_proxy", address := f"socks5://127.0.0.1:{deaf.getsockname()[1]}")
        close_session()
        with pytest.raises(ZhuyiError, match=f"perhaps because of the proxy {address}"):
            choose("en", "fr")
    close_session()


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


def test_an_encoder_is_downloaded_once_and_only_if_it_is_a_bert(hub, publish, tiny_bert):
    hub.folders["someone/bert"] = tiny_bert
    expected = load_encoder(tiny_bert).weights
    for asks_the_hub in (True, False):
        hub.requests.clear()
        np.testing.assert_equal(load_encoder("someone/bert").weights, expected)
        assert bool(hub.requests) == asks_the_hub
    publish("en-de")
    with pytest.raises(ZhuyiError, match="takes a BERT"):
        load_encoder(EN_DE)
    assert {path.rpartition("/")[2] for path in hub.requests} == {"config.json"}
