"""The document that was found, translated, and written as Markdown or HTML."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby, islice
from typing import NamedTuple, cast

from zhuyi.documents.formats.books.pdf.model import Block, Run, Style
from zhuyi.documents.formats.prose.html import escape_text
from zhuyi.documents.formats.prose.markdown.writing import spellings
from zhuyi.documents.formats.start_tags import direction_of
from zhuyi.documents.segments.draft import Draft, Prose
from zhuyi.documents.segments.pieces import spell
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, word
from zhuyi.support import limits
from zhuyi.text.languages import Language

_STYLE_SHEET = (
    "body{max-width:46em;margin:2em auto;padding:0 1em;font-family:sans-serif;line-height:1.6}"
    "table{border-collapse:collapse;margin:1em 0}td{border:1px solid #999;padding:.2em .5em}"
    "pre{overflow:auto}"
)
_MAY_LINK = re.compile(r"\][(\[:{]|\[[\^!\[]|\$|\A\[.\]")  # elsewhere, brackets can go unescaped


class Version(NamedTuple):
    """A text in one language."""

    runs: list[Run]
    language: Language | None


class Document:
    def __init__(self, blocks: list[Block], draft: Draft, name: str) -> None:
        self.blocks, self.draft, self._name = blocks, draft, name
        self._prose: dict[Block, list[list[Prose]]] = {}
        for page, on_page in groupby(blocks, lambda block: block.page):
            for number, block in enumerate(on_page, 1):
                part, line = (
                    (f"page {page}, footnotes", 0) if block.kind == "note" else (f"page {page}", number)
                )
                self._prose[block] = [
                    [draft.prose(_tokens(runs), line, part) for runs in row] for row in block.texts
                ]
                limits.check_units(len(draft.passages))

    @property
    def language(self) -> Language | None:
        translator = self.draft.translator
        return translator.target if self.draft.changed else translator.source

    @property
    def title(self) -> str:
        heading = next((block for block in self.blocks[:5] if block.kind == "heading"), None)
        runs = self.versions(heading)[-1].runs if heading else [Run(self._name)]
        return "".join(run.text for run in runs if run.style != "note")

    def versions(self, block: Block, row: int = 0, column: int = 0) -> list[Version]:
        """The translation, after its source if both are wanted. Only the first refers to a footnote."""
        prose, translator = self._prose[block][row][column], self.draft.translator
        source = Version(block.texts[row][column], translator.source)
        if not prose.changed:
            return [source]
        runs = list(_runs(prose.tokens))
        if self.draft.layout.bilingual:
            return [source, Version([run for run in runs if run.style != "note"], translator.target)]
        return [Version(runs, translator.target)]

    def cells(self, block: Block) -> list[list[list[Version]]]:
        return [
            [self.versions(block, row, column) for column in range(len(texts))]
            for row, texts in enumerate(block.texts)
        ]


def _tokens(runs: list[Run]) -> Iterator[Token]:
    for text, style in runs:
        if style in ("sup", "sub"):
            yield from (Mark(Role.OPEN, "", style, script=style), Words(text), Mark(Role.CLOSE, "", style))
        elif style:
            yield Mark(Role.SPOT, text, style) if style == "note" else Mark(Role.WORD, text, style, text)
        else:
            yield Words(text)


def _runs(tokens: list[Token]) -> Iterator[Run]:
    style: Style = ""
    for token in tokens:
        if isinstance(token, Words):
            yield Run(token.text, style)
        elif token.role in (Role.OPEN, Role.CLOSE):
            style = cast(Style, token.name) if token.role is Role.OPEN else ""
        else:
            yield Run(spell(token.raw), cast(Style, token.name))


def as_markdown(document: Document) -> str:
    parts: list[str] = []
    widths: list[int] = []  # of the markers of the items that are open
    for block in document.blocks:
        del widths[block.level if block.kind == "item" else 0 :]
        if block.kind == "code":
            code = block.texts[0][0][0].text
            parts.append(f"{_backticks(code, 3)}\n{code}\n{_backticks(code, 3)}")
            continue
        if block.kind == "table":
            rows = [
                ["<br>".join(map(_markdown, cell)).replace("|", "\\|") for cell in row]
                for row in document.cells(block)
            ]
            rows.insert(1, ["---"] * len(rows[0]))
            parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
            continue
        first = rest = "#" * block.level + " " if block.kind == "heading" else ""
        if block.kind == "note":
            first, rest = f"[^{block.number}]: ", "    "
        elif block.kind == "item":
            marker = "- " if block.number is None else f"{block.number}. "
            first, rest = " " * sum(widths) + marker, " " * (sum(widths) + len(marker))
            widths.append(len(marker))
        parts += [
            (rest if index else first) + _markdown(each)
            for index, each in enumerate(document.versions(block))
        ]
    return "\n\n".join(parts) + "\n"


def _backticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(found) + 1 for found in re.findall("`+", code))])


def _markdown(version: Version) -> str:
    tokens: list[Token] = []
    for text, style in version.runs:
        if style == "code":
            ticks, space = _backticks(text, 1), " " * ("`" in text)
            tokens.append(word(ticks + space + text + space + ticks))
        elif style == "note":
            tokens.append(Mark(Role.SPOT, f"[^{text}]"))
        elif style in ("sup", "sub"):
            tokens += [Mark(Role.SPOT, f"<{style}>"), Words(text), Mark(Role.SPOT, f"</{style}>")]
        else:
            tokens.append(Words(text))
    text = "".join("[^" if run.style == "note" else run.text for run in version.runs)
    return next(islice(spellings(tokens, ""), bool(_MAY_LINK.search(text)), None))[1]


def as_html(document: Document) -> str:
    parts: list[str] = []
    lists: list[str] = []  # that are open
    for block in [*document.blocks, Block("paragraph", 0)]:
        name = "ul" if block.number is None else "ol"
        depth = block.level + 1 if block.kind == "item" else 0
        while len(lists) > depth or (lists and len(lists) == depth and lists[-1] != name):
            parts.append(f"</li></{lists.pop()}>")
        if block.kind == "item":
            parts.append("</li>" if len(lists) == depth else f"<{name}>")
            lists[depth - 1 :] = [name]
        if block.texts:
            parts.append(_html_block(block, document))
    labels = _language_labels(document.language)
    return (
        f'<!DOCTYPE html>\n<html{labels}>\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{escape_text(document.title)}</title>\n<style>{_STYLE_SHEET}</style>\n</head>\n<body>\n"
        + "\n".join(parts)
        + "\n</body>\n</html>\n"
    )


def _language_labels(language: Language | None) -> str:
    return f' lang="{escape(str(language))}" dir="{direction_of(language)}"' if language else ""


def _html_block(block: Block, document: Document) -> str:
    def element(name: str, version: Version) -> str:
        labels = "" if version.language == document.language else _language_labels(version.language)
        text = "".join(map(_html, version.runs))
        return text if name == "span" and not labels else f"<{name}{labels}>{text}</{name}>"

    def lines(versions: list[Version]) -> str:
        return "<br>".join(element("span", version) for version in versions)

    versions = document.versions(block)
    if block.kind == "table":
        rows = ("".join(f"<td>{lines(cell)}</td>" for cell in row) for row in document.cells(block))
        return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in rows) + "</table>"
    if block.kind == "item":
        return ("<li>" if block.number is None else f'<li value="{block.number}">') + lines(versions)
    if block.kind == "note":
        back = f'<a href="#mark-{block.number}">{block.number}</a>'
        return f'<p id="note-{block.number}" role="doc-footnote">{back}. {lines(versions)}</p>'
    if block.kind == "heading":
        return f"<h{block.level}>{lines(versions)}</h{block.level}>"
    return "\n".join(element("pre" if block.kind == "code" else "p", version) for version in versions)


def _html(run: Run) -> str:
    text = escape_text(run.text)
    if run.style == "note":
        return f'<sup><a id="mark-{text}" href="#note-{text}">{text}</a></sup>'
    return f"<{run.style}>{text}</{run.style}>" if run.style in ("code", "sup", "sub") else text
