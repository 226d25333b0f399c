"""The served page's experiments, against the least server that can answer them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser_support import *  # noqa: F403

import zhuyi
from zhuyi.inspection import content_security_policy


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, "text/html", self.server.inspection.html(live_url="data", api_key="sesame"))

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append(asked)
        if self.server.error:
            return self.reply(429, "application/json", json.dumps({"error": self.server.error}))
        options = {name: asked[name] for name in ("source", "target", "prefix_ids", "disabled_heads")}
        found = zhuyi.inspect(
            asked["q"], self.server.toy, translation=asked["translation"] or None, **options
        )
        return self.reply(200, "application/json", found.to_json())

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Security-Policy", content_security_policy())
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(toy, toy_inspection):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.toy, server.inspection, server.asked, server.error = toy, toy_inspection, [], None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def run(page, selector):
    page.click(selector)
    page.wait_for_selector("body:not(.waiting)")


def test_clicks_switch_heads_off_and_continue_from_another_token(page, server, toy, toy_inspection):
    source, first = toy_inspection.source, toy_inspection.steps[0]
    page.goto(server.url)
    page.check("#kind-cross")
    run(page, "#switch-0-0")
    run(page, "#switch-0-1")
    blind = zhuyi.inspect(source, toy, disabled_heads=[("cross", 0, 0), ("cross", 0, 1)])
    assert page.text_content("#translation") == blind.translation != toy_inspection.translation
    assert f"was {toy_inspection.translation}" in page.inner_text("#experiment")
    assert page.locator(".tile.off").count() == 2

    run(page, "#restore-cross-0-0")
    run(page, "#switch-0-1")
    assert page.inner_text("#experiment") == ""

    other = next(c for c in first.candidates if c.allowed and c.id != first.taken.id)
    run(page, f"#next-{other.id}")
    assert page.text_content("#translation") == zhuyi.inspect(source, toy, prefix_ids=[other.id]).translation
    assert "was chosen for the model" in page.inner_text("#reason")
    run(page, "#switch")
    assert server.asked[-1] == {
        "q": source,
        "source": "qaa",
        "target": "qab",
        "translation": "",
        "prefix_ids": [other.id],
        "disabled_heads": [["cross", 0, 1]],
        "api_key": "sesame",
    }

    page.click("#reset")
    assert page.text_content("#translation") == toy_inspection.translation
    assert (page.problems, set(page.requested)) == ([], {server.url, f"{server.url}data"})


def test_a_given_translation_is_scored_again_and_a_refusal_is_shown(page, server, toy):
    scored = server.inspection = zhuyi.inspect("red cat.", toy, translation="kati ruba.")
    page.goto(server.url)
    server.error = "<b>Busy.</b> Try again."
    run(page, "#switch-0-0")
    assert page.inner_text("#status") == server.error
    assert page.locator(".tile.off").count() == 0

    server.error = None
    run(page, "#switch-0-0")
    after = zhuyi.inspect("red cat.", toy, translation="kati ruba.", disabled_heads=[("encoder", 0, 0)])
    assert f"scores {after.score:.3f}; it was {scored.score:.3f}".replace("-", "−") in page.inner_text(
        "#experiment"
    )
    assert page.inner_text("#status") == ""
