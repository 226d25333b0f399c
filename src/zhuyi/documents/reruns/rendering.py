"""Making an output from its source, with the translations that are known already."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from zhuyi.documents.formats.prose.text import Translated, translate_stream
from zhuyi.documents.formats.table import TEXT, format_of
from zhuyi.documents.results import FileResult, PassageResult
from zhuyi.documents.segments.draft import DocumentTranslator, Draft, Layout, Progress
from zhuyi.documents.segments.finishing import finish
from zhuyi.documents.segments.outcomes import Outcome
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.support.journal import Journal
from zhuyi.text.encoding import read_whole
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment

Known = Callable[[Segment, tuple[str, ...]], PassageResult | None]


@dataclass
class Renderer:
    translator: DocumentTranslator
    corrected: DocumentTranslator  # the same, with the job's corrections as matches
    source: Path
    stream: BinaryIO
    layout: Layout
    encoding: str | None
    output_name: str = ""
    languages: tuple[Language | None, Language | None] = (None, None)  # once the text has chosen them

    def render(
        self,
        content: BinaryIO,
        known: Known,
        note: Callable[[PassageResult], object],
        progress: Progress | None = None,
        journal: Journal[Translated] | None = None,
    ) -> FileResult:
        """Writes into `content`, and hands each passage to `note`."""
        if self.stream.seekable():
            self.stream.seek(0)
        name, file_format = str(self.source), format_of(self.source)
        if file_format is TEXT:
            return translate_stream(
                self.corrected,
                self.stream,
                content,
                name,
                self.encoding,
                progress,
                journal,
                bilingual=self.layout.bilingual,
                recall=lambda line: known((line,), ()) if has_letters(line) else None,
                note=note,
                directed_to=self._settle,
            )
        draft = Draft(name, self.translator, self.encoding, self.layout, previous_name=self.output_name)
        # A memory is asked for whole messages as they are read, and must not hide a correction of a part.
        draft.translator = self.corrected if draft.has_memory else self.translator
        before = draft.translator
        write = file_format.read(read_whole(self.stream, name=name), draft)
        draft.translator = self.corrected if draft.translator is before else self._directed_as(draft)
        recalled = [known(passage.segment, passage.context) for passage in draft.passages]
        for passage, found in zip(draft.passages, recalled, strict=True):
            if found:
                passage.outcome = Outcome(found.confidence, found.match, found.warnings)
                passage.accept(found.translation)
                for warning in found.warnings:
                    draft.warn(warning.kind, warning.message, passage.line, passage.part)
        data, result = finish(draft, write, progress)
        self._settle(draft.translator)
        content.write(data)
        for each, found in zip(result.passages, recalled, strict=True):
            note(replace(each, corrected=True) if found and found.corrected else each)
        kept = sum(map(bool, recalled))
        return replace(result, translated=result.translated - kept, kept=result.kept + kept, passages=())

    def _settle(self, translator: DocumentTranslator) -> None:
        self.languages = translator.source, translator.target

    def _directed_as(self, draft: Draft) -> DocumentTranslator:
        """The reader has chosen a direction."""
        with_options = getattr(self.corrected, "with_options", None)
        source, target = draft.translator.source, draft.translator.target
        return with_options(source=source, target=target) if with_options else draft.translator
