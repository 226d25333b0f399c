"""The charts and SmartArt of a document or a presentation."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from zhuyi.documents.formats.office.drawing import CHARTS, SHAPES, read_part, retouch_themes, warn_of_objects
from zhuyi.documents.formats.office.package import OpenXmlPackage
from zhuyi.documents.formats.office.tables.xlsx import Workbook
from zhuyi.parsers.archives import is_zip


def read_figures(package: OpenXmlPackage, places: Mapping[str, str]) -> None:
    """`places` say where some of the parts are shown, for warnings."""
    retouch_themes(package)
    workbooks: dict[str, Workbook] = {}
    charts = set(package.of_type(*CHARTS))
    for member in package.of_type(*CHARTS, *SHAPES):
        place = places.get(member) or PurePosixPath(member).stem
        data = next(iter(package.related(member, "package").values()), "") if member in charts else ""
        if data.lower().endswith(".xlsx") and is_zip(package.members[data]):
            # The chart takes its names from this workbook again whenever someone edits its data.
            if data not in workbooks:
                inner = OpenXmlPackage(package.members[data], package.draft, f"{data} in {package.name}")
                workbooks[data] = Workbook(inner, within=place)
                package.writers[data] = inner.write
        elif member in charts and b":externalData" in package.members[member]:
            message = (
                "the chart's workbook was not translated, so updating the chart brings back its old names"
            )
            package.draft.warn("untranslated", message, part=place)
        read_part(package, member, place, workbooks[data].cells_at if data in workbooks else None)
    warn_of_objects(package)
