"""A SOCKS 5 proxy (RFC 1928) that leads to one local port and nowhere else."""

import os
import select
import socket
import threading
from contextlib import contextmanager
from socketserver import BaseRequestHandler, ThreadingTCPServer


class _Relay(BaseRequestHandler):
    def handle(self):
        client, proxy = self.request, self.server
        client.recv(257)
        client.sendall(b"\5\0")  # no login needed
        client.recv(262)
        client.sendall(bytes([5, 2 * proxy.refuses, 0, 1]) + bytes(6))
        if proxy.refuses:
            return
        proxy.connections += 1
        with socket.create_connection(("127.0.0.1", proxy.port)) as server:
            other = {client: server, server: client}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


@contextmanager
def socks_proxy(monkeypatch, port):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.port, proxy.refuses, proxy.connections, proxy.daemon_threads = port, False, 0, True
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        monkeypatch.setenv("all_proxy", f"socks5://{proxy.address}")
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()
