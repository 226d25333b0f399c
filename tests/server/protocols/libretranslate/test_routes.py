"""LibreTranslate's API as its clients use it, and our additions to it."""

import io
import json
import shutil
from dataclasses import replace
from urllib.error import HTTPError
from urllib.parse import urlencode

import docx
import numpy as np
import pytest
from libretranslatepy import LibreTranslateAPI
from server.serving import TO_CHINESE, TO_ENGLISH, multipart, serving, wait_until
from support import TOY_LANGUAGES, TOY_MODEL, toy_translation

from zhuyi.documents import EXTENSIONS, translate_bytes, translate_html
from zhuyi.engines.protocol import Hypothesis
from zhuyi.models.store.catalogue import installed_path

ENGLISH, CHINESE = "I am a student.", "我是一个学生。"


def test_libretranslatepy_works(server, builtin):
    client = LibreTranslateAPI(server.url)
    assert client.translate(ENGLISH, "en", "zh") == builtin.translate(ENGLISH)
    assert client.translate(CHINESE, "auto", "en") == builtin.translate(CHINESE)
    assert client.detect(CHINESE)[0]["language"] == "zh-Hans"
    assert {"zh", "zh-Hans", "zh-Hant"} < set(client.languages()[0]["targets"])
    with pytest.raises(HTTPError, match="400"):
        client.translate(ENGLISH, "en", "es")


def test_libretranslatepy_works_with_a_key():
    with serving(TOY_MODEL, api_key="sésame") as server:
        client = LibreTranslateAPI(server.url, "sésame")
        assert client.translate("red cat sees dog.", "qaa", "qab") == "kuri kite kati ruba."
        assert len(client.languages()) == 2  # by a GET with the key as its body


def test_parameters_come_in_every_style(server, builtin):
    fields = {"q": CHINESE, **TO_ENGLISH}
    replies = [
        server.post("/translate", **fields),
        server.form("/translate", **fields),
        server.send("POST", f"/translate?{urlencode(fields)}"),
        server.send("POST", f"/translate?{urlencode(fields)}", headers={"Content-Type": "application/json"}),
        server.send("POST", f"/translate?{urlencode(fields)}", headers=multipart({})[1]),
        server.send("POST", "/translate", *multipart(fields)),
        server.send("POST", "/translate", f"q={CHINESE}&source=zh&target=en".encode()),  # as curl -d sends it
        server.send("POST", "/translate", iter([b"source=zh&target=en&q=", CHINESE.encode()])),  # chunked
        server.send("POST", "/translate", urlencode([*fields.items(), ("q", "再见。")])),
        server.post("/translate?source=zh&q=other", q=CHINESE, target="en", format=None, api_key=""),
    ]
    assert [reply.json for reply in replies] == [{"translatedText": builtin.translate(CHINESE)}] * len(
        replies
    )


def test_a_long_text_fits_in_the_query_string(toy):
    fields = {"q": "\n" * 99_000, **TOY_LANGUAGES}
    assert toy.send("POST", f"/translate?{urlencode(fields)}").json["translatedText"] == fields["q"]


def test_a_form_has_its_line_ends_normalised(toy):
    reply = toy.form("/translate", q="red cat sees dog.\r\n\r\n", **TOY_LANGUAGES)
    assert reply.json["translatedText"] == "kuri kite kati ruba.\n\n"


def test_languages_answers_get_with_a_body_and_post(server):
    listed = server.get("/languages").json
    assert server.send("GET", "/languages", b"api_key=x").json == server.form("/languages").json == listed


def test_our_own_page_gets_each_language_once(server):
    listed = server.get("/languages", {"Referer": f"{server.url}/"}).json
    assert {language["code"]: set(language["targets"]) for language in listed} == {
        "en": {"zh-Hans", "zh-Hant"},
        "zh-Hans": {"en", "zh-Hant"},
        "zh-Hant": {"en", "zh-Hans"},
    }


def test_health_and_settings(server):
    assert server.get("/health").json == {"status": "ok"}
    expected = {
        "charLimit": 100_000,
        "frontendTimeout": 250,
        "apiKeys": False,
        "keyRequired": False,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": list(EXTENSIONS),
        "language": {
            "source": {"code": "en", "name": "English"},
            "target": {"code": "zh-Hans", "name": "Simplified Chinese"},
        },
    }
    assert server.get("/frontend/settings").json.items() >= expected.items()


