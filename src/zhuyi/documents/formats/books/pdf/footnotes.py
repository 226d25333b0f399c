"""Footnotes: small type at the foot of a column, after a mark that is raised somewhere on the page."""

import re
from collections import defaultdict

from zhuyi.documents.formats.books.pdf.model import Block, Line
from zhuyi.documents.formats.books.pdf.paragraphs import ends_sentence, same_size

_MARK = re.compile(r"\[?(\d{1,3}|[*∗†‡§¶]{1,3}|[①-⑳])(?:[\])]|\.(?!\d))?\s*")
_BASE_OF_A_POWER = re.compile(r"(?:\d|\b[A-Za-z]|\b[kcm]m)\Z")

Reference = tuple[Line, int]  # and which of its spans


def take_footnotes(columns: list[list[Block]], body_size: float) -> list[Block]:
    """Take them out of their columns. They are numbered afresh, since each page may have started from 1."""
    references = _raised_marks([block for column in columns for block in column])
    notes: list[Block] = []
    for column in columns:
        start = len(column)
        while start and column[start - 1].lines and column[start - 1].size < 0.97 * body_size:
            start -= 1
        note = None
        for block in column[start:]:
            if not note and notes and _is_carried_over(notes[-1], block):
                note = notes[-1]
            others: list[Line] = []
            for line in block.lines:
                raised = line.runs[0].style == "sup"
                mark = _MARK.match(line.runs[0].text if raised else line.text)
                may_start = raised or line is block.lines[0] or line.left <= block.lines[0].left + 1
                if mark and may_start and line.text[mark.end() :] and references[block.page, mark[1]]:
                    note = Block("note", block.page, number=len(notes) + 1)
                    notes.append(note)
                    _refer(references.pop((block.page, mark[1])), len(notes))
                    line = _without_start(line, mark.end())
                elif raised:  # a note that nothing refers to stays where it is
                    note = None
                (note.lines if note else others).append(line)
            block.lines = others
        column[start:] = [block for block in column[start:] if block.lines]
    return notes


def _is_carried_over(note: Block, block: Block) -> bool:
    last, first = note.lines[-1], block.lines[0]
    is_unfinished = not ends_sentence(last) and last.width > 20 * last.size
    is_next = block.page == note.page + 1 and same_size(last.size, first.size)
    return is_unfinished and is_next and (first.text[0].islower() or first.text[0] >= "\u4e00")


def _raised_marks(blocks: list[Block]) -> defaultdict[tuple[int, str], list[Reference]]:
    marks: defaultdict[tuple[int, str], list[Reference]] = defaultdict(list)
    for block in blocks:
        for line in block.lines or [line for row in block.cells for cell in row for line in cell]:
            for index, run in enumerate(line.runs):
                is_mark = run.style == "sup" or run.text.strip() in "①②③④⑤⑥⑦⑧⑨"
                if index and is_mark and (mark := _MARK.fullmatch(run.text)):
                    marks[block.page, mark[1]].append((line, index))
    return marks


def _refer(candidates: list[Reference], number: int) -> None:
    def may_be_a_power(reference: Reference) -> bool:
        before = reference[0].spans[reference[1] - 1]
        return before.style == "formula" or bool(_BASE_OF_A_POWER.search(before.text))

    line, index = min(candidates, key=may_be_a_power)
    span = line.spans[index]
    line.spans[index] = span._replace(
        text=str(number) + " " * span.text.endswith(" "), style="note", size=line.size
    )


def _without_start(line: Line, length: int) -> Line:
    spans = []
    for span in line.spans:
        spans += [span._replace(text=span.text[length:])] if span.text[length:] else []
        length = max(length - len(span.text), 0)
    return Line(spans, line.left, line.right, line.order)
