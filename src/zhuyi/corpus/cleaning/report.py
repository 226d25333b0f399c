"""What cleaning found in a corpus."""

from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from zhuyi.corpus.pairs import counted, name_lines

# Each finding: whether its pairs are removed, and what is said of them.
FINDINGS = {
    "empty": (True, "with an empty side"),
    "misaligned": (True, "that seem misaligned"),
    "duplicate": (True, "seen before"),
    "copied": (True, "with the source copied as the target"),
    "wrong_language": (True, "in the wrong language"),
    "length_mismatch": (True, "with sides of very different lengths"),
    "meaning_differs": (True, "whose sides seem to differ in meaning"),
    "numbers_differ": (False, "whose numbers differ"),
    "placeholders_differ": (False, "whose placeholders differ"),
    "other_script": (False, "written in the other Chinese script"),
}


@dataclass(frozen=True)
class Lengths:
    """Of one side of the pairs that were kept, in characters."""

    median: int = 0
    mean: float = 0.0
    longest: int = 0


@dataclass
class Report:
    read: int = 0
    kept: int = 0
    lines: dict[str, Sequence[int]] = field(default_factory=lambda: {finding: [] for finding in FINDINGS})
    source_lengths: Lengths = Lengths()
    target_lengths: Lengths = Lengths()
    notes: list[str] = field(default_factory=list)  # on the corpus as a whole

    def summary(self, in_full: Container[str] = ()) -> list[str]:
        """A line for each thing found; none for a spotless corpus. It names the first few lines of each."""
        found = [
            f"{'Removed' if removed else 'Kept'} {counted(len(lines), 'pair')} {what}: "
            f"{name_lines(lines, len(lines)) if finding in in_full else name_lines(lines)}."
            for finding, (removed, what) in FINDINGS.items()
            if (lines := self.lines[finding])
        ]
        return found + self.notes

    def to_json(self) -> dict[str, Any]:
        return {
            "pairs": self.read,
            "kept": self.kept,
            "lengths": {"source": asdict(self.source_lengths), "target": asdict(self.target_lengths)},
            "findings": {
                finding: {"count": len(lines), "removed": FINDINGS[finding][0], "lines": lines}
                for finding, lines in self.lines.items()
            },
            "notes": self.notes,
        }
