"""A page that keeps its own text, with the translation beside it.

A paragraph is followed by another. In any other element the translation goes inside, after its source, so
lists keep their numbers, tables their cells and a book's contents their one link to an entry.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby

from zhuyi.documents.formats.start_tags import (
    HTML_TAG,
    direction_of,
    iter_attributes,
    with_attribute,
    without_attributes,
)
from zhuyi.documents.segments.draft import Draft, Prose
from zhuyi.documents.segments.passages import Passage
from zhuyi.documents.segments.pieces import Piece
from zhuyi.documents.segments.tokens import Mark, Role, Token, has_role, text_of, write

SEPARATOR = " / "  # between the two languages, where they share a line

_TAG = re.compile(HTML_TAG)
_PICTURE = re.compile(r"<(svg|picture)\b.*?</\1\s*>|<img\b[^>]*+>(?:\s*</img>)?", re.DOTALL | re.IGNORECASE)
_EMPTY_PAIR = re.compile(r"<(a|span|label)\b[^<>]*+(?<!/)></\1>", re.IGNORECASE)
_UNIQUE_ATTRIBUTES = ("id", "xml:id", "name", "accesskey", "autofocus", "itemprop")
_TEXT_ONLY = ("title", "option", "text", "desc")
_ONE_LINE = ("a", "label", "button", "nav")

Item = Token | Passage


def with_source(prose: Prose, draft: Draft, escape: Callable[[str], str], *, is_xml: bool) -> Piece:
    """Call this before translation, while the passages still hold the source."""
    sources = {item: item.tokens for item in prose.items if isinstance(item, Passage)}
    return lambda: "".join(_Page(sources, draft, escape, is_xml).parts(prose.items))


class _Page:
    def __init__(
        self, sources: dict[Passage, list[Token]], draft: Draft, escape: Callable[[str], str], is_xml: bool
    ) -> None:
        self._sources, self._escape = sources, escape
        self._open: Counter[str] = Counter()
        target = draft.translator.target
        self._labels = dict.fromkeys(("lang", "xml:lang") if is_xml else ("lang",), draft.language_tag())
        languages = filter(None, (draft.translator.source, target))
        if target and "rtl" in map(direction_of, languages):
            self._labels["dir"] = direction_of(target)

    def parts(self, items: list[Item]) -> Iterator[str]:
        runs = [list(run) for _, run in groupby(items, lambda item: has_role(item, Role.CUT))]
        for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
            opening, closing = self._source(before[-1:]), self._source(after[:1])
            is_paragraph = _name(opening) == "p" and _name(closing) in ("/p", "p")
            if is_paragraph and self._is_changed(run) and _is_self_contained(run):
                yield f"{self._source(run)}</p>{self._paragraph_like(opening)}"
                yield self._copy(Prose(run).tokens).strip()
                continue
            for item in run:
                yield (source := self._source([item]))
                if isinstance(item, Passage) and item.changed:
                    yield self._beside(item, _name(opening))
                elif isinstance(item, Mark) and not source.endswith("/>") and item.role is not Role.WORD:
                    name = _name(source)
                    self._open[name.lstrip("/")] += -1 if name.startswith("/") else 1

    def _is_changed(self, run: list[Item]) -> bool:
        return any(isinstance(item, Passage) and item.changed for item in run)

    def _source(self, items: list[Item]) -> str:
        return "".join(
            write(self._sources[item] if isinstance(item, Passage) else [item], self._escape)
            for item in items
        )

    def _beside(self, passage: Passage, parent: str) -> str:
        if parent in _TEXT_ONLY or self._open["svg"] > 0:
            return SEPARATOR + self._escape(text_of(passage.tokens))
        gap = SEPARATOR if any(self._open[name] > 0 for name in _ONE_LINE) else "<br/>"
        return f"{gap}{self._labelled('<span>')}{self._copy(passage.tokens)}</span>"

    def _paragraph_like(self, opening: str) -> str:
        looks = (
            each for each in iter_attributes(opening) if each.name in ("class", "style", "align", "hidden")
        )
        attributes = "".join(f" {each.name}={each.quote}{each.unquoted}{each.quote}" for each in looks)
        return self._labelled(f"<p{attributes}>")

    def _labelled(self, tag: str) -> str:
        for name, value in self._labels.items():
            tag = with_attribute(tag, name, value) if value else tag
        return tag

    def _copy(self, tokens: list[Token]) -> str:
        """The words and their formatting, without anything that a page may have only once."""
        markup = write((token for token in tokens if not has_role(token, Role.SPOT)), self._escape)
        markup = _EMPTY_PAIR.sub("", _PICTURE.sub("", markup))
        return _TAG.sub(self._copied_tag, markup)

    def _copied_tag(self, tag: re.Match[str]) -> str:
        if tag["slash"]:
            return tag[0]
        return without_attributes(tag[0], (*_UNIQUE_ATTRIBUTES, "lang", "xml:lang"))


def _name(markup: str) -> str:
    """Of the tag that it starts with, if any. An end tag's has a slash."""
    found = _TAG.match(markup)
    return found["slash"] + found["name"].lower() if found else ""


def _is_self_contained(run: list[Item]) -> bool:
    """Whether none of its tags has its partner in another block."""
    marks = [item for item in run if isinstance(item, Mark)]
    depths = [0, *accumulate((mark.role is Role.OPEN) - (mark.role is Role.CLOSE) for mark in marks)]
    return min(depths) == depths[-1] == 0
