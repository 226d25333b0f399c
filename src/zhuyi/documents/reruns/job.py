"""Translating a file into an output that has a record, or is to get one.

The new output is made with the recorded translations. Where it is text, a person's changes are then merged
into it line by line, so they stay to the letter. Where that can't be done, because the source has changed
at that line or the format is an archive, their corrections go in as the translations of their passages.
"""

import codecs
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, NoReturn, cast

import msgspec

from zhuyi.documents.formats.prose.text import Translated
from zhuyi.documents.formats.table import TEXT, format_of
from zhuyi.documents.reruns.differences import Change, changes, merge
from zhuyi.documents.reruns.earlier import NEXT, Earlier, find_earlier, reader_for
from zhuyi.documents.reruns.edits import find_edits, quoted
from zhuyi.documents.reruns.guarding import check_unedited, file_digest, stream_digest
from zhuyi.documents.reruns.reading import line_prints, lines_in
from zhuyi.documents.reruns.recalling import Corrections, Recall
from zhuyi.documents.reruns.record import Heading, Record, Spool, beside, save
from zhuyi.documents.reruns.rendering import Renderer
from zhuyi.documents.results import FileResult, FileWarning, PassageResult
from zhuyi.documents.resuming import resumable
from zhuyi.documents.segments.draft import DocumentTranslator, Layout, Progress
from zhuyi.documents.segments.spacing import newline_of
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import atomic_file, is_device, rename, write_atomically, writing
from zhuyi.support.notices import notify
from zhuyi.text.markup import plain_text

_BOMS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def tell_of_outdated(*outputs: Path) -> None:
    who = f"{outputs[0]} and {len(outputs) - 1:,} more have" if outputs[1:] else f"{outputs[0]} has"
    notify(f"{who} text from another model, glossary or memory. --overwrite would renew it.")


@dataclass(frozen=True)
class Options:
    layout: Layout
    encoding: str | None = None
    progress: Progress | None = None
    overwrite: bool = False
    resume: bool = False
    details: bool = False
    on_outdated: Callable[[Path], object] = field(default=tell_of_outdated)


