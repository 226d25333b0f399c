"""The values that every corpus reader shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zhuyi.text.languages import Language

USUAL_FAITHFULNESS = 0.5  # the least that is kept: halfway from two unrelated sentences to a usual pair


class Pair(NamedTuple):
    source: str
    target: str
    line: int  # from 1; a row's number in a spreadsheet


class Row(NamedTuple):
    """One row of a table, before its columns have a meaning."""

    cells: list[str]
    line: int


@dataclass(frozen=True)
class ReadOptions:
    """What a user says where a file is ambiguous. None means: find out from the file."""

    encoding: str | None = None
    columns: str | None = None  # source then target, by number from 1 or by heading: "2,3", "English,German"
    separator: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Request:
    """What is wanted from a file."""

    source: Language
    target: Language
    options: ReadOptions


def name_lines(lines: Sequence[int], most: int = 5) -> str:
    """`line 3`, or `lines 3, 8-20, 31 and 12 more`."""
    runs: list[list[int]] = []
    shown = 0
    for line in lines:
        if runs and line - runs[-1][1] in (0, 1):
            runs[-1][1] = line
        elif len(runs) == most:
            break
        else:
            runs.append([line, line])
        shown += 1
    listed = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
    more = f" and {len(lines) - shown:,} more" if shown < len(lines) else ""
    return f"{'line' if listed.isdigit() else 'lines'} {listed}{more}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
