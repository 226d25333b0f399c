"""Backslash escapes, which Android, Apple and Java write much alike."""

import json
import re

_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}
_SPELLINGS = {"\n": r"\n", "\t": r"\t", "\r": r"\r"}
# What an editor hides or a parser refuses: controls, odd spaces, marks of direction, half a surrogate pair.
UNSEEN = r"[^\S ]|[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\ud800-\udfff\ufeff\ufffe\uffff]"


def unescape(text: str) -> str:
    r"""Read `\n` and `\u00e9`. Before any other character a backslash only quotes it."""

    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _LETTERS.get(found[2], found[2])

    units = re.sub(r"(?s)\\(?:[uU]([\da-fA-F]{4})|(.|\Z))", character, text)
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def escape(text: str, *, quoted: str = "", numbered: str = UNSEEN, letter: str = "u") -> str:
    """Put a backslash before the characters `quoted`, and write those that match `numbered` as numbers."""

    def spelling(found: re.Match[str]) -> str:
        if found[1]:
            return "\\" + found[1]
        units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).upper().split()
        return _SPELLINGS.get(found[0]) or "".join(f"\\{letter}{unit}" for unit in units)

    return re.sub(rf"([\\{quoted}])|{numbered}", spelling, text)


def as_json(value: object) -> str:
    # Half a surrogate pair is legal in JSON as an escape, but can't be encoded.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
