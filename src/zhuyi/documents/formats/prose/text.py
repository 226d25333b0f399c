"""Plain text: line for line, in constant memory."""

import io
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, tee
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from zhuyi.documents.results import FileResult, FileWarning, PassageResult
from zhuyi.documents.segments.draft import SAMPLE_CHARACTERS, DocumentTranslator, Progress, directed
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.support.journal import Journal
from zhuyi.text.encoding import TextReader
from zhuyi.text.markup import plain_text
from zhuyi.translation.results import Match, Translation, TranslationWarning

_SPOOL_BYTES = 1 << 22
_MOST_SAMPLE_LINES = 10_000

Written = TypeVar("Written")
Recall = Callable[[str], PassageResult | None]  # from a line, without its end, to an earlier translation


class Translated(NamedTuple):
    """One line, as the journal keeps it."""

    text: str
    warnings: tuple[TranslationWarning, ...]
    confidence: float | None = None
    match: Match | None = None

    @classmethod
    def of(cls, translation: Translation) -> "Translated":
        warnings = tuple(TranslationWarning(each.kind, each.message) for each in translation.warnings)
        confidence, match = (getattr(translation, name, None) for name in ("confidence", "match"))
        return cls(translation.text, warnings, confidence, match)


def translate_stream(
    translator: DocumentTranslator,
    source: BinaryIO,
    output: BinaryIO,
    name: str,
    encoding: str | None,
    progress: Progress | None,
    journal: Journal[Translated] | None = None,
    *,
    bilingual: bool = False,
    recall: Recall = lambda _: None,
    note: Callable[[PassageResult], object] = lambda _: None,
    directed_to: Callable[[DocumentTranslator], object] = lambda _: None,
) -> FileResult:
    """`output` must be seekable. Progress is counted in the source's bytes, and only where it has a size."""
    size = 0
    if source.seekable():
        size = source.seek(0, io.SEEK_END)
        source.seek(0)
    reader = TextReader(source, name, encoding)
    warnings: list[FileWarning] = []
    translated, kept, newline = 0, 0, "\n"
    lines = reader.lines()
    opening = list(_opening_lines(lines))
    translator = directed(translator, list(filter(has_letters, opening)))
    directed_to(translator)
    every, ahead = tee((line, recall(line.rstrip("\r\n"))) for line in chain(opening, lines))
    new = translated_lines(translator, (line for line, known in ahead if not known), Translated.of, journal)

    # Which encoding the source is in, and whether that can hold the translation, is known only at the end.
    with (
        tempfile.SpooledTemporaryFile(_SPOOL_BYTES, "w+", encoding="utf-8", newline="") as spool,
        closing(new),
    ):
        for number, (line, known) in enumerate(every, 1):
            words = line.rstrip("\r\n")
            newline = line[len(words) :] or newline  # the last line may have none of its own
            if known:
                text, result = plain_text(known.translation) + line[len(words) :], replace(known, line=number)
                kept += 1
            else:
                text, found, confidence, match = next(new)
                result = PassageResult((words,), (text.rstrip("\r\n"),), number, "", confidence, match, found)
                translated += has_letters(text)
            spool.write(words + newline + text if bilingual and text != line else text)
            warnings += (FileWarning(warning.kind, warning.message, number) for warning in result.warnings)
            if has_letters(words):
                note(result)
            if progress and size:
                progress(source.tell(), size)
        for bom, output_encoding in ((reader.bom, reader.encoding), (b"", "utf-8")):
            spool.seek(0)
            output.seek(0)
            output.truncate()
            output.write(bom)
            try:
                while block := spool.read(1 << 16):
                    output.write(block.encode(output_encoding))
            except UnicodeEncodeError:
                continue
            break
    return FileResult(Path(name), None, translated, kept, output_encoding, tuple(warnings))


def translated_lines(
    translator: DocumentTranslator,
    lines: Iterator[str],
    written: Callable[[Translation], Written],
    journal: Journal[Written] | None = None,
) -> Generator[Written, None, None]:
    """All the lines in one direction, which the opening ones choose."""
    opening = list(_opening_lines(lines))
    one_way = directed(translator, list(filter(has_letters, opening)))

    def work(rest: Iterator[str]) -> Iterator[Written]:
        return map(written, one_way.translate_lines(rest))

    yield from journal.results(chain(opening, lines), work) if journal else work(chain(opening, lines))


def _opening_lines(lines: Iterator[str]) -> Iterator[str]:
    length = 0
    for count, line in enumerate(lines, 1):
        yield line
        length += len(line) * has_letters(line)
        if length >= SAMPLE_CHARACTERS or count >= _MOST_SAMPLE_LINES:
            return
