"""Naming the target's language in a finished part, and a font that has its characters.

Without the language, every word is underlined as misspelt. Without the font, Chinese is drawn in whichever
fonts happen to have each character, often Japanese ones.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from zhuyi.documents.formats.start_tags import iter_attributes, with_attribute
from zhuyi.documents.segments.draft import Draft, names_language


class EastAsian(NamedTuple):
    tag: str
    script: str  # as a theme names it
    sans: str
    serif: str
    fitting: str  # a pattern for the names of fonts that are made for it

    def font_for(self, old: str) -> str:
        if re.search(self.fitting, old):
            return old
        return self.serif if _SERIF.search(old) else self.sans


_SIMPLIFIED = (
    r"SC\d*\b|\bCN\b|GB|Sim[SHKF]|YaHei|DengXian|FangSong|KaiTi|HuiTi|^ST[A-Z]|^FZ|WenQuanYi|MiSans"
    r"|[宋楷雅线华圆隶]|黑体|苹方|方正|普惠"
)
_TRADITIONAL = r"(?:TC|HK|TW)\d*\b|MingLiU|JhengHei|DFKai|BiauKai|[體蘋]"
_JAPANESE = r"JP\d*\b|Mincho|(?:MS|Yu|UD) ?P?Gothic|Meiryo|Hiragino|IPA|明朝|[ァ-ヶ]"
_KOREAN = r"KR\d*\b|Malgun|Batang|Gulim|Dotum|Gungsuh|Nanum|Apple SD|[가-힣]"
_BY_SCRIPT = {
    "Hans": EastAsian("zh-CN", "Hans", "Microsoft YaHei", "SimSun", _SIMPLIFIED),
    "Hant": EastAsian("zh-TW", "Hant", "Microsoft JhengHei", "PMingLiU", _TRADITIONAL),
    "Jpan": EastAsian("ja-JP", "Jpan", "Yu Gothic", "Yu Mincho", _JAPANESE),
    "Kore": EastAsian("ko-KR", "Hang", "Malgun Gothic", "Batang", _KOREAN),
}
_SERIF = re.compile("Times|Serif|Georgia|Cambria|Garamond|Palatino|Mincho|Ming|Sun|Song|Batang|[明宋]")
_NO_WORD_DEFAULT = re.compile(rb"(<(\w+):rPrDefault>\s*<\2:rPr>)(?!\s*<\2:rFonts)")


def east_asian(draft: Draft) -> EastAsian | None:
    target = draft.translator.target
    return _BY_SCRIPT.get(target.usual_script) if target else None


def language_tag(draft: Draft) -> str:
    """The target, as office programs name it; empty if it is not known."""
    return asian.tag if (asian := east_asian(draft)) else str(draft.translator.target or "")


def _retagged(content: bytes, name: str, change: Callable[[str, dict[str, str]], str]) -> bytes:
    """`change` takes each start tag called `name`, and its attributes by their names without a prefix."""

    def changed(found: re.Match[bytes]) -> bytes:
        tag = found[0].decode(errors="surrogateescape")
        values = {each.name.rpartition(":")[2]: each.value for each in iter_attributes(tag)}
        return change(tag, values).encode(errors="surrogateescape")

    return re.sub(rf"""<\w+:{name}(?=[\s/>])(?:[^>"']|"[^"]*"|'[^']*')*+>""".encode(), changed, content)


def retouch_word(content: bytes, draft: Draft) -> bytes:
    source, target, asian = draft.translator.source, draft.translator.target, east_asian(draft)

    def with_own(tag: str, name: str, value: str) -> str:
        return with_attribute(tag, f"{tag[1 : tag.index(':')]}:{name}", value)

    def relabelled(tag: str, values: dict[str, str]) -> str:
        if asian:
            is_named = names_language(values.get("eastAsia"), target)
            return tag if is_named else with_own(tag, "eastAsia", asian.tag)
        is_source = any(names_language(value, source) for value in values.values())
        if not is_source or draft.layout.bilingual or names_language(values.get("val"), target):
            return tag
        return with_own(tag, "val", str(target))

    if target is None:
        return content
    if not asian:
        return _retagged(content, "lang", relabelled)
    font_for = asian.font_for

    def with_font(tag: str, values: dict[str, str]) -> str:
        if "eastAsiaTheme" in values:  # which may name the theme's font for Latin or Arabic letters
            tag = with_own(tag, "eastAsiaTheme", values["eastAsiaTheme"][:5] + "EastAsia")
        return with_own(tag, "eastAsia", font_for(values["eastAsia"])) if "eastAsia" in values else tag

    def with_default(tag: str, values: dict[str, str]) -> str:
        return tag if "eastAsia" in values else with_own(tag, "eastAsia", font_for(values.get("ascii", "")))

    content = _NO_WORD_DEFAULT.sub(rb"\1<\2:rFonts/>", content)
    if end := re.search(rb"</\w+:rPrDefault>", content):
        content = _retagged(content[: end.start()], "rFonts", with_default) + content[end.start() :]
    return _retagged(_retagged(content, "rFonts", with_font), "(?:lang|themeFontLang)", relabelled)


def retouch_drawing(content: bytes, draft: Draft) -> bytes:
    """For slides, charts and diagrams. A typeface that starts with + stands for one of the theme's."""
    if not (asian := east_asian(draft)):
        return content
    font_for = asian.font_for

    def with_font(tag: str, values: dict[str, str]) -> str:
        old = values.get("typeface", "")
        new = old[:3] + "-ea" if old.startswith("+") else old and font_for(old)
        if new == old:
            return tag
        return with_attribute(re.sub(r'\s(?:panose|pitchFamily|charset)="[^"]*"', "", tag), "typeface", new)

    return _retagged(content, "ea", with_font)


def retouch_theme(content: bytes, draft: Draft) -> bytes:
    """Each of a theme's two fonts may have a font for each script, but many programs read only `ea`."""
    if not (asian := east_asian(draft)):
        return content
    own_font = re.compile(rf'script="{asian.script}" typeface="([^"<]+)"'.encode())
    sans = asian.sans.encode()

    def filled(found: re.Match[bytes]) -> bytes:
        font = own[1] if (own := own_font.search(found[0])) else sans
        return found[0].replace(b':ea typeface=""', b':ea typeface="' + font + b'"')

    content = re.sub(rb"(?s):m(?:aj|in)orFont>.*?(?=:m(?:aj|in)orFont>|\Z)", filled, content)
    return retouch_drawing(content, draft)


def retouch_opendocument(content: bytes, draft: Draft) -> bytes:
    source, target, asian = draft.translator.source, draft.translator.target, east_asian(draft)
    language, _, country = language_tag(draft).partition("-")

    def changed(tag: str, values: dict[str, str]) -> str:
        if not asian:
            is_source = any(
                names_language(values.get(slot), source) for slot in ("language", "language-asian")
            )
            if not is_source or names_language(values.get("language"), target):
                return tag
            tag = with_attribute(tag, "fo:language", language)
            return with_attribute(tag, "fo:country", target.region if target and target.region else "none")
        if "language-asian" in values or "language" in values:
            tag = with_attribute(tag, "style:language-asian", language)
            tag = with_attribute(tag, "style:country-asian", country)
        old = values.get("font-name-asian") or values.get("font-family-asian")
        if (old or "language" in values) and (new := asian.font_for(old or "")) != old:
            # A font's name must be declared elsewhere, and its family need not.
            tag = re.sub(r'\s+style:font-name-asian="[^"]*"', "", tag)
            tag = with_attribute(tag, "style:font-family-asian", f"'{new}'")
        return tag

    return _retagged(content, "text-properties", changed) if language and b"xmlns:fo=" in content else content
