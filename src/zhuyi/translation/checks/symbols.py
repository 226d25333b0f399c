"""The last check on syntax: brackets, symbols and codes are the same on both sides."""

import unicodedata
from collections import Counter

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.spans import blanked, find_spans

_SAME = str.maketrans("【】〔〕〈〉《》", "[]()<><>")
_BRACKETS = ("(", ")"), ("[", "]"), ("{", "}")
# No translator brings these in. Others stand for words: & for "and", # for "number", ~ for "to".
_NEVER_PROSE = lazy_pattern(r"[\[\]{}\\|^_*`@]|(?<!\d ?)[<>=](?! ?\d)|\p{Emoji_Presentation}")
# A name in its own script, an abbreviation or a plural's ending, which another language may do without.
_GLOSS = lazy_pattern(r"\((?:&?\p{Lu}[\p{Latin}\d.'’&-]*+ ?(?:(?:of|and|de|van|von) )?){1,8}\)|\(i?e?s\)")
_SETS_OFF = lazy_pattern(r"[,—–:;]| - ")
# A program fills these in. The first group is printf's number for one that has moved.
_PLACEHOLDER = lazy_pattern(
    r"%%|%(\d+\$)?(?:\(\w+\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLjzt])?"
    r"(?:[sdiufgcxXopm@]|<PRI\w+>)(?<!\d%[a-z])|%L?\d(?![\dA-F])|[$%]?\{\{? ?[\w.$]* ?\}\}?",
    regex.ASCII,
)
_OTHER_GRAMMAR = lazy_pattern(r"%[-_]?[YHMbBaA]\b|, *(?:plural|select|selectordinal|choice) *,")  # dates, ICU


def placeholder_changes(source: str, translation: str) -> tuple[list[str], list[str]]:
    """The placeholders that were lost, and those that are new. A named one may be repeated."""
    if _OTHER_GRAMMAR.search(source):
        return [], []

    def counted(text: str) -> Counter[str]:
        found = [each for each in _PLACEHOLDER.finditer(text) if each[0] != "%%"]
        named = {each[0] for each in found if each[1] or regex.search(r"[({] ?[\w.$]|^%L?\d$", each[0])}
        spellings = [*named, *(each[0] for each in found if each[0] not in named)]
        return Counter(
            regex.sub(r"^%(?:\d+\$)?(?:-?\d+(?=s))?| ", lambda m: m[0][:1].strip(), s) for s in spellings
        )

    before, after = counted(source), counted(translation)
    return sorted(before - after), sorted(after - before)


def lost_symbols(source: str, translation: str) -> list[str]:
    """The codes and brackets of `source` that `translation` lacks."""
    spans = find_spans(source)
    # Numbers have a check of their own, which knows that languages write them differently.
    codes = Counter(source[start:end] for start, end, kind in spans if kind != "number")
    lost = [code for code, count in codes.items() if translation.count(code) < count]
    before, after = _plain(blanked(source, spans, " ")), _plain(translation)
    before = _GLOSS.sub("", before)
    prose_after = _plain(blanked(translation, find_spans(translation), " "))
    for opener, closer in _BRACKETS:
        if opener in before and closer in before and not _renders_brackets(before, prose_after, opener):
            lost += [mark for mark in (opener, closer) if mark not in after]
    return lost


def new_symbols(source: str, translation: str) -> list[str]:
    """Those of `translation` that nothing in `source` accounts for."""
    before, after = _plain(source), _plain(translation)
    found = _NEVER_PROSE.findall(unicodedata.normalize("NFKC", translation))
    new = [symbol for symbol in found if symbol not in before]
    for opener, closer in _BRACKETS:
        excess = after.count(opener) - after.count(closer)
        if excess and before.count(opener) == before.count(closer):
            new.append(opener if excess > 0 else closer)
    return list(dict.fromkeys(new))


def quoted(symbols: list[str]) -> str:
    return ", ".join(f"“{symbol[:40]}”" for symbol in symbols[:5])


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_SAME)


def _renders_brackets(source: str, translation: str, opener: str) -> bool:
    """Whether a remark is set off in another way: by commas or dashes, or in round brackets for square."""
    if opener == "(":
        return len(_SETS_OFF.findall(translation)) > len(_SETS_OFF.findall(source))
    return opener == "[" and translation.count("(") > source.count("(")
