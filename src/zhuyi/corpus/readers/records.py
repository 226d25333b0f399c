"""JSON Lines and JSON as tables: an object's keys are its headings."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from zhuyi.corpus.pairs import Pair, Request, Row
from zhuyi.corpus.readers.labels import read_heading
from zhuyi.corpus.readers.tables import find_header, pairs_from_rows
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits

_SAMPLE_RECORDS = 1000

# Stands for a list or an object, which is a fault only if it turns up in one of the two chosen columns.
_NESTED = "\0"
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_FENCE = re.compile(r"^```\w*", re.MULTILINE)  # left by copying from a chat or a README

Record = tuple[Any, int]  # a parsed value and its line


def is_json_line(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict | list)
    except (ValueError, RecursionError):
        return False


def read_json_lines(lines: Iterable[str], request: Request, name: str) -> Iterator[Pair]:
    numbered = ((_FENCE.sub("", line), number) for number, line in enumerate(lines, 1))
    records = ((_parse(line, name, number), number) for line, number in numbered if line.strip())
    return _pairs(records, request, name)


def read_json(text: str, request: Request, name: str) -> Iterator[Pair]:
    """A list of records, perhaps under a key, or one object that maps each text to its translation."""
    text = _FENCE.sub("", text)
    first_line, _, rest = text.strip().partition("\n")
    if rest and is_json_line(first_line):
        return read_json_lines(text.split("\n"), request, name)
    value = _parse(text, name, 1)
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list)]
        if len(lists) == 1:
            value = lists[0]
        elif lists and all(read_heading(key, request.source, request.target) for key in value):
            if len(set(map(len, lists))) > 1:
                raise ZhuyiError(f"{name}: its lists differ in length. Give each text one translation.")
            value = [dict(zip(value, row, strict=False)) for row in zip(*lists, strict=True)]
        elif find_header([Row(list(_flatten(value)), 1)], request):
            value = [value]
        else:
            value = [list(item) for item in value.items()]
    records = value if isinstance(value, list) else [value]
    return _pairs(((record, number) for number, record in enumerate(records, 1)), request, name)


def _parse(text: str, name: str, line: int) -> Any:
    try:
        value = json.loads(text.lstrip("\ufeff").rstrip(), parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        raise ZhuyiError(
            f"{name}, line {line + error.lineno - 1}: not valid JSON ({error.msg}). Mend that line."
        ) from error
    except RecursionError:
        limits.check_depth(limits.MAX_DEPTH + 1, name, line)
    return value


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    """Hugging Face corpora keep their languages under `translation`."""
    inner = record.get("translation")
    if not isinstance(inner, dict):
        return record
    return inner | {key: value for key, value in record.items() if key != "translation" and key not in inner}


def _pairs(records: Iterator[Record], request: Request, name: str) -> Iterator[Pair]:
    head = list(islice(records, _SAMPLE_RECORDS))
    keys = list(
        dict.fromkeys(key for record, _ in head if isinstance(record, dict) for key in _flatten(record))
    )

    def row(record: Any, line: int) -> Row:
        values = list(map(_flatten(record).get, keys)) if isinstance(record, dict) else record
        if not isinstance(record, dict if keys else list):
            raise ZhuyiError(
                f'{name}, line {line}: not a pair. Write each like {{"{request.source}": "...", '
                f'"{request.target}": "..."}}.'
            )
        return Row(list(map(_cell, values)), line)

    for pair in pairs_from_rows((row(*record) for record in chain(head, records)), request, name, keys):
        if _NESTED in (pair.source, pair.target):
            raise ZhuyiError(
                f"{name}, line {pair.line}: a list or an object stands where text should. "
                "Mend it, or choose other keys with --columns."
            )
        if _SURROGATE.search(pair.source + pair.target):
            raise ZhuyiError(f"{name}, line {pair.line}: a \\u escape is half a character. Remove it.")
        yield pair


def _cell(value: object) -> str:
    if isinstance(value, list | dict):
        return _NESTED
    return value if isinstance(value, str) else json.dumps(value) if isinstance(value, bool) else ""
