"""`zhuyi serve` under load, beside the same sentences through the Python API.

    python benchmarks/server_load.py

Throughput: every request is a different sentence, and only replies with status 200 count. The systems take
turns, and each one's median counts. The clients run on the same cores as the server.
Mixed requests: good and bad ones from 32 clients. A good one's reply must carry its request's number and be
the Python API's translation, or else close to it: in int8, batching can tip a near tie.
It exits with 1 if any reply was wrong.
"""

import argparse
import asyncio
import difflib
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from harness.corpora import TATOEBA

import zhuyi
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.support.hardware import thread_count
from zhuyi.text.languages import parse_language

CLIENTS = 32
JSON = "Content-Type: application/json\r\n"


class Reply(NamedTuple):
    status: int
    content: dict
    seconds: float


class Case(NamedTuple):
    request: bytes
    status: int  # that it should get; 0 where the client hangs up without waiting
    sentence: str = ""


def post(path: str, body: bytes | dict, headers: str = JSON) -> bytes:
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


class Client:
    """One kept-alive connection. A library's client would take much of the time being measured."""

    def __init__(self, port: int) -> None:
        self.port = port

    async def __aenter__(self) -> "Client":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.writer.close()

    async def ask(self, request: bytes) -> Reply:
        start = time.perf_counter()
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        body = await self.reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        return Reply(int(head.split()[1]), json.loads(body), time.perf_counter() - start)


async def crowd(port: int, clients: int, jobs: int, do: Callable[[Client, int], Awaitable]) -> list:
    """Each client takes the next job as soon as it has finished its last."""
    results, numbers = [None] * jobs, iter(range(jobs))

    async def work() -> None:
        async with Client(port) as client:
            for number in numbers:
                results[number] = await do(client, number)

    await asyncio.gather(*(work() for _ in range(clients)))
    return results


@contextmanager
def serving(options: argparse.Namespace) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "zhuyi", "serve", "-m", options.model, "--port", "0"]
    with subprocess.Popen([*command, f"--threads={options.threads}"], stderr=subprocess.PIPE) as server:
        try:
            port = next(int(found[1]) for line in server.stderr if (found := re.search(rb"1:(\d+) ", line)))
            yield psutil.Process(server.pid), port
        finally:
            server.terminate()
            sys.stderr.buffer.write(server.stderr.read())


def percentiles(seconds: Sequence[float]) -> tuple[str, str]:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return f"{1000 * cuts[49]:.0f}", f"{1000 * cuts[98]:.0f}"


def throughput(port: int, translator: zhuyi.Translator, sentences: list[str], rounds: int) -> None:
    languages = {"source": str(translator.source), "target": str(translator.target)}
    requests = [post("/translate", {"q": sentence, **languages}) for sentence in sentences]

    # Each system gives the seconds that it took for each sentence that it translated.
    def served(clients: int, count: int) -> list[float]:
        replies = asyncio.run(crowd(port, clients, count, lambda client, i: client.ask(requests[i])))
        return [reply.seconds for reply in replies if reply.status == 200]

    def called(size: int, count: int) -> list[float]:
        seconds = []
        for first in range(0, count, size):
            start = time.perf_counter()
            done = translator.translate(sentences[first : min(first + size, count)])
            seconds += [time.perf_counter() - start] * len(done)
        return seconds

    systems = {
        "server, 1 client": (served, 1),
        f"server, {CLIENTS} clients": (served, CLIENTS),
        "Python API, 1 sentence a call": (called, 1),
        f"Python API, {CLIENTS} a call": (called, CLIENTS),
        "Python API, all in one call": (called, len(sentences)),
    }
    rates, waits = {name: [] for name in systems}, {name: [] for name in systems}
    for system, size in systems.values():
        system(size, min(2 * CLIENTS, len(sentences)))
    for _ in range(rounds):
        for name, (system, size) in systems.items():
            start = time.perf_counter()
            seconds = system(size, len(sentences))
            rates[name].append(len(seconds) / (time.perf_counter() - start))
            waits[name] += seconds
    print("| System | Sentences/s | Rounds | p50, ms | p99, ms | Translated |\n|---|---|---|---|---|---|")
    for name in systems:
        each = ", ".join(f"{rate:.0f}" for rate in rates[name])
        cells = name, f"{statistics.median(rates[name]):.0f}", each, *percentiles(waits[name])
        print(f"| {' | '.join(cells)} | {len(waits[name])} of {rounds * len(sentences)} |")
    one, many, *_ = map(statistics.median, rates.values())
    print(f"{CLIENTS} clients get {many / one:.2f} times the throughput of one.\n", flush=True)


def good_case(dice: random.Random, sentence: str, fields: dict) -> Case:
    request = dice.choice(
        [
            post("/translate", fields),
            post("/translate", fields | {"details": True, "alternatives": 2}),
            post("/translate", fields | {"source": "auto"}),
            post("/translate", urlencode(fields).encode(), ""),
            post(f"/translate?{urlencode(fields)}", b"", ""),
        ]
    )
    return Case(request, 200, sentence)


