"""Downloading checkpoints from the Hugging Face hub, or from the mirror that HF_ENDPOINT names."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import (
    HfFileMetadata,
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.checkpoint import CONFIG_FILE, Checkpoint, Files
from zhuyi.support.notices import notify

TIMEOUT = 10  # seconds to wait for the first answer about a file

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


def cached(repository: str, files_of: Callable[[Checkpoint], Files]) -> Path | None:
    """The folder where Hugging Face's own libraries have left this model, if all of it is there."""
    with _explaining(repository, CONFIG_FILE):
        config = try_to_load_from_cache(repository, CONFIG_FILE)
    if not isinstance(config, str):
        return None
    checkpoint = Checkpoint(Path(config).parent, repository)
    return None if checkpoint.lacking(files_of(checkpoint), checkpoint.has) else checkpoint.path


def look_up(repository: str, name: str = CONFIG_FILE, commit: str | None = None) -> HfFileMetadata:
    """Raises NotServed if there is no such file. Unlike a download, it does not retry for minutes."""
    with _explaining(repository, name):
        url = hf_hub_url(repository, name, revision=commit, endpoint=_endpoint())
        found = get_hf_file_metadata(url, timeout=TIMEOUT, endpoint=_endpoint())
    if not found.commit_hash:
        raise _failure(repository, f"a web page came in place of {name}, as from a network's sign-in")
    return found


def download(repository: str, files_of: Callable[[Checkpoint], Files], folder: Path) -> Path:
    """Fill `folder` from one commit. Hugging Face's cache is read, but is given no second copy."""
    commit = look_up(repository).commit_hash

    def obtain(name: str) -> bool:
        try:
            expected = look_up(repository, name, commit).etag or ""
        except NotServed:
            return False
        with _explaining(repository, name):
            hf_hub_download(repository, name, revision=commit, local_dir=folder, endpoint=_endpoint())
        if name.endswith((".safetensors", ".bin")) and len(expected) == 64:  # the library checks only sizes
            with (folder / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                    raise _failure(repository, f"{name} arrived damaged")
        return True

    obtain(CONFIG_FILE)
    checkpoint = Checkpoint(folder, repository)
    files = files_of(checkpoint)
    notify(f"Downloading {repository} from {server_name()}.")
    if lacking := checkpoint.lacking(files, obtain):
        raise ZhuyiError(f"{server_name()} has no {lacking} for {repository}. {OTHER_ROUTES}")
    return folder


@contextmanager
def _explaining(repository: str, name: str) -> Iterator[None]:
    """Turns whatever goes wrong with the file `name` into one message."""
    try:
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
        raise _failure(repository, f"the server refused {name} with {refusal}") from None
    except (
        httpx2.ConnectError,
        httpx2.ConnectTimeout,
        httpx2.UnsupportedProtocol,
        httpx2.InvalidURL,
    ) as error:
        raise _failure(repository, f"the connection could not be made ({error})") from None
    except (httpx2.HTTPError, errors.XetDownloadError, OSError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, which the caller explains
            raise
        raise _failure(repository, f"it was cut off during {name} ({error})") from None


def _failure(repository: str, cause: str) -> ZhuyiError:
    return ZhuyiError(
        f"Could not download {repository} from {server_name()}: {cause}. Nothing of it was installed. "
        + OTHER_ROUTES
    )
