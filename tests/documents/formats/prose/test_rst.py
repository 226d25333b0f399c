import re
from collections import Counter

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
from docutils import nodes
from docutils.core import publish_doctree
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.errors import ZhuyiError

PAGE = """\
=========
 A manual
=========

:Author: The team
:Abstract: What it
   is for.

.. contents:: On this page

Setting up
==========

See `Setting up`_, Usage_ and `the site <https://example.org/a_b>`_, or `the
site`_ again. Run ``pip install x`` with *care* [1]_ and |name|, as in https://example.org/x.

- An item
  that wraps.

  1. A **nested** one
  2. With code::

         keep  this

a term : its type
    Its meaning.

-a, --all=N  All of
             them.

| A line
|     Another line

    A quotation.

    -- Its writer

.. note:: Mind the
   gap::

       keep this too

.. admonition:: Good to know
   :class: tip

   Its body, with :sub:`two`.

.. figure:: lamp.png
   :alt: A red lamp
   :target: `A manual`_

   Its caption, and `on this page`_.

Usage
-----

+--------+-------------+
| Name   | Use         |
+========+======+======+
| Lamp   | Go   | Stop |
|        +------+------+
| - big  | Both of     |
| - red  | the two     |
+--------+-------------+

=====  =====  ======
   Inputs     Result
------------  ------
A      B      Either
=====  =====  ======
No     Yes    Yes, as it
              goes on

Yes    No     Yes
=====  =====  ======

.. csv-table:: Prices
   :header: "Thing", Cost

   "A ""big"" one", 5

.. a comment

>>> keep(this)

.. [1] A footnote.
.. |name| replace:: Zhuyi
"""


def in_chinese(text):
    """Each word becomes characters of its own, and the text loses its spaces."""
    text = re.sub("[A-Za-z]", lambda letter: chr(0x4E00 + ord(letter[0].lower())), text)
    return text.replace(" ", "").translate(str.maketrans(",.:", "，。："))


def parsed(text):
    return publish_doctree(text, settings_overrides={"report_level": 1, "warning_stream": False})


