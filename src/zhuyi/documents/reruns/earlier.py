"""An output as a rerun finds it: its record, and what a person has done to it since."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path

from zhuyi.documents.formats.table import format_of
from zhuyi.documents.reruns.differences import Change, changes
from zhuyi.documents.reruns.edits import Edit, Edits, find_edits
from zhuyi.documents.reruns.guarding import file_digest, stream_digest
from zhuyi.documents.reruns.reading import Reader, line_prints, words_print
from zhuyi.documents.reruns.record import Record, beside, is_dispensable, load
from zhuyi.documents.segments.draft import Layout
from zhuyi.errors import ZhuyiError
from zhuyi.text.encoding import open_binary
from zhuyi.text.languages import find_language

NEXT = "zhuyi-next"  # the new record's suffix, until the output has been replaced too


def reader_for(source: Path, output: Path, layout: Layout, language: str, encoding: str) -> Reader:
    file_format = format_of(output) if format_of(source).becomes else format_of(source)
    return Reader(output, file_format, layout, find_language(language) if language else None, encoding)


def has_record(output: Path) -> bool:
    if beside(output, NEXT).is_file():
        return True
    return beside(output).is_file() and not is_dispensable(beside(output), lambda: file_digest(output))


@dataclass
class Earlier:
    record: Record
    reader: Reader
    digest: str  # of the output; empty if it has been deleted
    is_next: bool  # a run was stopped after it had replaced the output
    data: bytes | None = None  # None unless a person has changed it
    edits: Edits = field(default_factory=lambda: Edits([], [], []))

    @cached_property
    def lines(self) -> list[str]:
        return self.reader.lines(self.data or b"")

    def changed_lines(self) -> list[Change]:
        found: list[Change] = []
        for old, new in changes(self.record.fingerprints.lines, line_prints(self.lines)):
            edits = self.edits_in(new)
            goes_on = not old and edits and edits[0].line <= new.start
            if goes_on and old.start > (found[-1].old.stop if found else 0):
                # Lines that were added to a paragraph must stay with its last line.
                old, new = range(old.start - 1, old.stop), range(new.start - 1, new.stop)
            found.append(Change(old, new))
        return found

    def edits_in(self, lines: range) -> list[Edit]:
        """The corrections that account for these lines of the output, or none unless they account for all."""
        found = [self._edits_at(index) for index in lines if self.lines[index].strip()]
        return list(dict.fromkeys(edit for each in found for edit in each)) if all(found) else []

    @cached_property
    def _by_line(self) -> dict[int, list[Edit]]:
        by_line: dict[int, list[Edit]] = {}
        for edit in self.edits.placed:
            by_line.setdefault(edit.line, []).append(edit)
        return by_line

    def _edits_at(self, index: int) -> list[Edit]:
        if not (count := bisect_right(self.edits.starts, index + 1)):
            return []
        start = self.edits.starts[count - 1]
        # Only a subtitle's sentence goes on after a blank line.
        goes_on = self.reader.format.module.startswith("subtitles") and "-->" not in self.lines[index]
        return self._by_line.get(start, []) if goes_on or all(map(str.strip, self.lines[start:index])) else []


def find_earlier(source: Path, output: Path, layout: Layout) -> Earlier | None:
    old, new = (load(beside(output)), load(beside(output, NEXT))) if has_record(output) else (None, None)
    if not (either := new or old):
        return None
    digest, data = file_digest(output), None
    reader = reader_for(source, output, layout, either.heading.language, either.heading.encoding)
    if digest and (new or digest != either.heading.made_digest):
        with open_binary(output) as stream:
            data = stream.read()
        digest = stream_digest(BytesIO(data))
    is_next = bool(new and _was_saved(new, old, digest, reader, data))
    if not (record := new if is_next else old):
        return None
    reader = reader_for(source, output, layout, record.heading.language, record.heading.encoding)
    earlier = Earlier(record, reader, digest, is_next)
    if data is not None and digest != record.heading.made_digest:
        earlier.data = data
        try:
            found = reader.passages(data) if record.fingerprints.words else []
        except ZhuyiError as error:
            raise ZhuyiError(
                f"{output} has been changed, and can't be read for its corrections, so it is left as it is. "
                f"Mend it, or move it away. {error}"
            ) from error
        earlier.edits = find_edits(record, found)
    if digest:
        record.edited = {edit.passage: edit.text for edit in earlier.edits.placed}
    return earlier


def _was_saved(new: Record, old: Record | None, digest: str, reader: Reader, data: bytes | None) -> bool:
    """Whether the output is the one that `new` describes. It may have been edited since the crash."""
    if digest == new.heading.saved_digest:
        return True
    if data is None or digest == new.heading.replaced_digest:
        return False
    found = {words_print(each.source) for each in reader.passages(data)}
    return len(found ^ set(new.fingerprints.words)) <= len(found ^ set(old.fingerprints.words if old else ()))
