"""Cutting text into sentences, and overlong sentences into clauses. Only offsets are returned, so whatever
lies between the pieces can be kept."""

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.languages import Language
from zhuyi.text.spans import SYMBOL, blanked, find_spans, has_prose, known_spans
from zhuyi.text.tidy import ODD_SPACE

Range = tuple[int, int]

_LINE = lazy_pattern(r"[^\n]+")
# Tabs part columns and the others part lines, though not the lines that a file is counted in.
_CELL = lazy_pattern(r"[^\n\r\t\v\f\x1c-\x1e\x85\u2028\u2029]+")
_MARGIN = r"[\s\p{Cc}\u200b\ufeff]"
_ORDINAL = r"(?:\d{1,3}|[A-Za-z]|[ivx]{2,5}|[IVX]{2,5}|[一二三四五六七八九十]{1,3}|[甲乙丙丁]|[０-９]{1,2})"
_LABEL = (  # of an item in a list: 2. b) (iv) 1.2.3. （二） 三、 ①
    rf"(?:\d{{1,3}}(?:\.\d{{1,3}})*+[.)]|\(?{_ORDINAL}\))(?=\s(?!(?:and|or)\s))"
    r"|(?:[a-z]|[A-H]|[ivx]{2,5}|[IVX]{2,5})\.(?=\s++(?:\p{Lu}|\Z))"
    rf"|[(（]{_ORDINAL}[)）]、?(?!\s?\p{{Ll}})|{_ORDINAL}[)）、．.](?=\s?[\p{{Han}}“《])(?!\s?[一二三四五六七八九十两]\P{{P}}?[个十百千万天年])"
    r"|[①-⒛㈠-㈩㊀-㊉❶-➓][.、]?"
)
_OPENING = lazy_pattern(rf"(?:{_MARGIN}|{SYMBOL}|[•·‣◦]|[-–—*+>#=]++(?=\s)|{_LABEL})*+")
_CLOSING = lazy_pattern(rf"(?r)(?:{_MARGIN}|{SYMBOL})*")
_TRIMMED = lazy_pattern(r"\S(?:.*\S)?", regex.DOTALL)
# In chat, an emoji before a capital does the work of a full stop.
_EMOJI = rf"(?=\p{{Emoji_Presentation}}|.\ufe0f){SYMBOL}++"
_OTHER_STOP = lazy_pattern(
    rf"(?<=\w\s\w{{0,30}}\p{{Ll}}\s?){_EMOJI}\s+(?=\p{{Lu}})|(?<=\p{{Han}}{{4}}\s?){_EMOJI}\s*(?=\p{{Han}}{{4}})"
    r"|\bno\.\s+(?=\p{Lu}\p{Ll}|I\b)"  # which sentencex always takes for "number"
    r"|[。！？][”’」』]?(?=\d)"
)
# Matches at a cut that is none: inside a name, or after an abbreviation that sentencex lacks.
_FALSE_STOP = lazy_pattern(
    r"(?<=\.)[\p{Latin}\d]|(?<=X)X|(?<=\b(?i:approx|incl|excl|est|min|max|ca|tel|ext|dept)\.\s+)[^\p{Lu}\s]"
)
_OPENERS, _CLOSERS = '"“‘「『(（«', '"”’」』)）»'
_PAIRED_MARK = lazy_pattern(rf"[{_OPENERS}{_CLOSERS}\[\]'](?<!\w['’](?=\w))")
_SPEECH = lazy_pattern(rf"(?<=[:：,，]\s?)[{_OPENERS}](?=[^\s{_CLOSERS}][^{_CLOSERS}]*+\Z)")
_IN_BRACKETS = lazy_pattern(r"[(\[（【][^\s()\[\]（）【】][^()\[\]（）【】]*+[)\]）】]")
_WORD_IN_BRACKETS = lazy_pattern(r"\[\p{L}{3,}\]")  # alone it is a caption, and in a sentence a placeholder
_INNER_STOP = lazy_pattern(r"(?<=\p{Sentence_Terminal}\s*)[\p{Lu}\p{Lo}]")
_MAY_HOLD_TWO = lazy_pattern(r"[\p{Sentence_Terminal}…;\p{Emoji_Presentation}\ufe0f].")
_SURROGATE = lazy_pattern("[\ud800-\udfff]")
_ODD_SPACE = lazy_pattern(ODD_SPACE)
_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff01-\uff60]"
ENDS_IN_CJK = lazy_pattern(rf"(?r){_CJK}[”’\"'…]*\Z")
STARTS_IN_CJK = lazy_pattern(rf"[“‘]*{_CJK}")
_MARKS_IN_GAP = lazy_pattern(rf"((?:[{_CLOSERS}]|{SYMBOL})*+)([ \u3000]*+)([{_OPENERS}]*+)")

# Where to cut, from the best places to the worst.
_CLAUSE_BREAKS = tuple(
    map(
        lazy_pattern,
        (
            r"(?:[!?;:]|(?<=\b\p{Ll}{2,30})\.(?!\s\d))[\"”’)]*\s+"  # but not after Dr. or approx.
            r"|[。！？；：][”’」』）]*+|\s[–—-]+\s+",
            r",[\"”’]?\s+|[，،]\s*",
            r"(?<!\s)\s++(?=(?:and|but|or|because|while|when|which|although|so|und|aber|et|mais|y|pero)\s)|、",
            r"\s+",
            r"(?<!\0)(?=[^\p{M}])|(?<=\0)(?!\0)",
            r"(?=\p{M})",
        ),
    )
)