@dataclass
class Job:
    """The caller keeps other runs away from the output."""

    translator: DocumentTranslator
    source: Path
    output: Path
    options: Options
    corrections: Corrections | None = None  # of a whole folder, this file's included
    _passages: list[PassageResult] = field(default_factory=list)
    _needs_backup: bool = False

    def run(self, stream: BinaryIO) -> FileResult:
        options, is_text = self.options, format_of(self.source) is TEXT
        earlier = self._earlier()
        before = earlier.digest if earlier else file_digest(self.output)
        if before and not earlier and not options.overwrite:
            self._refuse_to_replace("already exists")
        if not stream.seekable() and (earlier or not is_text):
            stream = BytesIO(stream.read())
        signature = getattr(self.translator, "signature", str)()
        is_same_translator = bool(earlier and signature and earlier.record.heading.translator == signature)
        afresh = not (earlier and before) or (options.overwrite and not is_same_translator)
        if earlier and not afresh and signature and not is_same_translator:
            options.on_outdated(self.output)
            signature = earlier.record.heading.translator
        own = earlier.record.corrections() if earlier else []
        corrections = self.corrections or Corrections.of(self.translator, own)
        recall = Recall(
            self._known(earlier) if earlier else None, corrections, self.translator, afresh=afresh
        )
        layout = replace(options.layout, extension=self.output.suffix.lower())
        self._renderer = Renderer(
            self.translator, corrections.translator, self.source, stream, layout, options.encoding
        )
        self._renderer.output_name = str(self.output)
        source_digest = stream_digest(stream) if stream.seekable() else ""
        with ExitStack() as stack, writing(self.output):
            content = cast(BinaryIO, stack.enter_context(SpooledTemporaryFile(1 << 22)))
            stack.enter_context((spool := Spool()).file)
            journal = None
            if is_text:
                form = (options.encoding, before, afresh) if earlier else options.encoding
                flags = {"resume": options.resume, "overwrite": options.overwrite}
                journal = stack.enter_context(
                    resumable(corrections.translator, self.source, self.output, form, Translated, **flags)
                )
            is_streamed = is_text and not (earlier or options.details)
            note = spool.append if is_streamed else self._passages.append
            result = self._renderer.render(content, recall, note, options.progress, journal)
            language, asked = str(self._renderer.languages[1] or ""), self._asked()
            heading = Heading(
                self.source.name, language, asked, result.encoding, signature, source_digest, "", "", before
            )
            if earlier and self._is_up_to_date(earlier, heading):
                return self._leave(earlier, heading, result)
            saved = content
            if earlier and earlier.data is not None:
                content, saved = self._merged(earlier, recall, content, result.encoding)
            record = self._record(heading, content, saved, earlier)
            if earlier and self._needs_backup:
                write_atomically(beside(self.output, "bak"), earlier.data or b"")
            self._save(record, spool, saved, before)
        if earlier and self._needs_backup and not record.fingerprints.lines:
            notify(
                f"{self.output} has your wording, but not your changes to its layout. "
                f"The file as you left it is {beside(self.output, 'bak')}."
            )
        return self._result(result, record, earlier)

    def _asked(self) -> str:
        layout = self.options.layout
        return " ".join(["bilingual"] * layout.bilingual + ["folder"] * layout.in_folder + [*layout.columns])

    def _refuse_to_replace(self, why: str) -> NoReturn:
        raise ZhuyiError(f"{self.output} {why}. Add --overwrite to replace it, or name another with -o.")

    def _earlier(self) -> Earlier | None:
        earlier = find_earlier(self.source, self.output, self.options.layout)
        if not earlier:
            return None
        if earlier.is_next:
            with writing(self.output):
                rename(beside(self.output, NEXT), beside(self.output))
        heading, target = earlier.record.heading, self.translator.target
        is_guarded = earlier.digest and not self.options.overwrite
        if is_guarded and heading.source != self.source.name:
            self._refuse_to_replace(f"already exists, as the translation of {heading.source}")
        if not (target and heading.language) or heading.language == str(target):
            return earlier
        if is_guarded:
            self._refuse_to_replace(f"already exists, as a translation into {heading.language}")
        if earlier.data is not None:
            write_atomically(beside(self.output, "bak"), earlier.data)
        return None

    def _known(self, earlier: Earlier) -> Record:
        """Where there are no lines to merge, corrections take the place of the recorded translations."""
        record = earlier.record
        if earlier.digest and record.fingerprints.lines:
            return record
        return replace(record, passages=list(map(record.corrected, range(len(record.passages)))), edited={})

    def _is_up_to_date(self, earlier: Earlier, heading: Heading) -> bool:
        old = earlier.record.heading
        texts = [
            [each.translation for each in some] for some in (self._passages, self._known(earlier).passages)
        ]
        is_same_source = (old.source_digest, old.layout) == (heading.source_digest, heading.layout)
        return bool(earlier.digest) and is_same_source and texts[0] == texts[1]

    def _leave(self, earlier: Earlier, heading: Heading, result: FileResult) -> FileResult:
        """Only the record changes, so that it shows the corrections."""
        record, old = earlier.record, earlier.record.heading
        record.heading = msgspec.structs.replace(
            old, source=heading.source, translator=heading.translator, saved_digest=earlier.digest
        )
        if record.heading != old:
            save(record, beside(self.output))
        with suppress(OSError):
            beside(self.output, NEXT).unlink()
        return replace(self._result(result, replace(record, passages=self._passages), None), written=False)

    def _merged(
        self, earlier: Earlier, recall: Recall, content: BinaryIO, encoding: str
    ) -> tuple[BinaryIO, BinaryIO]:
        """What Zhuyi has made, and the same with a person's changes."""
        if not earlier.record.fingerprints.lines:
            if earlier.edits.unplaced:
                self._refuse_edits(earlier.edits.unplaced)
            self._needs_backup = True
            return content, content
        edits = earlier.changed_lines()
        while True:
            updated = list(lines_in(content, encoding))
            updates = list(changes(earlier.record.fingerprints.lines, line_prints(updated)))
            bare = [[line.rstrip("\r\n") for line in some] for some in (earlier.lines, updated)]
            lines, clashes = merge(edits, bare[0], updates, bare[1])
            outdated = (
                change
                for change in edits
                if any(edit.passage not in recall.numbers for edit in earlier.edits_in(change.new))
            )
            if not (giving_way := {*clashes, *outdated}):
                return content, BytesIO(_encoded(lines, updated, content, encoding)) if edits else content
            self._take_in(earlier, recall, sorted(giving_way, key=lambda change: change.new.start))
            edits = [change for change in edits if change not in giving_way]
            known, content, self._passages = iter(self._passages), BytesIO(), []
            self._renderer.render(content, lambda *_, known=known: next(known), self._passages.append)

    def _take_in(self, earlier: Earlier, recall: Recall, clashes: list[Change]) -> None:
        """Makes the corrections in these lines the translations of their passages."""
        unplaced = []
        for change in clashes:
            edits = earlier.edits_in(change.new)
            live = [edit for edit in edits if edit.passage in recall.numbers]
            if not edits or not all(edit.is_whole for edit in live):
                words = "".join(earlier.lines[change.new.start : change.new.stop])
                what = quoted(words) if change.new else "where lines were removed"
                unplaced.append(f"line {change.new.start + 1} ({what})")
            for edit in live:
                self._passages[recall.numbers[edit.passage]] = earlier.record.corrected(edit.passage)
        if unplaced:
            self._refuse_edits(unplaced)
        self._needs_backup = True

    def _refuse_edits(self, places: list[str]) -> NoReturn:
        listed = "; ".join(places[:5]) + (f"; and {len(places) - 5:,} more" if len(places) > 5 else "")
        raise ZhuyiError(
            f"{self.output} is left as it is, for these edits have no place in the new text: {listed}. "
            "Undo them, run the command again, and then make them anew."
        )

    def _record(
        self, heading: Heading, content: BinaryIO, saved: BinaryIO, earlier: Earlier | None
    ) -> Record:
        digests = {"made_digest": stream_digest(content), "saved_digest": stream_digest(saved)}
        reader = reader_for(self.source, self.output, self.options.layout, heading.language, heading.encoding)
        heading = msgspec.structs.replace(heading, **digests)
        record = Record(heading, self._passages, reader.fingerprints(content))
        if saved is not content and record.fingerprints.words:
            try:
                found = reader.passages(saved.read())
            except ZhuyiError:
                assert earlier
                self._refuse_edits([f"line {each.new.start + 1}" for each in earlier.changed_lines()])
            record.edited = {edit.passage: edit.text for edit in find_edits(record, found).placed}
        if earlier:
            live = {each.source for each in self._passages}
            gone = {each.source: each for each in earlier.record.corrections() if each.source not in live}
            record.gone = list(gone.values())
        return record

    def _save(self, record: Record, spool: Spool, saved: BinaryIO, before: str) -> None:
        """The old record stays until the output has been replaced, and the new one is there before that."""
        has_record = not is_device(self.output)
        with atomic_file(self.output) as file:
            saved.seek(0)
            shutil.copyfileobj(saved, file)
            if has_record:
                save(record, beside(self.output, NEXT), spool.lines())
                try:
                    check_unedited(self.output, before, file)
                except ZhuyiError:
                    beside(self.output, NEXT).unlink()
                    raise
        if has_record:
            rename(beside(self.output, NEXT), beside(self.output))

    def _result(self, result: FileResult, record: Record, earlier: Earlier | None) -> FileResult:
        """With a person's words in place of the model's, and without the warnings about those."""
        passages = tuple(map(record.corrected, range(len(record.passages))))
        mended = {(each.line, each.part) for each in passages if each.corrected}
        standing = {FileWarning(w.kind, w.message, p.line, p.part) for p in passages for w in p.warnings}
        warnings = [w for w in result.warnings if (w.line, w.part) not in mended or w in standing]
        for each in record.gone if earlier else ():
            if earlier and each not in earlier.record.gone:
                source, text = plain_text(each.source), plain_text(each.translation)
                message = f"{source!r} has changed or gone; its corrected translation was {text!r}"
                warnings.append(FileWarning("dropped", message))
        return replace(result, output=self.output, passages=passages, warnings=tuple(warnings))


def _encoded(lines: list[str], updated: list[str], content: BinaryIO, encoding: str) -> bytes:
    """With the line ends and the encoding of `content`, whose lines are `updated`."""
    newline = newline_of("".join(updated[:1]))
    text = newline.join(lines) + newline * "".join(updated[-1:]).endswith(("\r", "\n"))
    content.seek(0)
    bom = next(filter(content.read(4).startswith, _BOMS), b"")
    try:
        return bom + text.encode(encoding or "utf-8")
    except UnicodeEncodeError:  # the mark outranks what the file declares
        return codecs.BOM_UTF8 + text.encode()
