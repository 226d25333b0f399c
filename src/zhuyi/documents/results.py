"""What became of a file."""

from dataclasses import dataclass, field
from pathlib import Path

from zhuyi.text.markup import Segment
from zhuyi.translation.results import Match, TranslationWarning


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
class PassageResult:
    """A paragraph, cell, message or line, with its translation. It is placed as a warning is."""

    source: Segment
    translation: Segment
    line: int = 0
    part: str = ""
    confidence: float | None = None  # None where no translator has said
    match: Match | None = None
    warnings: tuple[TranslationWarning, ...] = ()
    corrected: bool = False  # a person wrote it, in an earlier output
    key: tuple[str, ...] = ()  # of a message
    marks: tuple[int, ...] = ()  # by their keys, a fingerprint of how the file spells each

    @property
    def location(self) -> str:
        return FileWarning("", "", self.line, self.part).location


@dataclass(frozen=True)
class FileResult:
    source: Path
    output: Path | None
    translated: int  # paragraphs, cells, messages or lines sent to the translator
    kept: int  # translations that the file, or an earlier run, already had
    encoding: str  # of the output; empty for one that is not text
    warnings: tuple[FileWarning, ...]
    # Plain text that is written to a file is streamed, and has these only if `details` were asked for.
    passages: tuple[PassageResult, ...] = field(default=(), repr=False, compare=False)
    written: bool = field(default=True, compare=False)  # False if the output was up to date


@dataclass(frozen=True)
class FileFailure:
    """A file in a folder that could not be translated. The message names the file."""

    source: Path
    message: str


@dataclass(frozen=True)
class FileSkipped:
    """Something in a folder that is up to date, or is no document. The message names it."""

    source: Path
    message: str
    copy: Path | None = None  # in the output folder, of a picture or the like
    result: FileResult | None = field(default=None, repr=False)  # of a document that is up to date
