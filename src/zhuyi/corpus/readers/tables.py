"""From the rows of any table to pairs: title rows, the header, and the two columns that matter."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from zhuyi.corpus.pairs import Pair, Request, Row, name_lines
from zhuyi.corpus.readers.columns import are_swapped, choose_columns, column_at, ways_to_name_columns
from zhuyi.corpus.readers.labels import Label, closeness, closest_two, is_generic_heading, read_heading
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import notify
from zhuyi.text.detection import script_share

_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 20


def pairs_from_rows(
    rows: Iterable[Row], request: Request, name: str, keys: Sequence[str] = ()
) -> Iterator[Pair]:
    """`keys` are the headings of a format that keeps them apart from its rows."""
    rows = iter(rows)
    head = list(islice(rows, _SAMPLE_ROWS))
    header = Row(list(keys), 0) if keys else find_header(head, request)
    start = 0 if keys else head.index(header) + 1 if header else _count_titles(head)
    titles = [row.line for row in head[:start] if row is not header and _filled(row)]
    if titles:
        notify(f"{name}: skipped a title on {name_lines(titles)}.")
    body = head[start:]
    if header and not keys:
        # Bilingual sheets often say it twice: English, Chinese above 英文, 中文.
        if body and _are_headings(body[0], _labels(body[0], request), request):
            notify(f"{name}: {name_lines([header.line, body.pop(0).line])} are headers.")
        else:
            notify(f"{name}: line {header.line} is a header.")
    source, target = _columns(header, body, request, name)
    if not request.options.columns and ((source, target) != (0, 1) or any(_filled(row) > 2 for row in body)):
        notify(
            f"{name}: took {request.source.name} from column {source + 1} and {request.target.name} from "
            f"column {target + 1}."
            + ("" if header else f" To choose others, {ways_to_name_columns(request)}.")
        )
    _refuse_lost_text(body, (source, target), name)
    if header is None and _first_row_stands_out(body, (source, target), request):
        notify(
            f"{name}: line {body[0].line} was read as a pair. If it is a header, call its columns "
            f"{request.source} and {request.target}."
        )
    widths = Counter(len(row.cells) for row in ([header] if header else body) if len(row.cells) > 1)
    width = max(source + 1, target + 1, *(width for width, _ in widths.most_common(1)))
    yield from _pick(chain(body, rows), (source, target), width, header, request, name)


def find_header(head: Sequence[Row], request: Request) -> Row | None:
    """The row that names the columns. One heading is not enough: `source, Quelle` is a glossary entry."""
    named = {part.casefold() for part in _column_names(request) if not part.isdigit()}
    full_rows = 0
    for row in head[:_MOST_TITLE_ROWS]:
        if named and named <= {cell.strip().casefold() for cell in row.cells}:
            return row
        labels = _labels(row, request)
        if closest_two([label and label.language for label in labels], request.source, request.target):
            return row
        if not full_rows and (
            _are_headings(row, labels, request)
            or _are_generic_headings(row, labels)
            or _heads_numbers(row, head)
        ):
            return row
        full_rows += (
            _filled(row) > 1 and not row.cells[0].rstrip().endswith((":", "：")) and _is_row(row, head)
        )
        if full_rows > 3:
            break
    return None


def _is_row(row: Row, head: Sequence[Row]) -> bool:
    """False for a title that happens to contain the separator, which a comment mark or a gap gives away."""
    following = head[head.index(row) + 1 :][:1]
    return not row.cells[0].startswith("#") and all(map(_filled, following))


def _labels(row: Row, request: Request) -> list[Label | None]:
    return [read_heading(cell, request.source, request.target) for cell in row.cells[:200]]


def _are_headings(row: Row, labels: list[Label | None], request: Request) -> bool:
    found = [(label, cell.strip()) for label, cell in zip(labels, row.cells, strict=False) if label]
    if sum(label == Label() for label, _ in found) > 1:  # numbered: sentence1, sentence2
        return len({cell[-1] for _, cell in found}) > 1
    # Short words pass for codes ("it", "es"), so a code counts only beside one of the languages asked for.
    wanted = any(
        closeness(label.language, side) for label, _ in found for side in (request.source, request.target)
    )
    meanings = {
        label.language.code if label.language else label.role
        for label, cell in found
        if wanted or not label.language or len(cell) > 2
    }
    return len(meanings - {""}) > 1


def _are_generic_headings(row: Row, labels: list[Label | None]) -> bool:
    """`Word, Meaning` or `from, to`; but `word, 单词` and `text, Text` are a glossary's entries."""
    cells = {cell.strip().casefold(): label for cell, label in zip(row.cells, labels, strict=False)}
    cells.pop("", None)
    generic = set(filter(is_generic_heading, cells))
    # Short words pass for language codes.
    labelled = {cell for cell, label in cells.items() if label and (len(cell) > 3 or not cell.isascii())}
    is_one_script = len(set(map(str.isascii, cells))) == 1
    return bool(generic) and len(cells) > 1 and is_one_script and generic | labelled == cells.keys()


def _heads_numbers(row: Row, head: Sequence[Row]) -> bool:
    """Whether `row` has a word where the rows below it are numbered from 1."""
    below = column_at(head[head.index(row) + 1 :], 0)
    is_numbered = len(below) > 1 and below == [str(number) for number in range(1, len(below) + 1)]
    return is_numbered and _filled(row) > 2 and not row.cells[0].strip().isdigit()


def _first_row_stands_out(body: Sequence[Row], places: tuple[int, int], request: Request) -> bool:
    """Whether it alone has different words in one script, where every other row has two scripts."""

    def has_one_script(row: Row) -> bool:
        cells = {row.cells[place] for place in places if place < len(row.cells)}
        return len(cells) == 2 and any(
            all(script_share([cell], language) == 1 for cell in cells)
            for language in (request.source, request.target)
        )

    if request.source.usual_script == request.target.usual_script:
        return False
    return len(body) > 1 and has_one_script(body[0]) and not any(map(has_one_script, body[1:]))


