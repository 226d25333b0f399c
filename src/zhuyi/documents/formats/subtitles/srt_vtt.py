"""SubRip and WebVTT. A sentence that runs over cues is translated whole and shared out over them again."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape, unescape
from itertools import groupby, pairwise

from zhuyi.documents.formats.subtitles.rolling import (
    FLASH_SECONDS,
    LONGEST_PAUSE_SECONDS,
    MOST_LINES,
    Cue,
    spoken_lines,
)
from zhuyi.documents.segments.dividing import divide, reopened
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.passages import Node, Pair, Passage, flatten, nest, trim
from zhuyi.documents.segments.pieces import Edit, splice
from zhuyi.documents.segments.spacing import LINE, joint, newline_of, unwrap
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_letters, text_of, write
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"\s*{_TIME}\s*--?>\s*{_TIME}")
_TAG = r"<(?P<slash>/?)(?P<name>[a-zA-Z]+)(?:[ .][^<>\n]*)?>|\{\\[^{}]*\}"
_TIME_STAMP = r"<\d[\d:.]*>"
_MARKUP = re.compile(rf"{_TAG}|{_TIME_STAMP}|[♪♫]+")
_RUBY = re.compile(r"<rt\b[^<>]*>[^<]*(?:</rt>)?|</?ruby\b[^<>]*>")
# Speech recognition wraps each word so, and tints those that it is unsure of.
_RECOGNISED_WORD = re.compile(r"<c(?:\.color[0-9A-F]{6})?>([^<]*+)</c>")
_SPEAKER = re.compile(
    r"(?:<[^<>]*>|\{\\[^{}]*\}|\s)*?"
    r"(?:(?P<dash>[-–—－](?![-\d])|>>|&gt;&gt;)|(?=<v[ .]|[A-Z]{2}[A-Z ]{0,30}: ))"
)
_SAME_STYLE_AGAIN = re.compile(r"</([biu])>(\s*)<\1>")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।\])）】][\s\"'”’»」』]*\Z")
_STOP = re.compile(r"[.!?](?!\S)|[。！？]")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|Sgt|Lt|Capt)\.\Z")
_ELLIPSES = ("...", "…")

_MOST_CUES_IN_A_SENTENCE = 6
_LINE_COLUMNS = 42  # the usual limit in broadcasting


@dataclass
class _Turn:
    """What one speaker says in one cue; or one line of a rolling caption."""

    raw: str
    offset: int
    line: int
    times: tuple[float, float]
    starts_afresh: bool
    head: list[Token] = field(default_factory=list)
    body: list[Node] = field(default_factory=list)
    tail: list[Token] = field(default_factory=list)
    showings: list["_Turn"] = field(default_factory=list)  # of a rolling line, in every cue that has it

    @property
    def text(self) -> str:
        return text_of(flatten(self.body))

    @property
    def voice(self) -> str:
        found = re.search(r"<v[ .][^>]*>", self.raw)
        return found[0] if found else ""


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    is_vtt = draft.name.lower().endswith(".vtt")
    taken_apart = partial(_taken_apart, name=draft.name, unescape_text=unescape if is_vtt else str)
    turns = list(_turns(source.text, draft, is_vtt))
    rolling = _rolling_lines([taken_apart(line) for turn in turns for line in _lines_of(turn)])
    turns = rolling or [taken_apart(turn) for turn in turns]
    escape_text = partial(escape, quote=False) if is_vtt else _escape_srt
    newline = newline_of(source.text)
    edits: list[Edit] = []
    for sentence in _sentences([turn for turn in turns if has_letters(turn.text)], rolling=bool(rolling)):
        if len(sentence) == 1 and not rolling:  # in a longer one, a word may move to another cue
            sentence[0] = taken_apart(sentence[0], keeps_time_stamps=True)
        nodes = list(sentence[0].body)
        for before, turn in pairwise(sentence):
            body = list(turn.body)
            if _is_bridged(before, turn):
                nodes[-1], body[0] = _without_dots(nodes[-1], str.rstrip), _without_dots(body[0], str.lstrip)
            nodes += [Words(joint(before.text, turn.text)), *body]
        passage = Passage(nodes, sentence[0].line)
        draft.passages.append(passage)
        for index, turn in enumerate(sentence):
            for shown in turn.showings or [turn]:
                piece = partial(_write_turn, passage, sentence, index, shown, escape_text, newline)
                edits.append((shown.offset, shown.offset + len(shown.raw), piece))
    header = re.split(r"\n\s*\n|-->", source.text, maxsplit=1)[0]
    if is_vtt and (language := re.search(r"^Language: *([\w-]+)", header, re.MULTILINE)):
        edits.append((*language.span(1), partial(draft.language_tag, language[1])))
    return draft.writer(source, splice(source.text, edits), "utf-8" if is_vtt else "")


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _turns(text: str, draft: Draft, is_vtt: bool) -> Iterator[_Turn]:
    lines = LINE.findall(text)
    if text.strip() and not any(map(_TIMING.match, lines)) and not text.lstrip().startswith("WEBVTT"):
        raise ZhuyiError(
            f"{draft.name} has no cue timings such as 00:00:01,000 --> 00:00:02,000. "
            "If it is plain text, give it the extension .txt."
        )
    times: tuple[float, float] | None = None
    turn: _Turn | None = None
    in_comment = False
    offset = 0
    for number, (line, following) in enumerate(pairwise([*lines, ""]), 1):
        content = line.rstrip("\r\n")
        timing = _TIMING.match(line)
        is_label = bool(_TIMING.match(following)) and (times is None or content.strip().isdigit())
        speaker = _SPEAKER.match(content)
        if turn and (timing or is_label or speaker or not content.strip()):
            yield turn
            turn = None
        if timing:
            times = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        elif not content.strip():
            # SubRip has nothing but cues, so text after a stray blank line still belongs to the last one.
            times, in_comment = (None, False) if is_vtt and not content else (times, in_comment)
        elif is_label:
            pass
        elif "-->" in content and not in_comment and (times is None or re.match(r"\s*\d+:", content)):
            draft.warn("malformed", "this cue's timing can't be read", number)
            times = times or (0.0, 0.0)
        elif times is None:
            in_comment = in_comment or (
                is_vtt and bool(re.match(r"\s*(WEBVTT|NOTE|STYLE|REGION)\b", content))
            )
            if not in_comment and has_letters(content):
                draft.warn("malformed", "this text belongs to no cue, and was left as it is", number)
        elif turn:
            limits.check_passage(offset - turn.offset, 0, turn.line)
            turn.raw = text[turn.offset : offset + len(content)]
        else:
            turn = _Turn(content, offset, number, times, bool(speaker and "<v" not in content))
        offset += len(line)
    if turn:
        yield turn


def _lines_of(turn: _Turn) -> Iterator[_Turn]:
    offset = turn.offset
    for index, line in enumerate(LINE.findall(turn.raw)):
        yield _Turn(
            line.rstrip("\r\n"), offset, turn.line + index, turn.times, turn.starts_afresh and not index
        )
        offset += len(line)


def _rolling_lines(lines: list[_Turn]) -> list[_Turn]:
    """Each spoken line once, at its longest, with its showings. Empty for ordinary subtitles."""
    lines = [line for line in lines if line.text]
    cues = [
        Cue(times[0], times[1], [line.text for line in cue])
        for times, cue in groupby(lines, lambda line: line.times)
    ]
    showings: dict[int, list[_Turn]] = {}
    for number, line in zip(spoken_lines(cues), lines, strict=False):
        showings.setdefault(number, []).append(line)
    return [
        replace(shown[-1], line=shown[0].line, times=(shown[0].times[0], shown[-1].times[1]), showings=shown)
        for shown in showings.values()
    ]


def _taken_apart(
    turn: _Turn, name: str, unescape_text: Callable[[str], str], *, keeps_time_stamps: bool = False
) -> _Turn:
    """Set the words apart from the dash, the position and the styles that hold for the whole turn."""
    turn = replace(turn, head=[], tail=[])
    raw = _RUBY.sub("", _SAME_STYLE_AGAIN.sub(r"\2", turn.raw))
    if not keeps_time_stamps:
        raw = re.sub(_TIME_STAMP, "", raw)
        raw = _RECOGNISED_WORD.sub(r"\1", _RECOGNISED_WORD.sub(r"\1", raw))  # they nest two deep
    speaker = _SPEAKER.match(raw)
    start, end = speaker.span("dash") if speaker and speaker["dash"] else (0, 0)
    dash = [Mark(Role.SPOT, raw[start:end])] if end else []
    tokens = [*_tokens(raw[:start], unescape_text), *dash, *_tokens(raw[end:], unescape_text)]
    nodes = nest(tokens, name, turn.line)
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


def _tokens(raw: str, unescape_text: Callable[[str], str]) -> Iterator[Token]:
    position = 0
    for found in _MARKUP.finditer(raw):
        yield Words(unwrap(unescape_text(raw[position : found.start()])))
        if found["name"]:
            yield Mark(Role.CLOSE if found["slash"] else Role.OPEN, found[0], found["name"].lower())
        else:
            yield Mark(Role.SPOT, found[0], pinned=True)
        position = found.end()
    yield Words(unwrap(unescape_text(raw[position:])))


def _sentences(turns: list[_Turn], *, rolling: bool) -> list[list[_Turn]]:
    # Where full stops are used, the lack of one means that the sentence goes on. Song lyrics and
    # many Chinese subtitles have none, and there each cue stands alone unless it is plainly unfinished.
    punctuated = 4 * sum(bool(_SENTENCE_END.search(turn.text)) for turn in turns) >= len(turns)
    if rolling:  # its lines end wherever they are full, so stops and small letters can be anywhere
        punctuated = 8 * sum(bool(_STOP.search(turn.text)) for turn in turns) >= len(turns)
        if not punctuated:
            return [[turn] for turn in turns]
    sentences = [[turn] for turn in turns[:1]]
    for before, turn in pairwise(turns):
        if len(sentences[-1]) == _MOST_CUES_IN_A_SENTENCE or not _goes_on(before, turn, punctuated):
            sentences.append([])
        sentences[-1].append(turn)
    return sentences


def _goes_on(before: _Turn, turn: _Turn, punctuated: bool) -> bool:
    if turn.starts_afresh or turn.voice not in ("", before.voice) or turn.text.startswith(tuple("[(（【")):
        return False
    if turn.times[0] - before.times[1] > LONGEST_PAUSE_SECONDS or turn.times[0] < before.times[0]:
        return False
    if any(each.times[1] - each.times[0] < FLASH_SECONDS for each in (before, turn)):
        return False
    if _is_bridged(before, turn) or _TITLE.search(before.text):
        return True
    if _SENTENCE_END.search(before.text) or before.text.endswith(("--", "—")):
        return False
    if turn.text[0].islower() or before.text.endswith(tuple(",，、")):
        return True
    is_sign = before.text.isupper() != turn.text.isupper()
    return punctuated and not is_sign and not re.search("[♪♫]", before.raw + turn.raw)


def _is_bridged(before: _Turn, turn: _Turn) -> bool:
    """Many subtitlers show that a sentence goes on by dots at both sides of the cut."""
    return before.text.endswith(_ELLIPSES) and turn.text.startswith(_ELLIPSES)


def _without_dots(node: Node, strip: Callable[[str, str], str]) -> Node:
    return Words(strip(node.text, ".… ")) if isinstance(node, Words) else node


def _write_turn(
    passage: Passage,
    sentence: list[_Turn],
    index: int,
    turn: _Turn,
    escape_text: Callable[[str], str],
    newline: str,
) -> str:
    """`turn` is number `index` of the sentence, or one showing of that."""
    if not passage.changed or not text_of(passage.tokens).strip():
        return turn.raw
    shares = reopened(divide(passage.tokens, [len(each.text) for each in sentence]))
    # With fewer words than cues, a share stays on screen through several.
    share = shares[index * len(shares) // len(sentence)]
    if (unsaid := len(sentence[index].text) - len(turn.text)) > 0:
        share = reopened(divide(share, [len(turn.text), unsaid]))[0]
    columns = sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text_of(share))
    line_count = min(
        MOST_LINES, -(-columns // _LINE_COLUMNS), max(2 - turn.starts_afresh, len(LINE.findall(turn.raw)))
    )
    lines = [share] if sentence[index].showings else divide(share, [1] * line_count)
    body = newline.join(write(line, escape_text).strip(" ") for line in lines)
    return write(turn.head, escape_text) + body + write(turn.tail, escape_text)


def _escape_srt(text: str) -> str:
    """SubRip has no escapes, so what a player would take for markup gets a look-alike."""
    text = re.sub(r"<(?=[/a-zA-Z\d])([^<>]*)(>?)", lambda found: f"‹{found[1]}{found[2] and '›'}", text)
    return re.sub(r"--?>", "→", text).replace("{\\", "｛\\")
