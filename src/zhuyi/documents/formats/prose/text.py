"""Plain text: line for line, in constant memory."""

import io
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from zhuyi.documents.results import FileResult, FileWarning
from zhuyi.documents.segments.draft import SAMPLE_CHARACTERS, DocumentTranslator, Progress, directed
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.support.journal import Journal
from zhuyi.text.encoding import TextReader
from zhuyi.translation import Translation
from zhuyi.translation.results import Line

_SPOOL_BYTES = 1 << 22
_MOST_SAMPLE_LINES = 10_000


def translate_stream(
    translator: DocumentTranslator,
    source: BinaryIO,
    output: BinaryIO,
    name: str,
    encoding: str | None,
    progress: Progress | None,
    journal: Journal[Line] | None = None,
    *,
    bilingual: bool = False,
) -> FileResult:
    """`output` must be seekable. Progress is counted in the source's bytes, and only where it has a size."""
    size = 0
    if source.seekable():
        size = source.seek(0, io.SEEK_END)
        source.seek(0)
    reader = TextReader(source, name, encoding)
    warnings: list[FileWarning] = []
    translated, newline = 0, "\n"

    def beside_source(translation: Translation) -> Line:
        nonlocal newline  # the last line may have none of its own
        newline = translation.source[len(translation.source.rstrip("\r\n")) :] or newline
        return Line.beside_source(translation, newline)

    # Which encoding the source is in, and whether that can hold the translation, is known only at the end.
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES, "w+", encoding="utf-8", newline="") as spool:
        results = translated_lines(
            translator, reader.lines(), beside_source if bilingual else Line.of, journal
        )
        for number, result in enumerate(results, 1):
            spool.write(result.text)
            translated += has_letters(result.text)
            warnings += (FileWarning(warning.kind, warning.message, number) for warning in result.warnings)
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
    return FileResult(Path(name), None, translated, 0, output_encoding, tuple(warnings))


def translated_lines(
    translator: DocumentTranslator,
    lines: Iterator[str],
    written: Callable[[Translation], Line],
    journal: Journal[Line] | None = None,
) -> Iterator[Line]:
    """All the lines in one direction, which the opening ones choose."""
    opening = list(_opening_lines(lines))
    one_way = directed(translator, list(filter(has_letters, opening)))

    def work(rest: Iterator[str]) -> Iterator[Line]:
        return map(written, one_way.translate_lines(rest))

    return journal.results(chain(opening, lines), work) if journal else work(chain(opening, lines))


def _opening_lines(lines: Iterator[str]) -> Iterator[str]:
    length = 0
    for count, line in enumerate(lines, 1):
        yield line
        length += len(line) * has_letters(line)
        if length >= SAMPLE_CHARACTERS or count >= _MOST_SAMPLE_LINES:
            return
