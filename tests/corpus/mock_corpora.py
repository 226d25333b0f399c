"""A local server for `zhuyi data get`."""

import gzip
import io
import json
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

# For each corpus and code, the pairs that it has with English, and its size in kB.
SIZES = {name: {"cmn": (1, 1)} for name in ("Tatoeba", "Short", "Login", "Gone")}


class Corpora(BaseHTTPRequestHandler):
    """Stands in for OPUS and for the Multi30k repository."""

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.paths.append(url.path)
        query, promised = dict(parse_qsl(url.query)), 0
        if url.path == "/api":
            pair = f"{query['source']}-{query['target']}"
            entries = [
                {"corpus": name, "version": "v1", "alignment_pairs": pairs, "size": size}
                | {"url": f"{self.server.url}/{name}/{pair}.txt.zip"}
                for name, codes in self.server.sizes.items()
                for code, (pairs, size) in codes.items()
                if (pair, query["preprocessing"]) == ("-".join(sorted([code, "en"])), "moses")
            ]
            body = json.dumps({"corpora": entries}).encode()
        elif url.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", url.path.replace("moved", "multi30k"))
            self.end_headers()
            return
        elif url.path.startswith("/multi30k/"):
            body = gzip.compress(url.path.encode(), mtime=0)
        elif url.path.startswith("/large/"):
            body = gzip.compress(bytes(2_500_000), compresslevel=0)
        elif url.path.startswith("/Login/"):
            body = b"<html>Sign in</html>"
        elif url.path.startswith(("/Tatoeba/", "/Short/")):
            with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
                pair = url.path.rpartition("/")[2].partition(".")[0]
                for code in pair.split("-"):
                    member = zipfile.ZipInfo(f"Tatoeba.{pair}.{code}")
                    archive.writestr(member, "cat\n" if code == "en" else "猫\n")
            body, promised = file.getvalue(), 1000 * url.path.startswith("/Short/")
        else:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(promised or len(body)))
        if url.path.endswith(".gz"):
            self.send_header("Content-Encoding", "gzip")  # as some servers do
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_corpora(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Corpora) as server:
        server.url, server.paths, server.sizes = f"http://127.0.0.1:{server.server_port}", [], SIZES
        monkeypatch.setenv("ZHUYI_OPUS_URL", f"{server.url}/api")
        monkeypatch.setenv("ZHUYI_MULTI30K_URL", f"{server.url}/multi30k")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
