"""Which encoding unlabelled bytes are in.

Each candidate decodes a sample, and its reading is priced in bits, roughly -log2 of how likely a
writer was to type it. The cheapest wins. Unlike frequency statistics this works on a single word, which is
what a glossary or a line on a pipe may be; charset-normalizer is asked when no candidate fits.
"""

import codecs
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

SAMPLE_BYTES = 8192

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_NON_ASCII_RUN = re.compile(rb".?[\x80-\xff]+(?:.{1,2}[\x80-\xff]+)*.{0,2}", re.DOTALL)
_PUNCTUATION = frozenset("\xa0«»¡¿°£€©®§‘’“”„–—…•·×™，。、！？：；（）《》「」『』【】～\u3000")
_FREQUENT_HANGUL = frozenset(
    "이다는의에을를하고가지한기로서은사도리자어아나니있습대시인수요세그해게것정들적"
    "일안녕입학생보면만국부상우주내없했과전제라여합감까저무마"
)
_FREQUENT_HAN = frozenset(
    "的一是不了我你他她在有人这這个個们們中来來上大为為和国國到说說好么麼要就会會学學生"
)

# Prices, in bits.
_ASCII, _FREQUENT, _COMMON, _RARE, _IMPOSSIBLE = 5, 7, 13, 20, 40
_DAMAGED_BYTE = 22


class _Candidate(NamedTuple):
    encoding: str
    prior: int  # bits of doubt before any text is seen
    writing: str  # a system of characters, or "letters"
    letters: str = ""  # what one language uses beyond ASCII


_RUSSIAN = "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"
_ALPHABETS = (
    _Candidate("cp1252", 3, "letters", "äöüß"),
    _Candidate("cp1252", 3, "letters", "àâçéèêëîïôœùûü"),
    _Candidate("cp1252", 3, "letters", "áéíñóúüºª"),
    _Candidate("cp1252", 4, "letters", "àáâãçéêíóôõúºª"),
    _Candidate("cp1252", 4, "letters", "àèéìòóù"),
    _Candidate("cp1252", 4, "letters", "åäæéöø"),
    _Candidate("cp1252", 12, "letters", "áæðéíóöúýþ"),
    _Candidate("cp1250", 8, "letters", "ąćęłńóśźż"),
    _Candidate("cp1250", 8, "letters", "áäčďéěíľňóôřšťúůýž"),
    _Candidate("cp1250", 8, "letters", "áéíóöőúüű"),
    _Candidate("cp1250", 9, "letters", "čćđšž"),
    _Candidate("cp1250", 9, "letters", "ăâîşţ"),
    _Candidate("iso8859-2", 11, "letters", "ąćęłńóśźż"),
    _Candidate("iso8859-2", 11, "letters", "áäčďéěíľňóôřšťúůýž"),
    _Candidate("cp1254", 8, "letters", "âçğıİöşü"),
    _Candidate("cp1257", 12, "letters", "āąčēęėģīįķļņšūųž"),
    _Candidate("mac-roman", 14, "letters", "äöüßàâçéèêîôùáíñóú"),
    _Candidate("cp1251", 8, "letters", _RUSSIAN + "ґєії"),
    _Candidate("koi8-r", 14, "letters", _RUSSIAN),
    _Candidate("cp1253", 12, "letters", "αβγδεζηθικλμνξοπρςστυφχψωάέήίόύώ"),
    _Candidate("cp1255", 12, "letters", "".join(map(chr, range(0x5D0, 0x5EB)))),
    _Candidate("cp1256", 12, "letters", "".join(map(chr, range(0x621, 0x64B))) + "پچژکگ،؟"),
    _Candidate("cp874", 14, "letters", "".join(map(chr, range(0xE01, 0xE4E)))),
)
_EVERY_ALPHABET = "".join(candidate.letters for candidate in _ALPHABETS)
_UTF8 = _Candidate("utf-8", 0, "unicode", _EVERY_ALPHABET)
_NARROW = (
    _UTF8,
    _Candidate("gb18030", 2, "chinese"),
    _Candidate("cp950", 5, "chinese"),
    _Candidate("big5hkscs", 9, "chinese"),
    _Candidate("cp932", 6, "japanese"),
    _Candidate("euc_jp", 10, "japanese"),
    _Candidate("cp949", 9, "korean"),
    *_ALPHABETS,
)
_WIDE = tuple(
    _Candidate(encoding, 14, "unicode", _EVERY_ALPHABET)
    for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
)


