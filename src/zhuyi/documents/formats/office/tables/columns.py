"""Choosing a table's columns: the row of headings, those that --columns names, and those that hold prose."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from zhuyi.documents.formats.office.labels import quoted
from zhuyi.documents.segments.draft import Draft, names_language
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.errors import ZhuyiError
from zhuyi.text.detection import script_pattern, script_share
from zhuyi.text.languages import find_language
from zhuyi.text.spans import has_prose

Rows = Mapping[int, Mapping[int, str]]  # the cells that hold something, by row and column, counted from 1

_MOST_TITLE_ROWS = 20
_SAMPLE_ROWS = 1000
_KEY_HEADING = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|key|sku|code|slug|handle|url|link|e-?mail|phone|file(?:name)?|path|locale"
    r"|currency|(?:first|last|user|sur)[ _]?name)s?)|.*[a-z](?:Id|ID|Key|Code|Url)"
    r"|.*(?:编号|编码|代码|邮箱|链接|姓名)"
)
_TEXT_HEADING = re.compile(
    r"(?i:.*\b(?:name|title|text|description|comment|note|label|message|source|target|product|item|category"
    r"|status|type|question|answer|english|chinese|en|zh)s?\b.*)"
    r"|.*(?:名称|标题|描述|内容|备注|说明|原文|中文|英文)"
)
_DATUM = re.compile(  # a constant, an identifier or a date
    r"(?i:true|false|null|nan|n/a)|[A-Z]{1,3}|(?=[!-~]+\Z).*(?:[0-9_]|[a-z][A-Z]|\w[./:@]\w).*"
    r"|(?:[0-9]{1,2} \w{3,9}|\w{3,9} [0-9]{1,2}),? [0-9]{4}[ 0-9:APM]*"
)


def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


class Table:
    def __init__(self, rows: Rows, names: Sequence[str]) -> None:
        """`names` are those that the user gave for some columns."""
        self._sample = dict(islice(rows.items(), _SAMPLE_ROWS))
        self._rows = rows
        self.width = max((max(cells, default=0) for cells in rows.values()), default=0)
        self.heading_row, self.is_sure = self._find_headings(names)  # 0 where there are none
        self.headings = {column: text.strip() for column, text in rows.get(self.heading_row, {}).items()}

    def _find_headings(self, names: Sequence[str]) -> tuple[int, bool]:
        head = dict(islice(self._sample.items(), _MOST_TITLE_ROWS))
        wanted = {name.casefold() for name in names if not self._position(name)}
        matches = {
            row: len(wanted & {text.strip().casefold() for text in head[row].values()}) for row in head
        }
        if any(matches.values()):
            return max(matches, key=lambda row: (matches[row], len(head[row]) > 1)), True
        # A title above the table has fewer cells than its rows.
        widest = max(map(len, head.values()), default=0)
        row = next((row for row, cells in head.items() if len(cells) >= min(widest, max(2, widest / 2))), 0)
        cells = {column: text.strip() for column, text in head.get(row, {}).items()}
        if any(has_letters(text) and self._are_numbers(self._below(row, at)) for at, text in cells.items()):
            return row, True
        if not all(
            has_letters(text) and len(text) <= 40 and text[-1] not in ".!?。！？" for text in cells.values()
        ):
            return 0, True
        if any(_is_heading(text) or text.casefold() in map(str.casefold, names) for text in cells.values()):
            return row, True
        return (row, False) if len(cells) > 1 and len(head) > 1 else (0, True)

    def _below(self, row: int, column: int) -> list[str]:
        return [cells[column].strip() for at, cells in self._sample.items() if at > row and column in cells]

    @staticmethod
    def _are_numbers(texts: list[str]) -> bool:
        return bool(texts) and not any(map(has_letters, texts))

    def _position(self, name: str) -> int:
        if re.fullmatch("[0-9]{1,5}|[A-Za-z]{1,3}", name):
            number = int(name) if name.isdigit() else column_number(name)
            return number if number <= self.width else 0
        return 0

    def headed(self, name: str) -> set[int]:
        return {column for column, text in self.headings.items() if text.casefold() == name.casefold()}

    def at(self, name: str) -> set[int]:
        return {self._position(name)} - {0}

    def with_prose(self, draft: Draft) -> set[int]:
        texts: dict[int, list[str]] = {}
        for row, cells in self._rows.items():
            for column, text in cells.items() if row > self.heading_row else ():
                if len(sample := texts.setdefault(column, [])) < _SAMPLE_ROWS:
                    sample.append(text.strip())
        source = draft.translator.source
        if own := {column for column, text in self.headings.items() if names_language(text, source)}:
            # The table has a column for each language.
            others = {column for column, text in self.headings.items() if find_language(text)} - own
            texts = {column: texts[column] for column in texts.keys() - others}
        return {
            column
            for column, sample in texts.items()
            if not _KEY_HEADING.fullmatch(self.headings.get(column, "")[:100])
            and _is_prose(sample)
            and (source is None or script_pattern(source) is None or script_share(sample, source) > 0.1)
        }

    def describe(self, columns: set[int]) -> str:
        return ", ".join(self.headings.get(each) or column_letters(each) for each in sorted(columns))


def _is_heading(text: str) -> bool:
    is_short = len(text.split()) <= 3
    return is_short and bool(_KEY_HEADING.fullmatch(text) or _TEXT_HEADING.fullmatch(text.replace("_", " ")))


def _is_prose(texts: list[str]) -> bool:
    values = [text for text in texts if any(map(str.isalnum, text)) and not text.startswith("=")]
    prose = sum(not _DATUM.fullmatch(text[:200]) and has_prose(text) for text in values)
    return 2 * prose >= len(values) > 0


def named_columns(tables: Sequence[Table], draft: Draft) -> list[set[int]]:
    """For each table, the columns that --columns names. A heading comes before a letter or a number."""
    chosen: list[set[int]] = [set() for _ in tables]
    for name in draft.layout.columns:
        found = [table.headed(name) for table in tables]
        found = found if any(found) else [table.at(name) for table in tables]
        if not any(found):
            headings = [text for table in tables for text in table.headings.values()]
            width = max((table.width for table in tables), default=0)
            choices = f"a heading ({quoted(headings)}), or " if headings else ""
            raise ZhuyiError(
                f"{draft.name} has no column {name!r}. Give --columns {choices}a letter or a number "
                f"from 1 to {max(width, 1)}."
            )
        for columns, more in zip(chosen, found, strict=True):
            columns |= more
    return chosen


def warn_of_headings(table: Table, columns: set[int], draft: Draft, sheet: str = "") -> None:
    """The first row stays as headings. Where it may be data, that must be said."""
    texts = [table.headings[each] for each in sorted(columns) if each in table.headings]
    if texts and not table.is_sure:
        message = f"{quoted(texts)} left untranslated as headings; if this row is data, put headings above it"
        draft.warn("untranslated", message, 0 if sheet else table.heading_row, sheet)
