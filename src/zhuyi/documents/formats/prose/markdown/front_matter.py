"""The YAML or TOML at the top of a page. Its title and description are prose, and the rest is settings."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress

from zhuyi.documents.formats.prose.html_bilingual import SEPARATOR
from zhuyi.documents.formats.prose.markdown.templates import template_tokens
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Edit, Piece
from zhuyi.documents.segments.spacing import count_lines, unwrap
from zhuyi.documents.segments.tokens import Words, write

_FRONT_MATTER = re.compile(
    r"\s*(?:---[ \t\r]*\n(?=\s*(?:[\w\"'][^\n]*:|#|\{)|---)(?P<yaml>(?:.*?\n)??)(?:---|\.\.\.)"
    r"|\+\+\+[ \t\r]*\n(?P<toml>.*?\n)\+\+\+)[ \t\r]*$",
    re.DOTALL | re.MULTILINE,
)
_KEYS = ("title", "description", "subtitle", "sidebar_label", "sidebarTitle", "linkTitle")
_TOML_STRING = re.compile(
    r"""^[ \t]*(?:(?P<table>\[[^\n]*\])[ \t\r]*$|(?P<key>[\w.-]+)[ \t]*=[ \t]*(?P<value>"""
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\\n])*+"|'{3}.*?'{3,5}|'[^'\n]*+'))''',
    re.DOTALL | re.MULTILINE,
)
# What YAML 1.1 and 1.2 both read as text without quotation marks.
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[^\W\d_][^:#,\[\]{}]*(?<!\s)")

_Value = tuple[int, int, str]  # where a string starts and ends, and what it says


def front_matter(text: str, draft: Draft) -> tuple[int, list[Edit]]:
    """The number of lines that it takes, and its translations."""
    text = re.sub(r"\r(?!\n)", "\n", text)
    found = _FRONT_MATTER.match(text)
    if found is None:
        return 0, []
    syntax = found.lastgroup or ""
    offset, settings = found.start(syntax), found[syntax]
    edits: list[Edit] = []
    if any(key in settings for key in _KEYS):
        for start, end, value in (
            _yaml_values(settings, draft) if syntax == "yaml" else _toml_values(settings)
        ):
            line = 1 + count_lines(text[: offset + start])
            edits.append((offset + start, offset + end, _translated(settings[start:end], value, line, draft)))
    return count_lines(found[0]) + 1, edits


def _yaml_values(settings: str, draft: Draft) -> Iterator[_Value]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.nodes import MappingNode

    try:
        root = YAML(typ="safe", pure=True).compose(settings)
    except (YAMLError, RecursionError):
        draft.warn("malformed", "the front matter is not valid YAML, and was left as it is", 1)
        return
    for key, node in root.value if isinstance(root, MappingNode) else ():
        start, end = node.start_mark.index, node.end_mark.index
        is_alias = start < key.end_mark.index
        if key.value in _KEYS and node.tag == "tag:yaml.org,2002:str" and not is_alias:
            labels = re.compile(r"(?:[&!]\S*\s+)*").match(settings, start)
            yield labels.end() if labels else start, len(settings[:end].rstrip()), node.value


def _toml_values(settings: str) -> Iterator[_Value]:
    for found in _TOML_STRING.finditer(settings):
        if found["table"]:
            return
        with suppress(tomllib.TOMLDecodeError):
            if found["key"] in _KEYS:
                yield *found.span("value"), tomllib.loads(found[0])[found["key"]]


def _translated(spelling: str, value: str, line: int, draft: Draft) -> Piece:
    prose = draft.prose(template_tokens(value.strip(), unwrap), line)

    def piece() -> str:
        if not prose.changed:
            return spelling
        tokens = prose.tokens
        if draft.layout.bilingual:
            tokens = [Words(unwrap(value.strip()) + SEPARATOR), *tokens]
        text = write(tokens, str)
        is_plain = spelling[0] not in "\"'" and _PLAIN.fullmatch(text)
        return text if is_plain else json.dumps(text, ensure_ascii=False)  # YAML and TOML read JSON's strings

    return piece
