"""Fetching a public corpus that the user has named."""

import json
import os
import re
from collections.abc import Iterator
from itertools import chain, islice, product
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx2

from zhuyi import __version__
from zhuyi.corpus.pairs import counted
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.files import atomic_file, data_home
from zhuyi.support.notices import notify, warn
from zhuyi.support.web import explaining_proxies, proxy_hint, without_password
from zhuyi.text.languages import Language, parse_language

OPUS_URL = "https://opus.nlpl.eu/opusapi/"
MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/"

_MULTI30K_LANGUAGES = ("cs", "de", "en", "fr")
_MULTI30K_SPLITS = {"train": "train", "val": "val", "test2016": "test_2016_flickr"}

# Each OPUS corpus spells a language in its own way, and some in several.
_OPUS_SCRIPTS = {
    ("zh", "Hans"): ("zh_CN", "zh_cn", "zh_Hans", "cmn_Hans", "zhs"),
    ("zh", "Hant"): ("zh_TW", "zh_tw", "zh_Hant", "cmn_Hant", "zht", "zh_HK", "zh_hk"),
}
_OPUS_SYNONYMS = {"zh": "cmn", "fa": "pes", "sw": "swh", "ms": "zsm", "lv": "lvs", "no": "nb", "nb": "no"}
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
    if corpus.lower() == "multi30k" and release != "latest":
        raise ZhuyiError("Multi30k has only one release. Leave out --release.")
    headers = {"User-Agent": f"zhuyi/{__version__}", "Accept-Encoding": "identity"}
    with (
        explaining_proxies(),
        httpx2.Client(headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True) as client,
    ):
        if corpus.lower() == "multi30k":
            return _get_multi30k(client, source, target, folder)
        return [_get_opus(client, corpus, source, target, folder, release)]


def _get_multi30k(client: httpx2.Client, source: Language, target: Language, folder: Path) -> list[Path]:
    for language in (source, target):
        if language.code not in _MULTI30K_LANGUAGES:
            raise ZhuyiError(
                f"Multi30k has no {language.name}. Choose from {', '.join(_MULTI30K_LANGUAGES)}."
            )
    base = (os.environ.get("ZHUYI_MULTI30K_URL") or MULTI30K_URL).rstrip("/")
    for (split, remote), language in product(_MULTI30K_SPLITS.items(), (source, target)):
        _download(client, f"{base}/{remote}.{language.code}.gz", folder / f"{split}.{language.code}.gz")
    return [folder / split for split in _MULTI30K_SPLITS]


class _Archive(NamedTuple):
    corpus: str
    version: str
    codes: tuple[str, str]  # the source's and the target's
    url: str
    pairs: int  # 0 where OPUS does not say
    kilobytes: int

    @property
    def name(self) -> str:
        return "-".join(sorted(self.codes))

    def __str__(self) -> str:
        return f"{self.name} ({counted(self.pairs, 'pair')})" if self.pairs else self.name


def _get_opus(
    client: httpx2.Client, corpus: str, source: Language, target: Language, folder: Path, release: str
) -> Path:
    api = os.environ.get("ZHUYI_OPUS_URL") or OPUS_URL
    notify(f"Looking up {corpus} at {without_password(api)}")
    # OPUS minds capitals in names, so list what it has for the languages and compare here.
    offered = list(_opus_archives(client, api, source, target, release))
    archives = [archive for archive in offered if archive.corpus.lower() == corpus.lower()]
    if not archives:
        names = ", ".join(sorted({archive.corpus for archive in offered}))
        others = f"It has: {names}." if names else "Check --from, --to and --release."
        raise ZhuyiError(f"OPUS has no {corpus} corpus for {source.name} and {target.name}. {others}")
    chosen = _choose(archives, source, target)
    path = folder / re.sub(r"[^\w.+-]", "_", f"{chosen.corpus}-{chosen.version}.{chosen.name}.zip")
    _download(client, chosen.url, path)
    notify(f"{chosen.corpus} has its own licence: see the README in the archive.")
    return path


