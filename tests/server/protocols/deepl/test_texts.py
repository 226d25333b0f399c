"""DeepL's API for text, by DeepL's own client where it can say the thing; and DeepLX's request."""

import json
import random
from urllib.parse import urlencode

import deepl
import pytest
from server.serving import serving
from support import TOY_MODEL, toy_translation

from zhuyi.documents import translate_html

ENGLISH, CHINESE = "I am a student.", "我是一个学生。"
TOY = {"source_lang": "QAA", "target_lang": "QAB"}
RED, BLUE = "red cat sees dog.", "blue bird likes fish."


def test_each_text_has_its_own_language(server, builtin):
    texts = [ENGLISH, CHINESE, "", "我是一個學生。"]
    results = server.deepl().translate_text(texts, target_lang="EN-US")
    assert [result.text for result in results] == [ENGLISH, *builtin.translate(texts[1:])]
    assert [result.detected_source_lang for result in results if result.text] == ["EN", "ZH", "ZH"]
    assert [result.billed_characters for result in results] == list(map(len, texts))


def test_every_listed_language_can_be_asked_for(server, builtin):
    client = server.deepl()
    assert [language.code for language in client.get_source_languages()] == ["EN", "ZH"]
    found = {
        language.code: client.translate_text("我是一個學生。", source_lang="zh", target_lang=language).text
        for language in client.get_target_languages()
    }
    assert found == {
        "EN-GB": builtin.translate(CHINESE),
        "EN-US": builtin.translate(CHINESE),
        "ZH": CHINESE,
        "ZH-HANS": CHINESE,
        "ZH-HANT": "我是一個學生。",
    }
    assert len(server.get("/v2/languages?type=target").json) == len(found)


def test_a_form_repeats_its_text_and_keeps_an_empty_one_in_its_place(toy):
    form = urlencode([("text", RED), ("text", ""), ("text", BLUE), *TOY.items(), ("unknown", "1")])
    found = toy.send("POST", "/v2/translate", form).json["translations"]
    assert [each["text"] for each in found] == [toy_translation(RED), "", toy_translation(BLUE)]


@pytest.mark.parametrize(
    ("splitting", "sentences"),
    [
        ("1", ["red cat", "sees dog.", "Blue bird.", "old tree."]),
        ("nonewlines", [RED, "Blue bird.", "old tree."]),
        ("0", [f"{RED} Blue bird.", "old tree."]),
    ],
)
def test_split_sentences_says_what_the_model_is_given(toy, splitting, sentences):
    toy.engine.batches.clear()
    toy.deepl().translate_text("red cat\nsees dog. Blue bird.\nold tree.", split_sentences=splitting, **TOY)
    assert sorted(each[-5:] for each in toy.engine.batches[0]) == sorted(each[-5:] for each in sentences)


def test_html_is_translated_as_the_python_api_does_it(server, builtin):
    page = '<p class="a">I like <b>cats</b>.</p><p translate="no">Good morning.</p>'
    options = {"target_lang": "ZH", "tag_handling": "html"}
    assert server.deepl().translate_text(page, **options).text == translate_html(builtin, page) != page
    page = f"<p>{ENGLISH}</p><P><Keep a=b>Good morning.</Keep></P>"
    kept = server.deepl().translate_text(page, ignore_tags="keep", **options)
    assert kept.text == page.replace(ENGLISH, builtin.translate(ENGLISH))


def test_usage_counts_every_protocol(toy):
    client = toy.deepl()
    before = client.get_usage().character.count
    client.translate_text(RED, **TOY)
    toy.translate(BLUE, source="qaa", target="qab")
    usage = client.get_usage()
    assert (usage.character.count - before, usage.any_limit_reached) == (len(RED + BLUE), False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target_lang": "FR"}, "FR is not supported"),
        ({"source_lang": "QAB", "target_lang": "QAA"}, "not available as a target"),
        ({"text": "a" * 100_001}, "text limit"),
        ({"text": []}, "`text`"),
        ({"tag_handling": "sgml"}, "`tag_handling`"),
        ({"formality": "more"}, "prefer_more"),
        ({"glossary": "none"}, "no such glossary"),
        ({"text": "<a>" * 300, "tag_handling": "xml"}, "deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_explained_and_not_tried_again(toy, change, message):
    with pytest.raises(deepl.DeepLException, match=message) as raised:
        toy.deepl().translate_text(**{"text": RED, **TOY} | change)
    assert raised.value.http_status_code in (400, 404)


def test_what_stands_round_the_routes_answers_in_deepls_shape(toy):
    for reply in (toy.get("/v2/nothing"), toy.get("/v2/usage", {"Host": "other.example"})):
        assert list(json.loads(reply.body)) == ["message"]


def test_the_key_guards_every_route():
    with serving(TOY_MODEL, api_key="sésame") as server:
        paths = server.get("/openapi.json").json["paths"]
        routes = [
            (method, path) for path in paths if path.startswith(("/v2", "/v3")) for method in paths[path]
        ]
        assert len(routes) > 20
        for method, path in routes:
            for headers in ({}, {"Authorization": "DeepL-Auth-Key sesame"}):
                assert server.send(method.upper(), path.strip("{}"), None, headers).status == 403, path
        with pytest.raises(deepl.AuthorizationException):
            server.deepl("wrong").get_usage()
        assert server.deepl("sésame").translate_text(RED, **TOY).text == toy_translation(RED)
        assert server.form("/v2/usage", auth_key="sésame").status == 200

        assert json.loads(server.post("/translate", text=RED, **TOY).body)["code"] == 401
        assert server.post("/translate?token=s%C3%A9same", text=RED, **TOY).status == 200
        assert (
            server.post("/translate", {"Authorization": "Bearer sésame".encode()}, text=RED, **TOY).status
            == 200
        )


@pytest.mark.parametrize("path", ["/translate", "/v1/translate"])
def test_deeplx_gets_its_own_reply(server, builtin, path):
    reply = server.post(path, text=ENGLISH, source_lang="auto", target_lang="zh").json
    assert isinstance(reply.pop("id"), int)
    expected = {"code": 200, "source_lang": "EN", "target_lang": "ZH", "alternatives": []}
    assert reply == expected | {"method": "Free", "data": builtin.translate(ENGLISH)}
    refused = server.post(path, text=ENGLISH, target_lang="FR")
    assert (refused.status, json.loads(refused.body)["code"]) == (400, 400)


def test_no_mixture_of_odd_values_makes_the_server_fail(toy):
    values = [
        None,
        True,
        0,
        1.5,
        "",
        " ",
        "\0",
        "xml",
        "qaa",
        "a\tb",
        '"',
        "<x>",
        [],
        [""],
        [[]],
        [{}],
        {"a": 1},
    ]
    good = {"text": ["<x>red"], "name": "a", "entries": "a\tb", "document_key": "a", **TOY}
    names = [
        *good,
        "tag_handling",
        "ignore_tags",
        "split_sentences",
        "glossary_ids",
        "dictionaries",
        "auth_key",
    ]
    paths = [
        "/v2/translate",
        "/v2/translate",
        "/translate",
        "/v2/glossaries",
        "/v3/glossaries",
        "/v2/document/a",
    ]
    dice, statuses = random.Random(0), set()
    for _ in range(300):
        asked = good | {dice.choice(names): dice.choice(values)}
        statuses.add(status := toy.post(dice.choice(paths), **asked).status)
        assert status < 500, asked
    assert statuses == {200, 201, 400, 404}
