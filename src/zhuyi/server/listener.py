"""Listening on a port until told to stop."""

import errno
import ipaddress
import logging
import os
import signal
import socket
import sys

import uvicorn

from zhuyi.errors import ZhuyiError
from zhuyi.server.app import create_app
from zhuyi.server.service.service import Service

_SWITCH_SECONDS = 0.0005
_MOST_HEAD_BYTES = 500_000  # some clients put the whole text in the query string


def bind(host: str, port: int) -> socket.socket:
    """Done before the models are opened, so that a port in use is reported at once."""
    try:
        addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
    except (OSError, UnicodeError):
        raise ZhuyiError(
            f"--host {host} is not an address. Give 127.0.0.1 for this machine only, or 0.0.0.0 for all."
        ) from None
    # IPv4 first, which more clients try. Asyncio turns off Nagle's delay only if the protocol is named.
    family, kind, protocol, _, address = min(addresses, key=lambda found: found[0] != socket.AF_INET)
    listener = socket.socket(family, kind, protocol)
    try:
        if os.name != "nt":  # where it would let two servers share a port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        raise ZhuyiError(
            f"Could not listen on {host}, port {port}: {error.strerror}. Choose another {option}."
        ) from None
    return listener


def is_local(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if address.is_unspecified:
        host = "127.0.0.1" if address.version == 4 else "::1"
    return f"http://{host}:{port}" if address.version == 4 else f"http://[{host}]:{port}"


def http_server(service: Service) -> uvicorn.Server:
    # No access log: some clients put the text and the key in the query string.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes from a broken body
    config = uvicorn.Config(
        create_app(service),
        access_log=False,
        log_config=None,
        log_level="error",
        lifespan="off",
        http="h11",  # even where httptools is installed, which puts no bound on headers
        h11_max_incomplete_event_size=_MOST_HEAD_BYTES,
        ws="none",
        server_header=False,
        timeout_keep_alive=75,  # longer than proxies and clients keep an idle connection
    )
    return uvicorn.Server(config)


def run(server: uvicorn.Server, service: Service, listener: socket.socket) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in hand are answered."""
    # Having stopped, uvicorn raises the signal again; by default that would skip our own clearing up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # While one thread parses a long document, the others wait this long each time that they need Python.
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        server.run([listener])
    finally:
        service.close()
