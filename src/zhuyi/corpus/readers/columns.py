"""Which two columns of a table hold the source and the target, judged by what is in them."""

import re
from collections.abc import Callable, Sequence
from itertools import permutations

from zhuyi.corpus.pairs import Request, Row
from zhuyi.errors import ZhuyiError
from zhuyi.text import detection
from zhuyi.text.languages import Language

# Numbers and dates, keys such as menu.open or s12, credits and addresses.
_BOOKKEEPING = re.compile(
    r"[\W\d_TZ]*|[A-Za-z\d]+(?:[._:/#-]*\d+|[._:/][A-Za-z]+)[\w.:/#-]*|.*(?:CC[- ]BY|://).*"
)

# Nats by which the detector must prefer a reading before it counts. Single words rarely reach it.
_CLEAR_MARGIN = 8.0
_FEWEST_LETTERS = 6

Column = list[str]


def choose_columns(rows: Sequence[Row], request: Request, name: str) -> tuple[int, int]:
    """The source's and target's columns, from 0. With nothing to go by, the first two."""
    # A name that is kept as it is says nothing of its columns' languages.
    rows = [row for row in rows if not _repeats_a_cell(row)] or rows
    width = max((len(row.cells) for row in rows), default=0)
    columns = {place: column for place in range(min(width, 100)) if (column := column_at(rows, place))}
    if len(columns) < 2:
        return (0, 1)
    texts = _text_columns(columns)
    first, second, *others = texts
    if others and not _is_list_of_names(texts, request):
        sources, targets = (_likeliest(texts, language) for language in (request.source, request.target))
        choices = [(i, j) for i, j in permutations(texts, 2) if i in sources and j in targets]
        leading = [choice for choice in choices if set(choice) == {first, second}]
        if len(leading or choices) == 1:
            return (leading or choices)[0]
        if not leading:
            raise ZhuyiError(
                f"{name} has {len(texts)} columns of text and no heading that says which are "
                f"{request.source.name} and {request.target.name}. To say so, "
                f"{ways_to_name_columns(request)}."
            )
    return (second, first) if are_swapped(columns[first], columns[second], request) else (first, second)


def ways_to_name_columns(request: Request) -> str:
    """A glossary or a memory takes no options, so the way that always works comes first."""
    return (
        f"head them {request.source} and {request.target}, "
        "or give a corpus's column numbers, source first, as in --columns 1,2"
    )


def _repeats_a_cell(row: Row) -> bool:
    words = [cell.strip() for cell in row.cells if any(map(str.isalpha, cell))]
    return len(set(words)) < len(words)


def _is_list_of_names(columns: dict[int, Column], request: Request) -> bool:
    """Whether the first two columns are the same, and the rest lack a script and so can only be notes."""
    first, second, *_ = columns.values()
    return first == second and not all(
        any(detection.script_share(column, language) for column in columns.values())
        for language in (request.source, request.target)
    )


def column_at(rows: Sequence[Row], place: int) -> Column:
    """The cells of a column that are not empty."""
    return [cell for row in rows if place < len(row.cells) and (cell := row.cells[place].strip())]


def are_swapped(first: Column, second: Column, request: Request) -> bool:
    """Whether the evidence is clear that `first` is in the target language and `second` in the source's."""
    source, target = request.source, request.target
    if source.usual_script != target.usual_script:
        lead = sum(
            sign * (detection.script_share(first, language) - detection.script_share(second, language))
            for sign, language in ((1, source), (-1, target))
        )
        if abs(lead) > 0.2 or (source.usual_script and target.usual_script):
            return lead < -0.2
    if source.code == target.code or first == second or min(map(_letters, (first, second))) < _FEWEST_LETTERS:
        return False
    gains, doubts = [], []
    for language, expected, other in ((source, first, second), (target, second, first)):
        if detection.is_detectable(language):
            doubts.append(_doubt(other, language))
            gains.append(_doubt(expected, language) - doubts[-1])
    # In a made-up language one order still fits less badly, so the other order must also fit well.
    needed = _CLEAR_MARGIN * (2 if len(gains) == 2 else 3)
    return bool(gains) and min(gains) > 0 and sum(gains) > needed and max(doubts) < _CLEAR_MARGIN


def _text_columns(columns: dict[int, Column]) -> dict[int, Column]:
    """Set aside, for as long as two remain, columns that are sparse, bookkeeping or all alike."""
    height = max(map(len, columns.values()))
    tests: tuple[Callable[[Column], bool], ...] = (
        lambda column: len(column) * 2 <= height,
        lambda column: sum(bool(_BOOKKEEPING.fullmatch(cell[:200])) for cell in column) > len(column) * 0.8,
        lambda column: column in (list(map(str, range(n, n + len(column)))) for n in (0, 1)),
        lambda column: len(column) > 2 and len(set(column)) == 1,
    )
    for is_unlike_text in tests:
        rest = {place: column for place, column in columns.items() if not is_unlike_text(column)}
        columns = rest if len(rest) >= 2 else columns
    return columns


def _likeliest(columns: dict[int, Column], language: Language) -> list[int]:
    """The columns that could be in `language`."""
    places = [place for place in columns if detection.script_share(columns[place], language) > 0.4]
    places = places or list(columns)
    if len(places) == 1 or not detection.is_detectable(language):
        return places
    doubts = {place: _doubt(columns[place], language) for place in places}
    return [place for place in places if doubts[place] < min(doubts.values()) + _CLEAR_MARGIN]


def _doubt(column: Column, language: Language) -> float:
    return detection.doubt(" ".join(column), language)


def _letters(column: Column) -> int:
    return sum(map(str.isalpha, "".join(column)[:1000]))
