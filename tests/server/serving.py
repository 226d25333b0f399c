"""A real server on a loopback port, with a window on its engines, and a plain client for it."""

import http.client
import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

import deepl

from zhuyi.engines import open_engine
from zhuyi.server import listener
from zhuyi.server.options import ServerOptions
from zhuyi.server.service.served_models import ServedModels
from zhuyi.server.service.service import Service

TO_CHINESE = {"source": "en", "target": "zh"}
TO_ENGLISH = {"source": "zh", "target": "en"}
PATIENCE = 120  # seconds; only a failing test waits so long


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def multipart(fields, *files):
    """A body and its headers. Each file is a name and its bytes."""
    parts = [(f'name="{name}"', value) for name, value in fields.items()]
    parts += [(f'name="file"; filename="{name}"', data) for name, data in files]
    body = b"".join(
        f"--edge\r\nContent-Disposition: form-data; {disposition}\r\n\r\n".encode()
        + (content if isinstance(content, bytes) else content.encode())
        + b"\r\n"
        for disposition, content in parts
    )
    return body + b"--edge--\r\n", {"Content-Type": "multipart/form-data; boundary=edge"}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def read(cls, response):
        return cls(response.status, response.headers, response.read())

    @property
    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)

    def error(self, status=400):
        """The message of a refusal, which must have LibreTranslate's shape."""
        assert (self.status, self.headers["Content-Type"]) == (status, "application/json"), self.body
        ((name, message),) = json.loads(self.body).items()
        assert name == "error"
        return message


class Client:
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def start(self, method, path, body=None, headers=None):
        """Send a request, and give its connection without waiting for the reply."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path.removeprefix(self.url), body, headers or {})
        return connection

    def start_json(self, path, headers=None, **parameters):
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.start("POST", path, json.dumps(parameters), headers)

    @staticmethod
    def finish(connection):
        try:
            return Reply.read(connection.getresponse())
        finally:
            connection.close()

    def send(self, method, path, body=None, headers=None):
        return self.finish(self.start(method, path, body, headers))

    def get(self, path, headers=None):
        return self.send("GET", path, headers=headers)

    def post(self, path, headers=None, **parameters):
        return self.finish(self.start_json(path, headers, **parameters))

    def form(self, path, **fields):
        return self.send(
            "POST", path, urlencode(fields), {"Content-Type": "application/x-www-form-urlencoded"}
        )

    def upload(self, name, data, **fields):
        return self.send("POST", "/translate_file", *multipart(fields, (name, data)))

    def translate(self, q, **parameters):
        return self.post("/translate", q=q, **TO_CHINESE | parameters).json["translatedText"]

    def deepl(self, key="any"):
        """DeepL's own client."""
        return deepl.DeepLClient(key, server_url=self.url, send_platform_info=False)

    def raw(self, data):
        """The reply to these very bytes, which need not be a whole request."""
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as connection:
            connection.sendall(data)
            response = http.client.HTTPResponse(connection)
            response.begin()
            return Reply.read(response)


class WatchedEngine:
    """The real engine. It notes the sentences of each batch, and can be made to wait or to fail on one."""

    def __init__(self, model):
        self._engine = open_engine(model, threads=1)
        self._tokenizer = model.source_tokenizer
        self.name, self.precision, self.score = self._engine.name, self._engine.precision, self._engine.score
        self.overlaps_calls, self.network = self._engine.overlaps_calls, self._engine.network
        self.batches = []
        self.fails_on = None
        self._may_run = threading.Event()
        self._may_run.set()

    def decode(self, requests, options, *, attention=False):
        sentences = [self._tokenizer.decode(list(request.source)) for request in requests]
        self.batches.append(sentences)
        assert self._may_run.wait(PATIENCE)
        if self.fails_on in sentences:
            raise RuntimeError(f"cannot translate {self.fails_on}")
        return self._engine.decode(requests, options, attention=attention)

    @contextmanager
    def held(self):
        """Meanwhile, the first batch to arrive waits, and all else queues behind it."""
        self.batches.clear()
        self._may_run.clear()
        try:
            yield
        finally:
            self._may_run.set()


class Server(Client):
    @property
    def engine(self):
        return self.engines[0]

    @property
    def queued_calls(self):
        return len(self.service.models._shared[0]._calls)


@contextmanager
def serving(*models, threads=1, port=0, **options):
    engines = []

    def open_watched(model):
        engines.append(WatchedEngine(model))
        return engines[-1]

    with listener.bind("127.0.0.1", port) as bound:
        server = Server(bound.getsockname()[1])
        server.engines = engines
        server.service = Service(
            ServedModels(list(map(str, models)), open_watched, threads), ServerOptions(**options)
        )
        uvicorn = listener.http_server(server.service)
        thread = threading.Thread(target=uvicorn.run, args=([bound],), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            uvicorn.should_exit = True
            thread.join(PATIENCE)
            server.service.close()
