import re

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
    write_tree,
    writing,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from zhuyi.documents import translate_folder
from zhuyi.errors import ZhuyiError

PAGE = """\
---
title: My page
slug: keep me
---
A title
=======

## Getting *started* ##\x20\x20

> [!NOTE]
> A sentence that is
> wrapped, with `some code` and [a link](https://example.org/a_b "the title").

1. First item
   - [x] Nested task[^note]

     More of it.\x20\x20
     New line.

```python
print("code")
```

    indented code

| Name | Use |
|:--|--:|
| a \\| b | see `x \\| y` too |

![a red lamp](lamp.png) and [the manual] or <https://example.org> or https://example.org/x_y.

<div align="center">
  <b>Some html</b>
</div>

!!! tip "Good to know"
    Press <kbd>Ctrl</kbd> for $x_1$ in {{ site.name }}.

[the manual]: https://example.org/manual
[^note]: Footnote
"""

UPPER_PAGE = """\
---
title: MY PAGE
slug: keep me
---
A TITLE
=======

## GETTING *STARTED* ##\x20\x20

> [!NOTE]
> A SENTENCE THAT IS WRAPPED, WITH `some code` AND [A LINK](https://example.org/a_b "THE TITLE").

1. FIRST ITEM
   - [x] NESTED TASK[^note]

     MORE OF IT.\x20\x20
     NEW LINE.

```python
print("code")
```

    indented code

| NAME | USE |
|:--|--:|
| A \\| B | SEE `x \\| y` TOO |

![A RED LAMP](lamp.png) AND [THE MANUAL][the manual] OR <https://example.org> OR https://example.org/x_y.

<div align="center">
  <b>SOME HTML</b>
</div>

!!! tip "GOOD TO KNOW"
    PRESS <kbd>Ctrl</kbd> FOR $x_1$ IN {{ site.name }}.

[the manual]: https://example.org/manual
[^note]: FOOTNOTE
"""


def rendered(markdown):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    return html5lib.parse(page, namespaceHTMLElements=False)


def elements(markdown):
    tags = (
        ("del" if each.tag == "s" else str(each.tag), each.get("href", ""))
        for each in rendered(markdown).iter()
    )
    return sorted(tag for tag in tags if tag[0] != "br")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_the_prose_changes(newline):
    page = PAGE.replace("\n", newline)
    assert translate(Rewriter(), page, "a.md") == page
    assert translate(upper(), page, "a.md") == UPPER_PAGE.replace("\n", newline)


def test_a_wrapped_sentence_is_one_segment():
    assert segments_of("- Turn **the red\n  lamp** off with `x`.\n", "a.md") == [
        "Turn ‹the red lamp› off with ⟦x⟧."
    ]
    assert segments_of("这是一个\n句子。\n", "a.md") == ["这是一个句子。"]


def test_a_row_of_links_is_not_a_sentence():
    assert segments_of("[Home](a) | [About us](b)\n", "a.md") == ["Home", "About us"]


def test_a_page_that_opens_with_a_rule_has_no_front_matter():
    assert translate(upper(), "---\n\nSome text.\n\n---\n", "a.md") == "---\n\nSOME TEXT.\n\n---\n"


def test_a_line_of_no_break_spaces_does_not_shift_the_text():
    assert translate(upper(), "\xa0\nSome text.\n", "a.md") == "\xa0\nSOME TEXT.\n"


def test_html_can_shield_markdown():
    page = '<div translate="no">\n\nKeep this.\n\n</div>\n\nNot this.\n'
    assert translate(upper(), page, "a.md") == page.replace("Not this", "NOT THIS")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("**Note:** read", "**注意**：请读"),
        ("_Note:_ read", "*注意*：请读"),
        ("**Quote** read", "<strong>“引文”</strong>请读"),
        ("https://example.org read", "https://example.org 请读"),
    ],
)
def test_markup_still_works_beside_chinese(source, expected):
    words = {"Note:": "注意：", "Quote": "“引文”", " read": "请读"}
    assert translate(Rewriter(words.get), source, "a.md") == expected


