"""The tidying that text gets before a model reads it, the same in training and in translating."""

import re
import unicodedata

# Control characters that are not white space; soft hyphen, zero-width space and BOM; lone surrogates.
# The zero-width joiner and non-joiner are spelling in Persian and the Indic scripts, so they stay.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u200b\ufeff\ud800-\udfff]")
# No-break spaces are typography (French puts one before "?"), so they stay too.
_SPACES = re.compile(r"[^\S\u00a0\u202f]+")


def normalise(text: str) -> str:
    """NFC, with single spaces and no control characters. Unlike NFKC it keeps ，。？ and x² as they are."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).strip()
