"""Decoding files that name their own encoding."""

import codecs

from zhuyi.text.encoding import Decoded, decode

# Programs that declare the first write the second, a superset.
_SUPERSETS = {
    "ascii": "cp1252",
    "big5": "cp950",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
}


def codec_name(label: str) -> str | None:
    """Python's name for an encoding; None for an unknown one, such as a template's `CHARSET`."""
    try:
        "".encode(label)
    except (LookupError, ValueError):
        return None
    return codecs.lookup(label).name


def decode_declared(data: bytes, label: str, *, name: str, encoding: str | None = None) -> Decoded:
    """Trust the declared `label`, unless an editor has since saved the file as Unicode."""
    declared = codec_name(label)
    if encoding is None and declared and not declared.startswith("utf"):
        candidates = [_SUPERSETS.get(declared, declared), declared]
        if data.isascii():
            candidates = [declared]
        elif can_decode(data, "utf-8"):
            candidates = []
        encoding = next((candidate for candidate in candidates if can_decode(data, candidate)), None)
    return decode(data, name=name, encoding=encoding)


def can_decode(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeError:
        return False
    return True
