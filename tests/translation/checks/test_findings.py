"""The checks, with no model, and how one is added."""

import pytest

from zhuyi.text.languages import parse_language
from zhuyi.translation import TranslationWarning
from zhuyi.translation.checks import findings
from zhuyi.translation.checks.findings import Side, check
from zhuyi.translation.terms.glossary import Term

SOURCE = "red cat sees fish."


@pytest.mark.parametrize(
    ("source", "translation", "kinds"),
    [
        ("The leaves fall slowly.", "Die Blätter fallen langsam.", []),
        ("The leaves fall slowly.", "Sie fallen fallen fallen.", ["loop"]),
        ("The leaves fall slowly.", "慢慢地慢慢地慢慢地落。", ["loop"]),
        ("No, no, no, not that.", "Nein, nein, nein, nicht das.", []),
        ("The leaves fall slowly, and we watch them.", "Blätter.", ["short"]),
        ("Hello.", "Hallo und herzlich willkommen bei uns zu Hause.", ["long"]),
        ("The leaves fall slowly.", "The leaves fall slowly.", ["untranslated"]),
        ("New York", "New York", []),
        ("It is (as we know) cold.", "Es ist kalt wie wir wissen.", ["symbol"]),
        ("It is (as we know) cold.", "Es ist (wie wir wissen kalt.", ["symbol", "symbol"]),
        ("It is (as we know) cold.", "Es ist, wie wir wissen, kalt.", []),
        ("It is [as we know] cold.", "天气【我们都知道】很冷。", []),
        ("The union (BMA) agrees.", "Die Gewerkschaft stimmt zu.", []),
        ("Hello, dear {name}.", "Hallo, lieber {Name}.", ["symbol"]),
        ("It is very cold.", "Es ist ]] sehr kalt.", ["symbol"]),
        ("It is very cold.", "Es ist = sehr kalt.", ["symbol"]),
        ("You and I are first.", "Du & ich sind vorn (ganz).", []),
        ("Room 417 is free.", "Zimmer 471 ist frei.", ["number"]),
    ],
)
def test_checks(source, translation, kinds):
    found = check(Side(source, parse_language("en")), Side(translation, parse_language("de")))
    assert [warning.kind for warning in found] == kinds


@pytest.mark.parametrize(
    ("source", "translation", "word"),
    [
        ("They met Mr Erdogan.", "他们见了厄dogan先生。", "Erdogan"),
        ("The OPEC states agree.", "欧 PEC 各国同意。", "OPEC"),
        ("It is chronically slow.", "它被ronically拖慢。", "chronically"),
        ("They won in Montreal.", "他们在Montrealal获胜。", "Montreal"),
        ("They met Mr Erdogan.", "他们见了Erdogan先生。", None),
        ("The wifi is slow.", "这个WiFi很慢。", None),
        ("The URLs are long.", "这些 URL 很长。", None),
        ("Donald met MacDonald.", "Donald见了麦克唐纳。", None),
        ("They like karaoke.", "他们喜欢卡拉OK。", None),
        ("Our output has grown.", "我们的GDP增长了。", None),
        ("他住在康沃尔郡。", "He lives in Con沃尔 County.", "沃尔"),
        ("他住在康沃尔郡。", "He lives in Cornwall.", None),
        ("他住在北京。", "He lives in Beijing (北京).", None),
        ("请打开 `我的文件` 再看。", "Please open `我的文件` and look.", None),
    ],
)
def test_a_word_that_is_translated_only_in_part_is_named(source, translation, word):
    codes = ("en", "zh") if source.isascii() else ("zh", "en")
    found = check(*map(Side, (source, translation), map(parse_language, codes)))
    assert [(each.kind, f"“{word}”" in each.message) for each in found] == [("fragment", True)] * bool(word)


def test_a_term_may_stay_in_chinese():
    source = Side("我用微信付钱。", parse_language("zh"), [Term(2, 4, "微信")])
    assert check(source, Side("I pay with 微信.", parse_language("en"))) == ()


def test_a_new_check_is_one_function_in_the_list(toy, monkeypatch):
    def question_mark(source, translation):
        if "?" in source.text and "?" not in translation.text:
            yield TranslationWarning("question", "The question mark is gone.")

    monkeypatch.setattr(findings, "CHECKS", [*findings.CHECKS, question_mark])
    results = toy.translate_detailed(["red cat sees fish?", SOURCE])
    assert [[warning.kind for warning in result.warnings] for result in results] == [["question"], []]
