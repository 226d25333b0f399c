"""A file in each format that holds some sentences, each once. The libraries are imported only when needed."""

import csv
import json
import plistlib
import zipfile
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

Sentences = list[str]

_OFFICE = "urn:oasis:names:tc:opendocument:xmlns"
_XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title>1</title></head><body>{}</body></html>'


def _emphasised(sentence: str, before: str, after: str) -> str:
    first, second, *rest = sentence.split(" ")
    return " ".join([first, f"{before}{second}{after}", *rest])


def _each(form: Callable[[int, str], str], before: str = "", after: str = "") -> Callable[[Sentences], str]:
    return lambda sentences: before + "".join(form(*each) for each in enumerate(sentences)) + after


def _pages(sentences: Sentences, size: int) -> Iterator[Sentences]:
    return (sentences[start : start + size] for start in range(0, len(sentences), size))


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _plural(sentence: str) -> dict[str, object]:
    forms = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "other": sentence}
    return {"NSStringLocalizedFormatKey": "%#@n@", "n": forms}


_markdown = _each(lambda _, s: _emphasised(s, "**", "**") + "\n\n")
_html = _each(lambda _, s: f"<p>{_emphasised(escape(s), '<b>', '</b>')}</p>\n")

_TEXTS: dict[str, Callable[[Sentences], str]] = {
    "txt": "\n".join,
    "md": _markdown,
    "mdx": _markdown,
    "rst": _markdown,
    "html": _html,
    "srt": _each(lambda n, s: f"{n + 1}\n{_clock(n)},000 --> {_clock(n)},900\n{s}\n\n"),
    "vtt": _each(lambda n, s: f"{_clock(n)}.000 --> {_clock(n)}.900\n{s}\n\n", "WEBVTT\n\n"),
    "ass": _each(
        lambda n, s: f"Dialogue: 0,{_clock(n)[1:]}.00,{_clock(n)[1:]}.90,Default,,0,0,0,,{s}\n",
        "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n",
    ),
    "po": _each(lambda _, s: f'msgid {_quoted(s)}\nmsgstr ""\n\n'),
    "xlf": _each(
        lambda n, s: f'<trans-unit id="{n}"><source>{escape(s)}</source></trans-unit>\n',
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        '<file source-language="en"><body>',
        "</body></file></xliff>",
    ),
    "json": lambda sentences: json.dumps({f"key{n}": s for n, s in enumerate(sentences)}, indent=1),
    "yaml": _each(lambda n, s: f"  key{n}: {_quoted(s)}\n", "en:\n"),
    "xml": _each(
        lambda n, s: f'<string name="key{n}">{escape(_quoted(s), quote=False)}</string>\n',
        "<resources>\n",
        "</resources>",
    ),
    "strings": _each(lambda n, s: f'"key{n}" = {_quoted(s)};\n'),
    "stringsdict": lambda sentences: plistlib.dumps(
        {f"key{n}": _plural(s) for n, s in enumerate(sentences)}
    ).decode(),
    "xcstrings": lambda sentences: json.dumps(
        {"sourceLanguage": "en", "strings": {s: {} for s in sentences}, "version": "1.0"}, indent=2
    ),
    "properties": _each(lambda n, s: f"key{n}={s}\n"),
    "ts": _each(
        lambda _, s: f'<message><source>{escape(s)}</source><translation type="unfinished"/></message>\n',
        '<TS version="2.1"><context><name>Window</name>\n',
        "</context></TS>",
    ),
    "ftl": _each(lambda n, s: f"key{n} = {s}\n"),
    "resx": _each(
        lambda n, s: f'<data name="key{n}" xml:space="preserve"><value>{escape(s)}</value></data>\n',
        "<root>\n",
        "</root>",
    ),
}


def _table(path: Path, sentences: Sentences) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        dialect = "excel-tab" if path.suffix == ".tsv" else "excel"
        csv.writer(file, dialect).writerows([("id", "text"), *enumerate(sentences)])


def _docx(path: Path, sentences: Sentences) -> None:
    import docx

    document = docx.Document()
    for sentence in sentences:
        document.add_paragraph(sentence)
    document.save(str(path))


