import polib
import pytest

from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.languages import parse_language


def read(path, source="en", target="de", **options):
    return [pair[:2] for pair in read_pairs(path, parse_language(source), parse_language(target), **options)]


def unit(attributes="", **segments):
    variants = (f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in segments.items())
    return f"<tu {attributes}>{''.join(variants)}</tu>\n"


def write_tmx(path, *units, encoding="utf-8"):
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    path.write_text(f"{declaration}<tmx><body>\n{''.join(units)}</body></tmx>", encoding=encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_tmx_inline_codes_are_dropped_and_their_words_kept(tmp_path, encoding):
    english = 'A <bpt i="1">&lt;b></bpt>big<ept i="1">&lt;/b></ept> <hi>door</hi><ph>&lt;br/></ph>here'
    path = write_tmx(tmp_path / "a.tmx", unit(DE_de="Eine große\n   Tür", en=english), encoding=encoding)
    assert read(path) == [("A big door here", "Eine große Tür")]


def test_the_newest_translation_of_a_text_comes_last(tmp_path):
    path = write_tmx(
        tmp_path / "a.tmx",
        unit('changedate="20240101T000000Z" creationdate="20100101T000000Z"', en="car", de="Auto"),
        unit(en="dog", de="Hund"),
        unit('creationdate="20200101T000000Z"', en="car", de="Wagen"),
    )
    assert read(path) == [("car", "Wagen"), ("dog", "Hund"), ("car", "Auto")]


def test_a_tmx_of_many_languages(tmp_path):
    path = write_tmx(tmp_path / "a.tmx", unit(zh_TW="書", zh_CN="书", en="book"), unit(en="a", fr="un"))
    with recording() as notes:
        assert read(path, target="zh-Hant") == [("book", "書")]
    assert "skipped 1 unit" in notes[0]
    assert read(path, "zh-Hans", "zh-Hant") == [("书", "書")]
    with pytest.raises(ZhuyiError, match="marked as en, fr, zh_CN, zh_TW"):
        read(path)


@pytest.mark.parametrize("suffix", ["po", "mo"])
def test_a_catalogue_is_read_either_way_round(tmp_path, suffix):
    catalogue, path = polib.POFile(), tmp_path / f"de.{suffix}"
    catalogue.metadata = {"Language": "de_DE", "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.append(polib.POEntry(msgid="Door", msgstr="Tür"))
    catalogue.append(polib.POEntry(msgid="Guess", msgstr="Rat", flags=["fuzzy"]))
    (catalogue.save if suffix == "po" else catalogue.save_as_mofile)(str(path))
    assert read(path) == [("Door", "Tür")]
    assert read(path, "de", "en") == [("Tür", "Door")]
    with pytest.raises(ZhuyiError, match="marked as de_DE"):
        read(path, target="fr")


def test_xliff_is_known_by_its_content(tmp_path):
    path = tmp_path / "export.xml"
    path.write_text(
        '<xliff version="1.2"><file source-language="de" target-language="en-GB"><body><trans-unit id="1">'
        "<source>Tür</source><target>Door</target></trans-unit></body></file></xliff>",
        encoding="utf-8",
    )
    assert read(path) == [("Door", "Tür")]


def test_real_memories(shared):
    first = read(shared / "formats/ImportTest2A.tmx", target="fr")[0]
    assert first == ("The big black cat sleeps.", "Le gros chat noir dors.")
    catalogue = polib.pofile(str(shared / "formats/af-pootle.po"))
    expected = {(entry.msgid, entry.msgstr) for entry in catalogue.translated_entries() if entry.msgstr}
    assert expected <= set(read(shared / "formats/af-pootle.po", target="af"))
