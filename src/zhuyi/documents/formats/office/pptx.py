"""PowerPoint presentations: slides, their notes and comments, and the masters behind them."""

from pathlib import PurePosixPath

from zhuyi.documents.formats.office.drawing import read_part
from zhuyi.documents.formats.office.figures import read_figures
from zhuyi.documents.formats.office.package import OpenXmlPackage, relationship_of
from zhuyi.documents.segments.draft import Draft, Writer

_COMPANIONS = {"notesSlide": "notes", "comments": "comments", "chart": "chart", "diagramData": "SmartArt"}


def read(data: bytes, draft: Draft) -> Writer:
    package = OpenXmlPackage(data, draft)
    main = package.main("presentationml.presentation", "PowerPoint presentation")
    places = _places(package, main)
    order = {member: index for index, member in enumerate(places)}
    shown = package.of_type("slide", "notesSlide", "presentationml.comments", "ms-powerpoint.comments")
    for member in (*sorted(shown, key=lambda member: order.get(member, len(order))), main):
        read_part(package, member, places.get(member) or PurePosixPath(member).stem)
    for member in package.of_type("slideLayout", "slideMaster", "notesMaster", "handoutMaster"):
        read_part(package, member, PurePosixPath(member).stem, is_master=True)
    read_figures(package, places)
    return package.write


def _places(package: OpenXmlPackage, main: str) -> dict[str, str]:
    """What a reader calls each part. A slide's file keeps its number when the slide is moved."""
    slides, places = package.related(main, "slide"), {}
    for number, entry in enumerate(package.root(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        if slide := slides.get(relationship_of(entry)):
            places[slide] = f"slide {number}"
            for member in package.related(slide).values():
                kind = package.types.get(member, "").rpartition(".")[2].removesuffix("+xml")
                if kind in _COMPANIONS:
                    places[member] = f"slide {number}, {_COMPANIONS[kind]}"
    return places
