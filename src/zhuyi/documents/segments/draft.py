"""A document on its way through translation.

Each format is a module with one function, `read(data, draft) -> write`. It hands its prose to the draft,
and returns a function that makes the output's bytes once that prose has been translated.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from zhuyi.documents.results import FileWarning
from zhuyi.documents.segments.outcomes import Outcome
from zhuyi.documents.segments.passages import Passage, find_passages, nest, outcome_of
from zhuyi.documents.segments.pieces import Piece, spell
from zhuyi.documents.segments.tokens import Token, write
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import Decoded, codec_name
from zhuyi.text.languages import Language, find_language
from zhuyi.text.markup import Segment, plain_text
from zhuyi.translation.results import Query, SegmentTranslation, Translation, TranslationWarning
from zhuyi.translation.streaming import windows

Progress = Callable[[int, int], None]  # how much is done, of how much
Writer = Callable[[], bytes]
_Handed = TypeVar("_Handed")

_SEGMENTS_PER_CALL = 512
SAMPLE_CHARACTERS = 5_000
_NO_WORDS = " .,:;!?。，：；！？…"


class DocumentTranslator(Protocol):
    """What documents need of a translator. `zhuyi.load` returns one.

    It may also have `recall_segments` and `check_translations`, as `Translator` does.
    """

    @property
    def source(self) -> Language | None: ...
    @property
    def target(self) -> Language | None: ...
    def for_text(self, text: str, /) -> "DocumentTranslator": ...
    def translate_segments(self, segments: Sequence[Segment], /) -> Sequence[SegmentTranslation]: ...
    def translate_lines(self, lines: Iterable[str], /) -> Iterator[Translation]: ...


@dataclass(frozen=True)
class Copier:
    """Takes a translator's place where a file is only read, since a reader asks for its languages."""

    source: Language | None
    target: Language | None

    def for_text(self, text: str, /) -> "Copier":
        return self

    def translate_segments(self, segments: Sequence[Segment], /) -> list[SegmentTranslation]:
        return list(map(SegmentTranslation, segments))

    def translate_lines(self, lines: Iterable[str], /) -> Iterator[Translation]:
        return iter(())  # plain text is read without a translator


def directed(translator: DocumentTranslator, texts: Sequence[str]) -> DocumentTranslator:
    """A translator that goes one way, chosen where need be from a sample spread over `texts`."""
    if translator.target is not None or not texts:
        return translator
    step = sum(map(len, texts)) // SAMPLE_CHARACTERS + 1
    return translator.for_text("\n".join(texts[::step])[: 2 * SAMPLE_CHARACTERS])


def names_language(tag: str | None, language: Language | None) -> bool:
    """Whether a file's `tag` is `language`. `en-GB` is `en`, but `zh-TW` is not `zh`."""
    found = find_language(tag.partition("@")[0].partition(".")[0]) if tag else None
    if found is None or language is None:
        return False
    same_region = not found.region or not language.region or found.region == language.region
    return (found.code, found.usual_script) == (language.code, language.usual_script) and same_region


@dataclass
class Prose:
    """A stretch of the source, with the passages in it."""

    items: list[Token | Passage]

    @property
    def changed(self) -> bool:
        return any(passage.changed for passage in self.passages)

    @property
    def passages(self) -> list[Passage]:
        return [item for item in self.items if isinstance(item, Passage)]

    @property
    def tokens(self) -> list[Token]:
        return [
            token for item in self.items for token in (item.tokens if isinstance(item, Passage) else [item])
        ]

    def piece(self, escape: Callable[[str], str]) -> Piece:
        return lambda: write(self.tokens, escape)


@dataclass(frozen=True)
class Layout:
    """What the user asked of the output."""

    bilingual: bool = False  # each source paragraph or cue stays, beside its translation
    columns: tuple[str, ...] = ()  # of a table, those to translate: by heading, letter or number
    extension: str = ""  # of the output, for a format that becomes another
    in_folder: bool = False  # nobody chose this very file, so one that may hold settings is left alone


