"""Fetching a public corpus that the user has named."""

import json
import os
import re
from collections.abc import Iterator
from http.client import HTTPException
from itertools import chain, islice, product
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

from zhuyi import __version__
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.files import atomic_file, data_home
from zhuyi.support.notices import notify
from zhuyi.text.languages import Language

OPUS_URL = "https://opus.nlpl.eu/opusapi/"
MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/"

_MULTI30K_LANGUAGES = ("cs", "de", "en", "fr")
_MULTI30K_SPLITS = {"train": "train", "val": "val", "test2016": "test_2016_flickr"}

# Each OPUS corpus spells Chinese in its own way.
_OPUS_CHINESE = {
    "Hans": ("zh", "cmn", "zh_CN", "zh_cn", "zh_Hans", "zhs"),
    "Hant": ("zh_TW", "zh_tw", "zh_Hant", "zht", "cmn", "zh"),
}
_NAME = re.compile(r"\w[\w.+-]{0,99}", re.ASCII)
_SIGNATURES = {".zip": b"PK", ".gz": b"\x1f\x8b"}
_TIMEOUT_SECONDS = 60
_PROGRESS_MEGABYTES = 100


def get_corpus(
    corpus: str, source: Language, target: Language, *, folder: Path | None, release: str
) -> list[Path]:
    """Download `corpus` unless it is there already. Returns the DATA of each of its parts."""
    for name in (corpus, release):
        if not _NAME.fullmatch(name):
            raise ZhuyiError(f"{name!r} names no corpus or release. Try Tatoeba, Europarl or Multi30k.")
    folder = folder or data_home() / "corpora" / corpus.lower()
    if corpus.lower() != "multi30k":
        return [_get_opus(corpus, source, target, folder, release)]
    if release != "latest":
        raise ZhuyiError("Multi30k has only one release. Leave out --release.")
    return _get_multi30k(source, target, folder)


def _get_multi30k(source: Language, target: Language, folder: Path) -> list[Path]:
    for language in (source, target):
        if language.code not in _MULTI30K_LANGUAGES:
            raise ZhuyiError(
                f"Multi30k has no {language.name}. Choose from {', '.join(_MULTI30K_LANGUAGES)}."
            )
    base = (os.environ.get("ZHUYI_MULTI30K_URL") or MULTI30K_URL).rstrip("/")
    for (split, remote), language in product(_MULTI30K_SPLITS.items(), (source, target)):
        _download(f"{base}/{remote}.{language.code}.gz", folder / f"{split}.{language.code}.gz")
    return [folder / split for split in _MULTI30K_SPLITS]


def _get_opus(corpus: str, source: Language, target: Language, folder: Path, release: str) -> Path:
    api = os.environ.get("ZHUYI_OPUS_URL") or OPUS_URL
    notify(f"Looking up {corpus} at {api}")
    # OPUS minds capitals in names, so list what it has for the languages and compare here.
    offered: set[str] = set()
    for codes in product(_opus_codes(source), _opus_codes(target)):
        first, second = sorted(codes)
        for entry in _list_opus(api, source=first, target=second, version=release):
            if not str(entry.get("url")).endswith(f"/{first}-{second}.txt.zip"):
                continue
            offered.add(name := str(entry.get("corpus")))
            if name.lower() == corpus.lower():
                version = re.sub(r"[^\w.-]", "_", str(entry.get("version")))
                path = folder / f"{name}-{version}.{first}-{second}.zip"
                _download(entry["url"], path)
                notify(f"{name} has its own licence: see the README in the archive.")
                return path
    others = f"It has: {', '.join(sorted(offered))}." if offered else "Check --from, --to and --release."
    raise ZhuyiError(f"OPUS has no {corpus} corpus for {source.name} and {target.name}. {others}")


def _opus_codes(language: Language) -> tuple[str, ...]:
    if language.code == "zh":
        return _OPUS_CHINESE.get(language.usual_script, ("zh",))
    regional = f"{language.code}_{language.region}"
    return (regional, regional.lower(), language.code) if language.region else (language.code,)


def _list_opus(api: str, **query: str) -> list[dict[str, Any]]:
    reply = b"".join(islice(_megabytes(f"{api}?{urlencode({**query, 'preprocessing': 'moses'})}"), 20))
    try:
        return [dict(entry) for entry in json.loads(reply)["corpora"]]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ZhuyiError(
            f"{api} did not answer with a list of corpora. Try later, or set ZHUYI_OPUS_URL."
        ) from error


def _download(url: str, path: Path) -> None:
    if path.is_file():
        notify(f"{path} is already here.")
        return
    notify(f"Downloading {url}")
    with atomic_file(path) as file:
        blocks = _megabytes(url)
        if not (first := next(blocks, b"")).startswith(_SIGNATURES[path.suffix]):
            raise ZhuyiError(f"{url} sent something other than an archive. Is a login page in the way?")
        file.writelines(chain([first], blocks))


def _megabytes(url: str) -> Iterator[bytes]:
    try:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("not a web address")
        request = Request(url, headers={"User-Agent": f"zhuyi/{__version__}"})
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            if (response.length or 0) > limits.MEGABYTE:
                notify(f"It is {response.length / limits.MEGABYTE:,.1f} MB.")
            for count, block in enumerate(iter(lambda: response.read(limits.MEGABYTE), b""), 1):
                yield block
                if count % _PROGRESS_MEGABYTES == 0:
                    notify(f"{count:,} MB so far")
            if response.length:  # what the server promised and did not send
                raise HTTPException("the download was cut short")
    except (OSError, HTTPException, ValueError) as error:
        cause = error if isinstance(error, HTTPError) else getattr(error, "reason", error)
        raise ZhuyiError(f"Could not fetch {url}: {cause}. Check the network and try again.") from error
