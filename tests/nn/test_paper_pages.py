"""The pages that teach from paper.py run, and quote it exactly."""

import inspect
import re
import textwrap
from pathlib import Path

import pytest

from zhuyi.nn import paper

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    """A page's examples are marked `python`, and its quotations `py`."""
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["transformer.md", "tutorials/student.md"])
def test_the_examples_run(page):
    assert len(blocks(page, "python")) > 1
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {})


def test_each_quotation_is_a_whole_definition_in_the_file():
    definitions = [*vars(paper).values(), *vars(paper.Transformer).values()]
    own = [each for each in definitions if callable(each) and each.__module__ == paper.__name__]
    quotations = blocks("transformer.md", "py")
    assert quotations
    assert set(quotations) <= {textwrap.dedent(inspect.getsource(each)) for each in own}


@pytest.mark.parametrize("language", ["python", "py"])
def test_the_chinese_page_has_the_same_code(language):
    assert blocks("transformer.zh.md", language) == blocks("transformer.md", language)
