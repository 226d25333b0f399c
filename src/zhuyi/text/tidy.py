"""Other spellings of ordinary characters, as typesetting and PDF files leave them."""

import unicodedata
from collections.abc import Iterator

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit, Edited

ODD_SPACE = r"[^\P{Zs} \u3000]"
# Those that NFKC leaves alone: simplified radicals that are also characters, hyphens and a joiner.
_LOOK_ALIKES = {
    **dict(
        zip(
            "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻗⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳",
            "母民虎西见角贝车長镸长门雨青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟",
            strict=True,
        )
    ),
    "⼾": "户",
    "\u2010": "-",
    "\u2011": "-",
    "\u2060": "",
}
# Ligatures, Kangxi radicals, and full-width letters and digits.
_VARIANT = lazy_pattern(
    rf"{ODD_SPACE}|[\ufb00-\ufb06ĳĲ\u2f00-\u2fd5０-９Ａ-Ｚａ-ｚ{''.join(_LOOK_ALIKES)}]|(?<=[０-９])．(?=[０-９])"
)


def plain_characters(text: str) -> Iterator[Edit]:
    """Unlike NFKC as a whole, these edits keep ，。？ and x² as they are."""
    for found in () if text.isascii() else _VARIANT.finditer(text):
        yield Edit(*found.span(), _LOOK_ALIKES.get(found[0], unicodedata.normalize("NFKC", found[0])))


def tidy(text: str) -> str:
    return Edited(text, plain_characters(text)).text
