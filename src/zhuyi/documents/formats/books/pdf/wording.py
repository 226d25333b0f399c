"""The text of a paragraph, from its lines."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from zhuyi.documents.formats.books.pdf.model import LEADER, Line, Run, is_unspaced

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]+(?:-[^\W\d_]+)*)-\Z")
_PLAIN_WORD = re.compile(r"[^\W\d_]+\b(?![./_-]\w)")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[/_=?&#:-]\Z|https?:\Z")
# English hardly ever joins these to a word without a hyphen.
_FIRST_HALVES = re.compile("self|well|half|cross|third|high|low|long|short|real|open|[exk]")
_SECOND_HALVES = re.compile("based|known|specific|free|level|term|related|oriented|defined|driven")
_ENDINGS = re.compile(r"(?:er|est|ly|ing|ed|ness|en|ity|i[sz](?:e|ation)|ways?|lights?)[sd]?")


class Wording:
    """Knows the words of a document, which tell `trans-lation` from `well-known` at the end of a line."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._words: Counter[str] = Counter()
        is_broken = False
        for line in lines:
            words = _WORD.findall(line.text.lower())
            was_broken, is_broken = is_broken, line.text.endswith(("-", "\xad"))
            self._words.update(words[was_broken : len(words) - is_broken])

    def runs(self, lines: list[Line]) -> list[Run]:
        runs: list[Run] = []
        tail = ""
        for line in lines:
            if runs:
                dropped, added = self._joint(tail, line.text)
                if runs[-1].style == line.spans[0].style == "code" and tail[-1] in "/_-":
                    dropped = added = ""
                runs[-1] = runs[-1]._replace(text=runs[-1].text.removesuffix(dropped) + added)
            leader = LEADER.search(line.text)  # the pages that it points to are gone
            runs += cut(line.runs, 0, leader.start()) if leader else line.runs
            runs, tail = runs or line.runs, line.text[-100:]
        return _merged(runs)

    def _joint(self, before: str, after: str) -> tuple[str, str]:
        """What the end of a line loses, and what it gains."""
        if _OPEN_ADDRESS.search(before) and not (before.endswith("/") and _PLAIN_WORD.match(after)):
            return "", ""
        if (broken := _BROKEN_WORD.search(before)) and (rest := _WORD.match(after)):
            if re.match(r"(?:and|or) \w+-\w", after):  # as in "pre- and post-war"
                return "", " "
            return "" if self._keeps_hyphen(broken[1], rest[0]) else "-", ""
        is_closed = re.search(r"\S[-–—]\Z|\xad\Z", before) or is_unspaced(before[-1]) or is_unspaced(after[0])
        return "", "" if is_closed else " "

    def _keeps_hyphen(self, start: str, rest: str) -> bool:
        if (rest[0].isupper() and not start.isupper()) or (
            start[-1].isupper() and len(start) > 1 and rest.islower()
        ):
            return True
        start, rest = start.lower(), rest.lower()
        whole, hyphenated = self._words[start + rest], self._words[f"{start}-{rest}"]
        if whole or hyphenated:
            return hyphenated > whole
        first, second = start.rpartition("-")[2], rest.partition("-")[0]
        if _ENDINGS.fullmatch(second):
            return False
        if "-" in start + rest:
            return first + second not in self._words and all(
                half in self._words or len(half) < 5 for half in (first, second)
            )
        are_words = all(len(half) > 3 and half in self._words for half in (first, second))
        is_usual = _FIRST_HALVES.fullmatch(first) or _SECOND_HALVES.fullmatch(second)
        return are_words or bool(is_usual) or is_unspaced(first[-1])


def cut(runs: list[Run], start: int, end: int | None = None) -> list[Run]:
    """The characters from `start` to `end`."""
    kept, position = [], 0
    for run in runs:
        text = run.text[max(start - position, 0) : None if end is None else max(end - position, 0)]
        kept += [run._replace(text=text)] if text else []
        position += len(run.text)
    return kept


def _merged(runs: list[Run]) -> list[Run]:
    """One run for each stretch of a style. The spaces round it are plain."""
    parts: list[Run] = []
    for style, group in groupby(runs, lambda run: run.style):
        text = "".join(run.text for run in group).replace("\xad", "")
        if style == "note" and parts:
            parts[-1] = parts[-1]._replace(text=parts[-1].text.rstrip())
        parts += [Run(text.strip(), style), Run(" " * text.endswith(" "))] if style else [Run(text)]
    groups = groupby((part for part in parts if part.text), lambda run: run.style)
    return [Run(re.sub("  +", " ", "".join(run.text for run in group)), style) for style, group in groups]
