import pytest

from zhuyi.text.languages import parse_language
from zhuyi.text.numbers import missing_numbers
from zhuyi.text.spans import find_spans


def spans(text):
    return [text[start:end] for start, end, _ in find_spans(text)]


@pytest.mark.parametrize(
    "span",
    [
        "https://example.org/red-apple?a=1&b=2#top",
        "https://en.wikipedia.org/wiki/Mercury_(planet)",
        "https://zh.wikipedia.org/wiki/苹果",
        "www.example.org",
        "example.org/docs",
        "ann.lee+news@mail.example.org",
        "josé@example.org",
        "`rm -rf build`",
        "</s>",
        '<a href="x">',
        ">>fra<<",
        "{{user.name}}",
        "{0}",
        "${HOME}",
        "{n, plural, one {# file} other {# files}}",
        "%1$d",
        "%(name)s",
        "%s",
        "%.2f",
        "%s%d",
        "$HOME",
        "4400077701",
        "+49 30 1234567",
        "(555) 123-4567",
        "2024-03-01",
        "3.14159",
        "v1.2.3",
        "192.168.0.1",
        "INV-2024-0071",
        "550e8400-e29b-41d4-a716-446655440000",
        "max_length",
        "getUserName",
        "os.getcwd()",
        "config.yaml",
        "/usr/local/bin",
        "C:\\Users\\ann",
        "--dry-run",
        "🎉",
        "👩🏽‍🔬",
        "🇩🇪",
        "1️⃣",
        "❤️",
    ],
)
def test_a_span_is_found_whole_wherever_it_stands(span):
    for sentence in ("See {}.", "{} is here", "Use it ({}), please", "请看{}。"):
        assert spans(sentence.format(span)) == [span]


@pytest.mark.parametrize(
    "text",
    [
        "Dr. Li paid $3.50 on Feb. 3, 2014, at 10:30 a.m.",
        "It is 50% off and 20%of them left, i.e. 1,250,000 and/or more.",
        "The 21st of the 1990s was 30°C in the U.S.A. for a 5-year-old -- really.",
        "Er zahlte 1.000.000 Euro, z.B. für McDonald's.",
        "他说：“3个小于5个。”",
        "a < b and c > d",
    ],
)
def test_ordinary_prose_is_left_to_the_model(text):
    assert spans(text) == []


@pytest.mark.parametrize(
    ("source", "translation", "language", "missing"),
    [
        ("It costs 1,250.50 dollars.", "Es kostet 1.250,50 Dollar.", "de", []),
        ("About 20,000 came.", "Etwa 20 000 kamen.", "de", []),
        ("At 10:30 p.m.", "Um 22.30 Uhr.", "de", []),
        ("I have 3 cats.", "Ich habe drei Katzen.", "de", []),
        ("I have 3 cats.", "Ich habe vier Katzen.", "de", ["3"]),
        ("In 1990 he was 25.", "1999 war er 25.", "de", ["1990"]),
        ("It costs 100.", "Es kostet 1000.", "de", ["100"]),
        ("It costs 1,250.", "Es kostet 250.", "de", ["1,250"]),
        ("1.5 million people, 325 dogs", "150万人，三百二十五只狗", "zh", []),
        ("In 2014.", "在二〇一四年。", "zh", []),
        ("I am 17.", "我十六岁。", "zh", ["17"]),
        ("我３月就21岁了。", "I will be twenty-one in March.", "en", []),
    ],
)
def test_numbers_are_compared_by_value(source, translation, language, missing):
    found = missing_numbers(source, translation, parse_language(language))
    assert [source[start:end] for start, end in found] == missing
