"""An engine that many requests share, with their sentences batched together.

Batching here, beneath the translator, means that requests with different directions, glossaries and
formats still share a batch, and that a text or document of any size arrives as single sentences.

The work goes in short rounds. Each round takes one sentence from each waiting caller in turn until it is
full, so a short request is served in the next round however long a document is. An idle engine never
waits for company: what arrives during one round forms the next.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from starlette.requests import ClientDisconnect

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Engine, Hypothesis, Request
from zhuyi.server.service.queues import client_gone

_ROUND_SECONDS = 0.1
_LEAST_TOKENS_PER_THREAD = 192  # on a slow model a round runs longer, rather than lose the gain of batching
_MOST_TOKENS = 16_384
_SENTENCES_OF_A_GOOD_BATCH = 4  # which has most of the gain of a large one


@dataclass(eq=False)
class _Call:
    """One caller's sentences."""

    kind: Hashable  # calls of one kind can share a batch
    run: Callable[[list[Any]], list[Any]]
    items: Sequence[Any]
    tokens: list[int]
    gone: threading.Event | None
    waiting: list[int]  # indices into `items`, the shortest last, so that a round's are of like length
    results: dict[int, Any] = field(default_factory=dict)
    outcome: Future[list[Any]] = field(default_factory=Future)


_Round = dict[_Call, list[int]]


class SharedEngine:
    workers = 1  # they are shared among all the callers

    def __init__(self, engine: Engine, threads: int) -> None:
        self.name = engine.name
        self.precision = engine.precision
        self.overlaps_calls = engine.overlaps_calls
        self.network = engine.network
        self._engine = engine
        self._least_tokens = self._round_tokens = _LEAST_TOKENS_PER_THREAD * threads
        self._calls: deque[_Call] = deque()
        self._changed = threading.Condition()
        self._is_closed = False
        self._rounds_running = 0
        self._worth_a_second_round = _SENTENCES_OF_A_GOOD_BATCH * threads
        # CTranslate2 shares a round among its workers. A second round keeps busy those that finish early.
        at_once = 2 if engine.overlaps_calls and threads > 1 else 1
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(at_once)]
        for thread in self._threads:
            thread.start()

    def decode(
        self, requests: Sequence[Request], options: Decoding, *, attention: bool = False
    ) -> list[list[Hypothesis]]:
        run = partial(self._engine.decode, options=options, attention=attention)
        return self._ask((options, attention), run, requests, [len(request.source) for request in requests])

    def score(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> list[list[float]]:
        pairs = list(zip(sources, targets, strict=True))
        tokens = list(map(len, sources))
        return self._ask("score", lambda some: self._engine.score(*zip(*some, strict=True)), pairs, tokens)

    def close(self) -> None:
        """Finish what is waiting, then stop."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _ask(
        self, kind: Hashable, run: Callable[[list[Any]], list[Any]], items: Sequence[Any], tokens: list[int]
    ) -> list[Any]:
        if not items:
            return []
        order = sorted(range(len(items)), key=tokens.__getitem__, reverse=True)
        call = _Call(kind, run, items, tokens, client_gone.get(), order)
        with self._changed:
            self._calls.append(call)
            if self._may_start():
                self._changed.notify()
        return call.outcome.result()

    def _serve(self) -> None:
        while shares := self._next_round():
            started = time.perf_counter()
            self._run(shares)
            seconds = max(time.perf_counter() - started, 1e-4)
            tokens = sum(call.tokens[index] for call, indices in shares.items() for index in indices)
            if 2 * tokens >= self._round_tokens:  # a nearly empty round says little of the engine's speed
                fitting = min(int(tokens * _ROUND_SECONDS / seconds), 2 * self._round_tokens, _MOST_TOKENS)
                self._round_tokens = max(self._least_tokens, fitting)
            with self._changed:
                self._rounds_running -= 1
                self._calls.extend(call for call in shares if not call.outcome.done())  # behind newcomers
            shares.clear()  # an idle server holds on to nobody's text

    def _may_start(self) -> bool:
        waiting = sum(len(call.waiting) for call in self._calls)
        return waiting >= (self._worth_a_second_round if self._rounds_running else 1)

    def _next_round(self) -> _Round:
        """Empty only when the engine is closed."""
        with self._changed:
            self._drop_abandoned()
            while not self._may_start():
                if self._is_closed:
                    return {}
                self._changed.wait()
                self._drop_abandoned()
            turns = deque(call for call in self._calls if call.kind == self._calls[0].kind)
            shares: _Round = {}
            room = self._round_tokens
            while turns and room > 0:
                call = turns.popleft()
                index = call.waiting.pop()
                shares.setdefault(call, []).append(index)
                room -= call.tokens[index]
                if call.waiting:
                    turns.append(call)
            self._calls = deque(call for call in self._calls if call not in shares)
            self._rounds_running += 1
            if self._may_start():
                self._changed.notify()
            return shares

    def _drop_abandoned(self) -> None:
        for call in [call for call in self._calls if call.gone and call.gone.is_set()]:
            self._calls.remove(call)
            call.outcome.set_exception(ClientDisconnect())

    def _run(self, shares: _Round) -> None:
        first = next(iter(shares))
        places = [(call, index) for call, indices in shares.items() for index in indices]
        try:
            results = first.run([call.items[index] for call, index in places])
            for (call, index), result in zip(places, results, strict=True):
                call.results[index] = result
        except Exception as error:
            if len(shares) == 1:
                first.outcome.set_exception(error)
            else:  # apart, to find whose sentence it was
                for call, indices in shares.items():
                    self._run({call: indices})
            return
        for call in shares:
            if not call.waiting:
                call.outcome.set_result([call.results[index] for index in range(len(call.items))])
