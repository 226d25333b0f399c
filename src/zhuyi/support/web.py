"""What downloads of models and of corpora share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.request import getproxies

import httpx2
from socksio import SOCKSError

from zhuyi.errors import ZhuyiError

_PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"


def without_password(address: str) -> str:
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", address)


def proxy_hint() -> str:
    """To follow the cause of a failed connection, which reads the same if it is the proxy that is down."""
    proxies = {
        without_password(url) for kind, url in getproxies().items() if kind in ("http", "https", "all")
    }
    return f", perhaps because of the proxy {' or '.join(sorted(proxies))}" if proxies else ""


@contextmanager
def explaining_proxies() -> Iterator[None]:
    try:
        yield
    except (httpx2.ProxyError, SOCKSError) as error:
        raise ZhuyiError(f"The proxy refused the download ({error}). Check {_PROXY_VARIABLES}.") from None
    except ValueError as error:
        if "proxy URL" not in str(error):  # httpx has no class for this one
            raise
        raise ZhuyiError(
            f"The proxy's address must begin with http://, https:// or socks5://. Check {_PROXY_VARIABLES}."
        ) from None
