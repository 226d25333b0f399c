"""Timing whole processes, and the peer that the process benchmarks share. For Linux and macOS."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ZHUYI = [sys.executable, "-m", "zhuyi"]

# The least that translates lines of English with the built-in model: no splitting, protection or checks.
_BARE = """
import sys, ctranslate2, sentencepiece
folder, threads = sys.argv[1], int(sys.argv[2])
pieces = sentencepiece.SentencePieceProcessor(f"{folder}/source.spm")
lines = sys.stdin.read().splitlines()
sources = [["<2zh-Hans>", *line] for line in pieces.encode(lines, out_type=str)]
translator = ctranslate2.Translator(folder, inter_threads=threads, intra_threads=1)
for result in translator.translate_batch(sources, beam_size=4, max_batch_size=32):
    print(pieces.decode(result.hypotheses[0]))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of resident memory


def measure(command: list[str], stdin: Path | None = None) -> Cost:
    with (stdin or Path(os.devnull)).open("rb") as source:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def export(folder: str, model: str = "builtin") -> None:
    """The model, for CTranslate2 alone."""
    measure(
        [
            *ZHUYI,
            "models",
            "export",
            model,
            "--format",
            "ctranslate2",
            "--precision",
            "int8",
            "-o",
            folder,
        ]
    )


def bare_command(scratch: Path, threads: int) -> list[str]:
    folder = str(scratch / "exported")
    export(folder)
    return [sys.executable, "-c", _BARE, folder, str(threads)]
