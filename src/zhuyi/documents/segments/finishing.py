"""From a draft that has been read to the output's bytes, and an account of each passage."""

import re
import zlib
from pathlib import Path

from zhuyi.documents.results import FileResult, FileWarning, PassageResult
from zhuyi.documents.segments.draft import Draft, Progress, Writer
from zhuyi.documents.segments.passages import Passage
from zhuyi.documents.segments.tokens import Mark


def finish(draft: Draft, write: Writer, progress: Progress | None) -> tuple[bytes, FileResult]:
    keys = [passage.context for passage in draft.passages]  # translating numbers those that have none
    draft.translate(progress)
    content = write()
    warnings = tuple(sorted(dict.fromkeys(draft.warnings), key=_place))
    passages = tuple(map(result_of, draft.passages, keys))
    return content, FileResult(
        Path(draft.name), None, len(passages), draft.kept, draft.output_encoding, warnings, passages
    )


def result_of(passage: Passage, key: tuple[str, ...]) -> PassageResult:
    spellings: dict[int, str] = {}
    for mark, tokens in passage.spellings.items():
        if not isinstance(mark, str):
            raw = (each.raw if isinstance(each.raw, str) else "" for each in tokens if isinstance(each, Mark))
            spellings[mark.key] = spellings.get(mark.key, "") + "".join(raw)
    marks = tuple(
        fingerprint(spellings.get(key, "")) % 10_000 for key in range(max(spellings, default=-1) + 1)
    )
    outcome, translation = passage.outcome, passage.translation or passage.segment
    return PassageResult(
        passage.segment,
        translation,
        passage.line,
        passage.part,
        outcome.confidence,
        outcome.match,
        outcome.warnings,
        key=key,
        marks=marks,
    )


def fingerprint(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


def _place(warning: FileWarning) -> tuple[str, int]:
    """So that page 2 comes before page 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), warning.part), warning.line
