"""Pairs written so that reading them gives the same pairs."""

import json
import re
from collections.abc import Iterable, Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import zhuyi
from zhuyi.corpus.pairs import Pair, ReadOptions, Request, counted
from zhuyi.corpus.readers.locating import locate
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import atomic_file, write_atomically
from zhuyi.support.notices import notify, recording
from zhuyi.support.workbooks import add_text_sheet
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise

_FORMULA_STARTS = ("=", "+", "-", "@")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class InlineCode(NamedTuple):
    """A piece of a document's own markup, inside a sentence."""

    tag: str  # TMX's: bpt opens a pair, ept closes it, and ph stands alone
    number: int  # the same in both languages
    spelling: str
    text: str = ""  # what it reads as, if it stands for a word; unlike its spelling, that suits any format


class Unit(NamedTuple):
    """A pair for a memory."""

    source: tuple[str | InlineCode, ...]
    target: tuple[str | InlineCode, ...]
    context: tuple[str, ...] = ()

    @property
    def pair(self) -> Pair:
        source, target = (
            normalise("".join(part if isinstance(part, str) else part.text for part in side))
            for side in (self.source, self.target)
        )
        return Pair(source, target, 0)


def check_destination(path: Path, data: Path, source: Language, target: Language, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a place where the pairs of `data` should not be written."""
    if path.suffix.lower() not in (".tsv", ".txt", ".jsonl", ".xlsx"):
        raise ZhuyiError(
            f"Pairs are written as .tsv, .jsonl or .xlsx. Give -o a name like {path.stem or 'clean'}.tsv."
        )
    if path.exists():
        with recording(quietly=True):  # reading will say it again
            _check_replacing(path, locate(data, Request(source, target, ReadOptions())), overwrite)


def check_memory_destination(path: Path, inputs: Iterable[Path], *, overwrite: bool) -> None:
    if path.suffix.lower() not in (".tmx", ".tsv", ".jsonl", ".xlsx"):
        raise ZhuyiError(
            f"A memory is written as .tmx, .tsv, .jsonl or .xlsx. Give -o a name like {path.stem or 'a'}.tmx."
        )
    if path.exists():
        _check_replacing(path, filter(Path.exists, inputs), overwrite)


def _check_replacing(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    if any(path.samefile(file) for file in inputs):
        raise ZhuyiError(f"{path} is the input. Give -o another name.")
    if not overwrite:
        raise ZhuyiError(f"{path} exists. Give -o another name, or add --overwrite.")


def write_pairs(path: Path, pairs: Sequence[Pair], source: Language, target: Language) -> None:
    """Write normalised pairs, which hold no tabs or line breaks, in the format that the suffix names."""
    keys = (str(source), str(target)) if source != target else ("source", "target")
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write_atomically(path, _workbook(keys, pairs))
        return
    with atomic_file(path) as file:
        for pair in pairs:
            if suffix == ".jsonl":
                line = json.dumps({"translation": dict(zip(keys, pair, strict=False))}, ensure_ascii=False)
            else:
                line = f"{pair.source}\t{pair.target}"
            file.write(f"{line}\n".encode())
    # TSV cannot mark a cell as text, and other tools would train on the usual apostrophe.
    if suffix != ".jsonl" and (count := sum(map(_passes_for_formula, pairs))):
        notify(
            f"In {counted(count, 'pair')} a side begins with =, +, - or @, which a spreadsheet would run as "
            f"a formula. To open them in one, write {path.with_suffix('.xlsx')} instead."
        )


def write_memory(path: Path, units: Iterable[Unit], source: Language, target: Language) -> int:
    """Returns how many were written, which is each once. Only TMX holds their codes and contexts."""
    if path.suffix.lower() != ".tmx":
        pairs = list(dict.fromkeys(unit.pair for unit in units))
        write_pairs(path, pairs, source, target)
        return len(pairs)
    distinct = dict.fromkeys(units)
    with atomic_file(path) as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
            f'<header creationtool="Zhuyi" creationtoolversion="{zhuyi.__version__}" segtype="sentence" '
            f'o-tmf="Zhuyi" adminlang="en" srclang="{source}" datatype="unknown"/>\n<body>\n'.encode()
        )
        for unit in distinct:
            context = "".join(f'  <prop type="x-context">{_xml_text(name)}</prop>\n' for name in unit.context)
            variants = (
                f'  <tuv xml:lang="{language}"><seg>{"".join(map(_tmx_part, parts))}</seg></tuv>\n'
                for language, parts in ((source, unit.source), (target, unit.target))
            )
            file.write(f"<tu>\n{context}{''.join(variants)}</tu>\n".encode())
        file.write(b"</body>\n</tmx>\n")
    return len(distinct)


def _tmx_part(part: str | InlineCode) -> str:
    if isinstance(part, str):
        return _xml_text(part)
    names = {"bpt": "ix", "ept": "i", "ph": "x"}[part.tag]  # i joins a pair's ends, and x the two languages
    attributes = "".join(f' {name}="{part.number}"' for name in names)
    return f"<{part.tag}{attributes}>{_xml_text(part.text.strip() or part.spelling)}</{part.tag}>"


def _xml_text(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text), quote=False).replace("\r", "&#13;")


def _passes_for_formula(pair: Pair) -> bool:
    return any(text.lstrip('" ').startswith(_FORMULA_STARTS) for text in pair[:2])


def _workbook(headings: tuple[str, str], pairs: Sequence[Pair]) -> bytes:
    from xlsxwriter import Workbook

    rows = [headings, *((pair.source, pair.target) for pair in pairs)]
    with Workbook(content := BytesIO(), {"in_memory": True}) as workbook:
        add_text_sheet(workbook, None, rows, (70, 70), "Write these as .tsv.")
    return content.getvalue()
