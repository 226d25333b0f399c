"""The zip file that every office document is: its parts, and their edits."""

import posixpath
import zipfile
from collections.abc import Callable, Iterable
from functools import cached_property
from io import BytesIO
from urllib.parse import unquote

from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import Edit
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import ZipArchive, is_zip
from zhuyi.parsers.xml import Element, parse_xml
from zhuyi.support import limits

Retouch = Callable[[bytes, Draft], bytes]  # names the target's language and fonts in a finished part


class Package:
    def __init__(self, data: bytes, draft: Draft, name: str = "") -> None:
        self.draft, self.name, self._data = draft, name or draft.name, data
        if not is_zip(data):
            extension = self.name.rpartition(".")[2].lower()
            article = "an" if extension.startswith(("o", "x")) else "a"
            raise ZhuyiError(
                f"{self.name} is not {article} {extension.upper()} file: it may be in an older format, or "
                f"protected by a password. Open it in the program that made it, and save it as .{extension}."
            )
        self._archive = ZipArchive(data, name=self.name)
        self.members = {member: self._archive.read(member) for member in self._archive.names}
        self.writers: dict[str, Writer] = {}
        self.retouches: dict[str, Retouch] = {}

    def root(self, member: str) -> Element:
        """For a part that is only read."""
        return parse_xml(self._content(member), name=f"{member} in {self.name}")

    def source(self, member: str) -> XmlSource:
        return XmlSource(self._content(member), name=f"{member} in {self.name}")

    def _content(self, member: str) -> bytes:
        return self.members[member] if member in self.members else self._archive.read(member)

    def edit(self, member: str, source: XmlSource, edits: Iterable[Edit]) -> None:
        if edits := list(edits):
            self.writers[member] = source.writer(self.draft, edits)
        limits.check_units(len(self.draft.passages))

    def write(self) -> bytes:
        if not self.draft.changed:
            return self._data
        file = BytesIO()
        with zipfile.ZipFile(file, "w") as output:
            for member, content in self.members.items():
                content = self.writers[member]() if member in self.writers else content
                if member in self.retouches:
                    content = self.retouches[member](content, self.draft)
                # Programs recognise OpenDocument by finding its type among the file's first bytes.
                packing = zipfile.ZIP_STORED if member == "mimetype" else zipfile.ZIP_DEFLATED
                output.writestr(zipfile.ZipInfo(member), content, packing)
        if any(member.endswith((".sigs", "documentsignatures.xml")) for member in self.members):
            self.draft.warn("signature", "the digital signature does not hold for the translation")
        self.draft.output_encoding = ""
        return file.getvalue()


class OpenXmlPackage(Package):
    """A file of Word, PowerPoint or Excel, whose parts have types and refer to each other."""

    @cached_property
    def types(self) -> dict[str, str]:
        listing = self.root("[Content_Types].xml")
        by_extension = {
            entry.get("Extension", "").lower(): entry.get("ContentType", "")
            for entry in listing.iter("{*}Default")
        }
        by_name = {
            entry.get("PartName", "").lstrip("/").lower(): entry.get("ContentType", "")
            for entry in listing.iter("{*}Override")
        }
        return {
            name: by_name.get(name.lower()) or by_extension.get(name.rpartition(".")[2].lower(), "")
            for name in self.members
            if name != "[Content_Types].xml"
        }

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {unquote(member).lower(): member for member in self.members}

    def of_type(self, *kinds: str) -> list[str]:
        """The parts whose type ends in one of `kinds`."""
        endings = tuple(f".{kind.lower()}+xml" for kind in kinds)
        return [member for member, kind in self.types.items() if kind.lower().endswith(endings)]

    def main(self, kind: str, what: str) -> str:
        for member in self.of_type(f"{kind}.main"):
            return member
        raise ZhuyiError(f"{self.name} holds no {what}. Check that this is the right file.")

    def related(self, member: str, kind: str = "") -> dict[str, str]:
        """The parts that `member` refers to, by the ids that it knows them by."""
        folder, name = posixpath.split(member)
        listing = self._spellings.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        found = {}
        for link in self.root(listing).iter("{*}Relationship") if listing else ():
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))
            is_wanted = not kind or link.get("Type", "").endswith(f"/{kind}")
            if is_wanted and (part := self._spellings.get(target.lstrip("/").lower())):
                found[link.get("Id", "")] = part
        return found


def relationship_of(element: Element) -> str:
    """Its `r:id`, whose namespace differs between strict files and usual ones."""
    return next((str(value) for name, value in element.items() if str(name).endswith("}id")), "")
