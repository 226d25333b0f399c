"""Advanced SubStation Alpha, and the SubStation Alpha that it grew from. Only dialogue lines change."""

import re
from collections.abc import Iterator
from itertools import pairwise

from zhuyi.documents.formats.subtitles.cues import Syntax, cue_edits
from zhuyi.documents.formats.subtitles.turns import DASH, Turn
from zhuyi.documents.segments.draft import Draft, Writer
from zhuyi.documents.segments.pieces import splice
from zhuyi.documents.segments.spacing import LINE, joint
from zhuyi.documents.segments.tokens import Mark, Role, Token, Words, word
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.text.encoding import decode

_USUAL_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_KEY = re.compile(r"\s*(format|dialogue)\s*:", re.IGNORECASE)
_TIME = re.compile(r"\s*(\d{1,4}):(\d{1,2}):(\d{1,2})(?:[.:](\d{1,3}))?\s*")

_BLOCK = r"\{[^{}]*+\}"  # of override tags, or a comment
_DRAWING = rf"(?=\{{[^{{}}]*?\\p0*[1-9]){_BLOCK}.*?(?:(?=\{{[^{{}}]*?\\p0(?!\d)){_BLOCK}|\Z)"
_MARKUP = re.compile(
    rf"(?P<drawing>{_DRAWING})|(?P<block>{_BLOCK})|(?P<line_end>(?<! ) *+(?:\\[Nn] *+)++)|(?P<space>\\h)"
    r"|(?P<brace>\\[{}])|[♪♫]+"
)
_TAG_NAME = re.compile(r"\\(fn|r|\d?[A-Za-z]+)")  # the names of a font and a style follow with no gap
_EMPHASIS = re.compile(r"\{(?:\\[bius]\d*)+\}")
_KARAOKE = re.compile(r"\\(?:k[fot]?|K)\d[\d.]*")
_FOR_THE_WHOLE_CUE = re.compile(r"\\(?:(?:pos|move|org|fade?)\([^()]*\)|(?:an?|q)\d+)")
_PLACED = re.compile(r"\\(?:pos|move|i?clip|t) *\(|\\p[1-9]")
_SPEAKER = re.compile(rf"(?:{_BLOCK}|\s|\\h)*+(?P<dash>{DASH})")


def read(data: bytes, draft: Draft) -> Writer:
    source = decode(data, name=draft.name, encoding=draft.encoding)
    syntax = Syntax(_tokens, _escape, re.compile(r"\\[Nn]"), r"\N", _both)
    edits = cue_edits(source.text, list(_turns(source.text, draft)), syntax, draft)
    return draft.writer(source, splice(source.text, edits))


def _turns(text: str, draft: Draft) -> Iterator[Turn]:
    if text.strip() and not re.search(r"\[(?:Script Info|Events)\]|Dialogue:", text, re.IGNORECASE):
        raise ZhuyiError(
            f"{draft.name} has no [Events] section, so it is not an ASS or SSA file. "
            "If it is SubRip, give it the extension .srt; if plain text, .txt."
        )
    names = _USUAL_FIELDS.split(",")
    offset, generated = 0, 0
    for number, line in enumerate(LINE.findall(text), 1):
        key, content = _KEY.match(line), line.rstrip("\r\n")
        end, offset = offset + len(content), offset + len(line)
        if key is None:
            continue
        if key[1].lower() == "format":
            declared = [name.strip().lower() for name in content[key.end() :].split(",")]
            names = declared if declared[-1] == "text" else names  # the styles have a format too
            continue
        fields = dict(zip(names, content[key.end() :].split(",", len(names) - 1), strict=False))
        start, stop = (_TIME.fullmatch(fields.get(name, "")) for name in ("start", "end"))
        if "text" not in fields or not start or not stop:
            draft.warn("malformed", "this cue's fields can't be read, and it was left as it is", number)
        elif fields.get("effect", "").strip() == "fx":
            generated = generated or number
        else:
            limits.check_passage(len(fields["text"]), fields["text"].count("{"), number)
            yield from _turns_of_cue(
                fields, end - len(fields["text"]), number, (_seconds(start), _seconds(stop))
            )
    if generated:
        message = "the lines that a karaoke template made (effect fx) were left as they are"
        draft.warn("untranslated", message, generated)


def _seconds(time: re.Match[str]) -> float:
    return int(time[1]) * 3600 + int(time[2]) * 60 + float(f"{time[3]}.{time[4] or 0}")


