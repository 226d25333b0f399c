"""Mistakes, limits and access: each gets one clear refusal, and never a failure of the server."""

import json
import random

import pytest
from server.serving import TO_CHINESE, multipart, serving, wait_until
from support import TOY_LANGUAGES, TOY_MODEL

from zhuyi.documents import EXTENSIONS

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
        (*multipart(dict.fromkeys(range(200), "")), "over 100 parameters"),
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
        ([("a.pdf", b"%PDF")], "format is not supported"),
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


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_no_file_of_the_wrong_content_makes_the_server_fail(server, extension):
    for data in (b"", b"\xff\xfe\0", random.Random(0).randbytes(300), b"<a>" * 300, b'{"a": "\\ud800 cat"}'):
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


def _head(path, length):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{length}\r\n\r\n".encode()


@pytest.mark.parametrize("path", ["/translate", "/detect", "/translate_file", "/inspect"])
def test_a_size_is_refused_before_any_of_the_body_is_sent(toy, path):
    assert "size limit" in toy.raw(_head(path, "Content-Length: 30000000")).error()


def test_a_body_of_undeclared_size_is_cut_off(toy):
    endless = _head("/translate", "Transfer-Encoding: chunked") + b"ffffff\r\n" + b"a" * 2_300_000
    assert "size limit" in toy.raw(endless).error()


def test_a_client_that_sends_it_all_the_same_still_gets_the_refusal(toy):
    assert "size limit" in toy.send("POST", "/translate", b"a" * 8_000_000).error()


def test_a_stalled_body_is_given_up():
    with serving(TOY_MODEL, stall_seconds=0.05) as server:
        assert "stopped arriving" in server.raw(_head("/translate", "Content-Length: 9") + b"q=").error(408)


def test_files_are_bounded_singly_and_together():
    with serving(TOY_MODEL, char_limit=10, file_bytes=100, spare_bytes=1000) as server:
        assert "size limit" in server.upload("a.txt", b" " * 101, **TOY_LANGUAGES).error()
        assert server.upload("a.txt", b" " * 100, **TOY_LANGUAGES).status == 200
        assert "expired" in server.upload("a.txt", b" ", **TOY_LANGUAGES).error(429)

        unfinished = server.start("POST", "/translate", b"a" * 900_000, {"Content-Length": "900001"})
        wait_until(lambda: server.service.reader.bodies.held_bytes == 900_000)
        assert "other uploads" in server.send("POST", "/translate", b"a" * 900_000).error(429)
        unfinished.close()
        wait_until(lambda: server.service.reader.bodies.held_bytes == 0)


def test_the_key_guards_all_that_does_work():
    with serving(TOY_MODEL, api_key="sesame") as server:
        for path in ("/translate", "/detect", "/translate_file", "/inspect", "/inspect/data"):
            assert "needs an API key" in server.post(path, **GOOD).error(400)
            for wrong in ("sesam", "芝麻", ["sesame"]):
                assert server.post(path, **GOOD, api_key=wrong).error(403) == "Invalid API key"
        assert server.post("/translate?api_key=sesame", **GOOD).status == 200
        assert server.get("/frontend/settings").json["keyRequired"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:5000", 200),
        ("[::1]:5000", 200),
        ("192.0.2.7", 200),
        ("rebound.example", 403),
        ("localhost.example", 403),
        ("127.0.0.1.example", 403),
        ("[", 403),
        ("", 403),
    ],
)
def test_the_host_header_is_checked(toy, host, status):
    assert toy.get("/health", {"Host": host}).status == status


@pytest.mark.parametrize("host", ["localhost:port", "localhost:99999", "a@localhost", "localhost/é"])
def test_an_odd_host_header_breaks_no_link(toy, host):
    body, headers = multipart(TOY_LANGUAGES, ("a.txt", b"red cat."))
    assert toy.send("POST", "/translate_file", body, headers | {"Host": host}).status in (200, 403)


def test_other_origins_are_refused_by_default(toy):
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        reply = toy.post("/translate", {"Origin": origin}, **GOOD)
        assert "--allow-origin" in reply.error(403)
        assert "Access-Control-Allow-Origin" not in reply.headers
    assert toy.post("/translate", {"Origin": toy.url}, **GOOD).status == 200


def test_named_hosts_and_origins_are_let_in():
    with serving(TOY_MODEL, allowed_hosts=["MT.example"], allowed_origins=["https://app.example/"]) as server:
        ours = {"Host": "mt.example", "Origin": "https://app.example"}
        preflight = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "content-type",
        }
        replies = [
            server.send("OPTIONS", "/translate", headers=ours | preflight),
            server.post("/translate", ours, **GOOD),
            server.post("/translate", ours),
        ]
        assert [reply.status for reply in replies] == [200, 200, 400]
        assert {reply.headers["Access-Control-Allow-Origin"] for reply in replies} == {"https://app.example"}
        assert server.post("/translate", ours | {"Origin": "https://other.example"}, **GOOD).status == 403
