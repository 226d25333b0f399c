"""From the columns of all pages to one document, with its headings, lists and footnotes."""

import re
from collections import Counter
from itertools import pairwise

from zhuyi.documents.formats.books.pdf.columns import find_columns
from zhuyi.documents.formats.books.pdf.footnotes import take_footnotes
from zhuyi.documents.formats.books.pdf.model import BULLET, LABEL, LEADER, NUMBER, Block, Line, Page, Run
from zhuyi.documents.formats.books.pdf.paragraphs import (
    SECTION,
    Typesetting,
    ends_sentence,
    first_word_width,
    same_size,
)
from zhuyi.documents.formats.books.pdf.wording import Wording, cut

_CAPTION = re.compile(
    r"(?:Figure|Fig\.|Table|Listing|Algorithm|FIGURE|TABLE)\s?[\dIVX][\d.]*\s?(?:[:.]|\s[A-Z]|\Z)|[图圖表]\s?\d[\d.-]*[\s:：]"
)
_ITEM = re.compile(rf"(?:{BULLET}|(?P<number>{NUMBER}))\s*")


def find_blocks(pages: list[Page], body_size: float) -> list[Block]:
    """In reading order, each with its `texts`. Footnotes come last."""
    _settle_code(pages)
    columns = [(page.number, column) for page in pages for column in find_columns(page.lines)]
    typesetting = Typesetting([column for _, column in columns], body_size)
    found = [list(typesetting.blocks(column, page)) for page, column in columns]
    notes = take_footnotes(found, body_size)
    _find_headings([block for column in found for block in column], body_size)
    blocks = _joined_across_columns(found, body_size)
    wording = Wording(line for _, column in columns for line in column)
    for block in (*blocks, *notes):
        if block.kind == "code":
            block.texts = [[[Run(_listing(block.lines), "code")]]]
        else:
            block.texts = [[wording.runs(cell) for cell in row] for row in block.cells or [[block.lines]]]
    _find_items(blocks)
    return blocks + notes


def _settle_code(pages: list[Page]) -> None:
    """A typewriter's letters mark code, unless the prose is set in them too."""
    letters: Counter[bool] = Counter()
    for page in pages:
        for line in page.lines:
            for span in line.spans:
                letters[span.style == "code"] += len(span.text)
    if letters[True] > 9 * letters[False]:
        for page in pages:
            page.lines = [
                Line([span._replace(style="") for span in line.spans], line.left, line.right, line.order)
                for line in page.lines
            ]


def _listing(lines: list[Line]) -> str:
    left = min(line.left for line in lines)
    text = ""
    for above, line in pairwise([lines[0], *lines]):
        text += "\n\n" if line.baseline - above.baseline > 1.8 * line.size else "\n"
        text += " " * min(round((line.left - left) / (0.6 * line.size)), 80)
        for words, style in line.runs:
            sign = {"sup": "^", "sub": "_"}.get(style)
            text += f"{sign}{{{words.strip()}}}" + " " * words.endswith(" ") if sign else words
    return text[1:]


def _find_headings(blocks: list[Block], body_size: float) -> None:
    headings = [block for block in blocks if block.kind == "paragraph" and _is_heading(block, body_size)]

    def rank(block: Block) -> tuple[int, int]:
        """Larger type comes first, and in the same type 2.1 is below 2."""
        number = re.match(r"\w+((?:\.\d+)*)|(（)", block.text) if SECTION.match(block.text) else None
        depth = (number[1] or "").count(".") + bool(number[2]) if number else 0
        return -round(block.size), depth

    depths: dict[int, int] = {}  # a heading without a number goes with the highest in its type
    for size, depth in map(rank, (block for block in headings if SECTION.match(block.text))):
        depths[size] = min(depth, depths.get(size, depth))
    ranks = [(size, max(depth, depths.get(size, 0))) for size, depth in map(rank, headings)]
    levels = {each: level for level, each in enumerate(sorted(set(ranks)), 1)}
    for block, each in zip(headings, ranks, strict=True):
        block.kind, block.level = "heading", min(levels[each], 6)


