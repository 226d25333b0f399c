"""Multilingual models beside OPUS-MT's, their licences, and checkpoints that were published incomplete."""

import json
import re
import shutil

import pytest
from models.checkpoints import opened, pieces_of, write_json
from models.store.commands import choose, leftovers, models
from server.serving import serving

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording

NLLB = "facebook/nllb-200-distilled-600M"


def test_pulling_nllb_says_that_it_is_not_for_commercial_use(hub, saved_family):
    hub.folders[NLLB] = saved_family("nllb")[0]  # which has no card
    with recording() as notes:
        pulled = models("pull", NLLB)
    assert any("non-commercial use only" in note for note in notes)
    for shown in (pulled, models("pull", NLLB), models("info", NLLB)):
        assert "cc-by-nc-4.0, which forbids commercial use" in shown


@pytest.mark.parametrize(
    ("family", "stated", "expected"),
    [
        ("m2m100", "license: mit", "mit"),
        ("madlad", "license:\n- 'apache-2.0'", "apache-2.0"),
        ("nllb", "license: mit", "mit and cc-by-nc-4.0, which forbids commercial use"),
        ("mbart50", "tags:\n- mbart-50", "not recorded; see its publisher's card"),
    ],
)
def test_the_licence_comes_from_the_card(home, saved_family, tmp_path, family, stated, expected):
    folder = shutil.copytree(saved_family(family)[0], tmp_path / "model")
    (folder / "README.md").write_text(f"---\n{stated}\n---\nA model.\n", "utf-8")
    assert f": {expected}.\n" in models("pull", folder)
    assert f"Licence     {expected}\n" in models("info", "model")


def test_languages_are_recorded_and_listed_without_their_pairs(home, saved_family):
    assert re.search(r"from (19\d) languages into \1 languages", models("pull", saved_family("nllb")[0]))
    facts = json.loads(models("info", "tiny-nllb", "--json"))
    assert {"en", "zh-Hant", "ks-Deva"} <= set(facts["sources"]) == set(facts["targets"])
    assert (home / "models/tiny-nllb/model.json").stat().st_size < 60_000


def test_a_dedicated_model_is_still_pulled_and_preferred(publish, saved_family):
    publish("en-de")
    models("pull", saved_family("m2m100")[0])
    assert choose("en", "de") == choose("fi", "sw") == ["tiny-m2m100"]
    models("pull", "en-de")
    assert choose("en", "de") == choose(None, "de") == ["opus-mt-en-de"]
    assert choose("de", "en") == ["tiny-m2m100"]


def test_a_server_offers_every_language_of_a_multilingual_model(home, saved_family):
    folder = saved_family("nllb")[0]
    with serving(folder) as server:
        offered = {language["code"]: language["targets"] for language in server.get("/languages").json}
        assert len(offered) > 190 and {"sw", "zh-Hant"} <= set(offered["fi"])
        expected = zhuyi.load(folder, source="fi", target="sw").translate("the cat")
        assert server.translate("the cat", source="fi", target="sw") == expected


def without_the_sources_pieces(folder):
    own = set(pieces_of((folder / "source.spm").read_bytes())) - set(
        pieces_of((folder / "target.spm").read_bytes())
    )
    table = json.loads((folder / "vocab.json").read_text("utf-8"))
    write_json(
        folder / "vocab.json",
        {f"й{index}" if piece in own else piece: index for piece, index in table.items()},
    )


def test_a_vocabulary_without_the_sources_pieces_is_refused(marian_folder):
    without_the_sources_pieces(marian_folder)
    with pytest.raises(ZhuyiError, match=r"vocab\.json lacks \d+% of its source's pieces"):
        opened(marian_folder)


def test_such_a_checkpoint_is_passed_over_for_the_way_through_english(hub, publish, home):
    publish("tc-big-zh-ja", "zh-en", "en-ja")
    broken = "Helsinki-NLP/opus-mt-tc-big-zh-ja"
    without_the_sources_pieces(hub.folders[broken])
    (hub.folders[broken] / "model.safetensors").unlink()  # it is refused before its weights are asked for
    notes = []
    assert choose("zh", "ja", notes) == ["opus-mt-zh-en", "opus-mt-en-ja"]
    assert any(note.startswith(f"Passing over {broken}") for note in notes)
    assert len(leftovers(home)) == 2
