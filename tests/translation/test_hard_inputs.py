"""Inputs that break other translators, on real weights: the built-in model and t5-small."""

import logging

import pytest
import regex

import zhuyi
from zhuyi.documents import translate_html
from zhuyi.text.chinese import script_of, with_commas_of


@pytest.fixture(scope="module", params=["ctranslate2", "torch"])
def builtin(request):
    return zhuyi.load(engine=request.param)


@pytest.fixture(scope="module", params=["builtin", "builtin on torch", "t5"])
def from_english(request):
    if request.param == "t5":
        return zhuyi.load(request.getfixturevalue("t5_small").path, source="en", target="de")
    return zhuyi.load(source="en", target="zh", engine="torch" if "torch" in request.param else "auto")


def test_the_direction_follows_from_the_script(builtin):
    chinese, english = builtin.translate(["I am a student.", "我是一个学生。"])
    assert "学生" in chinese
    assert "student" in english


def test_sentences_are_spaced_as_the_target_spaces_them(from_english):
    result = from_english.translate_detailed("It rained. We left. Tom stayed. The bus was late.")
    assert len(result.sentences) == 4
    assert result.text == (" " * from_english.target.spaced).join(
        sentence.text for sentence in result.sentences
    )


def test_english_sentences_get_spaces(builtin):
    result = builtin.translate_detailed("下雨了。我们走了！你呢？")
    assert len(result.sentences) == 3
    assert result.text == " ".join(sentence.text for sentence in result.sentences)


def test_untidy_typing_is_understood(builtin):
    for text in builtin.translate(["I am a student", "i am a student.", "I’m a student."]):
        assert regex.fullmatch("我是一?[个名]?学生。", text)
    assert regex.fullmatch("I( am|'m) a student.", builtin.translate("我是一个学生"))


@pytest.mark.parametrize(
    ("written", "tidy"),
    [
        ("PLEASE CLOSE THE DOOR.", "Please close the door."),
        ("I DON'T KNOW WHERE TOM IS.", "I don't know where Tom is."),
        ("THE BBC IS IN THE US", "The BBC is in the US"),
        ("Do NOT close the PDF file.", "Do not close the PDF file."),
        ("My Dog Likes to Sleep in Boston", "My dog likes to sleep in Boston"),
        ("It is the ﬁrst ﬂower in my ofﬁce.", "It is the first flower in my office."),
        ("Mr.\xa0Smith is a\u202fteacher.", "Mr. Smith is a teacher."),
    ],
)
def test_another_spelling_is_read_as_the_usual_one(from_english, written, tidy):
    assert from_english.translate(written) == from_english.translate(tidy)


def test_radicals_are_read_as_their_characters(builtin):
    assert builtin.translate(["我想喝⽔。", "我有⻢。"]) == builtin.translate(["我想喝水。", "我有马。"])


@pytest.mark.parametrize(
    ("label", "kept"), [("（2）", "(2) "), ("（二）", "（二）"), ("①", "① "), ("3、", "3. ")]
)
def test_a_label_stays_in_front(builtin, label, kept):
    assert builtin.translate(f"{label}他是老师。") == kept + builtin.translate("他是老师。")


def test_a_link_of_restructured_text_is_set_off_even_in_chinese(from_english):
    text = from_english.translate("I saw `my house <https://example.org/h>`_ and the dog.")
    assert regex.search(r"(?<!\w)`\w[^`]* <https://example.org/h>`_(?!\w)", text)


def test_no_clause_of_a_long_sentence_vanishes(builtin):
    clauses = {
        "父亲|爸爸|医院": "My father went to the hospital early in the morning because his back hurt",
        "母亲|妈妈|苹果": "my mother bought some apples on her way home from the office in the city",
        "姐|妹|钢琴": "my sister played the piano in her room for two hours without stopping to rest",
        "狗|桌": "the dog slept under the table all afternoon while it rained on the roof of the house",
        "哥|弟|兄|火车": "my brother missed the last train and had to walk home through the dark streets",
        "咖啡|报纸": "the old man next door drank his coffee slowly and read the newspaper by the window",
        "信|老师": "and I wrote a long letter to my teacher before we all ate dinner in the kitchen.",
    }
    result = builtin.translate_detailed(", ".join(clauses.values()))
    assert "split" in [warning.kind for warning in result.warnings]
    assert [words for words in clauses if not regex.search(words, result.text)] == []


@pytest.mark.parametrize("text", ["", "   ", "---", "42", "🎉", "https://example.org", "{name}: %d"])
def test_text_without_words_is_returned_unchanged(from_english, text):
    assert from_english.translate(text) == text


def test_displayed_maths_is_returned_unchanged(from_english):
    lines = ["\\[", r"\alpha + \beta = \text{time}", r"x^2 + ab = \int f \, dx", "E = mc^2", "\\]"]
    assert [result.text for result in from_english.translate_lines(lines)] == lines


def test_the_layout_is_kept(from_english):
    assert regex.fullmatch(r"\S.*\n\n  \S.*\r\n", from_english.translate("a cat\n\n  a dog\r\n"))
    whole_lines = from_english.with_options(split_sentences=False).translate("one\u2028two\nthree\n")
    assert len(whole_lines.splitlines()) == 2


def test_an_emoji_loses_no_clause(from_english):
    assert regex.search(r"(赢|gew).*🎉.*(六|6|sechs)", from_english.translate("We won 🎉 Dinner is at six."))


