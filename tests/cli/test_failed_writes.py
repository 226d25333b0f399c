"""Every command that writes is stopped at each of its writes, and leaves the old result or the new, whole.

The writes are found through Python's audit events, so a new one is covered without being listed here.
"""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
import torch  # noqa: F401 (once it is loaded, models are converted in this process, where writes are seen)
from corpus.mock_corpora import mock_corpora
from models.checkpoints import save_marian
from models.store.conftest import hub  # noqa: F401
from support import COMMAND, TINY_OPTIONS, TOY_MODEL, toy_pairs, write_pairs

from zhuyi.cli import make_app
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder, holds_model
from zhuyi.models.store.catalogue import installed_paths
from zhuyi.training.results.checkpoint import CHECKPOINT_FILE


def tree(folder):
    """Each path in it, with a file's bytes."""
    return {path: path.read_bytes() if path.is_file() else None for path in sorted(Path(folder).rglob("*"))}


def files():
    """Those in `out`, each on its own. A text's journal is there to be resumed, and is no result."""
    found = tree("out").items()
    return {path: data for path, data in found if data is not None and not _is_scaffolding(path)}


def _is_scaffolding(path):
    return path.suffix == ".partial" or any(part.startswith(".") for part in path.parts)


def folder():
    return {"out": files() or None}


def installed():
    return {path.name: tree(path) for path in installed_paths()}


def trained():
    if not holds_model(Path("out")):
        return {}
    model = ModelFolder("out")
    model.weights()  # checks them against the settings and their hash
    return {"out": (model.weights_hash(), model.source_tokenizer.model, model.target_tokenizer.pieces)}


class Case(NamedTuple):
    command: str
    results: Callable[[], dict]
    before: str = ""  # a command that makes the old result
    again: str = ""  # how a user goes on, if not with the same command
    resume: str = ""  # the same, given a checkpoint. A whole model from the middle of such a run will do


TOY = "--from qaa --to qab"
TRANSLATE = "translate -m toy --overwrite"
TRAIN = f"train pairs.tsv {TOY} -o out --steps 1 --device cpu --threads 1 {' '.join(TINY_OPTIONS)}"
CASES = {
    "translate text": Case(f"{TRANSLATE} -o out/a.txt cat.", files),
    "translate a file": Case(
        f"{TRANSLATE} -i in/a.txt -o out/a.txt", files, f"{TRANSLATE} -o out/a.txt dog."
    ),
    "translate a folder": Case(f"{TRANSLATE} -i in -o out", files, f"{TRANSLATE} -o out/b.md dog."),
    "inspect": Case(
        "inspect cat. -m toy -o out/a.html --overwrite", files, "inspect dog. -m toy -o out/a.html"
    ),
    "data check": Case(
        f"data check pairs.tsv {TOY} -o out/a.tsv --overwrite", files, f"{TRANSLATE} -o out/a.tsv dog."
    ),
    "data align": Case(
        f"data align in/a.txt other.txt {TOY} -o out/a.tmx --overwrite",
        files,
        f"data align other.txt in/a.txt {TOY} -o out/a.tmx",
    ),
    "data get": Case("data get Multi30k --from en --to de -o out", files),
    "models pull": Case("models pull someone/tiny", installed),
    "models pull a folder": Case("models pull toy", installed),
    "models remove": Case("models remove toy", installed, "models pull toy", "models pull toy --name other"),
    "models export": Case("models export toy --format ctranslate2 -o out", folder),
    "models export, transformers": Case(
        "models export tiny --format huggingface -o out", folder, "models pull someone/tiny"
    ),
    "train": Case(TRAIN, trained, again=f"{TRAIN} --overwrite", resume=f"{TRAIN} --resume"),
    "train --resume": Case(
        f"{TRAIN} --steps 2 --resume", trained, TRAIN, resume=f"{TRAIN} --steps 2 --resume"
    ),
    "train --overwrite": Case(f"{TRAIN} --overwrite", trained, f"{TRAIN} --set d_ff=8"),
}

_watchers = []  # an audit hook cannot be removed, so it is idle while this is empty


def _audit(event, arguments):
    if not _watchers or event not in ("open", "os.fsync", "os.mkdir", "os.rename", "os.remove", "os.rmdir"):
        return
    watcher = _watchers.pop()  # its own writes are not watched
    try:
        if _changes_something(event, *arguments):
            watcher(event, *arguments)
    finally:
        _watchers.append(watcher)


def _changes_something(event, path, *more):
    if event == "os.fsync":
        return True
    if isinstance(path, int) or str(path).endswith("lock"):  # a lock holds no data
        return False
    path = Path(path).absolute()
    if not path.is_relative_to(Path.cwd()):
        return False
    if event == "open":
        return more[0] is not None and more[1] & (os.O_WRONLY | os.O_RDWR) and not path.is_dir()
    if event == "os.mkdir":
        return path.parent.exists() and not path.exists()
    return path.exists() or more[-1] != -1  # rmtree gives names relative to an open folder


