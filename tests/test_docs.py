"""The manual's snippets run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])


def snippets(name):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / name).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", ["transformer.md", "variants.md"])
def test_the_snippets_run(name):
    assert len(snippets(name)) > 1
    exec(compile("\n".join(snippets(name)), name, "exec"), {})


def test_the_chinese_walk_through_has_the_same_code():
    assert snippets("transformer.zh.md") == snippets("transformer.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_chinese_readme_has_the_same_commands():
    def commands(name):
        blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
        return [line.partition("#")[0].rstrip() for block in blocks for line in block.splitlines()]

    assert commands("README.zh.md") == commands("README.md") != []
