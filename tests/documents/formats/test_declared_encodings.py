"""A file that declares one encoding and is saved in a larger one loses no character, however it is read."""

import polib
import pytest
from documents.stand_ins import Rewriter
from lxml import etree

from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.documents import translate_bytes
from zhuyi.text.languages import Language

pytestmark = pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("ISO-8859-1", "cp1252", "“Grün” für 5 €"),
        ("US-ASCII", "cp1252", "“Grün” für 5 €"),
        ("ISO-8859-9", "cp1254", "“Yeşil” 5 €"),
        ("GB2312", "gbk", "朱镕基的學生"),
        ("Big5", "cp950", "裏面有五€"),
        ("Shift_JIS", "cp932", "①髙橋さん"),
        ("EUC-KR", "cp949", "똠방각하"),
        ("TIS-620", "cp874", "“สวัสดี”"),
        ("ISO-8859-1", "utf-8", "“Grün” für 5 €"),
    ],
)

XML = '<?xml version="1.0" encoding="{declared}"?>\n'
FILES = {
    "a.tmx": XML + '<tmx><body><tu><tuv xml:lang="en"><seg>{source}</seg></tuv>'
    '<tuv xml:lang="de"><seg>{target}</seg></tuv></tu></body></tmx>',
    "a.xlf": XML + '<xliff version="1.2"><file source-language="en"><body><trans-unit id="1">'
    "<source>{source}</source><target>{target}</target></trans-unit></body></file></xliff>",
    "a.po": 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset={declared}\\n"\n\n'
    'msgid "{source}"\nmsgstr "{target}"\n',
    "a.html": '<meta charset="{declared}"><p>{source}</p>',
}


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf", "a.po"])
def test_as_a_corpus(tmp_path, name, declared, actual, text):
    path = tmp_path / name
    path.write_bytes(FILES[name].format(declared=declared, source="green", target=text).encode(actual))
    assert [pair[:2] for pair in read_pairs(path, Language("en"), Language("de"))] == [("green", text)]


def test_as_a_compiled_catalogue(tmp_path, declared, actual, text):
    path = tmp_path / "a.mo"
    catalogue = polib.pofile(FILES["a.po"].format(declared=declared, source="green", target=text))
    catalogue.encoding = actual
    catalogue.save_as_mofile(str(path))
    assert [pair[:2] for pair in read_pairs(path, Language("en"), Language("de"))] == [("green", text)]


@pytest.mark.parametrize("name", ["a.xlf", "a.po", "a.html"])
def test_as_a_document(tmp_path, name, declared, actual, text):
    data = FILES[name].format(declared=declared, source=text, target="").encode(actual)
    translator = Rewriter(lambda words: words + "x")
    output, _ = translate_bytes(translator, data, name)
    assert translator.texts == [text]
    # These readers follow the output's own declaration.
    if name == "a.po":
        (tmp_path / name).write_bytes(output)
        assert polib.pofile(str(tmp_path / name))[0].msgstr == text + "x"
    elif name == "a.xlf":
        assert etree.fromstring(output).findtext(".//target") == text + "x"
    else:
        assert etree.HTML(output).findtext(".//p") == text + "x"
