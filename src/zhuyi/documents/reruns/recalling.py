"""What need not be translated again: the record's passages, and the corrections of the whole job."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from zhuyi.documents.reruns.record import Record, as_corrected
from zhuyi.documents.results import PassageResult
from zhuyi.documents.segments.draft import DocumentTranslator
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.markup import Segment
from zhuyi.translation.results import Query


@dataclass
class Corrections:
    """`translator` has them as exact and near matches, if it is one that can."""

    translator: DocumentTranslator
    exact: dict[Segment, Segment] = field(default_factory=dict)

    @classmethod
    def of(cls, translator: DocumentTranslator, passages: Iterable[PassageResult]) -> "Corrections":
        entries = [(each.source, each.translation, each.key) for each in passages]
        if entries and (with_corrections := getattr(translator, "with_corrections", None)):
            translator = with_corrections(entries)
        return cls(translator, {source: text for source, text, _ in entries})


def reviewed_in(catalogue: Path, translator: DocumentTranslator) -> list[PassageResult]:
    """The finished translations of a PO or XLIFF output. What is wrong with the file is said elsewhere."""
    source, target = translator.source, translator.target
    if source and target and catalogue.is_file() and hasattr(translator, "with_corrections"):
        from zhuyi.corpus.readers.units import read_units

        with suppress(ZhuyiError), recording(quietly=True):
            units = read_units(catalogue, source, target)
            return [PassageResult(unit.source, unit.target, key=unit.context) for unit in units]
    return []


class Recall:
    """Is asked for each of the source's passages in turn. None leaves one to the translator."""

    def __init__(
        self, record: Record | None, corrections: Corrections, translator: DocumentTranslator, *, afresh: bool
    ) -> None:
        """With `afresh`, only what a person has corrected is recalled."""
        self._record, self._corrections, self._afresh = record, corrections, afresh
        self._ask_memory = getattr(translator, "recall_segments", lambda _: None)
        self._previous: Segment = ()
        self._asked = 0
        self._seen: Counter[Segment] = Counter()
        self.numbers: dict[int, int] = {}  # from a passage's number in the record to its number now
        self._waiting: defaultdict[object, deque[int]] = defaultdict(deque)
        previous: Segment = ()
        for number, passage in enumerate(record.passages if record else ()):
            for clue in _clues(passage.source, passage.key, previous):
                self._waiting[clue].append(number)
            previous = passage.source

    def __call__(self, source: Segment, key: tuple[str, ...]) -> PassageResult | None:
        number, record = self._number(source, key), self._record
        self._previous, self._asked = source, self._asked + 1
        if record:  # without one, a long text is being streamed
            self._seen[source] += 1
        if record and number is not None:
            passage = record.passages[number]
            if passage.corrected or number in record.edited:
                return passage
            if not self._afresh:
                return self._reviewed(passage, key or (f"#{self._seen[source]}",)) or passage
        if text := self._corrections.exact.get(source):
            is_usable = all(isinstance(part, str) or part in source for part in text)
            return as_corrected(PassageResult(source, text), text) if is_usable else None
        return None

    def _number(self, source: Segment, key: tuple[str, ...]) -> int | None:
        for clue in _clues(source, key, self._previous):
            waiting = self._waiting.get(clue)
            while waiting:
                if (number := waiting.popleft()) not in self.numbers:
                    self.numbers[number] = self._asked
                    return number
        return None

    def _reviewed(self, passage: PassageResult, key: tuple[str, ...]) -> PassageResult | None:
        """The memory's exact match, which outranks what the model wrote before."""
        (found,) = self._ask_memory([Query(passage.source, key)]) or [None]
        if not (found and found.match and found.match.percent == 100):
            return None
        return replace(
            passage,
            translation=found.content,
            confidence=found.confidence,
            match=found.match,
            warnings=found.warnings,
        )


def _clues(source: Segment, key: tuple[str, ...], previous: Segment) -> tuple[object, ...]:
    """What tells one passage from others with the same words, the best first."""
    return (source, "key", key) if key else (source, "after", previous), (source,)
