"""Downloading checkpoints from the Hugging Face hub, or from the mirror that HF_ENDPOINT names."""

import hashlib
import os
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import unquote_to_bytes

import httpx2
import huggingface_hub as hf
from huggingface_hub import constants, errors
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.checkpoint import CONFIG_FILE, Checkpoint, Files
from zhuyi.support.notices import notify, warn
from zhuyi.support.web import explaining_proxies, proxy_hint, without_password

# Or the library would also fetch a list of coding tools, tell the server which of them runs us, and report on
# each transfer. It has no switch for one call alone.
constants.HF_HUB_DISABLE_TELEMETRY = True

TIMEOUT = 10  # seconds to wait for the first answer about a file
_MOST_REDIRECTS = 20
_UNREACHABLE = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol, httpx2.InvalidURL)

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
    """The server's address, without any password in it. The library gets this, as it prints its addresses."""
    return without_password(_endpoint())


def _login() -> dict[str, str]:
    """The header for a name and password in the server's address."""
    if login := re.search(r"([^/:]*):?([^/]*)@", _endpoint()):
        return {"authorization": f"Basic {b64encode(unquote_to_bytes(':'.join(login.groups()))).decode()}"}
    return {}


def _token() -> str:
    """The Hugging Face token that the library sends, if it sends one."""
    return "" if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else hf.get_token() or ""


def cached(repository: str, files_of: Callable[[Checkpoint], Files]) -> Path | None:
    """The folder where Hugging Face's own libraries have left this model, if all of it is there."""
    with _explaining(repository, CONFIG_FILE):
        config = hf.try_to_load_from_cache(repository, CONFIG_FILE)
    if not isinstance(config, str):
        return None
    checkpoint = Checkpoint(Path(config).parent, repository)
    return None if checkpoint.lacking(files_of(checkpoint), checkpoint.has) else checkpoint.path


def look_up(repository: str, name: str = CONFIG_FILE, commit: str | None = None) -> hf.HfFileMetadata:
    """Raises NotServed if there is no such file. Unlike a download, it does not retry for minutes."""
    if not _login() and not re.fullmatch(r"[!-~]*", _token()):  # httpx's own error would print it
        raise _bad_token("holds a space, or a character that no token has")
    with _explaining(repository, name):
        url = hf.hf_hub_url(repository, name, revision=commit, endpoint=server_name())
        found = hf.get_hf_file_metadata(url, timeout=TIMEOUT, endpoint=server_name(), headers=_login())
    if not found.commit_hash:
        raise _failure(repository, f"a web page came in place of {name}, as from a network's sign-in")
    return found


def download(repository: str, files_of: Callable[[Checkpoint], Files], folder: Path) -> Path:
    """Fill `folder` from one commit. Hugging Face's cache is read, but is given no second copy."""
    commit = look_up(repository).commit_hash
    fetch = partial(hf.hf_hub_download, repository, endpoint=server_name(), headers=_login())

    def obtain(name: str) -> bool:
        try:
            found = look_up(repository, name, commit)
        except NotServed:
            return False
        with _explaining(repository, name):
            fetch(name, revision=commit, local_dir=folder)
            if name.endswith((".safetensors", ".bin")):  # the library checks only sizes
                url = hf.hf_hub_url(repository, name, revision=commit, endpoint=server_name())
                _check_hash(repository, folder / name, _linked_etag(url) or found.etag or "")
        return True

    obtain(CONFIG_FILE)
    checkpoint = Checkpoint(folder, repository)
    files = files_of(checkpoint)
    notify(f"Downloading {repository} from {server_name()}.")
    if lacking := checkpoint.lacking(files, obtain):
        raise ZhuyiError(f"{server_name()} has no {lacking} for {repository}. {OTHER_ROUTES}")
    return folder


def _linked_etag(url: str) -> str | None:
    """The hub names a file's SHA-256 on one of its redirects. The library looks at only one of them."""
    session = hf.get_session()
    request = session.build_request("HEAD", url, headers=build_hf_headers(headers=_login()), timeout=TIMEOUT)
    for _ in range(_MOST_REDIRECTS):
        response = session.send(request, follow_redirects=False)
        if "X-Linked-Etag" in response.headers:
            return response.headers["X-Linked-Etag"].removeprefix("W/").strip('"')
        if response.next_request is None:
            break
        request = response.next_request  # without the token, if it is for another host
    return None


def _check_hash(repository: str, path: Path, etag: str) -> None:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", etag):
        warn(f"{server_name()} gave no SHA-256 for {path.name}, so only its size was checked.")
        return
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != etag.lower():
            raise _failure(repository, f"{path.name} arrived damaged")


@contextmanager
def _explaining(repository: str, name: str) -> Iterator[None]:
    """Turns whatever goes wrong with the file `name` into one message."""
    try:
        with explaining_proxies():
            yield
    except errors.HFValidationError:
        raise ZhuyiError(f"{repository} is neither a folder nor a Hugging Face id. Check it.") from None
    except errors.OfflineModeIsEnabled:
        raise _failure(repository, "HF_HUB_OFFLINE forbids it") from None
    except errors.GatedRepoError:
        raise _failure(repository, "its owner asks you to accept its terms and set HF_TOKEN") from None
    except errors.HfHubHTTPError as error:
        status, headers = error.response.status_code, error.response.headers
        # The library takes any 401 for a missing model. Only this one is: it keeps private models secret.
        hidden = status == 401 and headers.get("X-Error-Message") == "Invalid username or password."
        certain = hidden or headers.get("X-Error-Code") in ("RepoNotFound", "EntryNotFound")
        if certain or status == 404:
            raise NotServed(repository, certain) from None
        refusal = f"{status} {error.response.reason_phrase}"
        if status == 401 and error.response.request.headers.get("authorization", "").startswith("Bearer"):
            # Without the hub's own words, it may be a mirror that wants a login of another kind.
            others = "" if "X-Error-Message" in headers else f" {OTHER_ROUTES}"
            raise _bad_token(f"was refused by {server_name()} with {refusal}", others) from None
        raise _failure(repository, f"the server refused {name} with {refusal}") from None
    except _UNREACHABLE as error:
        raise _failure(repository, f"the connection could not be made ({error}){proxy_hint()}") from None
    except (httpx2.HTTPError, errors.XetDownloadError, OSError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, which the caller explains
            raise
        raise _failure(repository, f"it was cut off during {name} ({error})") from None


def _bad_token(fault: str, more: str = "") -> ZhuyiError:
    if os.environ.get("HF_TOKEN", "").strip():
        place, remedy = "in HF_TOKEN", "Set it to a valid one, or unset it"
    else:
        place, remedy = "that you logged in with", "Run `hf auth login` again, or `hf auth logout`"
    return ZhuyiError(f"The Hugging Face token {place} {fault}. {remedy}: public models need none.{more}")


def _failure(repository: str, cause: str) -> ZhuyiError:
    return ZhuyiError(
        f"Could not download {repository} from {server_name()}: {cause}. Nothing of it was installed. "
        + OTHER_ROUTES
    )
