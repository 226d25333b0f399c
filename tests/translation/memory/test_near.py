"""Near matches: finding them, mending them by rule, and keeping the person's words for what is unchanged."""

import random

import pytest
from rapidfuzz import fuzz
from support import toy_pairs, toy_translation, write_pairs

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.languages import parse_language
from zhuyi.translation.memory import loading
from zhuyi.translation.memory.lookup import Memory


@pytest.fixture(scope="module")
def builtin():
    return zhuyi.load("builtin", source="en", target="zh")


@pytest.mark.parametrize(
    ("stored", "translation", "text", "expected"),
    [
        (
            "Move 3 files to disk 12.",
            "向磁盘 12 挪 3 个文件。",
            "Move 12 files to disk 7.",
            "向磁盘 7 挪 12 个文件。",
        ),
        ("Copy %s to %d places", "向 %2$d 处抄 %1$s", "Copy %s to %lu places", "向 %2$lu 处抄 %1$s"),
        ("Welcome back, {name}!", "{name}，久违！", "Welcome back, {user}.", "{user}，久违。"),
        ("Save all the files", "悉数存档", "SAVE ALL THE FILES:", "悉数存档："),
        (
            "Run it with --force now.",
            "即以 --force 行之。",
            "Run it with --quiet now.",
            "即以 --quiet 行之。",
        ),
        ("It rained. We stayed at home.", "天落雨。吾等居家。", "We stayed at home.", "吾等居家。"),
    ],
)
def test_a_rule_mends_it_without_the_model(builtin, decoded, stored, translation, text, expected):
    result = builtin.with_options(memory={stored: translation}).translate_detailed(text)
    assert (result.text, decoded, result.sentences[0].from_memory) == (expected, [], False)
    assert 70 <= result.match.percent < 100


def test_a_number_that_the_person_spelled_out_is_not_left_standing(builtin):
    result = builtin.with_options(memory={"I have 3 dogs.": "我有三条狗。"}).translate_detailed(
        "I have 8 dogs."
    )
    assert "三" not in result.text or "number" in [warning.kind for warning in result.warnings]


def test_the_memory_teaches_a_word_that_the_model_lacks(builtin):
    words = {"quern": "石磨", "adze": "锛子", "awl": "锥子"}
    frames = {
        "the {} is broken": "{}坏了",
        "where is my {}": "我的{}在哪",
        "sell one {} today": "今天卖一个{}",
    }
    memory = {s.format(w): t.format(words[w]) for w in words for s, t in frames.items()}
    memory["could not find the adze in the old shed"] = "旧棚之中寻不见锛子"
    text = builtin.with_options(memory=memory).translate("could not find the quern in the old shed")
    assert text == "旧棚之中寻不见石磨"


def reviewed_cases(count):
    """The reviewer has a word of their own for the source's first, and the source's last has changed."""
    dice = random.Random(1)
    for source, target in [pair for pair in toy_pairs(400, seed=5) if pair[0].count(" ") == 5][:count]:
        *words, _ = source.split()
        new = dice.choice([w for w in ("red", "cat", "dog", "old", "new", "tree", "fish") if w not in source])
        text, own = " ".join([*words, new]) + ".", target.split()[-1]
        yield {source: target.replace(own, "Zork.")}, text, toy_translation(text).replace(own, "Zork.")


def test_a_model_without_markers_keeps_the_reviewers_words(toy):
    cases = list(reviewed_cases(20))
    assert (
        sum(toy.with_options(memory=memory).translate(text) == right for memory, text, right in cases) >= 16
    )


def test_an_unlike_entry_is_no_match(toy):
    result = toy.with_options(memory={"old dog likes house.": "x"}).translate_detailed("red cat sees fish.")
    assert (result.text, result.match) == ("ika kite kati ruba.", None)


def test_the_index_finds_what_a_full_search_does():
    dice = random.Random(0)
    words = ["".join(dice.choices("abcdefghij", k=5)) for _ in range(300)]
    sources = [" ".join(dice.choices(words, k=dice.randint(6, 12))) for _ in range(2000)]
    memory = Memory([], [loading.index_of_entries((each, "x") for each in sources)], parse_language("de"))
    for source in sources[::40]:
        text = source.replace(dice.choice(source.split()), dice.choice(words), 1)
        assert memory.nearest(text).match.source == max(sources, key=lambda each: fuzz.ratio(each, text))


def test_a_large_memory_is_indexed_once_for_each_content(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "LEAST_CACHED_BYTES", 0)
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path))

    def used(translation):
        path = write_pairs(tmp_path / "memory.tsv", [("red cat.", translation)])
        with recording(quietly=True) as notices:
            return toy.with_options(memory=path).translate("red cat."), "Indexing" in "".join(notices)

    assert [used("one"), used("one"), used("two")] == [("one", True), ("one", False), ("two", True)]
    for file in tmp_path.glob("cache/memories/*/units"):
        file.write_bytes(b"")
    assert used("one") == ("one", True)


def test_the_first_memory_wins_and_corrections_come_before_it(toy, tmp_path):
    (tmp_path / "more").mkdir()
    first = write_pairs(tmp_path / "first.tsv", [("red cat.", "first"), ("old dog sees 3 fish.", "3 old")])
    write_pairs(tmp_path / "more" / "a.tsv", [("red cat.", "second"), ("blue cat.", "blue")])
    translator = toy.with_options(memory=[first, tmp_path / "more"])
    corrected = translator.with_corrections([("old dog sees 5 fish.", "5 new"), ("blue cat.", "x")])
    corrected = corrected.with_corrections([("blue cat.", "better")])
    texts = ["red cat.", "blue cat.", "old dog sees 4 fish."]
    assert translator.translate(texts) == ["first", "blue", "4 old"]
    assert corrected.translate(texts) == ["first", "better", "4 new"]
    assert not corrected.translate_detailed("blue cat.").warnings
    assert corrected.signature() != translator.signature()


def test_an_entry_in_the_other_script_is_converted(builtin):
    assert (
        builtin.with_options(memory={"Open the door.": "請開門。"}).translate("Open the door.") == "请开门。"
    )
    assert "学员" in builtin.with_options(glossary={"student": "學員"}).translate("I am a student.")


TBX = """<martif type="TBX"><text><body><termEntry>
<langSet xml:lang="qaa"><tig><term>cat</term></tig></langSet><langSet xml:lang="qab">
<tig><term>kati</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>{}
</langSet></termEntry></body></text></martif>"""


def test_a_forbidden_term_is_kept_out(toy, tmp_path):
    (tmp_path / "a.tbx").write_text(TBX.format("<tig><term>Miez</term></tig>"))
    (tmp_path / "b.tbx").write_text(TBX.format(""))
    (tmp_path / "c.csv").write_text("qaa,qab,status\ncat,kati,forbidden\nfish,ika,\n")
    text = "red cat sees fish."
    assert toy.with_options(glossary=tmp_path / "a.tbx").translate(text) == "ika kite Miez ruba."
    for name in ("b.tbx", "c.csv"):
        translator = toy.with_options(glossary=tmp_path / name)
        assert "kati" not in translator.translate(text)
        assert [w.kind for w in translator.check_translations([(text, "ika kati")])[0]] == ["term"]
    with pytest.raises(ZhuyiError, match="--glossary"):
        toy.with_options(memory=tmp_path / "a.tbx").translate(text)


def test_a_quoted_name_is_not_taken_for_an_article(builtin):
    translator = builtin.with_options(memory={"Cannot write to the WARC file.": "无法写入 WARC 文件。"})
    assert "a" in translator.translate("Cannot write to the 'a' file.")
