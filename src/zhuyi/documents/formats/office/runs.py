"""A paragraph of formatted runs, as tokens and back.

Office programs split text into runs wherever it was once edited or spell-checked, even inside a word. Here
runs that look alike are one; the commonest look is the paragraph's own, and every other is a pair of marks.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from zhuyi.documents.formats.office.labels import LAYOUT, layout_mark
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import spell
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_role, text_of

Run = Callable[[str, str], str]  # spells some text with some properties

_CODE_STYLE = re.compile(
    r'(?:rStyle [^>]*|style-name=)"(?:Verbatim ?Char|HTMLCode|Source(?:_20_)?Text|Code(?:Char)?|InlineCode)"'
)
_ICON_FONT = re.compile(
    r'(?:rFonts [^>]*ascii|latin typeface|rFont val|font-name)="'
    r"(?:Material (?:Icons|Symbols)|Font ?Awesome|Wingdings|Webdings)"
)
_SCRIPTS = {  # as Word or Excel, LibreOffice writing for Word, PowerPoint and OpenDocument say it
    "sup": re.compile(r'"superscript"|position \w+:val="[1-9]|baseline="[1-9]|position="(?:super|[1-9])'),
    "sub": re.compile(r'"subscript"|position \w+:val="-[1-9]|baseline="-[1-9]|position="(?:sub|-[1-9])'),
}
_LINK = "hlinkClick"  # on a slide, a link is one of a run's properties
_LOOK = "look "  # starts the name of a pair that stands for run properties


@dataclass(frozen=True)
class Text:
    text: str
    look: str  # the properties that show
    properties: str  # all of the run's own, as the file spells them


Item = Text | Mark


def items_of(text: Text, run: Run) -> Iterator[Item]:
    """What a run holds. Code, icons, tabs and line ends are marks."""
    if _ICON_FONT.search(text.look) and text.text.isascii():  # other scripts take another of its fonts
        yield Mark(Role.SPOT, run(text.text, text.properties))
    elif _CODE_STYLE.search(text.look):
        yield Mark(Role.WORD, run(text.text, text.properties), "code", text.text)
    else:
        for index, piece in enumerate(LAYOUT.split(text.text)):
            yield layout_mark(piece, run(piece, text.properties)) if index % 2 else replace(text, text=piece)


class Paragraph:
    def __init__(self, draft: Draft, items: Iterable[Item], line: int, part: str) -> None:
        joined = _with_whole_words(items)
        self._properties = {item.look: item.properties for item in reversed(joined) if isinstance(item, Text)}
        self._own_look = _own_look(joined)
        self.prose = draft.prose(_tokens(joined, self._own_look), line, part)

    def write(self, run: Run, spelling: Callable[[Mark], str] = lambda mark: spell(mark.raw)) -> str:
        parts: list[str] = []
        looks = [self._own_look]
        for is_words, tokens in groupby(self.prose.tokens, lambda token: isinstance(token, Words)):
            if is_words:
                text = text_of(tokens)
                parts.append(run(text, self._properties.get(looks[-1], "")) if text else "")
                continue
            for mark in (token for token in tokens if isinstance(token, Mark)):
                if mark.name.startswith(_LOOK):
                    is_opening = mark.role is Role.OPEN
                    looks = [*looks, mark.name.removeprefix(_LOOK)] if is_opening else looks[:-1] or looks
                parts.append(spelling(mark))
        return "".join(parts)


def _with_whole_words(items: Iterable[Item]) -> list[Item]:
    """Move a bookmark that was left inside a word to the end of it, and join runs that look alike."""
    joined: list[Item] = []
    end = 0  # of what has been joined, without the spots after it
    for item in items:
        before = joined[end - 1] if end else None
        if isinstance(item, Text) and isinstance(before, Text) and before.look == item.look:
            rest = re.match(r"[a-z\u00df-\u024f\u0430-\u045f]*", item.text)
            if end == len(joined):
                taken = item.text
            else:
                taken = rest[0] if rest and before.text[-1:].isalpha() else ""
            joined[end - 1] = replace(before, text=before.text + taken)
            item = replace(item, text=item.text.removeprefix(taken))
        if isinstance(item, Mark) or item.text:
            joined.append(item)
            end = end if has_role(item, Role.SPOT) else len(joined)
    return joined


def _own_look(items: list[Item]) -> str:
    """The commonest look, preferring text outside links, since new words may land anywhere outside them."""
    lengths: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    depth = 0
    for item in items:
        depth += has_role(item, Role.OPEN) - has_role(item, Role.CLOSE)
        if isinstance(item, Text):
            lengths[depth == 0 and _LINK not in item.look][item.look] += len(item.text)
    commonest = (lengths[True] or lengths[False]).most_common(1)
    return commonest[0][0] if commonest else ""


def _tokens(items: list[Item], own_look: str) -> Iterator[Token]:
    for item in items:
        if isinstance(item, Mark):
            yield item
        elif item.look == own_look:
            yield Words(item.text)
        else:
            script = next((name for name, sign in _SCRIPTS.items() if sign.search(item.look)), "")
            yield from (
                Mark(Role.OPEN, "", _LOOK + item.look, script=script, standalone=_LINK in item.look),
                Words(item.text),
                Mark(Role.CLOSE, "", _LOOK + item.look),
            )
