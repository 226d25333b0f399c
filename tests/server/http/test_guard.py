"""Other sites cannot use the server through a visitor's browser."""

import pytest
from server.serving import multipart, serving
from support import TOY_LANGUAGES, TOY_MODEL

GOOD = {"q": "red cat sees dog.", **TOY_LANGUAGES}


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
