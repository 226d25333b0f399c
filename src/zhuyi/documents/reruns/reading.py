"""An output's own passages and lines, as its format's reader finds them."""

import io
import json
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO
from zipfile import is_zipfile

from zhuyi.documents.formats.table import TEXT, Format
from zhuyi.documents.reruns.record import Fingerprints
from zhuyi.documents.results import PassageResult
from zhuyi.documents.segments.draft import Copier, Draft, Layout
from zhuyi.documents.segments.finishing import fingerprint, result_of
from zhuyi.documents.segments.tokens import has_letters
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits
from zhuyi.support.notices import recording
from zhuyi.text.encoding import decode
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment, plain_text

# Of slides. Each program that saves the file fills these with prompts of its own.
_TEMPLATE = re.compile(r"(?:slide|notes|handout)(?:Master|Layout)\d")


def words_print(segment: Segment) -> int:
    """White space is no part of it, for editors wrap lines as they like."""
    return fingerprint("".join(plain_text(segment).split()))


def place_print(passage: PassageResult) -> int:
    return fingerprint("\n".join(passage.key) or passage.part)


def line_prints(lines: Iterable[str]) -> "array[int]":
    return array("I", (fingerprint(line.rstrip("\r\n")) for line in lines))


def lines_in(stream: BinaryIO, encoding: str) -> Iterator[str]:
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding or "utf-8", newline="")
    try:
        if first := text.readline().removeprefix("\ufeff"):
            yield first
        while line := text.readline():
            yield line
    finally:
        text.detach()


@dataclass(frozen=True)
class Reader:
    output: Path
    format: Format
    layout: Layout
    language: Language | None
    encoding: str  # that it was written in

    def encoding_of(self, data: bytes) -> str | None:
        """An editor may have saved it as Unicode since. None leaves that to be detected."""
        if not self.encoding.startswith("utf") and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
            try:
                data.decode()
            except UnicodeDecodeError:
                return self.encoding or None
        return None

    def lines(self, data: bytes) -> list[str]:
        text = decode(data, name=str(self.output), encoding=self.encoding_of(data)).text
        return list(io.StringIO(text, newline=""))

    def passages(self, data: bytes) -> list[PassageResult]:
        """Each one's `source` is what the output says."""
        if self.format is TEXT:
            return list(_lines_as_passages(self.lines(data)))
        languages = Copier(self.language, self.language)
        layout = Layout(columns=self.layout.columns, in_folder=self.layout.in_folder)
        draft = Draft(str(self.output), languages, self.encoding_of(data), layout)
        with recording(quietly=True):
            if self.format.module in ("messages.qt", "messages.xcstrings"):
                self._read_translations(data, draft)
                return [result_of(passage, ()) for passage in draft.passages]
            try:
                self.format.read(data, draft)
            except ZhuyiError:  # what chose the source's columns or messages may be translated away
                draft = replace(draft, layout=Layout(), passages=[])
                self.format.read(data, draft)
        return [result_of(each, each.context) for each in draft.passages if not _TEMPLATE.match(each.part)]

    def _read_translations(self, data: bytes, draft: Draft) -> None:
        """These formats' own readers hand over only what is still to be translated."""
        from zhuyi.documents.formats.messages.entries import Message, translation
        from zhuyi.documents.formats.messages.grammar.dialects import Syntax
        from zhuyi.parsers.xml import line_of, parse_xml

        is_qt = self.format.module == "messages.qt"
        with limits.counting(draft.name):
            if is_qt:
                root = parse_xml(data, name=draft.name, encoding=draft.encoding)
                texts = [(each.text or "", line_of(each)) for each in root.iter("translation", "numerusform")]
            else:
                texts = []
                for number, line in enumerate(self.lines(data), 1):
                    for value in re.findall(r'"value"\s*:\s*("(?:[^"\\]|\\.)*+")', line):
                        with suppress(ValueError):
                            texts.append((json.loads(value), number))
            for text, number in texts:
                translation(Message((), text, number, Syntax(accelerators=is_qt)), draft)

    def fingerprints(self, content: BinaryIO) -> Fingerprints:
        """Of what Zhuyi has just made. Plain text is streamed."""
        lines = line_prints(() if is_zipfile(content) else lines_in(content, self.encoding))
        if self.format is TEXT:
            passages = _lines_as_passages(lines_in(content, self.encoding))
            return Fingerprints(
                lines, array("I", (words_print(each.source) for each in passages)), array("I")
            )
        content.seek(0)
        try:
            found = self.passages(content.read())
        except ZhuyiError:  # it has grown beyond a limit, say; then edits are found by their lines alone
            found = []
        places = array("I", map(place_print, found))
        words = array("I", (words_print(each.source) for each in found))
        return Fingerprints(lines, words, places if any(places) else array("I"))


def _lines_as_passages(lines: Iterable[str]) -> Iterator[PassageResult]:
    for number, line in enumerate(lines, 1):
        if has_letters(line):
            yield PassageResult((line.rstrip("\r\n"),), (), number)
