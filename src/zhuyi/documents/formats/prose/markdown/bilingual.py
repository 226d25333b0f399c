"""A Markdown paragraph in both languages."""

from collections.abc import Iterable

from zhuyi.documents.segments.draft import Prose
from zhuyi.documents.segments.passages import Passage
from zhuyi.documents.segments.pieces import spell
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role


class Bilingual:
    """Made before `prose` is translated, while its tokens are still the source's."""

    def __init__(self, prose: Prose) -> None:
        self._prose = prose
        self._sources = [item.tokens if isinstance(item, Passage) else [item] for item in prose.items]

    @property
    def is_enclosed(self) -> bool:
        """Whether the words are inside something that a second paragraph would repeat or leave."""
        return any(
            (item.role is Role.CUT and spell(item.raw).startswith(("<", "{%")))
            or (item.role is Role.OPEN and "-" in item.name)  # a custom element or a component
            for item in self._prose.items
            if isinstance(item, Mark)
        )

    def translation(self) -> list[Token]:
        return _without_what_is_shown_once(self._prose.tokens)

    def side_by_side(self, separator: str) -> list[Token]:
        """Each passage with its translation after it."""
        between = (
            Mark(Role.BREAK, separator, "br") if separator.startswith("<") else Words(separator, separator)
        )
        tokens: list[Token] = []
        for item, source in zip(self._prose.items, self._sources, strict=True):
            tokens += source
            if isinstance(item, Passage) and item.changed:
                tokens += [between, *_without_what_is_shown_once(item.tokens)]
        return tokens


def _without_what_is_shown_once(tokens: Iterable[Token]) -> list[Token]:
    """Such are pictures, tick boxes, ids, and tags whose partners are in another paragraph."""
    kept: list[Token] = []
    for token in tokens:
        if has_role(token, Role.CLOSE) and has_role(kept[-1], Role.OPEN):
            kept.pop()
        elif isinstance(token, Words) or not _is_shown_once(token):
            kept.append(token)
    while kept and isinstance(kept[0], Words) and not kept[0].text.strip():
        del kept[0]
    return kept


def _is_shown_once(mark: Mark) -> bool:
    return mark.role is Role.CUT or (
        mark.role is Role.SPOT and (mark.pinned or mark.name in ("image", "img"))
    )
