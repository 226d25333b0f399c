"""`zhuyi translate`: where its text comes from, and how the results are printed."""

import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from zhuyi.cli.console import progress_bar
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import atomic_file, write_atomically, writing
from zhuyi.support.notices import notify, warn
from zhuyi.text.encoding import iter_lines, open_binary, read_whole
from zhuyi.translation import Translation, Translator
from zhuyi.translation.results import Line, Match, TranslationWarning

if TYPE_CHECKING:
    from zhuyi.documents import FileFailure, FileResult, FileWarning


class _Printed(NamedTuple):
    """What is written for one line, and what a report needs of it."""

    text: str
    warnings: tuple[TranslationWarning, ...]
    details: tuple[str, str, float, Match | None] | None = None  # source, translation, confidence, match


@dataclass
class Session:
    translator: Translator
    output: Path | None
    overwrite: bool
    as_json: bool
    n_best: int
    encoding: str | None
    resume: bool
    bilingual: bool
    columns: tuple[str, ...]
    report: Path | None = None
    warned: set[str] = field(default_factory=set)  # the kinds so far
    failures: int = 0
    _results: "list[FileResult | FileFailure]" = field(default_factory=list)  # for the report

    def translate_arguments(self, texts: list[str]) -> None:
        with self._writer() as write:
            for number, translation in enumerate(self.translator.translate_detailed(texts), 1):
                for sentence in translation.sentences:
                    line = translation.source.count("\n", 0, sentence.source_span[0]) + 1
                    self._warn(
                        f"text {number}, line {line}" if len(texts) > 1 else f"line {line}", sentence.warnings
                    )
                self._note(self._line(translation), 0, f"text {number}")
                write(self._formatted(translation, ending="\n"))

    def translate_standard_input(self) -> None:
        if sys.stdin is None:
            raise ZhuyiError("There is nothing to translate. Give TEXT, or a file with -i.")
        if sys.stdin.isatty():
            notify("Type a sentence and press Enter. Ctrl-C ends.")
        # Unbuffered: Python cannot exit while another thread waits on a buffered stream.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:
            lines = iter_lines(stream, name="Standard input", encoding=self.encoding)
            is_file = stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
            translations = self.translator.translate_lines(lines, live=not is_file)
            self._print_lines(map(self._line, translations), stream if is_file else None)

    def translate_path(self, path: Path) -> None:
        from zipfile import is_zipfile

        from zhuyi import documents
        from zhuyi.documents.formats.table import TEXT, format_of

        is_text = not path.is_dir() and format_of(path.name) is TEXT
        is_detailed = self.as_json or self.n_best > 1
        if self.n_best > 1 and not is_text:
            raise ZhuyiError(f"--n-best is for plain text, which {path} is not. Leave it out.")
        if self.resume and not (is_text or path.is_dir()):
            raise ZhuyiError(f"--resume is for plain text, and {path} is translated whole. Leave it out.")
        options: dict[str, Any] = {
            "overwrite": self.overwrite,
            "encoding": self.encoding,
            "resume": self.resume,
            "bilingual": self.bilingual,
            "columns": self.columns,
        }
        options["details"] = bool(self.report or self.as_json)
        suffix = self.output.suffix.lower() if self.output else ""
        is_for_objects = is_text or (suffix in (".json", ".jsonl") and suffix != path.suffix.lower())
        if path.is_dir():
            self._translate_folder(path, options)
        elif self.output and not (is_detailed and is_for_objects):
            with progress_bar(path.name) as progress:
                result = documents.translate_file(
                    self.translator, path, self.output, progress=progress, **options
                )
            self._report(result)
            self._print_objects(result, _write_to_standard_output)
        elif is_text and not self.columns:
            self._translate_lines_of(path)
        else:
            with open_binary(path) as stream, progress_bar(path.name) as progress:
                data = read_whole(stream, name=str(path))
                if sys.stdout.isatty() and not self.as_json and is_zipfile(BytesIO(data)):
                    raise ZhuyiError(f"{path} cannot be shown here. Name the file to write with -o.")
                content, result = documents.translate_bytes(
                    self.translator,
                    data,
                    str(path),
                    encoding=self.encoding,
                    progress=progress,
                    bilingual=self.bilingual,
                    columns=self.columns,
                )
            if self.as_json:
                with self._writer() as write:
                    self._print_objects(result, write)
            elif result.encoding and sys.stdout.isatty():
                _write_to_standard_output(content.decode(result.encoding).lstrip("\ufeff"))
            else:
                sys.stdout.buffer.write(content)
            self._report(result)

    def _translate_lines_of(self, path: Path) -> None:
        from zhuyi.documents.formats.prose.text import translated_lines
        from zhuyi.documents.formats.structured import refuse_by_content
        from zhuyi.documents.reruns.guarding import exclusively
        from zhuyi.documents.resuming import resumable

        with open_binary(path) as stream, ExitStack() as stack:
            refuse_by_content(str(path), stream)
            journal = None
            if self.output:
                self._check_output()
                stack.enter_context(exclusively(self.output))
                form = self.encoding, self.as_json, self.n_best, *["report"] * bool(self.report)
                journal = stack.enter_context(
                    resumable(
                        self.translator,
                        path,
                        self.output,
                        form,
                        _Printed,
                        resume=self.resume,
                        overwrite=self.overwrite,
                    )
                )
            lines = iter_lines(stream, name=str(path), encoding=self.encoding)
            self._print_lines(translated_lines(self.translator, lines, self._line, journal), stream, path)

    def _translate_folder(self, folder: Path, options: dict[str, Any]) -> None:
        from zhuyi import documents

        if self.output is None:
            raise ZhuyiError(f"{folder} is a folder. Name the folder to write with -o.")
        translated = current = copied = 0
        with progress_bar(folder.name) as progress:
            for outcome in documents.translate_folder(
                self.translator, folder, self.output, progress=progress, **options
            ):
                if isinstance(outcome, documents.FileFailure):
                    self.failures += 1
                    self._results.append(outcome)
                    notify(f"Error: {outcome.message}")
                elif isinstance(outcome, documents.FileSkipped) and not outcome.result:
                    copied += bool(outcome.copy)
                    if not outcome.copy or outcome.source.suffix.lower() in documents.EXTENSIONS:
                        notify(f"Skipped: {outcome.message}")
                elif result := outcome if isinstance(outcome, documents.FileResult) else outcome.result:
                    translated, current = translated + result.written, current + (not result.written)
                    self._report(result, is_brief=True)
                    self._print_objects(result, _write_to_standard_output)
        counts = ("Up to date", current), ("Copied as they are", copied)
        others = "".join(f" {label}: {count:,}." for label, count in counts if count)
        notify(f"Files translated into {self.output}: {translated:,}. Failed: {self.failures:,}.{others}")

    def write_report(self) -> None:
        if self.report:
            from zhuyi.documents import review_report

            write_atomically(self.report, review_report(self._results, self.report.suffix))

    def _note(self, line: _Printed, number: int, part: str = "", path: Path = Path()) -> None:
        if line.details and line.details[0].strip():
            from zhuyi.documents import FileResult, PassageResult

            source, text, confidence, match = line.details
            passage = PassageResult((source,), (text,), number, part, confidence, match, line.warnings)
            self._results.append(FileResult(path, None, 1, 0, "", (), (passage,)))

    def _print_objects(self, result: "FileResult", write: Callable[[str], object]) -> None:
        if self.as_json:
            from zhuyi.documents.review.report import rows_of

            for row in islice(rows_of(result), len(result.passages)):
                write(_json_line(row))

    def _report(self, result: "FileResult", *, is_brief: bool = False) -> None:
        self._results += [result] if self.report else []
        for warning in result.warnings:
            self._warn(", ".join(filter(None, [str(result.source), warning.location])), [warning])
        if not result.written:
            if not is_brief:
                notify(f"{result.output} is up to date.")
        elif result.kept:
            notify(f"{result.source}: {result.translated:,} new translations, {result.kept:,} kept.")

    def _print_lines(self, lines: Iterable[_Printed], source: BinaryIO | None, path: Path = Path()) -> None:
        size = os.fstat(source.fileno()).st_size if source and source.seekable() else None
        # Results on the terminal show the progress themselves.
        shows_bar = bool(self.output) or not sys.stdout.isatty()
        with self._writer() as write, progress_bar("Translating", enabled=shows_bar) as progress:
            for number, line in enumerate(lines, 1):
                self._warn(f"line {number}", line.warnings)
                self._note(line, number, path=path)
                write(line.text)
                progress(source.tell() if source and size else number, size)

    def _line(self, translation: Translation) -> _Printed:
        details = None
        if self.report:
            source, text = (each.rstrip("\r\n") for each in (translation.source, translation.text))
            details = source, text, translation.confidence, translation.match
        return _Printed(self._formatted(translation, ending=None), tuple(translation.warnings), details)

    def _formatted(self, translation: Translation, ending: str | None) -> str:
        """With `ending` None the translation is of a line, and has that line's own end."""

        def bare(text: str) -> str:
            return text if ending else text.removesuffix("\n").removesuffix("\r")

        if self.as_json:
            record = {
                "source": bare(translation.source),
                "text": bare(translation.text),
                "score": round(translation.score, 4),
                "confidence": round(translation.confidence, 3),
                "match": translation.match and asdict(translation.match),
                "warnings": list(map(asdict, translation.warnings)),
                "alternatives": list(map(bare, translation.alternatives)),
                "alternative_scores": [round(score, 4) for score in translation.alternative_scores],
                "memory_matches": sum(sentence.from_memory for sentence in translation.sentences),
            }
            return _json_line(record)
        if self.bilingual:
            return Line.beside_source(translation).text + (ending or "")
        if self.n_best == 1:
            return translation.text + (ending or "")
        # Always N lines, so that a script can tell which belong together.
        versions = [translation.text, *translation.alternatives, *[""] * self.n_best][: self.n_best]
        return "".join(bare(version) + "\n" for version in versions)

    def _warn(self, where: str, warnings: Iterable["TranslationWarning | FileWarning"]) -> None:
        for warning in warnings:
            self.warned.add(warning.kind)
            warn(f"{where}: {warning.message}")

    @contextmanager
    def _writer(self) -> Iterator[Callable[[str], object]]:
        if self.output is None:
            yield _write_to_standard_output
            return
        self._check_output()
        with atomic_file(self.output) as file:
            yield lambda text: file.write(text.encode())
        from zhuyi.documents.reruns.record import beside

        with writing(self.output):  # it is no longer the output that a record describes
            if beside(self.output).is_file():
                beside(self.output).unlink()

    def _check_output(self) -> None:
        if self.output and self.output.is_file() and not self.overwrite:
            raise ZhuyiError(f"{self.output} exists. Add --overwrite to replace it, or name another with -o.")


def _json_line(record: dict[str, Any]) -> str:
    # Some readers take these three for line ends.
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return json.dumps(record, ensure_ascii=False).translate(escapes) + "\n"


def _write_to_standard_output(text: str) -> None:
    if sys.stdout.isatty():
        sys.stdout.write(text if text.endswith(("\n", "\r")) else f"{text}\n")
    else:
        sys.stdout.buffer.write(text.encode())  # as bytes, or Windows would turn \r\n into \r\r\n
    sys.stdout.flush()