@pytest.mark.parametrize("hostile", HOSTILE)
@pytest.mark.parametrize(
    "page", ["Text", "# Text", "Text\n---", "> - Text", "| Text |\n|---|", "[Text](u)", "*Text*"]
)
def test_model_output_stays_text(page, hostile):
    output = translate(writing(hostile), page, "a.md")
    assert elements(output) == elements(page)
    assert "".join(rendered(output).itertext()).strip() == hostile


@pytest.mark.parametrize("hostile", HOSTILE)
def test_model_output_stays_inside_a_title(hostile):
    (image,) = rendered(translate(writing(hostile), '![Text](u "Text")', "a.md")).iter("img")
    assert (image.get("src"), image.get("title")) == ("u", hostile)


def test_warnings_name_the_line():
    assert warnings_of(Rewriter(warn_of="New line"), PAGE, "a.md") == [("odd", 18)]


def test_nesting_has_a_limit():
    with pytest.raises(ZhuyiError, match="nested more than"):
        translate(upper(), ">" * 5000 + " deep", "a.md")


INLINE = st.lists(
    st.sampled_from(
        [
            *("red lamp", "Off.", "中文", "*one*", "**two, too**", "_three_", "~~four~~", "***five* six**"),
            *(
                "`c*de`",
                "[link **text**](http://u/v)",
                "[ref]",
                "![alt](i.png)",
                "<b>bold</b>",
                "<http://a.b>",
            ),
            *("\\*", "&amp;", "(aside)", "a\nb", "then  \nmore"),
        ]
    ),
    min_size=1,
    max_size=6,
).map(" ".join)


@st.composite
def blocks(draw):
    text = draw(INLINE)
    line = " ".join(text.split())
    return draw(
        st.sampled_from(
            [
                text,
                f"## {line}",
                f"{text}\n===",
                "> " + text.replace("\n", "\n> "),
                "1. " + text.replace("\n", "\n   ") + f"\n\t- {line}",
                f"| {line} | b |\n|---|---|\n| c | {line} |",
                f"```\n{text}\n```",
            ]
        )
    )


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(blocks(), min_size=1, max_size=3), st.integers(0, 99))
def test_structure_survives_any_word_order(parts, seed):
    page = "\n\n".join([*parts, "[ref]: http://r"])
    assert translate(Rewriter(), page, "a.md") == page
    assert elements(translate(Shuffler(seed=seed), page, "a.md")) == elements(page)
    assert warnings_of(Shuffler(seed=seed), page, "a.md") == []


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text("ab \t\n\r*_`[]()<>!#|-\\&:$1.^{}\xa0\u2028", max_size=40))
def test_any_text_round_trips(page):
    assert translate(Rewriter(), page, "a.md") == page
    assert translate(upper(), page, "a.md").count("`") >= page.count("`")


def test_links_to_headings_still_arrive():
    source = (
        "[a](#set-up-zhuyi) [b](#faq-1) [c](#own)\n\n# Set up `zhuyi`!\n\n# Faq\n\nFaq\n---\n\n# Own {#own}\n"
    )
    assert translate(upper(), source, "a.md").split("\n\n")[1:] == [
        '# <a id="set-up-zhuyi"></a>SET UP `zhuyi`!',
        "# FAQ",
        '<a id="faq-1"></a>FAQ\n---',
        "# OWN {#own}\n",
    ]
    assert translate(Rewriter(), source, "a.md") == source


def test_bold_as_chinese_is_written():
    source = "**注意：**请算2 ** 3 ** 4。\n"
    assert segments_of(source, "a.md") == ["‹注意：›请算2 ** 3 ** 4。"]
    words = {"注意：": "Note:", "请关门。": " Shut it."}
    assert translate(Rewriter(words.get), "**注意：**请关门。\n", "a.md") == "**Note:** Shut it.\n"


