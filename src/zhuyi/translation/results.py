"""What translating returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment
from zhuyi.translation.alignment.attention import Alignment

# These kinds are estimates, which good translations get too now and then.
ESTIMATES = ("doubtful", "omitted")


@dataclass(frozen=True)
class TranslationWarning:
    """Something for a person to check. docs/translating.md lists the kinds."""

    kind: str
    message: str

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Sentence:
    source: str
    text: str
    source_span: tuple[int, int]  # [start, end) in Translation.source
    span: tuple[int, int]  # in Translation.text
    score: float  # the mean log-probability of its tokens; 0 is certain
    warnings: tuple[TranslationWarning, ...] = ()
    alternatives: tuple[str, ...] = ()
    alternative_scores: tuple[float, ...] = ()
    from_memory: bool = False
    alignment: Alignment | None = field(default=None, repr=False, compare=False)  # where asked for
    confidence: float = 1  # from 0 to 1; 1 for what no model wrote


@dataclass(frozen=True)
class Translation:
    source: str
    text: str
    source_language: Language
    target_language: Language
    sentences: tuple[Sentence, ...] = ()
    alternatives: tuple[str, ...] = ()  # the whole text again, with each sentence's next best
    alternative_scores: tuple[float, ...] = ()
    score: float = 0

    @property
    def confidence(self) -> float:
        """Of its least confident sentence."""
        return min((sentence.confidence for sentence in self.sentences), default=1)

    @property
    def warnings(self) -> tuple[TranslationWarning, ...]:
        return tuple(warning for sentence in self.sentences for warning in sentence.warnings)


@dataclass(frozen=True)
class SegmentTranslation:
    content: Segment
    warnings: tuple[TranslationWarning, ...] = ()
    confidence: float = 1


class Line(NamedTuple):
    """What is written for one line of input."""

    text: str
    warnings: tuple[TranslationWarning, ...]

    @classmethod
    def of(cls, translation: Translation) -> "Line":
        return cls(translation.text, tuple(translation.warnings))

    @classmethod
    def beside_source(cls, translation: Translation, newline: str = "\n") -> "Line":
        """The source's line, and under it the translation, unless they are the same."""
        source, text = translation.source, translation.text
        above = "" if source == text else source if source.endswith(("\n", "\r")) else source + newline
        return cls(above + text, translation.warnings)
