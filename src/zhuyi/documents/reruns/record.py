"""What Zhuyi wrote into an output, in a hidden file of JSON lines beside it.

The first line is the heading. Then comes a line for each passage, and last the fingerprints of the output.
A record describes the output as Zhuyi made it, before a person's edits were merged in. So whatever differs
from it is a person's.
"""

import json
import re
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from zhuyi.documents.results import PassageResult
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import atomic_file, short_name
from zhuyi.text.encoding import open_binary
from zhuyi.text.markup import Atom, Close, Inline, Open, Segment, plain_text
from zhuyi.translation.results import Match, TranslationWarning

MOST_BYTES = 100_000_000

_VERSION = 1
_OF_A_PERSON = re.compile(rb'"(?:corrected|edited|gone)": ')  # in a text, the quotation marks are escaped
_FINGERPRINTS_PER_LINE = 12


class Heading(msgspec.Struct, frozen=True):
    source: str  # its name, without any folder
    language: str = ""
    layout: str = ""
    encoding: str = ""
    translator: str = ""  # its signature
    source_digest: str = ""
    made_digest: str = ""  # of the output as Zhuyi made it
    saved_digest: str = ""  # of the output as it was saved, with a person's edits
    replaced_digest: str = ""


class Fingerprints(NamedTuple):
    lines: "array[int]"  # none for a format that is not text
    words: "array[int]"  # of each passage that reading the output finds
    places: "array[int]"  # of the key or the cell of each of those; none if no passage has one

    @classmethod
    def empty(cls) -> "Fingerprints":
        return cls(array("I"), array("I"), array("I"))


@dataclass
class Record:
    heading: Heading
    passages: list[PassageResult]
    fingerprints: Fingerprints
    edited: dict[int, Segment] = field(default_factory=dict)  # what a person has in place of a translation
    gone: list[PassageResult] = field(default_factory=list)  # corrections whose source has changed

    def corrected(self, index: int) -> PassageResult:
        passage = self.passages[index]
        return as_corrected(passage, self.edited[index]) if index in self.edited else passage

    def corrections(self) -> list[PassageResult]:
        """The older ones first."""
        earlier = [each for each in self.passages if each.corrected]
        return [*self.gone, *earlier, *map(self.corrected, self.edited)]


def as_corrected(passage: PassageResult, text: Segment) -> PassageResult:
    match = Match(100, plain_text(passage.source), plain_text(text))
    return replace(passage, translation=text, corrected=True, confidence=1, match=match, warnings=())


def beside(output: Path, suffix: str = "zhuyi") -> Path:
    """Hidden, so that a site's generator does not publish it, nor an app's build reject it."""
    return output.with_name(f".{short_name(output)}.{suffix}")


def recorded_drafts(catalogue: Path) -> set[int]:
    """A catalogue holds its sources and its reviews. Its record only tells Zhuyi's drafts from a person's."""
    record = load(beside(catalogue))
    return set(record.fingerprints.words if record else ())


def record_drafts(catalogue: Path, source: Path, drafts: set[int]) -> None:
    if drafts:
        fingerprints = Fingerprints.empty()._replace(words=array("I", sorted(drafts)))
        save(Record(Heading(source.name), [], fingerprints), beside(catalogue))
    else:
        beside(catalogue).unlink(missing_ok=True)


class Spool:
    """The lines of a long text's passages, which wait on the disk for their record."""

    def __init__(self) -> None:
        self.file = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115 (its owner closes it)

    def append(self, passage: PassageResult) -> None:
        self.file.write(_line(_row(passage)))

    def lines(self) -> Iterator[bytes]:
        self.file.seek(0)
        yield from self.file


def save(record: Record, path: Path, spooled: Iterable[bytes] = ()) -> None:
    with atomic_file(path) as file:
        file.write(_line({"zhuyi": _VERSION, **msgspec.structs.asdict(record.heading)}))
        file.writelines(spooled)
        for index, passage in enumerate(record.passages):
            edit = {"edited": _spelled(record.edited[index])} if index in record.edited else {}
            file.write(_line(_row(passage) | edit))
        file.writelines(_line(_row(passage) | {"gone": True}) for passage in record.gone)
        for name, numbers in record.fingerprints._asdict().items():
            for start in range(0, len(numbers), _FINGERPRINTS_PER_LINE):
                some = numbers[start : start + _FINGERPRINTS_PER_LINE]
                file.write(_line({name: " ".join(f"{number:x}" for number in some)}))


