"""What a column heading, a file suffix or a language attribute says about the text under it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from babel.core import Locale, UnknownLocaleError

from zhuyi.text.languages import Language, find_language

_CODE = re.compile(r"[a-z]{2,3}(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?")
_ROLES = {
    "source": "source src original input term msgid quelle quelltext ausgangstext begriff 原文 源语言 源文本 "
    "源语 源語言 术语 術語",
    "target": "target tgt trg translation translated output reference ref msgstr meaning ziel zieltext "
    "übersetzung traduction traducción 译文 譯文 翻译 翻譯 译名 譯名 译法 目标语言 目标文本 目标语 目標語言",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_HAN_FILLER = "句子|文本|名称|名稱|单词|單詞|词汇|詞彙|词语|简体|繁体|繁體"
_FILLER = re.compile(
    r"text|sentences?|sent|segment|string|phrase|words?|terms|language|lang|col|column|unnamed|name|version|"
    r"preferred|approved|equivalent|mandarin|simplified|traditional|us|uk|gb|cn|tw|united|states|kingdom|"
    rf"satz|{_HAN_FILLER}|\d+"
)
# Headings that say nothing of their column's language.
_GENERIC_HEADING = re.compile(
    r"from|to|words?|terms|phrase|text|sentence|definition|description|key|value|id|notes?|comments?|remarks?|"
    r"context|单词|词汇|词语|释义|解释|序号|编号|备注|说明|單詞|釋義|序號|備註"
)
_HAN_ROLE = "|".join(sorted((word for word in _ROLE_OF if word > "\u4e00"), key=len, reverse=True))
_WORD = re.compile(rf"{_HAN_ROLE}|{_HAN_FILLER}|\d+|(?:(?!{_HAN_ROLE}|{_HAN_FILLER})[^\W\d_])+")
_QUALIFIER = re.compile(r"[(（][^()（）]*[)）]\Z")
_SCRIPT_WORDS = {"simplified": "Hans", "简体": "Hans", "traditional": "Hant", "繁体": "Hant", "繁體": "Hant"}


class Label(NamedTuple):
    language: Language | None = None
    role: str = ""  # "source" or "target"


def language_of_code(code: str) -> Language | None:
    """`find_language` for codes alone, which spares loading every language's name."""
    code = code.strip().casefold()
    return find_language(code) if _CODE.fullmatch(code) else None


def closeness(found: Language | None, wanted: Language) -> int:
    """0 for another language; otherwise more, the better script and region agree."""
    if found is None or found.code != wanted.code:
        return 0
    return 1 + 4 * (found.usual_script == wanted.usual_script) + 2 * (found.region == wanted.region)


def closest_two(
    found: Sequence[Language | None], source: Language, target: Language
) -> list[tuple[int, int]]:
    """The places of the source and target languages in `found`: none, one way, or several equally good."""
    sources, targets = (
        [(place, score) for place, language in enumerate(found) if (score := closeness(language, wanted))]
        for wanted in (source, target)
    )
    scores = {(i, j): one + other for i, one in sources for j, other in targets if i != j}
    return [places for places, score in scores.items() if score == max(scores.values())]


def is_generic_heading(cell: str) -> bool:
    return bool(_GENERIC_HEADING.fullmatch(cell.strip().casefold()))


def read_heading(cell: str, source: Language, target: Language) -> Label | None:
    """Understand `English`, `zh_CN`, `text_en`, `Source (de)` or `译文`. None for any other text."""
    text = cell.strip(" #*:：").casefold()
    if not text or len(text) > 40:
        return None
    names = _language_names(source, target)

    def language_named(word: str) -> Language | None:
        # Most words of three letters are some language's code, so only the two in question count.
        coded = language_of_code(word)
        return names.get(word) or (coded if coded and coded.code in (source.code, target.code) else None)

    if language := language_named(text):
        return Label(language)
    role, words = "", _WORD.findall(text)
    for word in words:
        if word in _ROLE_OF:
            role = role if role == "target" else _ROLE_OF[word]
        elif language is None and (named := language_named(word)):
            language = named
        elif not (_FILLER.fullmatch(word) or word in ("hans", "hant") or (language and language_named(word))):
            qualifier = _QUALIFIER.search(text)  # Chinese (PRC)
            if not (language and qualifier and word in qualifier[0]):
                return None
    if language and language.code == "zh":
        script = next((_SCRIPT_WORDS[word] for word in words if word in _SCRIPT_WORDS), language.script)
        language = Language("zh", script)
    numbered = len(words) > 1 and words[-1].isdigit() and not words[0].isdigit()  # sentence1, sentence2
    return Label(language, role) if language or role or numbered else None


@cache
def _language_names(source: Language, target: Language) -> dict[str, Language]:
    """Every language's English name and two-letter code; these two's names in Chinese and in each other."""
    english = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    names = {spelling.casefold(): Language(code) for code in english for spelling in (code, english[code])}
    for locale in {"en", "zh", "zh_Hant", source.code, target.code}:
        with suppress(UnknownLocaleError, ValueError):
            table = Locale.parse(locale).languages
            for code in {source.code, target.code} & set(table):
                name = table[code].casefold()
                names[name] = names[name.replace("语", "文")] = Language(code)
    return names | dict.fromkeys(("mandarin", "汉语", "漢語", "cn"), Language("zh"))
