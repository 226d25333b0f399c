"""Finding the branches of ICU's plural and select, and of Java's choice."""

import re
from typing import NamedTuple

CHOICE = r"\{\s*[\w.]+\s*,\s*(?P<choice>plural|selectordinal|select|choice)\s*,(?:\s*offset:\s*\d+)?"
QUOTED = r"'[{}](?:[^']|'')*+'"

_LABEL = re.compile(r"\s*([^\s{}]+)\s*\{")
_LIMIT = re.compile(r"\s*([-+]?[\d.∞]+)\s*[#<≤]")
_CLOSING = re.compile(r"\s*\}")
_SIGNS = re.compile(rf"''|{QUOTED}|'\|'|[{{}}|]")


class Branch(NamedTuple):
    label: str
    start: int
    text_start: int
    text_end: int


def find_branches(text: str, opening: re.Match[str]) -> tuple[list[Branch], int] | None:
    """The branches after a match of `CHOICE`, and where the whole ends. None if it is not well formed."""
    is_java = opening["choice"] == "choice"
    head, enders = (_LIMIT, "|}") if is_java else (_LABEL, "}")
    branches: list[Branch] = []
    position = opening.end()
    while (found := head.match(text, position)) and (end := _branch_end(text, found.end(), enders)):
        branches.append(Branch(found[1], found.start(1), found.end(), end))
        position = end + 1
        if is_java and text[end] == "}":
            return branches, position
    closing = _CLOSING.match(text, position)
    return (branches, closing.end()) if branches and closing else None


def _branch_end(text: str, position: int, enders: str) -> int | None:
    depth = 0
    for found in _SIGNS.finditer(text, position):
        if not depth and found[0] in enders:
            return found.start()
        depth += {"{": 1, "}": -1}.get(found[0], 0)
    return None
