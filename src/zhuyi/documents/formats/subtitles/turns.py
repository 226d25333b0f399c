"""What the speakers of a subtitle file say, and which of their turns make one sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from zhuyi.documents.formats.subtitles.rolling import FLASH_SECONDS, LONGEST_PAUSE_SECONDS
from zhuyi.documents.segments.passages import Node, flatten
from zhuyi.documents.segments.tokens import Token, text_of

DASH = r"[-–—－](?![-\d])|>>"  # opens a speaker's line

_CLOSERS = r"""[\s"'”’»」』]*\Z"""
_SENTENCE_END = re.compile(rf"[.!?…。！？؟।\])）】]{_CLOSERS}")
_CLAUSE_END = re.compile(rf"[,;:，、；：]{_CLOSERS}")
_STOP = re.compile(r"""[.!?…]["'”’»]*(?!\S)|[。！？؟।]""")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|Sgt|Lt|Capt)\.\Z")
_ELLIPSES = ("...", "…")
_BRACKETS = tuple("[(（【")

_MOST_CUES_IN_A_SENTENCE = 6
_MOST_CUES_IN_A_CLAUSE = 3


@dataclass
class Turn:
    """What one speaker says in one cue; or one line of a rolling caption."""

    raw: str
    offset: int
    line: int
    cue: int  # the same for the turns of one cue
    times: tuple[float, float]
    starts_afresh: bool
    voice: str = ""
    track: str = ""  # cues that share the screen, such as speech and a song, are on different ones
    is_fixed: bool = False  # its tags place or time these very words, which therefore stay in their cue
    head: list[Token] = field(default_factory=list)
    body: list[Node] = field(default_factory=list)
    tail: list[Token] = field(default_factory=list)
    showings: list["Turn"] = field(default_factory=list)  # of a rolling line, in every cue that has it

    @property
    def text(self) -> str:
        return text_of(flatten(self.body))


def sentences(turns: list[Turn], *, by_cue: bool) -> Iterator[list[Turn]]:
    tracks: dict[str, list[Turn]] = {}
    for turn in turns:
        tracks.setdefault(turn.track, []).append(turn)
    for track in tracks.values():
        punctuated = _is_punctuated([turn.text for turn in track if not turn.text.startswith(_BRACKETS)])
        runs = [track[:1]]
        for before, turn in pairwise(track):
            if (by_cue and turn.cue != before.cue) or not _goes_on(before, turn, punctuated):
                runs.append([])
            runs[-1].append(turn)
        for run in runs:
            yield from _in_parts(run)


def _is_punctuated(texts: list[str]) -> bool:
    """If so, the lack of a full stop means that the sentence goes on.

    Speech recognition, lyrics and many Chinese subtitles have none, though they may have question marks.
    """
    stops = [found[0] for text in texts if (found := _STOP.search(text))]
    return 4 * len(stops) >= len(texts) or 8 * sum(stop[0] in ".。" for stop in stops) >= len(texts)


def _in_parts(run: list[Turn]) -> Iterator[list[Turn]]:
    """The more cues share a translation, the further its words may land from when they are spoken."""
    if len(run) <= (
        _MOST_CUES_IN_A_SENTENCE if _SENTENCE_END.search(run[-1].text) else _MOST_CUES_IN_A_CLAUSE
    ):
        yield run
        return
    has_stop = [bool(_STOP.search(turn.text)) for turn in run]
    ends_well = [bool(_CLAUSE_END.search(turn.text) or _SENTENCE_END.search(turn.text)) for turn in run]
    start = 0
    while start < len(run):
        is_near_a_stop = any(has_stop[start : start + _MOST_CUES_IN_A_CLAUSE])
        ahead = range(len(run))[start:][
            : _MOST_CUES_IN_A_SENTENCE if is_near_a_stop else _MOST_CUES_IN_A_CLAUSE
        ]
        ends = [index for index in ahead if ends_well[index]] or [index for index in ahead if has_stop[index]]
        end = 1 + max(ends, default=start)
        yield run[start:end]
        start = end


def _goes_on(before: Turn, turn: Turn, punctuated: bool) -> bool:
    if turn.starts_afresh or turn.voice not in ("", before.voice) or turn.text.startswith(_BRACKETS):
        return False
    if turn.cue != before.cue and not _follows(before, turn):
        return False
    if is_bridged(before, turn) or _TITLE.search(before.text):
        return True
    if _SENTENCE_END.search(before.text) or before.text.endswith(("--", "—")):
        return False
    if before.text.endswith(tuple(",，、")):
        return True
    if turn.text[0].islower():
        return punctuated or turn.cue == before.cue
    is_sign = turn.is_fixed or before.text.isupper() != turn.text.isupper()
    return punctuated and not is_sign and not re.search("[♪♫]", before.raw + turn.raw)


def _follows(before: Turn, turn: Turn) -> bool:
    """Whether words may move from the one cue to the other."""
    if any(each.is_fixed or each.times[1] - each.times[0] < FLASH_SECONDS for each in (before, turn)):
        return False
    return before.times[0] <= turn.times[0] <= before.times[1] + LONGEST_PAUSE_SECONDS


def is_bridged(before: Turn, turn: Turn) -> bool:
    """Many subtitlers show that a sentence goes on by dots at both sides of the cut."""
    return before.text.endswith(_ELLIPSES) and turn.text.startswith(_ELLIPSES)