def _choose(archives: list[_Archive], source: Language, target: Language) -> _Archive:
    """The largest of those whose codes promise the script or region asked for; failing that, the largest."""

    def unpromised(archive: _Archive) -> list[tuple[str, Language]]:
        sides = zip(archive.codes, (source, target), strict=True)
        return [
            (code, side)
            for code, side in sides
            if (side.script or side.region) and code in _plain_codes(side)
        ]

    all_counted = all(archive.pairs for archive in archives)
    chosen, *others = sorted(
        archives, key=lambda each: (len(unpromised(each)), -(each.pairs if all_counted else each.kilobytes))
    )
    notify(f"Taking {chosen}." + (f" It also has {', '.join(map(str, others))}." if others else ""))
    for code, language in unpromised(chosen):
        if language.script:
            warn(
                f"{chosen.corpus} has only {code}, which may not be in the script of {language}. Look at it."
            )
    for code, language in zip(chosen.codes, (source, target), strict=True):
        if parse_language(code).code != language.code:
            notify(f"To read it, give other commands {code} in place of {language}.")
    return chosen


def _plain_codes(language: Language) -> list[str]:
    """Those that say nothing of script or region."""
    return list(filter(None, [language.code, _OPUS_SYNONYMS.get(language.code)]))


def _opus_codes(language: Language) -> list[str]:
    codes = list(_OPUS_SCRIPTS.get((language.code, language.usual_script), ()))
    for variety in filter(None, [] if codes else [language.script, language.region]):
        codes += dict.fromkeys([f"{language.code}_{variety}", f"{language.code}_{variety.lower()}"])
    return codes + _plain_codes(language)


def _opus_archives(
    client: httpx2.Client, api: str, source: Language, target: Language, release: str
) -> Iterator[_Archive]:
    def number(value: object) -> int:
        return int(str(value)) if str(value).isdecimal() else 0

    for codes in product(_opus_codes(source), _opus_codes(target)):
        first, second = sorted(codes)
        for entry in _list_opus(client, api, source=first, target=second, version=release):
            if (url := str(entry.get("url"))).endswith(f"/{first}-{second}.txt.zip"):
                sizes = number(entry.get("alignment_pairs")), number(entry.get("size"))
                yield _Archive(str(entry.get("corpus")), str(entry.get("version")), codes, url, *sizes)


def _list_opus(client: httpx2.Client, api: str, **query: str) -> list[dict[str, Any]]:
    reply = b"".join(
        islice(_megabytes(client, f"{api}?{urlencode({**query, 'preprocessing': 'moses'})}"), 20)
    )
    try:
        return [dict(entry) for entry in json.loads(reply)["corpora"]]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ZhuyiError(
            f"{without_password(api)} did not answer with a list of corpora. "
            "Try later, or set ZHUYI_OPUS_URL."
        ) from error


def _download(client: httpx2.Client, url: str, path: Path) -> None:
    if path.is_file():
        notify(f"{path} is already here.")
        return
    notify(f"Downloading {without_password(url)}")
    with atomic_file(path) as file:
        blocks = _megabytes(client, url)
        if not (first := next(blocks, b"")).startswith(_SIGNATURES[path.suffix]):
            raise ZhuyiError(
                f"{without_password(url)} sent something other than an archive. Is a login page in the way?"
            )
        file.writelines(chain([first], blocks))


def _megabytes(client: httpx2.Client, url: str) -> Iterator[bytes]:
    failure, remedy = f"Could not fetch {without_password(url)}", "Check the network and try again."
    try:
        with explaining_proxies(), client.stream("GET", url) as response:
            if not response.is_success:
                if response.status_code in (401, 403):
                    remedy = "If it needs a login, put name:password@ in its address."
                raise ZhuyiError(f"{failure}: {response.status_code} {response.reason_phrase}. {remedy}")
            if (size := int(response.headers.get("Content-Length", 0))) > limits.MEGABYTE:
                notify(f"It is {size / limits.MEGABYTE:,.1f} MB.")
            # Raw, because some servers call a .gz file's compression the transfer's.
            for count, block in enumerate(response.iter_raw(limits.MEGABYTE), 1):
                yield block
                if count % _PROGRESS_MEGABYTES == 0:
                    notify(f"{count:,} MB so far")
    except httpx2.RemoteProtocolError as error:
        raise ZhuyiError(f"{failure}: the download was cut short. {remedy}") from error
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ZhuyiError(f"{failure}: {str(error).rstrip('.')}{proxy_hint()}. {remedy}") from error
