"""Fetching files from the Hugging Face hub, or from the mirror that HF_ENDPOINT names.

huggingface_hub supplies the connection, the token and its cache. Its own downloader retries for minutes and
takes any 401 for a missing model; here failure is prompt, and a refusal is never taken for an absence.
"""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import httpx2
import huggingface_hub
from huggingface_hub.errors import OfflineModeIsEnabled
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from zhuyi.errors import ZhuyiError

TIMEOUT = httpx2.Timeout(20, connect=8)  # seconds of silence, not of downloading
_MOST_RESUMPTIONS = 20  # of one file; each must have brought it further

OTHER_ROUTES = (
    "To use a mirror, set HF_ENDPOINT to its address. Or fetch the model's folder by other means, "
    "and give it with -m FOLDER or install it with: zhuyi models pull FOLDER"
)


class NotServed(ZhuyiError):
    """The server answered that it has no such model or file."""

    def __init__(self, repository: str, certain: bool) -> None:
        # A bare 404 may come from a partial mirror or a wrong address, so it proves nothing.
        self.certain = certain
        answer = "has no public model" if certain else "answered 404 when asked for"
        super().__init__(f"{server_name()} {answer} {repository}. Check the spelling. {OTHER_ROUTES}")


def _endpoint() -> str:
    # Read at each use: huggingface_hub reads it only once, when it is first imported.
    return os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"


def server_name() -> str:
    """The server's address, without any password in it."""
    return re.sub(r"[^/@]*@", "", _endpoint())


def cached_snapshot(repository: str) -> Path | None:
    """The folder where Hugging Face's own libraries have left this model, if they have."""
    try:
        config = huggingface_hub.try_to_load_from_cache(repository, "config.json")
    except ValueError as error:
        raise ZhuyiError(f"{repository} is neither a folder nor a Hugging Face id. Check it.") from error
    return Path(config).parent if isinstance(config, str) else None


def check_served(repository: str) -> None:
    """Raises NotServed unless the model is on the hub or in Hugging Face's cache."""
    if cached_snapshot(repository) is None:
        with tempfile.TemporaryDirectory() as scratch:
            Repository(repository).download("config.json", Path(scratch, "config.json"))


class Repository:
    """One model on the hub. After the first file, all come from the same commit."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._revision = "main"

    def download(self, file_name: str, destination: Path) -> None:
        """Raises NotServed if there is no such file, and ZhuyiError for every other failure."""
        if urlsplit(_endpoint()).scheme not in ("http", "https"):
            raise ZhuyiError(f"HF_ENDPOINT is {server_name()!r}, but it must begin with https:// or http://.")
        with destination.open("w+b") as file, _progress_bar() as progress:
            task = progress.add_task(file_name, total=None)

            def report(total: int | None) -> None:
                progress.update(task, completed=file.tell(), total=total)

            for resumptions_left in reversed(range(_MOST_RESUMPTIONS)):
                had = file.tell()
                try:
                    digest = self._transfer(file_name, file, report)
                    break
                except OfflineModeIsEnabled:
                    raise self._failure("HF_HUB_OFFLINE forbids it") from None
                except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                    if file.tell() <= had or not resumptions_left:
                        event = f"was cut off during {file_name}" if file.tell() else "could not be made"
                        raise self._failure(f"the connection {event} ({error})") from None
            file.seek(0)
            if digest and hashlib.file_digest(file, "sha256").hexdigest() != digest:
                raise self._failure(f"{file_name} arrived damaged")

    def _transfer(self, file_name: str, file: BinaryIO, report: Callable[[int | None], None]) -> str | None:
        """Add the rest of the file to `file`. Returns its SHA-256 if the server gives that."""
        headers = {"Accept-Encoding": "identity"}
        if token := huggingface_hub.get_token():
            headers["Authorization"] = f"Bearer {token}"  # the client drops it if sent on to another host
        if file.tell():
            headers["Range"] = f"bytes={file.tell()}-"
        url = f"{_endpoint()}/{self.name}/resolve/{self._revision}/{file_name}"
        session = huggingface_hub.get_session()
        with session.stream("GET", url, headers=headers, timeout=TIMEOUT, follow_redirects=True) as response:
            self._check(response, file_name)
            if response.status_code != 206:
                file.seek(0)
                file.truncate()
            length = response.headers.get("Content-Length", "")
            total = file.tell() + int(length) if length.isdecimal() else None
            for chunk in response.iter_bytes():
                file.write(chunk)
                report(total)
        hub_headers = (response.history or [response])[0].headers  # large files are sent on to a store
        if re.fullmatch(r"[0-9a-f]{40}", commit := hub_headers.get("X-Repo-Commit", "")):
            self._revision = commit
        digest = re.search(r"\b[0-9a-f]{64}\b", hub_headers.get("X-Linked-Etag", ""))
        return digest[0] if digest else None

    def _check(self, response: httpx2.Response, file_name: str) -> None:
        status, code = response.status_code, response.headers.get("X-Error-Code")
        # To keep private models secret, the hub tells strangers this about missing ones as well.
        hidden = status == 401 and response.headers.get("X-Error-Message") == "Invalid username or password."
        if hidden or code in ("RepoNotFound", "EntryNotFound"):
            raise NotServed(self.name, certain=True)
        if code == "GatedRepo":
            raise self._failure("its owner admits only those who accept its terms and set HF_TOKEN")
        if status == 404:
            raise NotServed(self.name, certain=False)
        if status not in (200, 206):
            raise self._failure(f"the server refused {file_name} with {status} {response.reason_phrase}")
        if "html" in response.headers.get("Content-Type", ""):
            raise self._failure(f"a web page came in place of {file_name}, as from a network's sign-in")

    def _failure(self, cause: str) -> ZhuyiError:
        return ZhuyiError(
            f"Could not download {self.name} from {server_name()}: {cause}. Nothing of it was installed. "
            + OTHER_ROUTES
        )


def _progress_bar() -> Progress:
    columns = (
        "{task.description}",
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        TimeRemainingColumn(),
    )
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    return Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not on_terminal
    )