def load(path: Path) -> Record | None:
    if not path.is_file():
        return None
    number = 1
    try:
        with open_binary(path) as file:
            heading = json.loads(file.readline())
            if heading["zhuyi"] > _VERSION:
                raise ZhuyiError(f"{path} was written by a newer Zhuyi. Upgrade this one.")
            record = Record(msgspec.convert(heading, Heading), [], Fingerprints.empty())
            for line in file:
                number += 1
                if line.strip():
                    _add(json.loads(line), record)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise ZhuyiError(
            f"{path}, line {number}: this record of an earlier run is damaged. Restore it from your version "
            "control. Or delete it, and then --overwrite will replace the output, corrections and all."
        ) from error
    return record


def is_dispensable(path: Path, output_digest: Callable[[], str]) -> bool:
    """Whether it is too large to be worth holding in memory, as it and its output have no correction."""
    if not path.is_file() or path.stat().st_size <= MOST_BYTES:
        return False
    with open_binary(path) as file:
        is_unedited = f'"made_digest": "{output_digest()}"'.encode() in file.readline()
        return is_unedited and not any(map(_OF_A_PERSON.search, file))


def _line(row: dict[str, Any]) -> bytes:
    return json.dumps(row, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _row(passage: PassageResult) -> dict[str, Any]:
    optional: dict[str, Any] = {"key": passage.key, "marks": passage.marks, "corrected": passage.corrected}
    row = {"source": _spelled(passage.source), "text": _spelled(passage.translation)}
    if not passage.corrected:
        optional["match"] = passage.match and astuple(passage.match)
        optional["warnings"] = list(map(astuple, passage.warnings))
        row |= {} if passage.confidence is None else {"confidence": round(passage.confidence, 3)}
    return row | {name: value for name, value in optional.items() if value}


class _Row(msgspec.Struct):
    key: tuple[str, ...] = ()
    marks: tuple[int, ...] = ()
    confidence: float | None = None
    match: tuple[int, str, str] | None = None
    warnings: tuple[tuple[str, str], ...] = ()


def _add(row: dict[str, Any], record: Record) -> None:
    if "source" not in row:
        ((name, numbers),) = row.items()
        record.fingerprints._asdict()[name].extend(int(each, 16) for each in numbers.split())
        return
    source, details = _segment(row["source"]), msgspec.convert(row, _Row)

    def translation(name: str) -> Segment:
        segment = _segment(row[name])
        if not {part for part in segment if not isinstance(part, str)} <= set(source):
            raise ValueError("a mark that the source lacks")
        return segment

    passage = PassageResult(
        source,
        translation("text"),
        confidence=details.confidence,
        match=details.match and Match(*details.match),
        warnings=tuple(TranslationWarning(*each) for each in details.warnings),
        key=details.key,
        marks=details.marks,
    )
    if "edited" in row:
        record.edited[len(record.passages)] = translation("edited")
    passage = as_corrected(passage, passage.translation) if row.get("corrected") else passage
    (record.gone if row.get("gone") else record.passages).append(passage)


def _spelled(segment: Segment) -> Any:
    """Plain text is a string. Other text is a list, such as ["a ", ["<", 0], "b", [">", 0]]."""
    if all(isinstance(part, str) for part in segment):
        return plain_text(segment)
    signs = {Open: "<", Close: ">", Atom: "="}
    return [part if isinstance(part, str) else [signs[type(part)], *astuple(part)] for part in segment]


def _segment(spelled: Any) -> Segment:
    def mark(sign: str, key: int, text: str = "") -> Inline:
        marks: dict[str, Inline] = {"<": Open(int(key)), ">": Close(int(key)), "=": Atom(int(key), str(text))}
        return marks[sign]

    parts = [spelled] if isinstance(spelled, str) else spelled
    return tuple(part if isinstance(part, str) else mark(*part) for part in parts)
