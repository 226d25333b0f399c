"""What translating returns."""

from collections.abc import Iterable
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
class Match:
    """The entry of the memory that a translation was taken from, or guided by."""

    percent: int  # how alike the two sources are; 100 only for an exact match
    source: str
    text: str


def joint_match(parts: Iterable[tuple[str, Match | None]]) -> Match | None:
    """For a text, from each part's source and match. A part that has none counts as 0%."""
    sized = [(max(1, len(source)), match) for source, match in parts]
    matches = [match for _, match in sized if match]
    if len(sized) == 1 or not matches:
        return matches[0] if matches else None
    percent = sum(size * match.percent for size, match in sized if match) // sum(size for size, _ in sized)
    return Match(percent, " ".join(m.source for m in matches), " ".join(m.text for m in matches))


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
    match: Match | None = None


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
    def match(self) -> Match | None:
        return joint_match((sentence.source, sentence.match) for sentence in self.sentences)

    @property
    def warnings(self) -> tuple[TranslationWarning, ...]:
        return tuple(warning for sentence in self.sentences for warning in sentence.warnings)


@dataclass(frozen=True)
class SegmentTranslation:
    content: Segment
    warnings: tuple[TranslationWarning, ...] = ()
    confidence: float = 1
    match: Match | None = None


class Query(NamedTuple):
    """What a document asks of the memory."""

    segment: Segment
    context: tuple[str, ...] = ()
    parts: tuple[Segment, ...] | None = None  # of a whole message: what is translated if the memory lacks it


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
