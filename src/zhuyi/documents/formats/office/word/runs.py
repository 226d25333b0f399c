"""Writing a run of a Word document. `w` is the prefix of its namespace."""

import re

from zhuyi.documents.formats.office.fonts import east_asian, language_tag
from zhuyi.documents.formats.start_tags import with_attribute
from zhuyi.documents.formats.xml_source import escape_xml
from zhuyi.documents.segments.draft import Draft

_SHARED_WITH_LATIN = re.compile("[“”‘’—…·]")


def run(w: str, text: str, properties: str) -> str:
    content = escape_xml(text).replace("\u2011", f'</{w}t><{w}noBreakHyphen/><{w}t xml:space="preserve">')
    return f'<{w}r>{properties}<{w}t xml:space="preserve">{content}</{w}t></{w}r>' if text else ""


def translated_run(draft: Draft, w: str, text: str, properties: str) -> str:
    inner = re.sub(rf"\A<{w}rPr[^>]*>|</{w}rPr>\Z", "", properties)
    if draft.layout.bilingual:
        inner = re.sub(rf"(?s)<{w}rPrChange\b.*</{w}rPrChange>", "", inner)  # the source has that change
    if east_asian(draft):
        inner = _with_hint(w, inner) if _SHARED_WITH_LATIN.search(text) else inner
    elif language := language_tag(draft):
        inner = re.sub(rf'\s{w}hint="eastAsia"', "", inner)
        if draft.layout.bilingual:  # the document's own language stays that of the source
            tag = f'<{w}lang {w}val="{language}"/>'
            later = rf"<{w}lang\b[^>]*/>|(?=<{w}(?:eastAsianLayout|specVanish|oMath)\b|<(?!/|{w})|\Z)"
            inner = re.sub(later, tag, inner, count=1)
    return run(w, text, f"<{w}rPr>{inner}</{w}rPr>" if inner else "")


def _with_hint(w: str, properties: str) -> str:
    """Without it, Word draws Chinese quotation marks in the Latin font, at half their width."""
    found = re.match(rf"(\s*(?:<{w}rStyle\b[^>]*/>)?\s*)(<{w}rFonts\b[^>]*>)?(.*)", properties, re.DOTALL)
    style, fonts, rest = found.groups() if found else ("", "", properties)
    return style + with_attribute(fonts or f"<{w}rFonts/>", f"{w}hint", "eastAsia") + rest