def _refuse_lost_text(body: Sequence[Row], places: tuple[int, int], name: str) -> None:
    """Excel's plain CSV writes a ? for each character that the system's code page lacks."""
    for place in places:
        cells = column_at(body, place)
        if sum("??" in cell and not any(map(str.isalpha, cell)) for cell in cells) * 2 >= len(cells) > 0:
            raise ZhuyiError(
                f"{name} has question marks in place of the text in column {place + 1}, which was lost when "
                'the file was saved. Save it again as "CSV UTF-8" or .xlsx.'
            )


def _count_titles(head: Sequence[Row]) -> int:
    """With no header, a title is a lone cell. One with an empty cell beside it needs a gap after it too."""
    lone = next((place for place, row in enumerate(head) if _filled(row) > 1), 0)
    count = 0
    for place, row in enumerate(head[: min(lone, _MOST_TITLE_ROWS)]):
        if len(row.cells) < 2 or (place and not _filled(row)):
            count = place + 1
    return count


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _column_names(request: Request) -> list[str]:
    return [part.strip() for part in re.split("[,，]", request.options.columns or "") if part.strip()]


def _columns(header: Row | None, body: list[Row], request: Request, name: str) -> tuple[int, int]:
    if request.options.columns:
        return _named_columns(header, body, request, name)
    if header is None:
        return choose_columns(body, request, name)
    labels = [label or Label() for label in _labels(header, request)]
    matches = closest_two([label.language for label in labels], request.source, request.target)
    # Between `English` and `English text 2`, the plainer heading.
    lengths = [sum(len(header.cells[place].strip()) for place in places) for places in matches]
    matches = [places for places, length in zip(matches, lengths, strict=True) if length == min(lengths)]
    if len({frozenset(places) for places in matches}) > 1:
        raise _unclear(header, request, name, "more than one column for")
    if matches:
        return matches[0]
    return _columns_by_role(header, labels, body, request, name)


def _columns_by_role(
    header: Row, labels: list[Label], body: list[Row], request: Request, name: str
) -> tuple[int, int]:
    """For a header that does not name both languages."""
    sides = (request.source, request.target)
    foreign = {
        place
        for place, label in enumerate(labels)
        if label.language and not any(closeness(label.language, side) for side in sides)
    }
    source, target = (
        [place for place, label in enumerate(labels) if closeness(label.language, side)] for side in sides
    )
    roles = [
        [place for place, label in enumerate(labels) if label.role == role and not label.language]
        for role in ("source", "target")
    ]
    if source or target:  # one language is named, and the other column is "translation" or the like
        rest = [*roles[1], *roles[0]] or [
            place for place in range(len(labels)) if place not in {*foreign, *source, *target}
        ]
        if rest and (any(roles) or len(rest) == 1):
            return (source or rest)[0], (target if not source else rest)[0]
    elif all(roles):
        first, second = roles[0][0], roles[1][0]
        swapped = are_swapped(column_at(body, first), column_at(body, second), request)
        return (second, first) if swapped else (first, second)
    # Id, No and To are languages' codes too.
    named = (place for place in foreign if not is_generic_heading(header.cells[place]))
    if any(not "".join(column_at(body, place)).isdigit() for place in named):
        raise _unclear(header, request, name, "no column for")
    return choose_columns(body, request, name)


def _unclear(header: Row, request: Request, name: str, problem: str) -> ZhuyiError:
    return ZhuyiError(
        f"{name} has {problem} {request.source.name} or {request.target.name}: its headings are "
        f"{', '.join(filter(None, header.cells[:20]))}. Check --from and --to; or, to choose two, "
        f"{ways_to_name_columns(request)}."
    )


def _named_columns(header: Row | None, body: list[Row], request: Request, name: str) -> tuple[int, int]:
    headings = [cell.strip().casefold() for cell in header.cells] if header else []
    width = max([len(headings), *(len(row.cells) for row in body)])
    places = []
    for part in _column_names(request):
        if part.isdecimal() and len(part) < 6 and 1 <= int(part) <= width:
            places.append(int(part) - 1)
        elif part.casefold() in headings:
            places.append(headings.index(part.casefold()))
        else:
            raise ZhuyiError(
                f"{name} has no column {part!r}. Give --columns two headings, or numbers from 1 to {width}."
            )
    if len(places) != 2 or places[0] == places[1]:
        raise ZhuyiError("--columns takes two different columns, source first, as in --columns 2,3.")
    return places[0], places[1]


def _pick(
    rows: Iterable[Row], places: tuple[int, int], width: int, header: Row | None, request: Request, name: str
) -> Iterator[Pair]:
    source, target = places
    headings = header.cells if header and header.line else None
    remarks: dict[str, list[int]] = {}
    for cells, line in rows:
        if not cells:
            continue
        if cells == headings or (len(cells) == 1 and cells[0].startswith(("#", "```"))):
            remarks.setdefault("skipped a comment or a repeated header", []).append(line)
            continue
        if len(cells) <= max(places):
            remarks.setdefault("a cell is missing", []).append(line)
            cells = cells + [""] * width
        elif len(cells) > width and any(cells[width:]):
            remarks.setdefault("ignored more cells than the other rows have", []).append(line)
        # Joining files leaves each one's byte order mark at the start of a line.
        yield Pair(cells[source].lstrip("\ufeff").strip(), cells[target].lstrip("\ufeff").strip(), line)
    for remark, lines in remarks.items():
        notify(f"{name}: {remark} on {name_lines(lines)}.")
