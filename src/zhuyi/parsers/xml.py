"""XML parsing that expands no entities and fetches nothing.

lxml is handed UTF-8. Left to decode a file itself it would follow the declaration to the letter, and so lose
the “ ” of cp1252 declared as ISO-8859-1, and refuse or garble a file since saved in another encoding.
"""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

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
    limits.check_file_size(len(data), name)
    text = data if isinstance(data, str) else decode_xml(data, name=name, encoding=encoding).text
    parser = etree.XMLParser(encoding="utf-8", strip_cdata=False, **_SAFE)
    try:
        root = etree.fromstring(text.lstrip("\ufeff \t\r\n").encode(), parser)
    except etree.XMLSyntaxError as error:
        raise _malformed(error, name) from error
    _refuse_declared_entities(root, name)
    _check(root, name)
    return root


def decode_xml(data: bytes, *, name: str, encoding: str | None = None) -> Decoded:
    return decode(data, name=name, encoding=encoding, declared=_declared_encoding(data))


def iter_elements(stream: BinaryIO, tag: str, *, name: str, encoding: str | None = None) -> Iterator[Element]:
    """Yield each `tag` element, in any namespace, of a seekable file too large to hold; then forget it."""
    reader = TextReader(stream, name, encoding, _declared_encoding(peek(stream, 1000)))
    parser: Any = etree.XMLPullParser(tag="{*}" + tag, encoding="utf-8", **_SAFE)
    checked = False
    try:
        for number, text in enumerate(reader):
            parser.feed((text if number else text.lstrip()).encode())
            for _, element in parser.read_events():
                if not checked:
                    _refuse_declared_entities(element, name)
                    checked = True
                _check(element, name)
                yield element
                element.clear()
                while element.getprevious() is not None and element.getparent() is not None:
                    del element.getparent()[0]
        parser.close()
    except etree.XMLSyntaxError as error:
        raise _malformed(error, name) from error


def _declared_encoding(start: bytes) -> str:
    declared = re.match(DECLARATION.encode(), start)
    return declared[1].decode() if declared else ""


def line_of(element: Element) -> int:
    line: Any = element.sourceline
    return int(line or 0)


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _refuse_declared_entities(element: Element, name: str) -> None:
    # libxml2 would expand them inside attributes whatever the parser's settings.
    dtd: Any = element.getroottree().docinfo.internalDTD
    for entity in dtd.iterentities() if dtd is not None else ():
        raise _entity_error(name, entity.name)


def _check(element: Element, name: str) -> None:
    too_deep: Any = _TOO_DEEP(element)
    if too_deep:
        limits.check_depth(limits.MAX_DEPTH + 1, name, too_deep[0].sourceline)
    for entity in element.iter(etree.Entity):
        raise _entity_error(f"{name}, line {entity.sourceline}", str(entity.text).strip("&;"))


def _entity_error(place: str, entity: str) -> ZhuyiError:
    return ZhuyiError(
        f"{place}: uses the XML entity &{entity};, and entities are never expanded. "
        "Replace it with the text it stands for."
    )


def _malformed(error: etree.XMLSyntaxError, name: str) -> ZhuyiError:
    if "Excessive depth" in str(error):
        limits.check_depth(limits.MAX_DEPTH + 1, name, error.lineno)
    cause = re.sub(r", line \d+, column \d+$", "", str(error.msg)).strip().rstrip(".")
    return ZhuyiError(
        f"{name}, line {error.lineno or 1}: not well-formed XML ({cause}). Mend it, or export the file again."
    )
