"""From what a user types as DATA to one file of pairs, or two aligned files."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple

from zhuyi.corpus.pairs import ReadOptions, Request
from zhuyi.corpus.readers.labels import closeness, language_of_code
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import COMPRESSED_SUFFIXES, ZipArchive, decompressed, is_zip, peek
from zhuyi.support.files import PathLike
from zhuyi.support.notices import notify, recording
from zhuyi.text.encoding import can_rewind, iter_lines, open_binary, read_whole
from zhuyi.text.languages import Language

_PAIR_SUFFIXES = {
    *(".tsv", ".tab", ".csv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".ndjson", ".json"),
    *(".tmx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".po", ".mo"),
}
_NOT_DATA = re.compile(r"(?:^|/)(?:[._]|~\$|readme|licen[cs]e|copying)", re.IGNORECASE)


class Input(NamedTuple):
    """An open file, already decompressed."""

    name: str
    suffix: str  # lower case, and that of the content: .tsv for pairs.tsv.gz
    stream: BinaryIO
    encoding: str | None  # as the user named it

    def read(self) -> bytes:
        return read_whole(self.stream, name=self.name)

    def lines(self) -> Iterator[str]:
        return iter_lines(self.stream, name=self.name, encoding=self.encoding)


def open_inputs(data: Path, request: Request, stack: ExitStack) -> list[Input]:
    """One input, or the source's and the target's. `stack` closes them."""

    def opened(name: str, filename: str, stream: BinaryIO) -> Input:
        if not can_rewind(stack.enter_context(stream)):  # a named pipe, or a shell's <(command)
            stream = BytesIO(read_whole(stream, name=name))
        content = stack.enter_context(decompressed(stream, name=name))
        return Input(name, _suffix(filename), content, request.options.encoding)

    inputs = [opened(str(path), path.name, open_binary(path)) for path in locate(data, request)]
    if len(inputs) == 2 or not is_zip(peek(inputs[0].stream, 4)):
        return inputs
    archive = ZipArchive(inputs[0].stream, name=inputs[0].name)
    if {"[Content_Types].xml", "mimetype"} & set(archive.names):  # a workbook
        return inputs
    members = _choose(archive.names, archive.name, request)
    return [opened(f"{name} in {archive.name}", name, archive.open(name)) for name in members]


def locate(data: Path, request: Request) -> list[Path]:
    """The files on disk that `data` stands for."""
    try:
        return _locate(data, request)
    except OSError as error:
        raise ZhuyiError(f"Could not read {data}: {error.strerror}. Check the name.") from error


def files_under(folder: Path, request: Request) -> list[Path]:
    """The memories and glossaries in a folder and below it; none if it holds two aligned files."""
    if _aligned(_files_in(folder), request):
        return []
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and _suffix(path.name) in _PAIR_SUFFIXES | {".tbx"}
        and not _NOT_DATA.search(path.relative_to(folder).as_posix())
    ]


def holds_pairs(data: Path) -> bool:
    """By its name: a table, an archive or the prefix of two files, rather than a file of plain lines."""
    is_table = _suffix(data.name) in (_PAIR_SUFFIXES - {".txt"}) | {".zip"}
    return is_table or data.is_dir() or not data.exists()


def distinct_corpora(corpora: Iterable[PathLike], source: Language, target: Language) -> list[PathLike]:
    """Each corpus once, though `train.en` and `train.de` are two names for one."""
    request = Request(source, target, ReadOptions())
    by_files: dict[tuple[Path, ...], PathLike] = {}
    for data in corpora:
        with recording(quietly=True):  # reading will say it again
            files = locate(Path(data).expanduser(), request)
        by_files.setdefault(tuple(file.resolve() for file in files), data)
    return list(by_files.values())


def _locate(data: Path, request: Request) -> list[Path]:
    if data.exists() and not data.is_dir():
        return _with_partner(data, request)
    if data.name.endswith(".") and not data.is_dir():  # as a shell completes it
        data = data.with_name(data.name[:-1])
    siblings = [name for name in _files_in(data.parent) if re.match(re.escape(data.name) + r"[._-]", name)]
    couples = _aligned(siblings, request)
    if data.name in couples:
        return [data.parent / name for name in couples[data.name]]
    if data.is_dir():
        return [data / name for name in _choose(_files_in(data), str(data), request)]
    # train also stands for train.en-de.en with train.en-de.de, or for train.tsv.
    source, target = request.source.code, request.target.code
    for stem in sorted({f"{data.name}.{source}-{target}", f"{data.name}.{target}-{source}"} & couples.keys()):
        return [data.parent / name for name in couples[stem]]
    tables = [name for name in siblings if _uncompressed(name)[len(data.name) :].lower() in _PAIR_SUFFIXES]
    if len(tables) == 1:
        return [data.parent / tables[0]]
    found = f" Files that begin so: {_listed(siblings)}." if siblings else ""
    raise ZhuyiError(
        f"{data} does not exist, and neither does the pair {data}.{source} and {data}.{target}.{found} "
        "Check the name, --from and --to."
    )


def _with_partner(file: Path, request: Request) -> list[Path]:
    """`train.en` stands for itself and `train.de`, unless it is a table."""
    if not file.is_file() or not any(_stems(file.name, *side) for side in _sides(request)):
        return [file]
    for couple in _aligned(_files_in(file.parent), request).values():
        if file.name in couple and not _has_tabs(file):
            paths = [file.parent / name for name in couple]
            notify(f"Reading {paths[0]} and {paths[1]} as aligned files.")
            return paths
    return [file]


def _has_tabs(file: Path) -> bool:
    with open_binary(file) as stream:
        start = decompressed(stream, name=str(file)).read(1 << 14)
    return start.count(b"\t") > start.count(b"\n") / 2


def _choose(names: list[str], container: str, request: Request) -> list[str]:
    """The pairs among the files of a folder or an archive."""
    names = [name for name in names if not _NOT_DATA.search(name)]
    tables = [[name] for name in names if len(names) == 1 or _suffix(name) in _PAIR_SUFFIXES]
    choices = list(_aligned(names, request).values()) or tables
    if len(choices) == 1:
        return list(choices[0])
    problem = "several corpora" if choices else f"no {request.source.name}-{request.target.name} pairs"
    raise ZhuyiError(
        f"{container} holds {problem} (its files: {_listed(names) or 'none'}). "
        "Name one file, or the prefix of two aligned files; unpack an archive first."
    )


def _sides(request: Request) -> list[tuple[Language, tuple[str, ...]]]:
    return [(request.source, ("src", "source")), (request.target, ("tgt", "trg", "target"))]


def _aligned(names: Iterable[str], request: Request) -> dict[str, tuple[str, str]]:
    """Each prefix that has a file for both languages, with the two files."""
    sources: dict[str, list[tuple[int, str]]] = {}
    targets: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        for found, side in zip((sources, targets), _sides(request), strict=True):
            for stem, score in _stems(name, *side).items():
                found.setdefault(stem, []).append((score, name))
    couples = {}
    for stem in sorted(sources.keys() & targets.keys()):
        # The closest languages; then the shortest names, so a plain file before its compressed copy.
        ranked = [(-a - b, len(x + y), x, y) for a, x in sources[stem] for b, y in targets[stem] if x != y]
        if ranked:
            couples[stem] = min(ranked)[2:]
    return couples


def _stems(name: str, language: Language, roles: tuple[str, ...]) -> dict[str, int]:
    """The prefixes under which `name` is the file for `language`, and how well its suffix fits."""
    name = _uncompressed(name).removesuffix(".txt")
    stems = {}
    for boundary in re.finditer(r"^|[._/-]", name):
        label = name[boundary.end() :]
        if score := 2 * closeness(language_of_code(label), language) or int(label in roles):
            stems[name[: boundary.start()]] = score
    return stems


def _files_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if path.is_file()) if folder.is_dir() else []


def _uncompressed(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(COMPRESSED_SUFFIXES) else name


def _suffix(name: str) -> str:
    return PurePosixPath(_uncompressed(name)).suffix.lower()


def _listed(names: list[str]) -> str:
    return ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