@pytest.mark.parametrize(
    ("code", "script"), [("zh-Hans", "学"), ("ZH", "学"), ("zt", "學"), ("zh-hant", "學")]
)
def test_chinese_goes_by_all_its_codes(server, code, script):
    assert script in server.translate(ENGLISH, target=code)


def test_within_one_language_only_the_script_changes(server):
    assert server.translate("我是学生。", source="zh", target="zt") == "我是學生。"
    assert server.translate("<b>學生</b>", source="auto", target="zh", format="html") == "<b>学生</b>"
    assert server.translate(ENGLISH, source="auto", target="en") == ENGLISH


def test_a_batch_makes_every_field_a_list(server, builtin):
    texts = [ENGLISH, "", "Where is the station?"]
    reply = server.post("/translate", q=texts, source="auto", target="zh", alternatives=2).json
    expected = builtin.with_options(source="en").translate_detailed(texts, n_best=3)
    assert reply["translatedText"] == [translation.text for translation in expected]
    assert reply["alternatives"] == [list(translation.alternatives) for translation in expected]
    assert reply["detectedLanguage"] == [reply["detectedLanguage"][0]] * 3
    assert reply["detectedLanguage"][0]["language"] == "en"


def test_alternatives_are_distinct_and_only_there_if_asked_for(server):
    reply = server.form("/translate", q=ENGLISH, alternatives="3", **TO_CHINESE).json
    assert 1 <= len(reply["alternatives"]) == len(set(reply["alternatives"]) - {reply["translatedText"]}) <= 3
    assert list(server.post("/translate", q=ENGLISH, alternatives=-1, **TO_CHINESE).json) == [
        "translatedText"
    ]
    assert (
        len(server.post("/translate", q=ENGLISH, alternatives=10**9, **TO_CHINESE).json["alternatives"]) <= 10
    )


def test_html_keeps_its_markup(server, builtin):
    markup = '<p class="a">I like <b>cats</b>.</p><script>var tired = 1</script>'
    reply = server.post(
        "/translate", q=markup, source="auto", target="zh", format="HTML", alternatives=2
    ).json
    assert reply["translatedText"] == translate_html(builtin, markup) != markup
    assert (reply["alternatives"], reply["detectedLanguage"]["language"]) == ([], "en")


@pytest.mark.parametrize(
    ("text", "language", "confidences"),
    [
        ("The weather is very nice today, so we are going to the park.", "en", range(80, 101)),
        ("今天天氣很好，我們去公園吧。", "zh-Hant", range(50, 101)),
        ("Das Wetter ist heute sehr schön, also gehen wir in den Park.", "en", range(20)),
    ],
)
def test_detection_is_sure_only_of_a_served_language(server, text, language, confidences):
    (detection,) = server.form("/detect", q=text).json
    assert detection["language"] == language
    assert detection["confidence"] in confidences


def test_a_glossary_belongs_to_its_request(server):
    text, glossary = "I bought a new computer.", {"computer": "台式机"}
    in_a_form = server.form("/translate", q=text, glossary=json.dumps(glossary), **TO_CHINESE).json
    assert "台式机" in server.translate(text, glossary=glossary) == in_a_form["translatedText"]
    assert "台式机" not in server.translate(text)


@pytest.mark.parametrize("kind", ["text", "html"])
def test_warnings_belong_to_their_text(server, kind):
    reply = server.post("/translate", q=[ENGLISH, "今天天气很好。"], format=kind, **TO_CHINESE).json
    assert [[warning["kind"] for warning in found] for found in reply["warnings"]] == [[], ["untranslated"]]


def test_html_that_is_left_untranslated_says_so(server, monkeypatch):
    silence = [Hypothesis([], -1.0, finished=True)]
    monkeypatch.setattr(server.engine, "decode", lambda requests, **_: [silence] * len(requests))
    reply = server.post("/translate", q="<p>Good morning.</p>", format="html", **TO_CHINESE).json
    assert reply["translatedText"] == "<p>Good morning.</p>"
    assert "empty" in [found["kind"] for found in reply["warnings"]]


