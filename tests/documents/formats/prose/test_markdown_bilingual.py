import pytest
from documents.stand_ins import Rewriter, upper

from zhuyi.documents import translate_bytes


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["a.md", "a.mdx"])
@pytest.mark.parametrize(
    "page",
    [
        "---\ntitle: Dog« / DOG»\n---\nA *wrapped*\nline.«\n\nA *WRAPPED* LINE.»\n\n```\ncode\n```\n\n42",
        "## Dog {#own}«\n\n## DOG»\n\nCat\n===«\n\nCAT\n===»\n\n[See](#cat)«\n\n[SEE](#cat)»",
        "> Quoted\nlazily.«\n>\n> QUOTED LAZILY.»\n>\n> # Dog«\n>\n> # DOG»",
        "- [x] One«  \n  ONE»\n  1. Two«  \n     TWO»",
        "10. One«\n\n    ONE»\n\n11. Two«\n\n    TWO»",
        "| Dog«<br />DOG» | 1 |\n|---|---|",
        "A dog![](dog.png).«\n\nA DOG.»\n\n[![A cat](cat.png)](u)",
        "[^a-note]: Dog«\n\n    DOG»",
        ":::tip[Dog« / DOG»]\nCat«\n\nCAT»\n:::",
    ],
)
def test_the_translation_is_added_under_its_source(page, name, newline):
    page = (page + "\n").replace("\n", newline)
    source = "".join(page.replace("»", "«").split("«")[::2]).encode()
    assert translate_bytes(Rewriter(), source, name, bilingual=True)[0] == source
    output = translate_bytes(upper(), source, name, bilingual=True)[0].decode()
    assert output == page.replace("«", "").replace("»", "")


def test_a_block_of_html_keeps_its_source_too():
    output = translate_bytes(upper(), b"<p>Dog</p>\n", "a.md", bilingual=True)[0]
    assert output == b'<p>Dog</p><p lang="de">DOG</p>\n'
