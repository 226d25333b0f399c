"""HTML. The page is cut into tags and text and never rebuilt, so even faulty markup stays as it was."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from html import escape, unescape
from itertools import groupby
from typing import NamedTuple

from zhuyi.documents.formats.prose import html_bilingual, maths
from zhuyi.documents.formats.prose.markdown import templates
from zhuyi.documents.formats.start_tags import (
    HTML_TAG,
    Attribute,
    direction_of,
    iter_attributes,
    with_attribute,
)
from zhuyi.documents.segments.draft import Draft, Writer, names_language
from zhuyi.documents.segments.pieces import Piece, concatenate, spell, splice
from zhuyi.documents.segments.spacing import count_lines, unwrap
from zhuyi.documents.segments.tokens import (
    Mark,
    Role,
    Token,
    Words,
    annotation,
    has_letters,
    has_role,
    text_of,
    word,
    write,
)
from zhuyi.text.encoding import decode

_SYNTAX = (
    rf"{HTML_TAG}|(?P<comment><!--(?:-?>|.*?(?:--!?>|\Z)))"
    r"|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?(?:php|=).*?(?:\?>|\Z)|<%.*?(?:%>|\Z)|<[!?][^>]*+>?"
)
_MARKUP = re.compile(
    rf"{_SYNTAX}|{templates.STATEMENT}|\{{[#/:][a-z][^{{}}]{{0,500}}\}}"  # and Svelte's {#if}
    rf"|(?P<variable>{templates.VARIABLE})|(?P<maths>{maths.OPENING})",
    re.DOTALL,
)
# A book is no template, so its {{ may be in one listing and its }} in the next.
_BOOK_MARKUP = re.compile(rf"{_SYNTAX}|(?P<variable>(?!))|(?P<maths>{maths.OPENING})", re.DOTALL)
_OPTION_TEXT = re.compile(r"[^<{]++(?=</?(?:option|optgroup|select)\b)", re.IGNORECASE)
_END_TAG = re.compile(r"\s*+</(\w+)\s*>")
_CHARSET = r"""(?:<meta\s[^>]{0,200}?charset|<\?xml\s[^>]{0,200}?encoding)\s*=\s*["']?([\w.:-]+)"""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_CODE = _names("code kbd samp var tt math m:math mml:math mjx-container")
_VERBATIM = _CODE | _names("pre listing")
_RAW_TEXT = _names("script style textarea xmp iframe noembed noframes")
_BLOCK = _RAW_TEXT | _names(
    """
    address area article aside audio base blockquote body button canvas caption center col colgroup
    datalist dd desc details dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1
    h2 h3 h4 h5 h6 head header hgroup hr html legend li link listing main menu meta nav noscript object ol
    optgroup option p pre search section select summary table tbody td template text tfoot th thead title
    tr ul video
    """
)
_PHRASING = _names(
    "a abbr b bdi bdo big cite del dfn em font i ins mark q s small span strike strong sub sup u"
)
_STANDALONE = _names("a label")
_READINGS = _names("rt rp rtc")
_RUBY = _READINGS | _names("ruby rb")
ELEMENTS = _VOID | _VERBATIM | _BLOCK | _PHRASING | _STANDALONE | _RUBY | _names("data time svg picture")

_MATHS_CLASSES = _names("katex MathJax")
# An icon font draws a picture in place of its name. Where the class alone leaves doubt, the text settles it.
_ICON_ELEMENT = re.compile(r"(?:\w+-)*icon")
_ICON_FONT = re.compile(
    r"(?<![\w-])(?:google-)?(?:material|google)-(?:icons?|symbols?)(?:-[a-z-]+)?(?![\w-])"
    r"|font(?:-family)?:[^;]{0,40}(?:icon|symbols|awesome)",
    re.IGNORECASE,
)
_ICON_CLASS = re.compile(
    r"(?<!has-)(?<!with-)(?<!no-)(?:icons?|iconfont|symbols?|ligature|\bfa[bslr]?)(?!\S)", re.I
)
_ICON_NAME = re.compile(r"\s*[a-z\d][a-z\d_-]*\s*</")

# The start tags that end an element whose end tag may be left out.
_ENDED_BY = {
    "p": _BLOCK - _RAW_TEXT - _names("audio button canvas noscript object option select template video"),
    "li": _names("li"),
    "dt": _names("dt dd"),
    "dd": _names("dt dd"),
    "td": _names("td th tr tbody tfoot"),
    "th": _names("td th tr tbody tfoot"),
    "tr": _names("tr tbody tfoot"),
    "option": _names("option optgroup"),
    "head": _names("body"),
    **dict.fromkeys(("rb", "rt", "rp"), _RUBY - {"ruby"}),
}
_PROSE_ATTRIBUTES = _names("alt title placeholder aria-label aria-description aria-placeholder")
_PROSE_META = _names(
    "description keywords og:title og:description og:image:alt twitter:title twitter:description"
)
_PAGE_NUMBERS = _names("pagebreak page-list doc-pagebreak doc-pagelist")  # of a book's printed edition

_KEPT = "kept as it is"  # names the marks inside an element that is not translated


class _Element(NamedTuple):
    name: str
    translate: bool  # as the `translate` attribute has it
    verbatim: bool  # inside code or an icon
    icon: bool = False
    ruby: str = ""  # "base" or "reading", inside a ruby


class HtmlReader:
    """Remembers the open elements, so that the scraps of HTML in a Markdown file read as one page."""

    def __init__(self, draft: Draft, *, bilingual: bool = False, in_book: bool = False) -> None:
        self._draft, self._bilingual = draft, bilingual
        self._markup = _BOOK_MARKUP if in_book else _MARKUP
        self._open = [_Element("", translate=True, verbatim=False)]
        self._open_names: Counter[str] = Counter()

    @property
    def translating(self) -> bool:
        return self._open[-1].translate and not self._open[-1].verbatim

    def read(self, markup: str, line: int = 1) -> Piece:
        prose = self._draft.prose(join_kept(list(self._tokens(markup, line))), line)
        if self._bilingual:
            is_xml = "http://www.w3.org/1999/xhtml" in markup
            return html_bilingual.with_source(prose, self._draft, escape_text, is_xml=is_xml)
        return prose.piece(escape_text)

    def _tokens(self, markup: str, line: int) -> Iterator[Token]:
        position = 0
        while position < len(markup):
            found, maths_end = self._next_markup(markup, position)
            if raw := markup[position : found.start() if found else None]:
                indent = raw[: len(raw) - len(raw.lstrip())]
                yield self.in_context(Words(unwrap(unescape(raw)), raw, line + count_lines(indent)))
                line += count_lines(raw)
            if found is None:
                return
            position = maths_end or found.end()
            name = (found["name"] or "").lower()
            mark = _formula(markup[found.start() : position]) if maths_end else self._mark(found, line)
            if name in _VOID and (end_tag := _END_TAG.match(markup, position)) and end_tag[1] == name:
                assert isinstance(mark, Mark)  # XML may write <img></img>, and the two can't be parted
                mark, position = replace(mark, raw=concatenate([mark.raw, end_tag[0]])), end_tag.end()
            yield self._with_its_value(mark, found) if name == "option" and not found["slash"] else mark
            if name in _RAW_TEXT and not found["slash"] and not found[0].endswith("/>"):
                end = re.compile(rf"</{name}[\s/>]|\Z", re.IGNORECASE).search(markup, position)
                position = end.start() if end else len(markup)
                yield Mark(Role.CUT, markup[found.end() : position])
            line += count_lines(markup[found.start() : position])

    def _next_markup(self, markup: str, position: int) -> tuple[re.Match[str] | None, int | None]:
        """If it opens a formula, with the end of that."""
        while (found := self._markup.search(markup, position)) and found["maths"]:
            if self.translating and (end := maths.end_of_maths(markup, found.start(), len(markup))):
                return found, end
            position = found.end()
        return found, None

    def _with_its_value(self, option: Token, tag: re.Match[str]) -> Token:
        """An option with no `value` sends its text to the server, which expects the source's."""
        found = _OPTION_TEXT.match(tag.string, tag.end())
        named = any(attribute.name.lower() == "value" for attribute in iter_attributes(tag[0]))
        if named or not found or not has_letters(found[0]) or not self.translating:
            return option
        value, draft = unwrap(unescape(found[0])).strip(), self._draft
        return Mark(
            Role.CUT,
            lambda: with_attribute(spell(option.raw or ""), "value", value) if draft.changed else tag[0],
        )

    def in_context(self, token: Token) -> Token:
        """`token`, or a mark to join to its neighbours where the page says not to translate."""
        element = self._open[-1]
        if has_role(token, Role.CUT):
            return token
        if not self.translating:
            return Mark(Role.WORD, token.raw or "", _KEPT, "" if element.icon else token.text)
        if element.ruby == "reading" and isinstance(token.raw, str):
            return annotation(token.raw)
        if element.ruby and isinstance(token, Words):  # white space there only lays the source out
            return Words(token.text.strip(), token.raw, token.line)
        return token

    def mark(self, markup: str, line: int) -> Token:
        found = _MARKUP.match(markup)
        return self._mark(found, line) if found and found[0] == markup else Mark(Role.SPOT, markup)

    def _mark(self, found: re.Match[str], line: int) -> Token:
        raw, name = found[0], (found["name"] or "").lower()
        if found["variable"]:
            return self.in_context(word(raw))
        if not name:
            return Mark(Role.SPOT, raw, pinned=True) if found["comment"] else Mark(Role.CUT, raw)
        piece: Piece = raw
        if found["slash"]:
            role, kept, element = Role.CLOSE, not self.translating, self._open[-1]
            self._close(name)
        else:
            attributes = {attribute.name.lower(): attribute for attribute in iter_attributes(raw)}
            element = self._enter(name, attributes, found)
            is_empty = name in _VOID or raw.endswith("/>")
            if not is_empty:
                self._open.append(element)
                self._open_names[name] += 1
            role, kept = Role.SPOT if is_empty else Role.OPEN, not self.translating
            if element.translate:
                piece = self._with_attributes_translated(raw, name, attributes, line)
        if name in _BLOCK:
            return Mark(Role.CUT, piece)
        if kept:
            return Mark(Role.WORD, piece, _KEPT)
        if element.ruby == "reading" or (element.ruby and name in _RUBY):
            return annotation(raw)
        standalone = name in _STANDALONE or "-" in name  # a custom element is a widget more often than not
        script = name if name in ("sup", "sub") else ""
        return Mark(Role.BREAK if name == "br" else role, piece, name, standalone=standalone, script=script)

    def _enter(self, name: str, attributes: dict[str, Attribute], tag: re.Match[str]) -> _Element:
        while True:
            nearby = (element.name for element in reversed(self._open[-20:]))
            parent = next((other for other in nearby if other not in _PHRASING | _CODE), "")
            if name not in _ENDED_BY.get(parent, ()):
                break
            self._close(parent)
        outer = self._open[-1]
        classes, style, *roles = (
            attributes[key].value if key in attributes else ""
            for key in ("class", "style", "role", "epub:type")
        )
        translate = outer.translate
        if "translate" in attributes:
            translate = attributes["translate"].value.lower() != "no"
        elif "notranslate" in classes.split():
            translate = False
        icon = outer.icon or _is_icon(name, classes, style, tag)
        if not _PAGE_NUMBERS.isdisjoint(" ".join(roles).split()):
            translate, icon = False, True  # like an icon, it is no word of its sentence
        verbatim = (
            outer.verbatim or icon or name in _VERBATIM or not _MATHS_CLASSES.isdisjoint(classes.split())
        )
        ruby = "reading" if outer.ruby and name in _READINGS else "base" if name == "ruby" else outer.ruby
        return _Element(name, translate, verbatim, icon, "" if name in _BLOCK else ruby)

    def _close(self, name: str) -> None:
        while self._open_names[name]:
            closed = self._open.pop().name
            self._open_names[closed] -= 1
            if closed == name:
                return

    def _with_attributes_translated(
        self, tag: str, name: str, attributes: dict[str, Attribute], line: int
    ) -> Piece:
        values = {key: attribute.value.lower() for key, attribute in attributes.items()}
        prose = set(_PROSE_ATTRIBUTES)
        if name == "meta" and {values.get("name"), values.get("property")} & _PROSE_META:
            prose.add("content")
        elif name == "input" and values.get("type") in ("button", "submit", "reset") and "name" not in values:
            prose.add("value")  # with a name, the value is sent to the server
        elif name in ("option", "optgroup", "track"):
            prose.add("label")
        edits = [
            (
                attribute.start,
                attribute.end,
                self._attribute(attribute, line + count_lines(tag[: attribute.start])),
            )
            for key, attribute in attributes.items()
            if key in prose and not re.search(r"\{%|<[?%]", attribute.spelling)
        ]
        piece = splice(tag, edits) if edits else tag
        if not self._bilingual and (name == "html" or "lang" in values or "xml:lang" in values):
            return lambda: self._with_language(spell(piece), name == "html", attributes)
        return piece

    def _attribute(self, attribute: Attribute, line: int) -> Piece:
        tokens = templates.template_tokens(attribute.unquoted, lambda text: unwrap(unescape(text)))
        prose, quote = self._draft.prose(tokens, line), attribute.quote

        def escape_value(text: str) -> str:
            return templates.escape_templates(attribute.escape(text))

        source = write(prose.tokens, escape_value) + html_bilingual.SEPARATOR if self._bilingual else ""
        return lambda: (
            quote + source + write(prose.tokens, escape_value) + quote
            if prose.changed
            else attribute.spelling
        )

    def _with_language(self, tag: str, is_root: bool, attributes: dict[str, Attribute]) -> str:
        source, target = self._draft.translator.source, self._draft.translator.target
        if not self._draft.changed or target is None:
            return tag
        for key in ("lang", "xml:lang"):
            old = attributes[key].value if key in attributes else ""
            if names_language(old, source) or (is_root and "{" not in old and (old or key == "lang")):
                tag = with_attribute(tag, key, self._draft.language_tag(old))
        direction = direction_of(target)
        old_direction = attributes["dir"].value.lower() if "dir" in attributes else "ltr"
        if is_root and old_direction in ("ltr", "rtl") and old_direction != direction:
            tag = with_attribute(tag, "dir", direction)
        return tag


def _is_icon(name: str, classes: str, style: str, tag: re.Match[str]) -> bool:
    if _ICON_ELEMENT.fullmatch(name):
        return True
    is_leaf = bool(_ICON_NAME.match(tag.string, tag.end()))
    if _ICON_FONT.search(f"{classes} {style}"):
        return is_leaf or name in ("i", "span")
    return is_leaf and name in ("i", "span") and bool(_ICON_CLASS.search(classes))


def _formula(raw: str) -> Mark:
    """One that runs from a paragraph into the next can't move."""
    spans_blocks = re.search(r"</?(?:p|div)\b", raw, re.IGNORECASE)
    return Mark(Role.CUT, raw) if spans_blocks else word(raw, " ".join(unescape(raw).split()))


def join_kept(tokens: list[Token]) -> Iterator[Token]:
    """Make one word of each element that is not to be translated, tags and all."""
    for kept, group in groupby(tokens, lambda token: isinstance(token, Mark) and token.name == _KEPT):
        if kept:
            parts = list(group)
            text = text_of(parts).strip()
            yield Mark(
                Role.WORD if text else Role.SPOT, concatenate(part.raw or "" for part in parts), text=text
            )
        else:
            yield from group


def escape_text(text: str) -> str:
    return templates.escape_templates(escape(text, quote=False))


def read(data: bytes, draft: Draft) -> Writer:
    return read_page(data, draft, draft.name)


def read_page(data: bytes, draft: Draft, name: str, *, in_book: bool = False) -> Writer:
    declared = re.search(_CHARSET.encode(), data, re.IGNORECASE)
    label = declared[1].decode() if declared else "utf-8"
    source = decode(data, name=name, encoding=draft.encoding, declared=label)
    page = HtmlReader(draft, bilingual=draft.layout.bilingual, in_book=in_book).read(source.text)

    def with_charset() -> str:
        markup, count = re.subn(
            _CHARSET,
            lambda found: found[0].removesuffix(found[1]) + draft.charset_label(found[1]),
            spell(page),
            flags=re.IGNORECASE,
        )
        if count or in_book or not draft.changed or source.bom or markup.isascii():
            return markup
        # Without a declaration, a browser would read the translation as Windows-1252.
        for start in (r"<head(?:\s[^<>]*)?>", r"<html(?:\s[^<>]*)?>", r"<!doctype html[^<>]*>"):
            if found := re.search(start, markup, re.IGNORECASE):
                return f'{markup[: found.end()]}<meta charset="utf-8"/>{markup[found.end() :]}'
        return markup

    return draft.writer(source, with_charset, label)
