"""The wording of a number warning, and what a retry protects."""

import pytest

from zhuyi.text.edits import Edited
from zhuyi.text.languages import parse_language
from zhuyi.translation.checks.numbers import NumberCheck, regrouped
from zhuyi.translation.terms.glossary import Glossary


def checked(languages, source, translation, glossary=()):
    languages = tuple(map(parse_language, languages.split()))
    return NumberCheck(source, translation, languages, Glossary(glossary).find(source, languages[0]))


@pytest.mark.parametrize(
    ("translation", "faults"),
    [
        ("它重五公斤。", ""),
        ("它很重。", "lacks “5 kg”"),
        ("它重五公里。", "lacks “5 kg”, and has “五公里”"),
        ("它重5公斤，长3米。", "has “3米”, which its source does not"),
    ],
)
def test_the_warning_quotes_both_sides(translation, faults):
    assert checked("en zh", "It weighs 5 kg.", translation).faults() == faults


def test_a_term_may_lose_or_gain_a_number():
    pair = "Open 24/7 in Alder.", "在三号店全天开放。"
    assert checked("en zh", *pair).faults()
    assert not checked("en zh", *pair, [("24/7", "全天"), ("Alder", "三号店")]).faults()


@pytest.mark.parametrize(
    ("languages", "source", "mended"),
    [
        ("zh en", "花了三万亿元。", ["花了3 trillion元。", "花了3 trillion Chinese yuan。"]),
        ("zh en", "零下五度", ["-5度"]),
        ("zh en", "它重250克。", ["它重250克。", "它重250 grams。"]),
        ("en zh", "It is $2.5bn.", ["It is $25亿.", "It is $25亿."]),
        ("en de", "At half past six.", ["At 6:30."]),
        ("en de", "No number.", []),
    ],
)
def test_a_lost_number_is_rewritten_for_the_other_language(languages, source, mended):
    assert [Edited(source, edits).text for edits in checked(languages, source, "").mends()] == mended


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It cost $2.838 million, or 3 billion yen.", "It cost $283.8万, or 30亿 yen."),
        ("They got £5m for 5m of rope.", "They got £500万 for 5m of rope."),
        ("From 5 to 6 million of 1,200.", "From 5 to 6 million of 1,200."),
        ("他花了6.91万元和1亿2000万美元。", "他花了69,100元和120 million美元。"),
        ("投资达4个亿。", "投资达400 million。"),
        ("有６０００多万人，三万只猫。", "有６０００多万人，三万只猫。"),
    ],
)
def test_large_amounts_are_regrouped_before_the_model_reads_them(source, expected):
    english, chinese = map(parse_language, ("en", "zh"))
    languages = (english, chinese) if source[0].isascii() else (chinese, english)
    assert Edited(source, regrouped(source, *languages)).text == expected
    assert not regrouped(source, english, parse_language("de"))
