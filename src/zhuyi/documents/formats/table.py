"""Which format a file name stands for. A format's module is imported only when such a file is read."""

from importlib import import_module
from pathlib import PurePath

from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.errors import ZhuyiError

TEXT = "text"
MERGING = {"po", "xliff"}

_PACKAGES = {
    "text": "prose.text",
    "markdown": "prose.markdown",
    "html": "prose.html",
    "subtitles": "subtitles.srt_vtt",
    "po": "messages.po",
    "xliff": "messages.xliff",
    "json": "messages.json",
    "docx": "office.docx",
}
_EXTENSIONS_BY_KIND = {
    TEXT: (".txt", ".text"),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm", ".xhtml"),
    "subtitles": (".srt", ".vtt"),
    "po": (".po", ".pot"),
    "xliff": (".xlf", ".xliff"),
    "json": (".json", ".arb"),
    "docx": (".docx",),
}
_KINDS = {extension: kind for kind, extensions in _EXTENSIONS_BY_KIND.items() for extension in extensions}
EXTENSIONS = tuple(_KINDS)

# Corpora go by any name (test.en, news.src), so an unknown extension means plain text. These are the
# formats that would be ruined by being read so.
_UNSUPPORTED = """
    .ass .csv .doc .docm .epub .ini .ipynb .jsonl .mdx .mo .odp .ods .odt .pdf .ppt .pptx .properties
    .resx .rst .rtf .sdlxliff .ssa .strings .svg .tex .tmx .toml .tsv .xls .xlsx .xml .yaml .yml
"""


def kind_of(name: str) -> str:
    extension = PurePath(name).suffix.lower()
    if extension in _UNSUPPORTED.split():
        raise ZhuyiError(
            f"{name}: {extension} files can't be translated. Save it as one of {', '.join(EXTENSIONS)}; "
            "or, to have every line translated as it stands, as .txt."
        )
    return _KINDS.get(extension, TEXT)


def read(kind: str, data: bytes, draft: Draft) -> Writer:
    write: Writer = import_module(f"zhuyi.documents.formats.{_PACKAGES[kind]}").read(data, draft)
    return write
