"""Where one paragraph of a column ends and the next begins."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from zhuyi.documents.formats.books.pdf.model import BULLET, LABEL, LEADER, Block, Line, is_unspaced
from zhuyi.documents.formats.books.pdf.tables import lines_and_tables

_SENTENCE_END = re.compile(r"""[.!?:。！？：…]["'”’)）」』\]]*\Z""")
SECTION = re.compile(
    r"(?:(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2})*\.?|[IVX]+\.|[A-Z]\.)\s+(?![a-z])\w"
    r"|第\s?[\d一二三四五六七八九十百]+\s?[章节節篇部]|[一二三四五六七八九十]+、|（[一二三四五六七八九十]+）"
)


def ends_sentence(line: Line) -> bool:
    words = "".join(run.text for run in line.runs if run.style not in ("sup", "note"))
    return bool(_SENTENCE_END.search(words.rstrip()[-8:]))


def same_size(one: float, other: float) -> bool:
    return abs(one - other) < 0.06 * max(one, other)


class Typesetting:
    """How a document sets its paragraphs."""

    def __init__(self, columns: list[list[Line]], body_size: float) -> None:
        self.body_size = body_size
        steps: defaultdict[float, Counter[float]] = defaultdict(Counter)
        for column in columns:
            right = _right_edge(column)
            for above, line in pairwise(sorted(column, key=lambda line: line.baseline)):
                step = round((line.baseline - above.baseline) / line.size, 1)
                is_wrapped = above.right > right - 5 * above.size and not ends_sentence(above)
                if above.size == line.size and 0.8 < step < 3 and is_wrapped and above.width > 8 * above.size:
                    steps[line.size][step] += 1
        self._leading = {size: counts.most_common(1)[0][0] for size, counts in steps.items()}

    def are_close(self, above: Line, line: Line) -> bool:
        """Whether two lines are set as close as those of one paragraph."""
        usual = self._leading.get(line.size) or max(self._leading.get(self.body_size, 1.3), 1.3)
        step = (line.baseline - above.baseline) / max(line.size, above.size)
        runs_on = line.text[0].islower() and not ends_sentence(above)
        # A line that is mostly code or an address may be in smaller type.
        sizes_agree = same_size(above.size, line.size) or (runs_on and abs(above.size / line.size - 1) < 0.13)
        return sizes_agree and 0.5 < step < usual + (0.45 if runs_on else 0.22)

    def blocks(self, column: list[Line], page: int) -> Iterator[Block]:
        left, right = min(line.left for line in column), _right_edge(column)
        for is_text, group in groupby(lines_and_tables(column), lambda each: isinstance(each, Line)):
            found = list(group)
            if not is_text:
                yield from (Block("table", page, cells=each) for each in found if isinstance(each, list))
                continue
            for stack in self._stacks([each for each in found if isinstance(each, Line)]):
                for block in self._paragraphs(stack, right, page):
                    block.indent = block.lines[0].left - left
                    yield block

    def _stacks(self, lines: list[Line]) -> list[list[Line]]:
        stacks = [lines[:1]]
        for above, line in pairwise(lines):
            if not self.are_close(above, line):
                stacks.append([])
            stacks[-1].append(line)
        return stacks

    def _paragraphs(self, stack: list[Line], right: float, page: int) -> list[Block]:
        """Divide lines that have no white space between them."""
        # A quotation or an abstract has a right margin of its own.
        wrapped = [
            line.right for line in stack[:-1] if not ends_sentence(line) and line.width > 14 * line.size
        ]
        if len(wrapped) > max(1, len(stack) / 3) and not any(LABEL.match(line.text) for line in stack[1:]):
            right = min(right, max(wrapped))
        line_by_line = len(stack) > 3 and sum(map(ends_sentence, stack)) > 0.8 * len(stack)
        blocks: list[Block] = []
        for line in stack:
            is_listing = bool(blocks) and blocks[-1].kind == "code" and line.is_verbatim
            if is_listing or (blocks and not line_by_line and self._continues(blocks[-1], line, right)):
                blocks[-1].lines.append(line)
            else:
                blocks.append(Block("code" if line.is_verbatim else "paragraph", page, [line]))
            blocks[-1].room = (right - line.right) / line.size
        return blocks

    def _continues(self, block: Block, line: Line, right: float) -> bool:
        first, above = block.lines[0], block.lines[-1]
        is_finished, room = ends_sentence(above), (right - above.right) / above.size
        runs_on = not is_finished and (line.text[0].islower() or above.text.endswith((",", "，", "、", "-")))
        if LEADER.search(above.text) or (LEADER.search(line.text) and SECTION.match(line.text)):
            return False
        if block.kind == "code":
            is_sentence = len(block.lines) == 1 and room < 2 and runs_on and not line.is_verbatim
            block.kind = "paragraph" if is_sentence else "code"
            return is_sentence
        is_short = room > first_word_width(line) + (0.5 if is_finished else 2.5)
        if line.is_verbatim:
            return not is_short and not is_finished
        if line.runs[0].style == "sup" and line.size < self.body_size:
            return False
        if LABEL.match(line.text):
            is_sibling = LABEL.match(first.text) and line.left < first.left + line.size / 2
            is_bullet = re.match(BULLET, line.text) and line.text[0] not in "-–"
            if is_bullet or is_sibling or is_finished or is_short or above.text.endswith((";", "；")):
                return False
        if above.size > 1.15 * self.body_size or (above.bold and line.bold):  # a title is broken anywhere
            if not is_finished and len(block.lines) < 3:
                return not SECTION.match(line.text) and (runs_on or above.width > 0.6 * line.width)
        elif above.bold != line.bold and not runs_on and (is_short or is_finished or len(block.lines) == 1):
            return above.bold and not is_short and room < 1
        if is_short:
            return runs_on and above.width > 2 * above.size * room
        shift = (line.left - above.left) / line.size
        if len(block.lines) > 1:
            return abs(shift) < 0.7 or runs_on or (not is_finished and room < 1 and shift < 0)
        return shift < 0.7 or not is_finished or bool(LABEL.match(first.text))


def _right_edge(column: list[Line]) -> float:
    """A few lines may stick out."""
    ends = sorted(line.right for line in column if not line.is_verbatim) or [column[0].right]
    return ends[-1 - len(ends) // 15]


def first_word_width(line: Line) -> float:
    """Roughly, and as a multiple of the type's size. Had there been room, it would be on the line above."""
    if is_unspaced(line.text[0]):
        return 2  # it takes along any punctuation that follows
    word = re.match(r"[^\s\u2e80-\uffff]*", line.text)
    return 0.6 * len(word[0] if word else "") + 0.5
