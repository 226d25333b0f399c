"""The memories and glossaries that a server is started with."""

import json
import shutil

import pytest
from server.serving import TO_ENGLISH, serving
from support import TOY_MODEL, write_pairs

from zhuyi.errors import ZhuyiError

ENGLISH = "I am a student."
TMX = """<tmx version="1.4"><header/><body>
<tu><tuv xml:lang="en"><seg>Good morning.</seg></tuv><tuv xml:lang="zh-CN"><seg>诸位晨安。</seg></tuv></tu>
</body></tmx>"""


def test_they_serve_every_protocol_and_direction_and_the_first_wins(tmp_path):
    (tmp_path / "a.tmx").write_text(TMX, "utf-8")
    memories = [
        tmp_path / "a.tmx",
        write_pairs(tmp_path / "b.tsv", [("Good morning.", "早。"), ("Bye.", "告辞。")]),
    ]
    glossaries = [
        write_pairs(tmp_path / "c.tsv", [("student", "学员")]),
        write_pairs(tmp_path / "d.tsv", [("student", "门生"), ("computer", "台式机")]),
    ]
    with serving(
        "builtin", memories=list(map(str, memories)), glossaries=list(map(str, glossaries))
    ) as server:
        assert server.translate(["Good morning.", "Bye."]) == ["诸位晨安。", "告辞。"]
        assert server.translate("Good morning.", target="zh-Hant") == "諸位晨安。"
        assert server.translate("诸位晨安。", **TO_ENGLISH) == "Good morning."
        assert "学员" in server.deepl().translate_text(ENGLISH, target_lang="ZH").text
        mixed = server.translate("The student has a computer.", glossary={"student": "弟子"})
        assert ("弟子" in mixed, "台式机" in mixed) == (True, True)
        link = server.upload("a.md", b"Good morning.", source="auto", target="zh").json["translatedFileUrl"]
        assert server.get(link).body.decode() == "诸位晨安。"


def test_a_file_is_used_only_for_its_own_languages(tmp_path):
    models = []
    for target in ("de", "fr", "ru"):
        models.append(
            shutil.copytree(TOY_MODEL, tmp_path / target, ignore=shutil.ignore_patterns("training"))
        )
        settings = json.loads((models[-1] / "model.json").read_text("utf-8"))
        settings["directions"][0] |= {"sources": ["en"], "target": target}
        (models[-1] / "model.json").write_text(json.dumps(settings), "utf-8")
    unheaded = ("The weather is very nice today, and we are going out.", "Das Wetter ist heute sehr schön.")
    memories = [
        write_pairs(tmp_path / "a.tsv", [unheaded]),
        write_pairs(tmp_path / "b.tsv", [("en", "fr"), ("The house.", "Das Haus ist nicht französisch.")]),
    ]
    with serving(*models, memories=list(map(str, memories))) as server:
        for source, remembered, language in ((*unheaded, "de"), ("The house.", "Das Haus", "fr")):
            found = {each: server.translate(source, target=each) for each in ("de", "fr", "ru")}
            assert [each for each, text in found.items() if remembered in text] == [language]


@pytest.mark.parametrize(
    ("content", "message"), [(None, "terms.tsv"), ("cat\tKatze\n", "does not seem to hold")]
)
def test_a_file_that_serves_no_direction_stops_the_start(tmp_path, content, message):
    if content:
        (tmp_path / "terms.tsv").write_text(content)
    with (
        pytest.raises(ZhuyiError, match=message),
        serving("builtin", glossaries=[str(tmp_path / "terms.tsv")]),
    ):
        pass


def test_details_name_the_match_and_a_catalogue_gets_whole_messages(tmp_path):
    pairs = [("Please wait 5 days.", "请等候 5 天。"), ("E&xit", "离开(&Q)")]
    with serving("builtin", memories=[str(write_pairs(tmp_path / "a.tsv", pairs))]) as server:
        asked = {"q": "Please wait 6 days. I am a student.", "source": "en", "target": "zh", "details": True}
        near, new = server.post("/translate", **asked).json["sentences"]
        assert (near["text"], near["match"]["source"], new["match"]) == ("请等候 6 天。", pairs[0][0], None)
        reply = server.upload("a.po", b'msgid "E&xit"\nmsgstr ""\n', source="auto", target="zh")
        assert "离开(&Q)" in server.get(reply.json["translatedFileUrl"]).body.decode()
