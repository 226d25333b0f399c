"""A stand-in for a translator, where a request needs no model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from zhuyi.documents import DocumentTranslator
from zhuyi.text.chinese import to_script
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment
from zhuyi.translation import Translation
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
