"""Word vectors as gensim writes them, and as people damage them."""

import gzip

import numpy as np
import pytest
from gensim.models import FastText, Word2Vec
from gensim.models.fasttext import save_facebook_model

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.vectors import read_vectors

SENTENCES = [
    ["a", "naïve", "学生", "reads", "1", "book", "no\u00a0break"],
    ["学生", "Reads", ".", "books"],
] * 5
OPTIONS = {"vector_size": 7, "min_count": 1, "workers": 1, "epochs": 2}


@pytest.fixture(scope="module")
def theirs():
    return Word2Vec(SENTENCES, **OPTIONS).wv


def assert_equal(path, theirs):
    width, found = read_vectors(path, {*theirs.index_to_key, "absent"})
    assert width == 7
    np.testing.assert_equal(found, {word: theirs[word] for word in theirs.index_to_key})


@pytest.mark.parametrize(
    "options", [{}, {"binary": True}, {"write_header": False}], ids=["text", "binary", "GloVe"]
)
@pytest.mark.parametrize("packed", [False, True])
def test_gensims_files_load_with_equal_values(tmp_path, theirs, options, packed):
    path = tmp_path / "vectors"
    theirs.save_word2vec_format(path, **options)
    if packed:
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert_equal(path, theirs)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", " \r\n").encode("utf-8-sig") + b"\r\n",
        lambda text: text.rstrip().encode("utf-16"),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.replace(" ", "  ").encode(),
    ],
    ids=["Notepad", "UTF-16", "tabs", "wide gaps"],
)
def test_text_as_people_save_it(tmp_path, theirs, saved):
    theirs.save_word2vec_format(path := tmp_path / "vectors.txt")
    path.write_bytes(saved(path.read_text("utf-8")))
    assert_equal(path, theirs)


@pytest.mark.parametrize("ngrams", [{"min_n": 1, "max_n": 4}, {"min_n": 3, "max_n": 6}])
def test_fasttext_gives_even_an_unseen_word_its_vector(tmp_path, ngrams):
    model = FastText(SENTENCES, bucket=500, **ngrams, **OPTIONS)
    save_facebook_model(model, str(path := tmp_path / "model.bin"))
    words = [*model.wv.index_to_key, "bookish", "学习"]
    found = read_vectors(path, words).found
    np.testing.assert_allclose([found[word] for word in words], model.wv[words], atol=1e-7)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ZhuyiError, match=r"model\.bin, row \d+: the file ends too soon"):
        read_vectors(path, words)


def test_gloves_words_may_hold_spaces(tmp_path):
    (path := tmp_path / "glove.txt").write_text("the 1 2\n. . . 3 4\nthe 5 6\n")
    np.testing.assert_equal(read_vectors(path, {"the", ".", ". . ."}).found, {"the": [1, 2], ". . .": [3, 4]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"hello\n", "line 1: this is neither"),
        (b"a 1 2\n\nb 1\n", "line 3: it has 1 numbers, where 2 are due"),
        (b"2 2\na 1 2\nb 1 2 3\n", "line 3: it has 3 numbers"),
        (b"a 1 2\nb 1 2,5\n", "line 2: '2,5' is not a number"),
        (b"a 1 2\nb 1 nan\n", "line 2: one of its numbers is not finite"),
        (b"a 1 1e99\n", "line 1: one of its numbers is not finite"),
        (b"3 2\na 1 2\nb 1 2\n", "line 1: it promises 3 words, not 2"),
        (b"2 2\na " + bytes(8) + b"\nb " + bytes(7), "word 2: the file ends too soon"),
        (b"1 2\na " + bytes(8) + b"\nb " + bytes(8), "line 1: it promises 1 words of 2, but more follows"),
        (b"\x80\x04\x95" + bytes(200), "is a binary file"),
    ],
)
def test_a_malformed_file_is_refused_by_its_line(tmp_path, content, message):
    (path := tmp_path / "bad.vec").write_bytes(content)
    with pytest.raises(ZhuyiError, match=f"bad.vec.*{message}"):
        read_vectors(path, {"a"})
