"""XML parsing that expands no entities and fetches nothing.

lxml is handed UTF-8. Left to decode a file itself it would follow the declaration to the letter, and so lose
the “ ” of cp1252 declared as ISO-8859-1, and refuse or garble a file since saved in another encoding.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from lxml import etree

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import peek
from zhuyi.support import limits
from zhuyi.text.encoding import Decoded, TextReader, decode

Element = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
DECLARATION = r"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)"""

_SAFE: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False, "huge_tree": False}
_TOO_DEEP = etree.XPath("/*" * (limits.MAX_DEPTH + 1))


def parse_xml(data: bytes | str, *, name: str, encoding: str | None = None) -> Element:
    """The root element. Comments, CDATA and white space are kept, and elements know their `sourceline`."""
    text = data if isinstance(data, str) else decode_xml(data, name=name, encoding=encoding).text
    parser = etree.XMLParser(encoding="utf-8", strip_cdata=False, **_SAFE)
    with _reporting_faults(name):
        return _checked(etree.fromstring(text.lstrip("\ufeff \t\r\n").encode(), parser), name)


def decode_xml(data: bytes, *, name: str, encoding: str | None = None) -> Decoded:
    return decode(data, name=name, encoding=encoding, declared=_declared_encoding(data))


def iter_elements(stream: BinaryIO, tag: str, *, name: str, encoding: str | None = None) -> Iterator[Element]:
    """Yield each `tag` element, in any namespace, of a seekable file too large to hold; then forget it."""
    reader = TextReader(stream, name, encoding, _declared_encoding(peek(stream, 1000)))
    parser: Any = etree.XMLPullParser(tag="{*}" + tag, encoding="utf-8", **_SAFE)
    held = 0  # characters since the last such element
    with _reporting_faults(name):
        for number, text in enumerate(reader):
            parser.feed((text if number else text.lstrip()).encode())
            held += len(text)
            for _, element in parser.read_events():
                yield _checked(element, name)
                element.clear()
                held = 0
                for node in (element, *element.iterancestors()):
                    while node.getprevious() is not None and node.getparent() is not None:
                        del node.getparent()[0]
            if held > limits.MAX_LINE_CHARACTERS:
                raise ZhuyiError(
                    f"{name} goes on for more than {limits.MAX_LINE_CHARACTERS:,} characters with no "
                    f"</{tag}>, the limit for one unit. Check the file, or break the unit up."
                )
        parser.close()


def _declared_encoding(start: bytes) -> str:
    declared = re.match(DECLARATION.encode(), start)
    return declared[1].decode() if declared else ""


def line_of(element: Element) -> int:
    return cast(int, element.sourceline or 0)


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _checked(element: Element, name: str) -> Element:
    for deep in cast("list[Element]", _TOO_DEEP(element)):
        limits.check_depth(limits.MAX_DEPTH + 1, name, line_of(deep))
    # Declaring one is enough: libxml2 would expand it inside attributes whatever the parser's settings.
    dtd: Any = element.getroottree().docinfo.internalDTD
    entities: list[Any] = [*(dtd.iterentities() if dtd is not None else ()), *element.iter(etree.Entity)]
    for entity in entities:
        place = f"{name}, line {entity.sourceline}" if hasattr(entity, "sourceline") else name
        raise ZhuyiError(
            f"{place}: uses the XML entity &{entity.name};, and entities are never expanded. "
            "Replace it with the text it stands for."
        )
    return element


@contextmanager
def _reporting_faults(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in str(error):
            limits.check_depth(limits.MAX_DEPTH + 1, name, error.lineno)
        cause = re.sub(r", line \d+, column \d+$", "", str(error.msg)).strip().rstrip(".")
        fault = f"{name}, line {error.lineno or 1}: not well-formed XML ({cause})"
        raise ZhuyiError(f"{fault}. Mend it, or export the file again.") from error