def test_details_agree_with_the_python_api(server, builtin):
    text = "🎉 I like cats.\n  Tom reads a book."
    reply = server.post("/translate", q=text, details=True, **TO_CHINESE).json
    expected = builtin.translate_detailed(text, alignment=True).sentences
    assert len(expected) == 2
    for found, sentence in zip(reply["sentences"], expected, strict=True):
        assert text[slice(*found["sourceSpan"])] == found["source"] == sentence.source
        assert reply["translatedText"][slice(*found["span"])] == found["text"] == sentence.text
        for word, weights in zip(found["words"], sentence.alignment.weights, strict=True):
            strong = {index: weight for index, weight in enumerate(weights) if weight >= 0.05}
            assert dict(word["drawnFrom"]) == pytest.approx(strong, abs=1e-3)


def test_each_alternative_carries_its_own_warnings(server, monkeypatch):
    (model,) = server.service.models.route(*server.service.languages("en", "zh"))
    versions = ["我有20本书。", "我有两本书。", "我有二十本书。"]
    beam = [
        Hypothesis(model.target_ids(text), -0.01 * (1 + rank), finished=True)
        for rank, text in enumerate(versions)
    ]
    monkeypatch.setattr(
        server.engine,
        "decode",
        lambda requests, **_: [[_attending(each, asked) for each in beam] for asked in requests],
    )
    reply = server.post("/translate", q="I have 20 books.", alternatives=2, details=True, **TO_CHINESE).json
    (sentence,) = reply["sentences"]
    assert ([sentence["text"], *sentence["alternatives"]], sentence["warnings"]) == (versions, [])
    assert [[each["kind"] for each in found] for found in sentence["alternativeWarnings"]] == [["number"], []]


def _attending(hypothesis, request):
    return replace(hypothesis, attention=np.full((len(hypothesis.tokens), len(request.source)), 0.1))


@pytest.mark.parametrize(
    ("text", "target", "reached"),
    [
        ("我是學生。", "zh", "en"),
        (CHINESE, "zh-Hant", "en"),
        (ENGLISH, "en", "zh-Hans"),
        (ENGLISH, "zt", "zh-Hant"),
    ],
)
def test_either_way_turns_text_round_that_is_in_the_target_language(server, text, target, reached):
    reply = server.post("/translate", q=text, source="auto", target=target, either_way=True).json
    assert reply["target"] == reached
    source = reply["detectedLanguage"]["language"]
    assert reply["translatedText"] == server.translate(text, source=source, target=reached) != text


@pytest.mark.parametrize(
    ("name", "text", "fields", "target", "expected"),
    [
        ("a.txt", CHINESE, {}, "en", "student"),
        ("a.md", "我是一個學生。\n\n```\nprint the whole list of names\n```\n", {}, "en", "student"),
        ("half.txt", f"{CHINESE}\n{ENGLISH}", {}, "zh-Hans", f"{CHINESE}\n我"),
        ("a.txt", "我是一個學生。", {"either_way": "false"}, "zh-Hans", CHINESE),
        ("a.txt", "1 2 3", {}, "zh-Hans", "1 2 3"),
        ("a.txt", ENGLISH, {"bilingual": "true"}, "zh-Hans", f"{ENGLISH}\n我"),
    ],
    ids=["turned", "with code", "half translated", "not turned", "no words", "bilingual"],
)
def test_a_files_text_chooses_its_direction(server, name, text, fields, target, expected):
    reply = server.upload(name, text.encode(), source="auto", target="zh", **fields).json
    download = server.get(reply["translatedFileUrl"])
    assert expected in download.body.decode()
    assert (reply["target"], download.headers.get_filename()) == (target, name.replace(".", f".{target}."))


def _word_file():
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph(ENGLISH)
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("notes.txt", "I like cats.\r\n\r\nGood morning.\r\n".encode("utf-16")),
        ("guide.md", b"# Hello\n\nI like *cats*.\n"),
        ("film.srt", b"1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n"),
    ],
)
def test_a_file_comes_back_as_the_python_api_translates_it(server, builtin, name, data):
    link = server.upload(name, data, source="auto", target="zh").json["translatedFileUrl"]
    assert link.startswith(f"{server.url}/download_file/")
    assert server.get(link).body == translate_bytes(builtin, data, name)[0] != data


