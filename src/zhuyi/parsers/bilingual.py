"""What a bilingual localisation file holds, as plain text."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class TranslatedUnit(NamedTuple):
    source: str
    target: str
    line: int  # in a compiled catalogue, which has no lines, the message's number


@dataclass
class BilingualFile:
    """The languages are as the file spells them, and None where it names none."""

    source_language: str | None
    target_language: str | None
    units: list[TranslatedUnit] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # by reason: "untranslated", "fuzzy", ...
