"""Each request's work runs on a thread of its own, of which there are only so many."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

from zhuyi.server.http.replies import Refusal

Result = TypeVar("Result")

# Set once the client that this thread works for has gone.
client_gone: ContextVar[threading.Event | None] = ContextVar("client_gone", default=None)
GLANCE_SECONDS = 0.1  # how often a waiting thread looks at that


def check_client() -> None:
    """Stop this thread's work if nobody is waiting for it."""
    if (gone := client_gone.get()) and gone.is_set():
        raise ClientDisconnect


class Room:
    """Memory that threads share. What is larger than all of it gets it alone."""

    def __init__(self, size: int, negligible: int = 0) -> None:
        self._size, self._negligible, self._used = size, negligible, 0
        self._changed = threading.Condition()
        self.waiting: list[object] = []

    @contextmanager
    def taken(self, amount: int) -> Iterator[None]:
        """Waits for its turn, for as long as the client does. A negligible amount never waits."""
        amount = 0 if amount <= self._negligible else min(amount, self._size)
        with self._changed:
            self.waiting.append(ticket := object())
            try:
                while amount and (self.waiting[0] is not ticket or self._used + amount > self._size):
                    self._changed.wait(GLANCE_SECONDS)
                    check_client()
                self._used += amount
            finally:
                self.waiting.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._used -= amount
                self._changed.notify_all()


class WorkQueue:
    """Takes `capacity` requests at a time and works on `threads` of them. Kinds of work that differ in
    length have a queue each, so that one kind cannot take all the places."""

    def __init__(self, name: str, *, capacity: int, threads: int, retry_seconds: int) -> None:
        self._name = name
        self._capacity = capacity
        self._retry_seconds = retry_seconds
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self.jobs: set[Future[Any]] = set()  # only the event loop adds to it

    def check_room(self) -> None:
        if len(self.jobs) >= self._capacity:
            message = f"The server is busy: its queue for {self._name} is full. Try again in a moment."
            raise Refusal(429, message, self._retry_seconds)

    def start(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        """To cancel the result is to stop the work."""
        self.check_room()
        gone = threading.Event()

        def for_this_client() -> Result:
            client_gone.set(gone)
            return work()

        job = self._pool.submit(for_this_client)
        self.jobs.add(job)
        job.add_done_callback(self.jobs.discard)  # abandoned work keeps its place until it has really stopped
        result = asyncio.wrap_future(job)
        result.add_done_callback(lambda _: gone.set())
        return result

    async def run(self, request: Request, work: Callable[[], Result]) -> Result:
        """The result of `work`, unless the client leaves first. The request's body must have been read."""
        result = self.start(work)
        leaving = asyncio.ensure_future(_until_disconnected(request))
        try:
            either: list[asyncio.Future[Any]] = [result, leaving]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not result.done():
                raise ClientDisconnect
            return result.result()
        finally:
            result.cancel()
            leaving.cancel()

    def close(self) -> None:
        self._pool.shutdown()


async def _until_disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
