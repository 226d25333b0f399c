"""Simplified and Traditional Chinese: telling them apart and converting between them."""

from collections.abc import Callable
from functools import cache, lru_cache

from zhuyi.support.lazy import lazy_pattern

HAN = lazy_pattern(r"\p{Han}")


@cache
def _converter(conversion: str) -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC(conversion).convert
    return convert


def to_script(text: str, script: str) -> str:
    """Write `text` in `Hans` or `Hant` characters. Words stay as they are."""
    if not HAN.search(text):
        return text
    if script == "Hant":
        return _converter("s2tw")(text)
    # Taiwan writes 著 for 着, which only the Taiwanese table knows; but that table would also rewrite
    # the 著 and 么 of text that is Simplified already.
    return _converter("tw2s")(text) if _is_traditional(text) else text


@lru_cache(maxsize=20_000)
def _is_traditional_only(character: str) -> bool:
    # GB 2312 is the Simplified repertoire: what it holds (乾, 著) is no evidence of Traditional text,
    # apart from two characters that it keeps only for rare surnames.
    is_shared = character.encode("gb2312", "ignore") and character not in "後於"
    return not is_shared and _converter("tw2s")(character) != character


@lru_cache(maxsize=20_000)
def _is_simplified_only(character: str) -> bool:
    # Likewise Big5 for Traditional (台, 后, 里).
    return not character.encode("big5", "ignore") and _converter("s2tw")(character) != character


def _is_traditional(text: str) -> bool:
    """Everyday Simplified text is told without a converter, which takes a tenth of a second to load."""
    return any(map(_is_traditional_only, HAN.findall(text)))


def script_of(text: str) -> str:
    """`Hant` if any character is Traditional only, else `Hans` if any is Simplified only, else empty."""
    if _is_traditional(text):
        return "Hant"
    return "Hans" if any(map(_is_simplified_only, HAN.findall(text))) else ""


_HALF_WIDTH = lazy_pattern(
    r"(?<=[\p{Han}\p{Co}”）》]) ?([,?!;:]|\.(?=$| )) ?|(?<!\d) ?([,?!;]) ?(?=\p{Han}|$)"
)
_BRACKETED = lazy_pattern(r" ?[(（](?=[^()（）]*\p{Han})([^()（）]++)[)）] ?")
_GROUPED_NUMBER = lazy_pattern(r"(?<!\d)\d{1,3}(?:,\d{3}(?!\d))++")
_FULL_WIDTH = dict(zip(",?!;:.", "，？！；：。", strict=True))


def full_width_punctuation(text: str) -> str:
    """Chinese with Chinese punctuation. Models trained on web text mix in the ASCII kind."""
    if not HAN.search(text):
        return text
    text = _BRACKETED.sub(lambda found: f"（{found[1].strip()}）", text)
    return _HALF_WIDTH.sub(lambda found: _FULL_WIDTH[found[1] or found[2]], text)


def with_commas_of(source: str, text: str) -> str:
    """Web text also has the opposite fault, and writes the source's 8,848 as 8，848."""
    for number in _GROUPED_NUMBER.findall(source) if "，" in text else ():
        text = text.replace(number.replace(",", "，"), number)
    return text
