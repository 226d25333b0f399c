"""EPUB 2 and 3: a zip of XHTML chapters, with a package file that lists them and gives the title."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from urllib.parse import unquote

from zhuyi.documents.formats.prose.html import HtmlReader, read_page
from zhuyi.documents.formats.prose.html_bilingual import SEPARATOR
from zhuyi.documents.formats.start_tags import direction_of, with_attribute, without_attributes
from zhuyi.documents.formats.xml_source import XmlSource, escape_xml
from zhuyi.documents.segments.draft import Draft, Writer, names_language
from zhuyi.documents.segments.pieces import Edit, spell
from zhuyi.documents.segments.spacing import unwrap
from zhuyi.documents.segments.tokens import Words, text_of
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import ZipArchive, is_zip
from zhuyi.parsers.xml import XML_LANG, Element, line_of, local_name, parse_xml
from zhuyi.support import limits

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
# These only scramble a font, so that it can't be copied out of the book.
_FONT_OBFUSCATION = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")
_CHAPTERS = ("application/xhtml+xml", "text/html", "text/x-oeb1-document")
_NCX = "application/x-dtbncx+xml"
_STARTS_WITH_A_TAG = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*+(?:<|\Z)")
_VERTICAL = re.compile(rb"(writing-mode\s*:\s*)(?:vertical|tb)-rl")


def read(data: bytes, draft: Draft) -> Writer:
    members = _unpack(data, draft.name)
    book = _Book(members, draft)
    container = parse_xml(members[_CONTAINER], name=f"{_CONTAINER} in {draft.name}")
    paths = [entry.get("full-path", "") for entry in container.iter("{*}rootfile")]
    packages = [
        name for name in map(partial(book.find, ""), paths) if name.lower().endswith((".opf", ".xml"))
    ]
    if not packages:
        raise ZhuyiError(
            f"{draft.name} has lost its package file, which lists the chapters. Get a fresh copy."
        )
    for name in packages:
        book.read_package(name)

    def write() -> bytes:
        if not draft.changed:
            return data
        package = BytesIO()
        with zipfile.ZipFile(package, "w") as output:
            # A reader knows the format by this file, which must come first and uncompressed.
            output.writestr(zipfile.ZipInfo("mimetype"), "application/epub+zip")
            for name in members:
                if name != "mimetype":
                    output.writestr(zipfile.ZipInfo(name), book.written(name), zipfile.ZIP_DEFLATED)
        draft.output_encoding = ""
        return package.getvalue()

    return write


def _unpack(data: bytes, name: str) -> dict[str, bytes]:
    archive = ZipArchive(data, name=name) if is_zip(data) else None
    if archive is None or _CONTAINER not in archive.names:
        raise ZhuyiError(
            f"{name} is not an EPUB book, which is a zip file with {_CONTAINER} in it. "
            "Check that this is the right file, or convert it to EPUB."
        )
    if _ENCRYPTION in archive.names:
        listing = parse_xml(archive.read(_ENCRYPTION), name=f"{_ENCRYPTION} in {name}")
        methods = listing.iterfind(".//{*}EncryptedData/{*}EncryptionMethod")
        if any(method.get("Algorithm") not in _FONT_OBFUSCATION for method in methods):
            raise _locked(name)
    return {_in_utf8(member): archive.read(member) for member in archive.names}


def _in_utf8(member: str) -> str:
    """A book's file names are UTF-8, but many zip programs don't say so."""
    with suppress(UnicodeError):
        return member.encode("cp437").decode()
    return member


def _locked(name: str) -> ZhuyiError:
    return ZhuyiError(f"{name} is locked with DRM, so its text can't be read. Get a copy without DRM.")


class _Book:
    def __init__(self, members: dict[str, bytes], draft: Draft) -> None:
        self._members, self._draft = members, draft
        self._by_folded_name = {name.casefold(): name for name in members}
        self._writers: dict[str, Writer] = {}

    def find(self, folder: str, href: str) -> str:
        """The member that a link names; empty if there is none."""
        for spelling in (unquote(href), href):
            path = posixpath.normpath(posixpath.join(folder, spelling)).lstrip("/")
            if found := path if path in self._members else self._by_folded_name.get(path.casefold()):
                return found
        return ""

    def written(self, name: str) -> bytes:
        content = self._writers[name]() if name in self._writers else self._members[name]
        if name.lower().endswith(".css") and self._turns_horizontal():
            return _VERTICAL.sub(rb"\1horizontal-tb", content)
        return content

    def _turns_horizontal(self) -> bool:
        """Chinese and Japanese may be set in columns, in which English would lie on its side."""
        target = self._draft.translator.target
        return target is not None and target.code not in ("zh", "ja", "ko", "yue")

    def read_package(self, name: str) -> None:
        draft = self._draft
        package = self._read_xml(name)
        spine = {entry.get("idref") for entry in package.root.iter("{*}itemref")}
        for item in package.root.iterfind("{*}manifest/{*}item"):
            href, kind, is_page = item.get("href", ""), item.get("media-type", ""), item.get("id") in spine
            member = self.find(posixpath.dirname(name), href)
            if member in self._writers:
                continue
            if member and kind == _NCX:
                self._read_xml(member)
            elif member and (kind in _CHAPTERS or (is_page and kind == "image/svg+xml")):
                self._read_chapter(member)
            elif is_page:
                cause = f"its type is {kind}" if member else "the book lists it, but does not hold it"
                draft.warn("untranslated", f"left untranslated: {cause}", part=href)
            elif kind == "application/smil+xml":
                draft.warn("untranslated", "the book's recorded narration was left as it is")
        if any((meta.text or "").strip() == "pre-paginated" for meta in package.root.iter("{*}meta")):
            draft.warn("layout", "the book's pages have a fixed layout, which the translation may not fit")

    def _read_chapter(self, name: str) -> None:
        content, first = self._members[name], len(self._draft.passages)
        if not _STARTS_WITH_A_TAG.match(content) and any(
            each.endswith("rights.xml") for each in self._members
        ):
            raise _locked(self._draft.name)  # Kobo lists nothing as encrypted
        self._writers[name] = read_page(content, self._draft, f"{name} in {self._draft.name}", in_book=True)
        self._place_passages(name, first)

    def _read_xml(self, name: str) -> XmlSource:
        first = len(self._draft.passages)
        source = XmlSource(self._members[name], name=f"{name} in {self._draft.name}")
        self._writers[name] = source.writer(self._draft, self._edits(source))
        self._place_passages(name, first)
        return source

    def _place_passages(self, name: str, first: int) -> None:
        """A warning names the file and the paragraph, for a whole chapter is often one line."""
        limits.check_units(len(self._draft.passages))
        for number, passage in enumerate(sorted(self._draft.passages[first:], key=lambda each: each.line), 1):
            passage.part, passage.line = name, number

    def _edits(self, source: XmlSource) -> Iterator[Edit]:
        """For the package file and for the contents of EPUB 2, which have no element's name in common."""
        bilingual, languages = self._draft.layout.bilingual, source.root.findall(".//{*}language")
        for element, span in source.spans.items():
            name, tag = local_name(element), source.start_tag(element)
            is_prose = _is_prose(element)
            if is_prose:
                yield span.content_start, span.content_end, self._text(element, source.content(element))
            if name == "reference" and element.get("title"):
                yield span.start, span.content_start, self._titled(element, tag)
            elif languages and element is languages[0] and element.text:
                yield span.start, span.end, partial(self._language, source, languages)
            elif name == "spine" and element.get("page-progression-direction"):
                yield span.start, span.content_start, partial(self._spine, tag)
            elif (
                element.get(XML_LANG)
                and not bilingual
                and (is_prose or name in ("package", "ncx", "navLabel"))
            ):
                yield (
                    span.start,
                    span.content_start,
                    partial(self._relabelled, tag, element.get(XML_LANG, "")),
                )

    def _translation(self, text: str, line: int) -> Callable[[], str]:
        """Gives the new text, or nothing if there is none."""
        text, bilingual = unwrap(text).strip(), self._draft.layout.bilingual
        prose = self._draft.prose([Words(text)], line)
        before = text + SEPARATOR if bilingual else ""
        return lambda: before + text_of(prose.tokens) if prose.changed else ""

    def _text(self, element: Element, original: str) -> Callable[[], str]:
        text, draft = element.text or "", self._draft
        if local_name(element) == "description" and re.search(r"</\w+>", text):  # shops put HTML there
            page = HtmlReader(draft, bilingual=draft.layout.bilingual).read(text, line_of(element))
            return lambda: original if spell(page) == text else escape_xml(spell(page))
        translation = self._translation(text, line_of(element))
        return lambda: escape_xml(translation()) or original

    def _titled(self, element: Element, tag: str) -> Callable[[], str]:
        translation = self._translation(element.get("title", ""), line_of(element))
        return lambda: with_attribute(tag, "title", translation()) if translation() else tag

    def _language(self, source: XmlSource, languages: list[Element]) -> str:
        """The first language is the book's own. A bilingual book gains a second."""
        first, draft = languages[0], self._draft
        old = (first.text or "").strip()
        new = draft.language_tag(old)
        if not draft.layout.bilingual:
            return source.start_tag(first) + escape_xml(new) + source.end_tag(first)
        if new == old or any(names_language(each.text, draft.translator.target) for each in languages):
            return source.whole(first)
        return (
            source.whole(first)
            + without_attributes(source.start_tag(first), ["id"])
            + new
            + source.end_tag(first)
        )

    def _spine(self, tag: str) -> str:
        target = self._draft.translator.target
        if target is None or not self._turns_horizontal():
            return tag
        return with_attribute(tag, "page-progression-direction", direction_of(target))

    def _relabelled(self, tag: str, old: str) -> str:
        return with_attribute(tag, "xml:lang", self._draft.language_tag(old))


def _is_prose(element: Element) -> bool:
    if len(element) or not element.text:
        return False
    if local_name(element) == "text":
        return not any(local_name(each) in ("docAuthor", "pageTarget") for each in element.iterancestors())
    return local_name(element) in ("title", "description")
