"""Two installed models in a row. Both are the toy model, under other languages."""

import logging
import shutil

import msgspec
import pytest
from support import TOY_MODEL, run_zhuyi

import zhuyi
from zhuyi.models.folder import ModelFolder
from zhuyi.text.markup import Close, Open

SOURCE = "red cat sees fish."


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("pivot")
    settings = ModelFolder(TOY_MODEL).settings
    for source, target in (("fi", "en"), ("en", "de")):
        folder = shutil.copytree(TOY_MODEL, home / f"{source}-{target}")
        direction = settings.directions[0].updated({"sources": (source,), "target": target})
        relabelled = settings.updated({"name": folder.name, "directions": (direction,)})
        (folder / "model.json").write_bytes(msgspec.json.encode(relabelled))
        assert run_zhuyi("models", "pull", folder, env={"ZHUYI_HOME": str(home)}).returncode == 0
    return home


@pytest.fixture(autouse=True)
def at_home(home, monkeypatch):
    monkeypatch.setenv("ZHUYI_HOME", str(home))


def test_it_equals_one_model_after_the_other_and_says_so(caplog):
    with caplog.at_level(logging.WARNING, "zhuyi"):
        translator = zhuyi.load(source="fi", target="de")
    assert "through English" in caplog.text
    english = zhuyi.load(source="fi", target="en").translate(SOURCE)
    assert translator.translate(SOURCE) == zhuyi.load(source="en", target="de").translate(english) != english


def test_spans_terms_and_tags_survive_both_models():
    translator = zhuyi.load(source="fi", target="de", glossary={"cat": "Miez"})
    (result,) = translator.translate_segments([("red ", Open(1), "cat", Close(1), " sees {name}.")])
    text = "".join(part for part in result.content if isinstance(part, str))
    assert (text.count("Miez"), text.count("{name}")) == (1, 1)
    assert result.content[result.content.index(Open(1)) + 1 :][:2] == ("Miez", Close(1))