@pytest.mark.parametrize(
    "page",
    [
        "> [!tip]- «My dog»\n> «He is old.»",
        "> [!NOTE] «My» *«dog»*\n> «He is old.»\n> > [!faq|wide]+\n> > «Why?»",
        "(my-dog)=\n# «My dog»\n\n% a comment\n«Text»\n+++\n«More»",
        '=== "«Dog»"\n\n    «Old.»\n\n    ```\n    code\n    ```\n\n===+ "«Cat»"\n    - «Young»\n\n«End»',
        '- «Item»\n\n    === "«Tab»"\n\n        «Body»\n\n    === "«Empty»"',
        '???+ note "«Read» `this`"\n    «Body»',
        ":::tip[«My dog»]\n«Body»\n:::\n\n::: warning «Take care»\n«Body»\n:::\n\n::: package.module",
        '::: {.callout-note title="«My dog»"}\n«Body»\n:::',
        ":::{admonition} «My dog»\n:class: tip\n«Body»\n:::",
        "````{note} «Title»\n:name: my-note\n\n«Body»\n```python\ncode\n```\n````\n\n```{math}\nx\n```",
        "> ```{tip}\n> ---\n> class: wide\n> ---\n> «Body»\n> ```",
        "/// tab | «My dog»\n«Body»\n///",
        "*[HTML]: «Some words»\n*[CSS]: «Others»",
        "import Tabs from '@theme/Tabs';\n\n\\newpage\n\n«Text» ^my-block",
        "«It is good» [@lee2019; see -@kim_2020, p. 3] «says» @lee:2019 [p. 4]«.»",
        "«See» {ref}`the dog <my-dog>` «and» `x`{.py} «or press» ++ctrl+s++«.»",
        "«It is» ==«very»== [«cold»]{.smallcaps} {++«now»++}«.»^[«A» *«note»*«.»]",
        '#. «See» ![«a dog»](a.png "«Rex»"){width=50%} «in» \\cite[p. 3]{lee} [«it»](u){: .wide }«.»',
        "«Drink» H~2~O %%a comment%% ![[my dog.png]] :material-home: «now»\\[1\\]«.»",
    ],
)
def test_extensions_keep_their_syntax(page):
    source = re.sub("[«»]", "", page)
    assert translate(Rewriter(), source, "a.md") == source
    assert translate(upper(), source, "a.md") == re.sub("«(.*?)»", lambda words: words[1].upper(), page)
    assert warnings_of(Shuffler(), source, "a.md") == []


def test_a_citation_is_no_word_of_the_sentence():
    assert segments_of("It is good [@lee2019], says @kim.", "a.md") == ["It is good ⟦⟧, says ⟦@kim⟧."]


def test_a_translated_tab_keeps_its_quotation_marks():
    assert translate(writing('a "b"'), '=== "Text"', "a.md") == '=== "a &#34;b&#34;"'


@pytest.mark.parametrize("text", ["% a", "(a)=", "a ==b== c", "a [@b] ^[c]", "/// a", "[x] y", "a %%b%%"])
def test_model_output_starts_no_extension(text):
    output = translate(writing(text), "Text", "a.md")
    assert segments_of(output, "a.md") == [text]


@pytest.mark.parametrize("name", ["b.md", "b.mdx"])
def test_in_a_folder_links_to_another_files_headings_still_arrive(tmp_path, name):
    write_tree(tmp_path / "en", {name: "# Use _the_ `<b>` tag\n\n## Q & A\n\n## Q & A\n\n## Own {#own}\n"})
    list(translate_folder(writing("文"), tmp_path / "en", tmp_path / "zh"))
    anchors = [each.get("id") for each in rendered((tmp_path / "zh" / name).read_text("utf-8")).iter("a")]
    assert anchors == ["use-the-b-tag", "q--a", "q-a", "q--a-1", "q-a-1"]
