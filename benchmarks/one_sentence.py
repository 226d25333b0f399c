"""One sentence with the built-in model, from starting the process to its end, with a warm cache.

    python benchmarks/one_sentence.py

The peer is a bare CTranslate2 script on the same weights. The two take turns, and the median counts.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.processes import ZHUYI, bare_command, measure

from zhuyi.support.hardware import thread_count

SENTENCE = "I am a student."
ROUNDS = 31


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sentence = Path(scratch, "sentence.txt")
        sentence.write_text(SENTENCE)
        commands = {
            "zhuyi translate": [*ZHUYI, "translate", SENTENCE],
            "bare CTranslate2": bare_command(Path(scratch), thread_count()),
        }
        rounds = [[measure(command, sentence) for command in commands.values()] for _ in range(1 + ROUNDS)]
    print("| System | Median, s | Slowest, s | Peak, MB |\n|---|---|---|---|")
    for name, costs in zip(commands, zip(*rounds[1:], strict=True), strict=True):  # the first warms the cache
        seconds, megabytes = zip(*costs, strict=True)
        print(f"| {name} | {statistics.median(seconds):.3f} | {max(seconds):.3f} | {max(megabytes):.0f} |")
    traced = [sys.executable, "-X", "importtime", *commands["zhuyi translate"][1:]]
    log = subprocess.run(traced, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    print(f"{len(modules)} modules are imported; torch is {'' if 'torch' in modules else 'not '}among them.")


if __name__ == "__main__":
    main()