def test_rare_characters_leave_no_marks(builtin):
    assert not regex.search("<unk>|⁇|\ufffd", builtin.translate("《饕餮》由𠮷田所著"))


@pytest.mark.parametrize(
    ("template", "spans"),
    [
        ("My account number is {}.", ["4400077701"]),
        ("Open {} or write to {}.", ["https://example.org/red-apple", "ann@example.org"]),
        ("{} has {} files in {}.", ["{{user.name}}", "%1$d", "{folder}"]),
        ("{} {} {} hello", ["</s>", "<pad>", ">>fra<<"]),
        ("We know that {} is true, and {} too.", [r"\(x + y = z\)", r"$a^2 + \frac{b}{c}$"]),
        ("{} is too long for {}.", [":Attribute", "%#@books@"]),
        ("Read {} and press {}.", [":ref:`install-guide`", "Ctrl+Shift+S"]),
        ("Thank you {}, I am happy {}", ["@ann@example.social", ":blobcat:"]),
        ("Hello {}, it ran at {}.", ["*|FNAME|*", "2024-01-01T10:00:00Z"]),
        ("Is x {} y, as {} says?", ["≥", "Ψ"]),
    ],
)
def test_protected_text_comes_out_once(from_english, template, spans):
    text = from_english.translate(template.format(*spans))
    assert [text.count(span) for span in spans] == [1] * len(spans)
    assert text != template.format(*spans)
    assert not any(first + second in text for first in spans for second in spans)


def test_superscripts_and_foreign_words_are_kept(from_english):
    text = from_english.translate("Take 10⁶ units of H₂O to 王小明.")
    assert [word for word in ("10⁶", "H₂O", "王小明") if word not in text] == []


def test_latin_names_in_chinese_are_kept(builtin):
    assert "IBM" in builtin.translate("他在 IBM 工作。")
    assert "Visual Studio Code" in builtin.translate("我用 Visual Studio Code。")


def test_a_speech_is_translated_a_sentence_at_a_time(builtin):
    assert regex.fullmatch(r"[^“]+ “[^.]+\. [^.]+\.”", builtin.translate("他说：「我是学生。你是老师。」"))


@pytest.mark.parametrize(("text", "number"), [("Take 1.5 mg.", r"1[.,]5"), ("It is -12 today.", "-12|零下")])
def test_a_number_keeps_its_value(from_english, text, number):
    assert regex.search(number, from_english.translate(text))


@pytest.mark.parametrize("text", ["Привет, как дела?", "こんにちは。", "今天天气很好。"])
def test_text_in_another_script_is_kept_with_a_warning(from_english, text):
    result = from_english.translate_detailed(text)
    assert (result.text, [warning.kind for warning in result.warnings]) == (text, ["untranslated"])


def test_a_tag_lands_round_its_words(from_english):
    (bold,) = regex.findall("<b>(.*)</b>", translate_html(from_english, "Turn <b>the red lamp</b> off."))
    assert regex.search("红.*灯|rote.*(Lampe|Licht|Leuchte)", bold)
    assert not regex.search("关|aus|Schalte", bold)


def test_a_glossary_term_is_used(from_english):
    term = {"zh": "台式机", "de": "Rechenknecht"}[from_english.target.code]
    result = from_english.with_options(glossary={"computer": term}).translate_detailed(
        "I bought a new computer."
    )
    assert result.text.count(term) == 1
    assert not regex.search("电脑|Computer", result.text)


def test_chinese_gets_full_width_punctuation(builtin):
    assert set(regex.findall(r"\p{P}", builtin.translate("Yes, I am free. Are you?"))) == set("，。？")


def test_a_number_keeps_its_own_commas(builtin):
    assert with_commas_of("1,200 or 3, 400", "1，200或3，400") == "1,200或3，400"
    assert "8,848" in builtin.translate("The mountain is 8,848 metres high.")


def test_traditional_chinese_is_written_and_read(builtin):
    assert (
        script_of(builtin.with_options(target="zh-TW").translate("The software is on this computer."))
        == "Hant"
    )
    assert builtin.translate("我是學生。") == builtin.translate("我是学生。")


@pytest.mark.parametrize(
    "line", ["! " * 5000, "the old man saw a dog " * 334, "a" * 20_000, "{" * 9000 + "x"], ids=len
)
def test_an_enormous_line_is_split_and_its_neighbours_answered(line):
    translator = zhuyi.load(source="en", target="zh")
    first, middle, last = translator.translate(f"Good morning.\n{line}\nThank you.").split("\n")
    assert [first, last] == translator.translate(["Good morning.", "Thank you."])
    assert middle.count("狗") >= 0.6 * line.count("dog")  # parts begin and end in mid-phrase
    assert middle.count("!") == line.count("!")


def test_the_built_in_model_says_once_when_it_is_out_of_its_depth(caplog):
    translator = zhuyi.load()
    with caplog.at_level(logging.WARNING, "zhuyi"):
        translator.translate(["I am a student.", "Where is the station?"])
        assert not caplog.messages
        for _ in range(2):
            translator.translate(
                "Gneiss, schist and amphibolite crop out athwart the drumlins of the peneplain."
            )
    assert [message.split("run: ")[1] for message in caplog.messages] == ["zhuyi models pull en-zh"]


def test_a_letter_that_t5_lacks_is_reported_and_changes_no_word(t5_small):
    result = zhuyi.load(t5_small.path, source="en", target="de").translate_detailed("The oil price is high.")
    assert "lpreis" in result.text
    assert [warning.kind for warning in result.warnings] == ["unwritable"]
