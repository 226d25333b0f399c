"""Finding a corpus from DATA, aligned files, and archives."""

import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import pytest

from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.readers.locating import distinct_corpora
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.languages import parse_language

ENGLISH, CHINESE, TABLE = b"one\ntwo\n", "一\n二\n".encode(), "one\t一\ntwo\t二\n".encode()
EXPECTED = [Pair("one", "一", 1), Pair("two", "二", 2)]


def read(path, target="zh-Hans", **options):
    return list(read_pairs(path, parse_language("en"), parse_language(target), **options))


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)


@pytest.mark.parametrize(
    ("data", "files"),
    [
        ("train", {"train.en": ENGLISH, "train.zh": CHINESE, "train.de": b"", "train2.zh": b""}),
        ("train", {"train.eng": ENGLISH, "train.cmn": CHINESE}),
        ("train", {"train.en": ENGLISH, "train.zh_CN": CHINESE, "train.zh-TW": b""}),
        ("train", {"train_en.txt": ENGLISH, "train_zh.txt": CHINESE}),
        ("train", {"train.src": ENGLISH, "train.tgt": CHINESE}),
        ("train", {"train.zh-en.en": ENGLISH, "train.zh-en.zh": CHINESE}),
        ("train", {"train.en.gz": gzip.compress(ENGLISH), "train.zh.xz": lzma.compress(CHINESE)}),
        ("train.", {"train.en": ENGLISH, "train.zh": CHINESE}),
        ("语料.zh", {"语料.en": ENGLISH, "语料.zh": CHINESE}),
        ("", {"en.txt": ENGLISH, "zh.txt": CHINESE, "README.txt": b""}),
        ("train", {"train.tsv": TABLE}),
        ("terms_en.txt", {"terms_en.txt": TABLE, "terms_zh.txt": b""}),
        ("a.tsv.bz2", {"a.tsv.bz2": bz2.compress(TABLE)}),
        ("misnamed.tsv", {"misnamed.tsv": gzip.compress(TABLE)}),
    ],
)
def test_data_is_a_file_a_prefix_or_a_folder(tmp_path, data, files):
    write(tmp_path, files)
    assert read(tmp_path / data) == EXPECTED


@pytest.mark.parametrize(
    "members",
    [
        {
            "T.cmn-en.en": ENGLISH,
            "T.cmn-en.cmn": CHINESE,
            "T.cmn-en.xml": b"<x/>",
            "README": b"",
            "LICENSE": b"",
        },
        {"cmn.txt": TABLE, "_about.txt": b"about", "__MACOSX/._cmn.txt": b"\0"},
        {"folder/pairs.tsv.gz": gzip.compress(TABLE)},
    ],
)
def test_a_zip_archive(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    assert read(tmp_path / "a.zip") == EXPECTED


def test_a_stray_carriage_return_ends_no_line(tmp_path):
    write(tmp_path, {"a.en": b"a\rb\nc\n", "a.de": b"x\ny\rz\n"})
    assert read(tmp_path / "a", "de") == [Pair("a\rb", "x", 1), Pair("c", "y\rz", 2)]


def test_aligned_files_are_not_filtered(tmp_path):
    write(tmp_path, {"a.en": b"en\n\nx\ty\nx\ty\n", "a.de": b"de\r\n\r\nz\r\nz\r\n\r\n"})
    with recording() as notes:
        pairs = read(tmp_path / "a", "de")
    assert [pair[:2] for pair in pairs] == [("en", "de"), ("", ""), ("x\ty", "z"), ("x\ty", "z")]
    assert "1 blank line at the end" in notes[0]


def test_files_of_different_lengths_are_refused_with_both_counts(tmp_path):
    write(tmp_path, {"a.en": b"a\n" * 1000, "a.de": b"b\n" * 999})
    with pytest.raises(ZhuyiError, match=r"a\.en has 1,000 lines but .*a\.de has 999 lines"):
        read(tmp_path / "a", "de")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a", r"a\.zh.*Files that begin so: a\.en, a\.fr"),
        ("a.en", "one of two aligned files"),
        ("", "several corpora.*b.tsv, c.tsv"),
        ("no/such", "does not exist"),
        ("x" * 300, "Check the name"),
    ],
    ids=range(5),
)
def test_data_that_cannot_be_found(tmp_path, data, message):
    write(tmp_path, {"a.en": ENGLISH, "a.fr": ENGLISH, "b.tsv": TABLE, "c.tsv": TABLE})
    with pytest.raises(ZhuyiError, match=message):
        read(tmp_path / data)


def test_a_table_streams(tmp_path):
    path, languages = tmp_path / "big.tsv.gz", (parse_language("en"), parse_language("zh"))
    path.write_bytes(gzip.compress(("word " * 40 + "\t" + "字" * 60 + "\n").encode() * 30_000, 1))  # 11 MB
    next(read_pairs(path, *languages))  # loads the language tables
    tracemalloc.start()
    count = sum(1 for _ in read_pairs(path, *languages))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_000
    assert peak < 4_000_000


def test_both_files_of_an_aligned_pair_name_one_corpus(tmp_path):
    write(tmp_path, {"a.en": ENGLISH, "a.zh": CHINESE, "b.tsv": TABLE})
    named = [tmp_path / name for name in ("a.en", "a.zh", "b.tsv", "a")]
    assert distinct_corpora(named, parse_language("en"), parse_language("zh")) == [named[0], named[2]]
