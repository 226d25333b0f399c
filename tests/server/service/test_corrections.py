"""Corrections: /suggest, their file, and their use."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from server.serving import TO_CHINESE, TO_ENGLISH, serving
from support import TOY_LANGUAGES, TOY_MODEL, write_pairs

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.server.service import corrections

TEXT, CORRECTED = "Please wait 5 days.", "敬请等候 5 天。"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "corrections.jsonl"


def suggest(server, q, s, **parameters):
    assert server.post("/suggest", q=q, s=s, **TO_CHINESE | parameters).json == {"success": True}


def test_one_serves_every_protocol_and_file_and_outlasts_a_restart(path, tmp_path):
    memories = [str(write_pairs(tmp_path / "memory.tsv", [(TEXT, "请等 5 天。")]))]
    texts, expected = [TEXT, "Please wait 6 days."], [CORRECTED, "敬请等候 6 天。"]
    with serving("builtin", suggestions=path, memories=memories) as server:
        assert server.get("/frontend/settings").json["suggestions"]
        assert server.translate(TEXT) == "请等 5 天。"
        suggest(server, TEXT, "稍等 5 天。")
        assert server.translate(TEXT) == "稍等 5 天。"
        assert server.form("/suggest", q=TEXT, s=CORRECTED, source="auto", target="zh").json["success"]
        assert server.translate(texts) == expected
        assert server.translate(TEXT, glossary={"wait": "守候"}) == CORRECTED
        assert server.translate(f"<p>{TEXT}</p>", format="html") == f"<p>{CORRECTED}</p>"
        assert [each.text for each in server.deepl().translate_text(texts, target_lang="ZH")] == expected
        for name in ("a.md", "a.txt"):
            reply = server.upload(name, "\n\n".join(texts).encode(), source="auto", target="zh").json
            assert server.get(reply["translatedFileUrl"]).body.decode() == "\n\n".join(expected)
    with serving("builtin", suggestions=path) as server:
        assert server.translate(texts) == expected
    assert (
        zhuyi.load("builtin", source="en", target="zh", memory=path, threads=1).translate(TEXT) == CORRECTED
    )


def test_scripts_lines_and_markup(path):
    with serving("builtin", suggestions=path) as server:
        suggest(server, TEXT, CORRECTED)
        assert server.translate(TEXT, target="zt") == "敬請等候 5 天。"
        suggest(server, TEXT, "煩請等候 5 天。", target="zt")
        assert [server.translate(TEXT, target=each) for each in ("zh", "zt")] == [
            CORRECTED,
            "煩請等候 5 天。",
        ]
        suggest(server, "我是學生。", "A pupil am I.", **TO_ENGLISH)
        assert server.translate(["我是學生。", "我是学生。"], **TO_ENGLISH) == ["A pupil am I."] * 2
        for q, s, kind in (
            ("Hello.\nGoodbye.", "幸会。\n告辞。", "text"),
            ("It rained. We left.", "因为下雨，我们走了。", "text"),
            ("The sun is\nvery hot.", "烈日当空。", "text"),
            ("I like <b>tea</b>.", "<b>茶</b>是我的最爱。", "html"),
        ):
            suggest(server, q, s)
            assert server.translate(q.replace("is\n", "is "), format=kind) == s


def test_two_servers_lose_none_of_each_others(path):
    with serving(TOY_MODEL, suggestions=path) as one, serving(TOY_MODEL, suggestions=path) as other:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: suggest((one, other)[n % 2], f"q{n}", "s", **TOY_LANGUAGES), range(20)))
        kept = [json.loads(line)["translation"]["qaa"] for line in path.read_text().splitlines()]
        assert sorted(kept) == sorted(f"q{n}" for n in range(20))


def test_what_is_refused_is_neither_kept_nor_used(path, monkeypatch):
    good = {"q": "red cat.", "s": "mine", "api_key": "sesame", **TOY_LANGUAGES}
    with serving(TOY_MODEL, suggestions=path, api_key="sesame", char_limit=20) as server:
        for change, status, message in (
            ({"api_key": "wrong"}, 403, "key"),
            ({"s": ""}, 400, "missing s"),
            ({"s": " \n"}, 400, "blank"),
            ({"s": "a" * 21}, 400, "limit"),
            ({"target": "qaa"}, 400, "already"),
            ({"source": "qab", "target": "qaa"}, 400, "not available"),
        ):
            assert message in server.post("/suggest", **good | change).error(status)
        monkeypatch.setattr(corrections, "MAX_CORRECTIONS_BYTES", 10)
        assert "at most" in server.post("/suggest", **good).error(403)
        assert path.read_bytes() == b""
        path.unlink()
        path.mkdir()
        assert str(path) not in server.post("/suggest", **good).error(500)
        assert server.post("/translate", **good).json["translatedText"] != "mine"


def test_a_file_saved_by_an_editor_is_read_and_any_other_is_left_alone(path):
    entry = {"format": 1, "time": "2026-01-01T00:00:00Z", "direction": ["qaa", "qab"]}
    line = json.dumps(entry | {"translation": {"qab": "mine", "qaa": "red cat."}})
    path.write_text(f"\ufeff\r\n{line}", "utf-8")
    with serving(TOY_MODEL, suggestions=path) as server:
        suggest(server, "old dog.", "yours", **TOY_LANGUAGES)
        assert server.translate(["red cat.", "old dog."], **TOY_LANGUAGES) == ["mine", "yours"]
    for other in (
        "cat\t猫",
        line.replace('"format": 1', '"format": 2'),
        json.dumps(entry | {"translation": {}}),
    ):
        path.write_text(content := f"{line}\n{other}", "utf-8")
        with pytest.raises(ZhuyiError, match="line 2"), serving(TOY_MODEL, suggestions=path):
            pass
        assert path.read_text("utf-8") == content
