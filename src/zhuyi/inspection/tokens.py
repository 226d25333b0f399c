"""Tokens, and the words that they spell: people ask about words, and a word may be several tokens."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from zhuyi.errors import ZhuyiError
from zhuyi.text.tokenizer import Tokenizer

# Scripts written without spaces give no sign of where a word ends, so there each token stands alone.
_WORD = regex.compile(
    r"(?V1)(?:[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]|(?<=\w)['’](?=\w))+|\S"
)
_NUMBERED = regex.compile(r"(.+)#([0-9]{1,4})")


@dataclass(frozen=True)
class Word:
    text: str
    start: int  # its tokens are [start, end)
    end: int


@dataclass(frozen=True)
class Tokens:
    ids: tuple[int, ...]
    tokens: tuple[str, ...]
    words: tuple[Word, ...]


def tokens_of(ids: Sequence[int], tokenizer: Tokenizer) -> Tokens:
    """Every token belongs to one word. A token that is no text, such as the end, is a word of its own."""
    pieces = tuple(tokenizer.pieces[index] for index in ids)
    text, offsets = tokenizer.decode_with_offsets(ids)
    word_ends = {found.end() for found in _WORD.finditer(text)}
    words, first = [], 0
    for index, (start, end) in enumerate(offsets):
        is_text = ids[index] not in tokenizer.control_ids
        if not is_text or (start < end and end in word_ends) or index == len(ids) - 1:
            spelled = text[offsets[first][0] : end].strip() if is_text else ""
            words.append(Word(spelled or pieces[index], first, index + 1))
            first = index + 1
    return Tokens(tuple(ids), pieces, tuple(words))


def find_tokens(asked: str, words: Sequence[Word]) -> slice:
    """The tokens that spell `asked`: a word or several in a row. `the#2` is the second `the`."""
    numbered = _NUMBERED.fullmatch(asked)
    spelling, number = (numbered[1], int(numbered[2])) if numbered else (asked, None)
    found = _occurrences(spelling, words)
    if not found:
        listed = " ".join(word.text for word in words)
        raise ZhuyiError(f"There is no word {spelling!r} here. Choose from: {listed}")
    if number is None and len(found) == 1:
        return found[0]
    if number is None or not 1 <= number <= len(found):
        choices = " or ".join(f"{spelling}#{index + 1}" for index in range(len(found)))
        raise ZhuyiError(f"{asked!r} does not pick out one word. Write {choices}.")
    return found[number - 1]


def _occurrences(spelling: str, words: Sequence[Word]) -> list[slice]:
    wanted, folded = _folded(spelling), [_folded(word.text) for word in words]
    return [
        slice(words[first].start, words[last].end)
        for first in range(len(words))
        for last in range(first, len(words))
        if "".join(folded[first : last + 1]) == wanted
    ]


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
