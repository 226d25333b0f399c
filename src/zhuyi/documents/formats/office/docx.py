"""Word documents: the package, and the parts of it that hold prose."""

import re
import zipfile
from io import BytesIO
from pathlib import PurePosixPath

from zhuyi.documents.formats.office.docx_paragraphs import PartReader
from zhuyi.documents.formats.start_tags import iter_attributes, with_attribute
from zhuyi.documents.formats.xml_source import XmlSource
from zhuyi.documents.segments.draft import Draft, Writer, names_language
from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import ZipArchive, is_zip
from zhuyi.parsers.xml import parse_xml

_PROSE = re.compile(r"wordprocessingml\.(document\.main|header|footer|footnotes|endnotes|comments)\+xml")
_OTHER_PROSE = {"drawingml.chart+xml": "a chart", "drawingml.diagramData+xml": "a SmartArt diagram"}
_LANGUAGE = re.compile(rb"<\w+:lang\s[^<>]*>")
_EAST_ASIAN = {"zh": "zh-CN", "zh-Hans": "zh-CN", "zh-Hant": "zh-TW", "ja": "ja-JP", "ko": "ko-KR"}


def read(data: bytes, draft: Draft) -> Writer:
    if not is_zip(data):
        raise ZhuyiError(
            f"{draft.name} is not a DOCX file: it may be an old .doc, or protected by a password. "
            "Open it in Word or LibreOffice and save it as .docx."
        )
    archive = ZipArchive(data, name=draft.name)
    types = _content_types(archive)
    if not any(kind.endswith("wordprocessingml.document.main+xml") for kind in types.values()):
        raise ZhuyiError(f"{draft.name} holds no Word document. Check that this is the right file.")
    members = {name: archive.read(name) for name in archive.names}
    writers: dict[str, Writer] = {}
    for name, kind in types.items():
        if _PROSE.search(kind):
            part = XmlSource(members[name], name=f"{name} in {draft.name}")
            reader = PartReader(part, draft, PurePosixPath(name).stem)
            writers[name] = part.writer(draft, reader.edits(part.root))
        elif other := _OTHER_PROSE.get(kind.partition("officedocument.")[2]):
            draft.warn("untranslated", f"the text in {other} ({name}) was left as it is")

    def write() -> bytes:
        if not draft.changed:
            return data
        package = BytesIO()
        with zipfile.ZipFile(package, "w") as output:
            for name, content in members.items():
                content = writers[name]() if name in writers else content
                if name in writers or types.get(name, "").endswith("wordprocessingml.styles+xml"):
                    content = _LANGUAGE.sub(lambda tag: _relabelled(tag[0].decode(), draft).encode(), content)
                output.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        draft.output_encoding = ""
        return package.getvalue()

    return write


def _content_types(archive: ZipArchive) -> dict[str, str]:
    listing = parse_xml(archive.read("[Content_Types].xml"), name=archive.name)
    by_extension = {
        entry.get("Extension"): entry.get("ContentType", "") for entry in listing.iter("{*}Default")
    }
    by_name = {
        entry.get("PartName", "").lstrip("/").lower(): entry.get("ContentType", "")
        for entry in listing.iter("{*}Override")
    }
    return {
        name: by_name.get(name.lower()) or by_extension.get(name.rpartition(".")[2], "")
        for name in archive.names
        if name != "[Content_Types].xml"
    }


def _relabelled(tag: str, draft: Draft) -> str:
    """Name the new language, or Word would underline every word as misspelt."""
    source, target = draft.translator.source, draft.translator.target
    prefix = tag[1 : tag.index(":")]
    values = {attribute.name: attribute.value for attribute in iter_attributes(tag)}
    if target is None or not any(names_language(value, source) for value in values.values()):
        return tag
    slot = f"{prefix}:eastAsia" if str(target) in _EAST_ASIAN else f"{prefix}:val"
    if names_language(values.get(slot), target):
        return tag
    return with_attribute(tag, slot, _EAST_ASIAN.get(str(target), str(target)))
