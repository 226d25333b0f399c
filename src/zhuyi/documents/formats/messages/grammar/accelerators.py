"""The keyboard shortcuts of menus and buttons: `&File`, `E&xit`, `_Open`."""

import re

import regex

from zhuyi.documents.segments.spacing import UNSPACED

# R&D, &amp;, snake_case and _Emphasis_ hold none.
_ACCELERATOR = re.compile(
    r"(?<![\w&])&(?=[A-Za-z])(?!\w+[;=])|(?<=[A-Za-z])&(?=[a-z])(?!\w+[;=])"
    r"|(?<!\S)_(?=[A-Z][a-z]*\b)(?![^_]*\S_(?!\w))"
)
# Before a small letter, an underscore counts only in a capitalised label: Pre_view, Save _as.
_INNER_UNDERSCORE = re.compile(
    r"(?:[A-Z][A-Za-z]*+ )*+(?:[A-Z][a-z]*+|(?<= ))(_)[a-z]++(?: [A-Za-z]++)*+[.…:]*"
)
_NOT_A_WORD = r"\*\.\w+|%[\w()$.]+|\{[^{}]*\}|<[^<>]*>|&\w+;"
_MOST_WORDS_IN_A_LABEL = 8


def split_accelerator(label: str) -> tuple[str, str]:
    """`label` without its marker, which would hide a word from the model, and the marker with its key."""
    found = [marker.start() for marker in _ACCELERATOR.finditer(label)]
    if inner := _INNER_UNDERSCORE.fullmatch(label):
        found.append(inner.start(1))
    if len(found) != 1 or len(label.split()) > _MOST_WORDS_IN_A_LABEL or re.search(r"://|\n", label):
        return label, ""
    start = found[0]
    return label[:start] + label[start + 1 :], label[start : start + 2]


def with_accelerator(label: str, accelerator: str) -> str:
    """Mark the same key if the translation has it, else its first letter; in Chinese, add `(&F)`."""
    marker, key = accelerator[0], accelerator[1]
    label, tab, keys = label.partition("\t")  # a menu shows the key combination in a column of its own
    words = re.sub(_NOT_A_WORD, lambda found: " " * len(found[0]), label)
    if not regex.search(f"[{UNSPACED}\\p{{Hangul}}]", words):
        found = re.search(key, words, re.IGNORECASE) or re.search(r"[^\W\d_]", words)
        if found:
            return label[: found.start()] + marker + label[found.start() :] + tab + keys
    end = len(label.rstrip(".…。:： "))
    return f"{label[:end]}({marker}{key.upper()}){label[end:]}{tab}{keys}"
