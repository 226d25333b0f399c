"""Bodies are bounded in size and time, and stay in memory."""

import tempfile

import pytest
from server.serving import multipart, serving, wait_until
from support import TOY_LANGUAGES, TOY_MODEL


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
        wait_until(lambda: server.service.bodies.held_bytes == 900_000)
        assert "other uploads" in server.send("POST", "/translate", b"a" * 900_000).error(429)
        unfinished.close()
        wait_until(lambda: server.service.bodies.held_bytes == 0)


@pytest.mark.parametrize("path", ["/translate", "/translate_file"])
def test_a_form_of_undeclared_size_is_cut_off(path):
    start = multipart({}, ("a.txt", b""))[0].partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
    head = _head(path, "Content-Type: multipart/form-data; boundary=edge\r\nTransfer-Encoding: chunked")
    with serving(TOY_MODEL, char_limit=10, file_bytes=100) as server:
        assert "size limit" in server.raw(head + b"ffffff\r\n" + start + b"a" * 1_000_200).error()
        assert server.service.bodies.held_bytes == 0


def test_a_large_upload_is_never_written_to_disk(toy, monkeypatch):
    spilled = []
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", spilled.append)
    data = b"1\n00:00:01,000 --> 00:00:02,000\n" + b"7" * 1_200_000 + b"\n"
    link = toy.upload("a.srt", data, **TOY_LANGUAGES).json["translatedFileUrl"]
    assert (toy.get(link).body == data, spilled) == (True, [])


def test_a_field_may_be_as_large_as_the_body(toy):
    fields = {"q": "red cat sees dog.", **TOY_LANGUAGES, "unknown": "a" * 1_500_000}
    assert toy.send("POST", "/translate", *multipart(fields)).json["translatedText"] == "kuri kite kati ruba."
