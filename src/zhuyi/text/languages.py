"""Languages as people type them, reduced to one spelling. The tables are Unicode's CLDR, through Babel."""

import re
from dataclasses import dataclass
from functools import cache

from babel import localedata
from babel.core import Locale, get_global

from zhuyi.errors import ZhuyiError

_TAG = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?")

# Spellings in wide use that CLDR lacks. `zt` and `pb` are LibreTranslate's, `zhs` and `zht` OPUS's.
_NICKNAMES = {
    "zt": "zh-hant",
    "zhs": "zh-hans",
    "zht": "zh-hant",
    "pb": "pt-br",
    "cn": "zh",
    "jp": "ja",
    "mandarin": "zh",
    "汉语": "zh",
    "漢語": "zh-hant",
    "普通话": "zh",
    "英文": "en",
    "德文": "de",
    "法文": "fr",
    "日文": "ja",
    "繁體中文": "zh-hant",
}

# CLDR folds Dari into Persian, and Twi into Akan, but models tell them apart.
_KEPT_APART = {"prs": ("fa", "AF"), "twi": ("tw", "")}

_UNSPACED_SCRIPTS = {"Hans", "Hant", "Hani", "Jpan", "Thai", "Laoo", "Khmr", "Mymr", "Tibt", "Yiii"}


@dataclass(frozen=True)
class Language:
    """A BCP 47 language. `script` and `region` are empty unless they were asked for."""

    code: str
    script: str = ""
    region: str = ""

    def __str__(self) -> str:
        return "-".join(part for part in (self.code, self.script, self.region) if part)

    @property
    def name(self) -> str:
        """The English name, or the tag where no table has one."""
        names = Locale("en").languages
        return str(names.get(str(self).replace("-", "_")) or names.get(self.code) or self)

    @property
    def usual_script(self) -> str:
        """The ISO 15924 code of the script that this language is written in; empty if unknown."""
        likely = str(get_global("likely_subtags").get(self.code, "")).split("_")
        return self.script or (likely[1] if len(likely) > 1 else "")

    @property
    def spaced(self) -> bool:
        """Whether spaces stand between its words."""
        return self.usual_script not in _UNSPACED_SCRIPTS


def parse_language(text: str | Language) -> Language:
    """Read a code (`zh-CN`, `zh_Hans`, `cmn`) or a name (`Chinese`, `中文`). Any well-formed code passes."""
    if isinstance(text, Language):
        return text
    language = find_language(text)
    if language is None:
        raise ZhuyiError(
            f"{text!r} is not a language. Give a code such as en, de, zh or zh-Hant, "
            "or a name such as German or 中文."
        )
    return language


def find_language(text: str) -> Language | None:
    """Like `parse_language`, but None for text that is neither a well-formed code nor a name."""
    spelling = text.strip().casefold()
    spelling = _NICKNAMES.get(spelling, spelling)
    parts = _TAG.fullmatch(spelling.replace("_", "-"))
    if parts is None:
        tag = _tags_by_name().get(spelling)
        parts = _TAG.fullmatch(tag.casefold().replace("_", "-")) if tag else None
    if parts is None:
        return None
    code, script, region = parts[1], (parts[2] or "").title(), (parts[3] or "").upper()
    if len(code) == 3:  # deu and ger are de; cmn and zho are zh
        code, own_region = _KEPT_APART.get(code) or (_alias(code), "")
        region = region or own_region
    if code == "zh":  # for Chinese, a region is a way of naming a script
        script = script or {"": "", "TW": "Hant", "HK": "Hant", "MO": "Hant"}.get(region, "Hans")
        region = ""
    return Language(code, script, region)


def _alias(code: str) -> str:
    return str(get_global("language_aliases").get(code, code)).split("_")[0]


@cache
def _tags_by_name() -> dict[str, str]:
    """Each language's name in itself, in Chinese and in English."""
    english = Locale("en").languages
    codes = (tag for tag in map(str, english) if len(tag) == 2 and localedata.exists(tag))
    tags = {str(Locale(code).languages.get(code, code)).casefold(): code for code in codes}
    for names in (Locale("zh", script="Hant").languages, Locale("zh").languages, english):
        tags.update({name.casefold(): str(tag) for tag, name in names.items()})
    tags.update({"chinese (simplified)": "zh_Hans", "chinese (traditional)": "zh_Hant"})
    return tags
