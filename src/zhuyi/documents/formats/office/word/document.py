"""Word documents: the parts that hold prose."""

from pathlib import PurePosixPath

from zhuyi.documents.formats.office.drawing import CHARTS, retouch_themes, warn_of_objects
from zhuyi.documents.formats.office.figures import read_figures
from zhuyi.documents.formats.office.fonts import retouch_word
from zhuyi.documents.formats.office.package import OpenXmlPackage
from zhuyi.documents.formats.office.references import Bookmarks
from zhuyi.documents.formats.office.word.bilingual import Doubler
from zhuyi.documents.formats.office.word.paragraphs import PartReader
from zhuyi.documents.segments.draft import Draft, Writer

_PROSE = ("document.main", "header", "footer", "footnotes", "endnotes", "comments")


def read(data: bytes, draft: Draft) -> Writer:
    package = OpenXmlPackage(data, draft)
    package.main("wordprocessingml.document", "Word document")
    members = package.of_type(*(f"wordprocessingml.{kind}" for kind in _PROSE))
    bookmarks = Bookmarks(draft, (package.members[member] for member in members))
    doubler = Doubler(package) if draft.layout.bilingual else None
    for member in members:
        part = package.source(member)
        reader = PartReader(part, draft, PurePosixPath(member).stem, bookmarks, doubler)
        package.edit(member, part, reader.edits(part.root))
    settings = package.of_type("wordprocessingml.styles", "wordprocessingml.settings")
    package.retouches |= dict.fromkeys([*members, *settings], retouch_word)
    if not draft.layout.bilingual:
        read_figures(package, {})
        return package.write
    retouch_themes(package)
    warn_of_objects(package)
    for member in package.of_type(*CHARTS, "drawingml.diagramData"):
        message = "left untranslated, as a chart or SmartArt has no room for two languages"
        draft.warn("untranslated", message, part=PurePosixPath(member).stem)
    return package.write
