"""reStructuredText. Docutils keeps no record of where its text came from, so the blocks are found here."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from zhuyi.documents.formats.prose.rst import lines as syntax
from zhuyi.documents.formats.prose.rst.directives import DATA_FIELD, DirectiveReader
from zhuyi.documents.formats.prose.rst.inline import Inline, escape
from zhuyi.documents.formats.prose.rst.lines import (
    Line,
    end_of_indented,
    first_blank,
    hanging,
    joined,
    least_indent,
    lines_of,
)
from zhuyi.documents.formats.prose.rst.names import Names, normal
from zhuyi.documents.formats.prose.rst.tables import (
    GRID_BORDER,
    SIMPLE_BORDER,
    grid_table,
    simple_table,
    width,
)
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, spell, splice
from zhuyi.documents.segments.spacing import newline_of
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_SHORTEST_RULE = 4  # that is sure to be read as one


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    names, newline = Names(), newline_of(source.text)
    page = _Reader(source.text, draft, names).piece(1)

    def with_targets() -> str:
        if names.anonymous_links:
            spell(page)  # a target may come before the link that moves it
        names.start_writing()
        text = spell(page)
        gap = newline * (1 if text.endswith(newline) else 2)
        return text + gap + newline.join([*names.last_lines, ""]) if names.last_lines else text

    return draft.writer(source, with_targets)


class _Reader:
    """Of a file or a table's cell. A method that is given a line's index returns that of the next block."""

    def __init__(self, text: str, draft: Draft, names: Names, depth: int = 0) -> None:
        self.text, self.draft, self.names, self._depth = text, draft, names, depth
        self.edits: list[Edit] = []
        self._newline = newline_of(text)

    def piece(self, first_line: int) -> Piece:
        self.body(list(lines_of(self.text, first_line)), indent=0)
        return splice(self.text, self.edits)

    def cell(self, text: str, line: int) -> Piece:
        return _Reader(text, self.draft, self.names, self._depth).piece(line)

    def body(self, lines: list[Line], indent: int | None = None) -> None:
        indent = least_indent(lines) if indent is None else indent
        self._depth += 1
        index = 0
        while index < len(lines):
            limits.check_depth(self._depth, self.draft.name, lines[index].number)
            if not lines[index].text:
                index += 1
            elif lines[index].indent > indent:  # a quotation
                start, index = index, end_of_indented(lines, index, indent)
                self.body(lines[start:index])
            else:
                index = self._block(lines, index)
        self._depth -= 1

    def _block(self, lines: list[Line], index: int) -> int:
        line = lines[index]
        end = end_of_indented(lines, index + 1, line.indent)
        if marker := syntax.BULLET.match(line.text) or _enumerator(lines, index):
            first = line.after(marker.end())
            end = end_of_indented(lines, index + 1, first.indent - 1) if first.text else end
            self.body([first, *lines[index + 1 : end]])
        elif marker := syntax.FIELD.match(line.text):
            self.names.note_links_in(marker[1])
            value = hanging(lines[index:end], marker.end())
            if DATA_FIELD.fullmatch(marker[1]):
                DirectiveReader(self).leave(value, f"{marker[1]} field")
            else:
                self.body(value)
        elif (marker := syntax.OPTIONS.match(line.text)) and joined(lines[index:end]) != marker[0]:
            self.body(hanging(lines[index:end], marker.end()))
        elif re.match(r">>>(?:\s|\Z)", line.text):
            return first_blank(lines, index)
        elif marker := syntax.VERSE.match(line.text):
            end = first_blank(lines[index:end]) + index
            self.inline([line.after(marker.end()), *lines[index + 1 : end]])
        elif GRID_BORDER.fullmatch(line.text) or SIMPLE_BORDER.fullmatch(line.text):
            return self._table(lines, index)
        elif syntax.EXPLICIT.match(line.text):
            if line.text == ".." and first_blank(lines[index : index + 2]) == 1:  # it only ends what is above
                return index + 1
            self._explicit(lines[index:end])
        else:
            return self._title(lines, index) or self._paragraph(lines, index)
        return end

    def _explicit(self, lines: list[Line]) -> None:
        if marker := syntax.FOOTNOTE.match(lines[0].text):
            self.names.explicit.add(normal(marker[1].lstrip("#")))
            self.body(hanging(lines, marker.end()))
        elif marker := syntax.TARGET.match(lines[0].text):
            lines = [line for line in hanging(lines[: first_blank(lines)], marker.end()) if line.text]
            address = joined(lines).replace("\n", " ")
            if re.fullmatch(r"`.*`_|[^\s/]*_", address):
                self.names.note_links_in(address)
            if name := marker["phrase"] or marker["name"]:
                self.names.explicit.add(normal(name))
            else:
                start, end = (lines[0].offset, lines[-1].end) if lines else (0, 0)
                self.edits.append((start, end, self.names.anonymous_target(address, self.text[start:end])))
        elif marker := syntax.DIRECTIVE.match(lines[0].text):
            DirectiveReader(self).read(lines, marker)

    def _title(self, lines: list[Line], index: int) -> int | None:
        first, second, third = (lines[index : index + 3] + [Line(0, 0, 0, "")] * 2)[:3]
        if syntax.RULE.fullmatch(first.text) and second.text and third.text == first.text:
            title, rule, inset = second, third, second.indent - first.indent
        elif syntax.RULE.fullmatch(second.text) and second.indent == first.indent:
            title, rule, inset = first, second, 0
        else:
            return None
        if len(rule.text) < min(width(title.text), _SHORTEST_RULE):
            return None
        inline = Inline(title.text, title.number, self.draft, self.names)
        name = inline.name
        self.names.titles.add(normal(name))

        def piece() -> str:
            text = inline.translation(is_title=True)
            if not text:
                return self.text[first.offset : rule.end]
            if self.names.is_taken(inline.name, name):
                text += f" ({escape(name)})"
            least = _SHORTEST_RULE if title is second else 0
            line = rule.text[0] * max(width(text) + 2 * inset, least)
            gap = self._newline + " " * first.indent
            return inline.old_name(gap) + gap.join([line] * (title is second) + [" " * inset + text, line])

        self.edits.append((first.offset, rule.end, piece))
        return index + (3 if title is second else 2)

    def _paragraph(self, lines: list[Line], index: int) -> int:
        first, end = lines[index], index + 1
        while end < len(lines) and lines[end].text and lines[end].indent == first.indent:
            end += 1
        if end == index + 1 < len(lines) and lines[end].text:  # a term, with its definition under it
            self.inline([first._replace(text=first.text.partition(" : ")[0].rstrip())])
            return end
        paragraph = lines[index:end]
        if self._depth > 1 and index and (dash := syntax.ATTRIBUTION.match(first.text)):
            paragraph[0] = first.after(dash.end())
        # If its other lines go, those that are left must still set the same indent.
        moves_down = first.hangs and len(paragraph) > 1 and least_indent(lines[end:]) > first.indent
        announces_code = bool(re.search(r"(?<!\\)::\Z", paragraph[-1].text))
        margin = self._newline + " " * first.indent if moves_down else ""
        self.inline(paragraph, partial(_finished, margin, announces_code), colons=announces_code)
        return _end_of_code(lines, end, first.indent) if announces_code else end

    def inline(
        self, lines: list[Line], finish: Callable[[str], str] = str, *, colons: bool = False
    ) -> Inline | None:
        """`finish` is applied to the translation. With `colons`, the text ends in `::`."""
        if not (lines := [line for line in lines if line.text]):
            return None
        text = re.sub(r"(?:\A|\s)::\Z|:\Z", "", joined(lines)) if colons else joined(lines)
        inline = Inline(text, lines[0].number, self.draft, self.names)
        start, end = lines[0].offset, lines[-1].end
        source = self.text[start:end]
        self.edits.append((start, end, lambda: finish(new) if (new := inline.translation()) else source))
        return inline

    def _table(self, lines: list[Line], index: int) -> int:
        first = lines[index]
        is_grid = first.text.startswith("+")
        rows = list(_grid_lines(lines, index) if is_grid else _simple_lines(lines, index))
        since = len(self.draft.passages)
        drawing = [(" " * line.indent + line.text).expandtabs()[first.indent :] for line in rows]
        table = (grid_table if is_grid else simple_table)(
            drawing, lambda text, row: self.cell(text, first.number + row)
        )
        if table is None:
            self.draft.warn(
                "malformed", "this table's columns don't line up, so it was left as it is", first.number
            )
            self.names.note_links_in(joined(rows))
            return index + len(rows)

        def indented() -> str:
            text = re.sub(r"\n(?!\n)", "\n" + " " * first.indent, spell(table))
            return text.replace("\n", self._newline)

        source = self.text[first.offset : rows[-1].end]
        self.edits.append(
            (first.offset, rows[-1].end, self.draft.unless_untouched(source, indented, since=since))
        )
        return index + len(rows)


def _finished(margin: str, announces_code: bool, text: str) -> str:
    """After a space, the colons that announce code are not shown."""
    if announces_code:
        text += ":" if re.search(r"[^\s\\:]:\Z", text) else " ::"
    return margin + text


def _enumerator(lines: list[Line], index: int) -> re.Match[str] | None:
    """`A. Smith wrote` starts no list if the paragraph goes on under it."""
    for below in lines[index + 1 : index + 2]:
        if below.text and below.indent == lines[index].indent and not syntax.ENUMERATOR.match(below.text):
            return None
    return syntax.ENUMERATOR.match(lines[index].text)


def _end_of_code(lines: list[Line], start: int, indent: int) -> int:
    """Code is indented, or else each of its lines starts with the same sign."""
    end = end_of_indented(lines, start, indent)
    if not joined(lines[start:end]) and end < len(lines) and syntax.RULE.match(lines[end].text):
        return first_blank(lines, end)
    return end


def _grid_lines(lines: list[Line], index: int) -> Iterator[Line]:
    for at in range(index, len(lines)):
        if not lines[at].text.startswith(("+", "|")):
            return
        yield lines[at]


def _simple_lines(lines: list[Line], index: int) -> list[Line]:
    """A table ends at its third border, or at its second if a blank line follows."""
    borders = 0
    for at in range(index + 1, len(lines)):
        if lines[at].indent == lines[index].indent and re.fullmatch("=[ =]*", lines[at].text):
            borders += 1
            if borders == 2 or not joined(lines[at + 1 : at + 2]):
                return lines[index : at + 1]
    return lines[index : index + 1]
