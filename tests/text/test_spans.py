import pytest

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
        "o'brien@example.org",
        "info@example.рф",
        "example.ru",
        "youtu.be/abc",
        "REPORT.PDF",
        "src/main.c",
        "C:\\Program Files\\App",
        "ASP.NET",
        ".env",
        "<%= name %>",
        "<!-- note -->",
        "[[name]]",
        "$(HOME)",
        "007",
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
        "We left.Then 20 000 came at 10:05, for 0.05 km/h.",
        "a < b and c > d",
    ],
)
def test_ordinary_prose_is_left_to_the_model(text):
    assert spans(text) == []
