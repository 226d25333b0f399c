"""The formats that can be translated. To add one, write its module and give it a row in `FORMATS`.

The module has one function, `read(data, draft) -> write`, which segments/draft.py describes.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits


@dataclass(frozen=True)
class Format:
    module: str  # in this package; imported only when such a file is read
    extensions: tuple[str, ...]
    merges: bool = False  # an existing output is read as `draft.previous`, and its translations are kept
    template: str = ""  # the extension of a blank form, whose translation takes the first extension
    unit: str = ""  # a pattern that shows each paragraph or message, so that too many are refused unparsed

    def read(self, data: bytes, draft: Draft) -> Writer:
        with limits.counting(draft.name, unit=self.unit):
            write: Writer = import_module(f"{__package__}.{self.module}").read(data, draft)
        return write

    def output_name(self, source: PurePath) -> str:
        is_template = self.template and source.suffix.lower() == self.template
        return source.stem + self.extensions[0] if is_template else source.name


TEXT = Format("prose.text", (".txt", ".text"))  # the one that is streamed, rather than read whole
FORMATS = (
    TEXT,
    Format(
        "prose.markdown", (".md", ".markdown"), unit=r"\n\r?\n\S|\n[ >]*+(?:[-*+#]++|\d++[.)]) |\| *+[^\W\d]"
    ),
    Format(
        "prose.html",
        (".html", ".htm", ".xhtml"),
        unit=r'<(?:p|li|t[dh]|h\d|div)\b[^<>]*+>\s*+[^\W\d]| (?:alt|title)="\w',
    ),
    Format("subtitles.srt_vtt", (".srt",), unit=r"-->|\n-"),
    Format("subtitles.srt_vtt", (".vtt",), unit=r"-->|\n-"),
    Format("messages.po", (".po", ".pot"), merges=True, template=".pot", unit=r"\nmsgid "),
    Format("messages.xliff", (".xlf", ".xliff"), merges=True, unit="<source"),
    Format("messages.json", (".json", ".arb"), unit=r'"\s*+[,\]}]'),
    Format("office.docx", (".docx",), unit="<w:p[ />]"),
)
EXTENSIONS = tuple(extension for row in FORMATS for extension in row.extensions)

# Corpora go by any name (test.en, news.src), so an extension with no row means plain text, except for these.
_RUINED_AS_TEXT = """
    .ass .csv .doc .docm .epub .ini .ipynb .jsonl .mdx .mo .odp .ods .odt .pdf .ppt .pptx .properties
    .resx .rst .rtf .sdlxliff .ssa .strings .svg .tex .tmx .toml .tsv .xls .xlsx .xml .yaml .yml
"""


def format_of(name: str | PurePath) -> Format:
    extension = PurePath(name).suffix.lower()
    for row in FORMATS:
        if extension in row.extensions:
            return row
    if extension in _RUINED_AS_TEXT.split():
        raise ZhuyiError(
            f"{name}: {extension} files can't be translated. Save it as one of {', '.join(EXTENSIONS)}; "
            "or, to have every line translated as it stands, as .txt."
        )
    return TEXT
