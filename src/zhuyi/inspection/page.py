"""The self-contained page: the files in static/ and one inspection's data, inlined."""

import base64
import hashlib
import html
import json
import posixpath
import re
from functools import cache
from importlib.resources import files
from string import Template

_IMPORT = re.compile(r'^import \{[^}]*\} from "([\w./-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


@cache
def _static(name: str) -> str:
    return (files("zhuyi.inspection") / "static" / name).read_text("utf-8")


@cache
def _script() -> str:
    """The modules as one, each after those that it imports. Their top-level names must therefore differ."""
    sources: dict[str, str] = {}

    def include(name: str) -> None:
        if name not in sources:
            for imported in _IMPORT.findall(_static(name)):
                include(posixpath.normpath(posixpath.join(posixpath.dirname(name), imported)))
            sources[name] = _EXPORT.sub("", _IMPORT.sub("", _static(name)))

    include("main.js")
    return "\n".join(sources.values())


def _hash(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode('ascii')}'"


def _local_policy() -> str:
    return (
        f"default-src 'none'; script-src {_hash(_script())}; style-src {_hash(_static('style.css'))}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def content_security_policy() -> str:
    """The header for a served page: its own script and style, and requests to its own server."""
    return f"{_local_policy()}; connect-src 'self'; frame-ancestors 'self'"


def page(title: str, data: str, live_url: str | None, api_key: str | None) -> str:
    live = {"url": live_url, "api_key": api_key} if live_url else None
    return Template(_static("page.html")).substitute(
        title=html.escape(title),
        # A served page gets its policy in a header. A file has to carry its own.
        policy="" if live else f'<meta http-equiv="Content-Security-Policy" content="{_local_policy()}">',
        style=_static("style.css"),
        script=_script(),
        data=_inert(data),
        live=_inert(json.dumps(live)),
    )


def empty_page(live_url: str) -> str:
    """A served page with no sentence. It asks `live_url` again for the one that its tab last showed."""
    return page("注意", "null", live_url, None)


def _inert(json_text: str) -> str:
    """With no `<`, nothing in the text can close the element that holds it."""
    return json_text.replace("<", "\\u003c")


def framed(document: str) -> str:
    """A page in a frame of its own, which shares no ids, styles or scripts with the notebook around it."""
    return (
        '<iframe title="Zhuyi inspector" sandbox="allow-scripts allow-downloads" '
        'style="width: 100%; height: 820px; border: 0; resize: vertical" '
        f'srcdoc="{html.escape(document)}"></iframe>'
    )
