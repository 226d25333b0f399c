"""A local server that answers as the Hugging Face hub does, and can be told to misbehave."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee" * 6 + "abcd"


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.folders = {}  # by repository
        self.requests = []
        self.headers = []  # of each request
        self.absence = (401, {"X-Error-Message": "Invalid username or password."})  # the hub's own answer
        self.answer = None  # (status, headers) for every request
        self.cut_after = None  # bytes of weights that each connection delivers
        self.resumes = True
        self.corrupts = False
        self.detour = None  # another hub, to which requests for weights are sent on
        self.hash_header = "X-Linked-Etag"
        self.weights_asked, self.release = threading.Event(), threading.Event()
        self.release.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        hub.headers.append(self.headers)
        if hub.answer:
            return self.reply(*hub.answer)
        repository, _, rest = self.path.removeprefix("/store").lstrip("/").partition("/resolve/")
        if repository not in hub.folders:
            return self.reply(*hub.absence)
        file = hub.folders[repository] / rest.partition("/")[2]
        if not file.is_file():
            return self.reply(404, {"X-Error-Code": "EntryNotFound"})
        content = file.read_bytes()
        if file.suffix not in (".safetensors", ".bin"):
            etag = hashlib.sha1(content).hexdigest()
            return self.reply(200, {"X-Repo-Commit": COMMIT, "ETag": f'"{etag}"'}, content)
        if hub.detour:
            own = {"X-Repo-Commit": COMMIT, "ETag": '"of-the-redirect"'}
            return self.reply(307, {"Location": hub.detour.url + self.path, **own})
        if not self.path.startswith("/store"):
            digest = hashlib.sha256(content).hexdigest()
            linked = {
                "ETag": '"of-the-redirect"',
                hub.hash_header: f'"{digest}"',
                "X-Linked-Size": len(content),
            }
            return self.reply(302, {"X-Repo-Commit": COMMIT, "Location": f"/store{self.path}", **linked})
        hub.weights_asked.set()
        hub.release.wait()
        if hub.corrupts:
            content = content[:-4] + b"oops"
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.resumes else 0
        return self.reply(206 if start else 200, {}, content[start:], hub.cut_after)

    do_HEAD = do_GET

    def reply(self, status, headers, content=b"", cut_after=None):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[:cut_after])
