"""Which model serves a request. The only server is the mock."""

import subprocess
import sys
from pathlib import Path

import pytest
from models.checkpoints import opened, save_t5
from models.store.commands import EN_DE, choose, leftovers, models

from zhuyi.errors import ZhuyiError
from zhuyi.models.store.opus_mt import parse_pair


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