def _pptx(path: Path, sentences: Sentences) -> None:
    import pptx

    deck = pptx.Presentation()
    for title, *points in _pages(sentences, 10):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, "\n".join(points)
    deck.save(str(path))


def _xlsx(path: Path, sentences: Sentences) -> None:
    from xlsxwriter import Workbook

    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for row, sentence in enumerate(sentences):
            sheet.write_row(row, 0, (row, sentence, f"=A{row + 1}*2"))


def _zipped(path: Path, kind: str, members: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", f"application/{kind}", zipfile.ZIP_STORED)
        for name, content in members.items():
            archive.writestr(name, content)


def _opendocument(path: Path, sentences: Sentences) -> None:
    kind, size, before, after = {
        ".odt": ("text", 1, "", ""),
        ".odp": (
            "presentation",
            10,
            "<draw:page><draw:frame><draw:text-box>",
            "</draw:text-box></draw:frame></draw:page>",
        ),
        ".ods": (
            "spreadsheet",
            1,
            '<table:table-row><table:table-cell office:value-type="string">',
            "</table:table-cell></table:table-row>",
        ),
    }[path.suffix]
    paragraphs = _each(lambda _, s: f"<text:p>{escape(s)}</text:p>", before, after)
    body = "".join(map(paragraphs, _pages(sentences, size)))
    body = f'<table:table table:name="1">{body}</table:table>' if kind == "spreadsheet" else body
    spaces = {"office": "office", "text": "text", "table": "table", "draw": "drawing"}
    names = " ".join(f'xmlns:{prefix}="{_OFFICE}:{name}:1.0"' for prefix, name in spaces.items())
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    members = {
        "META-INF/manifest.xml": f'<manifest xmlns="{_OFFICE}:manifest:1.0"/>',
        "content.xml": f"<office:document-content {names}>{body}</office:document-content>",
    }
    _zipped(path, f"vnd.oasis.opendocument.{kind}", members)


def _epub(path: Path, sentences: Sentences) -> None:
    chapters = {f"c{n}.xhtml": _XHTML.format(_html(page)) for n, page in enumerate(_pages(sentences, 100))}
    items = "".join(f'<item id="{n}" href="{n}" media-type="application/xhtml+xml"/>' for n in chapters)
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    members = {
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles>'
        "</container>",
        "book.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:language>en</dc:language></metadata>'
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    _zipped(path, "epub+zip", members | chapters)


def _pdf(path: Path, sentences: Sentences) -> None:
    """Paragraphs of five sentences in lines of 80 letters, eight paragraphs to a page."""
    from textwrap import wrap

    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for page in _pages(sentences, 40):
        lines = [line for some in _pages(page, 5) for line in (*wrap(" ".join(some), 80), "")]
        shown = " ".join(f"<{line.encode('ascii', 'ignore').hex()}> Tj T*" for line in lines)
        stream = f"BT /F 10 Tf 12 TL 72 760 Td {shown} ET"
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
        resources = "/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects)} 0 R>>")
    pages = [f"{number} 0 R" for number in range(5, len(objects) + 1, 2)]
    objects[1] = f"<</Type/Pages/Kids[{' '.join(pages)}]/Count {len(pages)}>>"
    body, places = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        places += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{places}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    path.write_bytes((body + end).encode())


_FILES: dict[str, Callable[[Path, Sentences], None]] = {
    "csv": _table,
    "tsv": _table,
    "docx": _docx,
    "pptx": _pptx,
    "xlsx": _xlsx,
    "odt": _opendocument,
    "odp": _opendocument,
    "ods": _opendocument,
    "epub": _epub,
    "pdf": _pdf,
}
KINDS = [*_TEXTS, *_FILES]


def write_document(path: Path, sentences: Sentences) -> Path:
    """In the format that its extension names. Each sentence has three words or more."""
    if (kind := path.suffix[1:]) in _TEXTS:
        path.write_text(_TEXTS[kind](sentences), "utf-8")
    else:
        _FILES[kind](path, sentences)
    return path