@dataclass
class Draft:
    name: str
    translator: DocumentTranslator
    encoding: str | None = None  # as the user named it
    layout: Layout = Layout()
    previous: bytes = b""  # the output of an earlier run, for the formats that merge
    previous_name: str = ""
    # Fingerprints of Zhuyi's own drafts, where the format has no place for them: first of those in
    # `previous`, and after writing, of those in the output.
    own_drafts: set[int] = field(default_factory=set)
    passages: list[Passage] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)
    kept: int = 0
    changed: bool = False  # until it is, the file keeps even its declared language and encoding
    output_encoding: str = ""
    _unchecked: list[tuple[str, str, int]] = field(default_factory=list, init=False)
    _has_memory: bool | None = field(default=None, init=False)

    @property
    def by_line(self) -> bool:
        """Whether --lines was given, and so no sentence may be joined from several cues."""
        return not getattr(self.translator, "splits_sentences", True)

    def prose(self, tokens: Iterable[Token], line: int, part: str = "") -> Prose:
        limits.spend(limits.TOKENS, 3)  # even an empty stretch has its lists and functions
        items = list(find_passages(nest(tokens, self.name, line), line, part))
        self.passages += (item for item in items if isinstance(item, Passage))
        return Prose(items)

    def unless_untouched(self, original: str, piece: Piece, *, since: int) -> Piece:
        """`piece` if any of the passages from number `since` on has changed, else `original`."""
        passages = self.passages[since:]
        return lambda: spell(piece) if any(passage.changed for passage in passages) else original

    def warn(self, kind: str, message: str, line: int = 0, part: str = "") -> None:
        limits.spend(limits.TOKENS)
        self.warnings.append(FileWarning(kind, message, line, part))

    def settle_direction(self, texts: Sequence[str]) -> None:
        self.translator = directed(self.translator, texts)

    def language_tag(self, old: str = "", separator: str = "-") -> str:
        """The tag for the output, in place of `old`. One that already names the target stays."""
        target = self.translator.target
        if not self.changed or target is None or names_language(old, target):
            return old
        return str(target).replace("-", separator)

    def is_other_language(self, tag: str | None) -> bool:
        target = self.translator.target
        return bool(
            tag and target and find_language(tag.partition("@")[0]) and not names_language(tag, target)
        )

    @property
    def has_memory(self) -> bool:
        if self._has_memory is None:
            self._has_memory = self._recall([]) is not None
        return self._has_memory

    def _recall(self, queries: list[Query]) -> list[SegmentTranslation | None] | None:
        recall = getattr(self.translator, "recall_segments", None)
        return recall(queries) if recall else None

    def recall_whole(self, whole: Passage, *, since: int, warnings_since: int) -> bool:
        """If the memory has this message, it takes the place of the passages that were cut from it."""
        parts = tuple(passage.segment for passage in self.passages[since:])
        (found,) = self._recall([Query(whole.segment, whole.context, parts)]) or [None]
        if found:
            self.passages[since:] = [whole]
            del self.warnings[warnings_since:]
            self._accept(whole, found, is_checked=False)
        return bool(found)

    def if_reviewed(self, hand_over: Callable[[], _Handed]) -> _Handed | None:
        """What `hand_over` returns, if the memory has all of its passages. Otherwise they are taken back."""
        if not self.has_memory:
            return None
        since, warnings_since = len(self.passages), len(self.warnings)
        handed, passages = hand_over(), self.passages[since:]
        lacking = list(self._not_in_memory([each for each in passages if each.translation is None]))
        if passages and not lacking and outcome_of(passages).is_finished:
            return handed
        del self.passages[since:], self.warnings[warnings_since:]
        return None

    def check(self, source: str, translation: str, line: int, most_characters: int | None = None) -> None:
        """For a translation that the file has already."""
        self._unchecked.append((source, translation, line))
        self.with_width_checked(Outcome(), translation, most_characters, line)

    def with_width_checked(self, outcome: Outcome, text: str, limit: int | None, line: int) -> Outcome:
        if limit is None or len(text) <= limit:
            return outcome
        message = f"The translation has {len(text):,} characters, and the file allows {limit:,}."
        self.warn("width", message, line)
        return replace(outcome, warnings=(*outcome.warnings, TranslationWarning("width", message)))

    def translate(self, progress: Progress | None) -> None:
        """Each passage that has no translation yet gets one, and its outcome."""
        self.settle_direction(list(map(plain_text, dict.fromkeys(each.segment for each in self.passages))))
        self.changed |= any(passage.changed for passage in self.passages)
        seen: Counter[Segment] = Counter()
        for passage in self.passages:
            seen[passage.segment] += 1
            passage.context = passage.context or (f"#{seen[passage.segment]}",)
        by_segment: dict[Segment, list[Passage]] = {}
        for passage in self._not_in_memory([each for each in self.passages if each.translation is None]):
            by_segment.setdefault(passage.segment, []).append(passage)
        segments = list(by_segment)
        done = 0
        for window in windows(map(plain_text, segments), _SEGMENTS_PER_CALL):
            batch = segments[done : done + len(window)]
            done += len(batch)
            for segment, translation in zip(batch, self.translator.translate_segments(batch), strict=True):
                for passage in by_segment[segment]:
                    self._accept(passage, translation)
            if progress:
                progress(done, len(segments))
        self._check_kept()

    def _not_in_memory(self, passages: list[Passage]) -> Iterator[Passage]:
        for first in range(0, len(passages), _SEGMENTS_PER_CALL):
            some = passages[first : first + _SEGMENTS_PER_CALL]
            answers = self._recall([Query(passage.segment, passage.context) for passage in some])
            for passage, found in zip(some, answers or [None] * len(some), strict=True):
                if found:
                    self._accept(passage, found)
                else:
                    yield passage

    def _check_kept(self) -> None:
        check = getattr(self.translator, "check_translations", None)
        while check and self._unchecked:
            some = self._unchecked[:_SEGMENTS_PER_CALL]
            del self._unchecked[:_SEGMENTS_PER_CALL]
            for (_, _, line), warnings in zip(some, check([each[:2] for each in some]), strict=True):
                for warning in warnings:
                    self.warn(warning.kind, warning.message, line)

    def _accept(self, passage: Passage, translation: SegmentTranslation, *, is_checked: bool = True) -> None:
        warnings = [TranslationWarning(each.kind, each.message) for each in translation.warnings]
        passage.outcome = Outcome(
            getattr(translation, "confidence", None), getattr(translation, "match", None)
        )
        if is_checked and not plain_text(translation.content).strip(_NO_WORDS):
            # Taking it would leave a link with nothing to click, or a cue with nothing to read.
            warnings.append(TranslationWarning("empty", "left untranslated: the model gave no words for it"))
        elif moved := passage.accept(translation.content):
            message = (
                f"the translation needs {' and '.join(moved)} in another order, which unnumbered "
                "placeholders can't take; reword it, or name the placeholders"
            )
            warnings.append(TranslationWarning("placeholder-order", message))
        for warning in warnings:
            self.warn(warning.kind, warning.message, passage.line, passage.part)
        passage.outcome = replace(passage.outcome, warnings=tuple(warnings))
        self.changed |= passage.changed

    def charset_label(self, old: str) -> str:
        """What the output should declare in place of `old`."""
        codec = codec_name(old)
        if not self.changed or (codec and self.output_encoding.startswith(codec)):
            return old
        return self.output_encoding.upper().removesuffix("-LE").removesuffix("-BE")

    def writer(self, source: Decoded, piece: Piece, declared: str = "") -> Writer:
        """Write text in the encoding that its source has or `declared`, or else in UTF-8."""

        def write_bytes() -> bytes:
            self.output_encoding = source.encoding
            if self.changed and declared and not source.bom:
                is_unicode = source.encoding.startswith("utf")
                codec = codec_name(declared) or "utf-8"
                self.output_encoding = "utf-8" if is_unicode or codec.startswith("utf") else codec
            with suppress(UnicodeEncodeError):
                content = spell(piece).encode(self.output_encoding)
                # Python spells out a syllable that EUC-KR lacks in a way that other programs don't read.
                if self.output_encoding != "euc_kr" or b"\xa4\xd4" not in content:
                    return source.bom + content
            self.output_encoding, self.changed = "utf-8", True
            return spell(piece).encode()

        return write_bytes


class NoDocument(ZhuyiError):
    """The file has a format's extension, but holds code or settings. In a folder, it is skipped."""


class MergeError(ZhuyiError):
    """The existing output is not an earlier translation of this kind, so nothing can be kept from it."""
