"""What came of aligning."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from zhuyi.corpus.pairs import counted
from zhuyi.corpus.writing import Unit
from zhuyi.documents.results import FileWarning

_MOST_LISTED = 20
_LONGEST_QUOTE = 70


class Unpaired(NamedTuple):
    """A sentence or a message that has no counterpart. `line` and `part` are as in a `FileWarning`."""

    file: Path
    line: int
    part: str
    text: str

    def __str__(self) -> str:
        place = ", ".join(filter(None, [str(self.file), FileWarning("", "", self.line, self.part).location]))
        text = " ".join(self.text.split())
        return f"{place}: {text[:_LONGEST_QUOTE]}{'…' * (len(text) > _LONGEST_QUOTE)}"


@dataclass
class Alignment:
    units: list[Unit] = field(default_factory=list)  # in the source's order, with any repeats
    unpaired: list[Unpaired] = field(default_factory=list)
    identical: int = 0  # pairs that were left out, since they may never have been translated
    unpaired_files: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # of files in a folder; each names its file
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = [f"Found {counted(len(self.units), 'pair')}."]
        if self.identical:
            lines.append(f"Left out {self.identical:,} more whose two sides are the same.")
        for noun, items in (("file", self.unpaired_files), ("sentence", self.unpaired)):
            if items:
                lines.append(f"Could not pair {counted(len(items), noun)}:")
                lines += [f"  {item}" for item in items[:_MOST_LISTED]]
            if len(items) > _MOST_LISTED:
                lines.append(f"  and {len(items) - _MOST_LISTED:,} more, which --json lists.")
        return lines

    def to_json(self) -> dict[str, Any]:
        return {
            "pairs": len(self.units),
            "identical": self.identical,
            "unpaired": [each._asdict() | {"file": str(each.file)} for each in self.unpaired],
            "unpaired_files": list(map(str, self.unpaired_files)),
            "failures": self.failures,
            "warnings": self.warnings,
        }