def split_lines(text: str) -> Iterator[Range]:
    """Each line that is not blank, without the white space at its ends."""
    for line in _LINE.finditer(text):
        if content := _TRIMMED.search(text, *line.span()):
            yield content.span()


def split_sentences(line: str, language: Language) -> Iterator[Range]:
    """The sentences, without the indents, bullets and emoji round them."""
    for cell in _CELL.finditer(_with_breaks(line)):
        for start, end in pairwise([0, *_boundaries(cell[0], language), len(cell[0])]):
            yield from _trimmed(line, cell.start() + start, cell.start() + end)


def split_columns(line: str) -> Iterator[Range]:
    """Like `split_sentences`, for a line that is cut only at its tabs."""
    for column in regex.finditer(r"[^\t]+", _with_breaks(line)):
        yield from _trimmed(line, *column.span())


def _with_breaks(line: str) -> str:
    """With tabs in the place of syntax that parts two texts, as a file filter's ;; does."""
    return blanked(line, (span for span in known_spans(line) if span.syntax.role == "break"), "\t")


def _trimmed(line: str, start: int, end: int) -> Iterator[Range]:
    """Brackets round it all stay outside too, and so does a mark whose partner is in another sentence."""
    first_word = line[start : start + 30].partition(" ")[0]
    if first_word.isascii() and first_word.isalpha() and line.endswith((".", "?", "!"), start, end):
        yield start, end  # the usual sentence, which need not wait for these patterns to be compiled
        return
    opening = _OPENING.match(line, start, end)
    start = opening.end() if opening else start
    closing = _CLOSING.match(line, start, end)
    end = closing.start() if closing else end
    text = line[start:end]
    if _IN_BRACKETS.fullmatch(text) and (has_prose(text) or _WORD_IN_BRACKETS.fullmatch(text)):
        start, end = start + 1, end - 1
    elif len(text) > 1:
        if text[0] in _OPENERS and not regex.search(rf"[“'{_CLOSERS}](?!(?<=['’])\w)", text[1:]):
            start += 1
        elif (
            text[-1] in _CLOSERS and not text[-2].isalnum() and not regex.search(f"[„{_OPENERS}]", text[:-1])
        ):
            end -= 1
    if start < end:
        yield start, end


def _boundaries(text: str, language: Language) -> list[int]:
    if not _MAY_HOLD_TWO.search(text):
        return []
    # A full stop inside an address or code ends nothing.
    spans = [span for span in find_spans(text) if span.kind != "symbol"]
    text = _ODD_SPACE.sub(" ", _SURROGATE.sub("x", blanked(text, spans, "X")))
    text = blanked(text, (span for span in spans if span.end - span.start == 1), "ʔ")  # "X." is an initial
    cuts = _sentence_starts(text, language) | {stop.end() for stop in _OTHER_STOP.finditer(text)}
    if _PAIRED_MARK.search(text):
        # sentencex never cuts between quotation marks or brackets, but a speech may be many sentences long.
        unquoted = _sentence_starts(_PAIRED_MARK.sub(" ", text), language)
        inner = {cut for cut in unquoted - cuts if _INNER_STOP.match(text, cut)}
        for start, end in pairwise(sorted({0, *cuts, *inner})):
            if end in inner and (speech := _SPEECH.search(text[start:end])):
                cuts.add(start + speech.start())
        cuts |= inner
    return sorted(cuts)


def _sentence_starts(text: str, language: Language) -> set[int]:
    starts = (found["start_index"] for found in sentencex.get_sentence_boundaries(language.code, text))
    return {start for start in starts if 0 < start < len(text) and not _FALSE_STOP.match(text, start)}


def halve(sentence: str, *, only_at_punctuation: bool = False) -> tuple[Range, Range] | None:
    """Two parts, cut at the best kind of break that lies near enough to the middle; never inside a span."""
    text = blanked(sentence, find_spans(sentence), "\0")
    for margin in (len(text) // 6, 0):
        for pattern in _CLAUSE_BREAKS[: 2 if only_at_punctuation else None]:
            cuts = [
                found.end() for found in pattern.finditer(text) if margin < found.end() < len(text) - margin
            ]
            if cuts:
                cut = min(cuts, key=lambda position: abs(2 * position - len(text)))
                return (0, len(sentence[:cut].rstrip())), (cut, len(sentence))
    return None


def joiner(left: str, gap: str, right: str) -> str:
    """What goes between two translated pieces that had `gap` between them: Chinese takes no space."""
    if gap.strip(" \u3000"):
        marks = _MARKS_IN_GAP.fullmatch(gap)
        return marks[1] + joiner(left, marks[2], right) + marks[3] if marks else gap
    if ENDS_IN_CJK.match(left):
        return gap if "\u3000" in gap or (left[-1].isalpha() and not STARTS_IN_CJK.match(right)) else ""
    return gap.replace("\u3000", " ") or " "
