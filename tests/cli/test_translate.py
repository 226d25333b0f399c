"""`zhuyi translate`, in a process of its own."""

import json
import os
import signal
import subprocess
import sys

import docx
import pytest
from support import COMMAND, TOY_MODEL, run_zhuyi

import zhuyi

SOURCE, TARGET = "red cat sees fish.", "ika kite kati ruba."
TOY = ["translate", "-m", TOY_MODEL]


def test_it_needs_no_option_no_network_and_no_torch(tmp_path):
    """From a cold cache, with torch installed; the child that converts the model must do without it too."""
    script = """
import socket, sys
from zhuyi.cli import main
socket.socket.connect = socket.getaddrinfo = None
try:
    main()
finally:
    slow = {"torch", "numpy", "pydantic", "huggingface_hub", "lxml", "rich", "sacrebleu", "opencc"}
    assert not slow & set(sys.modules)
"""
    command = [sys.executable, "-c", f"import os; os.environ['ZHUYI_HOME'] = {str(tmp_path)!r}\n{script}"]
    result = subprocess.run([*command, "translate", "I am a student."], capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stderr) == (0, "")
    assert "学生" in result.stdout


def test_a_missing_extra_names_the_install_command():
    script = "import sys; sys.modules['torch'] = None; from zhuyi.cli import main; main()"
    arguments = ["train", "x.tsv", "--from", "en", "--to", "de"]
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert result.returncode == 2
    assert 'pip install ".[train]"' in result.stderr


def test_standard_input_keeps_its_lines():
    result = run_zhuyi(*TOY, stdin=f"{SOURCE}\r\n\n  42\n\t{SOURCE}")
    assert (result.stdout, result.stderr) == (f"{TARGET}\r\n\n  42\n\t{TARGET}", "")


def test_lines_are_answered_as_they_arrive_and_ctrl_c_is_quiet():
    process = subprocess.Popen(
        [*COMMAND, *map(str, TOY)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    with process:
        for _ in range(2):
            print(SOURCE, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{TARGET}\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read().strip()) == (130, "")


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "long.txt").write_text(f"{SOURCE}\n" * 20_000)
    command = [*COMMAND, *map(str, TOY), "-i", tmp_path / "long.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_json_has_an_object_for_each_line():
    result = run_zhuyi(*TOY, "--json", "--n-best", 3, stdin=f"{SOURCE}\r\n\n")
    first, blank = map(json.loads, result.stdout.splitlines())
    assert (first["source"], first["text"], first["warnings"]) == (SOURCE, TARGET, [])
    assert len(first["alternatives"]) == 2
    assert -0.5 < first["score"] < 0
    assert (blank["text"], blank["alternatives"]) == ("", [])


def test_warnings_name_their_line_and_fail_only_under_strict():
    text = f"{SOURCE}\n{'red cat, ' * 20}\n"
    lenient, strict = run_zhuyi(*TOY, stdin=text), run_zhuyi(*TOY, "--strict", stdin=text)
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert lenient.stderr.startswith("Warning: line 2: ")
    assert strict.stdout == lenient.stdout


def test_every_encoding_and_locale_gives_the_same_result(tmp_path):
    expected = zhuyi.load().translate("“你好”") + "\n"
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert run_zhuyi("translate", "“你好”", env=ascii_only).stdout == expected
    assert run_zhuyi("translate", stdin="“你好”\n".encode("gbk"), env=ascii_only).stdout == expected
    (tmp_path / "文件.txt").write_text("“你好”\n", "utf-16")
    assert run_zhuyi("translate", "-i", tmp_path / "文件.txt").stdout == expected


def test_a_folder_is_mirrored_past_a_bad_file_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "deep" / "a.md").write_text("# red **cat** sees fish\n")
    (tmp_path / "in" / "bad.json").write_text("{")
    (tmp_path / "in" / "z.txt").write_text(SOURCE)
    result = run_zhuyi(*TOY, "-i", "in", "-o", "out", cwd=tmp_path)
    assert result.returncode == 2
    assert "bad.json" in result.stderr
    assert (
        tmp_path / "out" / "deep" / "a.md"
    ).read_text() == '# <a id="red-cat-sees-fish"></a>ika kite **kati** ruba\n'
    assert (tmp_path / "out" / "z.txt").read_text() == TARGET

    assert "--overwrite" in run_zhuyi(*TOY, "old dog.", "-o", "out/z.txt", cwd=tmp_path).stderr
    same = run_zhuyi(*TOY, "--json", "-i", "out/z.txt", "-o", "out/z.txt", "--overwrite", cwd=tmp_path)
    assert "never written over" in same.stderr
    assert (tmp_path / "out" / "z.txt").read_text() == TARGET


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="no pseudo-terminals")
def test_a_word_document_is_not_shown_on_a_terminal(tmp_path):
    docx.Document().save(tmp_path / "a.docx")
    screen, terminal = os.openpty()
    command = [*COMMAND, *map(str, TOY), "-i", tmp_path / "a.docx"]
    result = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True)
    os.close(terminal)
    os.close(screen)
    assert (result.returncode, "with -o" in result.stderr) == (2, True)


def test_a_text_may_begin_with_a_dash():
    assert run_zhuyi(*TOY, "---", f"- {SOURCE}", "-o", "-").stdout == f"---\n- {TARGET}\n"


def test_no_input_is_written_over(tmp_path):
    file = tmp_path / "terms.tsv"
    file.write_text("cat\tMiez\n")
    assert "never written" in run_zhuyi(*TOY, SOURCE, "--glossary", file, "-o", file, "--overwrite").stderr
    with file.open() as stdin:
        command = [*COMMAND, *map(str, TOY), "-o", file, "--overwrite"]
        assert subprocess.run(command, stdin=stdin, capture_output=True).returncode == 2
    assert file.read_text() == "cat\tMiez\n"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_the_output_may_be_a_pipe_or_a_new_folder(tmp_path):
    (tmp_path / "a.txt").write_text(SOURCE)
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert run_zhuyi(*TOY, "-o", "pipe", stdin=SOURCE, cwd=tmp_path).returncode == 0
    assert run_zhuyi(*TOY, "-i", "a.txt", "-o", "new/", cwd=tmp_path).returncode == 0
    assert os.read(reader, 100).decode() == (tmp_path / "new" / "a.txt").read_text() == TARGET
    assert (tmp_path / "pipe").is_fifo()
    os.close(reader)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-i", "absent.txt"], "absent.txt does not exist"),
        (["x", "--to", "Klingonese"], "is not a language"),
        (["x", "--from", "zh", "--to", "zh-TW"], "both Chinese"),
        (["x", "-o", ".", "--overwrite"], "is a folder"),
        (["x", "-m", "m" * 300], "too long"),
    ],
)
def test_a_mistake_exits_with_two_and_one_message(arguments, message):
    result = run_zhuyi("translate", *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
