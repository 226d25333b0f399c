"""Train the built-in model: python recipes/built-in/train.py DATA -o DIR [--cooling] [options of zhuyi train]

DATA is the folder that holds the files of corpora.tsv, and news/valid.tsv and tatoeba/valid.tsv.
README.md beside this file says how to stop, resume, extend and finish the run.
"""

import csv
import lzma
import os
import sys
import tomllib
from pathlib import Path

from zhuyi.support.caches import writable_cache
from zhuyi.support.files import write_atomically

HERE = Path(__file__).parent
VALIDATION = ("news/valid.tsv", "tatoeba/valid.tsv")


def count_pairs(path: Path) -> int:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        return sum(1 for _ in file)


def settings_for_going_on() -> list[str]:
    """With --init the network is given, and what fine-tuning would do more gently is done as before."""
    tables = tomllib.loads((HERE / "settings.toml").read_text("utf-8"))
    settings = {name: tables["network"][name] for name in ("dropout", "weights_dtype")}
    settings |= {
        "optimizer": "normuon",
        "relative_rate": False,
        "label_smoothing": 0.1,
        "softmax_samples": 500,
    }
    settings |= tables["data"] | tables["optimisation"]
    return [f"--set={name}={str(value).lower()}" for name, value in settings.items()]


def main(data: Path, options: list[str]) -> None:
    with (HERE / "corpora.tsv").open(encoding="utf-8") as file:
        corpora = list(csv.DictReader(file, delimiter="\t"))
    files = [data / corpus["file"] for corpus in corpora]
    # While a corpus of 1 pass is seen once, one of 2 passes is seen twice.
    column = "cooling passes" if "--cooling" in options else "passes"
    options = [option for option in options if option != "--cooling"]
    weights = [round(count_pairs(path) * float(c[column])) for path, c in zip(files, corpora, strict=True)]
    validation = writable_cache("built-in") / "valid.tsv"
    write_atomically(validation, b"".join((data / name).read_bytes() for name in VALIDATION))
    credits = [f"| {c['text and publisher']} | {c['licence']} | {c['translated by']} |" for c in corpora]
    about = (HERE / "about.md").read_text("utf-8") + "\n".join(credits)
    command = [sys.executable, "-m", "zhuyi", "train", *files, "--from", "en", "--to", "zh", "--both-ways"]
    command += ["--weights", ",".join(map(str, weights)), "--valid", validation, "--about", about]
    settings = settings_for_going_on() if "--init" in options else ["--config", HERE / "settings.toml"]
    os.execv(sys.executable, [*map(str, command + settings), *options])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
