"""Refusing a file that is plainly structured, but that no format claims. As plain text it would be ruined."""

import re
from pathlib import PurePath
from typing import BinaryIO

from zhuyi.errors import ZhuyiError

# Extensions, by what would serve in their place. Those that are also a language's code, such as .pl and .cs,
# may be a corpus, and are judged by their content.
_REMEDIES = {
    "Save it as .docx or .odt": ".doc .docm .dot .dotx .dotm .rtf .pages .fodt .ott .wps",
    "Save it as .pptx or .odp": ".ppt .pptm .pps .ppsx .potx .fodp .otp",
    "Save it as .xlsx, .ods or .csv": ".xls .xlsm .xlsb .xltx .numbers .fods .ots",
    "Convert it to .epub": ".mobi .azw .azw3 .fb2 .djvu .chm",
    "Convert it to .md, .rst or .html, for instance with Pandoc": (
        ".adoc .asciidoc .tex .ltx .typ .textile .wiki .mediawiki .ipynb .rmd .qmd .dita .ditamap .docbook "
        ".texi .texinfo .pod .sgm .sgml .eml .mht .mhtml"
    ),
    "Convert it to .srt, .vtt or .ass": ".sbv .sub .ttml .dfxp .itt .sami .lrc .scc .stl",
    "Translate the .po or .ts file that it was compiled from": ".mo .gmo .qm",
    "Give it as --memory or --glossary, or train on it": ".tmx .tbx",
    "Export its messages as .po, .xlf, .json, .yaml or .properties": (
        ".ini .cfg .conf .toml .env .plist .json5 .jsonc .jsonl .ndjson .lang .rc .xib .storyboard .xaml "
        ".svg .idml .php .js .mjs .cjs .jsx .tsx .vue .svelte .astro .py .rb .go .rs .java .kt .swift "
        ".dart .lua .c .h .cc .cpp .hpp .css .scss .sql .bat .ps1 .rpy .erb .twig .hbs .jinja .j2 .liquid "
        ".jsp .aspx .cshtml"
    ),
}
UNSUPPORTED = {extension: remedy for remedy, row in _REMEDIES.items() for extension in row.split()}
_OR_AS_TEXT = "To have every line translated as it stands, name it .txt."

_SAMPLE_BYTES = 8192
_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?(?:xml|php)|<!doctype|<html|#!/|\{\\rtf|\\documentclass"
    rb'|[\[\s]*\{\s*"[^"\n]*"\s*:)',
    re.IGNORECASE,
)
_LINE_OF_CODE = re.compile(
    rb"""
    ["']?[\w$@.\[\]/-]+["']?\s*(?:=>?|:=)\s*\S.*    # key = value
    | (?:"[^"]*"|[a-z_]\w*(?:[._-]\w+)+)\s*:\s.*    # "key": value, or some_key: value
    | \[[\w .-]+\] | (?://|/\*|\#include|\#define).*
    | .*\{ | .*(?:[$=]|::|\w\().*; | [])}]+[,;]? | \w+\(.*
    | </?[\w:-]+(?:\s[^<>]*)?>
    """,
    re.VERBOSE,
)


def refuse_by_extension(name: str, extension: str) -> None:
    if remedy := UNSUPPORTED.get(extension):
        raise ZhuyiError(f"{name}: {extension} files can't be translated. {remedy}. {_OR_AS_TEXT}")


def refuse_by_content(name: str, stream: BinaryIO) -> None:
    """For a file that would be read as plain text. One named .txt is taken at its word, and so is a pipe."""
    if PurePath(name).suffix.lower() in (".txt", ".text") or not stream.seekable():
        return
    sample = (
        stream.read(_SAMPLE_BYTES).replace(b"\0", b"").lstrip(b"\xff\xfe")
    )  # UTF-16 then looks like ASCII
    stream.seek(0)
    lines = [line for line in map(bytes.strip, sample.splitlines()) if line and not line.startswith(b"# ")]
    code = sum(bool(_LINE_OF_CODE.fullmatch(line)) for line in lines)
    if _OPENING.match(sample) or code >= max(2, 0.3 * len(lines)):
        raise ZhuyiError(
            f"{name} holds code, markup or settings, which translating it as text would ruin. If it is "
            f"in a format that Zhuyi reads, such as .json, .yaml, .properties or .html, give it that "
            f"extension. {_OR_AS_TEXT}"
        )