def _turns_of_cue(
    fields: dict[str, str], offset: int, line: int, times: tuple[float, float]
) -> Iterator[Turn]:
    text = fields["text"]
    is_placed = bool(_PLACED.search(text) or _KARAOKE.search(text) or fields.get("effect", "").strip())
    cuts = [
        found.span()
        for found in _MARKUP.finditer(text)
        if found["line_end"] and (is_placed or _parts_turns(text, found))
    ]
    voice = fields.get("name", fields.get("actor", "")).strip()
    track = f"{fields.get('layer', '').strip()} {fields.get('style', '').strip()}"
    for (_, start), (end, _) in pairwise([(0, 0), *cuts, (len(text), 0)]):
        raw = text[start:end]
        inner = re.findall(_BLOCK, re.sub(rf"\A(?:{_BLOCK})++|(?<!\}})(?:{_BLOCK})++\Z", "", raw))
        # A tag holds only until the cue ends, so one with no plain partner can't move to the next.
        is_fixed = is_placed or len(inner) % 2 == 1 or not all(map(_EMPHASIS.fullmatch, inner))
        yield Turn(raw, offset + start, line, line, times, bool(_SPEAKER.match(raw)), voice, track, is_fixed)


def _parts_turns(text: str, line_end: re.Match[str]) -> bool:
    """Whether there is more to a line end than wrapping: a gap, a new speaker or a new look."""
    block = re.compile(_BLOCK).match(text, line_end.end())
    has_new_look = block and not _EMPHASIS.fullmatch(block[0])
    return bool(line_end[0].count("\\") > 1 or has_new_look or _SPEAKER.match(text, line_end.end()))


def _tokens(raw: str, with_times: bool) -> Iterator[Token]:
    if not with_times and _KARAOKE.search(raw):
        raw = _KARAOKE.sub("", raw).replace("{}", "")
    raw = re.sub(r"\{\\([bius])0\}( *(?:\\N)? *)\{\\\1[1]\}", r"\2", raw)  # closed only to be opened again
    speaker = _SPEAKER.match(raw)
    if speaker:
        yield Mark(Role.SPOT, raw[: speaker.end()])
    position = speaker.end() if speaker else 0
    still_open: list[str] = []
    for found in _MARKUP.finditer(raw, position):
        yield Words(raw[position : found.start()], raw[position : found.start()])
        position = found.end()
        if found["line_end"]:
            yield Words(joint(raw[found.start() - 1 : found.start()], raw[position : position + 1]), found[0])
        elif found["space"]:
            yield Words(" ", found[0])
        elif found["brace"]:
            yield word(found[0], found[0][1])
        else:
            yield _mark(found[0], still_open) if found["block"] else Mark(Role.SPOT, found[0], pinned=True)
    yield Words(raw[position:], raw[position:])


def _mark(block: str, still_open: list[str]) -> Mark:
    """Tags have no ends. Two blocks that set the same things enclose a stretch, as does one with `\\r`."""
    name = " ".join(sorted(set(_TAG_NAME.findall(block))))
    if not name or _KARAOKE.search(block) or _PLACED.search(block) or _FOR_THE_WHOLE_CUE.search(block):
        return Mark(Role.SPOT, block, pinned=True)
    if still_open and name in (still_open[-1], "r"):
        return Mark(Role.CLOSE, block, still_open.pop())
    still_open.append(name)
    return Mark(Role.OPEN, block, name)


def _escape(text: str) -> str:
    """The players agree on no escapes, so what they would take for markup gets a look-alike."""
    return re.sub(r"\\(?=[Nnh]|\s*\Z)", "＼", text.replace("{", "｛").replace("}", "｝"))


def _both(source: str, translation: str) -> str:
    """The translation starts from the cue's own style, and repeats neither its place nor its drawings."""
    translation = re.sub(_DRAWING, "", translation)
    translation = _KARAOKE.sub("", _FOR_THE_WHOLE_CUE.sub("", translation)).replace("{}", "")
    reset = r"{\r}" if "\\" in "".join(re.findall(_BLOCK, _FOR_THE_WHOLE_CUE.sub("", source))) else ""
    is_drawing = re.findall(r"\\p(\d+)", source)[-1:] not in ([], ["0"])
    return source + r"{\p0}" * is_drawing + r"\N" + reset + translation
