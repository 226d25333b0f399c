"""Pairs written so that reading them gives the same pairs."""

import json
from collections.abc import Sequence
from pathlib import Path

from zhuyi.corpus.pairs import Pair, ReadOptions, Request
from zhuyi.corpus.readers.locating import locate
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import atomic_file
from zhuyi.support.notices import recording
from zhuyi.text.languages import Language


def check_destination(path: Path, data: Path, source: Language, target: Language, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a place where the pairs of `data` should not be written."""
    if path.suffix.lower() not in (".tsv", ".txt", ".jsonl"):
        raise ZhuyiError(
            f"Pairs are written as .tsv or .jsonl. Give -o a name like {path.stem or 'clean'}.tsv."
        )
    if not path.exists():
        return
    with recording(quietly=True):  # reading will say it again
        inputs = locate(data, Request(source, target, ReadOptions()))
    if any(path.samefile(file) for file in inputs):
        raise ZhuyiError(f"{path} is the input. Give -o another name.")
    if not overwrite:
        raise ZhuyiError(f"{path} exists. Give -o another name, or add --overwrite.")


def write_pairs(path: Path, pairs: Sequence[Pair], source: Language, target: Language) -> None:
    """Write normalised pairs, which hold no tabs or line breaks, in the format that the suffix names."""
    keys = (str(source), str(target)) if source != target else ("source", "target")
    with atomic_file(path) as file:
        for pair in pairs:
            if path.suffix.lower() == ".jsonl":
                line = json.dumps({"translation": dict(zip(keys, pair, strict=False))}, ensure_ascii=False)
            else:
                line = f"{pair.source}\t{pair.target}"
            file.write(f"{line}\n".encode())
