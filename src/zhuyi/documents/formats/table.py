"""The formats that can be translated. To add one, write its module and give it a row in `FORMATS`.

The module has one function, `read(data, draft) -> write`, which segments/draft.py describes.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from zhuyi.documents.formats.structured import refuse_by_extension
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.support import limits


@dataclass(frozen=True)
class Format:
    module: str  # in this package; imported only when such a file is read
    extensions: tuple[str, ...]
    merges: bool = False  # an existing output is read as `draft.previous`, and its translations are kept
    template: str = ""  # the extension of a blank form, whose translation takes the first extension
    becomes: tuple[str, ...] = ()  # what it is written as, if not as itself; the first is the default
    bilingual: bool = False  # it heeds `draft.layout.bilingual`
    has_columns: bool = False  # it heeds `draft.layout.columns`
    unit: str = ""  # a pattern that shows each paragraph or message, so that too many are refused unparsed

    def read(self, data: bytes, draft: Draft) -> Writer:
        with limits.counting(draft.name, unit=self.unit):
            write: Writer = import_module(f"{__package__}.{self.module}").read(data, draft)
        return write

    def output_name(self, source: PurePath) -> str:
        if self.becomes:
            return source.stem + self.becomes[0]
        is_template = self.template and source.suffix.lower() == self.template
        return source.stem + self.extensions[0] if is_template else source.name


_MARKDOWN_UNIT = r"\n\r?\n\S|\n[ >]*+(?:[-*+#]++|\d++[.)]) |\| *+[^\W\d]"
_HTML_UNIT = r'<(?:p|li|t[dh]|h\d|div)\b[^<>]*+>\s*+[^\W\d]| (?:alt|title)="\w'

TEXT = Format("prose.text", (".txt", ".text"), bilingual=True)  # streamed, rather than read whole
FORMATS = (
    TEXT,
    Format("prose.markdown.document", (".md", ".markdown"), bilingual=True, unit=_MARKDOWN_UNIT),
    Format("prose.markdown.mdx", (".mdx",), bilingual=True, unit=_MARKDOWN_UNIT),
    Format("prose.rst.document", (".rst",), unit=r"\n\r?\n *+\S"),
    Format("prose.html", (".html", ".htm", ".xhtml"), bilingual=True, unit=_HTML_UNIT),
    Format("books.epub", (".epub",), bilingual=True, unit=_HTML_UNIT),
    Format("books.pdf", (".pdf",), becomes=(".md", ".html", ".docx"), bilingual=True),
    Format("office.word.document", (".docx",), bilingual=True, unit="<w:p[ />]"),
    Format("office.pptx", (".pptx",), unit="<a:p[ />]"),
    Format("office.tables.xlsx", (".xlsx",), has_columns=True, unit="<si>|<is>"),
    Format("office.opendocument.document", (".odt",), unit="<text:[ph][ />]"),
    Format("office.opendocument.document", (".odp",), unit="<text:[ph][ />]"),
    Format("office.opendocument.document", (".ods",), unit="<text:[ph][ />]"),
    Format("office.tables.delimited", (".csv",), has_columns=True, unit=r"\n"),
    Format("office.tables.delimited", (".tsv",), has_columns=True, unit=r"\n"),
    Format("subtitles.srt_vtt", (".srt",), bilingual=True, unit=r"-->|\n-"),
    Format("subtitles.srt_vtt", (".vtt",), bilingual=True, unit=r"-->|\n-"),
    Format("subtitles.ass", (".ass", ".ssa"), bilingual=True, unit=r"\nDialogue:"),
    Format("messages.po", (".po", ".pot"), merges=True, template=".pot", unit=r"\nmsgid "),
    Format(
        "messages.xliff.document", (".xlf", ".xliff", ".sdlxliff", ".mqxliff"), merges=True, unit="<source"
    ),
    Format("messages.json", (".json", ".arb"), unit=r'"\s*+[,\]}]'),
    Format("messages.yaml", (".yaml", ".yml"), unit=r":[ \t]++\S|\n *+- "),
    Format("messages.android", (".xml",), unit="<string |<item"),
    Format("messages.apple_strings", (".strings",), unit=r'";'),
    Format("messages.stringsdict", (".stringsdict",), unit="<string>"),
    Format("messages.xcstrings", (".xcstrings",), unit='"value"'),
    Format("messages.properties", (".properties",), unit=r"\n[^\s#!]"),
    Format("messages.qt", (".ts",), unit="<source"),
    Format("messages.fluent", (".ftl",), unit=r"\n[^\s#]"),
    Format("messages.resx", (".resx", ".resw"), unit="<data "),
)
EXTENSIONS = tuple(extension for row in FORMATS for extension in row.extensions)


def format_of(name: str | PurePath) -> Format:
    """Corpora go by any name (test.en, news.src), so an extension with no row means plain text."""
    extension = PurePath(name).suffix.lower()
    for row in FORMATS:
        if extension in row.extensions:
            return row
    refuse_by_extension(str(name), extension)
    return TEXT
