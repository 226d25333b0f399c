"""XML as DeepL's clients send it: what counts as a sentence, and that nothing else changes."""

import random

import pytest
from lxml import etree
from support import TOY_MODEL

import zhuyi
from zhuyi.server.service.markup import Tags, translate_markup
from zhuyi.text.languages import Language
from zhuyi.text.markup import plain_text
from zhuyi.translation.results import SegmentTranslation


class Shouting:
    """Writes capitals, and notes what it was given."""

    source, target = Language("en"), Language("de")

    def __init__(self):
        self.given = []

    def translate_segments(self, segments):
        self.given += map(plain_text, segments)
        return [
            SegmentTranslation(tuple(part.upper() if isinstance(part, str) else part for part in segment))
            for segment in segments
        ]


def xml(finds_outline=True, **names):
    return Tags(False, finds_outline=finds_outline, **{key: frozenset([name]) for key, name in names.items()})


@pytest.mark.parametrize(
    ("text", "tags", "given"),
    [
        ("Press <b><i>this</i></b> key<br/> now.", xml(), ["Press this key now."]),
        ("<doc>\n <t>a title</t>\n <p>one <b>two</b></p>\n</doc>", xml(), ["a title", "one two"]),
        ("<p>it had </p><p>been</p>", xml(), ["it had", "been"]),
        ("<p>it had </p><p>been</p>", xml(non_splitting="p"), ["it had been"]),
        ("<p>it had </p><p>been</p>", xml(finds_outline=False), ["it had been"]),
        ("one <s>two</s> three<s/>four", xml(splitting="s"), ["one", "two", "three", "four"]),
        ("<a><![CDATA[x < y]]></a><!-- no --><?no?>", xml(), ["x < y"]),
        ("Tom &amp; I&#x27;m &#20013;", xml(), ["Tom & I'm 中"]),
        ("a < b & <i>c</b> d", xml(), ["a < b & c d"]),
    ],
)
def test_what_is_one_sentence(text, tags, given):
    translate_markup(translator := Shouting(), [text], tags)
    assert translator.given == given


def test_only_the_prose_changes():
    text = """<?xml version="1.0"?><a b='c>d'>e &lt; <x>f <x>g</x> h</x> i&nbsp;j\nk<!--l--></a>"""
    expected = """<?xml version="1.0"?><a b='c>d'>E &lt; <x>f <x>g</x> h</x> I&nbsp;J\nK<!--l--></a>"""
    assert translate_markup(Shouting(), [text], xml(ignored="x")) == [(expected, [])]


def test_any_tree_comes_back_well_formed_with_the_same_elements():
    dice, translator = random.Random(0), zhuyi.load(TOY_MODEL, threads=1)

    def content(depth):
        words = ["red cat ", "sees dog. ", "old &amp; ", "\n", "<e/>", "<x>kept</x>", "<![CDATA[a]]>"]
        return "".join(
            f"<{name} n='{dice.random()}'>{content(depth - 1)}</{name}>"
            if depth and (name := dice.choice(["a", "b", "", ""]))
            else dice.choice(words)
            for _ in range(dice.randint(1, 4))
        )

    def elements(text):
        found = etree.fromstring(f"<root>{text}</root>").iterdescendants()
        return sorted(
            (
                each.tag,
                each.get("n", ""),
                each.getparent().get("n", ""),
                each.text * (each.tag == "x") if each.text else "",
            )
            for each in found
        )

    texts = [content(3) for _ in range(60)]
    results = [text for text, _ in translate_markup(translator, texts, xml(ignored="x"))]
    assert list(map(elements, results)) == list(map(elements, texts))
    assert not any("red cat" in text for text in results)
