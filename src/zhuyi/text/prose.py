"""What ordinary prose looks like between two spaces. Whatever looks otherwise is taken for syntax."""

from collections.abc import Iterator

from zhuyi.support.lazy import lazy_pattern

# Scripts that put no space before a code, typographers' punctuation, and what cannot be seen.
_BETWEEN_RUNS = (
    r"\s\p{C}\p{Han}\p{Hira}\p{Kana}\p{Hang}\p{Thai}\p{Laoo}\p{Khmr}\p{Mymr}\u3000-\u303f\uff00-\uffef"
    r"[\p{P}--[!-~]]"
)
_RUN = lazy_pattern(rf"(?V1)[^{_BETWEEN_RUNS}]++")

_WORD = r"&?[\p{L}\p{M}\p{No}\p{Nl}´]++(?:\((?:i?e?s|e?n|e|S)\))?"  # &Save has a shortcut letter
_SIGN = "[-+−±~≈<>≤≥#№]"
_AMOUNT = (  # -5°C, US$3.50, 10:30pm, 1990s, 18+, 6'2
    rf"{_SIGN}?(?:[A-Z]{{0,3}}\p{{Sc}})?-?\.?\d++(?:[.,:×]\d++)*+[%°℃℉]?[\p{{L}}\p{{M}}\p{{No}}]*+[+\p{{Sc}}]?"
)
_PART = rf"(?:{_AMOUNT}|[A-Z]{{1,3}}\p{{Sc}}(?!\w)|°?{_WORD})"
_JOINT = (
    r"[.,!?\"')\]]{0,3}(?:-{1,3}|\.{2,}+)[\"'(]?"  # hyphens, dashes and dots
    r"|\.?[/',&]|(?<=\d)~|`(?=(?:[dmst]|ll|[rv]e)\b)"  # and/or, it's, R&D, 3~5
    r"|(?<=\p{Lu}\p{Ll}+):(?=\d)"  # Time:10, but not localhost:80
    r"|(?<!\p{L}{2})\.|\.(?!\p{Ll}{2})|[.;!?]\"?(?=\p{Lu})"  # e.g., or a stop without its space; not os.path
    r"|(?<=\p{L}{3}|\d)\(|(?<=\(\p{L}{1,4})\)|(?<=\p{L})\]"  # 25(40%), (un)do, [T]he
)
_ALONE = rf"{_SIGN}|[=×÷/&%°℃℉\p{{Sc}}]|[A-Z]{{1,3}}\p{{Sc}}"
_OPENERS, _CLOSERS = "([\"'", ")]\"'.,;:!?"
_PROSE = lazy_pattern(
    r"(?:(?<=[^\s\0])[.,;:!?)/%]++)?"  # after Chinese, which takes no space
    rf"(?:[(\[\"'`-]|\.{{2,}}+)*+(?:{_PART}(?:(?:{_JOINT}){_PART})*+|{_ALONE})?[-)\]\"'.,;:!?(]*+"
    r"[/&]?"
)
_SENTENCE_MARKS = frozenset("()[]\"'.,;!?")
_WIDE = lazy_pattern(r"[\p{Han}\p{Hira}\p{Kana}\p{Hang}]")


def unusual_runs(text: str) -> Iterator[tuple[int, int]]:
    """Where `text` is not prose. A NUL stands for a character that is known to be syntax."""
    for run in _RUN.finditer(text):
        start, end = run.span()
        if run[0].isalpha():
            continue
        is_link = text[start - 1 : start] == text[end : end + 1] == "\0"  # as in %s:%d
        if is_link and not any(c.isalnum() or c in _SENTENCE_MARKS for c in run[0]):
            yield start, end
        elif not _PROSE.fullmatch(text, start, end):
            yield _without_punctuation(text, start, end)


def _without_punctuation(text: str, first: int, last: int) -> tuple[int, int]:
    """The sentence keeps its own marks, but a bracket that the run opens is the run's to close."""
    start = last - len(text[first:last].lstrip(_OPENERS))
    end = start + len(text[start:last].rstrip(_CLOSERS))
    for opener, closer in ("()", "[]", '""', "''"):
        core = text[start:end]
        unclosed = core.count(opener) % 2 if opener == closer else core.count(opener) - core.count(closer)
        if unclosed > 0 and closer in text[end:last]:
            end = text.index(closer, end, last) + 1
        elif unclosed and opener in text[first:start]:
            start = text.rindex(opener, first, start)
    return (start, end) if start < end else (first, last)


def prose_size(text: str) -> int:
    """About how much a text says, in Latin letters; a Chinese character says as much as three."""
    return sum(map(str.isalpha, text)) + (0 if text.isascii() else 2 * len(_WIDE.findall(text)))
