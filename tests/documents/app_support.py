"""What the tests of app resources share."""

import random
import shutil
import subprocess

import pytest
from documents.stand_ins import HOSTILE

_SIGNS = [
    *"\"'\\@?#:=!&<>[]*.,-;/|>é中😀\u00a0\u3000",
    "]]>",
    "\\n",
    "\\u0041",
    ": ",
    " #",
    "  ",
    " ",
    "a",
    "no",
]


def awkward_texts(count=60):
    """What a model or a glossary might write. Each has a letter, and no white space at either end."""
    choose = random.Random(0).choices
    made = ["".join([*choose(_SIGNS, k=3), "x", *choose(_SIGNS, k=3)]).strip() for _ in range(count)]
    return [*HOSTILE, "no", "12", "@string/a", "?a", "50% a 20% b", *made]


def run(program, *arguments):
    """What a program prints. The test is skipped without it."""
    path = shutil.which(program) or shutil.which(program, path="/usr/lib/qt6/bin")
    if not path:
        pytest.skip(f"{program} is not installed")
    result = subprocess.run([path, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def numbered(texts):
    """Distinct source texts, and what a translator is to make of each."""
    return {f"Text {'a' * index}z": text for index, text in enumerate(texts)}
