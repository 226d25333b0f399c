import pytest

from zhuyi.text.chinese import full_width_punctuation, to_script
from zhuyi.text.detection import likeliest_languages
from zhuyi.text.languages import parse_language
from zhuyi.text.sentences import halve, split_sentences


@pytest.mark.parametrize(
    ("tag", "spellings"),
    [
        ("zh", ["zh", "ZH", "cmn", "zho", "Chinese", "中文"]),
        ("zh-Hans", ["zh-CN", "zh_Hans", "cmn_Hans", "简体中文"]),
        ("zh-Hant", ["zh-TW", "zh-hant", "zt", "Traditional Chinese"]),
        ("de", ["deu", "ger", "German", "Deutsch", "德语"]),
        ("pt-BR", ["pt_br", "pb"]),
        ("qxx", ["qxx"]),
    ],
)
def test_languages_are_read_as_people_type_them(tag, spellings):
    assert {str(parse_language(spelling)) for spelling in spellings} == {tag}


def test_converting_to_simplified_leaves_simplified_alone():
    assert to_script("他看著我，以後再說。", "Hans") == "他看着我，以后再说。"
    assert to_script("什么著作？", "Hans") == "什么著作？"


def test_chinese_gets_its_own_punctuation_but_numbers_keep_theirs():
    assert full_width_punctuation("是的, 有1,000.5个. 你呢?") == "是的，有1,000.5个。你呢？"
    assert full_width_punctuation("世界卫生组织 (世卫组织) 说f(x)") == "世界卫生组织（世卫组织）说f(x)"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("我用iPhone 15 Pro", "zh"),
        ("我用 Microsoft Visual Studio Code。", "zh"),
        ("打开 Google Play Store", "zh"),
        ("My name is 王小明.", "en"),
        ("What does 饕餮 mean here?", "en"),
        ("看 https://example.org/a/long/english/path", "zh"),
        ("Der Hund läuft über die Wiese.", "de"),
    ],
)
def test_the_source_language_is_told_from_the_text(text, code):
    assert likeliest_languages(text, list(map(parse_language, ["en", "zh", "de"]))) == [parse_language(code)]


@pytest.mark.parametrize(
    ("language", "line", "sentences"),
    [
        ("en", "Dr. Li paid $3.50 on Feb. 3.", ["Dr. Li paid $3.50 on Feb. 3."]),
        ("zh", "下雨了。我们走了！你呢？", ["下雨了。", "我们走了！", "你呢？"]),
        ("en", "We won 🎉 Dinner is at six.", ["We won", "Dinner is at six."]),
        ("en", "I love you ❤️ See you.", ["I love you", "See you."]),
        ("zh", "我们赢了🎉晚饭六点开始。", ["我们赢了", "晚饭六点开始。"]),
        ("en", "I said no. Take approx. 5 mg of .NET.", ["I said no.", "Take approx. 5 mg of .NET."]),
        (
            "en",
            'He said: "It rained. We left." Then he went.',
            ["He said:", "It rained.", "We left.", "Then he went."],
        ),
        ("en", '"Go!" he said. "I don\'t mind."', ['"Go!" he said.', '"I don\'t mind."']),
        ("en", "(It rained. We left.)", ["It rained.", "We left."]),
        ("en", 'It is 5" long. We left. It is 6" wide.', ['It is 5" long.', "We left.", 'It is 6" wide.']),
        ("zh", "他说：“下雨了。我们走吧。”", ["他说：", "下雨了。", "我们走吧。"]),
        ("zh", "他说：“下雨了。”", ["他说：“下雨了。”"]),
        ("en", "Run \ue000. Water is cold.", ["Run \ue000.", "Water is cold."]),
        ("en", "[DOOR OPENS]", ["DOOR OPENS"]),
        ("en", "a) I like tea.", ["I like tea."]),
        ("en", "(iv) Go.\t1.2. Stay.", ["Go.", "Stay."]),
        ("zh", "（二）下雨了。③我们走。2、你呢？", ["下雨了。", "我们走。", "你呢？"]),
        ("zh", "三、四个人来了。", ["三、四个人来了。"]),
        ("zh", "1.5米很高。", ["1.5米很高。"]),
        ("en", "Mr.\xa0Li left.\u2009We stayed.", ["Mr.\xa0Li left.", "We stayed."]),
        ("en", "Text (*.txt *.md);;All files (*)", ["Text", "All files"]),
        ("en", "Text (*.txt)|*.txt|All files|*.*", ["Text", "All files"]),
        ("en", "(a) and (b)", ["(a) and (b)"]),
        ("en", "I ❤️ New York.", ["I ❤️ New York."]),
        ("en", "  - Run `a. B` now.\tDone 👍 ", ["Run `a. B` now.", "Done"]),
        ("en", "See https://a.org/?Q=1. Then go.", ["See https://a.org/?Q=1.", "Then go."]),
    ],
)
def test_sentences(language, line, sentences):
    assert [line[start:end] for start, end in split_sentences(line, parse_language(language))] == sentences


def test_an_abbreviation_ends_no_clause():
    assert halve("Dr. Li paid approx. 3 euros on Feb. 3.", only_at_punctuation=True) is None
