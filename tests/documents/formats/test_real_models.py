"""Whatever words a real model chooses, the syntax round them is whole."""

import json
import re

import polib
import pytest
from documents.stand_ins import translate

import zhuyi


@pytest.fixture(scope="module", params=["builtin", "t5-small"])
def translator(request):
    if request.param == "builtin":
        return zhuyi.load(source="en", target="zh")
    return zhuyi.load(request.getfixturevalue("t5_small").path, source="en", target="de")


def assert_same_frame(output, template):
    """Each «text» of the template has become other words, and nothing else has changed."""
    parts = re.split("[«»]", template)
    found = re.fullmatch("([^|\n]+)".join(map(re.escape, parts[::2])), output)
    assert found, output
    assert all(new != old for new, old in zip(found.groups(), parts[1::2], strict=True))


@pytest.mark.parametrize(
    ("name", "template"),
    [
        (
            "a.md",
            '> [!tip]- «My dog»\n> «He is old.»\n\n(my-dog)=\n# «My cat»\n\n=== "«A cat»"\n\n    «Yes.»',
        ),
        ("a.md", "«It is cold.»\n\\[\n\\alpha = \\text{time}\n\\]\n«We are happy.»"),
        ("a.html", '<button><span class="material-icons">home</span> «I like tea.»</button>'),
        ("a.json", '["{0} «No books»|[1,*] «Many books»", "(1)[«one dog»];(2-inf)[«many dogs»];"]'),
    ],
)
def test_only_the_words_change(translator, name, template):
    assert_same_frame(translate(translator, re.sub("[«»]", "", template), name), template)


@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_a_formula_comes_out_once(translator, name):
    assert (
        translate(translator, r"We know that \(x_1 + y = z\) is true.", name).count(r"\(x_1 + y = z\)") == 1
    )


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("Read [the book](../book/intro) now.", r"\[[^\[\]]+\]\(\.\./book/intro\)"),
        ("See `my house <https://example.org/h>`_ today.", r"(?<!\w)`[^`]+ <https://example\.org/h>`_(?!\w)"),
        ("I like Python_ and tea.", r"Python_"),
        ("You found <color=#ff0000>a red key</color> today.", r"<color=#ff0000>[^<>&]+</color>"),
    ],
)
def test_markup_in_a_catalogue_still_works(translator, text, pattern):
    (entry,) = polib.pofile(translate(translator, f'msgid {json.dumps(text)}\nmsgstr ""\n', "a.pot"))
    assert entry.msgstr != text
    assert len(re.findall(pattern, entry.msgstr)) == 1
