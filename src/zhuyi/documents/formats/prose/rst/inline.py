"""One paragraph or title of reStructuredText: its words and marks, and how a translation is written."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import regex

from zhuyi.documents.formats.prose.rst.names import NAME, Names, normal
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.passages import Pair, flatten, nest
from zhuyi.documents.segments.pieces import spell
from zhuyi.documents.segments.spacing import unwrap
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_letters, text_of, word

# Markup is seen only between spaces or punctuation, even in Chinese.
MAY_PRECEDE = r"""[\s\-:/'"<(\[{]|(?![\x00-\x7f])[\p{Ps}\p{Pi}\p{Pf}\p{Pd}\p{Po}]"""
MAY_FOLLOW = r"""[\s\-.,:;!?\\/'")\]}>]|(?![\x00-\x7f])[\p{Pe}\p{Pi}\p{Pf}\p{Pd}\p{Po}]"""
_INSIDE = r"(?!\s)(?P<text>(?:[^\\*`|]++|\\.|[*`|]){1,80}?)(?<![^\\]\s)"
_QUOTATION_MARK = r"[\p{Pi}\p{Pf}‚„]"
_QUOTED = "|".join(  # as in (*), which opens nothing
    rf"(?<={left})(?:\*\*?|``?|\|){right}"
    for left, right in ("''", '""', "<>", (r"\p{Ps}", r"\p{Pe}"), (_QUOTATION_MARK, _QUOTATION_MARK))
)
_ADDRESS = r"[-\w.!~*'()\[\];/:@&=+$,%?#]"
_MARKUP = regex.compile(
    rf"\\.(*SKIP)(*FAIL)|(?<=\A|{MAY_PRECEDE})(?!{_QUOTED})(?:"
    r"``(?!\s)(?P<literal>.{1,2000}?)(?<!\s)``"
    rf"|(?P<stars>\*\*|\*(?!\*)){_INSIDE}(?P=stars)"
    rf"|(?P<role>:{NAME}:|(?P<target>_))?`(?!`){_INSIDE}`(?::{NAME}:|(?P<link>__?))?"
    rf"|(?P<substitution>\|)(?!\|){_INSIDE}\|(?P<link>__?)?"
    rf"|\[(?P<note>#?{NAME}|[#*])\]_"
    rf"|(?P<address>(?a:(?:(?:https?|s?ftp|file|ssh|git|irc)://|mailto:|[\w.+-]{{1,64}}+@){_ADDRESS}*[\w~/=+]))"
    rf"|(?P<text>{NAME})(?P<link>__?)"
    rf")(?=\Z|{MAY_FOLLOW})",
    regex.DOTALL,
)
_EMBEDDED = re.compile(r"(?:(.*?\S)\s+)?<((?:\\.|[^<>\\])+)>", re.DOTALL)
_ROLE_WITH_A_TITLE = re.compile(r":(?:[\w+-]+:)*(?:ref|doc|term|download|any):")

_SPECIAL = re.compile(r"[\\*`|]|_(?![A-Za-z\d])|(?<=[A-Za-z:]):(?=[!-~])|(?<= ):(?= )|(?<=:):|(?<=\S)@")
_STARTS_A_BLOCK = re.compile(r"[-+/:>.=#•‣⁃—]|_ *_|(\W)\1*\Z")
_ENUMERATOR = re.compile(r"\(?(?:\d+|[A-Za-z]|[ivxlcdm]+|[IVXLCDM]+|#)[.)](?:\s|\Z)")


class _Enclosure(NamedTuple):
    """A pair as the source has it."""

    spelling: str
    text: str
    address: str = ""  # of a link that also defines its text as a name


class Inline:
    def __init__(self, text: str, line: int, draft: Draft, names: Names) -> None:
        self._draft, self._names, self._line = draft, names, line
        self._pairs: dict[Mark, _Enclosure] = {}
        self._first_anonymous = len(names.anonymous_links)
        self._prose = draft.prose(self._tokens(text), line)
        self._anonymous = names.anonymous_links[self._first_anonymous :]
        self._old_name = self.name

    @property
    def name(self) -> str:
        """What a link calls it, if it is a title."""
        return "".join(
            token.text.strip("|") if isinstance(token, Mark) else token.text for token in self._prose.tokens
        )

    def old_name(self, newline: str) -> str:
        """The lines to put above a title, so that the links to it still arrive."""
        is_renamed = normal(self.name) != normal(self._old_name)
        target = self._names.target(self._old_name) if is_renamed else ""
        return target and target + newline.rstrip(" ") + newline

    def _tokens(self, text: str) -> Iterator[Token]:
        position = 0
        for found in _MARKUP.finditer(text):
            yield _words(text[position : found.start()])
            yield from self._marks(found)
            position = found.end()
        yield _words(text[position:])

    def _marks(self, found: regex.Match[str]) -> list[Token]:
        spelling, text, role = found[0], found["text"] or "", found["role"] or ""
        embedded = _EMBEDDED.fullmatch(text)
        if found["note"]:  # one with no label is numbered by its order
            return [Mark(Role.SPOT, spelling, pinned=found["note"] in ("#", "*"))]
        if found["stars"]:
            return self._pair(spelling, found["stars"], text, found["stars"])
        if found["link"] and not found["substitution"]:
            return self._link(spelling, text, embedded, is_anonymous=found["link"] == "__")
        if role == ":ref:":
            self._names.labels.add(embedded[2] if embedded else " ".join(text.split()))
        if embedded and embedded[1] and _ROLE_WITH_A_TITLE.fullmatch(role):
            return self._pair(spelling, f"{role}`", embedded[1], f" <{embedded[2]}>`")
        if found["target"]:
            self._names.explicit.add(normal(text))
            message = f"“{unwrap(text)}” is the name of a target, and was left as it is"
            self._draft.warn("untranslated", message, self._line)
        mark = word(spelling, unwrap(found["literal"] or (spelling if found["substitution"] else text)))
        if found["link"] == "__":
            self._names.anonymous_links.append(mark)
        elif found["link"]:
            self._names.used.add(normal(text))
        return [mark]

    def _link(
        self, spelling: str, text: str, embedded: re.Match[str] | None, *, is_anonymous: bool
    ) -> list[Token]:
        """With two underscores and an address, a link's text is no name, and so is free to change."""
        if embedded:
            address = embedded[2]
            if address.endswith("_") and not address.endswith("\\_"):
                self._names.used.add(normal(address[:-1]))
            if not embedded[1]:
                return [word(spelling, address)]
            return self._pair(spelling, "`", embedded[1], f" <{address}>`__", "" if is_anonymous else address)
        if is_anonymous:
            opening = Mark(Role.OPEN, "`", "link", standalone=True)
            self._pairs[opening] = _Enclosure(spelling, _words(text).text)
            self._names.anonymous_links.append(opening)
            return [opening, _words(text), Mark(Role.CLOSE, "`__", "link")]
        self._names.used.add(normal(text))
        # Docutils would take a name that starts like an address for one.
        alias = re.sub(r"\\.|[<>:@]", lambda found: found[0].rjust(2, "\\"), " ".join(text.split()))
        return self._pair(spelling, "`", text, f" <{alias}_>`__")

    def _pair(self, spelling: str, start: str, text: str, end: str, address: str = "") -> list[Token]:
        words = _words(text)
        if not has_letters(words.text):
            return [word(spelling, words.text)]
        opening = Mark(Role.OPEN, start, "pair", standalone=start.endswith("`"))
        self._pairs[opening] = _Enclosure(spelling, words.text, address)
        return [opening, words, Mark(Role.CLOSE, end, "pair")]

    def translation(self, *, is_title: bool = False) -> str:
        """On one line. Empty if the source is to stay."""
        if not self._prose.changed:
            return ""
        tokens = self._prose.tokens
        links = [token for token in tokens if isinstance(token, Mark) and token in self._anonymous]
        if not self._names.reorder(self._first_anonymous, links):
            message = "left untranslated: its anonymous links would change their order, and so their targets"
            self._draft.warn("markup", message, self._line)
            return ""
        parts: list[str] = []
        follows = ""  # the markup before, if nothing has come since
        for is_words, group in groupby(self._flat(tokens), lambda token: isinstance(token, Words)):
            if is_words:
                text = escape(text_of(group))
                if not parts:
                    text = _as_first_words(text.lstrip(), is_title)
                touches = follows and text and (text[0] == ":" or not regex.match(MAY_FOLLOW, text))
                if _is_address(follows) and not re.match(r"[.,;:!?)]*(?:\s|\Z)|[。，；：！？、）]", text):
                    parts.append(" ")
                elif touches and (text[0] != ":" or re.match(r":\w", text)):
                    parts.append("\\ ")
                parts.append(text)
                follows = follows if not text else ""
                continue
            for mark in group:
                spelling, last = spell(mark.raw or ""), "".join(parts[-2:])[-1:]
                if follows or (last and (last == ":" or not _may_open(last, spelling))):
                    parts.append(" " if _is_address(follows) or _is_address(spelling) else "\\ ")
                parts.append(follows := spelling)
        return "".join(parts).replace("\n", " ").strip()

    def _flat(self, tokens: list[Token]) -> Iterator[Token]:
        """Each pair as one mark. Markup doesn't nest, so whatever the model moved into a pair follows it."""
        for node in nest(tokens, self._draft.name, self._line):
            if not isinstance(node, Pair):
                yield node
                continue
            source = self._pairs[node.opening]
            inside = text_of(child for child in node.children if isinstance(child, Words))
            text = inside.strip()
            if text == source.text or (not text and node.opening.standalone):
                spelling = source.spelling
            else:
                escaped = escape(text).replace("<", "\\<") if node.opening.standalone else escape(text)
                spelling = spell(node.opening.raw) + escaped + spell(node.closing.raw)
                if source.address:
                    self._names.target(source.text, _as_target(source.address))
            yield Words(" " * inside[:1].isspace())
            if text or node.opening.standalone:
                yield word(spelling)
                yield Words(" " * inside[-1:].isspace())
            others = list(flatten(child for child in node.children if not isinstance(child, Words)))
            yield from self._flat(others)


def _words(spelling: str) -> Words:
    text = re.sub(r"\\(?:\s|\Z)|\\(.)", r"\1", spelling)
    return Words(unwrap(text))


def _is_address(spelling: str) -> bool:
    return spelling[:1].isalnum() and not spelling.endswith("_")


def _may_open(before: str, spelling: str) -> bool:
    is_quoted = not before.isspace() and regex.match(r"""(?:\*+|`+)["'>\p{Pe}\p{Pi}\p{Pf}]""", spelling)
    joins = before == "-" and spelling[:1].isalnum()  # a hyphen may be part of a name
    return bool(regex.match(MAY_PRECEDE, before)) and not is_quoted and not joins


def _as_target(address: str) -> str:
    return f"`{' '.join(address[:-1].split())}`_" if address.endswith("_") else "".join(address.split())


def _as_first_words(text: str, is_title: bool) -> str:
    if _STARTS_A_BLOCK.match(text) or (_ENUMERATOR.match(text) and not is_title):
        return ("\\ " if text.startswith("\\") else "\\") + text
    return text


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)
