import javaproperties
import pytest
from documents.app_support import awkward_texts, numbered, run
from documents.stand_ins import Rewriter, Shuffler, translate, upper, writing
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.documents import translate_bytes


def test_only_values_change():
    source = "# a = b \\\r\n! c\r\n\r\nkey\\ one : {}\r\nempty\r\n  two {}\r\nopen.mnemonic=o\r\nmenu={}"
    output = translate(upper(), source.format("Open \\\r\n   it", "caf\\u00e9", "&File"), "a.properties")
    assert output == source.format("OPEN IT", "CAF\\u00C9", "&FILE")


@pytest.mark.parametrize(
    ("source", "expected"),
    [(b"a=tea", rb"a=\u8336\uD83D\uDE00"), ("a=thé".encode(), "a=茶😀".encode())],
)
def test_only_a_file_in_utf_8_gets_utf_8(source, expected):
    assert translate_bytes(writing("茶😀"), source, "a.properties")[0] == expected


@pytest.mark.parametrize("separator", ["=", " "])
def test_the_models_text_stays_text(separator):
    words = numbered([*awkward_texts(), "=a", " a"])
    source = javaproperties.dumps({text: text for text in words}, separator=separator)
    assert javaproperties.loads(translate(Rewriter(words.get), source, "a.properties")) == words


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from([*"=: #!\\\n\t", "\r\n", "\\\n", "go", "it", "\\u00e9 "]), max_size=14).map(
        "".join
    )
)
def test_any_file_is_read_as_java_reads_it(source):
    assert translate(Rewriter(), source, "a.properties") == source
    before = javaproperties.loads(source)
    after = javaproperties.loads(translate(upper(), source, "a.properties"))
    assert {key: text.upper() for key, text in after.items()} == {k: v.upper() for k, v in before.items()}


def test_java_formats_the_result(tmp_path):
    source = "a=It''s {0}\nb={0,choice,0#no files|1#one file|1<{0,number} files} here\n"
    output = translate(Rewriter(lambda words: words.upper() + "'{|#"), source, "a.properties")
    (tmp_path / "a.properties").write_text(output)
    (tmp_path / "A.java").write_text(
        "class A { public static void main(String[] a) throws Exception {"
        "var p = new java.util.Properties(); p.load(new java.io.FileInputStream(a[0]));"
        'for (var k : "a b".split(" ")) for (int n : new int[] {1, 7})'
        'System.out.println(java.text.MessageFormat.format(p.getProperty(k), n).replaceAll("[^ -~]", ""));}}'
    )
    printed = run("java", tmp_path / "A.java", tmp_path / "a.properties").splitlines()
    assert printed[-4:] == ["ITS {|#1", "ITS {|#7", "ONE FILE HERE{#", "7 FILES HERE{#"]


def test_directives_are_numbered_when_they_move():
    assert translate(Shuffler(), "a=%s has %d", "a.properties") == "a=%2$d HAS %1$s"
