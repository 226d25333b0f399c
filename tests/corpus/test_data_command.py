import gzip
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from typer.testing import CliRunner

from zhuyi.cli.data import app
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.languages import Language


def run(*arguments, target="zh"):
    return CliRunner().invoke(
        app, [*map(str, arguments), "--from", "en", "--to", target], catch_exceptions=False
    )


def read(path, target="zh"):
    return [pair[:2] for pair in read_pairs(path, Language("en"), Language(target))]


@pytest.fixture
def untidy(tmp_path):
    path = tmp_path / "untidy.txt"
    path.write_text('中文;English\n猫;cat\n猫;cat\n;dog\n"是\t的";"Yes; ""do"""\n', encoding="gb18030")
    return path


def test_check_reports_with_line_numbers(untidy):
    with recording(quietly=True) as notes:
        result = run("check", untidy)
    assert "4 pairs read, 2 kept." in result.stdout
    assert "Removed 1 pair seen before: line 3." in result.stdout
    assert f"{untidy}: line 1 is a header." in notes
    assert json.loads(run("check", untidy, "--json").stdout)["findings"]["empty"]["lines"] == [4]


@pytest.mark.parametrize("name", ["clean.tsv", "clean.jsonl"])
def test_check_writes_pairs_that_read_back(untidy, name):
    run("check", untidy, "-o", untidy.with_name(name))
    assert read(untidy.with_name(name)) == [("cat", "猫"), ('Yes; "do"', "是 的")]


def test_check_replaces_nothing_unasked_and_never_its_input(untidy):
    output = untidy.with_name("clean.tsv")
    output.write_bytes(b"precious")
    with pytest.raises(ZhuyiError, match="--overwrite"):
        run("check", untidy, "-o", output)
    with pytest.raises(ZhuyiError, match="is the input"):
        run("check", untidy, "-o", untidy, "--overwrite")
    assert output.read_bytes() == b"precious"
    run("check", untidy, "-o", output, "--overwrite")
    assert len(read(output)) == 2


class Corpora(BaseHTTPRequestHandler):
    """Stands in for OPUS and for the Multi30k repository."""

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.paths.append(url.path)
        query, promised = dict(parse_qsl(url.query)), 0
        if url.path == "/api":
            known = (query["source"], query["target"], query["preprocessing"]) == ("cmn", "en", "moses")
            entries = [
                {"corpus": name, "version": "v1", "url": f"{self.server.url}/{name}/cmn-en.txt.zip"}
                for name in ("Tatoeba", "Short", "Login", "Gone")
            ]
            body = json.dumps({"corpora": entries if known else []}).encode()
        elif url.path.startswith("/multi30k/"):
            body = gzip.compress(url.path.encode())
        elif url.path.startswith("/large/"):
            body = gzip.compress(bytes(2_500_000), compresslevel=0)
        elif url.path.startswith("/Login/"):
            body = b"<html>Sign in</html>"
        elif url.path.startswith(("/Tatoeba/", "/Short/")):
            with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
                archive.writestr("Tatoeba.cmn-en.en", "cat\n")
                archive.writestr("Tatoeba.cmn-en.cmn", "猫\n")
            body, promised = file.getvalue(), 1000 * url.path.startswith("/Short/")
        else:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(promised or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Corpora) as server:
        server.url, server.paths = f"http://127.0.0.1:{server.server_port}", []
        monkeypatch.setenv("ZHUYI_OPUS_URL", f"{server.url}/api")
        monkeypatch.setenv("ZHUYI_MULTI30K_URL", f"{server.url}/multi30k")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_get_prints_data_that_can_be_read_and_downloads_once(server):
    data = run("get", "tatoeba").stdout.strip()
    assert read(data) == [("cat", "猫")]
    assert run("get", "Tatoeba").stdout.strip() == data
    assert server.paths.count("/Tatoeba/cmn-en.txt.zip") == 1


def test_get_multi30k(server, tmp_path):
    parts = run("get", "multi30k", "-o", tmp_path, target="de").stdout.splitlines()
    assert [Path(part).name for part in parts] == ["train", "val", "test2016"]
    assert read(parts[2], "de") == [("/multi30k/test_2016_flickr.en.gz", "/multi30k/test_2016_flickr.de.gz")]


def test_a_large_download_says_its_size_and_arrives_whole(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUYI_MULTI30K_URL", f"{server.url}/large")
    with recording(quietly=True) as notes:
        run("get", "multi30k", "-o", tmp_path, target="de")
    assert notes[:2] == [f"Downloading {server.url}/large/train.en.gz", "It is 2.5 MB."]
    assert gzip.decompress((tmp_path / "train.en.gz").read_bytes()) == bytes(2_500_000)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("Short", "cut short"),
        ("Login", "other than an archive"),
        ("Gone", "404"),
        ("Unknown", "It has: Gone, Login, Short, Tatoeba"),
        ("../up", "names no corpus"),
        ("Multi30k", "has no Chinese"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(server, tmp_path, corpus, message):
    with pytest.raises(ZhuyiError, match=message):
        run("get", corpus, "-o", tmp_path)
    assert not list(tmp_path.iterdir())
