"""The served page's experiments, against the least server that can answer them, and the real one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser_support import *  # noqa: F403
from server.serving import serving
from support import TOY_MODEL

import zhuyi
from zhuyi.inspection import content_security_policy
from zhuyi.server.service.inspector import Inspector

CROSS_HEADS = [("cross", 0, 0), ("cross", 0, 1)]
SUBMIT = """fields => {
  const form = document.createElement("form");
  Object.assign(form, { method: "post", action: "inspect", target: "_blank" });
  for (const [name, value] of Object.entries(fields))
    form.append(Object.assign(document.createElement("input"), { name, value }));
  document.body.appendChild(form).submit();
}"""
# Each reply waits in `held` until the test lets it through. It has arrived, so it is too late to cancel it.
HOLD_REPLIES = """() => {
  const send = fetch;
  window.held = [];
  window.fetch = async (url, { signal, ...options }) => {
    const place = held.push(null) - 1;
    const reply = await (await send(url, options)).json();
    await new Promise((release) => (held[place] = release));
    return { ok: true, json: async () => reply };
  };
}"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/empty":
            return self.reply(200, "text/html", Inspector.empty_page("data")[0])
        return self.reply(200, "text/html", self.server.inspection.html(live_url="data", api_key="sesame"))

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

    page.check("#step-0")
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


def force_a_token(page, inspection, step):
    """Returns the ids that are then forced."""
    page.check(f"#step-{step}")
    weighed = inspection.steps[step]
    other = next(
        c for c in weighed.candidates if c.allowed and c.id != weighed.taken.id and c.token[0] == "▁"
    )
    run(page, f"#next-{other.id}")
    return [*inspection.decoder_output.ids[:step], other.id]


def test_forced_tokens_are_marked_and_hide_no_heads_effect(page, server, toy, toy_inspection):
    page.goto(server.url)
    page.check("#kind-cross")
    force_a_token(page, toy_inspection, 3)
    assert page.inner_text("#release") == "4 tokens forced ×"
    assert page.locator(".steps .forced").count() == 4
    run(page, "#switch-0-0")
    run(page, "#switch-0-1")
    blind = zhuyi.inspect(toy_inspection.source, toy, disabled_heads=CROSS_HEADS).translation
    assert page.inner_text("#unforced") == f"With nothing forced: {blind} was {toy_inspection.translation}"
    assert page.text_content("#translation") != blind

    run(page, "#release")
    assert page.text_content("#translation") == blind
    assert (page.locator(".forced, #release").count(), page.locator(".tile.off").count()) == (0, 2)


def let_through(page, *replies):
    for reply in replies:
        page.wait_for_function("reply => held[reply]", arg=reply)
        page.evaluate("reply => held[reply]()", reply)
        page.wait_for_timeout(200)  # for the page to unpack it, and wrongly show it if it is going to


def test_the_last_action_wins_in_whatever_order_the_replies_come(page, server, toy, toy_inspection):
    page.goto(server.url)
    page.check("#kind-cross")
    page.evaluate(HOLD_REPLIES)
    page.click("#switch-0-0")
    page.click("#switch-0-1")
    let_through(page, 1, 0)
    page.wait_for_selector("body:not(.waiting)")
    blind = zhuyi.inspect(toy_inspection.source, toy, disabled_heads=CROSS_HEADS)
    assert (page.text_content("#translation"), page.locator(".tile.off").count()) == (blind.translation, 2)

    page.click("#switch-0-0")
    page.click("#reset")
    let_through(page, 2)
    assert (page.text_content("#translation"), page.inner_text("#experiment")) == (
        toy_inspection.translation,
        "",
    )

    page.click("#switch-0-1")
    page.click("#switch-0-1")
    let_through(page, 3)
    assert (page.locator(".tile.off").count(), page.inner_text("#status"), page.problems) == (0, "", [])


def test_an_experiment_outlasts_a_reload_but_not_another_sentence(page, server, toy, toy_inspection):
    page.goto(f"{server.url}empty")
    assert "no sentence yet" in page.inner_text(".note")
    page.goto(server.url)
    page.check("#kind-cross")
    force_a_token(page, toy_inspection, 1)
    run(page, "#switch-0-1")
    left = page.inner_text("body")
    for come_back in (page.reload, lambda: page.goto(f"{server.url}empty")):
        come_back()
        page.wait_for_selector("body:not(.waiting) #unforced")
        assert page.inner_text("body") == left
        assert server.asked[-1]["api_key"] == "sesame"

    server.inspection = zhuyi.inspect("blue fish.", toy)
    page.goto(server.url)
    assert (page.text_content("#source"), page.inner_text("#experiment")) == ("blue fish.", "")


def test_look_inside_shows_what_was_clicked_in_the_web_pages_language(page, toy_inspection):
    def look_inside(translation):
        fields = {"q": toy_inspection.source, "source": "qaa", "target": "qab", "translation": translation}
        with page.expect_popup() as opened:
            page.evaluate(SUBMIT, fields)
        assert opened.value.text_content("#translation") == translation
        return opened.value

    with serving(TOY_MODEL) as real:
        page.goto(real.url)
        own = look_inside(toy_inspection.translation)
        assert own.locator("#summary .note, .forced").count() == 0

        other = look_inside("kati ruba.")
        note = other.inner_text("#summary .note")
        assert "not the model's own first choice" in note and f"“{toy_inspection.translation}”" in note
        page.click("#locale")
        other.wait_for_selector("html[lang=zh-Hans]")
        assert "不是模型自己的首选" in other.inner_text("#summary .note")
        run(other, "#release")
        with other.expect_navigation():
            other.evaluate("location.reload()")
        other.wait_for_selector("body:not(.waiting) #reset")
        assert other.text_content("#translation") == toy_inspection.translation
        assert other.inner_text("#reset") == "全部撤销"
        other.goto(other.url)
        other.wait_for_selector("body:not(.waiting) #reset")
    assert page.problems == []
