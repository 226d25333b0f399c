"""Pairs from any corpus, glossary or translation memory. docs/corpora.md lists the formats."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

from zhuyi.corpus.pairs import Pair, ReadOptions, Request, Row, counted
from zhuyi.corpus.readers.delimited import read_rows
from zhuyi.corpus.readers.locating import Input, open_inputs
from zhuyi.corpus.readers.records import is_json_line, read_json, read_json_lines
from zhuyi.corpus.readers.sheets import read_sheet_rows
from zhuyi.corpus.readers.tables import pairs_from_rows
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import is_zip, peek
from zhuyi.support import limits
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify
from zhuyi.text.encoding import decode
from zhuyi.text.languages import Language

_FORMAT_OF_SUFFIX = {
    ".tmx": "tmx",
    ".json": "json",
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff"), "xliff"),
    **dict.fromkeys((".po", ".pot", ".mo"), "gettext"),
    **dict.fromkeys((".jsonl", ".ndjson"), "json lines"),
}
_XML_ROOT = re.compile(r"\s*(?:<[?!][^>]*>\s*)*+<(?:\w+:)?(\w+)")
_DETECT_EVERYTHING = ReadOptions()
TABLES = ("text table", "spreadsheet")


def read_pairs(
    data: PathLike,
    source: Language,
    target: Language,
    *,
    options: ReadOptions = _DETECT_EVERYTHING,
) -> Iterator[Pair]:
    """Yield every pair of `data`, a file or the prefix of two aligned files; empty and repeated ones too.

    Whatever was guessed or skipped is a notice.
    """
    request = Request(source, target, options)
    with ExitStack() as stack:
        inputs = open_inputs(Path(data).expanduser(), request, stack)
        kind = format_of(inputs)
        _report_unused_options(kind, inputs[0].name, request)
        pairs = iter(read_inputs(inputs, kind, request))
        first = next(pairs, None)
        if first is None:
            raise ZhuyiError(f"{data} holds no pairs. Check that this is the right file.")
        yield first
        yield from pairs


def format_of(inputs: list[Input]) -> str:
    """By content where that is unmistakable, since files get renamed; otherwise by suffix."""
    if len(inputs) == 2:
        return "aligned files"
    file = inputs[0]
    start = peek(file.stream, 1 << 14)
    if is_zip(start) or start.startswith(b"\xd0\xcf\x11\xe0"):
        return "spreadsheet"
    if start.startswith((b"\xde\x12\x04\x95", b"\x95\x04\x12\xde")):
        return "gettext"
    text = start.replace(b"\0", b"").decode("ascii", "ignore").lstrip()  # the ASCII of any encoding
    root = _XML_ROOT.match(text)
    if root and root[1] in ("tmx", "xliff"):
        return root[1]
    if root and root[1] in ("martif", "tbx"):
        return "tbx"
    if root and text.startswith("<?xml"):
        raise ZhuyiError(f"{file.name} is XML, but neither TMX nor XLIFF. Export it as one of those, or CSV.")
    if _FORMAT_OF_SUFFIX.get(file.suffix) == "json lines" and re.match(r"\[\s*{", text):
        return "json"
    if file.suffix in _FORMAT_OF_SUFFIX:
        return _FORMAT_OF_SUFFIX[file.suffix]
    if re.search(r'^msgid ".*^msgstr', text, re.MULTILINE | re.DOTALL):
        return "gettext"
    return "json lines" if text.startswith('{"') and is_json_line(text.partition("\n")[0]) else "text table"


def _report_unused_options(kind: str, name: str, request: Request) -> None:
    applies = {
        "encoding": kind != "spreadsheet",
        "columns": kind in ("text table", "spreadsheet", "json", "json lines"),
        "separator": kind == "text table",
        "sheet": kind == "spreadsheet",
    }
    for option, applicable in applies.items():
        if getattr(request.options, option) and not applicable:
            notify(f"--{option} does not apply to {name}.")


def rows_of(file: Input, kind: str, request: Request) -> Iterable[Row]:
    if kind == "spreadsheet":
        return read_sheet_rows(file.read(), request, file.name)
    return read_rows(file.lines(), name=file.name, suffix=file.suffix, separator=request.options.separator)


def read_inputs(inputs: list[Input], kind: str, request: Request) -> Iterable[Pair]:
    if kind == "aligned files":
        return _read_aligned(inputs)
    file, name = inputs[0], inputs[0].name
    if kind in TABLES:
        return pairs_from_rows(rows_of(file, kind, request), request, name)
    if kind == "tbx":
        raise ZhuyiError(f"{name} is TBX, which holds terms and no sentences. Give it as --glossary.")
    if kind == "json lines":
        return read_json_lines(file.lines(), request, name)
    if kind == "json":
        return read_json(decode(file.read(), name=name, encoding=file.encoding).text, request, name)
    # Imported here so that reading a glossary table does not load the XML parser.
    from zhuyi.corpus.readers.memories import read_gettext, read_tmx, read_xliff

    if kind == "tmx":
        return read_tmx(file, request)
    with limits.counting(name, "Split it, or export it as TMX, which can be of any size."):
        return (read_xliff if kind == "xliff" else read_gettext)(file, request)


def _read_aligned(files: list[Input]) -> Iterator[Pair]:
    shared = surplus = 0
    surplus_is_blank, longer = True, 0
    for source, target in zip_longest(*(file.lines() for file in files)):
        if source is not None and target is not None:
            shared += 1
            yield Pair(source.rstrip("\r\n"), target.rstrip("\r\n"), shared)
        else:
            surplus, longer = surplus + 1, int(source is None)
            surplus_is_blank &= not (source or target).strip()
    if not surplus_is_blank:
        counts = [counted(shared + surplus * (side == longer), "line") for side in (0, 1)]
        raise ZhuyiError(
            f"{files[0].name} has {counts[0]} but {files[1].name} has {counts[1]}. Aligned files need one "
            "line each for every pair: look for a line that was lost or broken in two."
        )
    if surplus:
        notify(f"{files[longer].name}: ignored {counted(surplus, 'blank line')} at the end.")
