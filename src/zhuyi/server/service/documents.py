"""Each document is read and written in a process of its own.

Whatever a file does to a parser then happens there. The process can be stopped at any moment, and all of its
memory goes back to the system.
"""

import math
import multiprocessing
from collections.abc import Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from zhuyi.documents import DocumentTranslator, FileWarning
from zhuyi.errors import ZhuyiError
from zhuyi.server.http.replies import Refusal, failure
from zhuyi.server.service.downloads import translated_name
from zhuyi.server.service.queues import GLANCE_SECONDS, Room, check_client
from zhuyi.server.service.workers import work_on_document
from zhuyi.support import limits
from zhuyi.text.languages import Language
from zhuyi.text.markup import plain_text
from zhuyi.translation import Translator


class TranslatedDocument(NamedTuple):
    name: str
    content: bytes
    target: Language
    warnings: Sequence[FileWarning]
    characters: int  # of the source's prose
    has_text: bool
    report: bytes  # a page, where one was asked for


class Documents:
    """Small documents go side by side. One that turns out to be large waits until it is the only such."""

    def __init__(self, text_room: Room) -> None:
        self._text_room = text_room
        self.large = Room(1)

    def translate(
        self, translator: DocumentTranslator, data: bytes, name: str, bilingual: bool, report: bool
    ) -> TranslatedDocument:
        context = multiprocessing.get_context("spawn")
        worker, its_end = context.Pipe()
        process = context.Process(target=work_on_document, args=(its_end,), name="document")
        with worker, ExitStack() as places:
            with its_end:
                process.start()
            try:
                return self._converse(worker, places, translator, data, name, bilingual, report)
            except (EOFError, OSError):
                message = (
                    f"The work on {name} stopped, perhaps for lack of memory. Try again, or split it up."
                )
                raise Refusal(503, message, 10) from None
            finally:
                process.kill()
                process.join()

    def _converse(
        self,
        worker: Connection,
        places: ExitStack,
        translator: DocumentTranslator,
        data: bytes,
        name: str,
        bilingual: bool,
        report: bool,
    ) -> TranslatedDocument:
        room = limits.MAX_COST // 16
        answer: Any = data, name, bilingual, report, translator.source, translator.target, room
        characters = 0
        while True:
            worker.send(answer)
            check_client()
            while not worker.poll(GLANCE_SECONDS):
                check_client()
            match worker.recv():
                case "direction", text:
                    translator = translator.for_text(text)
                    answer = translator.source, translator.target
                case "segments", segments:
                    characters += (size := sum(len(plain_text(segment)) for segment in segments))
                    with self._text_room.taken(size):
                        answer = translator.translate_segments(segments)
                case "recall", queries:
                    answer = (
                        translator.recall_segments(queries) if isinstance(translator, Translator) else None
                    )
                    found = (query for query, each in zip(queries, answer or (), strict=False) if each)
                    characters += sum(len(plain_text(query.segment)) for query in found)
                case "check", pairs:
                    answer = (
                        translator.check_translations(pairs)
                        if isinstance(translator, Translator)
                        else [()] * len(pairs)
                    )
                case "lines", lines:
                    characters += (size := sum(map(len, lines)))
                    with self._text_room.taken(size):
                        answer = list(translator.translate_lines(lines))
                case "room", _:
                    places.enter_context(self.large.taken(1))
                    answer = math.inf
                case "done", (content, page, result):
                    target = translator.target or translator.for_text("").target  # it held no prose
                    assert target
                    name = translated_name(name, target)
                    has_text = result.translated + result.kept > 0
                    return TranslatedDocument(
                        name, content, target, result.warnings, characters, has_text, page
                    )
                case "refused", message:
                    raise ZhuyiError(message)
                case "failed", (kind, frames):
                    raise failure(kind, frames)