def outline(text):
    """The elements with their code and addresses, and Docutils' messages, down to the mildest."""
    tree = parsed(text)
    kept = (nodes.literal, nodes.literal_block, nodes.doctest_block, nodes.comment, nodes.system_message)
    elements = [each for each in tree.findall(nodes.Element) if not isinstance(each, nodes.target)]
    return Counter(
        (each.tagname, each.get("refuri"), each.get("morerows"), each.get("morecols"))
        + (each.astext(),) * isinstance(each, kept)
        for each in elements + tree.transform_messages
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_docutils_reads_the_same_document_in_chinese(newline):
    page = PAGE.replace("\n", newline)
    assert translate(Rewriter(), page, "a.rst") == page
    output = translate(Rewriter(in_chinese), page, "a.rst")
    assert outline(output) == outline(page)
    assert not any(parsed(output).findall(nodes.system_message))
    assert output.count("\r") == output.count("\n") * (newline == "\r\n")
    left = re.findall("[A-Za-z]+", parsed(output).astext())
    assert " ".join(left) == (
        "The team Abstract pip install x Zhuyi https example org x keep this its type a all N keep this too "
        "two a comment keep this Zhuyi"
    )


def test_a_link_to_a_title_arrives_at_its_section():
    tree = parsed(translate(Rewriter(in_chinese), PAGE, "a.rst"))
    links = [link for link in tree.findall(nodes.reference) if link.astext() == in_chinese("Usage")]
    assert [tree.ids[link["refid"]][0].astext() for link in links] == [in_chinese("Usage")] * 2


def test_underlines_and_tables_fit_wide_characters():
    source = "Dog\n---\n\n+---+\n|Dog|\n+---+\n\n=== =\nDog 1\n=== =\n"
    assert translate(writing("一只狗"), source, "a.rst") == (
        "一只狗\n------\n\n+--------+\n| 一只狗 |\n+--------+\n\n======  =\n一只狗  1\n======  =\n"
    )


def test_two_titles_keep_two_names():
    output = translate(writing("介绍"), "About\n=====\n\nOverview\n========\n", "a.rst")
    assert [title.astext() for title in parsed(output).findall(nodes.title)] == ["介绍", "介绍 (Overview)"]


def test_anonymous_links_keep_their_addresses_in_any_order():
    source = "__ https://a.example\n\nSee `one`__ and two__.\n\n.. __: https://b.example\n"
    links = parsed(translate(Shuffler(), source, "a.rst")).findall(nodes.reference)
    assert [(link.astext(), link["refuri"]) for link in links] == [
        *(("TWO", "https://b.example"), ("ONE", "https://a.example"))
    ]


@pytest.mark.parametrize(
    "page",
    [
        "«Call» :func:`os.stat` «as in» :ref:`«the guide» <my-label>` «or» :doc:`intro`«.»",
        ".. toctree::\n   :maxdepth: 2\n   :caption: «Contents»\n\n   intro\n   «First steps» <steps>",
        ".. code-block:: python\n   :caption: «An example»\n\n   print('some words here')",
        ".. function:: open(path, mode)\n\n   «Opens it.»\n\n   :param path: «Where.»\n   :type path: str",
        ".. versionadded:: 2.1 «The mode.»\n\n.. deprecated:: 3.0\n   «Use another.»",
        ".. list-table:: «Sizes»\n   :header-rows: 1\n\n   * - «Name»\n     - «Size»",
        ".. math::\n\n   a = b\n\n.. raw:: html\n\n   <b>some words here</b>\n\n.. _my-label:\n\n:orphan:",
        "«Code» ::\n\n> keep it\n> all\n\n::\n\n\tand this",
    ],
)
def test_directives_and_roles_stay(page):
    source = re.sub("[«»]", "", page)
    assert translate(upper(), source, "a.rst") == re.sub("«(.*?)»", lambda words: words[1].upper(), page)
    assert warnings_of(upper(), source, "a.rst") == []


def test_a_sentence_is_whole_with_its_markup():
    assert segments_of("Turn **the red\nlamp** off with ``x`` [#]_ like so::\n\n  x", "a.rst") == [
        "Turn ‹the red lamp› off with ⟦x⟧ ⟦⟧ like so:"
    ]


def test_what_is_left_is_reported():
    source = (
        ".. mine::\n\n   Some more words.\n\n+---+\n| a\n+---+\n\n.. glossary::\n\n   dog\n      A pet.\n"
    )
    assert warnings_of(upper(), source, "a.rst") == [
        ("untranslated", 1),
        ("malformed", 5),
        ("untranslated", 10),
    ]
    assert "dog\n      A PET." in translate(upper(), source, "a.rst")


def test_nesting_has_a_limit():
    with pytest.raises(ZhuyiError, match="nested more than"):
        translate(upper(), "- " * 5000 + "deep", "a.rst")


@pytest.mark.parametrize(
    "hostile",
    [*HOSTILE, ".. include:: x", ":a: b_ |c| [1]_ a@b.example", "a : b::", "(a) `b`_", ">>> a", "~~~~"],
)
def test_model_output_stays_text(hostile):
    pages = ["Text", "Text\n====", "- *Text*", "`Text <http://u>`_", "Text\n  1", "== ====\n1  Text\n== ===="]
    for page in pages:
        output = translate(writing(hostile), page, "a.rst")
        assert outline(output) == outline(page)
        assert hostile in parsed(output).astext()


INLINE = st.lists(
    st.sampled_from(
        [
            *(
                "red lamp",
                "Off.",
                "中文",
                "*one*",
                "**two, too**",
                "``c*de``",
                "`cited`",
                ":sup:`2`",
                "|sub|",
            ),
            *(
                "`a link <http://u/v>`__",
                "site_",
                "`A title`_",
                "http://a.example/b",
                "\\*",
                "(aside)",
                "so:",
            ),
        ]
    ),
    min_size=1,
    max_size=6,
).map(" ".join)
BLOCKS = ["{}", "- {}", "1. {}\n   more", "Term\n  {}", ".. tip:: {}", "| {}", ":Key: {}", "= =\n1 {}\n= ="]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(BLOCKS), INLINE), min_size=1, max_size=3), st.integers(0, 99))
def test_structure_survives_any_word_order(blocks, seed):
    parts = [block.format(text) for block, text in blocks]
    page = "\n\n".join(["A title\n=======", "site_", *parts, ".. _site: http://s\n.. |sub| replace:: x"])
    assert translate(Rewriter(), page, "a.rst") == page
    assert outline(translate(Shuffler(in_chinese, seed=seed), page, "a.rst")) == outline(page)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.sampled_from([*"a \t\n\n\r*_`|-=+:\\>", ".. ", "::", "== ==\n", "+---+\n", "note"]), max_size=25
    )
)
def test_any_text_round_trips(parts):
    page = "".join(parts)
    assert translate(Rewriter(), page, "a.rst") == page
    assert translate(upper(), page, "a.rst").lower().count("a") >= page.count("a")
