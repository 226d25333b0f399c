import html

import jinja2
import pytest
from documents.stand_ins import translate, upper, writing
from markdown_it import MarkdownIt

PAGES = [
    ("a.html", "<p>Text</p>"),
    ("a.html", "<img alt='Text'>"),
    ("a.md", "Text"),
    ("a.md", "# Text"),
    ("a.md", "| Text |\n|---|"),
    ("a.md", '[Text](u "Text")'),
    ("a.md", "<div>Text</div>"),
]


@pytest.mark.parametrize("code", ["a {{ 7*7 }}", "a {% if x %}", "a {# b #}", "a {{{b}}}", "a {{% b %}}"])
@pytest.mark.parametrize(("name", "page"), PAGES)
def test_a_translation_brings_no_template_code(name, page, code):
    output = translate(writing(code), page, name)
    assert jinja2.Template(output).render() == output
    assert code in html.unescape(MarkdownIt().enable("table").render(output))


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_a_brace_does_not_join_a_tag_of_the_source(name):
    output = translate(writing("a{"), "Hello {{ name }}", name)
    assert html.unescape(jinja2.Template(output).render(name="you")) == "a{you"


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.html", """<img alt="%s {{ user|default('a > b') }}">"""),
        ("a.html", "{#if ready}%s{:else}{#note#}{/if}"),
        ("a.md", "![%s {{ user.name }}](u)"),
        ("a.md", "[%s]({{ site.url }}/a_b.html) {# a note #}"),
        ("a.md", '!!! note "%s {{ user }}"'),
    ],
)
def test_the_sources_own_tags_stay(name, page):
    assert translate(upper(), page % "Hello", name) == page % "HELLO"


def test_braces_that_the_source_escaped_stay_escaped():
    assert "{{" not in translate(upper(), "Write &#123;&#123; name }} here", "a.html")
