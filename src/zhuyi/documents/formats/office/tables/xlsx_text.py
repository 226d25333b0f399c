"""Excel's ways of writing text: plain and rich strings, and the codes of a page's header."""

import html
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from zhuyi.documents.formats.office.labels import Label, label
from zhuyi.documents.formats.office.runs import Item, Paragraph, Text, items_of
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml, prefix_of
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.pieces import spell
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words
from zhuyi.parsers.xml import Element, local_name

_ESCAPE = re.compile("_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_INVISIBLE_PROPERTIES = {"charset", "family", "scheme"}
_HEADER_CODE = re.compile(r'(&(?:"[^"]*"|[0-9]+|K[0-9A-Fa-f+-]{6}|P[+-][0-9]+|[^&])|\n)|((?:&&|[^&\n])+|&)')


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def escape(text: str, *, in_attribute: bool = False) -> str:
    """Excel writes what XML can't hold as _x000D_, so text that looks like that is escaped too."""
    controls = "\x00-\x1f" if in_attribute else "\x00-\x08\x0b-\x1f"
    return re.sub(f"_(?=x[0-9A-Fa-f]{{4}}_)|[{controls}]", lambda found: f"_x{ord(found[0]):04X}_", text)


def text_in(string: Element) -> str:
    """Without the readings that Japanese text may have."""
    texts = (*string.iterfind("{*}t"), *string.iterfind("{*}r/{*}t"))
    return "".join(unescape(text.text or "") for text in texts)


def plain(prefix: str, text: str) -> str:
    return f'<{prefix}t xml:space="preserve">{escape_xml(escape(text))}</{prefix}t>'


def _run(prefix: str, text: str, properties: str) -> str:
    return f"<{prefix}r>{properties}{plain(prefix, text)}</{prefix}r>"


class String(NamedTuple):
    """A translated string. Its readings go, as they spell the source's words."""

    text: Label
    content: Label  # of its element


def read_string(draft: Draft, source: XmlSource, string: Element, place: str, author: str = "") -> String:
    prefix, since = prefix_of(string), len(draft.passages)
    if string.find("{*}r") is None and not author:
        text = label(draft, text_in(string), 0, place)
        content = draft.unless_untouched(source.content(string), lambda: plain(prefix, text()), since=since)
        return String(text, partial(spell, content))
    run = partial(_run, prefix)
    paragraph = Paragraph(draft, _items(source, string, author), 0, place)
    content = draft.unless_untouched(source.content(string), partial(paragraph.write, run), since=since)

    def text_of_mark(mark: Mark) -> str:
        return unescape(html.unescape(re.sub(r"(?s)^.*preserve\">|</.*", "", spell(mark.raw))))

    return String(partial(paragraph.write, lambda text, _: text, text_of_mark), partial(spell, content))


def _items(source: XmlSource, string: Element, author: str) -> Iterator[Item]:
    run = partial(_run, prefix_of(string))
    signature = f"{author}:" if author else ""  # which Excel puts at the start of a comment
    for child in (*string.iterfind("{*}t"), *string.iterfind("{*}r")):
        text = unescape((child.text if local_name(child) == "t" else child.findtext("{*}t")) or "")
        found = child.find("{*}rPr")
        properties = "" if found is None else source.whole(found)
        shown = (each for each in child.iterfind("{*}rPr/*") if local_name(each) not in _INVISIBLE_PROPERTIES)
        if signature and text.startswith(signature):
            yield Mark(Role.CUT, run(signature, properties))
        yield from items_of(
            Text(text.removeprefix(signature), "".join(map(source.whole, shown)), properties), run
        )
        signature = ""


def read_header(draft: Draft, codes: str, place: str) -> Label:
    """Such as `&LConfidential&RPage &P of &N`."""
    prose = draft.prose(_header_tokens(unescape(codes)), 0, place)

    def write() -> str:
        text = ""
        for token in prose.tokens:
            if isinstance(token, Mark):
                text += spell(token.raw)
                continue
            # A figure would run on into a font's size, or be added to the page's number.
            runs_on = re.search(r"&[0-9]+\0[0-9]|&P\0[+-][0-9]", f"{text[-6:]}\0{token.text[:2]}")
            text += " " * bool(runs_on) + token.text.replace("&", "&&")
        return escape(text) if prose.changed else codes

    return write


def _header_tokens(codes: str) -> Iterator[Token]:
    for code, text in _HEADER_CODE.findall(codes):
        if text:
            yield Words(text.replace("&&", "&"))
        elif code in ("&L", "&C", "&R", "\n"):
            yield Mark(Role.CUT, code)
        elif code[1] in "PNDTFAZ":
            yield Mark(Role.WORD, code, text=code)
        else:
            yield Mark(Role.SPOT, code, pinned=True)
