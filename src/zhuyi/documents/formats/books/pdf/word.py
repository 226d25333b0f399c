"""The document that was found, written as a new Word file."""

import zipfile
from io import BytesIO

from zhuyi.documents.formats.books.pdf.model import Block, Run
from zhuyi.documents.formats.books.pdf.writing import Document, Version
from zhuyi.documents.formats.start_tags import direction_of
from zhuyi.documents.formats.xml_source import escape_xml
from zhuyi.text.languages import Language

_SCHEMAS = "http://schemas.openxmlformats.org"
_TEXT_WIDTH = 9026  # of A4 with margins of an inch, in twentieths of a point
_EAST_ASIAN = {"Hans": "zh-CN", "Hant": "zh-TW", "Jpan": "ja-JP", "Kore": "ko-KR"}
_RAISED = '<w:vertAlign w:val="superscript"/>'
_LOOKS = {
    "code": '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>',
    "sup": _RAISED,
    "sub": '<w:vertAlign w:val="subscript"/>',
    "note": _RAISED,
}
_SEPARATORS = "".join(
    f'<w:footnote w:type="{name}" w:id="{number}"><w:p><w:r><w:{name}/></w:r></w:p></w:footnote>'
    for number, name in ((-1, "separator"), (0, "continuationSeparator"))
)


def as_word(document: Document) -> bytes:
    lists = _Lists()
    body = "".join(_block(block, document, lists) for block in document.blocks if block.kind != "note")
    page = (
        '<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" '
        'w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>'
    )
    notes = "".join(_note(block, document) for block in document.blocks if block.kind == "note")
    parts = {
        "document": f"<w:body>{body}{page}</w:body>",
        "styles": _styles(),
        "numbering": lists.definitions(),
        "footnotes": _SEPARATORS + notes,
    }
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="application/vnd.openxmlformats-officedocument.'
        f'wordprocessingml.{name}{".main" * (name == "document")}+xml"/>'
        for name in parts
    )
    listing = (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>'
    )
    members = {
        "[Content_Types].xml": listing,
        "_rels/.rels": _relationships({"officeDocument": "word/document"}),
        "word/_rels/document.xml.rels": _relationships({name: name for name in parts if name != "document"}),
    }
    for name, content in parts.items():
        members[f"word/{name}.xml"] = (
            f'<w:{name} xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main">{content}</w:{name}>'
        )
    package = BytesIO()
    with zipfile.ZipFile(package, "w") as output:
        for name, content in members.items():
            output.writestr(
                zipfile.ZipInfo(name),
                f'<?xml version="1.0" encoding="UTF-8"?>\n{content}',
                zipfile.ZIP_DEFLATED,
            )
    return package.getvalue()


def _relationships(targets: dict[str, str]) -> str:
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{_SCHEMAS}/officeDocument/2006/relationships/{kind}" '
        f'Target="{target}.xml"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{entries}</Relationships>'


def _styles() -> str:
    def style(name: str, paragraph: str, half_points: int, look: str = "") -> str:
        is_default, identity = name == "Normal", name.title().replace(" ", "")
        base = "" if is_default else '<w:basedOn w:val="Normal"/>'
        return (
            f'<w:style w:type="paragraph" w:styleId="{identity}" w:default="{is_default:d}">'
            f'<w:name w:val="{name}"/>{base}<w:qFormat/><w:pPr>{paragraph}</w:pPr>'
            f'<w:rPr>{look}<w:sz w:val="{half_points}"/></w:rPr></w:style>'
        )

    heading = '<w:keepNext/><w:spacing w:before="240"/><w:outlineLvl w:val="{}"/>'
    return (
        '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" '
        'w:eastAsia="SimSun"/></w:rPr></w:rPrDefault></w:docDefaults>'
        + style("Normal", '<w:spacing w:after="120"/>', 22)
        + style("footnote text", '<w:spacing w:after="0"/>', 18)
        + style("HTML Preformatted", "", 18)
        + "".join(
            style(f"heading {level + 1}", heading.format(level), size, "<w:b/>")
            for level, size in enumerate((36, 30, 26, 24, 22, 22))
        )
    )


