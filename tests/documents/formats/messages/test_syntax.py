import json
import re

import polib
import pytest
from documents.stand_ins import Rewriter, Shuffler, segments_of, translate, upper, writing
from markdown_it import MarkdownIt


def translated(translator, text):
    return json.loads(translate(translator, json.dumps([text]), "a.json"))[0]


def in_catalogue(translator, text, flags=""):
    entry = polib.POEntry(msgid=text, flags=flags.split())
    return polib.pofile(translate(translator, str(entry), "a.pot"))[0].msgstr


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("{0} No books|{1} One book|[2,*] :count books", ["No books", "One book", "⟦:count⟧ books"]),
        ("{0}None|]0,1] Few|]1,Inf[ Many|[-Inf,0[ Debts", ["None", "Few", "Many", "Debts"]),
        ("{1,2} A few | {3} Some | Many", ["A few", "Some", "Many"]),
        ("[2,*] Many books", ["Many books"]),
        ("one: A book|more: Some books", ["A book", "Some books"]),
        ("apple|apples", ["apple", "apples"]),
        ("one car |||| many cars", ["one car", "many cars"]),
        ("{0} day | {0} days", ["⟦{0}⟧ day", "⟦{0}⟧ days"]),
        ("no days | {0} days", ["no days", "⟦{0}⟧ days"]),
        ("{0} is here", ["⟦{0}⟧ is here"]),
        (
            "(1)[one dog];(2-7)[a few dogs];(7-inf)[{{count}} dogs];",
            ["one dog", "a few dogs", "⟦{{count}}⟧ dogs"],
        ),
        ("(0){no dogs}; (1-inf){some dogs}", ["no dogs", "some dogs"]),
        ("Say (yes|no) to 'a|b' {'|'} now", ["Say (yes|no) to 'a|b' ⟦{'|'}⟧ now"]),
        ("Answer y|n now", ["Answer y|n now"]),
        (
            "One :Attribute|%size% of :min-:max %#@books@",
            ["One ⟦:Attribute⟧", "⟦%size%⟧ of ⟦:min⟧-⟦:max⟧ ⟦%#@books@⟧"],
        ),
    ],
)
def test_each_form_is_translated_by_itself(text, segments):
    assert segments_of(json.dumps([text]), "a.json") == segments


def test_a_translation_adds_no_form():
    assert translated(writing("a|b"), "{1} One|[2,*] Many") == "{1} a¦b|[2,*] a¦b"
    assert translated(writing("a; [b]"), "(1)[One];(2-inf)[Many];") == "(1)[a, (b)];(2-inf)[a, (b)];"


@pytest.mark.parametrize(
    "text",
    [
        "«Read» [«the book»](../book/intro_(a)) «and» **«do not»** «sleep.»",
        '«See» ![«a dog»](dog.png "title") «or» [*«the»* «cat»][cat-page] «in» `the_code`«.»',
        "«See» `«my house» <https://example.org/h>`_ «or» `«this» <a.html>`__ «for more.»",
        "«Read» :ref:`the guide <install>`«,» :py:func:`os.stat` «and» ``a *b* c`` «now.»",
        "«Ask» `my house`_ «or» |the name| «in» [1]_ «today.»",
        "«It is» *«very»* «cold,» _«Very» «cold»_ «and» ~~«hot»~~«.»",
        "«You found» <color=#ff0000>«a red key»</color> «& a» <size=+2><b>«map»</b></size>«.»",
        '«Open» <link="door one">«the door»</link> <sprite=3> «or» <#f00>«run» <Red>«now»</>«.»',
        "«Click» <click:run_command:/help>«here»</click> «->» <gradient:red:blue>«now»</gradient>",
        "«It is» [i]«very»[/i] [url=https://a.example]«cold»[/url] «in» [code]the code[/code]«.»",
        "«It is» {b}«very»{/b} {color=#f00}«cold»{/color} «here.»",
        "«Read» <0>«Tom's Q & A»</0> «now.»",
        "«Go» <!-- a remark --> «home»",
        "«Fish & chips» <b>«now»</b> «<3»",
    ],
)
def test_markup_in_a_message_stays(text):
    source, expected = re.sub("[«»]", "", text), re.sub("«(.*?)»", lambda words: words[1].upper(), text)
    assert translated(upper(), source) == in_catalogue(upper(), source) == expected
    assert len(segments_of(json.dumps([source]), "a.json")) == 1


@pytest.mark.parametrize(
    "text",
    ["Use *.c and *.h or 2 * 3 * 4", "Call __init__ on a_b_c", "See a[i][j] and f[0] (or not)", "A * B *"],
)
def test_what_only_looks_like_markup_is_left_to_the_translator(text):
    assert segments_of(json.dumps([text]), "a.json") == [text]


def test_pairs_stay_round_their_words_in_any_order():
    output = translated(Shuffler(), "Read [the book](../b) and **do not** sleep")
    assert MarkdownIt().renderInline(output).strip() == (
        'SLEEP <strong>DO NOT</strong> AND <a href="../b">THE BOOK</a>READ'
    )
    assert translated(Shuffler(), "a [i]b[/i] c <color=red>d</color>") == "<color=red>D</color> C [i]B[/i]A "


def test_markup_is_set_apart_from_chinese_words():
    words = {"See ": "见", "my house": " 我家 ", " and ": "和", " now.": "。"}
    output = translated(Rewriter(words.get), "See `my house <h.html>`_ and :ref:`a` now.")
    assert output == "见 `我家 <h.html>`_ 和 :ref:`a`。"


def test_only_html_gets_entities():
    assert translated(writing("a & <b>"), "<color=red>x</color>") == "<color=red>a & ‹b›</color>"
    assert translated(writing("a & <b>"), "<i>x</i>") == "<i>a &amp; &lt;b&gt;</i>"


def test_a_message_with_tags_gains_no_template_code():
    assert "{{" not in translated(writing("a {{ b }}"), "<i>x</i>")


def test_directives_inside_links_keep_their_turn():
    output = in_catalogue(Shuffler(), "Ask %s or [one](%s) or [two](%d)", "c-format")
    assert re.findall(r"%.|\w+(?=\])", output) == ["%s", "ONE", "%s", "TWO", "%d"]


def test_a_shortcut_key_stays_out_of_the_key_column():
    translator = Rewriter(lambda words: words.replace("Save", "保存"), target="zh")
    assert in_catalogue(translator, "&Save\tCtrl+S") == "保存(&S)\tCtrl+S"
