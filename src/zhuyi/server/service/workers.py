"""What runs in the server's child processes. One starts for each document, so this imports little."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any, Literal

from zhuyi.documents import FileResult, FileWarning, review_report, translate_bytes
from zhuyi.errors import ZhuyiError
from zhuyi.server.options import MAX_FILE_WARNINGS, MAX_WORKER_BYTES
from zhuyi.support import limits
from zhuyi.text.languages import Language
from zhuyi.text.markup import Segment
from zhuyi.translation import Translation
from zhuyi.translation.results import Query, SegmentTranslation
from zhuyi.translation.streaming import windows

# A worker sends one of these with a value. The last three end the conversation.
Topic = Literal["direction", "segments", "recall", "check", "lines", "room", "done", "refused", "failed"]


def follow_the_server() -> None:
    """A signal to stop may reach both processes. This one ends when the server does, and no sooner."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)

    def leave_with_the_server() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(1)

    threading.Thread(target=leave_with_the_server, daemon=True).start()


def work_on_document(server: Connection) -> None:
    """Take a document from the server, and give back its translation."""
    follow_the_server()
    if sys.platform == "linux":  # for a file that takes more than was counted
        import resource

        with suppress(ValueError):  # the server was started with a lower bound
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_WORKER_BYTES, MAX_WORKER_BYTES))
    with suppress(EOFError, OSError):  # the server has stopped listening
        server.send(_outcome(server, *server.recv()))


def _outcome(
    server: Connection,
    data: bytes,
    name: str,
    bilingual: bool,
    with_report: bool,
    source: Language | None,
    target: Language | None,
    room: float,
) -> tuple[Topic, object]:
    translator = _ServersTranslator(server, source, target)

    def stay_within_room(cost: int) -> None:
        nonlocal room
        if cost > room:
            room = translator.ask("room", None)

    limits.cost_watcher.set(stay_within_room)
    try:
        with limits.counting(name):  # plain text has no account of its own
            content, result = translate_bytes(translator, data, name, bilingual=bilingual)
        report = review_report(result) if with_report else b""
        return "done", (content, report, _with_fewer_warnings(replace(result, passages=())))
    except ZhuyiError as error:
        return "refused", str(error)
    except MemoryError:
        pass  # its traceback holds the memory until this clause is left
    except Exception as error:  # without its message, which may quote the document
        return "failed", (type(error).__name__, traceback.format_tb(error.__traceback__))
    return "refused", f"{name} takes more memory than this server has for one file. Split it up."


def _with_fewer_warnings(result: FileResult) -> FileResult:
    if (surplus := len(result.warnings) - MAX_FILE_WARNINGS) <= 0:
        return result
    rest = FileWarning("unlisted", f"{surplus:,} more warnings are not listed; zhuyi translate shows all")
    return replace(result, warnings=(*result.warnings[:MAX_FILE_WARNINGS], rest))


@dataclass
class _ServersTranslator:
    """The models stay in the server, where this document's sentences are batched with everyone else's."""

    server: Connection
    source: Language | None
    target: Language | None

    def ask(self, topic: Topic, value: object) -> Any:
        self.server.send((topic, value))
        return self.server.recv()

    def for_text(self, text: str, /) -> "_ServersTranslator":
        self.source, self.target = self.ask("direction", text)
        return self

    def translate_segments(self, segments: Sequence[Segment], /) -> list[SegmentTranslation]:
        return list(self.ask("segments", segments))

    def recall_segments(self, queries: Sequence[Query], /) -> Any:
        return self.ask("recall", queries)

    def check_translations(self, pairs: Sequence[tuple[str, str]], /) -> Any:
        return self.ask("check", pairs)

    def translate_lines(self, lines: Iterable[str], /) -> Iterator[Translation]:
        for window in windows(map(_checked, enumerate(lines, 1))):
            for translation in self.ask("lines", window):
                limits.spend(limits.TOKENS, len(translation.warnings))
                yield translation


def _checked(numbered: tuple[int, str]) -> str:
    number, line = numbered
    limits.check_passage(len(line), 0, number)
    return line
