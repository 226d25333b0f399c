"""A file's paragraphs or messages, as its format's own reader finds them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from unicodedata import east_asian_width

from zhuyi.documents.aligning.catalogues import CATALOGUES, messages_in
from zhuyi.documents.aligning.sentences import Block, Code
from zhuyi.documents.formats.messages.entries import translation
from zhuyi.documents.formats.structured import refuse_by_content
from zhuyi.documents.formats.table import TEXT, format_of
from zhuyi.documents.segments.draft import Copier, Draft, Layout
from zhuyi.documents.segments.passages import Passage
from zhuyi.documents.segments.spacing import joint
from zhuyi.documents.segments.tokens import Mark, has_letters, write
from zhuyi.support import limits
from zhuyi.text.encoding import decode, open_binary, read_whole
from zhuyi.text.languages import Language

_NO_LANGUAGE = Language("zxx")
_LINE_END = re.compile(r"\r\n|\r|\n")
_CUE_START = re.compile(r"(?:Dialogue:[^,]*,)?\s*(?:(\d+):)?(\d\d):(\d\d)[.,]\d+\s*(?:-->|,)")
_ENDS_SENTENCE = re.compile(r"""[.!?:。！？：…]["'”’)）」]*\Z""")
_WIDEST_WRAP = 130  # columns
_FULL_LINE = 0.7  # of the usual width
_WRAPPED_SHARE = 0.25  # of the lines are full, and stop in the middle of a sentence


def read_blocks(
    path: Path, language: Language, target: Language, encoding: str | None, *, in_folder: bool
) -> list[Block]:
    """Both files are read as if for translating into `target`, so that both have its plural forms."""
    name, file_format = str(path), format_of(path)
    with open_binary(path) as stream:
        data = read_whole(stream, name=name)
    if file_format is TEXT:
        refuse_by_content(name, BytesIO(data))
        return list(_paragraphs(_LINE_END.split(decode(data, name=name, encoding=encoding).text)))
    draft = Draft(name, Copier(language, target), encoding, Layout(in_folder=in_folder))
    if file_format.module in CATALOGUES:
        # Its own reader says what is wrong with a file that is damaged, or is of another kind.
        file_format.read(data, Draft(name, Copier(language, _NO_LANGUAGE), encoding, draft.layout))
        return list(_catalogue_blocks(file_format.module, data, draft, language, language == target))
    file_format.read(data, draft)
    blocks = list(map(_block, draft.passages))
    if file_format.module.startswith("subtitles"):
        return list(_with_times(blocks, _LINE_END.split(decode(data, name=name, encoding=encoding).text)))
    return blocks


def _block(passage: Passage) -> Block:
    codes = {
        mark: Code(next((each.name for each in tokens if isinstance(each, Mark)), ""), write(tokens, str))
        for mark, tokens in passage.spellings.items()
    }
    clues = (passage.part,) if passage.part else ()
    context = (".".join(passage.context),) if passage.context else ()
    return Block(passage.segment, passage.line, passage.part, passage.context, context, codes, clues)


def _catalogue_blocks(
    module: str, data: bytes, draft: Draft, language: Language, is_translation: bool
) -> Iterator[Block]:
    with limits.counting(draft.name):
        for message in messages_in(module, data, draft, language, is_translation=is_translation):
            since = len(draft.passages)
            translation(message, draft)
            # Here a key may hold the original text itself, which tells nothing.
            context = tuple(name for name in message.key if name and name != message.content)
            yield from (replace(_block(each), context=context) for each in draft.passages[since:])


def _with_times(blocks: list[Block], lines: list[str]) -> Iterator[Block]:
    """Subtitles in two languages seldom have the same cues, but a sentence starts at about the same time."""
    starts = {number: found for number, line in enumerate(lines, 1) if (found := _CUE_START.match(line))}
    numbers = list(starts)
    for block in blocks:
        if at := bisect_right(numbers, block.line):
            hours, minutes, seconds = map(int, starts[numbers[at - 1]].groups("0"))
            second = 3600 * hours + 60 * minutes + seconds
            block = replace(block, clues=(f"second {second}", f"second {second + 1}"))
        yield block


def _paragraphs(lines: list[str]) -> Iterator[Block]:
    """One for each line, unless the lines were broken to fit a width."""
    widths = [len(line) + sum(east_asian_width(each) in "WF" for each in line) for line in lines]
    filled = sorted(width for width, line in zip(widths, lines, strict=True) if has_letters(line))
    usual = filled[len(filled) * 9 // 10] if filled else 0
    is_full = [width >= max(_FULL_LINE * usual, 40) for width in widths]
    cut_short = sum(
        full and not _ENDS_SENTENCE.search(line.rstrip()) and has_letters(line) and has_letters(following)
        for full, line, following in zip(is_full, lines, lines[1:], strict=False)
    )
    is_wrapped = usual <= _WIDEST_WRAP and cut_short >= _WRAPPED_SHARE * len(filled)
    parts: list[str] = []
    for at, line in enumerate(map(str.strip, lines)):
        if has_letters(line):
            parts.append(joint(parts[-1], line) + line if parts else line)
            if not (is_wrapped and is_full[at] and has_letters("".join(lines[at + 1 : at + 2]))):
                yield Block(("".join(parts),), at + 2 - len(parts))
                parts = []
