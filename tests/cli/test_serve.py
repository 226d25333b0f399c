"""`zhuyi serve` itself, in a process of its own."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pytest
from server.serving import PATIENCE, Client, multipart, wait_until
from support import COMMAND, TOY_LANGUAGES, TOY_MODEL, run_zhuyi, toy_pairs, write_pairs

from zhuyi.errors import ZhuyiError
from zhuyi.server.options import ServerOptions

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")


@contextmanager
def command(*options, **env):
    """The process, a client for it, and what it has said so far."""
    arguments = [*COMMAND, "serve", "-m", str(TOY_MODEL), "--port", "0", "--threads", "1", *options]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(arguments, env=os.environ | env, **output) as process:
        try:
            said = ""
            while not (found := re.search(r"http://127.0.0.1:(\d+)", said)):
                said += (line := process.stdout.readline())
                assert line, said
            yield process, Client(int(found[1])), said
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_it_listens_on_loopback_logs_no_text_and_stops_on_ctrl_c():
    with command(ZHUYI_API_KEY="sesame", LC_ALL="C") as (process, client, said):
        sockets = psutil.Process(process.pid).net_connections()
        assert [found.laddr.ip for found in sockets if found.status == "LISTEN"] == ["127.0.0.1"]
        query = urlencode({"q": "private 你好.", "api_key": "sesame", **TOY_LANGUAGES})
        statuses = [
            client.send("POST", f"/translate?{query}").status,
            client.send("POST", f"/translate?{query.replace('sesame', 'private')}").status,
            client.get(f"/private?{query}").status,
            client.send("POST", "/translate", b"private", multipart({})[1]).status,
            client.upload("private.docx", b"private", api_key="sesame", **TOY_LANGUAGES).status,
            client.raw(b"private sesame\r\n\r\n").status,
        ]
        assert statuses == [200, 403, 404, 400, 400, 400]
        if (libraries := Path(f"/proc/{process.pid}/maps")).exists():
            assert "libtorch" not in libraries.read_text()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        assert process.stdout.read() == ""
        assert "sesame" not in said


def test_it_takes_several_memories_a_glossary_and_a_place_for_more(tmp_path):
    options = ["--keep-glossaries", str(tmp_path / "kept.json")]
    for name, pair in {"memory": ("red cat.", "first"), "glossary": ("dog", "manu")}.items():
        options += [f"--{name}", str(write_pairs(tmp_path / f"{name}.tsv", [pair]))]
    options += ["--memory", str(write_pairs(tmp_path / "later.tsv", [("red cat.", "second")]))]
    with command(*options) as (_, client, said):
        remembered, other = client.translate(["red cat.", "old dog sees tree."], **TOY_LANGUAGES)
        assert (remembered, "manu" in other, "later.tsv" in said) == ("first", True, True)
        client.deepl().create_glossary("uploaded", "QAA", "QAB", {"a": "b"})
    assert "uploaded" in (tmp_path / "kept.json").read_text()


def test_sigterm_finishes_the_work_in_hand():
    sources, targets = map(list, zip(*toy_pairs(20), strict=True))
    body = json.dumps({"q": sources, **TOY_LANGUAGES}).encode()
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), "Expect": "100-continue"}
    with command() as (process, client, _):
        connection = client.start("POST", "/translate", headers=headers)
        assert b"100 Continue" in connection.sock.recv(100)  # so the request is in hand
        process.terminate()
        wait_until(lambda: not is_listening(client.port))
        connection.send(body)
        assert client.finish(connection).json["translatedText"] == targets
        assert process.wait(PATIENCE) == 0


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_zhuyi("serve", "--port", taken.getsockname()[1])
    assert result.returncode == 2
    assert "Choose another --port" in result.stderr


@pytest.mark.parametrize(
    "options",
    [{"api_key": " "}, {"allowed_origins": ["app.example"]}, {"allowed_hosts": ["https://mt.example"]}],
)
def test_an_option_that_could_never_match_is_refused(options):
    with pytest.raises(ZhuyiError, match=r"--api-key|--allow-"):
        ServerOptions(**options)


def test_an_origin_is_a_scheme_a_host_and_perhaps_a_port():
    ServerOptions(allowed_origins=["*", "http://[::1]:3000", "HTTPS://App.example/", "moz-extension://a-1"])
    for origin in ("https://", "https://app.example/page", "https://*.example", "http://["):
        with pytest.raises(ZhuyiError, match="not an origin"):
            ServerOptions(allowed_origins=[origin])


def test_a_suggestion_outlasts_a_kill(tmp_path):
    option = "--suggestions", str(tmp_path / "corrections.jsonl")
    with command(*option) as (_, client, _):
        assert client.post("/suggest", q="red cat.", s="mine", **TOY_LANGUAGES).json["success"]
    with command(*option) as (_, client, _):
        assert client.translate("red cat.", **TOY_LANGUAGES) == "mine"
