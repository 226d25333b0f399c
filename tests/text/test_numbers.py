import pytest

from zhuyi.text.languages import parse_language
from zhuyi.text.numbers import missing_numbers


def missing(languages, source, translation):
    found = missing_numbers(source, translation, tuple(map(parse_language, languages.split())))
    return [source[number.start : number.end] for number in found]


@pytest.mark.parametrize(
    ("languages", "source", "translation"),
    [
        ("en de", "It costs $1,250.50.", "Es kostet 1.250,50 Dollar."),
        ("en de", "About 20,000 came, 5% more.", "Etwa 20 000 kamen, 5 Prozent mehr."),
        ("en de", "At 10:30 p.m. or 3:00 p.m.", "Um 22.30 Uhr oder 15 Uhr."),
        ("en de", "At 11.00 on 3 May 2020.", "Um 11:00 am 3.5.2020."),
        (
            "en de",
            "I have 3 cats, 21 dogs and 200 fish.",
            "Ich habe drei Katzen, einundzwanzig Hunde und zweihundert Fische.",
        ),
        ("en de", "In 2020 100 people came.", "2020 kamen 100 Leute."),
        ("en de", "5 to 6 billion, or $2m", "5 bis 6 Milliarden, oder 2 Millionen Dollar"),
        ("en de", "It is -5 from 1990-1995.", "Es sind minus 5 von 1990 bis 1995."),
        ("en de", "Wait twenty-five minutes.", "Warte 25 Minuten."),
        ("en fr", "20 cats and 3 million dogs", "vingt chats et 3 millions de chiens"),
        ("en ru", "3 million dogs", "3 миллиона собак"),
        ("en zh", "1.5 million people, 325 dogs", "150万人，三百二十五只狗"),
        ("en zh", "In 2014, or nineteen eighty.", "在二〇一四年，或1980年。"),
        ("zh en", "我３月就21岁了。", "I will be twenty-one in March."),
        ("zh en", "我有三百五十元，千万别说。", "I have three hundred and fifty yuan; don't tell."),
        ("zh en", "第20个有200个，5千米。", "The twentieth has two hundred, 5 km."),
    ],
)
def test_a_number_may_be_written_in_another_way(languages, source, translation):
    assert missing(languages, source, translation) == []


@pytest.mark.parametrize(
    ("languages", "source", "translation", "lost"),
    [
        ("en de", "I have 3 cats.", "Ich habe vier Katzen.", "3"),
        ("en de", "In 1990 he was 25.", "1999 war er 25.", "1990"),
        ("en de", "It costs 100.", "Es kostet 1000.", "100"),
        ("en de", "It costs 1,250.", "Es kostet 250.", "1,250"),
        ("en de", "1.5 mg", "15 mg", "1.5"),
        ("en de", "0.05 mg", "0,5 mg", "0.05"),
        ("en de", "2.5 mg", "5,2 mg", "2.5"),
        ("en de", "-5 degrees", "5 Grad", "-5"),
        ("en de", "5 million", "5 Milliarden", "5"),
        ("en de", "5 billion", "5 Billionen", "5"),
        ("en de", "0 cats", "9 Katzen", "0"),
        ("en de", "3 cats and 3 dogs", "3 Katzen und 8 Hunde", "3"),
        ("en fr", "7 cats", "9 chats", "7"),
        ("en zh", "5 million", "5万", "5"),
        ("en zh", "I am 17.", "我十六岁。", "17"),
        ("en zh", "I scored 50%.", "我得了50。", "50%"),
        ("en zh", "Wait twenty minutes.", "等十分钟。", "twenty"),
        ("zh en", "我有三百五十元。", "I have three million dollars.", "三百五十"),
    ],
)
def test_a_changed_value_is_found(languages, source, translation, lost):
    assert missing(languages, source, translation) == [lost]
