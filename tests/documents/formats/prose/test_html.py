import html5lib
import pytest
from documents.stand_ins import (
    HOSTILE,
    Rewriter,
    Shuffler,
    segments_of,
    translate,
    upper,
    warnings_of,
    writing,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.documents import translate_bytes, translate_html
from zhuyi.errors import ZhuyiError

PAGE = """\
<!DOCTYPE html>
<HTML lang=en-GB>
<head><meta charset='utf-8'><title>«A title»</title>
<meta name="description" content="«About us»"><meta name="viewport" content="width=device-width">
<style>p > b { content: "<p>text" }</style><script>if (a<b) alert("</p>hello")</script>
</head>
<body>
  <!-- a comment -->
  <nav>
    <a href="/a?b=1&amp;c">«Home»</a> &middot;
    <a href=/b title='«The shop»'>«Shop»</a>
  </nav>
  <p>«Turn <b>the red lamp</b> off with »<code>lamp --off</code>
  <p translate="no">Brand <i>name</i>
  <p>«Ask »<span class="x notranslate">Acme <b>Ltd</b></span>« &amp; see.»
  <div translate=no><img alt="logo"><p translate="yes">«But this»</p> not this</div>
  <ul><li>«One»<li translate="no">Two<li>«Three»</ul>
  <pre>some code</pre><textarea placeholder="«Your name»">typed</textarea>
  <input type="submit" value="«Send»"><input type="text" value="data">
  {% if user %}«Hello »{{ user.name }}{% endif %} <?php echo "a > b" ?>
  <p>&copy; 2020
"""


def parsed(markup):
    return html5lib.parse(markup, namespaceHTMLElements=False)


def test_only_the_prose_changes():
    pieces = PAGE.replace("»", "«").split("«")
    source = "".join(pieces)
    expected = "".join(piece.upper() if index % 2 else piece for index, piece in enumerate(pieces))
    expected = (
        expected.replace("<B>", "<b>")
        .replace("</B>", "</b>")
        .replace("&AMP;", "&amp;")
        .replace("lang=en-GB", 'lang="de"')
    )
    assert translate(Rewriter(), source, "a.html") == source
    assert translate(upper(), source, "a.html") == expected


@pytest.mark.parametrize(
    ("markup", "segments"),
    [
        ("Turn <b>the red\n  lamp</b> off.", ["Turn ‹the red lamp› off."]),
        ("<p><i class=icon></i> <b>Whole &eacute;</b></p>", ["Whole é"]),
        ("Ann Lee<br>High Street", ["Ann Lee", "High Street"]),
        ("It goes<br>on here.", ["It goes ⟦⟧on here."]),
        ("Run <a href=u><code>ls</code></a> now <b>or not", ["Run ⟦ls⟧ now ⟦⟧or not"]),
    ],
)
def test_segments(markup, segments):
    assert segments_of(markup, "a.html") == segments


@pytest.mark.parametrize("hostile", HOSTILE)
def test_model_output_stays_text(hostile):
    page = parsed(translate_html(writing(hostile), "<title>a</title><p title='b' alt=c>d</p>"))
    assert [each.tag for each in page.iter()] == ["html", "head", "title", "body", "p"]
    assert page.find(".//p").attrib == {"title": hostile, "alt": hostile}
    assert list(page.itertext()) == [hostile, hostile]


@pytest.mark.parametrize(
    ("head", "encoding", "translation", "expected"),
    [
        ('<meta charset="iso-8859-1">', "latin-1", "grün", "windows-1252"),
        ('<meta charset="iso-8859-1">', "latin-1", "绿色", "utf-8"),
        ('<meta charset="iso-8859-1">', "utf-8", "grün", "utf-8"),
        ('<meta http-equiv=Content-Type content="text/html; charset=gb2312">', "gbk", "größer", "utf-8"),
        ("", "utf-8", "绿色", "utf-8"),
        ("", "utf-16", "绿色", "utf-16le"),
    ],
)
@pytest.mark.parametrize("word", ["green", "café"])
def test_a_browser_reads_the_output_rightly(head, encoding, translation, expected, word):
    data = f"<html><head>{head}</head><p>{word}".encode(encoding)
    output, _ = translate_bytes(writing(translation), data, "a.html")
    parser = html5lib.HTMLParser(namespaceHTMLElements=False)
    assert parser.parse(output, useChardet=False).find(".//p").text == translation
    if word == "café":
        assert parser.documentEncoding == expected


def test_a_line_break_is_not_left_at_the_edge():
    assert translate_html(Shuffler(lambda words: "" if "on" in words else "a b"), "It goes<br>on") == "a<br>b"


def test_language_and_direction():
    output = translate_html(upper(target="ar"), '<html><p lang="en">a</p><p lang="fr">b</p>')
    assert output == '<html lang="ar" dir="rtl"><p lang="ar">A</p><p lang="fr">B</p>'


def test_warnings_name_the_line():
    assert warnings_of(
        Rewriter(warn_of="here"), "<p\nid=a>fine\n<script>\n</script><p>\n  here", "a.html"
    ) == [("odd", 5)]


def test_nesting_has_a_limit():
    with pytest.raises(ZhuyiError, match="nested more than"):
        translate_html(upper(), "<b>a" * 5000 + "</b>" * 5000)


FRAGMENTS = st.recursive(
    st.sampled_from(["red lamp ", "Off. ", "&lt;", "\n ", "<img alt='a b'>", "<code>x</code>", "<!-- c -->"]),
    lambda inner: st.tuples(st.sampled_from(["b", "span", "em", "div"]), st.lists(inner, max_size=4)).map(
        lambda element: f"<{element[0]}>{''.join(element[1])}</{element[0]}>"
    ),
    max_leaves=12,
)


def ancestry(element, above=()):
    here = (*above, str(element.tag))
    return sorted([here, *(path for child in element for path in ancestry(child, here))])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(FRAGMENTS, max_size=4).map("".join), st.integers(0, 99))
