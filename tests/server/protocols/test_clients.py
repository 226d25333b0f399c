"""The requests of programs that can't run here, replayed as their sources make them.

Weblate 2026.10.1: machinery/{base,deepl,libretranslate}.py. Mastodon: translation_service/libre_translate.rb.
OmegaT: omegat-libre-translate. KISS Translator: apis/trans.js.
"""

import json
import re
from html import escape, unescape

import lxml.html
import pytest
from server.serving import serving

ENGLISH, CHINESE = "I am a student.", "我是一个学生。"
WEBLATE = {"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]}


def test_weblate_is_set_up_with_either_back_end_though_there_is_no_german(server):
    reply = server.post("/translate", api_key="", q=["test"], source="en", target="de").json
    assert (reply["translatedText"], reply["warnings"][0][0]["kind"]) == (["test"], "untranslated")
    (found,) = server.post(
        "/v2/translate", text=["test"], source_lang="en", target_lang="de", **WEBLATE
    ).json["translations"]
    assert (found["text"], found["warnings"][0]["kind"]) == ("test", "untranslated")
    assert "de is not supported" in server.post("/translate", q=["tests"], source="en", target="de").error()
    assert "de" not in [language["code"] for language in server.get("/languages").json]


def test_weblate_finds_chinese_and_no_rephrasing(server):
    def usable(resource, role):
        listed = server.get(f"/v3/languages?resource={resource}").json
        return {each["lang"].upper() for each in listed if each[f"usable_as_{role}"]}

    assert usable("translate_text", "source") == usable("glossary", "target") == {"EN", "ZH"}
    assert usable("translate_text", "target") == {"EN", "EN-GB", "EN-US", "ZH", "ZH-HANS", "ZH-HANT"}
    assert usable("write", "target") == set()


@pytest.mark.parametrize(
    "message",
    ["I sent a letter to @.", "Open @the door@ now.", "@ & Tom's <friends> have @ books.\nGood morning."],
)
def test_weblate_gets_its_placeholders_back(server, message):
    def marked(text, mark):
        return re.sub("@", lambda found: mark.format(found.start()), text)

    as_xml, as_text = marked(escape(message), '<x id="{}"></x>'), marked(message, "[X{}X]")
    reply = server.post("/v2/translate", text=[as_xml], source_lang="EN", target_lang="ZH-HANS", **WEBLATE)
    found = reply.json["translations"][0]["text"], server.translate([as_text])[0]
    for source, translation in zip((as_xml, as_text), found, strict=True):
        marks = r'<x id="\d+"></x>|\[X\d+X\]|\n'
        assert sorted(re.findall(marks, translation)) == sorted(re.findall(marks, source))
        assert re.search("[一-龥]", unescape(translation))


def test_mastodon_offers_chinese_under_each_of_its_codes(server, builtin):
    targets = {language["code"]: language["targets"] for language in server.get("/languages").json}
    for code in ("zh", "zh-CN", "zh-TW", "zh-HK"):
        assert code in targets["en"]
        assert "en" in targets[code]
        assert server.translate(["<p>我是一個學生。</p>"], source=code, target="en", format="html") == [
            f"<p>{builtin.translate(CHINESE)}</p>"
        ]
    assert all(target in targets for found in targets.values() for target in found)


@pytest.mark.parametrize(
    ("post", "source", "target"),
    [
        ("<p>I like {} very much.</p>", "en", "zh"),
        ("<p>{} Good morning.<br />I am tired. {}</p>", "en", "zh"),
        ("<p>我很喜欢{}。</p>", "zh-CN", "en"),
    ],
)
@pytest.mark.parametrize(
    "link",
    [
        '<a href="/tags/cats" class="mention hashtag" rel="tag">#<span>cats</span></a>',
        '<a href="/tags/%E7%8C%AB">#小猫</a>',
        '<span class="h-card"><a href="/@cat" class="u-url mention">@<span>cat</span></a></span>',
        '<a href="/a"><span class="invisible">https://</span><span>example.org/red-cat</span></a>',
    ],
    ids=["hashtag", "plain hashtag", "mention", "address"],
)
def test_mastodons_links_come_back_whole(server, post, source, target, link):
    (found,) = server.translate([post.replace("{}", link)], source=source, target=target, format="html")
    assert found.count(link) == post.count("{}")
    prose = lxml.html.fromstring(found.replace(link, "")).text_content()
    assert bool(re.search("[一-龥]", prose)) == (target == "zh")
    assert not set(prose) & set("#@")


def test_omegat_and_an_extension_are_let_in_as_the_manual_says(builtin):
    origin = "chrome-extension://abcdefghijklmnopabcdefghijklmnop"
    with serving("builtin", api_key="sesame", allowed_origins=[origin]) as server:
        tagged = server.form(
            "/translate?api_key=sesame", q="I am a <g0>student</g0>.", source="en", target="zh"
        )
        assert re.fullmatch(r"[^<>]*<g0>[一-龥]+</g0>[^<>]*", tagged.json["translatedText"])
        asked = {"source_lang": "auto", "target_lang": "ZH-HANS", "text": ENGLISH}
        reply = server.post("/translate", {"Origin": origin, "Authorization": "Bearer sesame"}, **asked)
        assert (reply.json["data"], reply.headers["Access-Control-Allow-Origin"]) == (
            builtin.translate(ENGLISH),
            origin,
        )
        refused = server.post("/v2/translate", {"Origin": "moz-extension://other"}, **asked)
        assert "moz-extension://other" in json.loads(refused.body)["message"]
        assert server.post("/translate", q=["test"], source="en", target="de", api_key="wrong").status == 403
