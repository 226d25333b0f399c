"""Texts with tags in them. Only the prose changes, and each tag stays with its words."""

import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import unescape

import regex

from zhuyi.documents import DocumentTranslator, FileWarning
from zhuyi.documents.files import html_with_warnings
from zhuyi.documents.formats.xml_source import escape_xml
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import Piece, concatenate, spell
from zhuyi.documents.segments.spacing import joint
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, word
from zhuyi.support import limits

Marked = tuple[str, list[FileWarning]]

# Good enough to find a sample of the prose, and used for nothing else.
_ANY_MARKUP = regex.compile(
    r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!\[CDATA\[|<[^<>]*>", regex.DOTALL | regex.IGNORECASE
)
_HTML_START = regex.compile(
    r"<(?P<name>[a-z][^\s/<>]*+)"
    # A link that is one hashtag, mention or address, which a social network cuts up with spans.
    r"(?P<label>(?<=<a)(?=[^<>]*+>(?:<span[^<>]*+>)*+(?:[#＃@]|https?://)(?:[^\s<]++|</?span[^<>]*+>)*+</a>))?",
    regex.IGNORECASE,
)
_KEEP = f" translate=no data-{secrets.token_hex(4)}=1"  # no page holds it, so it can be taken out again
_XML = re.compile(
    r"<(?P<slash>/?)(?P<name>(?:[^\W\d]|:)[\w:.-]*+)"
    r"""(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>"""
    r"|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|(?P<comment><!--.*?(?:-->|\Z))|<\?.*?(?:\?>|\Z)|<![^<>]*+>?"
    r"|(?P<entity>&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.-]*+;)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_WRAP = regex.compile(r"(?<=[^\s.!?:。！？：])[ \t]*+\r?\n[ \t]*+(?=\S)")
_CASED = regex.compile(r"\p{Cased}")


@dataclass(frozen=True)
class Tags:
    """What a client says of its markup. All but `ignored` is for XML, whose names have no fixed meaning."""

    is_html: bool
    ignored: frozenset[str] = frozenset()  # whose content is kept
    splitting: frozenset[str] = frozenset()  # which always end a sentence
    non_splitting: frozenset[str] = frozenset()  # which never do
    finds_outline: bool = True  # any other does, unless there are words beside it


HTML = Tags(is_html=True)


def without_markup(text: str) -> str:
    return unescape(_ANY_MARKUP.sub(" ", text))


def unwrapped(text: str) -> str:
    """Without the line ends that fall inside a sentence."""
    return _WRAP.sub(lambda gap: joint(text[gap.start() - 1], text[gap.end()]), text)


def translate_markup(translator: DocumentTranslator, texts: Sequence[str], tags: Tags) -> list[Marked]:
    if tags.is_html:
        return [_translate_html(translator, text, {name.lower() for name in tags.ignored}) for text in texts]
    draft = Draft("The XML", translator)
    pages = []
    with limits.counting(draft.name, "Translate it in parts."):
        for index, text in enumerate(texts):
            limits.spend_on_source(text)
            tokens = _XmlReader(draft, text, str(index), tags).tokens()
            pages.append(draft.prose(tokens, 1, str(index)).piece(escape_xml))
    draft.translate(None)
    results: list[Marked] = [(spell(page), []) for page in pages]
    for warning in draft.warnings:
        results[int(warning.part)][1].append(warning)
    return results


def _translate_html(translator: DocumentTranslator, text: str, ignored: set[str]) -> Marked:
    def marked(tag: regex.Match[str]) -> str:
        return tag[0] + _KEEP * (tag["label"] is not None or tag["name"].lower() in ignored)

    page, warnings = html_with_warnings(translator, _HTML_START.sub(marked, text))
    return page.replace(_KEEP, ""), warnings


class _XmlReader:
    """Clients send fragments, often faulty, so the text is cut at its tags and never parsed or rebuilt."""

    def __init__(self, draft: Draft, text: str, part: str, tags: Tags) -> None:
        self._draft, self._text, self._part, self._tags = draft, text, part, tags
        self._found = list(_XML.finditer(text))
        # Elements go by the index of their start tag, and the whole text by -1.
        self._ends: dict[int, int] = {}
        self._parents: dict[int, int] = {}
        self._with_words: set[int] = set()
        self._pair_tags()

    def _pair_tags(self) -> None:
        unclosed, position = [-1], 0
        for index, found in enumerate(self._found):
            if self._text[position : found.start()].strip():
                self._with_words.add(unclosed[-1])
            position = found.end()
            self._parents[index] = unclosed[-1]
            if found["slash"]:
                names = [self._found[start]["name"] for start in unclosed[1:]]
                if found["name"] in names:
                    depth = len(names) - names[::-1].index(found["name"])
                    self._ends[unclosed[depth]] = index
                    del unclosed[depth:]
            elif found["name"] and found[0].endswith("/>"):
                self._ends[index] = index
            elif found["name"]:
                limits.check_depth(len(unclosed), self._draft.name)
                unclosed.append(index)
        if self._text[position:].strip():
            self._with_words.add(unclosed[-1])

    def tokens(self) -> Iterator[Token]:
        position = 0
        in_sentence: set[int] = set()
        cuts: set[int | None] = set()
        for index, found in enumerate(self._found):
            if found.start() < position:  # inside an ignored element
                continue
            yield from self._words(position, found.start())
            position, name, end = found.end(), found["name"], self._ends.get(index)
            if not name:
                yield self._other(found)
            elif found["slash"]:
                yield Mark(Role.CUT if index in cuts else Role.CLOSE, found[0], name)
            elif name in self._tags.ignored and end is not None:
                position = self._found[end].end()
                yield self._ignored(found.start(), position)
            elif self._splits(name, self._parents[index], in_sentence):
                cuts.add(end)
                yield Mark(Role.CUT, found[0])
            else:
                in_sentence.add(index)
                yield Mark(Role.SPOT if end == index else Role.OPEN, found[0], name)
        yield from self._words(position, len(self._text))

    def _splits(self, name: str, parent: int, in_sentence: set[int]) -> bool:
        if name in self._tags.splitting or name in self._tags.non_splitting:
            return name in self._tags.splitting
        return self._tags.finds_outline and parent not in self._with_words and parent not in in_sentence

    def _words(self, start: int, end: int) -> Iterator[Words]:
        if raw := self._text[start:end]:
            yield Words(_REFERENCE.sub(lambda found: unescape(found[0]), raw), raw)

    def _ignored(self, start: int, end: int) -> Mark:
        """An empty one stands for a variable; or, where it touches a word, for a tag such as <b>."""
        raw = self._text[start:end]
        text = without_markup(raw).strip()
        if not text and _CASED.search(self._text[start - 1 : start] + self._text[end : end + 1]):
            return Mark(Role.SPOT, raw, pinned=True)
        return word(raw, text)

    def _other(self, found: re.Match[str]) -> Mark:
        if found["entity"]:
            return word(found[0])
        if not found["data"]:
            return Mark(Role.SPOT, found[0], pinned=True) if found["comment"] else Mark(Role.CUT, found[0])
        prose = self._draft.prose([Words(found["data"], found["data"])], 1, self._part)
        content: Piece = prose.piece(lambda text: text.replace("]]>", "]]]]><![CDATA[>"))
        closing = self._text[found.end("data") : found.end()]
        return Mark(Role.CUT, concatenate(["<![CDATA[", content, closing]))
