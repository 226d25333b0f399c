import shutil
import subprocess

import pytest

from zhuyi.support.shell import command_line


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no POSIX shell")
def test_a_posix_shell_reads_the_words_back(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    words = ["my model", "R&D (2)", "it's", "$HOME", "模型", ""]
    line = command_line("printf", r"%s\n", *words)
    assert subprocess.check_output(["sh", "-c", line], encoding="utf-8").splitlines() == words


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\models\模型", r"C:\models\模型"),
        (r"C:\My Models\it's", '"C:\\My Models\\it\'s"'),
        ("R&D(2)", '"R&D(2)"'),
        ("D:\\a b\\", '"D:\\a b\\\\"'),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotation_marks_and_only_where_needed(monkeypatch, word, typed):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    assert command_line("zhuyi", word) == f"zhuyi {typed}"
