"""What a server allows, and of whom."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.support.limits import MEGABYTE

MAX_BATCH_TEXTS = 1000
MAX_ALTERNATIVES = 10
MAX_GLOSSARY_TERMS = 5000
MAX_TERM_CHARACTERS = 200
MAX_KEPT_GLOSSARIES = 1000
MAX_KEPT_TERMS = 200_000  # in all of them
MAX_CORRECTIONS_BYTES = 10 * MEGABYTE  # of their file
MAX_INSPECTED_CHARACTERS = 300
MAX_FILE_WARNINGS = 10_000  # in one reply
MAX_WORKER_BYTES = 2000 * MEGABYTE  # for the process that reads a document
MAX_CHARACTERS_AT_ONCE = 1_000_000  # of all the long texts that are being translated
SHORT_TEXT_CHARACTERS = 5_000

_BYTES_PER_CHARACTER_AT_MOST = 12  # four bytes of UTF-8, each percent-encoded
_ORIGIN = re.compile(r"[\w+.-]+://([\w.-]+|\[[\w:.]+\])(:\d+)?/?")  # scheme, name or IPv6 address, port


@dataclass(frozen=True)
class ServerOptions:
    api_key: str | None = field(default=None, repr=False)
    allowed_hosts: Sequence[str] = ()
    allowed_origins: Sequence[str] = ()
    memories: Sequence[str] = ()  # for every request, the first winning
    glossaries: Sequence[str] = ()
    kept_glossaries: Path | None = None  # where those that clients upload outlast the server
    suggestions: Path | None = None  # where corrections are kept; without it they are refused
    char_limit: int = 100_000  # for each text
    file_bytes: int = 20 * MEGABYTE
    max_requests: int = 128  # for text, being translated or waiting
    download_seconds: float = 30 * 60
    spare_bytes: int = 500 * MEGABYTE  # for all the files that await download; as much again for uploads
    stall_seconds: float = 30  # for which a body may stop arriving

    def __post_init__(self) -> None:
        if self.api_key is not None and not self.api_key.strip():
            raise ZhuyiError("--api-key is empty. Give a key, or leave the option out to need none.")
        for origin in self.allowed_origins:
            if origin != "*" and not _ORIGIN.fullmatch(origin):
                raise ZhuyiError(
                    f"--allow-origin {origin} is not an origin. Give a scheme and a host with no path, "
                    "such as https://app.example.org or http://localhost:3000, or * for all."
                )
        for host in self.allowed_hosts:
            if not host or set(host) & set("/:") or (host != "*" and "*" in host):
                raise ZhuyiError(
                    f"--allow-host {host} is not a host name. Give one with no scheme or port, "
                    "such as translate.example.org, or * for all."
                )

    @property
    def text_body_bytes(self) -> int:
        """Room for the longest text however it is encoded, and for a glossary beside it."""
        return self.char_limit * _BYTES_PER_CHARACTER_AT_MOST + MEGABYTE

    @property
    def arriving_bytes(self) -> int:
        """For all the bodies that are on their way in. The largest that is allowed always fits."""
        return self.spare_bytes + max(self.text_body_bytes, self.file_bytes + MEGABYTE)


def check_lengths(texts: Sequence[str], limit: int) -> None:
    if len(texts) > MAX_BATCH_TEXTS:
        raise ZhuyiError(
            f"Invalid request: {len(texts):,} texts exceed the limit of {MAX_BATCH_TEXTS:,}. Send fewer."
        )
    if (longest := max(map(len, texts))) > limit:
        raise ZhuyiError(
            f"Invalid request: {longest:,} characters exceed the text limit of {limit:,}. Send less at once."
        )
