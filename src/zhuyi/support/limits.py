"""Bounds on what is read, set well above real use. docs/reference/limits.md lists them."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from zhuyi.errors import ZhuyiError

MEGABYTE = 1_000_000

MAX_FILE_BYTES = 500 * MEGABYTE  # for formats that are read whole; those that stream have no bound
MAX_LINE_CHARACTERS = 10_000_000
MAX_DEPTH = 200
MAX_ARCHIVE_MEMBERS = 50_000

# Prose shrinks about 5 times and repetitive XML about 50. Small archives may expand as they like.
MAX_EXPANSION_RATIO = 200
FREE_EXPANSION_BYTES = 100 * MEGABYTE

MAX_COST = 1700 * MEGABYTE  # of a file that is held in memory, as `spend` adds it up
MAX_UNITS = 200_000  # paragraphs, cells, cues or messages; a book of 2,000 pages has about 30,000
MAX_PASSAGE_CHARACTERS = 500_000
MAX_PASSAGE_MARKS = 10_000  # placing them takes time that grows with their square


class Item(NamedTuple):
    """Something that a file has many of, and the memory that one takes until the work is done."""

    name: str  # in a refusal
    cost: int


# Fitted to the peaks that benchmarks/file_limits.py measures.
BYTES = Item("length", 3)
LINES = Item("lines", 250)
TAGS = Item("tags", 550)
ATTRIBUTES = Item("attributes", 200)
SIGNS = Item("brackets, commas and escapes", 120)
TOKENS = Item("pieces of text and markup", 400)
PASSAGES = Item("paragraphs, cells or messages", 1500)
NESTING = Item("deep nesting", 150)  # stands for time: each level walks all those inside it
ROWS = Item("rows", 350)
CELLS = Item("cells, empty or not", 64)


@dataclass
class _Account:
    name: str
    remedy: str
    unit: str
    cost: int = 0
    counts: Counter[Item] = field(default_factory=Counter)


_account: ContextVar[_Account | None] = ContextVar("account", default=None)
# Told the cost so far, each time that it grows. It may wait before it returns.
cost_watcher: ContextVar[Callable[[int], None] | None] = ContextVar("cost_watcher", default=None)


@contextmanager
def counting(name: str, remedy: str = "Split it into smaller files.", unit: str = "") -> Iterator[None]:
    """Meanwhile, all that this thread spends goes on the account of the file `name`.

    `unit` is a pattern that finds the paragraphs or messages in its source, or most of them.
    """
    token = _account.set(_Account(name, remedy, unit))
    try:
        yield
    finally:
        _account.reset(token)


def spend(item: Item, count: int = 1) -> None:
    """Count these, where possible before they are made, and refuse the file once it costs too much."""
    if (account := _account.get()) is None:
        return
    account.counts[item] += count
    account.cost += item.cost * count
    if account.cost > MAX_COST:
        most = max(account.counts, key=lambda each: each.cost * account.counts[each])
        number = (
            f" ({account.counts[most]:,} or more)" if most in (LINES, TAGS, PASSAGES, ROWS, CELLS) else ""
        )
        raise ZhuyiError(
            f"{account.name} is too much to hold at once, mostly for its {most.name}{number}. "
            f"One file may take {MAX_COST // MEGABYTE:,} MB of memory. {account.remedy}"
        )
    if watcher := cost_watcher.get():
        watcher(account.cost)


def spend_on_source(text: str) -> None:
    """What a parser of any syntax may make of `text`. Counting takes a hundredth of the time of parsing."""
    if account := _account.get():
        spend(
            BYTES, sys.getsizeof(text) * 3 // 2 - len(text)
        )  # one emoji makes every character take four bytes
        spend(TAGS, text.count("<") - text.count("</"))
        spend(LINES, max(text.count("\n"), text.count("\r")))
        spend(ATTRIBUTES, text.count("="))
        spend(SIGNS, sum(map(text.count, "[{,&\\")))
        if account.unit:
            check_units(sum(1 for _ in islice(re.finditer(account.unit, text), MAX_UNITS + 1)))


def check_units(count: int) -> None:
    if count > MAX_UNITS and (account := _account.get()):
        raise ZhuyiError(
            f"{account.name} has more than {MAX_UNITS:,} paragraphs, cells, cues or messages, the limit for "
            f"one file. {account.remedy}"
        )


def check_passage(characters: int, marks: int, line: int, part: str = "") -> None:
    """Refuse a paragraph, cell or message of the file being counted that is too much to translate at once."""
    if (account := _account.get()) and (characters > MAX_PASSAGE_CHARACTERS or marks > MAX_PASSAGE_MARKS):
        place = f"{part}, paragraph {line}" if part else f"line {line}"
        raise ZhuyiError(
            f"{account.name}, {place}: more than {MAX_PASSAGE_CHARACTERS:,} characters or "
            f"{MAX_PASSAGE_MARKS:,} tags and placeholders, the limit for one paragraph. Break it up."
        )


def check_file_size(size: int, name: str) -> None:
    """Refuse a file too large to be held in memory."""
    if size > MAX_FILE_BYTES:
        raise ZhuyiError(
            f"{name} is larger than {MAX_FILE_BYTES // MEGABYTE:,} MB, the limit for a format that is "
            "read whole. Split it into smaller files."
        )


def check_line_size(length: int, name: str, line: int) -> None:
    if length > MAX_LINE_CHARACTERS:
        raise ZhuyiError(
            f"{name}, line {line}: longer than {MAX_LINE_CHARACTERS:,} characters, the limit for one line. "
            "Check that this is the right file, or break the line up."
        )


def check_depth(depth: int, name: str, line: int | None = None) -> None:
    if depth > MAX_DEPTH:
        place = f"{name}, line {line}" if line else name
        raise ZhuyiError(
            f"{place}: nested more than {MAX_DEPTH} levels deep, which is the limit. "
            "Look for elements or brackets that are never closed."
        )


def check_expansion(packed: int, unpacked: int, name: str) -> None:
    """Refuse an archive of `packed` bytes that has grown, or would grow, to `unpacked`."""
    if unpacked > max(FREE_EXPANSION_BYTES, packed * MAX_EXPANSION_RATIO):
        raise ZhuyiError(
            f"{name} expands to more than {MAX_EXPANSION_RATIO} times its size, the limit for an archive. "
            "If you trust it, unpack it yourself."
        )