def bad_case(dice: random.Random, fields: dict) -> Case:
    choices = [
        (post("/translate", json.dumps(fields).encode()[:-1]), 400),
        (post("/translate", fields | {"q": ""}), 400),
        (post("/translate", fields | {"q": [1]}), 400),
        (post("/translate", fields | {"target": "../model"}), 400),
        (post("/translate", fields | {"q": "a" * 100_001}), 400),
        (post("/translate", b"q=" + dice.randbytes(50) + b"\xff", ""), 400),
        (
            post("/translate_file", dice.randbytes(500), "Content-Type: multipart/form-data; boundary=b\r\n"),
            400,
        ),
        (post("/translate", fields, JSON + "Origin: https://other.example\r\n"), 403),
        (post("/nothing", fields), 404),
        (post("/translate", fields), 0),
        (post("/translate", fields)[:-5], 0),
    ]
    return Case(*dice.choice(choices))


def mixed(server: psutil.Process, port: int, translator: zhuyi.Translator, sentences: list[str]) -> bool:
    dice, cases, megabytes = random.Random(0), [], []
    for number, sentence in enumerate(sentences):
        # A line without words comes back as it is.
        fields = {
            "q": f"{sentence}\n{number}",
            "source": str(translator.source),
            "target": str(translator.target),
        }
        cases.append(good_case(dice, sentence, fields) if dice.random() < 0.7 else bad_case(dice, fields))
    step = len(cases) // 10

    async def do(client: Client, number: int) -> Reply | None:
        if (number + 1) % step == 0:
            megabytes.append(server.memory_info().rss / 1e6)
        if cases[number].status:
            return await client.ask(cases[number].request)
        async with Client(port) as leaving:
            leaving.writer.write(cases[number].request)
            await asyncio.sleep(0.005)
        return None

    replies = asyncio.run(crowd(port, CLIENTS, len(cases), do))
    expected = translator.translate([case.sentence for case in cases])
    outcomes = Counter(
        outcome(translator, number, *checked)
        for number, checked in enumerate(zip(cases, replies, expected, strict=True))
    )
    answered = [reply for reply in replies if reply]
    print(f"{len(cases):,} mixed requests from {CLIENTS} clients:", dict(outcomes.most_common()))
    print("Statuses:", dict(sorted(Counter(reply.status for reply in answered).items())))
    p50, p99 = percentiles([reply.seconds for reply in answered if reply.status == 200])
    print(f"Good requests: p50 {p50} ms, p99 {p99} ms")
    print(f"Resident MB, every {step:,} requests:", ", ".join(f"{size:.1f}" for size in megabytes))
    return not any(name.startswith("WRONG") for name in outcomes)


def outcome(translator: zhuyi.Translator, number: int, case: Case, reply: Reply | None, expected: str) -> str:
    if reply is None:
        return "hung up"
    if reply.status != case.status:
        return "WRONG status"
    if reply.status != 200:
        return "refused" if list(reply.content) == ["error"] else "WRONG shape"
    text, _, echoed = reply.content["translatedText"].rpartition("\n")
    if echoed != str(number):
        return "WRONG client"
    if text == expected:
        return "same translation"
    beam = translator.translate_detailed(case.sentence, n_best=4)
    if text in (beam.text, *beam.alternatives):
        return "another from its beam"
    if difflib.SequenceMatcher(None, text, expected).ratio() >= 0.5:
        return "a variant, after a near tie"
    print(f"{case.sentence!r} gave {text!r}, not {expected!r}")
    return "WRONG translation"


def beside_a_document(port: int, translator: zhuyi.Translator, sentences: list[str]) -> None:
    languages = {"source": str(translator.source), "target": str(translator.target)}
    document = "\n".join(sentences)[:100_000]

    async def race() -> tuple[Reply, list[Reply]]:
        async with Client(port) as patient, Client(port) as hurried:
            long, short = (
                asyncio.create_task(patient.ask(post("/translate", {"q": document, **languages}))),
                [],
            )
            while len(short) < 2 or not long.done():
                short.append(
                    await hurried.ask(post("/translate", {"q": sentences[-1 - len(short)], **languages}))
                )
            return await long, short

    long, short = asyncio.run(race())
    p50, p99 = percentiles([reply.seconds for reply in short if reply.status == 200])
    print(f"\nA text of {len(document):,} characters got {long.status} in {long.seconds:.1f} s.")
    print(f"Meanwhile {len(short)} single sentences took: p50 {p50} ms, p99 {p99} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "pairs", nargs="?", default=TATOEBA / "train.tsv", help="a corpus, whose source side is used"
    )
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--from", dest="source", type=parse_language, default="en")
    parser.add_argument("--to", dest="target", type=parse_language, default="zh")
    parser.add_argument("--sentences", type=int, default=600, help="in each round of throughput")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--mixed", type=int, default=10_000, help="how many mixed requests; 0 for none")
    parser.add_argument("--threads", type=int, default=thread_count())
    options = parser.parse_args()
    pairs = read_pairs(options.pairs, options.source, options.target)
    sentences = list(dict.fromkeys(pair[0] for pair in pairs))
    random.Random(0).shuffle(sentences)
    if len(sentences) < max(options.sentences, options.mixed):
        parser.error(f"{options.pairs} has only {len(sentences):,} distinct sentences")
    translator = zhuyi.load(
        options.model, source=options.source, target=options.target, threads=options.threads
    )
    print(f"{options.model}, {options.threads} threads\n")
    with serving(options) as (server, port):
        throughput(port, translator, sentences[: options.sentences], options.rounds)
        is_right = not options.mixed or mixed(server, port, translator, sentences[-options.mixed :])
        beside_a_document(port, translator, sentences)
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