sys.addaudithook(_audit)


def run(command, watcher=None):
    """Whether it claimed to have succeeded. A failure must come as a message for the user."""
    _watchers[:] = filter(None, [watcher])
    try:
        return not make_app(command.split()[0])(command.split(), standalone_mode=False)
    except ZhuyiError as error:
        print(error)
        return False
    finally:
        _watchers.clear()


def restore(state):
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path, data in state.items():
        path.mkdir() if data is None else path.write_bytes(data)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The inputs and ZHUYI_HOME, in the working folder. The mock hub asks for this."""
    (tmp_path / "work" / "in").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("ZHUYI_HOME", str(Path("home").absolute()))
    shutil.copytree(TOY_MODEL, "toy", ignore=shutil.ignore_patterns("training"))
    write_pairs(Path("pairs.tsv"), toy_pairs(30))
    Path("in/a.txt").write_text("red cat.\nold dog.\n")
    Path("other.txt").write_text("tac der.\ngod dlo.\n")
    Path("in/b.md").write_text("# blue fish.\n")
    Path("in/c.po").write_text('msgid "old tree."\nmsgstr ""\n')
    # A full disk shows when the data is flushed, for which Python has no event.
    monkeypatch.setattr(os, "fsync", lambda descriptor: sys.audit("os.fsync", descriptor))


def watched(command):
    """Its writes, and each state of the disk that killing it could leave."""
    writes, states = [], []

    def look(event, path, *more):
        writes.append((event, path))
        states.append(tree("."))
        if event == "open" and more[1] & (
            os.O_TRUNC | os.O_EXCL
        ):  # or it is killed with the file still empty
            states.append(states[-1] | {Path(os.path.relpath(path)): b""})

    assert run(command, look)
    return writes, states


def failing_at(number):
    count = itertools.count()

    def fail(event, path, *_):
        if next(count) == number:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    return fail


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_old_result_or_the_new_is_left_whole(case, hub, tmp_path, monkeypatch):  # noqa: F811
    def left_whole():
        left = case.results()
        for name in old.keys() | new.keys() | left.keys():
            assert left.get(name) in (old.get(name), new.get(name)) or (case.resume and name in left)
        return left

    if "someone/tiny" in case.command + case.before:
        save_marian(hub.folders.setdefault("someone/tiny", tmp_path / "tiny"))
    with mock_corpora(monkeypatch):
        assert not case.before or run(case.before)
        start, old = tree("."), case.results()
        writes, killed = watched(case.command)
        new = case.results()
        assert writes and new != old

        for number, (event, path) in enumerate(writes):
            if event in ("os.remove", "os.rmdir") and len(Path(path).parts) == 1:
                continue  # within rmtree, which goes on regardless
            print(f"Failing at {event} {path}")
            restore(start)
            succeeded = run(case.command, failing_at(number))
            assert left_whole() == new or not succeeded

        gone_on_from = set()
        for number, state in enumerate(killed):
            print(f"Killed in state {number}")
            restore(state)
            visible = frozenset(item for item in state.items() if ".zhuyi." not in str(item[0]))
            has_leftovers = len(visible) < len(state)
            if (left_whole() != new or case.again or case.resume) and (
                visible,
                has_leftovers,
            ) not in gone_on_from:
                gone_on_from.add((visible, has_leftovers))
                can_resume = case.resume and Path("out", CHECKPOINT_FILE).exists()
                assert run(case.resume if can_resume else case.again or case.command)
                assert new.items() <= case.results().items()
                assert not [path for path, data in tree(".").items() if data and ".partial" in str(path)]


def test_a_converter_that_cannot_write_is_explained_though_it_is_another_process(home):
    resource = pytest.importorskip("resource")
    result = subprocess.run(
        [*COMMAND, *CASES["models export"].command.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.stderr.startswith(f"Error: Could not write {Path.cwd() / 'out'}: File too large. Check")
    assert {path.name for path in Path().iterdir()} == {"in", "other.txt", "pairs.tsv", "toy"}


@pytest.mark.parametrize("name", ["a.txt", "b.md"])
def test_a_correction_outlives_a_rerun_that_is_stopped_at_any_write(home, name):
    source, output = Path("in", name), Path("out", name)
    command = f"{TRANSLATE} -i {source} -o {output}"
    source.write_text("red cat.\n\nold dog.\n")
    assert run(command)
    output.write_text("Mine.\n" + output.read_text().partition("\n")[2])
    source.write_text("old dog.\n\nblue fish.\n\nred cat.\n")
    start = tree(".")
    writes, states = watched(command)
    new = output.read_text()
    assert new.split("\n\n")[2:] == ["Mine.\n"]
    for number in range(len(writes)):
        restore(start)
        run(command, failing_at(number))
        states.append(tree("."))
    for state in states:
        restore(state)
        assert run(command)
        assert output.read_text() == new
