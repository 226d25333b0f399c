"""Requests that cost much: they take turns, end with their client, and leave the server standing."""

import multiprocessing

import pytest
from server.serving import multipart, serving, wait_until
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs

from zhuyi.server.options import MAX_FILE_WARNINGS
from zhuyi.server.service import markup, service
from zhuyi.server.service.queues import client_gone
from zhuyi.support import limits

PAIRS = toy_pairs(60, seed=2)
SOURCES = [source for source, _ in PAIRS]
PAGE = "\n\n".join(SOURCES).encode()


def start_upload(server, name="a.md", data=PAGE):
    return server.start("POST", "/translate_file", *multipart(TOY_LANGUAGES, (name, data)))


def workers():
    return [process for process in multiprocessing.active_children() if process.name == "document"]


@pytest.mark.parametrize(
    ("name", "data", "remedy"),
    [
        ("a.html", b"<p>" * (limits.MAX_COST // limits.TAGS.cost), "Split it"),
        ("a.txt", b"a" * (limits.MAX_PASSAGE_CHARACTERS + 1), "Break it up"),
    ],
    ids=["tags", "line"],
)
def test_a_costly_file_is_refused(toy, name, data, remedy):
    assert remedy in toy.upload(name, data, **TOY_LANGUAGES).error()
    assert not workers()


def test_large_documents_take_turns_and_a_hang_up_ends_the_work(toy, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COST", 16 * 50_000)  # only the server sees this: PAGE is now large
    large = toy.service.documents.large
    with toy.engine.held():
        first = start_upload(toy)
        wait_until(lambda: toy.engine.batches)
        leaving, staying = start_upload(toy), start_upload(toy)
        wait_until(lambda: len(large.waiting) == 2)
        small = start_upload(toy, data=SOURCES[0].encode())
        wait_until(lambda: toy.queued_calls)
        assert len(workers()) == 4
        leaving.close()
        wait_until(lambda: len(workers()) == 3)
    links = [toy.finish(each).json["translatedFileUrl"] for each in (first, staying, small)]
    whole = "\n\n".join(target for _, target in PAIRS)
    assert [toy.get(link).body.decode() for link in links] == [whole, whole, PAIRS[0][1]]
    assert not workers()


def test_a_worker_that_dies_fails_only_its_upload(toy):
    with toy.engine.held():
        upload = start_upload(toy)
        wait_until(lambda: toy.engine.batches)
        (worker,) = workers()
        worker.kill()
    assert "lack of memory" in toy.finish(upload).error(503)
    assert toy.translate(SOURCES[0], **TOY_LANGUAGES) == PAIRS[0][1]


def test_long_texts_wait_for_room_and_short_ones_do_not(monkeypatch):
    monkeypatch.setattr(service, "MAX_CHARACTERS_AT_ONCE", 300)
    monkeypatch.setattr(service, "SHORT_TEXT_CHARACTERS", 100)
    with serving(TOY_MODEL) as server:
        room = server.service.text_room
        with server.engine.held():
            first = server.start_json("/translate", q=SOURCES[1:20], **TOY_LANGUAGES)
            wait_until(lambda: server.engine.batches)
            leaving = server.start_json("/translate", q=SOURCES[20:40], **TOY_LANGUAGES)
            staying = server.start_json("/translate", q=SOURCES[40:], **TOY_LANGUAGES)
            wait_until(lambda: len(room.waiting) == 2)
            short = server.start_json("/translate", q=SOURCES[0], **TOY_LANGUAGES)
            wait_until(lambda: server.queued_calls)
            leaving.close()
            wait_until(lambda: len(server.service.texts.jobs) == 3)
        assert [server.finish(each).status for each in (first, staying, short)] == [200] * 3
        assert sum(map(len, server.engine.batches)) == len({*SOURCES[:20]}) + len({*SOURCES[40:]})


def test_a_hang_up_stops_texts_that_never_reach_the_model(toy, monkeypatch):
    done = []

    def hang_up_during(translator, page):
        done.append(page)
        wait_until(lambda: connections)
        connections[0].close()
        wait_until(client_gone.get().is_set)
        return page, []

    connections = []
    monkeypatch.setattr(markup, "html_with_warnings", hang_up_during)
    connections.append(toy.start_json("/translate", q=["<hr>"] * 5, format="html", **TOY_LANGUAGES))
    wait_until(lambda: done and not toy.service.texts.jobs)
    assert len(done) == 1


def test_what_is_too_long_is_refused_without_queueing(toy, monkeypatch):
    for queue in (toy.service.texts, toy.service.inspections):
        monkeypatch.setattr(queue, "run", None)
    for path, length in {"/inspect": 301, "/translate": 100_001, "/detect": 100_001}.items():
        assert "exceed the text limit" in toy.post(path, q="a" * length, **TOY_LANGUAGES).error()


def test_a_reply_lists_only_so_many_warnings_and_counts_the_rest(toy):
    strays = "WEBVTT\n\n00:01.000 --> 00:02.000\n\n" + "stray\n" * (MAX_FILE_WARNINGS + 7)
    *listed, last = toy.upload("a.vtt", strays.encode(), **TOY_LANGUAGES).json["warnings"]
    assert len(listed) == MAX_FILE_WARNINGS
    assert last["message"].startswith("7 more")


def test_an_upload_is_no_way_round_the_limits_on_json(toy):
    lists = "[" + "[]," * 1_500_000 + "0]"
    assert "glossary is too long" in toy.upload("a.md", b"", glossary=lists, **TOY_LANGUAGES).error()
    as_body = toy.send("POST", "/translate_file", lists, {"Content-Type": "application/json"})
    assert "size limit" in as_body.error()
