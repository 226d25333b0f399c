"""Many clients at once. The engine is held still while they queue, so nothing here depends on timing."""

from concurrent.futures import ThreadPoolExecutor

from server.serving import multipart, serving, wait_until
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs

PAIRS = toy_pairs(1200, seed=1)
SOURCES = [source for source, _ in PAIRS]


def start(server, text, **parameters):
    return server.start_json("/translate", q=text, **TOY_LANGUAGES, **parameters)


def queue_up(server, texts):
    """With the engine held: the first text is in it, and the others wait."""
    connections = [start(server, texts[0])]
    wait_until(lambda: server.engine.batches)
    connections += [start(server, text) for text in texts[1:]]
    wait_until(lambda: server.queued_calls == len(texts) - 1)
    return connections


def test_waiting_requests_share_one_batch(toy):
    with toy.engine.held():
        connections = queue_up(toy, SOURCES[:13])
    replies = [toy.finish(connection).json["translatedText"] for connection in connections]
    assert replies == [target for _, target in PAIRS[:13]]
    assert list(map(len, toy.engine.batches)) == [1, 12]


def test_with_several_threads_a_good_batch_starts_a_second_round():
    with serving(TOY_MODEL, threads=2) as server:
        with server.engine.held():
            connections = [*queue_up(server, SOURCES[:8]), start(server, SOURCES[8])]
            wait_until(lambda: len(server.engine.batches) == 2)
            connections.append(start(server, SOURCES[9]))
            wait_until(lambda: server.queued_calls)
        replies = [server.finish(connection).json["translatedText"] for connection in connections]
        assert replies == [target for _, target in PAIRS[:10]]
        assert list(map(len, server.engine.batches)) == [1, 8, 1]


def test_every_client_gets_its_own_reply():
    def ask(number):
        text = f"{SOURCES[number]}\n{number}"
        return server.translate(text, alternatives=number % 3, details=number % 5 == 0, **TOY_LANGUAGES)

    with serving(TOY_MODEL, threads=2) as server, ThreadPoolExecutor(32) as clients:
        replies = list(clients.map(ask, range(200)))
    assert replies == [f"{target}\n{number}" for number, (_, target) in enumerate(PAIRS[:200])]


def test_a_short_request_overtakes_a_long_document():
    document = multipart(TOY_LANGUAGES, ("long.txt", "\n".join(SOURCES[1:]).encode()))
    with serving(TOY_MODEL) as server:
        with server.engine.held():
            long = server.start("POST", "/translate_file", *document)
            wait_until(lambda: server.engine.batches)
            short = start(server, SOURCES[0])
            wait_until(lambda: server.queued_calls)
        assert server.finish(short).json["translatedText"] == PAIRS[0][1]
        assert server.finish(long).status == 200
        assert SOURCES[0] in server.engine.batches[1]
        assert sum(map(len, server.engine.batches[:2])) < len(SOURCES) / 10


def test_overload_gets_429_and_passes():
    with serving(TOY_MODEL, max_requests=3) as server:
        with server.engine.held():
            connections = queue_up(server, SOURCES[:3])
            refused = server.finish(start(server, SOURCES[3]))
            assert "busy" in refused.error(429)
            assert int(refused.headers["Retry-After"]) >= 1
            assert server.get("/health").status == 200
        assert [server.finish(connection).status for connection in connections] == [200] * 3
        assert server.translate(SOURCES[3], **TOY_LANGUAGES) == PAIRS[3][1]


def test_a_failing_sentence_fails_only_its_request(toy, monkeypatch, caplog):
    monkeypatch.setattr(toy.engine, "fails_on", SOURCES[2])
    with toy.engine.held():
        connections = queue_up(toy, SOURCES[:5])
    replies = [toy.finish(connection) for connection in connections]
    assert set(toy.engine.batches[1]) == set(SOURCES[1:5])
    assert "log" in replies.pop(2).error(500)
    assert [reply.json["translatedText"] for reply in replies] == [PAIRS[i][1] for i in (0, 1, 3, 4)]
    assert "RuntimeError" in caplog.text
    assert SOURCES[2] not in caplog.text


def test_a_disconnect_cancels_queued_work(toy):
    with toy.engine.held():
        first, leaving, staying = queue_up(toy, SOURCES[:3])
        leaving.close()
        wait_until(lambda: any(call.gone.is_set() for call in toy.service.models._shared[0]._calls))
    assert [toy.finish(connection).status for connection in (first, staying)] == [200, 200]
    wait_until(lambda: not toy.service.texts.jobs)
    assert toy.engine.batches == [[SOURCES[0]], [SOURCES[2]]]
