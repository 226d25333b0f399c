"""TeX in a page, between any of the delimiters that MathJax and KaTeX read."""

import re
from itertools import islice

import regex

# Markdown takes one backslash away, so its writers often type two.
OPENING = r"\\{1,2}(?:[(\[]|begin\{[A-Za-z]+\*?\}|(?:eq)?ref\{)|(?<![\\$])\$\$?"
_OPENING = re.compile(OPENING)
_CLOSING = str.maketrans("([", ")]")
_LONGEST = 10_000
_DEEPEST = 5

_TEX = re.compile(r"\\[A-Za-z]|(?<!\\)[=^_{]|[\w)] ?[+<>] ?[\w(]")
_PROSE = regex.compile(r"\p{L}{4},? \p{L}|\p{L} \p{L}{4}|\p{L}{2} \p{L}{2}|[\p{Han}\p{Hiragana}\p{Hangul}]")
_SENTENCE = re.compile(r"(?:[A-Za-z]{2}\s+[A-Za-z]*?){3}[a-z]{2}")
# What an editor, or Markdown on its way to HTML, leaves inside a formula.
_TAG = re.compile(r"</?(?:br|wbr|p|div|span|em|i|b|strong|sub|sup)(?:\s[^<>]*)?/?>|<!--[^<>]*-->", re.I)
_OTHER_TAG = re.compile(r"</[A-Za-z]|<(?:li|td|th|tr|dt|dd|h[1-6]|pre|code|script)>|<\w+ [\w-]+=[\"']", re.I)


def end_of_maths(text: str, start: int, stop: int, *, backslash_escapes: bool = False) -> int | None:
    """Where the formula that opens at `start` ends, if one does so before `stop`.

    Dollars also stand for money, and in Markdown a backslash also escapes a bracket. What they enclose
    is then no formula if it reads as words.
    """
    found = _OPENING.match(text, start, stop)
    if found is None:
        return None
    opening, is_environment = found[0], "begin" in found[0]
    closing = "}" if "ref" in opening and not is_environment else opening.replace("begin", "end", 1)
    closings = re.compile(re.escape(closing.translate(_CLOSING)) + r"(?<!\\\$)")
    candidates = closings.finditer(text, found.end(), min(stop, start + _LONGEST))
    for depth, candidate in enumerate(islice(candidates, _DEEPEST if is_environment else 1)):
        body, end = text[found.end() : candidate.start()], candidate.end()
        # In TeX, \\[2pt] ends a row.
        if body.count(opening) - body.count("\\" + opening) <= depth:
            break
    else:
        return None
    words = re.sub(r"&\w+;", "x", _TAG.sub(" ", body))
    if not words.strip() or _OTHER_TAG.search(words):
        return None
    if opening == "$" and not _is_between_dollars(body, text[start - 1 : start], text[end : end + 1]):
        return None
    is_in_doubt = opening[0] == "$" or (backslash_escapes and opening in (r"\(", r"\["))
    is_bracketed_word = opening == r"\[" and re.fullmatch(r"[^\W\d_]{4,}", words)  # \[optional\]
    return None if is_in_doubt and (is_bracketed_word or _reads_as_words(words)) else end


def _reads_as_words(body: str) -> bool:
    is_sentence = _SENTENCE.search(body) and "\\" not in body
    return bool(is_sentence or (_PROSE.search(body) and not _TEX.search(body)))


def _is_between_dollars(body: str, before: str, after: str) -> bool:
    """Not in `$5 or $6`, `US$5`, `${a}/${b}` or `$HOME and $PATH`."""
    if re.match("[A-Za-z0-9]", before) or re.match("[0-9{(A-Z]", after) or re.search(r"</(?:p|div)>", body):
        return False
    if "<br" in body and "\\" not in body:
        return False
    if body[0].isspace() and body[-1].isspace():
        return bool(_TEX.search(body))
    return body == body.strip()