class _Lists:
    """Word counts the items itself, so an item whose number doesn't follow on starts a new list."""

    def __init__(self) -> None:
        self._lists = ['<w:abstractNumId w:val="0"/>']  # the first is for all bullets
        self._open: dict[int, tuple[int, int]] = {}  # by level: the list, and its next number

    def place(self, item: Block) -> str:
        identity, expected = self._open.get(item.level, (1, -1))
        self._open = {level: each for level, each in self._open.items() if level < item.level}
        if item.number is None:
            identity = 1
        else:
            if item.number != expected:
                self._lists.append(
                    f'<w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="{item.level}">'
                    f'<w:startOverride w:val="{item.number}"/></w:lvlOverride>'
                )
                identity = len(self._lists)
            self._open[item.level] = identity, item.number + 1
        return f'<w:numPr><w:ilvl w:val="{item.level}"/><w:numId w:val="{identity}"/></w:numPr>'

    def definitions(self) -> str:
        kinds = ""
        for number, (form, marker) in enumerate((("bullet", "•"), ("decimal", "%{}."))):
            levels = "".join(
                f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
                f'<w:lvlText w:val="{marker.format(level + 1)}"/>'
                f'<w:pPr><w:ind w:left="{480 * (level + 1)}" w:hanging="400"/></w:pPr></w:lvl>'
                for level in range(9)
            )
            kinds += f'<w:abstractNum w:abstractNumId="{number}">{levels}</w:abstractNum>'
        return kinds + "".join(
            f'<w:num w:numId="{number}">{each}</w:num>' for number, each in enumerate(self._lists, 1)
        )


def _block(block: Block, document: Document, lists: _Lists) -> str:
    versions = document.versions(block)
    if block.kind == "table":
        return _table(document.cells(block))
    if block.kind == "item":
        indent = f'<w:ind w:left="{480 * (block.level + 1)}"/>'
        return _paragraph(versions[0], lists.place(block)) + "".join(
            _paragraph(each, indent=indent) for each in versions[1:]
        )
    style = {"heading": f"Heading{block.level}", "code": "HtmlPreformatted"}.get(block.kind, "Normal")
    return "".join(_paragraph(version, f'<w:pStyle w:val="{style}"/>') for version in versions)


def _table(rows: list[list[list[Version]]]) -> str:
    sides = ("top", "left", "bottom", "right", "insideH", "insideV")
    borders = "".join(f'<w:{side} w:val="single" w:sz="4"/>' for side in sides)
    grid = f'<w:gridCol w:w="{_TEXT_WIDTH // len(rows[0])}"/>' * len(rows[0])
    content = "".join(
        "<w:tr>" + "".join(f"<w:tc>{''.join(map(_paragraph, cell))}</w:tc>" for cell in row) + "</w:tr>"
        for row in rows
    )
    # The empty paragraph keeps it apart from a table that follows.
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="5000" w:type="pct"/><w:tblBorders>{borders}</w:tblBorders></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{content}</w:tbl><w:p/>"
    )


def _note(block: Block, document: Document) -> str:
    style, mark = '<w:pStyle w:val="FootnoteText"/>', f"<w:r><w:rPr>{_RAISED}</w:rPr><w:footnoteRef/></w:r>"
    paragraphs = (
        _paragraph(version, style, start="" if index else mark + _run(Run(" "), None))
        for index, version in enumerate(document.versions(block))
    )
    return f'<w:footnote w:id="{block.number}">{"".join(paragraphs)}</w:footnote>'


def _paragraph(version: Version, properties: str = "", *, indent: str = "", start: str = "") -> str:
    direction = "<w:bidi/>" if version.language and direction_of(version.language) == "rtl" else ""
    runs = "".join(_run(run, version.language) for run in version.runs)
    return f"<w:p><w:pPr>{properties}{direction}{indent}</w:pPr>{start}{runs}</w:p>"


def _run(run: Run, language: Language | None) -> str:
    if run.style == "note":
        content = f'<w:footnoteReference w:id="{run.text}"/>'
    else:
        content = "<w:br/>".join(
            f'<w:t xml:space="preserve">{escape_xml(line)}</w:t>' for line in run.text.split("\n")
        )
    label = ""
    if language and language.usual_script in _EAST_ASIAN:
        label = f'<w:lang w:eastAsia="{_EAST_ASIAN[language.usual_script]}"/>'
    elif language:
        label = (
            f'<w:rtl/><w:lang w:bidi="{language}"/>'
            if direction_of(language) == "rtl"
            else f'<w:lang w:val="{language}"/>'
        )
    return f"<w:r><w:rPr>{_LOOKS.get(run.style, '')}{label}</w:rPr>{content}</w:r>"