def _is_heading(block: Block, body_size: float) -> bool:
    text, scale = block.text, block.size / body_size
    if len(block.lines) > 3 or len(text) > 200 or not re.search(r"[^\W\d]{2}|[\u4e00-\u9fff]", text):
        return False
    if (
        LEADER.search(text)
        or _CAPTION.match(text)
        or re.match(BULLET, text)
        or text.endswith((",", "，", ";", "；"))
    ):
        return False
    is_bold, is_numbered = all(line.bold for line in block.lines), bool(SECTION.match(text))
    is_sentence = text.endswith((".", "。", ":", "："))
    if scale > 1.25 or (scale > 1.08 and is_bold):
        return not is_sentence or len(block.lines) == 1
    if is_sentence or scale < 0.88 or len(block.lines) > 2 or (is_numbered and re.search(r"\s\d+\Z", text)):
        return False
    if is_bold or (scale > 1.12 and (is_numbered or block.indent < block.size)):
        return True
    is_outline = not re.match(NUMBER, text) and bool(re.match(r"\w+\.\d|[^\x00-\x7f]", text))
    return is_numbered and not block.is_full and len(block.lines) == 1 and (text.isupper() or is_outline)


def _joined_across_columns(columns: list[list[Block]], body_size: float) -> list[Block]:
    """A paragraph goes on in the next column, past any figure or table that has floated between."""
    long = [
        block for column in columns for block in column if block.kind == "paragraph" and len(block.lines) > 1
    ]
    indents = (
        sum(block.lines[0].left > block.lines[1].left + block.size / 2 for block in long) > len(long) / 3
    )
    blocks: list[Block] = []
    last: Block | None = None
    for column in columns:
        is_first = True
        for block in column:
            is_adjacent = bool(blocks) and blocks[-1] is last
            if is_first and last and _goes_on(last, block, trust_indent=indents and is_adjacent):
                last.lines += block.lines
                last.room, is_first = block.room, False
                continue
            if blocks and blocks[-1].kind == block.kind == "code" and not is_first:
                blocks[-1].lines += block.lines
                continue
            blocks.append(block)
            if block.kind == "table" or _CAPTION.match(block.text):
                continue
            # Small type may be a figure's lettering or a note, unless the text has been in it too.
            if last is None or block.size > 0.94 * body_size or same_size(block.size, last.size):
                last, is_first = block, False
    return blocks


def _goes_on(before: Block, after: Block, *, trust_indent: bool) -> bool:
    if not before.kind == after.kind == "paragraph" or not same_size(before.size, after.size):
        return False
    if after.page > before.page + 2 or LEADER.search(before.lines[-1].text) or LEADER.search(after.text):
        return False
    if LABEL.match(after.text) or _CAPTION.match(after.text):
        return False
    is_finished = ends_sentence(before.lines[-1])
    if not is_finished and after.text[0].islower():
        return before.is_full or len(before.lines) > 1 or len(before.text) > 30
    lines = after.lines
    indent = (
        lines[0].left - lines[1].left if len(lines) > 1 else after.indent * (not LABEL.match(before.text))
    )
    if indent >= after.size / 2:
        return False
    if is_finished:  # then only a line with no room for the next word shows that the paragraph isn't
        return before.room < first_word_width(lines[0]) and (
            trust_indent or (len(before.lines) > 2 and before.room < 0.3)
        )
    return before.is_full


def _find_items(blocks: list[Block]) -> None:
    indents: list[float] = []
    for block in blocks:
        found = _ITEM.match(block.lines[0].text) if block.kind == "paragraph" else None
        if not found or not (runs := cut(block.texts[0][0], len(re.sub(" +", " ", found[0])))):
            indents = []
            continue
        while indents and block.indent < indents[-1] + block.size * 0.8:
            indents.pop()
        block.kind, block.level, block.texts = "item", min(len(indents), 8), [[runs]]
        block.number = int(found["number"][:-1]) if found["number"] else None
        indents.append(block.indent)
