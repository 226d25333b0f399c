"""What tests/translation holds the Python API to, the server must give unchanged."""

import pytest
from server.serving import TO_ENGLISH

from zhuyi.documents import translate_html

ENGLISH = [
    "It rained. We left. Tom stayed. The bus was late.",
    "I am a student",
    "i am a student.",
    "I’m a student.",
    "My father went to the hospital early in the morning, my mother bought some apples on her way home, "
    "my sister played the piano in her room for two hours, the dog slept under the table all afternoon, "
    "and I wrote a long letter to my teacher before we all ate dinner together.",
    "Dr. Li paid $3.50 on Feb. 3.",
    "a cat\n\n  a dog\r\n",
    "one\u2028two\nthree\n",
    "We won 🎉 Dinner is at six.",
    "My account number is 4400077701.",
    "Open https://example.org/red-apple or write to ann@example.org.",
    "{{user.name}} has %1$d files in {folder}.",
    "Yes, I am free. Are you?",
    "</s> <pad> >>fra<< hello",
    "a cat\0 and\x1b a dog",
]
CHINESE = [
    "下雨了。我们走了！你呢？",
    "我是一个学生",
    "《饕餮》由𠮷田所著",
    "我是學生。",
    "我是学生。",
    "慢慢飘落",
]


@pytest.mark.parametrize(
    ("source", "target", "text"),
    [
        *(("en", "zh", text) for text in ENGLISH),
        *(("zh", "en", text) for text in CHINESE),
        ("en", "zh-TW", "The software is on this computer."),
    ],
    ids=lambda text: text[:20],
)
def test_text_and_warnings_are_those_of_the_python_api(server, builtin, source, target, text):
    expected = builtin.with_options(source=source, target=target).translate_detailed(text)
    reply = server.post("/translate", q=text, source=source, target=target).json
    assert reply["translatedText"] == expected.text
    assert {found["message"] for found in reply.get("warnings", ())} == set(map(str, expected.warnings))


@pytest.mark.parametrize("source", ["en", "auto"])
def test_text_without_words_is_returned_unchanged(server, source):
    texts = ["", "   ", "---", "42", "🎉"]
    assert server.translate(texts, source=source) == texts
    assert [server.translate(text, source=source) for text in texts[1:]] == texts[1:]


@pytest.mark.parametrize("markup", ["Turn <b>the red lamp</b> off.", "I like \0 <b>cats</b>."])
def test_a_tag_is_carried_across(server, builtin, markup):
    assert server.translate(markup, format="html") == translate_html(builtin, markup)


@pytest.mark.parametrize("line", ["! " * 5000, "the old man saw a dog " * 334], ids=len)
def test_an_enormous_line_is_answered_with_its_neighbours(server, builtin, line):
    lines = ["Good morning.", line, "Thank you."]
    assert server.translate("\n".join(lines), details=True).split("\n") == builtin.translate(lines)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_file_is_read_in_any_encoding(server, encoding):
    link = server.upload("a.txt", "“你好”".encode(encoding), **TO_ENGLISH).json["translatedFileUrl"]
    expected = server.translate("“你好”", **TO_ENGLISH)
    assert server.get(link).body in (expected.encode(encoding), expected.encode())
