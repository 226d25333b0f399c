"""PDF, which becomes Markdown, HTML or Word.

A PDF says only where each letter is drawn. The stages that find the document again are, in order:
pages.py, margins.py, columns.py, tables.py, paragraphs.py and structure.py. Then writing.py writes it.
"""

from collections.abc import Callable
from pathlib import PurePath

from zhuyi.documents.formats.books.pdf.margins import remove_running_heads
from zhuyi.documents.formats.books.pdf.model import Page, body_size
from zhuyi.documents.formats.books.pdf.pages import read_pages
from zhuyi.documents.formats.books.pdf.structure import find_blocks
from zhuyi.documents.formats.books.pdf.word import as_word
from zhuyi.documents.formats.books.pdf.writing import Document, as_html, as_markdown
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.errors import ZhuyiError

_OCR = "Run it through a text recognition (OCR) program first, such as OCRmyPDF."
_LOSSES: dict[str, Callable[[Page], bool]] = {
    f"scanned, or only a picture, and so left out. {_OCR}": lambda page: page.is_scanned,
    f"left out, as the fonts don't say which letters they draw. {_OCR}": lambda page: page.is_garbled,
    "pictures were left out, with any words in them": lambda page: page.pictures > 0 and not page.is_scanned,
    "formulas are only roughly copied: read them in the PDF": lambda page: page.has_formulas,
    "slanting or sideways text was left out": lambda page: page.has_turned_text,
    "unreadable characters are shown as \ufffd": lambda page: any(
        "\ufffd" in line.text for line in page.lines
    ),
}


def read(data: bytes, draft: Draft) -> Writer:
    pages = read_pages(data, draft.name)
    size = body_size(line for page in pages for line in page.lines)
    remove_running_heads(pages, size)
    _report_what_is_left_out(pages, draft)
    document = Document(find_blocks(pages, size), draft, PurePath(draft.name).stem)

    def write() -> bytes:
        if draft.layout.extension == ".docx":
            return as_word(document)
        draft.output_encoding = "utf-8"
        return (as_html if draft.layout.extension == ".html" else as_markdown)(document).encode()

    return write


def _report_what_is_left_out(pages: list[Page], draft: Draft) -> None:
    if not any(page.lines and not page.is_scanned for page in pages):
        if any(page.is_garbled for page in pages):
            raise ZhuyiError(f"{draft.name} has fonts that don't say which letters they draw. {_OCR}")
        if any(page.is_scanned for page in pages):
            raise ZhuyiError(f"{draft.name} seems to be scanned: its pages are pictures, not text. {_OCR}")
        raise ZhuyiError(f"{draft.name} has no text in it. Check that this is the right file.")
    for message, is_affected in _LOSSES.items():
        if numbers := [page.number for page in pages if is_affected(page)]:
            draft.warn("untranslated", message, part=_page_list(numbers))


def _page_list(numbers: list[int]) -> str:
    """Such as `pages 1, 4-6`."""
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and ranges[-1][-1] == number - 1:
            ranges[-1][1:] = [number]
        else:
            ranges.append([number])
    return ("pages " if len(numbers) > 1 else "page ") + ", ".join(
        "-".join(map(str, ends)) for ends in ranges
    )
