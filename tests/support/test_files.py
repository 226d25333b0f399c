import errno
import threading
from pathlib import Path

import pytest

from zhuyi.support.files import CannotWrite, atomic_file, atomic_folder, write_atomically
from zhuyi.support.notices import listening


@pytest.fixture
def scanner(monkeypatch):
    """Renaming fails as it does on Windows, until as many seconds have been slept as the list holds."""
    seconds, replace = [0], Path.replace

    def held(source, destination):
        if seconds[0] > 0:
            error = PermissionError(errno.EACCES, "The file is being used by another process")
            error.winerror = 32
            raise error
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr("time.sleep", lambda pause: seconds.append(seconds.pop() - pause))
    return seconds


def test_a_rename_outwaits_a_scanner_but_not_an_editor(tmp_path, scanner):
    scanner[0] = 3
    with atomic_folder(tmp_path / "folder") as folder:
        write_atomically(folder / "a", "old")
        scanner[0] = 3
    scanner[0] = 3600
    with pytest.raises(CannotWrite, match="Close any program that has it open"):
        write_atomically(tmp_path / "folder" / "a", "new")
    assert {path.name: path.read_text() for path in (tmp_path / "folder").iterdir()} == {"a": "old"}


def test_a_second_writer_waits_for_the_first(tmp_path):
    path, waits = tmp_path / "a", threading.Event()

    def write_second():
        with listening(lambda note: waits.set()):
            write_atomically(path, "second")

    with atomic_file(path) as file:
        (second := threading.Thread(target=write_second)).start()
        assert waits.wait(60)
        file.write(b"first")
    second.join()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "second"}


def test_a_new_folder_sweeps_away_what_the_dead_left_and_spares_the_living(tmp_path):
    (tmp_path / ".dead.zhuyi.partial" / "inner").mkdir(parents=True)
    (tmp_path / ".notes.partial").touch()
    with atomic_folder(tmp_path / "living") as living, atomic_folder(tmp_path / "new"):
        (living / "a").touch()
    assert {path.name for path in tmp_path.rglob("*")} == {".notes.partial", "living", "a", "new"}
