"""OpenDocument text, presentations and spreadsheets, with the charts inside them."""

import posixpath

from zhuyi.documents.formats.office.fonts import retouch_opendocument
from zhuyi.documents.formats.office.opendocument.paragraphs import PartReader
from zhuyi.documents.formats.office.opendocument.sheets import SheetsReader
from zhuyi.documents.formats.office.package import Package
from zhuyi.documents.formats.office.references import Bookmarks
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.errors import ZhuyiError


def read(data: bytes, draft: Draft) -> Writer:
    package = Package(data, draft)
    if b"encryption-data" in package.members.get("META-INF/manifest.xml", b""):
        raise ZhuyiError(f"{draft.name} is protected by a password. Save a copy without one.")
    if "content.xml" not in package.members:
        raise ZhuyiError(f"{draft.name} holds no OpenDocument file. Check that this is the right file.")
    members = [each for each in package.members if posixpath.basename(each) in ("content.xml", "styles.xml")]
    bookmarks = Bookmarks(draft, (package.members[member] for member in members))
    outer = None  # the spreadsheet whose cells a chart may show
    for member in sorted(members, key=lambda member: (member.count("/"), member)):
        source, place = package.source(member), posixpath.dirname(member) or member.removesuffix(".xml")
        reader = PartReader(source, draft, place, bookmarks)
        if (body := source.root.find("{*}body/{*}spreadsheet")) is not None:
            sheets = SheetsReader(reader, body, within=posixpath.dirname(member))
            outer = sheets if member == "content.xml" else outer
            package.edit(member, source, sheets.edits())
        else:
            if outer and source.root.find("{*}body/{*}chart") is not None:
                reader.special = outer.chart_edits(reader)
            package.edit(member, source, reader.edits(source.root))
        package.retouches[member] = retouch_opendocument
    return package.write
