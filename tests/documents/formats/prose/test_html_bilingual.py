import html5lib
import pytest
from documents.stand_ins import HOSTILE, Rewriter, Shuffler, upper, writing
from lxml import etree

from zhuyi.documents import translate_bytes

PAGE = """<html xmlns="http://www.w3.org/1999/xhtml" lang="en"><head><meta charset="utf-8"/>
<title>A title</title></head><body><h1 id="top">The <em id="e">big</em> heading</h1>
<p id="one" class="lead">See <img id="i" src="a.png" alt="a cat"></img> the <a id="a"
href="#top">first part</a>,
<a id="empty"></a>run <code id="c">ls -l</code> and <svg id="s"><path d="M0 0"/></svg> wait.<sup><a id="r"
href="#n">1</a></sup></p>
<ol start="3"><li id="n">Mix it<ul><li>Stir <b>very</b> well</li></ul></li><li><p>Bake it</p></li></ol>
<table><caption>Prices</caption><tr><th>Name</th><td>Red <input id="f" name="f"/> tea</td></tr></table>
<dl><dt>Term</dt><dd>Meaning</dd></dl><select><option>Green</option></select><pre>keep me</pre>
</body></html>"""


def bilingual(markup, translator=None):
    return translate_bytes(translator or upper(), markup.encode(), "a.html", bilingual=True)[0].decode()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '<p id=a class="b">Go <b>on</b></p>',
            '<p id=a class="b">Go <b>on</b></p><p class="b" lang="de">GO <b>ON</b></p>',
        ),
        ("<p>One<p>Two", '<p>One</p><p lang="de">ONE<p>Two<br/><span lang="de">TWO</span>'),
        ("<li>Go</li>", '<li>Go<br/><span lang="de">GO</span></li>'),
        ('<li><a href="b">Go</a></li>', '<li><a href="b">Go / <span lang="de">GO</span></a></li>'),
        ('<title>Go</title><img alt="A cat">', '<title>Go / GO</title><img alt="A cat / A CAT">'),
        (
            "<svg><text>Go <tspan>on</tspan></text></svg>",
            "<svg><text>Go <tspan>on</tspan> / GO ON</text></svg>",
        ),
        ("<p>12</p><p>OK</p><p translate=no>Go</p>", "<p>12</p><p>OK</p><p translate=no>Go</p>"),
        ("<p><b>Go</p><p>5</b></p>", '<p><b>Go<br/><span lang="de">GO</span></p><p>5</b></p>'),
    ],
)
def test_where_the_translation_goes(source, expected):
    assert bilingual(source) == expected


def test_a_translator_that_changes_nothing_gives_the_page_back():
    assert bilingual(PAGE, Rewriter()) == PAGE


def test_a_right_to_left_translation_says_so():
    assert '<p lang="ar" dir="rtl">GO</p>' in bilingual("<p>Go</p>", upper(target="ar"))


@pytest.mark.parametrize("translator", [*(Shuffler(seed=seed) for seed in range(8)), *map(writing, HOSTILE)])
def test_the_source_stays_and_nothing_is_doubled(translator):
    output = bilingual(PAGE, translator)
    before, after = etree.fromstring(PAGE), etree.fromstring(output)
    assert after.xpath("//@id") == before.xpath("//@id")
    for name in ("img", "svg", "input", "li", "td", "th", "h1", "dt", "option", "pre", "script"):
        assert len(after.findall(f".//{{*}}{name}")) == len(before.findall(f".//{{*}}{name}"))
    parser = html5lib.HTMLParser()
    parser.parse(output)
    assert {error[1] for error in parser.errors} <= {
        "expected-doctype-but-got-start-tag",
        "unexpected-end-tag",
    }

    added = after.xpath('//*[@lang="de" and @xml:lang="de"]')
    assert len(added) == 10 and after.get("lang") == "en"
    for element in added:
        element.clear(keep_tail=True)
    for name in ("h1", "p", "ol", "table", "dl"):
        old, new = ("".join(page.find(f".//{{*}}{name}").itertext()) for page in (before, after))
        assert new == old
