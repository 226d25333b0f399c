"""Text in capitals or Title Case, written as a sentence. The vocabulary knows each word's usual case."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import regex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.edits import Edit
from zhuyi.text.languages import Language
from zhuyi.text.tokenizer import Tokenizer

_WORD = lazy_pattern(r"(?<![\w&.]\b&|\w)(?P<stem>[\p{Lu}\p{Ll}\p{M}]++)(?P<ending>['’]\p{L}{1,2})?(?!\w|&\w)")
_TWO_CAPITALS = lazy_pattern(r"\p{Lu}.*\p{Lu}")
_OPENS = lazy_pattern(r"(?<=^[^\w\0]*|[.!?:]\s+[\"“‘]?|,\s[\"“])")
_INITIAL = lazy_pattern(r"(?<=\b\w\.)\w\b|\w\.\w\b")
_VOWEL = lazy_pattern(r"[AEIOUY]|[^A-Z]")
# These open so many English sentences that they are more common with their capital, yet are no names.
_OPENING_WORD = lazy_pattern(
    "he|she|it|we|they|you|there|this|that|wh(?:at|en|ere|ich|o|ose|y)|how|please|thanks?|yes|no"
    "|everyone|everybody|nobody|let|don|do|did|are|is|my|if|just"
)
_INFLECTION = lazy_pattern(r"(?<=...)(?:s|ed|ing|ly)\Z")
_ALSO_ACRONYMS = {"US", "IT", "WHO"}
_STRESSED = {"NOT", "NEVER", "ALWAYS", "MUST", "ONLY", "VERY", "DON", "CANNOT", "REALLY"}
_SMALL_IN_TITLES = lazy_pattern("an?|the|and|but|n?or|a[st]|by|for|from|in|into|of|on|to|up|with|vs|is|are")


def sentence_case(text: str, vocabulary: Tokenizer, language: Language) -> Iterator[Edit]:
    """A NUL in `text` stands for a character that is no part of its prose."""
    if not _TWO_CAPITALS.search(text):
        return
    words = list(_WORD.finditer(text))
    spellings = {word.start(): _from_capitals(word, vocabulary) for word in _shouted(words)}
    if not spellings and language.code == "en" and _is_title(text, words):
        titled = (word for word in words if word["stem"].istitle() and word["stem"] != "I")
        spellings = {word.start(): word[0].lower() for word in titled if _is_common(word["stem"], vocabulary)}
    for word, following in pairwise(words):
        is_name = spellings.get(following.start(), following[0]).istitle() and following["stem"] != "I"
        is_changed = spellings.get(word.start(), "").islower() and following.start() == word.end() + 1
        if is_changed and is_name and _opens_names(word[0].capitalize(), vocabulary):
            spellings[word.start()] = word[0].capitalize()
    for word in words:
        spelling = spellings.get(word.start(), word[0])
        if spelling != word[0] and not _INITIAL.match(text, word.start()):
            opens = _OPENS.match(text, word.start())
            yield Edit(*word.span(), spelling[0].upper() + spelling[1:] if opens else spelling)


def is_usually_lower(word: str, vocabulary: Tokenizer) -> bool:
    """Not a name or a German noun, which is more common with its capital."""
    lower = word.lower()
    rarity = _rarity(lower, vocabulary)
    return rarity[0] == 1 and (bool(_OPENING_WORD.fullmatch(lower)) or rarity <= _rarity(word, vocabulary))


def _rarity(word: str, vocabulary: Tokenizer) -> tuple[int, int]:
    """A common spelling takes few pieces, and pieces are numbered from the most common."""
    ids = vocabulary.encode(word)
    return len(ids) + ids.count(vocabulary.unknown_id), sum(ids)


def _shouted(words: list[regex.Match[str]]) -> Iterator[regex.Match[str]]:
    """Among ordinary words, one or two in capitals are most likely an acronym or a keyword."""
    for is_upper, group in groupby(words, lambda word: word[0].isupper()):
        run = list(group) if is_upper else []
        is_label = bool(run) and run[0] is words[0] and run[-1].string.startswith((":", "!"), run[-1].end())
        is_alone = len(run) == len(words) and (len(run) > 1 or "\0" not in run[0].string)
        is_phrase = sum(len(word[0]) > 1 and not word.string.startswith(",", word.end()) for word in run) > 2
        yield from (word for word in run if is_alone or is_label or is_phrase or word["stem"] in _STRESSED)


def _from_capitals(word: regex.Match[str], vocabulary: Tokenizer) -> str:
    upper, ending = word["stem"], (word["ending"] or "").lower()
    if upper in _ALSO_ACRONYMS and word.string.endswith("THE ", 0, word.start()):
        return upper + ending
    lower, capital = upper.lower(), upper.capitalize()
    if upper == "A" or _OPENING_WORD.fullmatch(lower) or ending[1:] == "t":
        return lower + ending
    usual = min(lower, capital, upper, key=lambda spelling: _rarity(spelling, vocabulary))
    pieces = _rarity(usual, vocabulary)[0]
    if pieces == 1:
        return usual + ending
    # A short word that the vocabulary must spell out, or one that can't be spoken, is an acronym.
    is_acronym = not _VOWEL.search(upper) or len(upper) <= min(pieces + 1, 4)
    return (upper if is_acronym else lower) + ending


def _is_title(text: str, words: list[regex.Match[str]]) -> bool:
    if any(word[0].islower() and not _SMALL_IN_TITLES.fullmatch(word[0]) for word in words):
        return False
    capitalised = sum(word["stem"].istitle() and len(word["stem"]) > 1 for word in words)
    # "Ask Bill." is a sentence, and "Save File" a title.
    return capitalised > 2 or (capitalised == 2 and not regex.search(r"[.,!?]", text))


def _is_common(word: str, vocabulary: Tokenizer) -> bool:
    lower, capital = _rarity(word.lower(), vocabulary), _rarity(word, vocabulary)
    stem = _INFLECTION.sub("", word) if capital[0] > 1 else word
    return lower[0] < capital[0] or is_usually_lower(word, vocabulary) or is_usually_lower(stem, vocabulary)


def _opens_names(word: str, vocabulary: Tokenizer) -> bool:
    """As New does in New York: it is nearly as common with its capital as without."""
    lower, capital = _rarity(word.lower(), vocabulary), _rarity(word, vocabulary)
    is_grammar = _SMALL_IN_TITLES.fullmatch(word.lower()) or _OPENING_WORD.fullmatch(word.lower())
    return capital[0] == 1 and capital[1] < 4 * lower[1] and not is_grammar
