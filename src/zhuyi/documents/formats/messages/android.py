"""Android's string resources: strings, plurals and arrays."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from zhuyi.documents.formats.messages import escapes
from zhuyi.documents.formats.messages.entries import Key, Message, leave, translation
from zhuyi.documents.formats.messages.grammar.dialects import Syntax, with_printf
from zhuyi.documents.formats.messages.grammar.plurals import Form, plural_edits
from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml
from zhuyi.documents.segments.draft import Draft, NoDocument, Writer
from zhuyi.documents.segments.pieces import Edit, Piece, spell
from zhuyi.documents.segments.spacing import WHITESPACE
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, word
from zhuyi.parsers.xml import Element, line_of, local_name

_SYNTAX = Syntax(positional=True, placeholders=r"\^[1-9]")  # ^1 is for TextUtils.expandTemplate
_TOOLS_LOCALE = "{http://schemas.android.com/tools}locale"
_NO_STRING = re.compile(r"\s*(?:[@?]\S+|#[\da-fA-F]+|true|false|[-\d.]+(?:[ds]i?p|p[xt]|mm|in)?)\s*")
_STORED_VALUES = re.compile(r".*(?:_values|_keys|Values|Keys)")  # what a list preference saves
_RAW_PART = re.compile(rf'(?s)(?P<quote>")|(?P<space>[{WHITESPACE}]+)|(?:\\.?|[^"\\{WHITESPACE}])+')
_HTML_TAG = re.compile(r'<\w+(?:\s+[\w-]+=\\?"[^"<>]*")+\s*/?>')
_BLOCKS = {"li", "ul", "ol", "p", "div", "br"}


def read(data: bytes, draft: Draft) -> Writer:
    if not re.search(rb"<resources[\s>/]", data.replace(b"\0", b"")):
        raise _no_resources(draft)
    file = XmlSource(data, name=draft.name, encoding=draft.encoding)
    resources = [element for element in file.root if _holds_strings(element)]
    if file.root.tag != "resources" or (not resources and file.root.find("*") is not None):
        raise _no_resources(draft)
    if PurePath(draft.name).name.startswith("donottranslate"):
        raise NoDocument(f"{draft.name} is marked by its name as not to be translated. Rename it if it is.")
    resources = [each for each in resources if _is_translatable(each) and _is_translatable(file.root)]
    draft.settle_direction(list(map(_text_of, resources)))
    edits = [edit for element in resources for edit in _resource(element, file, draft)]
    if old := file.root.get(_TOOLS_LOCALE):
        tag, span = file.start_tag(file.root), file.spans[file.root]
        relabel = partial(re.sub, rf"(:locale\s*=\s*.){re.escape(old)}", string=tag)
        edits.append((span.start, span.content_start, lambda: relabel(rf"\g<1>{draft.language_tag(old)}")))
    return file.writer(draft, edits)


def _no_resources(draft: Draft) -> NoDocument:
    return NoDocument(
        f"{draft.name} has no Android strings, and other XML can't be translated. Export its text as .xlf, "
        ".po or .html. If it is in a format such as .resx, .ts or .xlf, give it that extension."
    )


def _holds_strings(element: Element) -> bool:
    kind = element.get("type") if element.tag == "item" else element.tag
    return kind in ("string", "plurals", "string-array", "array")


def _is_translatable(element: Element) -> bool:
    return "false" not in (element.get("translatable"), element.get("translate"))


def _text_of(element: Element) -> str:
    return str(element.xpath("string()"))


def _resource(element: Element, file: XmlSource, draft: Draft) -> Iterator[Edit]:
    name, items = element.get("name", ""), element.findall("item")
    key = (name, element.get("product", "")) if element.get("product") else (name,)
    if element.tag == "plurals":
        # Every form is given the count, so a % is special even in one that doesn't show it.
        syntax = with_printf(_text_of(element), _SYNTAX)

        def form(item: Element, label: str) -> Piece:
            tag = with_attribute(file.start_tag(item), "quantity", label)
            return _string((*key, label), item, file, draft, syntax, tag)

        forms = [
            Form(item.get("quantity", ""), _text_of(item), *_whole(file, item), partial(form, item))
            for item in items
        ]
        yield from plural_edits(file.text, forms, draft)
    elif element.tag in ("string", "item"):
        yield *_whole(file, element), _string(key, element, file, draft)
    elif not _STORED_VALUES.fullmatch(name):
        for index, item in enumerate(items):
            yield *_whole(file, item), _string((*key, str(index)), item, file, draft)
    elif any(not _NO_STRING.fullmatch(_text_of(item)) for item in items):
        leave(key, "by its name, it holds values that the program stores", draft, line_of(element))


def _whole(file: XmlSource, element: Element) -> tuple[int, int]:
    return file.spans[element].start, file.spans[element].end


def _string(
    key: Key, element: Element, file: XmlSource, draft: Draft, syntax: Syntax | None = None, tag: str = ""
) -> Piece:
    tag, raw, end_tag = tag or file.start_tag(element), file.content(element), file.end_tag(element)
    if not _is_translatable(element) or _NO_STRING.fullmatch(_text_of(element)):
        return tag + raw + end_tag
    syntax = syntax or with_printf(_text_of(element), _SYNTAX)
    reader = _Reader(file)
    tokens = list(reader.tokens(element))
    if any(isinstance(token, Mark) and token.pinned for token in tokens):
        syntax = replace(syntax, positional=False)  # a directive inside <xliff:g> can't be given a number
    is_cdata = "<![CDATA[" in raw and not len(element)
    since = len(draft.passages)
    piece = translation(
        Message(key, tokens, line_of(element), syntax),
        draft,
        reader.escape if is_cdata else reader.escape_in_xml,
    )
    head, tail = raw[: len(raw) - len(raw.lstrip(WHITESPACE))], raw[len(raw.rstrip(WHITESPACE)) :]

    def write() -> str:
        text = re.sub(r"\A | \Z", r"\\u0020", spell(piece))
        text = re.sub(r"\A((?:<[^<>]*>)*)([@?])", r"\1\\\2", text)  # else it would be a reference
        # aapt takes any two per cent signs for directives that lack their numbers.
        is_ambiguous = not syntax.printf and text.count("%") > 1 and element.tag == "string"
        if is_cdata:
            text = "<![CDATA[" + text.replace("]]>", "]]]]><![CDATA[>") + "]]>"
        start_tag = with_attribute(tag, "formatted", "false") if is_ambiguous else tag
        return start_tag + head + text + tail + end_tag

    return draft.unless_untouched(tag + raw + end_tag, write, since=since)


class _Reader:
    """Reads a string as aapt does: outside double quotes, white space is closed up and trimmed."""

    def __init__(self, file: XmlSource) -> None:
        self._file, self._is_quoted = file, False
        self._has_bare_quotes = False  # round an attribute's value, in HTML that is written as text

    def escape(self, text: str) -> str:
        text = escapes.escape(text, quoted="'\"", numbered=rf"{escapes.UNSEEN}|(?<= ) ")
        return _HTML_TAG.sub(lambda tag: tag[0].replace('\\"', '"'), text) if self._has_bare_quotes else text

    def escape_in_xml(self, text: str) -> str:
        return escape_xml(self.escape(text))

    def tokens(self, element: Element, is_outermost: bool = True) -> Iterator[Token]:
        texts = [element.text or "", *(child.tail or "" for child in element)]
        if is_outermost:
            texts[0] = texts[0].lstrip(WHITESPACE)
            texts[-1] = re.sub(rf"(?<![\\{WHITESPACE}])[{WHITESPACE}]+\Z", "", texts[-1])
        yield self._words(texts[0])
        for child, tail in zip(element, texts[1:], strict=True):
            yield from self._child(child)
            yield self._words(tail)

    def _child(self, child: Element) -> Iterator[Token]:
        file, name = self._file, local_name(child)
        if not name:
            yield Mark(Role.SPOT, str(child))  # a comment
        elif name == "g":  # <xliff:g> marks what must not be translated
            text = _text_of(child)
            yield word(file.whole(child), text, pinned=bool(re.search(r"%(?!\d+\$)[\d.,]*[a-z]", text)))
        elif not file.end_tag(child):
            yield Mark(Role.CUT if name in _BLOCKS else Role.SPOT, file.whole(child))
        else:
            yield Mark(Role.CUT if name in _BLOCKS else Role.OPEN, file.start_tag(child), name)
            yield from self.tokens(child, is_outermost=False)
            yield Mark(Role.CUT if name in _BLOCKS else Role.CLOSE, file.end_tag(child), name)

    def _words(self, raw: str) -> Words:
        quoted = _HTML_TAG.sub(lambda tag: re.sub(r'(?<!\\)"', r'\\"', tag[0]), raw)
        self._has_bare_quotes |= quoted != raw
        parts = []
        for found in _RAW_PART.finditer(quoted):
            if found["quote"]:
                self._is_quoted = not self._is_quoted
            else:
                parts.append(" " if found["space"] and not self._is_quoted else escapes.unescape(found[0]))
        return Words("".join(parts))
