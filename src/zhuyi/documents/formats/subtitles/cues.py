"""For every subtitle format: a sentence is translated whole, and shared out over its cues again."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise

from zhuyi.documents.formats.subtitles.rolling import MOST_LINES, Cue, spoken_lines
from zhuyi.documents.formats.subtitles.turns import Turn, is_bridged, sentences
from zhuyi.documents.segments.dividing import divide, reopened
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.passages import Node, Pair, Passage, flatten, nest, trim
from zhuyi.documents.segments.pieces import Edit, Piece, spell, splice
from zhuyi.documents.segments.spacing import joint
from zhuyi.documents.segments.tokens import Token, Words, has_letters, text_of, write

_LINE_COLUMNS = 42  # the usual limit in broadcasting


@dataclass(frozen=True)
class Syntax:
    """How a format spells the text of a cue."""

    tokens: Callable[[str, bool], Iterable[Token]]  # of a turn; with the times of single words, or without
    escape: Callable[[str], str]
    line_ends: re.Pattern[str]  # as they are read
    newline: str  # as it is written
    both: Callable[[str, str], str]  # a cue with its source and its translation


def cue_edits(text: str, turns: list[Turn], syntax: Syntax, draft: Draft) -> list[Edit]:
    taken_apart = partial(_taken_apart, syntax=syntax, name=draft.name)
    lines = [taken_apart(line) for turn in turns if not turn.is_fixed for line in _lines_of(turn, syntax)]
    rolling = _rolling_lines(lines)
    spoken = rolling + [taken_apart(turn) for turn in turns if turn.is_fixed or not rolling]
    edits: dict[int, list[Edit]] = {}
    for sentence in sentences([turn for turn in spoken if has_letters(turn.text)], by_cue=draft.by_line):
        is_in_one_cue = sentence[0].cue == sentence[-1].cue and not sentence[0].showings
        if is_in_one_cue and not draft.layout.bilingual:  # else a word's time might be out of its order
            sentence = [taken_apart(turn, with_times=True) for turn in sentence]
        passage = Passage(_joined(sentence), sentence[0].line)
        draft.passages.append(passage)
        for index, turn in enumerate(sentence):
            for shown in turn.showings or [turn]:
                piece = partial(_write_turn, passage, sentence, index, shown, syntax)
                edits.setdefault(shown.cue, []).append((shown.offset, shown.offset + len(shown.raw), piece))
    if not draft.layout.bilingual:
        return [edit for cue in edits.values() for edit in cue]
    both: list[Edit] = []
    for cue, group in groupby(turns, lambda turn: turn.cue):
        said = list(group)
        start, end = said[0].offset, said[-1].offset + len(said[-1].raw)
        translation = splice(text, edits.get(cue, []), start, end)
        both.append((start, end, partial(_write_both, text[start:end], translation, syntax)))
    return both


def _lines_of(turn: Turn, syntax: Syntax) -> Iterator[Turn]:
    start, number = 0, turn.line
    for end, following in [*map(re.Match.span, syntax.line_ends.finditer(turn.raw)), (len(turn.raw), 0)]:
        afresh = turn.starts_afresh and not start
        yield replace(
            turn, raw=turn.raw[start:end], offset=turn.offset + start, line=number, starts_afresh=afresh
        )
        start, number = following, number + turn.raw[end:following].isspace()


def _rolling_lines(lines: list[Turn]) -> list[Turn]:
    """Each spoken line once, at its longest, with its showings. Empty for ordinary subtitles."""
    lines = [line for line in lines if line.text]
    cues = [
        Cue(times[0], times[1], [line.text for line in cue])
        for times, cue in groupby(lines, lambda line: line.times)
    ]
    showings: dict[int, list[Turn]] = {}
    for number, line in zip(spoken_lines(cues), lines, strict=False):
        showings.setdefault(number, []).append(line)
    return [
        replace(
            shown[-1],
            line=shown[0].line,
            cue=shown[0].cue,
            times=(shown[0].times[0], shown[-1].times[1]),
            showings=shown,
        )
        for shown in showings.values()
    ]


def _taken_apart(turn: Turn, syntax: Syntax, name: str, *, with_times: bool = False) -> Turn:
    """Set the words apart from the dash, the position and the styles that hold for the whole turn."""
    turn = replace(turn, head=[], tail=[])
    nodes = nest(syntax.tokens(turn.raw, with_times), name, turn.line)
    while True:
        head, body, tail = trim(nodes)
        turn.head += flatten(head)
        turn.tail[:0] = flatten(tail)
        if len(body) != 1 or not isinstance(body[0], Pair):
            turn.body = list(body)
            return turn
        turn.head.append(body[0].opening)
        turn.tail.insert(0, body[0].closing)
        nodes = body[0].children


def _joined(sentence: list[Turn]) -> list[Node]:
    nodes = list(sentence[0].body)
    for before, turn in pairwise(sentence):
        body = list(turn.body)
        if is_bridged(before, turn):
            nodes[-1], body[0] = _without_dots(nodes[-1], str.rstrip), _without_dots(body[0], str.lstrip)
        nodes += [Words(joint(before.text, turn.text)), *body]
    return nodes


def _without_dots(node: Node, strip: Callable[[str, str], str]) -> Node:
    return Words(strip(node.text, ".… ")) if isinstance(node, Words) else node


def _write_turn(passage: Passage, sentence: list[Turn], index: int, turn: Turn, syntax: Syntax) -> str:
    """`turn` is number `index` of the sentence, or one showing of that."""
    if not passage.changed or not text_of(passage.tokens).strip():
        return turn.raw
    shares = reopened(divide(passage.tokens, [len(each.text) for each in sentence]))
    # With fewer words than cues, a share stays on screen through several.
    share = shares[index * len(shares) // len(sentence)]
    if (unsaid := len(sentence[index].text) - len(turn.text)) > 0:
        share = reopened(divide(share, [len(turn.text), unsaid]))[0]
    columns = sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text_of(share))
    source_lines = len(syntax.line_ends.split(turn.raw))
    line_count = min(MOST_LINES, -(-columns // _LINE_COLUMNS), max(2 - turn.starts_afresh, source_lines))
    lines = [share] if sentence[index].showings else divide(share, [1] * line_count)
    body = syntax.newline.join(write(line, syntax.escape).strip(" ") for line in lines)
    return write(turn.head, syntax.escape) + body + write(turn.tail, syntax.escape)


def _write_both(source: str, translation: Piece, syntax: Syntax) -> str:
    translated = spell(translation)
    return source if translated == source else syntax.both(source, translated)
