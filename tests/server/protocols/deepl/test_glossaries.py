"""DeepL's API for glossaries, by DeepL's own client."""

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Entries
from server.serving import serving
from support import TOY_MODEL

from zhuyi.errors import ZhuyiError
from zhuyi.server.service import kept_glossaries

ENGLISH, CHINESE = "I am a student.", "我是一个学生。"
TOY = {"source_lang": "QAA", "target_lang": "QAB"}


def test_a_glossary_is_kept_used_and_deleted(server):
    client, entries = server.deepl(), {"student": "学员", 'a "b"': "甲, 乙"}
    assert {(each.source_lang, each.target_lang) for each in client.get_glossary_languages()} == {
        ("en", "zh"),
        ("zh", "en"),
    }
    glossary = client.create_glossary("学校", "EN", "ZH-HANS", entries)
    assert (glossary.name, glossary.ready, glossary.entry_count) == ("学校", True, 2)
    assert client.get_glossary(glossary.glossary_id).creation_time == glossary.creation_time
    assert [each.glossary_id for each in client.list_glossaries()] == [glossary.glossary_id]
    assert client.get_glossary_entries(glossary) == entries
    assert "学员" in client.translate_text_with_glossary(ENGLISH, glossary).text
    assert "學員" in client.translate_text_with_glossary(ENGLISH, glossary, "ZH-HANT").text
    assert "学员" not in client.translate_text(ENGLISH, target_lang="ZH").text
    with pytest.raises(deepl.DeepLException, match="no terms from"):
        client.translate_text(CHINESE, source_lang="ZH", target_lang="EN-GB", glossary=glossary.glossary_id)
    client.delete_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary(glossary.glossary_id)


def test_a_multilingual_glossary_is_edited(server):
    client = server.deepl()

    def entries():
        (found,) = client.get_multilingual_glossary_entries(glossary, "EN", "ZH").dictionaries
        return deepl.convert_tsv_to_dict(found.entries)

    both = [Entries("EN", "ZH", {"student": "学员"}), Entries("ZH", "EN", {"学生": "learner"})]
    glossary = client.create_multilingual_glossary("both", both)
    assert (
        "learner"
        in client.translate_text(CHINESE, source_lang="ZH", target_lang="EN-US", glossary=glossary).text
    )
    client.update_multilingual_glossary_dictionary(glossary, Entries("EN", "ZH", {"cat": "猫咪"}))
    assert entries() == {"student": "学员", "cat": "猫咪"}
    replaced = client.replace_multilingual_glossary_dictionary(glossary, Entries("EN", "ZH", {"dog": "犬"}))
    assert (replaced.entry_count, entries()) == (1, {"dog": "犬"})
    client.delete_multilingual_glossary_dictionary(glossary, source_lang="EN", target_lang="ZH")
    client.update_multilingual_glossary_name(glossary, "one")
    (listed,) = client.list_multilingual_glossaries()
    assert (listed.name, [each.source_lang for each in listed.dictionaries]) == ("one", ["ZH"])
    client.delete_multilingual_glossary(glossary)
    assert client.list_multilingual_glossaries() == []


def test_of_several_glossaries_the_first_wins(toy):
    client = toy.deepl()
    ids = [client.create_glossary("a", "QAA", "QAB", {"cat": word}).glossary_id for word in ("manu", "ika")]
    found = client.translate_text("red cat sees dog.", glossary_ids=ids, **TOY).text
    assert ("manu" in found, "ika" in found) == (True, False)


def test_a_spreadsheets_csv_is_read(toy):
    table = '\ufeffcat,manu,\r\n\r\n"old, red","a ""b"""\r\ndog,ika,qaa,qab\r\ndog,Hund,en,de\r\ncat,manu'
    glossary = toy.deepl().create_glossary_from_csv("a", "QAA", "QAB", table)
    assert toy.deepl().get_glossary_entries(glossary) == {"cat": "manu", "old, red": 'a "b"', "dog": "ika"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b\nc", "Line 2 of the entries needs"),
        ("a,b\n\n,c", "Line 3 of the entries needs"),
        ("a,b\na,c", "Line 2 gives an earlier term"),
        ("a," + "b" * 201, "Line 1 has a side of over 200"),
        ("\n", "no entries"),
        ("".join(f"a{number},b\n" for number in range(5001)), "5,000 terms"),
    ],
    ids=range(6),
)
def test_a_bad_entry_is_named(toy, table, message):
    with pytest.raises(deepl.DeepLException, match=message):
        toy.deepl().create_glossary_from_csv("a", "QAA", "QAB", table)


def test_only_so_many_are_kept(toy, monkeypatch):
    monkeypatch.setattr(kept_glossaries, "MAX_KEPT_GLOSSARIES", len(toy.service.glossaries.all()) + 1)
    toy.deepl().create_glossary("a", "QAA", "QAB", {"a": "b"})
    with pytest.raises(deepl.QuotaExceededException):
        toy.deepl().create_glossary("a", "QAA", "QAB", {"a": "b"})


def test_with_a_file_they_outlast_the_server_and_a_failed_write_changes_nothing(tmp_path):
    path = tmp_path / "术语" / "kept.json"
    with serving(TOY_MODEL, kept_glossaries=path) as server:
        glossary = server.deepl().create_glossary("a", "QAA", "QAB", {"cat": "manu"})
    with serving(TOY_MODEL, kept_glossaries=path) as server:
        path.unlink()
        path.mkdir()
        reply = server.send("DELETE", f"/v2/glossaries/{glossary.glossary_id}")
        assert (reply.status, b"kept.json" in reply.body) == (500, False)
        assert server.deepl().get_glossary_entries(glossary) == {"cat": "manu"}


@pytest.mark.parametrize("content", ["cat\tmanu\n", '{"format": 2, "glossaries": []}'])
def test_another_file_is_not_written_over(tmp_path, content):
    (path := tmp_path / "terms").write_text(content)
    with pytest.raises(ZhuyiError, match=r"[Nn]ame a new file"):
        kept_glossaries.KeptGlossaries(path)
    assert path.read_text() == content