def test_tags_stay_nested_in_any_word_order(markup, seed):
    markup = "<body>" + markup
    assert translate_html(Rewriter(), markup) == markup
    output = parsed(translate_html(Shuffler(seed=seed), markup))
    assert ancestry(output) == ancestry(parsed(markup))
    assert sorted("".join("".join(output.itertext()).upper().split())) == sorted(
        "".join("".join(parsed(markup).itertext()).upper().split())
    )


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.sampled_from([*"a <>/=\"'&;!-\n", "<p", "<b>", "</b>", " alt", "<code>", "<script>"])).map(
        "".join
    )
)
def test_any_tag_soup_round_trips(markup):
    assert translate_html(Rewriter(), markup) == markup


@pytest.mark.parametrize(
    ("markup", "segments"),
    [
        ("<span>Price</span><span>Ten dollars</span>", ["Price", "Ten dollars"]),
        ("<my-card>tea</my-card> <my-card>coffee</my-card>", ["tea", "coffee"]),
        ("<span>We</span> <span>left</span>", ["‹We› ‹left›"]),
        ("<span>T</span><span>HE END</span>", ["‹T›‹HE END›"]),
        ('Welcome<a href="#welcome">¶</a>', ["Welcome"]),
        (
            'It rained.<sup><a href="#n">1</a></sup> We left<sup>2</sup> early.',
            ["It rained.⟦⟧ We left⟦⟧ early."],
        ),
        ("Add 10<sup>6</sup> m<sup>3</sup> of H<sub>2</sub>SO<sub>4</sub>.", ["Add ⟦106⟧ ⟦m3⟧ of ⟦H2SO4⟧."]),
        ("The 1<sup>st</sup> day", ["The 1‹st› day"]),
        ('See <a href="/1">#123</a> and <b>5</b> more', ["See ⟦#123⟧ and ‹5› more"]),
    ],
)
def test_what_belongs_to_the_sentence(markup, segments):
    assert segments_of(markup, "a.html") == segments


def test_a_power_stays_on_its_base():
    assert translate_html(Shuffler(), "Add 10<sup>6</sup> drops") == " DROPS10<sup>6</sup>ADD "


def test_a_form_sends_what_it_sent_before():
    menu = "<select><option>Red &amp; hot<option value=b>Blue</option></select>"
    assert translate_html(upper(), menu) == (
        '<select><option value="Red &amp; hot">RED &amp; HOT<option value=b>BLUE</option></select>'
    )
    assert translate_html(Rewriter(), menu) == menu


@pytest.mark.parametrize("answer", ["", "。"])
def test_an_answer_with_no_words_erases_nothing(answer):
    link = '<a href="/">Prev</a>'
    assert translate_html(writing(answer), link) == link
    assert warnings_of(writing(answer), link, "a.html") == [("empty", 1)]


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(
    "markup",
    [
        "我是<ruby>学<rp>(</rp><rt>xué</rt><rp>)</rp></ruby><ruby>生<rt>shēng</rt></ruby>。",
        "<ruby>我<rt>wǒ</rt></ruby>是<ruby>学<rt>xué<rb>生。<rt><i>shēng</i></ruby>",
        "我是<RUBY lang=zh> <rb>学</rb> <rb>生</rb> <rtc><rt>xué</rt><rt>shēng</rt></rtc> </RUBY>。",
    ],
)
def test_ruby_is_read_as_its_base(markup, name):
    assert segments_of(markup, name) == ["我是学生。"]
    assert translate(writing("I am a student."), markup, name) == "I am a student."


def test_a_link_inside_ruby_stays():
    markup = "<p><ruby><a href=u>学生</a><rt>xuéshēng</rt></ruby>来了<p><ruby>字<rt>zì<p>好"
    assert translate_html(writing("a"), markup) == "<p><a href=u>a</a>a<p>a<p>a"


@pytest.mark.parametrize(
    "icon",
    [
        '<span class="material-icons">home</span>',
        '<i class="left material-icons-outlined notranslate"> arrow_back </i>',
        '<span class="material-symbols-rounded"><span>home</span></span>',
        "<mat-icon>home</mat-icon>",
        "<v-icon small>mdi-home</v-icon>",
        """<span style="font-family: 'Material Icons'">home</span>""",
        '<i class="icon">home</i>',
    ],
)
def test_the_name_of_an_icon_is_no_word(icon):
    assert translate_html(upper(), f"<button>{icon} Go home</button>") == f"<button>{icon} GO HOME</button>"
    assert segments_of(f"Go {icon} home", "a.html") == ["Go ⟦⟧ home"]


def test_words_beside_an_icon_are_translated():
    markup = '<span class="icon-label">%s</span><p><span class="has-icon">%s</span><p><i class=icon>%s</i>'
    assert translate_html(upper(), markup % ("go", "on", "Go on")) == markup % ("GO", "ON", "GO ON")
