"""Stand-ins for a translator, for what a request can ask and a `Translator` doesn't do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from zhuyi.documents import DocumentTranslator
from zhuyi.text.chinese import to_script
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment
from zhuyi.translation import Translation, TranslationWarning
from zhuyi.translation.results import SegmentTranslation


@dataclass(frozen=True)
class SameLanguage:
    """From a language into itself, nothing changes but the script of Chinese."""

    source: Language
    target: Language

    def for_text(self, text: str, /) -> DocumentTranslator:
        return self

    def translate_segments(self, segments: Sequence[Segment], /) -> list[SegmentTranslation]:
        return [
            SegmentTranslation(
                tuple(self._converted(part) if isinstance(part, str) else part for part in parts)
            )
            for parts in segments
        ]

    def translate_lines(self, lines: Iterable[str], /) -> Iterator[Translation]:
        return (Translation(line, self._converted(line), self.source, self.target) for line in lines)

    def _converted(self, text: str) -> str:
        return to_script(text, self.target.script) if self.source != self.target else text


@dataclass(frozen=True)
class Undecided:
    """Lets a document's own text choose among several models."""

    choose: Callable[[str], DocumentTranslator]
    source: None = None
    target: None = None

    def for_text(self, text: str, /) -> DocumentTranslator:
        return self.choose(text)

    # A document asks these of an undecided translator only when it has no words to go by.
    def translate_segments(self, segments: Sequence[Segment], /) -> Sequence[SegmentTranslation]:
        return self.choose("").translate_segments(segments)

    def translate_lines(self, lines: Iterable[str], /) -> Iterator[Translation]:
        return self.choose("").translate_lines(lines)


@dataclass(frozen=True)
class KeepingWarnings:
    """Collects the warnings of the segments that pass through it."""

    translator: DocumentTranslator
    warnings: list[TranslationWarning] = field(default_factory=list)

    @property
    def source(self) -> Language | None:
        return self.translator.source

    @property
    def target(self) -> Language | None:
        return self.translator.target

    def for_text(self, text: str, /) -> DocumentTranslator:
        return KeepingWarnings(self.translator.for_text(text), self.warnings)

    def translate_segments(self, segments: Sequence[Segment], /) -> Sequence[SegmentTranslation]:
        translations = self.translator.translate_segments(segments)
        self.warnings.extend(warning for translation in translations for warning in translation.warnings)
        return translations

    def translate_lines(self, lines: Iterable[str], /) -> Iterator[Translation]:
        return self.translator.translate_lines(lines)
