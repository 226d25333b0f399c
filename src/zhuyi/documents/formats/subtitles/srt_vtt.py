"""SubRip and WebVTT."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from html import escape, unescape
from itertools import pairwise

from zhuyi.documents.formats.subtitles.cues import Syntax, cue_edits
from zhuyi.documents.formats.subtitles.turns import DASH, Turn
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import splice
from zhuyi.documents.segments.spacing import LINE, newline_of, unwrap
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, has_letters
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
    rf"(?:(?P<dash>{DASH}|&gt;&gt;)|(?=<v[ .]|[A-Z]{{2}}[A-Z ]{{0,30}}: ))"
)
_SAME_STYLE_AGAIN = re.compile(r"</([biu])>(\s*)<\1>")
_VOICE = re.compile(r"<v[ .][^<>]*>")
_LINE_END = re.compile(r"\r\n?|\n")


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    is_vtt = draft.name.lower().endswith(".vtt")
    newline = newline_of(source.text)
    syntax = Syntax(
        partial(_turn_tokens, unescape if is_vtt else str),
        partial(escape, quote=False) if is_vtt else _escape_srt,
        _LINE_END,
        newline,
        partial(_both, newline),
    )
    edits = cue_edits(source.text, list(_turns(source.text, draft, is_vtt)), syntax, draft)
    header = re.split(r"\n\s*\n|-->", source.text, maxsplit=1)[0]
    if is_vtt and (language := re.search(r"^Language: *([\w-]+)", header, re.MULTILINE)):
        edits.append((*language.span(1), partial(draft.language_tag, language[1])))
    return draft.writer(source, splice(source.text, edits), "utf-8" if is_vtt else "")


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _turns(text: str, draft: Draft, is_vtt: bool) -> Iterator[Turn]:
    lines = LINE.findall(text)
    if text.strip() and not any(map(_TIMING.match, lines)) and not text.lstrip().startswith("WEBVTT"):
        raise ZhuyiError(
            f"{draft.name} has no cue timings such as 00:00:01,000 --> 00:00:02,000. "
            "If it is plain text, give it the extension .txt."
        )
    times: tuple[float, float] | None = None
    turn: Turn | None = None
    in_comment = False
    offset = cue = 0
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
            cue = number
        elif not content.strip():
            # SubRip has nothing but cues, so text after a stray blank line still belongs to the last one.
            times, in_comment = (None, False) if is_vtt and not content else (times, in_comment)
        elif is_label:
            pass
        elif "-->" in content and not in_comment and (times is None or re.match(r"\s*\d+:", content)):
            draft.warn("malformed", "this cue's timing can't be read", number)
            times, cue = times or (0.0, 0.0), number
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
            voice = _VOICE.search(content)
            turn = Turn(
                content, offset, number, cue, times, bool(speaker and not voice), voice[0] if voice else ""
            )
        offset += len(line)
    if turn:
        yield turn


def _turn_tokens(unescape_text: Callable[[str], str], raw: str, with_times: bool) -> list[Token]:
    raw = _RUBY.sub("", _SAME_STYLE_AGAIN.sub(r"\2", raw))
    if not with_times:
        raw = re.sub(_TIME_STAMP, "", raw)
        raw = _RECOGNISED_WORD.sub(r"\1", _RECOGNISED_WORD.sub(r"\1", raw))  # they nest two deep
    speaker = _SPEAKER.match(raw)
    start, end = speaker.span("dash") if speaker and speaker["dash"] else (0, 0)
    dash = [Mark(Role.SPOT, raw[start:end])] if end else []
    return [*_tokens(raw[:start], unescape_text), *dash, *_tokens(raw[end:], unescape_text)]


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


def _both(newline: str, source: str, translation: str) -> str:
    """The cue's position, and a voice that is never closed, already hold for the translation."""
    translation = re.sub(r"\{\\an?\d+\}", "", translation)
    if len(_VOICE.findall(source)) == 1 and "</v>" not in source:
        translation = _VOICE.sub("", translation)
    return source + newline + translation


def _escape_srt(text: str) -> str:
    """SubRip has no escapes, so what a player would take for markup gets a look-alike."""
    text = re.sub(r"<(?=[/a-zA-Z\d])([^<>]*)(>?)", lambda found: f"‹{found[1]}{found[2] and '›'}", text)
    return re.sub(r"--?>", "→", text).replace("{\\", "｛\\")
