"""A document is printed by a real program, and must be found again."""

import random
import re
import shutil
import subprocess

import docx
import lxml.html
import pytest
from browser_support import *  # noqa: F403
from documents.stand_ins import Rewriter

from zhuyi.documents import translate_bytes, translate_file
from zhuyi.errors import ZhuyiError

ENGLISH = """the first office of a difficult translation is to find what every careful reader would understand
without effort because information about international affairs flows through many different newspapers"""
CHINESE = "我们 今天 研究 机器 翻译 方法 结果 表明 这个 模型 可以 提高 文章 质量 但是 仍然 需要 更多 数据"


def article(language, seed=0):
    """Headings, paragraphs and items, as (tag, text)."""
    chance = random.Random(seed)

    def sentence(least=6, most=18):
        words = chance.choices(
            (CHINESE if language == "zh" else ENGLISH).split(), k=chance.randint(least, most)
        )
        return "".join(words) + "。" if language == "zh" else " ".join(words).capitalize() + "."

    blocks = [("h1", sentence(3, 4)[:-1])]
    for _ in range(4):
        blocks.append(("h2", sentence(2, 3)[:-1]))
        for _ in range(4):
            blocks.append(
                ("p", ("" if language == "zh" else " ").join(sentence() for _ in range(chance.randint(3, 8))))
            )
        blocks += [("li", sentence()) for _ in range(3)]
    return blocks


def found_in(path):
    translate_file(Rewriter(), path, path.with_suffix(".html"))
    page = lxml.html.parse(path.with_suffix(".html"))
    return [(each.tag, each.text_content().strip()) for each in page.xpath("//body//*[not(self::ul)]")]


def check(found, expected):
    """Where a sentence ends with its column, nothing shows whether its paragraph does."""

    def sentences(blocks):
        return [(tag, each) for tag, text in blocks for each in re.split(r"(?<=\.) |(?<=。)(?=.)", text)]

    assert sentences(found) == sentences(expected)
    assert len(set(expected) - set(found)) <= 2


STYLES = {
    "ragged": "",
    "columns": "main { columns: 2; text-align: justify }",
    "indented": "main { columns: 3; text-align: justify } p { margin: 0; text-indent: 2em }",
    "double-spaced": "p, li { line-height: 2.2 } p { margin: 0; text-indent: 2em }",
}


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("style", STYLES)
def test_a_page_printed_by_chromium(page, tmp_path, style, language):
    skip_without_a_font(language)
    blocks = article(language)
    title, *rest = (
        f"<ul><li>{text}</li></ul>" if tag == "li" else f"<{tag}>{text}</{tag}>" for tag, text in blocks
    )
    body = "".join(rest).replace("</ul><ul>", "").replace("translation", "trans&shy;la&shy;tion")
    page.set_content(f'<html lang="{language}"><style>{STYLES[style]}</style>{title}<main>{body}</main>')
    small = '<div style="font-size: 10px; margin: auto">{}</div>'
    page.pdf(
        path=tmp_path / "a.pdf",
        display_header_footer=True,
        header_template=small.format("The yearly report"),
        footer_template=small.format(
            'Page <span class="pageNumber"></span> of <span class="totalPages"></span>'
        ),
        margin=dict.fromkeys(("top", "bottom", "left", "right"), "2.5cm"),
    )
    check(found_in(tmp_path / "a.pdf"), blocks)


def skip_without_a_font(language):
    if language == "zh" and not (
        shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh"])
    ):
        pytest.skip("needs a Chinese font")


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    program, folder = shutil.which("soffice"), tmp_path_factory.mktemp("printed")
    if program is None:
        pytest.skip("needs LibreOffice")
    for language in ("en", "zh"):
        for columns in (1, 2):
            document = docx.Document()
            section = document.sections[0]
            section.header.paragraphs[0].text = "The yearly report"
            section._sectPr.xpath("w:cols")[0].set(docx.oxml.ns.qn("w:num"), str(columns))
            styles = {"h1": "Title", "h2": "Heading 1", "p": "Normal", "li": "List Bullet"}
            for tag, text in article(language):
                document.add_paragraph(text, styles[tag])
            document.save(folder / f"{language}{columns}.docx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    files = sorted(folder.glob("*.docx"))
    subprocess.run(
        [program, profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *files], check=True
    )
    return folder


@pytest.mark.parametrize("name", ["en1", "en2", "zh1", "zh2"])
def test_a_document_printed_by_libreoffice(printed, name):
    skip_without_a_font(name[:2])
    check(found_in(printed / f"{name}.pdf"), article(name[:2]))


def markdown_of(path):
    return translate_bytes(Rewriter(), path.read_bytes(), path.name)[0].decode()


def test_a_paper_set_by_tex(shared):
    paragraphs = markdown_of(shared / "formats" / "multicolumn.pdf").split("\n\n")
    assert paragraphs[0] == "# Two-Column Document with Lorem Ipsum"
    assert paragraphs[5].startswith("Lorem ipsum dolor sit amet, consectetuer adipiscing elit.")
    assert len(paragraphs) == 17
    assert all(text[0].isupper() and text.endswith(".") and "-" not in text for text in paragraphs[4:15])
    assert "| Belgium | 11.5 | 30,689 | Brussels | Dutch, French, German |" in paragraphs[-1]


def test_an_export_from_google_docs(shared):
    text = markdown_of(shared / "formats" / "google-doc-document.pdf")
    assert "\n\nReadability counts.\n\n" in text
    assert "| 273.879.750[^1] |" in text and "[^1]: 2021 estimate" in text


@pytest.mark.parametrize(
    ("name", "message"),
    [("grayscale-image", "scanned"), ("libreoffice-writer-password", "locked with a password")],
)
def test_a_scanned_or_locked_file_gets_a_message(shared, name, message):
    with pytest.raises(ZhuyiError, match=message):
        markdown_of(shared / "formats" / f"{name}.pdf")