def test_a_word_file_takes_a_glossary(server):
    reply = server.upload("a.docx", _word_file(), glossary='{"student": "学员"}', **TO_CHINESE).json
    assert "学员" in docx.Document(io.BytesIO(server.get(reply["translatedFileUrl"]).body)).paragraphs[0].text


def test_a_files_warnings_say_where(server):
    reply = server.upload("a.txt", f"{ENGLISH}\n今天天气很好。\n".encode(), **TO_CHINESE).json
    assert [(found["kind"], found["location"]) for found in reply["warnings"]] == [("untranslated", "line 2")]


def test_a_download_is_named_for_its_file_and_never_runs(server):
    link = server.upload("../../页.html", b"<script>alert(1)</script>", **TO_CHINESE).json[
        "translatedFileUrl"
    ]
    headers = server.get(link).headers
    assert (headers.get_content_disposition(), headers["Content-Type"]) == (
        "attachment",
        "application/octet-stream",
    )
    assert headers["Content-Disposition"].endswith(
        "\"_.zh-Hans.html\"; filename*=UTF-8''%E9%A1%B5.zh-Hans.html"
    )


def test_a_template_is_downloaded_as_a_catalogue(server):
    link = server.upload("app.pot", b'msgid "Hello"\nmsgstr ""\n', **TO_CHINESE).json["translatedFileUrl"]
    assert server.get(link).headers.get_filename() == "app.zh-Hans.po"


def test_links_are_random_and_expire_with_their_files():
    with serving(TOY_MODEL, download_seconds=0.05) as server:
        first, second = (
            server.upload("secret.txt", b"red cat.", **TOY_LANGUAGES).json["translatedFileUrl"]
            for _ in range(2)
        )
        assert sum(a != b for a, b in zip(first, second, strict=True)) > 20
        assert "secret" not in first
        wait_until(lambda: server.service.downloads.held_bytes == 0)
        assert "expired" in server.get(first).error(404)


def test_the_openapi_description_is_whole(server):
    description = server.get("/openapi.json").json
    assert server.get("/spec").json == description
    routes = {"/translate", "/detect", "/languages", "/translate_file", "/frontend/settings", "/health"}
    assert routes < description["paths"].keys()
    schemas = description["components"]["schemas"]
    references = {text.split('"')[0] for text in json.dumps(description).split("#/components/schemas/")[1:]}
    assert references <= schemas.keys()
    assert schemas["Translated"]["properties"]["warnings"]["default"] is None
    asked = {
        name: field["examples"][0]
        for name, field in schemas["TranslateParameters"]["properties"].items()
        if "examples" in field
    }
    reply = server.post(
        "/translate", **asked | {"source": "auto"}, alternatives=1, details=True, either_way=True
    ).json
    assert reply.keys() | {"warnings"} == schemas["Translated"]["properties"].keys()


def _relabelled_toy(path, source, target):
    shutil.copytree(TOY_MODEL, path, ignore=shutil.ignore_patterns("training"))
    settings = json.loads((path / "model.json").read_text("utf-8"))
    settings["directions"][0] |= {"sources": [source], "target": target}
    (path / "model.json").write_text(json.dumps(settings), "utf-8")


def test_installed_models_are_served_and_joined_through_english(tmp_path, monkeypatch, builtin):
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path))
    _relabelled_toy(installed_path("toy"), "qaa", "en")
    _relabelled_toy(installed_path("damaged"), "qac", "en")
    (installed_path("damaged") / "tokenizer.spm").write_bytes(b"")
    text = "red cat sees dog."
    middle = toy_translation(text)
    with serving() as server:
        assert server.translate(text, source="qaa", target="en") == middle
        assert server.translate(text, source="qaa") == builtin.translate(middle)
        assert (
            "not available as a target"
            in server.post("/translate", q=text, source="en", target="qaa").error()
        )
        assert "No single model" in server.post("/inspect", q=text, source="qaa", target="zh").error()
        assert str(tmp_path) not in server.post("/translate", q=text, source="qac", target="en").error(500)
        assert server.translate(ENGLISH) == builtin.translate(ENGLISH)