def is_utf8(sample: bytes) -> bool:
    """Whether `sample`, which may stop in mid-character, is valid UTF-8."""
    try:
        codecs.utf_8_decode(sample, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def guess_wide(start: bytes) -> str | None:
    """The form of UTF-16 or UTF-32 that a file with no byte order mark begins in, if any."""
    sample = start[:1024]
    if is_utf8(sample) and not _CONTROL_BYTE.search(sample):
        return None
    best, _ = _cheapest(sample, _NARROW + _WIDE, cut=len(start) > len(sample) or b"\0" in sample)
    if best not in _WIDE:
        return None
    # Arbitrary bytes also read as UTF-16: as a string of rare characters.
    text = sample.decode(best.encoding, "ignore")
    return best.encoding if _price(text, best) < len(text) * (_COMMON + 2) else None


def looks_binary(start: bytes) -> bool:
    """A stray control character is no reason to refuse text; a steady supply of them is."""
    sample = start[:SAMPLE_BYTES]
    controls = len(_CONTROL_BYTE.findall(sample))
    return controls > 2 and controls > len(sample) * (0.25 if is_utf8(sample) else 0.02)


def evidence(block: bytes) -> bytes:
    """The parts of `block` that are not ASCII, with the characters round them."""
    return b"" if block.isascii() else b" ".join(_NON_ASCII_RUN.findall(block)) + b" "


def guess_narrow(sample: bytes) -> str | None:
    """The ASCII-compatible encoding of `sample`, made by `evidence`. Damaged UTF-8 is still `utf-8`."""
    cut = len(sample) > SAMPLE_BYTES
    sample = sample[:SAMPLE_BYTES]
    if is_utf8(sample):
        return "gb18030" if _is_chinese_passing_for_utf8(sample) else "utf-8"
    best, price = _cheapest(sample, _NARROW, cut=cut)
    if best is _UTF8 or len(sample) < 200 or price < len(sample) * 9:
        return best.encoding
    from charset_normalizer import from_bytes

    match = from_bytes(sample).best()
    return codecs.lookup(match.encoding).name if match else None


def _is_chinese_passing_for_utf8(sample: bytes) -> bool:
    # A word or two of GBK can be valid UTF-8: 学习 reads as ѧϰ, two alphabets in one word.
    text = sample.decode("utf-8", "ignore")
    if len(sample) > 200 or max(text, default="") > "\u07ff":
        return False
    words = re.findall("[\u0100-\u07ff]{2,}", text)
    return any(len({_script(c) for c in word if c.isalpha()} - {"MODIFIER"}) > 1 for word in words) and all(
        c.isascii() or _is_common_han(c) for c in sample.decode("gb18030", "replace")
    )


def _cheapest(sample: bytes, candidates: tuple[_Candidate, ...], *, cut: bool) -> tuple[_Candidate, int]:
    def price(candidate: _Candidate) -> int:
        text = codecs.getincrementaldecoder(candidate.encoding)("replace").decode(sample, final=not cut)
        return candidate.prior + _price(text, candidate) + (0 if text else _IMPOSSIBLE * len(sample))

    return min(((candidate, price(candidate)) for candidate in candidates), key=lambda priced: priced[1])


def _price(text: str, candidate: _Candidate) -> int:
    return sum(
        _character_price(character, candidate) + _neighbour_price(previous, character)
        for previous, character in zip(" " + text, text, strict=False)
    )


@lru_cache(maxsize=1 << 16)
def _character_price(character: str, candidate: _Candidate) -> int:
    if character == "\ufffd":
        return _DAMAGED_BYTE if candidate is _UTF8 else _IMPOSSIBLE
    if character in "\t\n\r" or " " <= character <= "~":
        return _ASCII
    if character in _PUNCTUATION:
        return _FREQUENT + 1
    if character in candidate.letters:
        return _FREQUENT if _script(character) == "LATIN" else _ASCII + 1
    if character.lower() in candidate.letters:
        return _FREQUENT + 2
    if unicodedata.category(character)[0] == "C":
        return _RARE if character.isascii() else _IMPOSSIBLE
    script, writing = _script(character), candidate.writing
    if script == "CJK" and writing in ("chinese", "japanese", "unicode"):
        if character in _FREQUENT_HAN:
            return _FREQUENT
        return _COMMON - 1 if _is_common_han(character) else _RARE - 2
    if script.startswith(("HIRAGANA", "KATAKANA")) and writing in ("japanese", "unicode"):
        return _FREQUENT
    if script == "HANGUL" and writing in ("korean", "unicode"):
        if character in _FREQUENT_HANGUL:
            return _FREQUENT
        return _COMMON if len(character.encode("euc_kr", "ignore")) == 2 else _RARE
    return _COMMON if script in ("FULLWIDTH", "LATIN") else _RARE


@lru_cache(maxsize=1 << 16)
def _neighbour_price(previous: str, character: str) -> int:
    """What is odd about two characters side by side: a change of script or case inside a word."""
    if "\uff00" < previous < "\uff20" and "a" <= character <= "z":  # full-width punctuation, then half a word
        return 4
    if previous.isalpha() and character in "¡¿§":  # these stand before a word, never inside one
        return 8
    if (previous + character).isascii() or not (_is_letter(previous) and _is_letter(character)):
        return 0
    scripts = {_script(previous), _script(character)}
    if scripts <= {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL"}:
        return 0
    if len(scripts) > 1:
        return 7 if "CJK" in scripts else 9
    accents_in_a_row = scripts == {"LATIN"} and not previous.isascii() and not character.isascii()
    return 3 * accents_in_a_row + (8 if previous.islower() else 1) * character.isupper()


def _is_letter(character: str) -> bool:
    # Thai writes vowels and tones as marks. The accents of decomposed Latin belong to no script.
    return character.isalpha() or (
        unicodedata.category(character) == "Mn" and _script(character) != "COMBINING"
    )


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def _is_common_han(character: str) -> bool:
    """Whether a national standard puts it in its first level, that of everyday characters."""
    return (
        b"\xb0" <= character.encode("gb2312", "ignore") < b"\xd8"
        or b"\xa4\x40" <= character.encode("big5", "ignore") < b"\xc6\x80"
        or b"\x88\x9f" <= character.encode("shift_jis", "ignore") < b"\x98\x73"
    )
