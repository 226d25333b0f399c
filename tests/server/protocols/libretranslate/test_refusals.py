"""Mistakes, limits and access: each gets one clear refusal, and never a failure of the server."""

import json
import random

import pytest
from server.serving import TO_CHINESE, multipart, serving
from support import TOY_LANGUAGES, TOY_MODEL

import zhuyi
from zhuyi.documents import EXTENSIONS, translate_bytes
from zhuyi.errors import ZhuyiError

JSON = {"Content-Type": "application/json"}
GOOD = {"q": "red cat sees dog.", **TOY_LANGUAGES}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"q": None}, "missing q parameter"),
        ({"q": ""}, "missing q parameter"),
        ({"q": []}, "missing q parameter"),
        ({"source": None}, "missing source parameter"),
        ({"target": ""}, "missing target parameter"),
        ({"q": 42}, "`q`"),
        ({"q": ["a", None]}, "`q[1]`"),
        ({"q": ["a"] * 1001}, "1,001 texts"),
        ({"q": "a" * 100_001}, "text limit of 100,000"),
        ({"q": "\ud83c"}, "not valid JSON"),
        ({"source": "fr"}, "fr is not supported"),
        ({"target": "auto"}, "auto is not supported"),
        ({"source": "qab", "target": "qaa"}, "not available as a target"),
        ({"format": "pdf"}, "pdf format is not supported"),
        ({"alternatives": "some"}, "`alternatives`"),
        ({"glossary": {"cat": " "}}, "empty term"),
        ({"glossary": {"cat": "x" * 201}}, "length <= 200"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_parameter_is_named(toy, change, message):
    assert message in toy.post("/translate", **GOOD | change).error()


@pytest.mark.parametrize(
    ("body", "headers", "message"),
    [
        (b'{"q": ', JSON, "not valid JSON"),
        (b'["q"]', JSON, "must be an object"),
        (b"[" * 100_000, JSON, "not valid JSON"),
        ('{"q": "你好"}'.encode("gbk"), JSON, "UTF-8"),
        (json.dumps(GOOD), {}, "Add Content-Type"),
        (b"q=%C4%E3%BA%C3", {}, "UTF-8"),
        (b"a=1&" * 200, {}, "over 100 parameters"),
        (b"glossary=cat", {}, "glossary is not valid JSON"),
        (*multipart({"q": "你好".encode("gbk")}), "UTF-8"),
        (*multipart(dict.fromkeys(range(200), "")), "number of fields is 100"),
        (*multipart(GOOD, ("a.txt", b"")), "/translate_file"),
        (multipart(GOOD)[0][:-12], multipart(GOOD)[1], "cut short"),
        (multipart(GOOD)[0], {"Content-Type": "multipart/form-data"}, "boundary"),
    ],
    ids=range(13),
)
def test_an_unreadable_body_is_explained(toy, body, headers, message):
    assert message in toy.send("POST", "/translate", body, headers).error()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "missing file parameter"),
        ([("", b"")], "missing file parameter"),
        ([("a.exe", b"MZ")], "format is not supported"),
        ([("a.docx", b"not a zip")], "a.docx"),
        ([("a.json", b"{")], "a.json"),
        ([("a.txt", b"a"), ("b.txt", b"b")], "one at a time"),
    ],
)
def test_a_bad_file_is_explained(toy, files, message):
    assert message in toy.send("POST", "/translate_file", *multipart(TOY_LANGUAGES, *files)).error()


def test_unknown_routes_and_methods_answer_in_json(toy):
    assert "/docs" in toy.get("/nothing").error(404)
    assert "/docs" in toy.get("/translate").error(405)
    assert "disabled" in toy.post("/suggest", s="a", **GOOD).error(403)


def test_no_mixture_of_odd_values_makes_the_server_fail(server):
    texts = [
        "",
        " ",
        "\0",
        "\ufeff",
        "\u200b",
        "\ue000",
        "<",
        "<b>",
        "a<p>猫",
        "%s {",
        "1",
        "auto",
        "zt",
        "en",
        ".",
    ]
    values = [
        *texts,
        None,
        True,
        -1,
        1.5,
        10**30,
        [],
        {},
        [[]],
        texts,
        {"a": 1},
        {"\u200b": "\0", ".": "\ue000"},
    ]
    names = ["q", "source", "target", "format", "alternatives", "glossary", "details", "api_key"]
    dice, statuses = random.Random(0), set()
    for _ in range(250):
        asked = {
            "q": "".join(dice.choices(texts, k=3)),
            "source": "auto",
            "target": dice.choice(["en", "zh"]),
        }
        asked |= {"format": dice.choice(["text", "html"]), "details": True}
        asked[dice.choice(names)] = dice.choice(values)
        statuses.add(status := server.post(dice.choice(["/translate"] * 4 + ["/detect"]), **asked).status)
        assert status < 500, asked
    assert statuses == {200, 400}


WRONG_CONTENTS = [b"", b"\xff\xfe\0", random.Random(0).randbytes(300), b"<a>" * 300, b'{"a": "\\ud800 cat"}']


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_format_translates_or_refuses_a_file_of_the_wrong_content(extension):
    """In this process, since the server would start another for each file."""
    translator = zhuyi.load(TOY_MODEL)
    for data in WRONG_CONTENTS:
        try:
            content, _ = translate_bytes(translator, data, f"a{extension}")
        except ZhuyiError as refusal:
            assert str(refusal).encode()  # half a character could not be sent
        else:
            assert content or not data


@pytest.mark.parametrize("extension", [".txt", ".json", ".html", ".docx"])
def test_no_file_of_the_wrong_content_makes_the_server_fail(server, extension):
    for data in WRONG_CONTENTS:
        assert server.upload(f"a{extension}", data, **TO_CHINESE).status in (200, 400), data


@pytest.mark.parametrize(
    "path",
    [
        "/static/../app.py",
        "/static/%2e%2e/app.py",
        "/static/%00",
        "/static/" + "a" * 300,
        "/download_file/%ff",
    ],
)
def test_only_the_pages_own_files_are_served(toy, path):
    assert toy.get(path).status == 404


def test_a_request_can_name_no_path_and_no_model(toy, tmp_path):
    glossary = tmp_path / "terms.tsv"
    glossary.write_text("cat\tPRIVATE\n")
    assert "`glossary`" in toy.post("/translate", **GOOD, glossary=str(glossary)).error()
    assert "not supported" in toy.post("/translate", **GOOD | {"source": str(TOY_MODEL)}).error()
    assert "missing file" in toy.form("/translate_file", file=str(glossary), **TOY_LANGUAGES).error()
    assert toy.post("/translate", **GOOD, model="builtin").json == toy.post("/translate", **GOOD).json
    assert len(toy.engines) == 1


def test_the_key_guards_all_that_does_work():
    with serving(TOY_MODEL, api_key="sesame") as server:
        for path in ("/translate", "/detect", "/translate_file", "/inspect", "/inspect/data"):
            assert "needs an API key" in server.post(path, **GOOD).error(400)
            for wrong in ("sesam", "芝麻", ["sesame"]):
                assert server.post(path, **GOOD, api_key=wrong).error(403) == "Invalid API key"
        assert server.post("/translate?api_key=sesame", **GOOD).status == 200
        assert server.get("/frontend/settings").json["keyRequired"]
