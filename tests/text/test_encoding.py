import codecs
import io
import os
import random
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.notices import recording
from zhuyi.text.encoding import decode, iter_lines, read_lines

WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


class Trickle(io.RawIOBase):
    """A pipe that delivers a few bytes at a time."""

    def __init__(self, data, size):
        self.source, self.size = io.BytesIO(data), size

    def read(self, size=-1):
        return self.source.read(self.size)


def lines_of(data, **options):
    return list(iter_lines(io.BytesIO(data), name="in.txt", **options))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("“你好”", "gbk"),
        ("你好", "gbk"),
        ("I study.\t我在学习。\n", "gbk"),
        ("我是學生。", "gbk"),
        ("𠮷田写的书", "gb18030"),
        ("我是學生。", "big5"),
        ("你好", "big5"),
        ("Grüße", "cp1252"),
        ("Ärger", "cp1252"),
        ("Gefäß", "cp1252"),
        ("¡Gracias!", "cp1252"),
        ("一件T恤", "gbk"),
        ("L'été dernier, le répertoire a été créé et vérifié. " * 9, "cp1252"),
        ("Nie można użyć", "cp1250"),
        ("สวัสดีครับ ยินดีที่ได้รู้จัก", "cp874"),
        ("café", "cp1252"),
        ("It’s €5 – “cheap”", "cp1252"),
        ("¿Vienes mañana?", "cp1252"),
        ("Schöne Grüße für Jörg", "mac-roman"),
        ("こんにちは", "shift_jis"),
        ("私は学生です。", "euc_jp"),
        ("안녕하세요", "euc_kr"),
        ("Привет, мир", "cp1251"),
        ("Zażółć gęślą jaźń", "cp1250"),
        ("Çalışmıyor, değil mi?", "cp1254"),
        ("Καλημέρα κόσμε, τι κάνεις;", "cp1253"),
        ("è", "utf-8"),
        ("ɛ̃ ɔ 5 µΩ", "utf-8"),
        ("a stray \0 in text\n", "utf-8"),
        ("\x1b[1mbold\x1b[0m\n", "utf-8"),
        ("Grüße\r\n\x1a", "cp1252"),
        *[(text, wide) for text in ("Hi there\n", "我是学生。\n", "Привет, мир\n") for wide in WIDE],
    ],
)
def test_short_files_are_read_and_can_be_written_back(text, encoding):
    data = text.encode(encoding)
    decoded = decode(data, name="in.txt")
    assert decoded.text == text
    assert decoded.bom + decoded.text.encode(decoded.encoding) == data


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", *WIDE])
def test_a_byte_order_mark_is_set_aside(encoding):
    decoded = decode("\ufeff你好\n".encode(encoding), name="in.txt")
    assert (decoded.text, decoded.bom) == ("你好\n", "\ufeff".encode(encoding))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Grüße", "cp1252"), ("我是学生。", "gbk"), ("我是學生。", "big5"), ("你好", "utf-8")],
)
def test_a_long_ascii_beginning_settles_nothing(word, encoding):
    data = b"plain line\n" * 30_000 + word.encode(encoding)
    assert lines_of(data)[-1] == word
    assert list(iter_lines(Trickle(data, 4096), name="pipe"))[-1] == word


@pytest.mark.parametrize("line", ["我是学生。\n", "Schöne Grüße\n"])
@pytest.mark.parametrize("good_lines", [0, 2, 20_000])
def test_one_damaged_byte_in_utf8_is_an_error_with_its_line(line, good_lines):
    data = line.encode() * good_lines + b"caf\xe9\n" + line.encode() * 2
    with pytest.raises(ZhuyiError, match=f"in.txt, line {good_lines + 1}: .*--encoding"):
        lines_of(data)


def test_the_first_accent_on_a_pipe_may_be_cut_by_a_full_read():
    data = b"a" * 65_534 + "\né ok\n".encode()
    assert list(iter_lines(Trickle(data, 65_536), name="pipe"))[-1] == "é ok\n"


def test_evidence_far_apart_is_weighed_together():
    # The first of these lines is valid UTF-8 too.
    lines = ["cat\t猫\n", *["plain line\n"] * 30_000, "I am a student.\t我是一个学生。\n"]
    assert lines_of("".join(lines).encode("gbk")) == lines


def test_only_a_guess_is_announced():
    with recording(quietly=True) as notes:
        for encoding in ("utf-8", "utf-16", "gbk"):
            decode("我是学生。".encode(encoding), name=encoding)
        decode("我是学生。".encode("gbk"), name="named", encoding="gbk")
        decode("我是学生。".encode("gbk"), name="declared", declared="gbk")
    assert notes == ["gbk: read as GB18030. If that is wrong, give --encoding."]


def test_ascii_does_not_load_the_detector():
    code = (
        "import sys; from zhuyi.text.encoding import decode;"
        "decode(b'Hello', name=''); sys.exit('chardet' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "data", [random.Random(0).randbytes(3000), bytes(100), b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"]
)
def test_binary_files_are_refused(data):
    with pytest.raises(ZhuyiError, match="not text"):
        decode(data, name="in.txt")


@pytest.mark.parametrize("line", ["Достопримечательностями города\n", "สวัสดีครับยินดีที่ได้รู้จัก\n"])
def test_unmarked_utf16_is_never_taken_for_ascii(line):
    with suppress(ZhuyiError):
        assert lines_of(line.encode("utf-16-le") * 20) == [line] * 20


def test_a_named_encoding_is_obeyed_and_checked():
    assert lines_of("猫".encode("gbk"), encoding="GBK") == ["猫"]
    assert lines_of(codecs.BOM_UTF8 + b"a", encoding="utf-8-sig") == ["a"]
    assert lines_of("ab".encode("utf-16-be"), encoding="utf-16") == ["ab"]
    for wrong in ("klingon", "hex"):
        with pytest.raises(ZhuyiError, match="not an encoding"):
            lines_of(b"a", encoding=wrong)


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["a\rb\n", "c\n"],
        ["x\n", "y\rz"],
        ["a\r", "b\r", "\r", "c"],
        ["one\u2028two\x85\x0c\n", "three\r\n", "\n"],
        ["a line of an old Macintosh file\r"] * 50_000,
    ],
)
def test_what_ends_a_line(lines):
    assert lines_of("".join(lines).encode()) == lines


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text("ab é你🎉\r", max_size=8).map(lambda text: text + "\n")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.integers(1, 9),
)
def test_lines_do_not_depend_on_how_a_pipe_delivers_them(lines, encoding, size):
    assert list(iter_lines(Trickle("".join(lines).encode(encoding), size), name="pipe")) == lines


@pytest.mark.parametrize(
    ("encoding", "typed"),
    [("gbk", ["a\n", "\x1b[A\n", "你好\n", "b\n"]), ("utf-16-le", ["Hi there\n", "你好\n"])],
)
def test_a_line_is_answered_while_the_pipe_is_still_open(encoding, typed):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb", buffering=0) as sink:
        lines = iter_lines(source, name="pipe")
        for line in typed:
            sink.write(line.encode(encoding))
            assert next(lines) == line


def test_an_overlong_line_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 100_000)
    with pytest.raises(ZhuyiError, match="line 2: longer than"):
        lines_of(b"a\n" + b"b" * 100_001 + b"\n")


def test_missing_files_and_folders_are_named(tmp_path):
    with pytest.raises(ZhuyiError, match="does not exist"):
        read_lines(tmp_path / "none.txt")
    with pytest.raises(ZhuyiError, match="is a folder"):
        read_lines(tmp_path)
