"""What became of a file."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FileWarning:
    """`line` is in the source file, or 0 for the file as a whole.

    Where a format has no lines, `line` counts the paragraphs of `part`, such as `footnotes` or `slide 2`.
    """

    kind: str
    message: str
    line: int = 0
    part: str = ""

    @property
    def location(self) -> str:
        if not self.line:
            return self.part
        return f"{self.part}, paragraph {self.line}" if self.part else f"line {self.line}"

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


@dataclass(frozen=True)
class FileResult:
    source: Path
    output: Path | None
    translated: int  # paragraphs, cells, messages or lines sent to the translator
    kept: int  # translations that a PO or XLIFF file already had
    encoding: str  # of the output; empty for one that is not text
    warnings: tuple[FileWarning, ...]


@dataclass(frozen=True)
class FileFailure:
    """A file in a folder that could not be translated. The message names the file."""

    source: Path
    message: str


@dataclass(frozen=True)
class FileSkipped:
    """Something in a folder that is no document, such as a picture. The message names it."""

    source: Path
    message: str
